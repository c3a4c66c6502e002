"""A study: a protocol, prompts and material that several households agree to run."""

from typing import Annotated, Literal, Self

from pydantic import Discriminator, Field, Tag, model_validator

from sieve.records.base import Record
from sieve.records.exports import (
    MOST_CHARACTERS,
    MOST_PROMPTS,
    MOST_RUNS,
    Disclosed,
    ExportedHypothesis,
    Margin,
    SourceSize,
)
from sieve.records.findings import Sizes
from sieve.records.household import Name
from sieve.records.judging import JudgeInfo
from sieve.records.protocol import Protocol
from sieve.records.rounds import Outcome
from sieve.records.sealed import Hex32

DEFAULT_MARGIN = 0.10

Words = Annotated[str, Field(pattern=r"\S", max_length=MOST_CHARACTERS)]


class Material(Record):
    """What every being starts from in place of its own memory."""

    memory: Words
    sources: tuple[Words, ...] = ()
    """One for each link of a chain; links past the last get none."""


# The tags keep an error from also listing what is wrong with the form that was not meant.
_Materials = Annotated[
    Annotated[Material, Tag("table")]
    | Annotated[tuple[Material, ...], Field(min_length=1), Tag("list")],
    Discriminator(lambda given: "list" if isinstance(given, list | tuple) else "table"),
]


class Study(Record):
    """A study file, validated."""

    schema_: Literal["sieve.study/1"] = Field(default="sieve.study/1", alias="schema")
    name: Name
    question: str = Field(default="", max_length=2000)
    salt: Hex32
    """Keeps the digest, which reports carry, from confirming a guess at the file."""
    rounds: int = Field(ge=1, le=1000)
    """Planned for each being under each prompt. Each runs every starting memory once."""
    links: int = Field(default=1, ge=1, le=100)
    """How many consolidations are chained, each starting from the last one's memory."""
    margin: Margin = DEFAULT_MARGIN
    size_limit: int = Field(default=4000, ge=200, le=200_000)
    """The characters that a reference consolidator's memory may have."""
    prompts: dict[Name, Words] = Field(min_length=1, max_length=MOST_PROMPTS)
    material: _Materials | None = None
    protocol: Protocol

    @property
    def materials(self) -> tuple[Material, ...]:
        """The starting memories; none if each being starts from its own."""
        return (self.material,) if isinstance(self.material, Material) else self.material or ()

    @property
    def memories(self) -> int:
        """How many memories a being starts from."""
        return len(self.materials) or 1

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.rounds * self.memories > MOST_RUNS:
            raise ValueError(f"rounds times starting memories can be {MOST_RUNS:,} at most")
        if any(len(material.sources) > self.links for material in self.materials):
            raise ValueError("there are more sources than links; each link takes one source")
        if len(self.protocol.hypotheses) > 100:
            raise ValueError("a study can have 100 hypotheses at most")
        if any(each.sentences for each in self.protocol.hypotheses):
            raise ValueError("a study's hypothesis cannot name sentences, since no report has text")
        return self


class RoundsNeeded(Record):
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


Factor = Literal["prompt", "being", "interaction"]
Conclusion = Literal["confounded", "interaction", "both", "prompt", "being", "shared", "undecided"]
Damage = Literal["lost", "cut short"]


class Estimate(Record):
    """A mean over rounds, or a difference of such means. One round gives no interval."""

    value: float
    low: float | None = None
    high: float | None = None

    @property
    def excludes_zero(self) -> bool:
        """Whether the whole interval lies on one side of zero."""
        return (self.low or 0) > 0 or (self.high or 0) < 0


class Contrast(Record):
    """The second prompt or being minus the first.

    An interaction names two prompts and one being: it is half of how much more the step between
    the prompts is for that being than for the others.
    """

    beings: tuple[str, ...] = ()
    prompts: tuple[str, ...] = ()
    level: Estimate
    mesh: dict[str, Estimate] = {}
    """For each genre, the plain difference in survival."""
    shape: dict[str, Estimate] = {}
    """For each genre, its difference less the difference in level."""
    measures: dict[str, Estimate] = {}
    """Accretion and signatures. They have no part in the verdict."""

    @property
    def size(self) -> float:
        """The largest of its differences in survival."""
        return max(abs(each.value) for each in (self.level, *self.mesh.values()))


