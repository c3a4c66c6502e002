"""A titled list of labelled statements: the shape of most parts of a report."""

from dataclasses import dataclass
from typing import Literal

Tone = Literal["plain", "good", "warn", "bad"]


@dataclass(frozen=True)
class Entry:
    """One statement. Its label says in words whatever its tone says in colour."""

    label: str
    text: str
    detail: str = ""
    tone: Tone = "plain"


@dataclass(frozen=True)
class Section:
    """Some sentences, then some entries."""

    title: str
    lines: tuple[str, ...] = ()
    entries: tuple[Entry, ...] = ()
    tone: Tone = "plain"

    def __bool__(self) -> bool:
        return bool(self.lines or self.entries)
