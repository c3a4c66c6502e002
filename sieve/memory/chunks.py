"""Cut a text where Markdown starts afresh, so that an edit leaves the other chunks as they were.

Lists and quotes are followed here and not by the parser: agents indent as they please, use any
bullet, and write `>15` without meaning a quote.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

_QUOTED = re.compile(r"^[ \t]*(?:>[ \t]*$|>+ (?!\d))+", re.MULTILINE)
_MARKER = re.compile(r"([•◦▪▫‣⁃●○■□∙·・▸►➤])\s*|([-*+–—−]|\d{1,3}[.)])\s+")
_HEADING = re.compile(r"#{1,6}\s")
_FENCE = re.compile(r"(`{3,}(?=[^`]*$)|~{3,})\s*(\w*)")
_SEPARATOR = re.compile(r"§|</?[A-Za-z][\w-]*>")
_CLOSING_MARKS = tuple(":.!?*)")


@dataclass
class Chunk:
    """A paragraph, heading, table or code block, or one item of a list without its sub-items."""

    line: int
    indent: int
    marker: str
    """An item's bullet or number."""
    lines: list[str] = field(default_factory=list)
    follows_gap: bool = False

    @property
    def is_numbered(self) -> bool:
        """Whether it is an item of a numbered list."""
        return self.marker[:1].isdigit()


def chunks(text: str) -> Iterator[Chunk]:
    """Yield the chunks in order; lines count from 1."""
    chunk: Chunk | None = None
    follows_gap = False
    for number, line, is_code in _lines(text):
        words = line.lstrip()
        if chunk and is_code:
            chunk.lines.append(line)
            continue
        marker = _marker(words, chunk)
        if chunk and (not words or marker or _HEADING.match(words) or _is_complete(chunk)):
            yield chunk
            chunk = None
        if chunk:
            chunk.lines.append(line)
        elif words:
            indent = len(line[: -len(words)].expandtabs(4))
            start, sign = (marker.end(), marker[0].strip()) if marker else (0, "")
            chunk = Chunk(number, indent, sign, [words[start:]], follows_gap)
        follows_gap = not words
    if chunk:
        yield chunk


def _lines(text: str) -> Iterator[tuple[int, str, bool]]:
    """Yield each line, and whether it lies within a code block."""
    fence, wrapper = "", ""
    for number, line in enumerate(text.split("\n"), 1):
        mark = _FENCE.match(line.lstrip()) if "```" in line or "~~~" in line else None
        if fence:
            yield number, line, True
            fence = "" if mark and mark[1].startswith(fence) and not mark[2] else fence
        elif mark and (mark[2] in ("markdown", "md") or (mark[1] == wrapper and not mark[2])):
            # Models often hand back a whole memory inside a fence.
            wrapper = mark[1] if mark[2] else ""
            yield number, "", False
        else:
            fence = mark[1] if mark else ""
            unquoted = _QUOTED.sub("", line) if ">" in line else line
            yield number, "" if _SEPARATOR.fullmatch(unquoted.strip()) else unquoted, False


def _marker(words: str, above: Chunk | None) -> re.Match[str] | None:
    """Match a list's marker, but not a dash or a number that a wrap put first on its line."""
    marker = _MARKER.match(words)
    if not marker or not above or marker[1] or marker[2] in ("-", "*", "+", "1.", "1)"):
        return marker
    is_sibling = above.marker == marker[2] or (marker[2][0].isdigit() and bool(above.marker))
    is_fresh = _is_complete(above) or above.lines[-1].rstrip().endswith(_CLOSING_MARKS)
    return marker if is_sibling or is_fresh else None


def _is_complete(chunk: Chunk) -> bool:
    return bool(_HEADING.match(chunk.lines[0]))
