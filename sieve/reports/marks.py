"""Quotes with the words that raised a finding marked, cut to a length that can be read."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from typing import NamedTuple

from sieve.system.console import printable
from sieve.text.sentences import UNSPACED
from sieve.text.words import BREAKS, tokens

_ALIKE = 2 / 3


class Run(NamedTuple):
    """A stretch of a quote that is marked, or is not."""

    text: str
    marked: bool = False


def one_line(text: str) -> str:
    """Return text that cannot break a line or act on a terminal."""
    return printable(" ".join(text.split()))


def clip(text: str, limit: int) -> str:
    """Return one line of about `limit` characters at most."""
    return "".join(run.text for run in mark(text, limit=limit))


def mark(text: str, words: Iterable[str] = (), *, limit: int | None = None) -> list[Run]:
    """Split text into runs. Over `limit`, keep the part around the first marked words."""
    text = one_line(text)
    spans = _spans(text, words)
    start, end = _window(text, spans[0] if spans else (0, 0), limit or len(text))
    runs = [Run("…")] if start else []
    for low, high in spans:
        if start < high and low < end:
            low, high = max(low, start), min(high, end)
            runs += [Run(text[start:low]), Run(text[low:high], marked=True)]
            start = high
    runs.append(Run(text[start:end] + ("…" if end < len(text) else "")))
    return [run for run in runs if run.text]


def differing(one: str, other: str) -> list[str]:
    """Return the words that only one of two texts has, if the texts are otherwise alike."""
    if re.search(f"[{UNSPACED}]", one + other):
        return _differing_stretches(one, other)
    ours, theirs = (
        {text[t.start() : t.end()] for t in tokens(text)} - BREAKS
        for text in (one.lower(), other.lower())
    )
    return sorted(ours ^ theirs) if len(ours & theirs) >= len(ours ^ theirs) else []


def _differing_stretches(one: str, other: str) -> list[str]:
    """Compare character by character, where no spaces part the words."""
    ours, theirs = (re.findall(r"[A-Za-z0-9]+|.", text) for text in (one, other))
    matcher = SequenceMatcher(None, ours, theirs, autojunk=False)
    stretches = {
        "".join(stretch).strip(" ,.，。、")
        for tag, start, end, first, last in matcher.get_opcodes()
        for stretch in (ours[start:end], theirs[first:last])
        if tag != "equal"
    }
    return sorted(stretches - {""}) if matcher.ratio() >= _ALIKE else []


def _spans(text: str, words: Iterable[str]) -> list[tuple[int, int]]:
    found = sorted(span for phrase in words for span in _occurrences(text, one_line(phrase)))
    merged: list[tuple[int, int]] = []
    for low, high in found:
        if merged and not text[merged[-1][1] : low].strip():
            merged[-1] = (merged[-1][0], max(high, merged[-1][1]))
        else:
            merged.append((low, high))
    return merged


def _occurrences(text: str, phrase: str) -> list[tuple[int, int]]:
    if not phrase:
        return []
    # Only Latin letters and digits bound a word: other scripts may be written without spaces.
    left = "(?<![A-Za-zÀ-ɏ0-9])" if phrase[0].isalnum() else ""
    right = "(?![A-Za-zÀ-ɏ0-9])" if phrase[-1].isalnum() else ""
    pattern = left + re.escape(phrase) + right
    return [match.span() for match in re.finditer(pattern, text, re.IGNORECASE)]


def _window(text: str, focus: tuple[int, int], limit: int) -> tuple[int, int]:
    if len(text) <= limit:
        return 0, len(text)
    start = 0 if focus[1] <= limit else max(0, min(focus[0] - limit // 4, len(text) - limit))
    end = start + limit
    if start and (space := text.find(" ", start, focus[0])) >= 0:
        start = space + 1
    if end < len(text) and (space := text.rfind(" ", max(focus[1], end - 30, 1), end + 1)) >= 0:
        end = space
    return start, end
