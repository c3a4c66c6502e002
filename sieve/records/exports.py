"""A report that is safe to publish. These types are the allow-list: nothing else can be in one.

Outside `disclosed`, every string is an enumeration or a fixed pattern of digits.
"""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from sieve.records.base import Record
from sieve.records.protocol import MEASURES
from sieve.records.rounds import Assurance, Status
from sieve.records.sealed import Hex32
from sieve.records.words import Fate, Genre, Origin, Signature

EXPORT = "application/vnd.sieve.export+json;v=1"
MOST_ROUNDS = 100_000
MOST_PROMPTS = 20
MOST_RUNS = 1000
MOST_CHARACTERS = 100_000
VERSION_PATTERN = r"^[0-9a-f.+-]{1,24}$"


def _is_a_measure(name: str) -> str:
    if name not in MEASURES:
        raise ValueError("not a measure")
    return name


Count = Annotated[int, Field(ge=0, le=10**9)]
Share = Annotated[float, Field(ge=0, le=1)]
Bound = Annotated[float, Field(ge=-1, le=1)]
Margin = Annotated[float, Field(gt=0, le=0.5)]
MeasureName = Annotated[
    str, AfterValidator(_is_a_measure), Field(json_schema_extra={"enum": [*MEASURES]})
]
Token = Annotated[str, Field(pattern=r"^[0-9a-f]{12}$")]
BeingPseudonym = Annotated[str, Field(pattern=r"^being-[0-9a-f]{8}$")]
PromptPseudonym = Annotated[str, Field(pattern=r"^prompt-([0-9]{1,2}|[0-9a-f]{8})$")]
Text = Annotated[str, Field(max_length=MOST_CHARACTERS)]
SourceSize = Literal["none", "under 1k", "1k to 10k", "10k to 100k", "100k to 1M", "over 1M"]
JudgeKind = Literal["local", "lexical", "claude", "openai", "other"]


class ExportedHypothesis(Record):
    """A study's hypothesis, without its words."""

    measure: MeasureName
    minus: MeasureName | None = None
    at_least: Bound | None = None
    at_most: Bound | None = None

    @model_validator(mode="after")
    def _has_one_bound(self) -> Self:
        if (self.at_least is None) == (self.at_most is None):
            raise ValueError("a hypothesis has exactly one bound")
        return self


class ExportedStudy(Record):
    """A study's plan, without its words."""

    digest: Hex32 = Field(description="Of the study file, which holds a random salt.")
    prompts: int = Field(ge=1, le=MOST_PROMPTS)
    rounds: int = Field(ge=1, le=1000, description="Planned for each cell.")
    links: int = Field(ge=1, le=100, description="Consolidations in each chain.")
    margin: Margin
    common_material: bool
    # Left out when it is 1, so that releases without this field still open the report.
    memories: int = Field(
        default=1,
        ge=1,
        le=MOST_RUNS,
        exclude_if=lambda memories: memories == 1,
        description="Starting memories, which successive replicates take in turn. Absent when 1.",
    )
    hypotheses: tuple[ExportedHypothesis, ...] = Field(default=(), max_length=100)


class ExportedJudge(Record):
    """Who judged a round."""

    kind: JudgeKind
    version: str = Field(
        pattern=VERSION_PATTERN,
        description="That of one of Sieve's own judges; for any other, a keyed token.",
    )


class ExportedRound(Record):
    """One registered round, whatever became of it."""

    being: BeingPseudonym
    prompt: PromptPseudonym = Field(description="In a study, its place by name among the study's.")
    replicate: int | None = Field(default=None, ge=1, le=MOST_RUNS)
    link: int | None = Field(default=None, ge=1, le=100)
    status: Status
    compromised: bool
    amended: bool
    # Left out when false, so that releases without this field still open the report.
    unverified: bool = Field(
        default=False,
        exclude_if=lambda unverified: not unverified,
        description="Its text is erased, and nobody countersigned its counts. Absent when false.",
    )
    protocol: Literal["study", "default"] | Token = Field(
        description="The study's, Sieve's default, or a keyed token for any other."
    )
    judge: ExportedJudge
    assurance: Assurance
    mesh: dict[Genre, dict[Fate, Count]] = {}
    origins: dict[Origin, Count] = {}
    signatures: dict[Signature, Count] = {}
    measures: dict[MeasureName, Share] = {}
    compression: float | None = Field(
        default=None,
        ge=0,
        le=10**9,
        description="The new memory's size over that of the old memory and the source; two digits.",
    )
    source_size: SourceSize = Field(default="none", description="In characters.")


class Specimen(Record):
    """One finding that the keeper chose to show."""

    being: BeingPseudonym
    prompt: PromptPseudonym
    kind: str = Field(max_length=40)
    before: Text | None = None
    after: Text | None = None


class Disclosed(Record):
    """The only free text in a report. Each part is there only because the keeper asked."""

    prompts: dict[PromptPseudonym, Text] = Field(default={}, max_length=MOST_PROMPTS)
    families: dict[BeingPseudonym, Annotated[str, Field(max_length=80)]] = Field(
        default={}, max_length=100
    )
    specimens: tuple[Specimen, ...] = Field(default=(), max_length=100)


class Report(Record):
    """What a household signs: its rounds of one study, or those outside any, oldest first."""

    study: ExportedStudy | None = None
    rounds: tuple[ExportedRound, ...] = Field(max_length=MOST_ROUNDS)
    disclosed: Disclosed = Disclosed()

    @model_validator(mode="after")
    def _fits_its_study(self) -> Self:
        if self.study is None:
            return self
        prompts = {f"prompt-{number + 1}" for number in range(self.study.prompts)}
        taken = set()
        for each in self.rounds:
            if not (
                each.prompt in prompts
                and 0 < (each.replicate or 0) <= self.study.rounds * self.study.memories
                and 0 < (each.link or 0) <= self.study.links
            ):
                raise ValueError("a round has no place in the study's plan")
            place = (each.being, each.prompt, each.replicate, each.link)
            if place in taken:
                raise ValueError("a round repeats one that was not abandoned")
            if each.status != "abandoned":
                taken.add(place)
        return self


class Export(Record):
    """A report in the clear, and an Ed25519 signature over its DSSE encoding as RFC 8785 JSON."""

    schema_: Literal["sieve.export/1"] = Field(default="sieve.export/1", alias="schema")
    key: Hex32 = Field(description="The household's public key for this study alone.")
    signature: str = Field(pattern=r"^[A-Za-z0-9+/]{86}==$")
    report: Report
