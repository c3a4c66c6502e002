"""What models cost, and a spending cap that holds however many threads are asking.

A hosted model whose price is neither listed here nor given by the user is counted as a dear one.
"""

import logging
import math
import os
import re
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache

from sieve.llm.messages import Prompt, Usage
from sieve.records.errors import InputError, UnavailableError

DEFAULT_CAP = 10.0
_LOG = logging.getLogger("sieve.llm")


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


ASSUMED = Price(15, 75, 15)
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
        is_cached = prompt.shared or prompt.has_long_system
        cached = len("".join(prompt.prefix).encode(errors="replace")) if is_cached else 0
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


class BudgetError(UnavailableError):
    """Going on could cost more than the cap allows."""


@dataclass
class Hold:
    """Money set aside for a request. Whoever holds it fills in what it came to."""

    spent: float = 0.0


class Budget:
    """US dollars that may be spent, and where to say what things will cost (standard error)."""

    def __init__(
        self,
        cap: float | None = None,
        say: Callable[[str], None] = _LOG.warning,
    ) -> None:
        self.cap = DEFAULT_CAP if cap is None else cap
        self.chosen = cap is not None
        self.spent = 0.0
        self.say = say
        self._holds: list[float] = []
        self._changed = threading.Condition()

    @property
    def left(self) -> float:
        """What has not been spent."""
        return self.cap - self.spent

    def require(self, dollars: float, what: str) -> None:
        """Raise BudgetError unless that much is left. `what` leads up to the amount."""
        if dollars > self.left:
            raise BudgetError(
                f"{what} {money(dollars)}, and {money(self.left)} is left "
                f"of the spending cap of {money(self.cap)}.",
                hint="To go on, set SIEVE_MAX_SPEND to more dollars and run the command again.",
            )

    @contextmanager
    def holding(self, dollars: float) -> Iterator[Hold]:
        """Set aside the most that a request can cost, waiting for others to settle if need be."""
        with self._changed:
            self._changed.wait_for(
                lambda: not self._holds or sum(self._holds) + dollars <= self.left
            )
            self.require(dollars, "The next request could cost up to")
            self._holds.append(dollars)
        hold = Hold()
        try:
            yield hold
        finally:
            with self._changed:
                self._holds.remove(dollars)
                self.spent += hold.spent
                self._changed.notify_all()


def process_budget() -> Budget:
    """Return the budget that all of this process's models share, capped by SIEVE_MAX_SPEND."""
    return _budget_for(os.environ.get("SIEVE_MAX_SPEND", "").strip())


def money(dollars: float) -> str:
    """Write an amount, without rounding a small one down to nothing."""
    return f"${dollars:.4f}" if 0 < dollars < 0.1 else f"${max(dollars, 0):,.2f}"


@cache
def _budget_for(setting: str) -> Budget:
    if not setting:
        return Budget()
    try:
        cap = float(setting.removeprefix("$"))
    except ValueError:
        cap = math.nan
    if not 0 <= cap < math.inf:
        raise InputError(
            f"SIEVE_MAX_SPEND is {setting!r}, which is not an amount.",
            hint="Give US dollars, as in SIEVE_MAX_SPEND=2.50.",
        )
    return Budget(cap)
