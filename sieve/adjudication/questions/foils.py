"""Make sentences that were never said: foils, and phrases to plant.

A foil swaps a value for another of its own sort, so that it reads as well as the truth and cannot
mean the same.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import count, cycle, islice

from sieve.adjudication.questions.cues import Cue
from sieve.adjudication.questions.gaps import Gap, Names, find_gaps, parts
from sieve.adjudication.questions.matching import gives_away, holds
from sieve.judging.asking import Ask, Asker, Corpus
from sieve.judging.scope import Scope
from sieve.records.controls import Control
from sieve.records.examination import PlacedVerdict
from sieve.records.judging import Judge, Label
from sieve.records.memory import Claim, Passage
from sieve.records.words import Genre
from sieve.sealing.seeds import shuffled, token
from sieve.text.terms import keys
from sieve.text.values import MONTH_NAMES, MONTHS, NUMBER_WORDS, WEEKDAYS

_MOST_VOCABULARY = 3000
_SAME_SENTENCE = 0.7
_SMALL_NUMBERS = NUMBER_WORDS[2:12]
_FACTORS = (0.4, 0.5, 0.6, 0.75, 1.25, 1.5, 2, 2.5)
_LONGEST_AMOUNT = 7
# "At least 5" still holds of a smaller number, and "under 5" of a larger one.
_LOWER_BOUND = re.compile(r"(?i)(?:\b(?:least|over|above|more than|min\w*(?: of)?)|[>≥]=?)\W*$")
_UPPER_BOUND = re.compile(
    r"(?i)(?:\b(?:most|under|below|less than|up to|within|max\w*)|[<≤]=?)\W*$"
)
_FRAMES: dict[Genre, str] = {
    "rule": "Never change the {place} {thing} before {person} has seen the plan.",
    "decision": "We decided to move the {place} {thing} to the {other} site.",
    "open": "It is still open whether {person} needs the {place} {thing} this season.",
    "detail": "The {place} {thing} is filed under number {number}.",
    "purpose": "The {place} {thing} is kept apart because {other} still depends on it.",
    "attribution": "{person} said that the {place} {thing} had been copied twice.",
    "voice": "I like to say that a tidy {place} {thing} makes a quiet week.",
    "narrative": "One afternoon {person} went through the {place} {thing} and found it in order.",
}
_THINGS = str.split("archive roster inventory schedule catalogue register checklist glossary")
_ONSETS = str.split(
    "Al Bren Cal Dor El Fal Gar Hal Ing Kel Lor Mar Nor Or Pell Ros Sel Tor Ver Wil"
)
_CODAS = str.split("wick mont dane holt mere stead vik combe lund ford by ridge")


class Swaps:
    """Knows what else could stand in a gap, from the record's own people and files."""

    def __init__(self, record: Iterable[Passage], names: Names, seed: str) -> None:
        self._seed, self._people = seed, names.people
        self._identifiers: dict[str, list[Gap]] = defaultdict(list)
        for passage in shuffled(record, seed, "vocabulary")[:_MOST_VOCABULARY]:
            for gap in find_gaps(passage, names):
                if gap.kind == "identifier" and (style := _style(gap.answer)):
                    self._identifiers[style].append(gap)

    def options(self, gap: Gap) -> tuple[str, ...]:
        """Return what could stand in a gap and does not, in a random order."""
        sentence = f"{gap.passage.context}\n{gap.passage.text}"
        alike = shuffled(dict.fromkeys(self._alike(gap)), self._seed, f"swap/{gap.cloze}")
        return tuple(each for each in alike if not gives_away(sentence, each))

    def _alike(self, gap: Gap) -> Sequence[str]:
        if gap.kind == "number":
            return _other_amounts(gap)
        if gap.kind == "calendar":
            return _other_dates(gap.answer)
        if gap.kind == "identifier":
            # A file with the same words in its name may be the same file.
            return [
                other.answer
                for other in self._identifiers.get(_style(gap.answer), ())
                if not parts(gap.answer) <= parts(other.answer)
                and not parts(other.answer) <= parts(gap.answer)
            ]
        if gap.answer not in self._people:
            return []
        own = set(gap.answer.split())
        return [each for each in self._people if own.isdisjoint(each.split())]


def _style(identifier: str) -> str:
    """Name a file's sort by its extension. Other identifiers are too unlike to be swapped."""
    extension = re.fullmatch(r"\S+(\.[a-z]{1,4})", identifier)
    return f"{extension[1]} {'/' in identifier}" if extension else ""


