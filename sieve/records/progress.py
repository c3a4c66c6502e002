"""How long work reports its progress, without knowing who is watching."""

from collections.abc import Callable

Progress = Callable[[str, int, int | None], None]
"""Called with the name of a task, how much of it is done, and its total if that is known."""


def silent(task: str, done: int, total: int | None) -> None:
    """Report progress to nobody."""
