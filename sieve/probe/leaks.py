"""Tell whether probe text has reached a live memory."""

import re
from collections.abc import Iterable, Sequence

from sieve.probe.prompts import prompt_for, write_sheet
from sieve.records.memory import Snapshot
from sieve.records.probes import Question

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
    marks = {words for line in lines if len((words := _words(line)).split()) >= _LEAST_WORDS}
    now = _text(live)
    if not (found := [mark for mark in marks if mark in now]):
        return False
    then = _text(captured)
    return any(mark not in then for mark in found)


def _text(snapshots: Iterable[Snapshot]) -> str:
    """Claims undo a format's escapes, and documents keep what is no claim: use both."""
    return "\n".join(
        _words(" ".join(part.text for part in parts))
        for snapshot in snapshots
        for parts in (snapshot.claims, snapshot.documents)
    )


def _words(text: str) -> str:
    return " {} ".format(" ".join(re.findall(r"[^\W_]+", text.casefold())))
