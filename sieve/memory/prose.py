"""Split one paragraph into plain sentences, each with the line on which it starts.

Memories hold both hard-wrapped prose and lists with one unpunctuated fact a line, so each line
break is first judged: did a wrap make it, or does it start a new statement?
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from sieve.records.memory import Form
from sieve.text.sentences import CODE_SPAN, OPENER, sentence_spans
from sieve.text.words import count_words

_KEPT = re.compile(rf"{CODE_SPAN}|\bhttps?://[^\s*)]+|\b__\w+?__\b(?!:)|\\[*_`#|\[\]]")
_EMPHASIS = re.compile(
    r"(?<![\w*/])(\*{1,3})(?=[^\s*/])(?!\.\w)([^*]++)(?<=[^\s/])\1(?![A-Za-z0-9])"
    r"|(?<![\w/.])(_{1,3})(?=[^\s_])([^_]++)(?<=\S)\3(?!\w)"
)
_BOLD_BESIDE_WORDS = re.compile(r"\*\*(?=\w)((?:[^*]|\*(?!\*)){1,500}+)(?<=[^\s/])\*\*")
_LINK = re.compile(rf"{CODE_SPAN}|(?<!\w)!?\[([^\[\]]{{1,300}})\]\(([^\s()]{{1,500}})\)")
_RETIRED = re.compile(
    rf"""(?P<code>^[ \t]*(?P<fence>`{{3,}}+|~{{3,}}+)(?![ \t]*(?:markdown|md)\b)[^`\n]*\n
                 (?s:.*?)(?:^[ \t]*(?P=fence)|\Z) | ^[ \t]*`{{3,}}\w*$ | {CODE_SPAN})
      | <!--(?s:(?!<!--|-->).)*+--> | ^\[(?://|comment)\]:\ (?:\#|<>)\ .*
      | (?:(?<=\w)\ )?(?P<bold>\*{{0,3}})
        (?: (?<![~\\])~~(?=[^\s~])(?:(?!~~|\n[ \t]*\n)(?s:.))++(?<=\S)~~(?!~)
          | <(?P<tag>del|s|strike)(?:\ [^<>\n]*)?>(?s:(?!</?(?P=tag)[ >]).)*+</(?P=tag)>
        )(?P=bold)""",
    re.VERBOSE | re.MULTILINE | re.IGNORECASE,
)
_RETIRING_MARK = re.compile(r"<!--|~~|\]: [#<]|</(?i:del|s|strike)>")
_HIDDEN = "\x00"
_UNSPACED = re.compile("[\u3000-\u30ff\u4e00-\u9fff\uff00-\uffef]{2}")

_LABEL = re.compile(
    r"(?:\[[^\]]{1,30}\] |\d\d?:\d\d )?([^\W\d_][\w'’ -]{0,30}?)(?: \([^)]{1,30}\))?(?:: |：|:$)"
)
_STOP = re.compile(r"""[.!?…。！？।؟]["'”’»)\]]*$""")
_DANGLING = re.compile(
    r"(?:[,;(&+=—–→，、（-]| (?:an?|the|of|to|in|at|by|for|with|from|and|or|but|that|is|are|was"
    r"|und|oder|der|dem|eine|für|von))$"
)
_NARROWEST_WRAP = 40


class Piece(NamedTuple):
    """A sentence, heading, table row or line of code that will become a claim."""

    line: int
    text: str
    form: Form = "prose"
    above: tuple[str, ...] = ()
    """The headings, bullets and labels that it stands under."""
    label: str = ""
    """The `Label:` that opens its line or paragraph."""
    level: int = 0
    """Of a heading."""
    step: int | None = None
    """The position of its item in a numbered list."""


def paragraph_pieces(paragraph: str, first_line: int) -> Iterator[Piece]:
    """Split a paragraph that starts on `first_line`."""
    lines = [" ".join(line.split()) for line in plain(paragraph).split("\n")]
    breaks = _fresh_lines(paragraph.split("\n"), lines) if len(lines) > 1 else ()
    for first, last in pairwise([0, *breaks, len(lines)]):
        text, starts = _join(lines[first:last])
        label = _label_of(text)
        for start, end in sentence_spans(text):
            line = first_line + first + bisect_right(starts, start) - 1
            above = (label,) if label and start else ()
            yield Piece(line, text[start:end], "prose", above, label)


def live(text: str) -> str:
    """Drop what is struck out or commented out. Code stays, and so does each line's number."""
    if not _RETIRING_MARK.search(text):
        return text
    return _RETIRED.sub(lambda found: found["code"] or "\n" * found[0].count("\n"), text)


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


def _label_of(text: str) -> str:
    """Return the short `Label:` that a text opens with, if any."""
    found = _LABEL.match(text)
    return found[1] if found and count_words(found[1]) <= 3 else ""


def _fresh_lines(raw: Sequence[str], lines: Sequence[str]) -> Iterator[int]:
    """Yield the lines that start afresh. `raw` are the same lines with indents and emphasis."""
    width = max(len(line.strip()) for line in raw)
    dangles = any(_DANGLING.search(line[-9:]) for line in lines[:-1])
    ends = bool(_STOP.search(lines[-1][-9:]))
    is_lower_list = not (ends or dangles) and all(line[:1].islower() for line in lines)
    runs_on = dangles or any(line[:1].islower() for line in lines[1:])
    is_wrapped = not is_lower_list and (runs_on or (ends and width >= _NARROWEST_WRAP))
    for number in range(1, len(lines)):
        above, line, typed = lines[number - 1], lines[number], raw[number]
        word = typed.strip().partition(" ")[0]
        room = len(raw[number - 1].strip()) + (1 if _UNSPACED.match(word) else len(word))
        hangs = typed[:1].isspace()
        may_wrap = room >= 0.8 * width and (is_wrapped or hangs)
        if not _is_carried(above, line, may_wrap, continues=hangs or not is_lower_list):
            yield number


def _is_carried(above: str, line: str, may_wrap: bool, *, continues: bool) -> bool:
    end = above[-9:]
    if _DANGLING.search(end):
        return True
    if _STOP.search(end):
        return may_wrap and not _label_of(line)
    if _label_of(line) and _label_of(above) and (line[0].islower() == above[0].islower()):
        return False
    if line[:1].islower():
        return continues
    if above.endswith(":"):
        return may_wrap and len(above) >= _NARROWEST_WRAP
    return may_wrap and (not OPENER.match(line) or line[:2] in ("I ", "I'", "I’", "A "))
