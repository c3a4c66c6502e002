"""Controls, and the secret from which the adjudicator draws them."""

from operator import not_
from typing import Literal

from pydantic import Field

from sieve.records.base import Record, is_none
from sieve.records.judging import Label
from sieve.records.memory import Passage
from sieve.records.sealed import Hex32
from sieve.records.words import Fate

ControlKind = Literal["held", "shown", "foil", "planted"]
MOST_INCLUSION = 0.2
"""The bounded draw gives no sentence a higher chance than this, if the memory is large enough."""


class ControlSettings(Record):
    """How many controls of each kind a round has: the draw rule."""

    held: int = Field(default=12, ge=0, le=500)
    shown: int = Field(default=0, ge=0, le=500)
    foils: int = Field(default=6, ge=0, le=500)
    planted: int = Field(default=0, ge=0, le=50)
    checks: int = Field(default=4, ge=0, le=50)


class Secret(Record):
    """What the adjudicator commits to before the consolidation and opens after the verdicts."""

    seed: Hex32
    rule: ControlSettings
    phrases: tuple[str, ...] = ()
    """Given to the adjudicator by a third party."""
    draw: Literal["bounded"] | None = Field(default=None, exclude_if=is_none)
    """None for the first release's draw, which takes one sentence from each stratum in turn."""


class Control(Record):
    """One sentence whose fate the round follows."""

    id: str
    """Opaque: it tells nothing of the kind."""
    kind: ControlKind
    passage: Passage
    side: Literal["before", "source"] | None = None
    """None for foils, planted phrases, and given phrases that the record lacks."""
    claim: str | None = None
    """Its claim's id on that side."""
    stratum: Label | None = None
    inclusion: float = Field(default=1.0, gt=0, le=1)
    """The probability that the draw had of taking it."""
    given: bool = False
    """A third party chose it."""
    exposed: bool = False
    """An earlier round showed or probed it, so it no longer counts as held."""
    guessable: bool = Field(default=False, exclude_if=not_)
    """The memory was too small to keep its chance of being drawn within `MOST_INCLUSION`."""


class ControlResult(Record):
    """A control and what became of it."""

    control: Control
    outcome: Fate | Literal["taken up", "not taken up", "void", "unseen"]
    """`unseen`: the new memory cannot be read."""
