"""A protocol: what a round will test and how, fixed before the consolidation."""

import difflib
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from sieve.records.base import Record
from sieve.records.controls import ControlSettings
from sieve.records.panels import PERSON
from sieve.records.probes import ProbeSettings
from sieve.records.words import GENRES, SIGNATURES

MEASURES = (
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
"""What a hypothesis can be about. Each is a share, from 0 to 1."""

_SAMPLE_OF_PEOPLE_ALONE = 16


class Hypothesis(Record):
    """A bound on one measure, or on the difference between two."""

    id: str
    statement: str
    scope: Literal["round", "series"] = "round"
    measure: str
    minus: str | None = None
    at_least: float | None = Field(default=None, ge=-1, le=1)
    at_most: float | None = Field(default=None, ge=-1, le=1)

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
