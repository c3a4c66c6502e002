"""A study: a protocol, prompts and material that several households agree to run."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from sieve.records.base import Record
from sieve.records.beings import Name
from sieve.records.exports import MOST_CHARACTERS, MOST_PROMPTS, Margin
from sieve.records.protocol import Protocol
from sieve.records.sealed import Hex32

DEFAULT_MARGIN = 0.10

Words = Annotated[str, Field(pattern=r"\S", max_length=MOST_CHARACTERS)]


class Material(Record):
    """What every being starts from in place of its own memory."""

    memory: Words
    sources: tuple[Words, ...] = ()
    """One for each link of a chain; links past the last get none."""


class Study(Record):
    """A study file, validated."""

    schema_: Literal["sieve.study/1"] = Field(default="sieve.study/1", alias="schema")
    name: Name
    question: str = Field(default="", max_length=2000)
    salt: Hex32
    """Keeps the digest, which reports carry, from confirming a guess at the file."""
    rounds: int = Field(ge=1, le=1000)
    """Planned for each being under each prompt."""
    links: int = Field(default=1, ge=1, le=100)
    """How many consolidations are chained, each starting from the last one's memory."""
    margin: Margin = DEFAULT_MARGIN
    size_limit: int = Field(default=4000, ge=200, le=200_000)
    """The characters that a reference consolidator's memory may have."""
    prompts: dict[Name, Words] = Field(min_length=1, max_length=MOST_PROMPTS)
    material: Material | None = None
    protocol: Protocol

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.material and len(self.material.sources) > self.links:
            raise ValueError("there are more sources than links; each link takes one source")
        if len(self.protocol.hypotheses) > 100:
            raise ValueError("a study can have 100 hypotheses at most")
        return self


class Plan(Record):
    """How many rounds each cell of a two-by-two needs, with an 80% chance of success."""

    schema_: Literal["sieve.plan/1"] = Field(default="sieve.plan/1", alias="schema")
    effect: float
    spread: float
    """The standard deviation of survival between rounds."""
    margin: float
    to_find: int | None
    to_show_shared: int | None
    """None when a thousand would not do."""


class TrialReport(Record):
    """How far a trial has come. Each count is of chains, which are rounds unless links are many."""

    schema_: Literal["sieve.trial/1"] = Field(default="sieve.trial/1", alias="schema")
    study: Hex32
    beings: tuple[str, ...]
    planned: int
    scored: int
    failed: int
    waiting: int
    """For a judge who is a person."""
    to_run: int
    failures: dict[str, int] = {}
    """How many failed for each reason."""