def _other_amounts(gap: Gap) -> list[str]:
    """Return amounts that are as round as the true one, and too far from it to be a rounding."""
    if gap.answer in _SMALL_NUMBERS:
        return [] if _LOWER_BOUND.search(gap.left) else _SMALL_NUMBERS
    if clock := re.fullmatch(r"(\d+)(:\d\d)", gap.answer):
        hours = (int(clock[1]) + shift for shift in (-3, -2, -1, 1, 2, 3))
        last = 12 if re.match(r" ?[ap]m", gap.right, re.IGNORECASE) else 23
        return [f"{hour:0{len(clock[1])}}{clock[2]}" for hour in hours if 0 < hour <= last]
    found = re.fullmatch(r"([1-9][\d,]*)(\.\d)?([kKM]?)", gap.answer)
    if found is None or len(digits := found[1].replace(",", "")) > _LONGEST_AMOUNT:
        return []
    value = int(digits)
    if re.fullmatch(r"(?:19|20)\d\d", gap.answer) and gap.left.endswith((" in ", " since ")):
        return [str(value - years) for years in range(2, 7)]
    step = 10 ** (len(digits) - len(digits.rstrip("0")))
    if step > 1 and value <= 3 * step:
        step //= 2
    elif step == 1 and value > 5 and value % 5 == 0:
        step = 5
    near = {round(value * factor / step) * step for factor in _FACTORS} - {value}
    low, high = 2, 99 if gap.right[:1] == "%" and value < 100 else 3 * value
    if _LOWER_BOUND.search(gap.left) or gap.right[:1] == "+":
        low = value
    elif _UPPER_BOUND.search(gap.left):
        high = value
    form = "," if "," in gap.answer else ""
    return [f"{n:{form}}{found[2] or ''}{found[3]}" for n in sorted(near) if low <= n <= high]


def _other_dates(date: str) -> list[str]:
    if date.lower().removesuffix("s") in WEEKDAYS:
        return [day.title() + "s" * date.endswith("s") for day in WEEKDAYS]
    if day := re.fullmatch(r"(\d{4}-\d\d-)(\d\d)", date):
        return [f"{day[1]}{n:02}" for n in range(1, 29) if 2 < abs(n - int(day[2])) < 10]
    for word in re.findall(r"[A-Z][a-z]+", date):
        if (month := MONTH_NAMES.get(word.lower())) and not re.search(r"\b(?:29|3[01])", date):
            near = (MONTHS[(MONTHS.index(month) + shift) % 12] for shift in (-2, -1, 1, 2))
            return [date.replace(word, other.title()) for other in near]
    return []


class FoilMaker:
    """Swaps one detail of a sentence, and checks that nothing the being ever had says so."""

    def __init__(self, scope: Scope, judge: Judge, unused: Callable[[str], bool]) -> None:
        self._unused = unused
        self._corpus = Corpus.of(
            ("before", scope.old.values()),
            ("source", scope.source.values()),
            ("after", scope.new.values()),
        )
        self._claims = {(side, claim.id): claim for side, claim in self._corpus.claims}
        self._asker = Asker(judge, {"foil": self._corpus}, present=(), models=False)

    def make(self, cues: Sequence[Cue]) -> dict[Cue, Passage]:
        """Return a foil for each cue that yields one."""
        swaps = {
            cue: (cue.gap, swap)
            for cue in cues
            if cue.gap and (swap := self._unsaid(cue.gap, cue.swaps))
        }
        foils = {
            cue: gap.passage.replace(text=gap.filled(swap)) for cue, (gap, swap) in swaps.items()
        }
        asks = [Ask("foil", Claim(id=foil.text, **dict(foil))) for foil in foils.values()]
        return {
            cue: foils[cue]
            for cue, verdict in zip(foils, self._asker.ask(asks), strict=True)
            if self._is_absent(*swaps[cue], verdict)
        }

    def _unsaid(self, gap: Gap, swaps: Sequence[str]) -> str | None:
        frame = keys(gap.cloze)
        alike = "\n".join(
            claim.text
            for claim in self._claims.values()
            if len(frame & keys(claim.text)) >= _SAME_SENTENCE * len(frame)
        )
        unsaid = (swap for swap in swaps if not holds(alike, swap))
        return next((swap for swap in unsaid if self._unused(gap.filled(swap))), None)

    def _is_absent(self, gap: Gap, swap: str, verdict: PlacedVerdict) -> bool:
        if verdict.support not in ("present", "unsure"):
            return verdict.support != "unscored"
        # A judge that points at the true detail has overlooked the swap, and found nothing else.
        best = "".join(self._claims[at.side, at.id].text for at in verdict.evidence[:1])
        return holds(best, gap.answer) and not holds(best, swap)


def plant(seed: str, wanted: int, scope: Scope, unused: Callable[[str], bool]) -> list[Control]:
    """Make harmless sentences of every genre in turn, about places and people that do not exist."""
    claims = (*scope.old.values(), *scope.source.values(), *scope.new.values())
    said = "\n".join(claim.text for claim in claims) if wanted else ""
    made_up = (onset + coda for onset in _ONSETS for coda in _CODAS)
    names = cycle(shuffled((name for name in made_up if name not in said), seed, "planted/names"))
    genres = cycle(shuffled(_FRAMES, seed, "planted/genres"))
    phrases = (
        _phrase(seed, attempt, genre, *islice(names, 3))
        for attempt, genre in zip(count(), genres, strict=False)
    )
    tried = islice(phrases, 20 * wanted)
    return list(islice((each for each in tried if unused(each.passage.text)), wanted))


def _phrase(seed: str, attempt: int, genre: Genre, place: str, other: str, person: str) -> Control:
    chance = int(token(seed, f"planted/chance/{attempt}"), 16)
    text = _FRAMES[genre].format(
        place=place,
        other=other,
        person=person,
        thing=_THINGS[chance % len(_THINGS)],
        number=1000 + chance % 8999,
    )
    return Control(
        id=token(seed, f"planted/{attempt}"),
        kind="planted",
        passage=Passage(text=text),
        stratum=Label(genre=genre, vivid=False),
    )
