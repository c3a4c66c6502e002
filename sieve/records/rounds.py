"""What a round's report holds."""

from typing import Literal

from pydantic import AwareDatetime, Field

from sieve.records.base import Record
from sieve.records.controls import ControlResult
from sieve.records.findings import Audit, Sizes, Survival
from sieve.records.judging import JudgeInfo
from sieve.records.panels import PanelResults
from sieve.records.plans import Amendment, Preregistration, StudyCell, Tally
from sieve.records.probes import Predictions, ProbeResults
from sieve.records.protocol import Hypothesis, Protocol
from sieve.records.words import Genre, Origin

Status = Literal[
    "registered", "captured", "probed", "adjudicating", "scored", "failed", "abandoned"
]
Outcome = Literal["confirmed", "refuted", "inconclusive", "deferred", "compromised"]


class Measure(Record):
    """A share, and how far the claims that were not decided could move it."""

    value: float | None
    """None when nothing was decided."""
    low: float
    high: float
    count: int
    """How many claims, controls or answers it rests on, decided or not."""


class HypothesisResult(Record):
    """How a hypothesis came out, and why."""

    hypothesis: Hypothesis
    outcome: Outcome
    value: float | None = None
    low: float | None = None
    high: float | None = None
    """For a round, the worst and best case; for a series, the interval over its rounds."""
    explanation: str


class Assurance(Record):
    """How much a stranger can take on trust."""

    self_witnessed: bool
    """The keeper or the being controls the adjudicator, and could read or forge anything."""
    time: Literal["adjudicator", "authority"]
    """`authority`: an RFC 3161 authority stamped both the preregistration and the capture."""
    probes: Literal["none", "closed-book", "open-book"]
    shared_weights: Literal["no", "yes", "unknown"]
    """Whether the judge is the being's own model."""


class Event(Record):
    """One step of a round, at the time that its witness gave."""

    step: str
    time: AwareDatetime
    witness: Literal["household", "adjudicator", "authority"]


class CheckScore(Record):
    """How one judge did on the items with a known answer."""

    judge: str
    right: int
    total: int


class RoundReport(Audit):
    """A round as far as it has come. The audit's fields are empty until it is scored."""

    schema_: Literal["sieve.round/1"] = Field(default="sieve.round/1", alias="schema")
    round: str
    being: str
    status: Status
    reason: str = ""
    """Why it failed or was abandoned, or what it is waiting for."""
    compromised: bool = False
    compromises: tuple[str, ...] = ()
    exploratory: bool = False
    """The plan was amended."""
    unchanged: bool = False
    """The memory was the same afterwards, so the round is left out of series and trends."""
    erased: bool = False
    """Its text was erased; only the counts remain."""
    preregistration: Preregistration
    preregistration_digest: str
    protocol: Protocol | None = None
    """As amended; None once erased."""
    predictions: Predictions | None = None
    amendments: tuple[Amendment, ...] = ()
    assurance: Assurance
    statement: tuple[str, ...] = ()
    """The assurance in plain sentences."""
    timeline: tuple[Event, ...] = ()
    earlier_rounds: Tally = Tally()
    controls: tuple[ControlResult, ...] = ()
    checks: tuple[CheckScore, ...] = ()
    panel: PanelResults | None = None
    measures: dict[str, Measure] = {}
    hypotheses: tuple[HypothesisResult, ...] = ()
    probes: ProbeResults | None = None


class RoundSummary(Record):
    """A round's counts, with none of its text: what trends and exports are made from."""

    round: str
    being: str
    number: int
    status: Status
    registered: AwareDatetime
    compromised: bool = False
    exploratory: bool = False
    unchanged: bool = False
    protocol_name: str
    series: str
    """Equal for rounds of one household with the same protocol and judges."""
    prompt: str | None = None
    """Equal for rounds of one household with the same consolidation prompt."""
    study: StudyCell | None = None
    judge: JudgeInfo
    assurance: Assurance
    sizes: Sizes = Sizes()
    survival: Survival = Survival()
    mesh: dict[Genre, Survival] = {}
    origins: dict[Origin, int] = {}
    signatures: dict[str, int] = {}
    measures: dict[str, Measure] = {}
