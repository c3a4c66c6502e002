"""Find the detail of a sentence that a cue can leave out and a foil can swap."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from sieve.records.memory import Passage
from sieve.records.probes import BLANK, GapKind
from sieve.sealing.seeds import shuffled
from sieve.text.sentences import wording
from sieve.text.terms import keys
from sieve.text.values import ISO_DATE, MONTH_NAMES, MONTHS, NUMBER_WORDS, WEEKDAYS, find_dates
from sieve.text.words import BREAKS, UNSPACED, tokens

_SMALL_NUMBERS = NUMBER_WORDS[1:12]
_PAIRS = str.split(
    "always:never before:after first:last more:less above:below faster:slower higher:lower"
    " enabled:disabled approved:rejected accepted:declined allowed:forbidden passed:failed"
    " added:removed increased:decreased public:private morning:evening daily:weekly better:worse"
    " required:optional manual:automatic manually:automatically local:remote short:long"
    " shorter:longer small:large smaller:larger early:late inside:outside minimum:maximum"
    " started:stopped success:failure easy:hard easier:harder oldest:newest north:south east:west"
)
_OPPOSITES = {a: b for pair in _PAIRS for a, b in (pair.split(":"), pair.split(":")[::-1])}

_NUMBER = re.compile(rf"[#~$€£]*({ISO_DATE}|\d+(?:[.,:]\d+)*)(?:%|[A-Za-z]{{0,3}})")
_PIECE = re.compile(rf"[{UNSPACED}]{{2}}|[^\W{UNSPACED}]+")
_IDENTIFIER = re.compile(r"[\d_./@]|[a-z][A-Z]")
_OPENING = re.compile(r"(?:^|[.!?:;|—–(\[\"“]|\s[-'])\W*$")
_NOUN_OPENER = re.compile(
    r".*\b(?:(?P<article>the|an?|my|our|its|their|each|every)|of|with|for|from|by|in|on)"
    r" (?P<modifiers>(?:[\w-]+ ){0,2})$"
)
_PHRASE_END = re.compile(
    r"[.,;:!?)]|$| (?:[—–(]|(?:of|in|on|at|to|for|from|with|by|is|was|are|were|has|that|and|but"
    r"|or|when|if|before|after|because)\b)"
)
_NO_NOUN = re.compile(r"(?:ed|ly|ive|ble|ous|ful|est)$|-|^(?:same|other|next|most|past|above)$")
_SHORTEST_WORD = 4
_LONGEST_CODE = 62
_LEAST_CUE_TERMS = 2
# "At least 5" still holds with a smaller number, so that swap would make no foil.
_BOUND = re.compile(r"(?:\b(?:least|most|over|under|than|up to|about|around|within)|[<>≤≥~])\W*$")
_ENDING = re.compile(r"(?:ing|ion|ment|ness|ity|nce|er)s?$")
_DIGITS = re.compile(r"\d+")
_MOST_TRIED = 40


@dataclass(frozen=True)
class Gap:
    """Some words of a passage."""

    passage: Passage
    start: int
    end: int
    kind: GapKind

    @property
    def answer(self) -> str:
        """The words themselves."""
        return self.passage.text[self.start : self.end]

    @property
    def left(self) -> str:
        """What stands before them."""
        return self.passage.text[: self.start]

    @property
    def right(self) -> str:
        """What stands after them."""
        return self.passage.text[self.end :]

    @property
    def cloze(self) -> str:
        """The sentence with a blank in their place."""
        return self.filled(BLANK)

    def filled(self, words: str) -> str:
        """Return the sentence with other words in their place."""
        return self.left + words + self.right


def find_gaps(passage: Passage) -> Iterator[Gap]:
    """Yield every word of a passage that is worth asking for."""
    text, dates = passage.text, find_dates(passage.text)
    for group, start, end in _askable(text):
        if kind := _kind(group, text[start:end], text[max(0, start - 8) : start], dates):
            yield Gap(passage, start, end, kind)


def _askable(text: str) -> Iterator[tuple[str, int, int]]:
    """Yield the sort and place of each token, with `well-known` as one and `30ms` as a number."""
    spans: list[tuple[int, int]] = []
    for token in (token for token in tokens(text) if token[0] not in BREAKS):
        joined = spans and text[spans[-1][1] : token.start()] == "-"
        spans.append((spans.pop()[0] if joined else token.start(), token.end()))
    for start, end in spans:
        if text[start] == "`":
            yield from [("code", start + 1, end - 1)] if end - start <= _LONGEST_CODE else []
        elif number := _NUMBER.fullmatch(text, start, end):
            yield "number", *number.span(1)
        elif re.search(f"[{UNSPACED}]", text[start:end]):
            for piece in _PIECE.finditer(text, start, end):
                yield "number" if piece[0].isdecimal() else "word", *piece.span()
        else:
            yield "word", start, end


def is_fair(gap: Gap) -> bool:
    """Tell whether the rest of the sentence is enough of a cue, and no more than a cue."""
    return (
        BLANK not in gap.passage.text
        and len(keys(gap.cloze)) >= _LEAST_CUE_TERMS
        and not gives_away(f"{gap.passage.context}\n{gap.cloze}", gap.answer)
    )


def noun_opener(gap: Gap) -> str | None:
    """If a word looks like the noun that ends an English phrase, return what opens that phrase."""
    opener = _NOUN_OPENER.search(gap.left[-60:].lower())
    if opener is None or not _PHRASE_END.match(gap.right) or _NO_NOUN.search(gap.answer):
        return None
    modifiers = opener["modifiers"].split()
    if modifiers and (gap.answer.endswith(("s", "ing")) or not all(map(keys, modifiers))):
        return None  # "The roof leaks" ends in a verb.
    if opener["article"] in ("a", "an") and not modifiers:
        return opener["article"]
    return "the" if opener["article"] else "of"


def gives_away(text: str, answer: str) -> bool:
    """Tell whether a text holds an answer in any form, even inside a longer word."""
    return wording(answer) in wording(text) or holds(text, answer)


def holds(text: str, answer: str) -> bool:
    """Tell whether a text has an answer's words, in any letter case, inflection or notation."""
    if re.search(as_words(answer), wording(text)):
        return True
    wanted = keys(answer)
    # Word by word too, because "five minutes" as a whole is one duration and holds no 5.
    return bool(wanted) and wanted <= keys(text).union(*map(keys, text.split()))


