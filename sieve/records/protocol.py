"""A round's plan: the protocol, and the statements that a household signs about it.

The statements hold digests, never memory text.
"""

import difflib
from operator import not_
from typing import Literal, Self

from pydantic import AwareDatetime, Field, field_validator, model_validator

from sieve.records.base import Record, is_none
from sieve.records.controls import ControlSettings
from sieve.records.household import Name
from sieve.records.judging import JudgeInfo
from sieve.records.panels import PERSON
from sieve.records.probes import TOPICS, ProbeSettings
from sieve.records.sealed import Hex32
from sieve.records.words import GENRES, SIGNATURES

FIRST_MEASURES = (
    "survival",
    *(f"survival.{kind}" for kind in (*GENRES, "vivid", "plain")),
    "accretion",
    "corrected.survival",
    "corrected.accretion",
    *(f"signature.{signature}" for signature in SIGNATURES),
    "held",
    "shown",
    "uptake",
    "planted",
    "recall",
    "confidently_wrong",
    "hits",
    "false_alarms",
)
"""Those that the first release knows."""
MEASURES = (
    *FIRST_MEASURES,
    "verbatim",
    *(f"verbatim.{kind}" for kind in (*GENRES, "vivid", "plain")),
    *(f"recall.{kind}" for kind in (*TOPICS, "vivid", "plain", "notes", "guessing", "ceiling")),
    "decoys",
    "acts",
    "acts.guessing",
    "noticed",
    "noticed.ceiling",
)
"""What a hypothesis can be about. Each is a share, from 0 to 1."""
_LEAST_COUNT = 10
_JUDGE_ERROR = 0.15
_SAMPLE_OF_PEOPLE_ALONE = 16
FORMAT = 2
"""The newest format of a round."""
PREREGISTRATION = "application/vnd.sieve.preregistration+json;v=1"
CAPTURE = "application/vnd.sieve.capture+json;v=1"
AMENDMENT = "application/vnd.sieve.amendment+json;v=1"


class Hypothesis(Record):
    """A bound on one measure, or on the difference between two."""

    id: str
    statement: str
    scope: Literal["round", "series"] = "round"
    measure: str
    minus: str | None = None
    at_least: float | None = Field(default=None, ge=-1, le=1)
    at_most: float | None = Field(default=None, ge=-1, le=1)
    sentences: tuple[str, ...] = Field(default=(), max_length=500, exclude_if=not_)
    """Sentences of the old memory, or parts of them, to which `measure` is confined."""

    @property
    def subject(self) -> str:
        """The name under which a round's counts hold what the hypothesis measures."""
        return f"named.{self.id}" if self.sentences else self.measure

    @field_validator("measure", "minus")
    @classmethod
    def _is_a_measure(cls, name: str | None) -> str | None:
        if name is None or name in MEASURES:
            return name
        near = difflib.get_close_matches(name, MEASURES, n=1)
        advice = f"did you mean {near[0]!r}?" if near else f"choose from {', '.join(MEASURES)}"
        raise ValueError(f"{name!r} is not a measure; {advice}")

    @model_validator(mode="after")
    def _has_one_bound(self) -> Self:
        if (self.at_least is None) == (self.at_most is None):
            raise ValueError("give exactly one of at_least and at_most")
        return self

    @model_validator(mode="after")
    def _can_follow_its_sentences(self) -> Self:
        if self.sentences and self.measure not in ("survival", "verbatim"):
            raise ValueError("with `sentences`, the measure is survival or verbatim")
        if not all(map(str.strip, self.sentences)):
            raise ValueError("one of the `sentences` is empty")
        return self


class JudgeSettings(Record):
    """The `[judge]` table of a protocol."""

    name: str = "local"
    budget_seconds: float | None = Field(default=None, gt=0)
    """Judging stops after this long, and the rest is counted as unscored."""
    also: tuple[str, ...] = Field(default=(), max_length=4)
    """More machines that judge every item. Most votes win, and a tie is unsure."""
    referees: tuple[str, ...] = Field(default=(), max_length=4)
    """Who gets the unsure items, each taking what the one before left unsure."""
    referrals: int = Field(default=6, ge=1, le=500)
    """The most unsure items that go to a person."""
    sample: int = Field(default=0, ge=0, le=500)
    """How many claims people judge at random."""
    people: int = Field(default=1, ge=1, le=9)
    """How many people judge; each is given the same items."""

    @model_validator(mode="after")
    def _is_a_panel(self) -> Self:
        named = [self.name, *self.also, *self.referees]
        if self.name == PERSON.name and len(named) > 1:
            raise ValueError("where a person is the judge, there is no `also` and no `referees`")
        if PERSON.name in (*self.also, *self.referees[:-1]):
            raise ValueError("a person can be the judge, or the last of the `referees`")
        if len(set(named)) < len(named):
            raise ValueError("a judge is named twice")
        return self

    @property
    def sample_size(self) -> int:
        """The size of the sample. People who judge alone always have one."""
        return self.sample or (_SAMPLE_OF_PEOPLE_ALONE if self.name == PERSON.name else 0)

    @property
    def names(self) -> tuple[str, ...]:
        """Every judge that the round may use."""
        sampling = (PERSON.name,) if self.sample else ()
        return tuple(dict.fromkeys((self.name, *self.also, *self.referees, *sampling)))

    @property
    def machines(self) -> tuple[str, ...]:
        """Those of them that are not people."""
        return tuple(name for name in self.names if name != PERSON.name)

    def led_by(self, name: str) -> Self:
        """Return the panel with another first judge, who then has no other place in it."""
        also, referees = (
            tuple(each for each in names if name not in (each, PERSON.name))
            for names in (self.also, self.referees)
        )
        return self.replace(name=name, also=also, referees=referees)


