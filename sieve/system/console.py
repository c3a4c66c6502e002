"""What reaches a terminal: reports of progress, and users' text made safe to show."""

import re
from collections.abc import Callable

Progress = Callable[[str, int, int | None], None]
"""Called with the name of a task, how much of it is done, and its total if that is known."""
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def silent(task: str, done: int, total: int | None) -> None:
    """Report progress to nobody."""


def printable(text: str) -> str:
    """Spell out escape codes and direction overrides, so that they show instead of acting."""
    return _CONTROLS.sub(lambda match: match[0].encode("unicode_escape").decode(), text)
