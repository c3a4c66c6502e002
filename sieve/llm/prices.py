"""What models cost. A price that is not listed here or given by the user stays unknown."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass

from sieve.llm.messages import Prompt, Usage
from sieve.records.errors import InputError

BATCH_SHARE = 0.5
_CACHE_WRITE_SHARE = 1.25
_BYTES_A_TOKEN = 3
_FRAMING_TOKENS = 1000  # Room for what the server adds about tools and formats.
_GIVEN = re.compile(r"\s*(\S+)=(\d*\.?\d+)/(\d*\.?\d+)\s*")


@dataclass(frozen=True)
class Price:
    """US dollars for a million tokens."""

    input: float
    output: float
    cache_read: float

    def cost(self, usage: Usage) -> float:
        """Return what some tokens cost."""
        read = (usage.input + usage.cache_write * _CACHE_WRITE_SHARE) * self.input
        return (read + usage.cache_read * self.cache_read + usage.output * self.output) / 1e6

    def worst_case(self, prompt: Prompt) -> float:
        """Return the most that a prompt can cost: a token a byte, and the longest answer."""
        return self.cost(Usage(cache_write=prompt.size + _FRAMING_TOKENS, output=prompt.max_tokens))


# Anthropic's list prices of December 2026. Where a cache read has had two prices, the higher.
_LISTED = {
    "claude-sonnet-5-6": Price(2, 10, 0.2),
    "claude-sonnet-5-5": Price(2, 10, 0.2),
    "claude-sonnet-5": Price(2, 10, 0.2),
    "claude-sonnet-4-6": Price(3, 15, 0.3),
    "claude-opus-5-6": Price(4, 20, 0.2),
    "claude-opus-5-5": Price(4, 20, 0.2),
    "claude-opus-5": Price(5, 25, 0.5),
    "claude-opus-4-8": Price(5, 25, 0.5),
    "claude-opus-4-7": Price(5, 25, 0.5),
    "claude-opus-4-6": Price(5, 25, 0.5),
    "claude-opus-4-5": Price(5, 25, 0.5),
    "claude-fable-5-2": Price(8, 40, 0.2),
    "claude-fable-5-1": Price(10, 50, 0.25),
    "claude-fable-5": Price(10, 50, 1),
    "claude-haiku-4-5": Price(1, 5, 0.1),
}


def price_of(model: str) -> Price | None:
    """Return a model's price: from SIEVE_PRICES, else from the list."""
    for part in filter(None, os.environ.get("SIEVE_PRICES", "").split(",")):
        if not (given := _GIVEN.fullmatch(part)):
            raise InputError(
                f"SIEVE_PRICES holds {part!r}, which is not a price.",
                hint="Write MODEL=INPUT/OUTPUT in dollars a million tokens, as in my-model=0.5/2.",
            )
        if given[1] == model:
            return Price(float(given[2]), float(given[3]), cache_read=float(given[2]))
    return _LISTED.get(re.sub(r"-\d{8}$", "", model))


def likely_usage(prompts: Iterable[Prompt], *, answer_tokens: int) -> Usage:
    """Estimate a job's tokens, given that text shared between prompts is cached."""
    own = written = read = output = 0
    seen = set()
    for prompt in prompts:
        cached = len("".join(prompt.prefix).encode(errors="replace")) if prompt.shared else 0
        own += prompt.size - cached
        output += min(answer_tokens, prompt.max_tokens)
        if prompt.prefix in seen:
            read += cached
        else:
            written += cached
        seen.add(prompt.prefix)
    return Usage(
        input=own // _BYTES_A_TOKEN,
        cache_write=written // _BYTES_A_TOKEN,
        cache_read=read // _BYTES_A_TOKEN,
        output=output,
    )
