"""Markdown or plain text to pieces, each under its headings and on its line."""

import re
from collections.abc import Iterator

from sieve.memory.blocks import Piece, chunk_pieces
from sieve.memory.sentences import CODE_SPAN

_FRONT_MATTER = re.compile(
    r"\s*(---|\+\+\+)[ \t]*\n([\w-]+ ?[:=].*\n(?:(?:[\w-]+ ?[:=].*|[ \t\[-].*|)\n)*?)\1[ \t]*$",
    re.MULTILINE,
)
_FIELD = re.compile(r"([\w-]+) ?[:=](?:\s+|$)(.*)")
_COMMENT = re.compile(rf"{CODE_SPAN}|<!--((?:(?!<!--).){{0,5000}}?)-->", re.DOTALL)
_FENCE = re.compile(r"[ \t]*(`{3,}(?=[^`]*$)|~{3,})[ \t]*(\w*)")
_STARTS_CHUNK = re.compile(r"#{1,6} |[-*+•] |1[.)] ")
_NUMBERED = re.compile(r"\d{1,3}[.)] ")


def text_pieces(text: str) -> Iterator[Piece]:
    """Split a text; lines count from 1."""
    if "<!--" in text:
        text = _COMMENT.sub(_uncomment, text)
    if front := _FRONT_MATTER.match(text):
        yield from _fields(front[2], text.count("\n", 0, front.start(2)) + 1)
        text = "\n" * front[0].count("\n") + text[front.end() :]
    headings: dict[int, str] = {}
    path: tuple[str, ...] = ()
    lead_in: tuple[str, ...] = ()
    for first, chunk in _chunks(text):
        for line, words, form, above, label, level, listed in chunk_pieces(chunk):
            if level:
                headings = {depth: title for depth, title in headings.items() if depth < level}
                path = tuple(headings.values())
            if not listed:
                lead_in = ()
            yield Piece(first + line, words, form, path + lead_in + above, label)
            if level:
                headings[level] = words
                path = (*path, words)
            elif not listed and words.endswith(":"):
                lead_in = (words,)


def _chunks(text: str) -> Iterator[tuple[int, str]]:
    """Cut where Markdown starts afresh, so that an edit leaves the other chunks as they were."""
    lines = text.split("\n")
    start, fence, wrapped = 0, "", ""
    for number, line in enumerate(lines):
        mark = _FENCE.match(line) if "```" in line or "~~~" in line else None
        if fence:
            fence = "" if mark and mark[1].startswith(fence) and not mark[2] else fence
        elif mark and (mark[2] in ("markdown", "md") or (mark[1] == wrapped and not mark[2])):
            # Models often hand back a whole memory inside a fence.
            lines[number], wrapped = "", mark[1] if mark[2] else ""
        elif mark:
            fence = mark[1]
        elif number > start and _starts_chunk(line, lines[number - 1], lines[start]):
            yield start + 1, "\n".join(lines[start:number])
            start = number
    yield start + 1, "\n".join(lines[start:])


def _starts_chunk(line: str, previous: str, first: str) -> bool:
    if not line or line[0] in " \t":
        return False
    if not previous or _STARTS_CHUNK.match(line):
        return True
    return bool(_NUMBERED.match(line) and _NUMBERED.match(first))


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
