"""Which line breaks in a paragraph a wrap made, and which start a new statement.

Memories hold both hard-wrapped prose and lists with one unpunctuated fact a line.
"""

import re
from collections.abc import Iterator, Sequence

from sieve.text.sentences import OPENER

_LABEL = re.compile(
    r"(?:\[[^\]]{1,30}\] |\d\d?:\d\d )?([^\W\d_][\w'’ -]{0,30}?)(?: \([^)]{1,30}\))?(?:: |：|:$)"
)
_STOP = re.compile(r"""[.!?…。！？।؟]["'”’»)\]]*$""")
_DANGLING = re.compile(
    r"(?:[,;(&+=—–→-]| (?:an?|the|of|to|in|at|by|for|with|from|and|or|but|that|is|are|was))$"
)
_NARROWEST_WRAP = 40


def label_of(text: str) -> str:
    """Return the short `Label:` that a text opens with, if any."""
    found = _LABEL.match(text)
    return found[1] if found and len(found[1].split()) <= 3 else ""


def fresh_lines(raw: Sequence[str], lines: Sequence[str]) -> Iterator[int]:
    """Yield the lines that start afresh. `raw` are the same lines with indents and emphasis."""
    width = max(len(line.strip()) for line in raw)
    dangles = any(_DANGLING.search(line[-9:]) for line in lines[:-1])
    ends = bool(_STOP.search(lines[-1][-9:]))
    is_lower_list = not (ends or dangles) and all(line[:1].islower() for line in lines)
    runs_on = dangles or any(line[:1].islower() for line in lines[1:])
    is_wrapped = not is_lower_list and (runs_on or (ends and width >= _NARROWEST_WRAP))
    for number in range(1, len(lines)):
        above, line, typed = lines[number - 1], lines[number], raw[number]
        room = len(raw[number - 1].strip()) + len(typed.strip().partition(" ")[0])
        hangs = typed[:1].isspace()
        may_wrap = room >= 0.8 * width and (is_wrapped or hangs)
        if not _is_carried(above, line, may_wrap, continues=hangs or not is_lower_list):
            yield number


def _is_carried(above: str, line: str, may_wrap: bool, *, continues: bool) -> bool:
    end = above[-9:]
    if _DANGLING.search(end):
        return True
    if _STOP.search(end):
        return may_wrap and not label_of(line)
    if label_of(line) and label_of(above) and (line[0].islower() == above[0].islower()):
        return False
    if line[:1].islower():
        return continues
    if above.endswith(":"):
        return may_wrap and len(above) >= _NARROWEST_WRAP
    return may_wrap and (not OPENER.match(line) or line[:2] in ("I ", "I'", "I’", "A "))
