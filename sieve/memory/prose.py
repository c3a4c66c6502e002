"""The lines of one paragraph to plain sentences, each with the line on which it starts."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sieve.memory.sentences import CODE_SPAN, sentence_spans

_KEPT = re.compile(rf"{CODE_SPAN}|\bhttps?://[^\s*)]+|\b__\w+?__\b(?!:)|\\[*_`#|\[\]]")
_EMPHASIS = re.compile(
    r"(?<![\w*/])(\*{1,3})(?=[^\s*/])(?!\.\w)(.{1,2000}?)(?<=[^\s/])\1(?![*A-Za-z0-9])"
    r"|(?<![\w/.])(_{1,3})(?=[^\s_])([^_]{1,500})(?<=\S)\3(?!\w)",
    re.DOTALL,
)
_BOLD_BESIDE_WORDS = re.compile(r"\*\*(?=[^\W\d])([^*\n]{1,200})(?<=[^\s/])\*\*")
_LINK = re.compile(r"!?\[([^\[\]]{1,300})\]\(([^\s()]{1,500})\)")
_HIDDEN = "\x00"
_LABEL = re.compile(
    r"(?:\[[^\]]{1,30}\] )?([^\W\d_][\w'’ -]{0,30}?)(?: \([^)]{1,30}\))?[:：](?: |$)"
)
_STOP = re.compile(r"""[.!?…。！？।؟]["'”’»)\]*_]*$""")
_DANGLING = re.compile(
    r"(?:[,;(/&+=—–→-]|\b(?:an?|the|of|to|in|at|by|for|with|from|and|or|but|that|is|are|was))$"
)
_UNSPACED = re.compile("[\u3000-\u30ff\u4e00-\u9fff\uff00-\uffef]{2}")
_NARROWEST_WRAP = 30


class Sentence(NamedTuple):
    """A sentence of a paragraph."""

    line: int
    """Counts from 0 within the paragraph."""
    text: str
    label: str
    """The `Label:` that opens the run of sentences that this one belongs to."""


def plain(text: str) -> str:
    """Drop emphasis marks and spell out links. Code, identifiers and line breaks stay."""
    if not any(mark in text for mark in ("*", "_", "](", "\\")):
        return text
    text = _LINK.sub(lambda link: link[1] if link[1] == link[2] else f"{link[1]} ({link[2]})", text)
    kept = iter(_KEPT.findall(text))
    text = _KEPT.sub(_HIDDEN, text)
    for _ in ("bold", "and emphasis within it"):
        text = _EMPHASIS.sub(lambda match: match[2] or match[4], text)
    text = _BOLD_BESIDE_WORDS.sub(r"\1", text)
    return re.sub(_HIDDEN, lambda _: next(kept).removeprefix("\\"), text)


def sentences(paragraph: str, *, hanging: Sequence[bool] = ()) -> Iterator[Sentence]:
    """Split a paragraph. `hanging` marks the lines that are indented under a bullet."""
    raw = [line.strip() for line in paragraph.split("\n")]
    lines = [" ".join(line.split()) for line in plain(paragraph).split("\n")]
    first = 0
    for last in [*_breaks(raw, lines, hanging), len(lines)]:
        text, starts = _join(lines[first:last])
        label = _label(text)
        for start, end in sentence_spans(text):
            yield Sentence(first + bisect_right(starts, start) - 1, text[start:end], label)
        first = last


def _label(text: str) -> str:
    found = _LABEL.match(text)
    return found[1] if found and len(found[1].split()) <= 3 else ""


def _join(lines: Sequence[str]) -> tuple[str, list[int]]:
    parts: list[str] = []
    starts, length = [], 0
    for line in lines:
        gap = " " if length and line and not _UNSPACED.match(parts[-1][-1:] + line[0]) else ""
        starts.append(length + len(gap))
        parts.append(gap + line)
        length += len(parts[-1])
    return "".join(parts), starts


def _breaks(raw: Sequence[str], lines: Sequence[str], hanging: Sequence[bool]) -> Iterator[int]:
    """Yield the lines that start afresh, as against those that a wrap carried over.

    Memories hold both hard-wrapped prose and lists with one unpunctuated fact a line.
    """
    width = max(map(len, raw))
    is_prose = bool(_STOP.search(lines[-1]))
    is_list = not is_prose and lines[0][:1].islower() and not any(map(_DANGLING.search, lines))
    for number in range(1, len(lines)):
        above, line = lines[number - 1], lines[number]
        is_full = len(raw[number - 1]) + len(raw[number].partition(" ")[0]) >= 0.85 * width
        if _label(line) and (_STOP.search(above[-9:]) or _label(above)) and not line[0].islower():
            carried = bool(_DANGLING.search(above[-9:]))
        elif _DANGLING.search(above[-9:]) or (hanging and hanging[number] and is_full):
            carried = True
        elif line[:1].islower():
            carried = not (is_list or (_label(line) and _label(above)))
        else:
            goes_on = is_prose or any(near[:1].islower() for near in lines[number - 1 : number + 2])
            carried = is_full and goes_on and not is_list and not raw[number].startswith("**")
            carried = carried and (width >= _NARROWEST_WRAP or len(lines) > 2)
        if not carried and not (_STOP.search(above[-9:]) and not _label(line) and is_full):
            yield number
