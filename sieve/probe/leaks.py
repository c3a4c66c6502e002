"""Tell whether probe text has reached a live memory."""

from collections.abc import Iterable, Sequence

from sieve.probe.prompts import prompt_for, write_sheet
from sieve.records.memory import Snapshot
from sieve.records.probes import Question
from sieve.text.words import spaced

_LEAST_WORDS = 4


def leaked(
    questions: Sequence[Question], live: Iterable[Snapshot], captured: Iterable[Snapshot]
) -> bool:
    """Tell whether the live texts hold a question, or its instructions, that the captured lack.

    `captured` includes the source: a being may later write down what it was told.
    """
    lines = {question.text for question in questions}
    for text in (*map(prompt_for, questions), write_sheet(dict(enumerate(questions, 1)))):
        lines.update(text.splitlines())
    marks = {words for line in lines if len((words := spaced(line)).split()) >= _LEAST_WORDS}
    now = _text(live)
    if not (found := [mark for mark in marks if mark in now]):
        return False
    then = _text(captured)
    return any(mark not in then for mark in found)


def _text(snapshots: Iterable[Snapshot]) -> str:
    """Join the claims, which undo a format's escapes, and the documents, which hold the rest."""
    return "\n".join(
        spaced(" ".join(part.text for part in parts))
        for snapshot in snapshots
        for parts in (snapshot.claims, snapshot.documents)
    )
