"""Split Markdown or plain text into pieces, each under its headings and on its line.

The text is first cut into chunks where Markdown starts afresh, so that an edit leaves the other
chunks as they were. Lists and quotes are followed here, since agents indent as they please, use
any bullet, and write `>15` without meaning a quote. The parser then splits each chunk.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import zip_longest

from markdown_it import MarkdownIt
from markdown_it.token import Token

from sieve.memory.prose import Piece, live, paragraph_pieces, plain
from sieve.records.memory import Form
from sieve.system import limits
from sieve.text.cache import remembered
from sieve.text.sentences import sentence_spans

FRONT_MATTER = re.compile(
    r"\s*(---|\+\+\+)[ \t]*\n"
    r"([\w-]+ ?[:=].*\n(?:(?:[\w-]+ ?[:=].*|[ \t\[].*|- .*|)\n){0,200}?)"
    r"\1[ \t]*$",
    re.MULTILINE,
)
_FIELD = re.compile(r"([\w-]+) ?[:=](?:\s+|$)(.*)")
_RETIRING = r"<!--[^<>\n]{0,200}\bstatus: *superseded\b[^<>\n]{0,200}-->"
_SUPERSEDED = re.compile(
    rf"^(?:[ \t]*{_RETIRING}\s*\n(?![ \t]*(?:#|<!--)).+|.*\S *{_RETIRING}.*)(?:\n[ \t]{{2,}}\w.*)*",
    re.MULTILINE,
)
"""OpenClaw retires an entry with a comment above it or on its line."""
_PROVENANCE = re.compile(r"\[score=[\d.]+ [^\[\]\n]{1,300}\]|Source: \S{1,200}\.md[#:]L?\d[\dL-]*")
"""Where OpenClaw notes how an entry was promoted; it is no part of what the entry says."""

_QUOTED = re.compile(r"^[ \t]*(?:>[ \t]*$|>+ (?!\d))+", re.MULTILINE)
_MARKER = re.compile(r"([•◦▪▫‣⁃●○■□∙·・▸►➤])\s*|([-*+–—−]|\d{1,3}[.)])\s+")
_BOX = re.compile(r"(?:(\[ ?\]|[☐⬜])|\[ ?[xX✓✔] ?\]|[☑☒])\ufe0f?(?:\s+|$)")
_HEADING = re.compile(r"#{1,6}\s")
_FENCE = re.compile(r"(`{3,}(?=[^`]*$)|~{3,})\s*(\w*)")
_SEPARATOR = re.compile(r"§|</?[A-Za-z][\w-]*>")
_CLOSING_MARKS = tuple(":.!?*)：。！？）")

_MEANING = re.compile(r"[^\W_]")
_CELL_BORDER = re.compile(r"(?<!\\)\|")
_NO_VALUE = ("", "-", "–", "—")


def text_pieces(text: str) -> Iterator[Piece]:
    """Split a text; lines count from 1."""
    front, text = _standing(text)
    if front:
        yield from _fields(front[2], front.string.count("\n", 0, front.start(2)) + 1)
    outline = _Outline()
    for chunk in _chunks(text):
        pieces = _chunk_pieces("\n".join(chunk.lines))
        outline.enter(chunk)
        for piece in pieces:
            yield outline.place(piece, chunk)
        outline.leave(chunk, pieces[0].text if pieces else "")


def block_spans(text: str) -> Iterator[tuple[int, int, str]]:
    """Yield each block's range of lines, counted from 0, and its marker if it is an item."""
    front, text = _standing(text)
    if front:
        yield 0, front[0].count("\n") + 1, ""
    for chunk in _chunks(text):
        yield chunk.line - 1, chunk.line - 1 + len(chunk.lines), chunk.marker


def verbatim(text: str, first: int, form: Form) -> Iterator[Piece]:
    """Yield each line as it is, counting from `first`."""
    for number, line in enumerate(text.split("\n"), first):
        flat = " ".join(line.split())
        spans = sentence_spans(flat) if len(flat) > limits.CLAIM_CHARACTERS else [(0, len(flat))]
        for start, end in spans:
            if _MEANING.search(flat, start, end):
                yield Piece(number, flat[start:end], form)


def _standing(text: str) -> tuple[re.Match[str] | None, str]:
    """Return the front matter, and the text with that and all that is retired blanked out."""
    if "superseded" in text:
        text = _SUPERSEDED.sub(lambda found: "\n" * found[0].count("\n"), text)
    text = live(text)
    if "[score=" in text or "Source: " in text:
        text = _PROVENANCE.sub("", text)
    if front := FRONT_MATTER.match(text):
        text = "\n" * front[0].count("\n") + text[front.end() :]
    return front, text


def _fields(matter: str, first: int) -> Iterator[Piece]:
    name = ""
    for number, line in enumerate(matter.split("\n"), first):
        value = line.strip().removeprefix("- ")
        if field := _FIELD.match(value):
            name, value = field.groups()
        for piece in _chunk_pieces(value.strip("\"'")):
            yield Piece(number, f"{name}: {piece.text}", "field")


@dataclass
class _Chunk:
    """A paragraph, heading, table or code block, or one item of a list without its sub-items."""

    line: int
    indent: int
    marker: str
    """An item's bullet or number."""
    lines: list[str] = field(default_factory=list)
    follows_gap: bool = False
    step: int | None = None

    @property
    def is_numbered(self) -> bool:
        """Whether it is an item of a numbered list."""
        return self.marker[:1].isdigit()


