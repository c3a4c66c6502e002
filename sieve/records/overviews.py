"""A household at a glance, and over time."""

from typing import Literal

from pydantic import Field

from sieve.records.base import Record
from sieve.records.plans import Tally
from sieve.records.rounds import HypothesisResult, RoundSummary, Status
from sieve.records.sealed import Hex32


class OpenRound(Record):
    """A round with steps left, and what it is waiting for."""

    round: str
    status: Status
    reason: str


class BeingStatus(Record):
    """Where one being's audit stands."""

    being: str
    rounds: Tally
    last_scored: RoundSummary | None = None
    open_rounds: tuple[OpenRound, ...] = ()
    alarm: str = ""
    """What the last scored round's alarm did, if it had one."""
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


class BeingOverview(Record):
    """One being's rounds, oldest first."""

    being: str
    rounds: tuple[RoundSummary, ...] = ()
    series: tuple[SeriesResult, ...] = ()
    cohorts: tuple[Cohort, ...] = ()


class Overview(Record):
    """What `sieve report` shows when no round is named."""

    schema_: Literal["sieve.household/1"] = Field(default="sieve.household/1", alias="schema")
    household: Hex32
    beings: tuple[BeingOverview, ...] = ()
