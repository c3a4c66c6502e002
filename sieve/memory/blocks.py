"""Markdown's blocks to pieces of text, one self-contained chunk at a time."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from sieve.memory import limits
from sieve.memory.cache import remembered
from sieve.memory.prose import plain, sentences
from sieve.memory.sentences import sentence_spans
from sieve.records.memory import Form

_ODD_BULLET = re.compile(r"^([ \t]*)(?:[•◦▪▫‣⁃●○■□∙·・▸►➤][ \t\xa0]*|[–—−*+-][ \t\xa0])", re.M)
_MARKUP_ONLY = re.compile(r"^[ \t]*(?:§|</?[A-Za-z][\w-]*>)[ \t]*$", re.MULTILINE)
_MEANING = re.compile(r"[^\W_]")
_NO_VALUE = ("", "-", "–", "—")


class Piece(NamedTuple):
    """A claim to be, placed within its text."""

    line: int
    text: str
    form: Form = "prose"
    above: tuple[str, ...] = ()
    """The headings, bullets and labels that it stands under."""
    label: str = ""
    level: int = 0
    """Of a heading."""
    listed: bool = False


@remembered
def chunk_pieces(chunk: str) -> tuple[Piece, ...]:
    """Split a chunk of Markdown; lines count from 0."""
    chunk = _MARKUP_ONLY.sub("", _ODD_BULLET.sub(r"\1- ", chunk))
    tokens = _parser().parse(chunk)
    lines = chunk.split("\n")
    if any(token.level >= limits.NESTING for token in tokens):
        # The parser drops what lies deeper than it goes, so such text is read line by line.
        return tuple(verbatim(chunk, 0, "prose"))
    return tuple(piece for piece in _walk(tokens, lines) if _MEANING.search(piece.text))


def row_text(names: Sequence[str], cells: Sequence[str]) -> str:
    """Word a table's row so that it stands alone: each value after its column's name."""
    padded = [*names, *[""] * (len(cells) - len(names))]
    pairs = zip(padded, cells, strict=False)
    return "; ".join(
        f"{name}: {cell}" if name else cell for name, cell in pairs if cell not in _NO_VALUE
    )


@cache
def _parser() -> MarkdownIt:
    # Indented text in a memory is seldom code, and what looks like HTML is the being's words.
    parser = MarkdownIt("commonmark", {"html": False, "maxNesting": limits.NESTING + 2})
    return parser.enable("table").disable(["code", "reference", "inline", "text_join"])


def _walk(tokens: Sequence[Token], lines: Sequence[str]) -> Iterator[Piece]:
    bullets: list[str] = []
    names: list[str] = []
    for index, token in enumerate(tokens):
        line = token.map[0] if token.map else 0
        above = tuple(filter(None, bullets))
        match token.type:
            case "list_item_open":
                bullets.append("")
            case "list_item_close":
                bullets.pop()
            case "heading_open" if "\n" not in tokens[index + 1].content:
                text = _flat(tokens[index + 1].content).lstrip("# ")
                yield Piece(line, text, "heading", level=int(token.tag[1]))
            case "paragraph_open" | "heading_open":
                pieces = list(_paragraph(tokens[index + 1].content, line, lines, bullets))
                yield from pieces
                if bullets and pieces and not bullets[-1]:
                    bullets[-1] = pieces[0].text
            case "fence":
                yield from verbatim(token.content, line + 1, "code", above)
            case "tr_open" if tokens[index - 1].type == "thead_open":
                names = _cells(tokens, index)
            case "tr_open":
                cells = _cells(tokens, index)
                # The parser drops cells beyond the header's, as after a `|` in a code span.
                cells += map(_flat, re.split(r"(?<!\\)\|", lines[line].strip(" |>"))[len(cells) :])
                yield from verbatim(row_text(names, cells), line, "row", above)


def _paragraph(text: str, line: int, lines: Sequence[str], bullets: list[str]) -> Iterator[Piece]:
    own = lines[line : line + text.count("\n") + 1]
    hanging = [each.startswith((" ", "\t")) for each in own] if bullets else ()
    above = tuple(filter(None, bullets))
    for sentence in sentences(text, hanging=hanging):
        unlabelled = sentence.label and sentence.label not in sentence.text[:70]
        yield Piece(
            line + sentence.line,
            sentence.text,
            above=(*above, sentence.label) if unlabelled else above,
            label=sentence.label,
            listed=bool(bullets),
        )


def verbatim(text: str, first: int, form: Form, above: tuple[str, ...] = ()) -> Iterator[Piece]:
    """Yield each line as it is, counting from `first`."""
    for number, line in enumerate(text.split("\n"), first):
        flat = " ".join(line.split())
        spans = sentence_spans(flat) if len(flat) > limits.CLAIM_CHARACTERS else [(0, len(flat))]
        for start, end in spans:
            if _MEANING.search(flat, start, end):
                yield Piece(number, flat[start:end], form, above, listed=True)


def _cells(tokens: Sequence[Token], index: int) -> list[str]:
    cells = []
    while tokens[index].type != "tr_close":
        if tokens[index].type == "inline":
            cells.append(_flat(tokens[index].content))
        index += 1
    return cells


def _flat(text: str) -> str:
    return " ".join(plain(text).split())