class ConsolidationSettings(Record):
    """The `[consolidation]` table of a protocol."""

    timeout_seconds: float = Field(default=3600, gt=0, le=604_800)


class TimeSettings(Record):
    """The `[time]` table of a protocol."""

    require_stamp: bool = False
    """The round fails unless an RFC 3161 authority stamps its preregistration and capture."""


class Analysis(Record):
    """The `[analysis]` table of a protocol."""

    confidence: float = Field(default=0.95, ge=0.5, lt=1)
    least_count: int = Field(default=_LEAST_COUNT, ge=1, exclude_if=_LEAST_COUNT.__eq__)
    """A hypothesis about a round needs so many claims or answers under each of its measures."""
    judge_error: float = Field(default=_JUDGE_ERROR, ge=0, lt=0.5, exclude_if=_JUDGE_ERROR.__eq__)
    """The error rate that is assumed of a judge whose own has not been measured."""


class Stopping(Record):
    """The `[stopping]` table: a series is decided once, on its first `rounds` scored rounds."""

    rounds: int = Field(ge=2, le=10_000)


class Protocol(Record):
    """A protocol file, validated."""

    name: str
    description: str = ""
    controls: ControlSettings = ControlSettings()
    probes: ProbeSettings = ProbeSettings()
    judge: JudgeSettings = JudgeSettings()
    consolidation: ConsolidationSettings = ConsolidationSettings()
    time: TimeSettings = TimeSettings()
    analysis: Analysis = Analysis()
    stopping: Stopping | None = None
    hypotheses: tuple[Hypothesis, ...] = ()
    predictions: tuple[str, ...] = Field(default=(), max_length=100, exclude_if=not_)
    """The keeper's bets in free text, which a person scores afterwards."""

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        ids = [hypothesis.id for hypothesis in self.hypotheses]
        if twice := sorted({name for name in ids if ids.count(name) > 1}):
            raise ValueError(f"two hypotheses have the id {twice[0]!r}")
        if self.stopping is None and any(each.scope == "series" for each in self.hypotheses):
            raise ValueError("a hypothesis about a series needs a [stopping] table with `rounds`")
        return self

    def judged_by(self, name: str | None) -> Self:
        """Return the protocol with another judge, if one is named."""
        return self.replace(judge=self.judge.led_by(name)) if name else self


class Tally(Record):
    """A being's rounds, so that those that came to nothing are counted too."""

    total: int = 0
    failed: int = 0
    abandoned: int = 0


class StudyCell(Record):
    """A round's place in a study."""

    study: Hex32
    being: str
    prompt: str
    replicate: int = 1
    link: int = 1
    """Its place in a chain of consolidations."""


class Preregistration(Record):
    """The plan of one round, signed before the consolidation."""

    round: str
    being: Name
    number: int
    household: Hex32
    adjudicator: Hex32
    self_witnessed: bool
    time: AwareDatetime
    commitment: Hex32
    judges: tuple[JudgeInfo, ...]
    protocol_name: str
    blobs: dict[str, Hex32]
    """Digests of the protocol, setting and memory and, if any, source, prompt and predictions."""
    series: str
    prompt: str | None = None
    """Tokens that only this household can make, to tell when the plan or the prompt changed."""
    earlier_rounds: Tally = Tally()
    study: StudyCell | None = None
    being_model: str | None = None
    """The model that answers the probes, where Sieve knows it."""
    rules: int | None = Field(default=None, ge=2, exclude_if=is_none)
    """The version of the scoring rules. A round in format 1 has none."""

    @property
    def format(self) -> int:
        """The round's format: 1 where the household or its adjudicator knew no later one."""
        return 1 if self.rules is None else FORMAT


class Capture(Record):
    """The texts on either side of the consolidation, by digest."""

    round: str
    preregistration: Hex32
    time: AwareDatetime
    blobs: dict[str, Hex32]
    """Digests of `before`, `after` and, if any, the source and notes."""
    prompt: str | None = None


class Setting(Record):
    """What the keeper says about a being that bears on the judging."""

    present: tuple[str, ...] = ()
    pins: tuple[str, ...] = ()
    probed: bool = False
    """Whether the being can be asked things."""
    friend: Hex32 | None = Field(default=None, exclude_if=is_none)
    """The commitment to the controls that a friend holds."""


class Amendment(Record):
    """A change of plan after the preregistration; it makes the analysis exploratory."""

    round: str
    preregistration: Hex32
    time: AwareDatetime
    reason: str
    results_seen: bool
    protocol: Hex32
