"""Asking a being what it remembers."""

from typing import Literal

from sieve.records.base import Record
from sieve.records.controls import Control

Stage = Literal["free", "cued", "recognition", "awareness"]
Baseline = Literal["guessing", "ceiling"]


class ProbeSettings(Record):
    """The `[probes]` table of a protocol."""

    stages: tuple[Stage, ...] = ("cued", "recognition")
    baselines: tuple[Baseline, ...] = ()
    predictions: bool = False
    timeout_seconds: float = 120
    concurrency: int = 4


class Predictions(Record):
    """What the being expects of its consolidation; the preregistration binds it."""

    text: str = ""
    survival: dict[str, float] = {}
    """A probability for each shown control, by its id."""


class Question(Record):
    """One probe. It tells neither its answer nor its control's kind."""

    id: str
    stage: Stage
    text: str


class Questions(Record):
    """What the adjudicator releases after the capture."""

    questions: tuple[Question, ...] = ()


class AnswerKey(Record):
    """What stays sealed until the verdicts are locked."""

    controls: tuple[Control, ...] = ()
    """The foils and planted phrases."""


class Answers(Record):
    """All that the household hands in at the end of the probe step."""


class AnswerVerdicts(Record):
    """What the judge made of the answers."""


class ProbeResults(Record):
    """The scored self-probe."""
