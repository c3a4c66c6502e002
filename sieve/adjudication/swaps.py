"""Plausible stand-ins for a detail: a near number, another day, another of the record's words."""

import re
from collections import defaultdict
from collections.abc import Iterable

from sieve.adjudication.gaps import NUMBER_WORDS, OPPOSITES, Gap, find_gaps, gives_away, noun_opener
from sieve.judging.local.notation import MONTHS, WEEKDAYS
from sieve.records.memory import Passage
from sieve.sealing.seeds import shuffled

# "At least 5" still holds with a smaller number, so that swap would make no foil.
_BOUND = re.compile(r"(?:\b(?:least|most|over|under|than|up to|about|around|within)|[<>≤≥~])\W*$")
_ENDING = re.compile(r"(?:ing|ion|ment|ness|ity|nce|er)s?$")
_DIGITS = re.compile(r"\d+")
_MOST_TRIED = 40


class Swaps:
    """Knows the words of a record by where they can stand."""

    def __init__(self, passages: Iterable[Passage], seed: str) -> None:
        self._seed = seed
        self._words: dict[tuple[str, ...], dict[str, None]] = defaultdict(dict)
        for passage in passages:
            for gap in find_gaps(passage):
                for slot in _slots(gap):
                    self._words[slot][gap.answer] = None

    def options(self, gap: Gap) -> tuple[str, ...]:
        """Return what could stand in a gap, the best fitting first."""
        sentence = f"{gap.passage.context}\n{gap.passage.text}"
        found = (
            word
            for group in self._groups(gap)
            for word in shuffled(group, self._seed, f"swap/{gap.cloze}")[:_MOST_TRIED]
            if not gives_away(sentence, word) and not gives_away(word, gap.answer)
        )
        return tuple(dict.fromkeys(found))

    def _groups(self, gap: Gap) -> list[list[str]]:
        word = gap.answer.lower()
        if gap.kind == "number" and (_BOUND.search(gap.left.lower()) or gap.right[:1] == "+"):
            return []
        if gap.kind == "opposite":
            return [[_cased(OPPOSITES[word], gap.answer)]]
        for family in (NUMBER_WORDS, WEEKDAYS, MONTHS):
            if word in family and gap.kind in ("number", "calendar"):
                return [[_cased(other, gap.answer) for other in family]]
        if gap.kind == "number":
            return [] if re.match(r"st|nd|rd|th", gap.right) else [_near_numbers(gap.answer)]
        alike = [list(self._words.get(slot, ())) for slot in _slots(gap)]
        return [*alike, _near_numbers(gap.answer)]


def _slots(gap: Gap) -> list[tuple[str, ...]]:
    """Describe where a word stands and what it looks like, the closest description first."""
    word = gap.answer
    before = "".join(gap.left[-30:].lower().split()[-1:])
    case = "upper" if word.isupper() else "title" if word[0].isupper() else "lower"
    if gap.kind == "identifier":
        marks = "".join(sorted(set(re.sub(r"[^\W_]", "", word))))
        ending = "".join(re.findall(r"\.[a-z]+$", word))
        return [(gap.kind, case, marks, ending, str(bool(_DIGITS.search(word))))]
    if gap.kind == "name":
        article = before if before in ("a", "an", "the") else ""
        return [(gap.kind, case, "after", before), (gap.kind, case, article)]
    if gap.kind == "word" and (opener := noun_opener(gap)):
        shape = (gap.kind, case, opener, str(word.endswith("s")))
        return [(*shape, "".join(_ENDING.findall(word)), before), shape]
    return []


def _near_numbers(text: str) -> list[str]:
    """Move one group of digits, so that a round number stays round and a date stays a date."""
    groups = list(_DIGITS.finditer(text))
    if not groups or any(len(group[0]) > 15 for group in groups):
        return []
    group = groups[0] if re.search(r"\d[,:]\d|^\d\d+\.\d+$", text) else groups[-1]
    value, width = int(group[0]), len(group[0])
    dated = bool(re.search(r"\d[-:]\d", text))
    if value < 2 and text == group[0]:
        return []  # "1 file" would need its plural.
    step = 1 if dated or not value else 10 ** (width - len(group[0].rstrip("0")))
    most = max(value, 12) if dated else 10**width - 1
    least = 2 if dated or width == 1 or group[0][0] == "0" else 10 ** (width - 1)
    moved = (value + step * distance for distance in (-4, -3, -2, -1, 1, 2, 3, 4))
    return [
        f"{text[: group.start()]}{near:0{width}}{text[group.end() :]}"
        for near in moved
        if least <= near <= most
    ]


def _cased(word: str, like: str) -> str:
    return word.upper() if like.isupper() else word.title() if like[0].isupper() else word
