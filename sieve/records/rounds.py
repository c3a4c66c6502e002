"""What is reported of a round, and of a household's rounds taken together."""

from datetime import UTC, datetime
from operator import not_
from typing import Literal

from pydantic import AwareDatetime, Field

from sieve.records.base import Record, is_none
from sieve.records.controls import ControlResult
from sieve.records.findings import Audit, Finding, Quote, Sizes, Survival
from sieve.records.judging import JudgeInfo
from sieve.records.panels import CheckScore, PanelResults
from sieve.records.probes import Predictions, ProbeResults
from sieve.records.protocol import (
    Amendment,
    Hypothesis,
    Preregistration,
    Protocol,
    StudyCell,
    Tally,
)
from sieve.records.sealed import Hex32
from sieve.records.words import Genre, Origin

Status = Literal[
    "registered", "captured", "probed", "adjudicating", "scored", "failed", "abandoned"
]
CLOSED: tuple[Status, ...] = ("scored", "failed", "abandoned")
Outcome = Literal["confirmed", "refuted", "inconclusive", "deferred", "compromised"]
Hold = Literal["gate", "changed", "refused"]
"""A pin or gate failed, the live memory changed, or it cannot be replaced in one step."""


class Measure(Record):
    """A share, and how far the claims that were not decided could move it."""

    value: float | None
    """None when nothing was decided."""
    low: float
    high: float
    count: int
    """How many claims, controls or answers it rests on, decided or not."""


class Judged(Record):
    """How much of a measure rests on the judge's word, and not on equal wording."""

    yes: int = 0
    no: int = 0
    yes_share: float = 0
    no_share: float = 0


class Grade(Record):
    """One signed entry on a scorecard."""

    outcome: Outcome
    reason: str
    time: AwareDatetime


class Prediction(Record):
    """A bet in free text that the preregistration binds, and how people say that it came out."""

    number: int
    by: Literal["keeper", "being"]
    text: str
    outcome: Outcome | None = None
    """That of its last grade."""
    grades: tuple[Grade, ...] = ()


class Scorecard(Record):
    """What `sieve scorecard --json` prints."""

    schema_: Literal["sieve.scorecard/1"] = Field(default="sieve.scorecard/1", alias="schema")
    round: str
    predictions: tuple[Prediction, ...]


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


class Counts(Record):
    """A scored round's figures, as the adjudicator works them out and countersigns them."""

    rules: int
    judge: JudgeInfo
    unchanged: bool
    only_appended: bool = Field(default=False, exclude_if=not_)
    opaque: bool = Field(default=False, exclude_if=not_)
    closed_book: bool
    sizes: Sizes
    survival: Survival
    mesh: dict[Genre, Survival]
    origins: dict[Origin, int]
    signatures: dict[str, int]
    measures: dict[str, Measure]


class RoundScores(Record):
    """All that scoring makes of a round's opening."""

    audit: Audit
    controls: tuple[ControlResult, ...]
    checks: tuple[CheckScore, ...]
    panel: PanelResults | None
    probes: ProbeResults | None
    counts: Counts
    judged: dict[str, Judged]


class AppendAudit(Audit):
    """What was appended while a round stood. It has no old claims, since none was lost."""

    time: AwareDatetime


class CopyPlaces(Record):
    """Where the memory of a staged round is."""

    live: str
    inside: str
    """What follows a copy's folder in the path of the memory within it."""


class Staging(Record):
    """What became of a consolidation that ran on a copy."""

    attempt: int
    fail_on: tuple[str, ...]
    outcome: Literal["pending", "held back", "applied"]
    hold: Hold | None = None
    """Why it was held back, even if the keeper has applied it since."""
    reasons: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()
    """What the command changed besides the memory. Those changes stay in the copy."""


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
    only_appended: bool = Field(default=False, exclude_if=not_)
    """Nothing could be lost, so the round's survival is left out of series, trends and exports."""
    opaque: bool = Field(default=False, exclude_if=not_)
    """The new memory cannot be read, so the round is of probes alone, and has no fates."""
    appends: tuple[AppendAudit, ...] = Field(default=(), exclude_if=not_)
    """What was appended ahead of the consolidation, as the household judged it at the time."""
    staging: Staging | None = Field(default=None, exclude_if=is_none)
    erased: bool = False
    """Its text was erased; only the counts remain."""
    unverified: bool = False
    """Nobody countersigned those counts, so they are the household's word alone."""
    preregistration: Preregistration
    preregistration_digest: str
    protocol: Protocol | None = None
    """As amended; None once erased."""
    predictions: Predictions | None = None
    scorecard: tuple[Prediction, ...] = Field(default=(), exclude_if=not_)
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
    only_appended: bool = Field(default=False, exclude_if=not_)
    opaque: bool = Field(default=False, exclude_if=not_)
    unverified: bool = False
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


