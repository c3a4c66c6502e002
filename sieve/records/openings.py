"""What the adjudicator commits to during a round, and opens when the verdicts are locked."""

from sieve.records.base import Record
from sieve.records.controls import Control
from sieve.records.examination import Examination
from sieve.records.judging import Label
from sieve.records.panels import Hearing
from sieve.records.probes import AnswerKey, AnswerVerdicts
from sieve.records.rounds import CheckScore


class Drawn(Record):
    """Controls, and the labels that stratified them, so that the draw replays without a model."""

    controls: tuple[Control, ...] = ()
    labels: dict[str, Label] = {}
    """By side and claim id, as in `before/c12`."""


class Draw(Record):
    """The held and shown controls of a round, and the key to its questions."""

    drawn: Drawn
    key: AnswerKey


class Verdicts(Record):
    """Everything that the judges said."""

    examination: Examination
    answers: AnswerVerdicts
    checks: tuple[CheckScore, ...] = ()
    hearing: Hearing | None = None
    """None where one machine judged alone."""