def as_words(answer: str) -> str:
    """Return a pattern for an answer's wording that does not match inside a word or a number."""
    words = wording(answer)
    if re.match(f"[{UNSPACED}]", words):
        return re.escape(words)
    if re.fullmatch(r"[\d.,:-]+", words):
        return rf"(?<!\d)(?<!\d[.,:-]){re.escape(words)}(?![.,:-]?\d)"
    return rf"(?<!\w){re.escape(words)}(?!\w)"


def _kind(group: str, word: str, before: str, dates: list[str]) -> GapKind | None:
    lower = word.lower()
    if group == "number" or lower in _SMALL_NUMBERS:
        return "number"
    if lower in ("e.g", "i.e") or "'" in word or "’" in word:
        return None
    if group == "code" or _IDENTIFIER.search(word):
        return "identifier"
    opening = bool(_OPENING.search(before))
    # `May` can open a question, and `Jan` be a name.
    dated = (lower in MONTHS and not opening) or any(word in date for date in dates)
    if word.istitle() and (lower in WEEKDAYS or (lower in MONTH_NAMES and dated)):
        return "calendar"
    if lower in _OPPOSITES and not before.lower().endswith(("no ", "at ")):
        return "opposite"
    if not keys(word):
        return None
    if word[0].isupper() and len(word) > 1 and not opening:
        return "name"
    return "word" if len(word) >= _SHORTEST_WORD or re.match(f"[{UNSPACED}]", word) else None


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
        word = MONTH_NAMES.get(gap.answer.lower(), gap.answer.lower())
        if gap.kind == "number" and (_BOUND.search(gap.left.lower()) or gap.right[:1] == "+"):
            return []
        if gap.kind == "opposite":
            return [[_cased(_OPPOSITES[word], gap.answer)]]
        for family in (_SMALL_NUMBERS, WEEKDAYS, MONTHS):
            if word in family and gap.kind in ("number", "calendar"):
                return [[_cased(other, gap.answer) for other in family if other != word]]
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