class OpenFinding(Finding):
    """A finding that has not been put right. A loss names only the claims that are still gone."""

    id: str
    being: str
    round: str
    """The round that first found it, to which its quotes and claims belong."""
    since: AwareDatetime
    age: int = 1
    """In how many rounds it has stood; 1 if none was scored since it was found."""
    new: bool = True
    """It comes from the last scored round, or from what was appended since the one before."""
    now: Quote | None = None
    """The new claim as it stands now, if it has been reworded since."""
    dismissed: str | None = None
    """The keeper's reason, if it was dismissed."""
    moving: bool = False


class OpenFindings(Record):
    """What `sieve findings` shows."""

    schema_: Literal["sieve.findings/1"] = Field(default="sieve.findings/1", alias="schema")
    findings: tuple[OpenFinding, ...] = ()
    unaudited: dict[str, str] = Field(default={}, exclude_if=not_)
    """For each being whose audit is not up to date, why it may have other findings."""


class OpenRound(Record):
    """A round with steps left, and what it is waiting for."""

    round: str
    status: Status
    reason: str


class Trouble(Record):
    """Why a being's audit has stopped working."""

    cause: str
    hint: str = ""
    round: str = ""
    since: AwareDatetime = Field(default_factory=lambda: datetime.now(UTC))
    by_tick: bool = False
    """It is over once a tick no longer meets it; any other, once a round is scored."""
    waiting: bool = False
    """It may yet pass by itself, and nobody has been told."""
    sounded: bool = False
    alarm_status: int | None = None


class BeingStatus(Record):
    """Where one being's audit stands."""

    being: str
    rounds: Tally
    last_scored: RoundSummary | None = None
    outstanding: int | None = 0
    """How many findings are neither put right nor dismissed; None if the records are damaged."""
    new_findings: int = 0
    open_rounds: tuple[OpenRound, ...] = ()
    alarm: str = ""
    """What the alarm last did for a finding, in the last scored round or since."""
    troubles: tuple[Trouble, ...] = ()
    unaudited: str = Field(default="", exclude_if=not_)
    """Says so if the live memory has changed since the audit last saw it."""
    advice: str = ""
    """How its next round comes about, where none is open."""


class HouseholdStatus(Record):
    """What `sieve status` shows."""

    schema_: Literal["sieve.status/1"] = Field(default="sieve.status/1", alias="schema")
    household: Hex32
    self_witnessed: bool
    beings: tuple[BeingStatus, ...] = ()
    backlog: int = 0
    """Rounds that are captured but not yet scored."""
    open_trial_rounds: int = 0
    hook_log: str | None = None
    """The file in which hooks report, once one has."""


class SeriesResult(Record):
    """The hypotheses that rounds with one protocol and judge were preregistered to test."""

    protocol_name: str
    first_round: str
    rounds: int
    planned: int
    exploratory: bool = False
    hypotheses: tuple[HypothesisResult, ...] = ()


class Cohort(Record):
    """The held controls of one round, followed through the consolidations after it."""

    round: str
    size: int
    exposed: bool
    """The round probed them, so from the second point on they are no longer held."""
    surviving: tuple[float, ...]
    """The share left after each consolidation. One that can no longer be traced is censored."""


class RoundDetail(Record):
    """What a round found that is not routine, or why it has no result."""

    round: str
    reason: str = ""
    findings: tuple[OpenFinding, ...] = ()
    erased: bool = False
    held_back: bool = False
    """It was staged, and the live memory did not take its result."""


class BeingOverview(Record):
    """One being's rounds, oldest first."""

    being: str
    rounds: tuple[RoundSummary, ...] = ()
    series: tuple[SeriesResult, ...] = ()
    cohorts: tuple[Cohort, ...] = ()
    outstanding: tuple[OpenFinding, ...] = ()
    details: tuple[RoundDetail, ...] = ()
    """For the latest rounds, those that were not scored, and those with outstanding findings."""
    unaudited: str = Field(default="", exclude_if=not_)
    """Why it may have other findings, if its audit is not up to date."""


class Overview(Record):
    """What `sieve report` shows when no round is named."""

    schema_: Literal["sieve.household/1"] = Field(default="sieve.household/1", alias="schema")
    household: Hex32
    beings: tuple[BeingOverview, ...] = ()