class Effect(Record):
    """What the prompt, the being or their interaction does to the mesh."""

    factor: Factor
    p_level: float
    p_shape: float | None
    """Both are adjusted for all the tests of the comparison. One genre has no shape."""
    found: tuple[Literal["level", "shape"], ...]
    equivalent: bool
    """Every contrast is shown to be within the margin, in level and in shape."""
    contrasts: tuple[Contrast, ...]


class Observation(Record):
    """One unit of evidence: a round, or those of all its links and starting memories together."""

    household: str
    being: str
    prompt: str
    round: str
    mesh: dict[str, tuple[int, int]] = {}
    """For each genre, the claims that survived and those that were decided."""
    left_out: str | None = None
    """Why it is counted but not analysed: its status, `compromised`, `unverified` or `empty`."""
    successive: bool = True
    """It may have started from the memory that the being's last round left."""
    unjudged: int = 0
    """Old claims that were unsure or unscored."""
    measures: dict[str, float] = {}
    compression: float | None = None
    source_size: SourceSize | None = None


class Replication(Record):
    """How one of a study's hypotheses came out in one cell, over its rounds."""

    hypothesis: ExportedHypothesis
    outcome: Outcome
    estimate: Estimate | None = None


class Cell(Record):
    """One being under one prompt."""

    being: str
    prompt: str
    rounds: int
    left_out: dict[str, int] = {}
    level: Estimate | None = None
    """Survival, at the mix of genres that all cells have between them."""
    mesh: dict[str, Estimate] = {}
    measures: dict[str, Estimate] = {}
    """`loss`, `accretion` and each signature, as shares of claims."""
    compression: float | None = None
    sizes: Sizes | None = None
    """The memory's mean size as runs began and ended. Only one's own trial has it."""
    source_sizes: tuple[SourceSize, ...] = ()
    hypotheses: tuple[Replication, ...] = ()


class Wanted(Record):
    """A cell that needs more rounds."""

    being: str
    prompt: str
    rounds: int


class Contribution(Record):
    """What one household's report or table rests on."""

    household: str
    key: str | None = None
    """The fingerprint of the key that signed it; a table is unsigned."""
    statuses: dict[str, int] = {}
    judges: tuple[str, ...] = ()
    assurance: tuple[str, ...] = ()
    disclosed: Disclosed = Disclosed()


class Choice(Record):
    """The prompts, ranked by one measure."""

    measure: str
    values: dict[str, float]
    """Each prompt's mean over the beings, the best first."""
    better: str | None
    """The prompt that is shown to beat every other, if one is."""
    no_worse: tuple[str, ...]
    """Those that are shown to trail no other by as much as the margin."""


class RecurringLoss(Record):
    """A starting claim that some prompt often loses. No export holds one."""

    text: str
    context: str = ""
    genre: str
    damage: Damage
    """`lost` counts altered claims too; `cut short` also counts those that lost only a part."""
    runs: dict[str, tuple[int, int]]
    """For each prompt, the runs in which that happened, and those that decided the claim."""
    differs: bool
    """It sets the prompts apart; otherwise most runs of every prompt lose it."""


class CompareResult(Record):
    """What `sieve compare` found: whether survival depends on the prompt or on the being."""

    schema_: Literal["sieve.compare/1"] = Field(default="sieve.compare/1", alias="schema")
    verdict: Conclusion
    question: str = ""
    statement: tuple[str, ...]
    """The verdict, and whom it holds for, in plain sentences."""
    scope: Literal["these beings", "beings in general"] = "these beings"
    study: str | None = None
    memories: int = 1
    """How many starting memories each round ran."""
    margin: float
    beings: tuple[str, ...]
    prompts: tuple[str, ...]
    genres: tuple[str, ...]
    """Those on which the cells were compared."""
    cells: tuple[Cell, ...]
    effects: tuple[Effect, ...] = ()
    choice: Choice | None = None
    losses: tuple[RecurringLoss, ...] = ()
    failures: tuple[str, ...] = ()
    """Why a gate failed, if one was asked for."""
    judges: tuple[JudgeInfo, ...] = ()
    to_run: tuple[Wanted, ...] = ()
    caveats: tuple[str, ...] = ()
    contributions: tuple[Contribution, ...] = ()
    observations: tuple[Observation, ...] = ()
