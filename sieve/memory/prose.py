"""The lines of one paragraph to plain sentences, each with the line on which it starts."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from sieve.memory.lines import fresh_lines, label_of
from sieve.text.sentences import CODE_SPAN, sentence_spans

_KEPT = re.compile(rf"{CODE_SPAN}|\bhttps?://[^\s*)]+|\b__\w+?__\b(?!:)|\\[*_`#|\[\]]")
_EMPHASIS = re.compile(
    r"(?<![\w*/])(\*{1,3})(?=[^\s*/])(?!\.\w)([^*]++)(?<=[^\s/])\1(?![A-Za-z0-9])"
    r"|(?<![\w/.])(_{1,3})(?=[^\s_])([^_]++)(?<=\S)\3(?!\w)"
)
_BOLD_BESIDE_WORDS = re.compile(r"\*\*(?=\w)((?:[^*]|\*(?!\*)){1,500}+)(?<=[^\s/])\*\*")
_LINK = re.compile(rf"{CODE_SPAN}|(?<!\w)!?\[([^\[\]]{{1,300}})\]\(([^\s()]{{1,500}})\)")
_HIDDEN = "\x00"
_UNSPACED = re.compile("[\u3000-\u30ff\u4e00-\u9fff\uff00-\uffef]{2}")


class Sentence(NamedTuple):
    """A sentence of a paragraph."""

    line: int
    """Counts from 0 within the paragraph."""
    text: str
    label: str
    """The `Label:` that opens the run of sentences that this one belongs to."""
    is_first: bool


def plain(text: str) -> str:
    """Drop emphasis marks and spell out links. Code, identifiers and line breaks stay."""
    if not any(mark in text for mark in ("*", "_", "](", "\\")):
        return text
    text = _LINK.sub(_spell_link, text)
    kept = iter(_KEPT.findall(text))
    text = _KEPT.sub(_HIDDEN, text)
    for _ in ("emphasis", "and the bold around it"):
        text = _EMPHASIS.sub(lambda match: match[2] or match[4], text)
    text = _BOLD_BESIDE_WORDS.sub(r"\1", text)
    return re.sub(_HIDDEN, lambda _: next(kept).removeprefix("\\"), text)


def sentences(paragraph: str) -> Iterator[Sentence]:
    """Split a paragraph."""
    lines = [" ".join(line.split()) for line in plain(paragraph).split("\n")]
    breaks = fresh_lines(paragraph.split("\n"), lines) if len(lines) > 1 else ()
    for first, last in pairwise([0, *breaks, len(lines)]):
        text, starts = _join(lines[first:last])
        label = label_of(text)
        for start, end in sentence_spans(text):
            line = first + bisect_right(starts, start) - 1
            yield Sentence(line, text[start:end], label, is_first=start == 0)


def _spell_link(match: re.Match[str]) -> str:
    words, target = match.groups()
    if words is None:
        return match[0]
    return words if words == target else f"{words} ({target})"


def _join(lines: Sequence[str]) -> tuple[str, list[int]]:
    parts: list[str] = []
    starts, length = [], 0
    for line in lines:
        gap = " " if length and line and not _UNSPACED.match(parts[-1][-1:] + line[0]) else ""
        starts.append(length + len(gap))
        parts.append(gap + line)
        length += len(parts[-1])
    return "".join(parts), starts