def _chunks(text: str) -> Iterator[_Chunk]:
    """Cut a text into chunks; lines count from 1."""
    chunk: _Chunk | None = None
    follows_gap = False
    for number, line, is_code in _marked_lines(text):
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
            chunk = _Chunk(number, indent, sign, [_one_box(words[start:])], follows_gap)
        follows_gap = not words
    if chunk:
        yield chunk


def _one_box(words: str) -> str:
    """Spell a task's box as `[ ]` or `[x]`. A box with no task says nothing."""
    box = _BOX.match(words)
    if not box:
        return words
    task = words[box.end() :]
    return task and f"[{' ' if box[1] else 'x'}] {task}"


def _marked_lines(text: str) -> Iterator[tuple[int, str, bool]]:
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


def _marker(words: str, above: _Chunk | None) -> re.Match[str] | None:
    """Match a list's marker, but not a dash or a number that a wrap put first on its line."""
    marker = _MARKER.match(words)
    if not marker or not above or marker[1] or marker[2] in ("-", "*", "+", "1.", "1)"):
        return marker
    is_sibling = above.marker == marker[2] or (marker[2][0].isdigit() and bool(above.marker))
    is_fresh = _is_complete(above) or above.lines[-1].rstrip().endswith(_CLOSING_MARKS)
    return marker if is_sibling or is_fresh else None


def _is_complete(chunk: _Chunk) -> bool:
    return bool(_HEADING.match(chunk.lines[0]))


class _Outline:
    """The headings, lead-in and list items that stand above the current chunk."""

    def __init__(self) -> None:
        self._headings: list[Piece] = []
        self._lead_in = ""
        self._items: list[tuple[_Chunk, str]] = []

    def enter(self, chunk: _Chunk) -> None:
        """Close the lists that a chunk does not belong to, and find its step."""
        chunk.step = int(chunk.marker[:-1]) if chunk.is_numbered else None
        while self._items and self._items[-1][0].indent >= chunk.indent:
            item, _ = self._items.pop()
            # A list may give every item the same number.
            if item.step is not None and (item.marker, item.indent) == (chunk.marker, chunk.indent):
                chunk.step = item.step + 1
            restarts = chunk.marker in ("1.", "1)") or chunk.is_numbered != item.is_numbered
            if not self._items and chunk.follows_gap and restarts:
                self._lead_in = ""

    def place(self, piece: Piece, chunk: _Chunk) -> Piece:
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
        elif is_outside_lists and piece.form == "prose" and piece.text.endswith((":", "：")):
            self._lead_in = piece.text
        line = chunk.line + piece.line
        return Piece(
            line, piece.text, piece.form, (*above, *piece.above), piece.label, step=chunk.step
        )

    def leave(self, chunk: _Chunk, opening: str) -> None:
        """Keep an item's first sentence, which stands above its sub-items."""
        if chunk.marker and len(self._items) < limits.NESTING:
            self._items.append((chunk, opening))


@remembered
def _chunk_pieces(chunk: str) -> tuple[Piece, ...]:
    """Split a chunk; lines count from 0."""
    is_one_line = "\n" not in chunk and not chunk.startswith(("#", "```", "~~~"))
    pieces = paragraph_pieces(chunk, 0) if is_one_line else _blocks(chunk)
    return tuple(piece for piece in pieces if _MEANING.search(piece.text))


@cache
def _parser() -> MarkdownIt:
    # Indented text in a memory is seldom code, and what looks like HTML is the being's words.
    parser = MarkdownIt("zero").enable(["table", "fence", "hr", "heading", "lheading"])
    return parser.disable(["inline", "text_join"])


def _blocks(chunk: str) -> Iterator[Piece]:
    tokens = _parser().parse(chunk)
    lines = chunk.split("\n")
    names: list[str] = []
    for index, token in enumerate(tokens):
        line = token.map[0] if token.map else 0
        match token.type:
            case "heading_open" if _is_title(tokens[index + 1].content):
                text = _flat(tokens[index + 1].content).lstrip("# ")
                yield Piece(line, text, "heading", level=int(token.tag[1]))
            case "paragraph_open" | "heading_open":
                yield from paragraph_pieces(tokens[index + 1].content, line)
            case "fence":
                yield from verbatim(token.content, line + 1, "code")
            case "tr_open" if tokens[index - 1].type == "thead_open":
                names = _cells(tokens, index, lines[line])
            case "tr_open":
                yield from verbatim(_row(names, _cells(tokens, index, lines[line])), line, "row")


def _is_title(text: str) -> bool:
    """Tell a heading from a paragraph that has a horizontal rule under it."""
    return "\n" not in text and len(text) <= limits.CLAIM_CHARACTERS


def _cells(tokens: Sequence[Token], index: int, line: str) -> list[str]:
    cells = []
    while tokens[index].type != "tr_close":
        if tokens[index].type == "inline":
            cells.append(tokens[index].content)
        index += 1
    # The parser drops the cells beyond the header's, and words must not go missing.
    cells += _CELL_BORDER.split(line.strip().removeprefix("|"))[len(cells) :]
    return list(map(_flat, cells))


def _row(names: Sequence[str], cells: Sequence[str]) -> str:
    pairs = zip_longest(names, cells, fillvalue="")
    return "; ".join(
        f"{name}: {cell}" if name else cell for name, cell in pairs if cell not in _NO_VALUE
    )


def _flat(text: str) -> str:
    return " ".join(plain(text).split())
