"""One chunk of Markdown to pieces: sentences, headings, table rows and lines of code."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import zip_longest
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from sieve.memory.prose import plain, sentences
from sieve.records.memory import Form
from sieve.system import limits
from sieve.text.cache import remembered
from sieve.text.sentences import sentence_spans

_MEANING = re.compile(r"[^\W_]")
_CELL_BORDER = re.compile(r"(?<!\\)\|")
_NO_VALUE = ("", "-", "–", "—")


class Piece(NamedTuple):
    """A claim to be, placed within its text."""

    line: int
    text: str
    form: Form = "prose"
    above: tuple[str, ...] = ()
    """The headings, bullets and labels that it stands under."""
    label: str = ""
    """The `Label:` that opens its line or paragraph."""
    level: int = 0
    """Of a heading."""


@remembered
def chunk_pieces(chunk: str) -> tuple[Piece, ...]:
    """Split a chunk; lines count from 0."""
    is_one_line = "\n" not in chunk and not chunk.startswith(("#", "```", "~~~"))
    pieces = _paragraph(chunk, 0) if is_one_line else _blocks(chunk)
    return tuple(piece for piece in pieces if _MEANING.search(piece.text))


def verbatim(text: str, first: int, form: Form) -> Iterator[Piece]:
    """Yield each line as it is, counting from `first`."""
    for number, line in enumerate(text.split("\n"), first):
        flat = " ".join(line.split())
        spans = sentence_spans(flat) if len(flat) > limits.CLAIM_CHARACTERS else [(0, len(flat))]
        for start, end in spans:
            if _MEANING.search(flat, start, end):
                yield Piece(number, flat[start:end], form)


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
                yield from _paragraph(tokens[index + 1].content, line)
            case "fence":
                yield from verbatim(token.content, line + 1, "code")
            case "tr_open" if tokens[index - 1].type == "thead_open":
                names = _cells(tokens, index, lines[line])
            case "tr_open":
                yield from verbatim(_row(names, _cells(tokens, index, lines[line])), line, "row")


def _is_title(text: str) -> bool:
    """A rule under a paragraph parts it from the next, and does not make it a heading."""
    return "\n" not in text and len(text) <= limits.CLAIM_CHARACTERS


def _paragraph(text: str, first: int) -> Iterator[Piece]:
    for line, words, label, is_first in sentences(text):
        above = (label,) if label and not is_first else ()
        yield Piece(first + line, words, "prose", above, label)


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
