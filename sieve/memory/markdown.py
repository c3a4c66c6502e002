"""Markdown or plain text to pieces, each under its headings and on its line."""

import re
from collections.abc import Iterator

from sieve.memory.blocks import Piece, chunk_pieces
from sieve.memory.chunks import Chunk, chunks
from sieve.system import limits
from sieve.text.sentences import CODE_SPAN

_FRONT_MATTER = re.compile(
    r"\s*(---|\+\+\+)[ \t]*\n"
    r"([\w-]+ ?[:=].*\n(?:(?:[\w-]+ ?[:=].*|[ \t\[].*|- .*|)\n){0,200}?)"
    r"\1[ \t]*$",
    re.MULTILINE,
)
_FIELD = re.compile(r"([\w-]+) ?[:=](?:\s+|$)(.*)")
_COMMENT = re.compile(rf"{CODE_SPAN}|<!--((?:(?!<!--).){{0,5000}}?)-->", re.DOTALL)
_PROVENANCE = re.compile(r"\[score=[\d.]+ [^\[\]\n]{1,300}\]|Source: \S{1,200}\.md[#:]L?\d[\dL-]*")
"""Where OpenClaw notes how an entry was promoted; it is no part of what the entry says."""


class _Outline:
    """What the reader of a text knows to be above the place that they have reached."""

    def __init__(self) -> None:
        self._headings: list[Piece] = []
        self._lead_in = ""
        self._items: list[tuple[Chunk, str]] = []

    def enter(self, chunk: Chunk) -> None:
        """Close the lists that a chunk does not belong to."""
        while self._items and self._items[-1][0].indent >= chunk.indent:
            item, _ = self._items.pop()
            restarts = chunk.marker in ("1.", "1)") or chunk.is_numbered != item.is_numbered
            if not self._items and chunk.follows_gap and restarts:
                self._lead_in = ""

    def place(self, piece: Piece, chunk: Chunk) -> Piece:
        """Put a piece of the current chunk on its line and under what is above it."""
        is_outside_lists = not chunk.marker and not self._items
        is_heading = bool(piece.level) and not chunk.marker
        if is_heading:
            self._headings = [each for each in self._headings if each.level < piece.level]
        if is_heading or (is_outside_lists and piece.form == "prose"):
            self._lead_in = ""
        titles = [each.text for each in self._headings]
        above = filter(None, (*titles, self._lead_in, *[text for _, text in self._items]))
        if is_heading:
            self._headings.append(piece)
        elif is_outside_lists and piece.form == "prose" and piece.text.endswith(":"):
            self._lead_in = piece.text
        line = chunk.line + piece.line
        return Piece(line, piece.text, piece.form, (*above, *piece.above), piece.label)

    def leave(self, chunk: Chunk, opening: str) -> None:
        """An item's first sentence stands above its sub-items."""
        if chunk.marker and len(self._items) < limits.NESTING:
            self._items.append((chunk, opening))


def text_pieces(text: str) -> Iterator[Piece]:
    """Split a text; lines count from 1."""
    if "<!--" in text:
        text = _COMMENT.sub(_uncomment, text)
    if "[score=" in text or "Source: " in text:
        text = _PROVENANCE.sub("", text)
    if front := _FRONT_MATTER.match(text):
        yield from _fields(front[2], text.count("\n", 0, front.start(2)) + 1)
        text = "\n" * front[0].count("\n") + text[front.end() :]
    outline = _Outline()
    for chunk in chunks(text):
        pieces = chunk_pieces("\n".join(chunk.lines))
        outline.enter(chunk)
        for piece in pieces:
            yield outline.place(piece, chunk)
        outline.leave(chunk, pieces[0].text if pieces else "")


def _uncomment(match: re.Match[str]) -> str:
    """Keep a comment that says something, and drop one that is a program's bookkeeping."""
    if match[1] is None:
        return match[0]
    words = match[1].split()
    is_prose = sum(word.strip(".,").isalpha() for word in words) >= max(3, len(words) / 2)
    return match[1] if is_prose else "\n" * match[1].count("\n")


def _fields(matter: str, first: int) -> Iterator[Piece]:
    name = ""
    for number, line in enumerate(matter.split("\n"), first):
        value = line.strip().removeprefix("- ")
        if field := _FIELD.match(value):
            name, value = field.groups()
        for piece in chunk_pieces(value.strip("\"'")):
            yield Piece(number, f"{name}: {piece.text}", "field")
