"""A protocol: what a round will test and how, fixed before the consolidation."""

import difflib
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from sieve.records.base import Record
from sieve.records.controls import ControlSettings
from sieve.records.probes import ProbeSettings
from sieve.records.words import GENRES, SIGNATURES

MEASURES = (
    "survival",
    *(f"survival.{kind}" for kind in (*GENRES, "vivid", "plain")),
    "accretion",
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

    @property
    def names(self) -> tuple[str, ...]:
        """Every machine judge that the round may use."""
        return (self.name,)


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
        return self.replace(judge=self.judge.replace(name=name)) if name else self
