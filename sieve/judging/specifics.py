"""Look up the numbers, dates, quotations and attributions of a new claim in the record.

The judge weighs a claim as a whole, and can pass one whose figure or date is wrong.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Literal, NamedTuple

from sieve.judging.scope import Scope
from sieve.records.examination import MovedDate, NewReading, OldReading
from sieve.records.findings import Quote, Trace
from sieve.records.judging import Text
from sieve.records.memory import Claim, Passage
from sieve.records.words import Origin
from sieve.text.search import WordIndex
from sieve.text.sentences import unquoted
from sieve.text.terms import keys, read_terms, spoken
from sieve.text.values import MONTHS, WEEKDAYS, find_dates, find_numbers
from sieve.text.words import spaced

_Kind = Literal["number", "date", "quotation", "attribution"]
_WHOLE = re.compile(r"([0-9]{1,18})(?:~\w+)?")
_QUOTATION = re.compile(r'"([^"]{3,600})"|“([^”]{3,600})”|(?<!\w)[\'‘](\w.{2,600}?)[\'’](?!\w)')
_WHO = r"(?:[Tt]he [a-z]+|[A-Z][\w-]+(?: [A-Z][\w-]+)?|[Yy]ou)"
_SAID = (
    "said|says|told|wrote|writes|asked|suggested|recommended|reported|claimed|claims|argued|noted|"
    "confirmed|approved|agreed|promised|explained|insisted|warned|decided|proposed|mentioned|thinks"
)
_ATTRIBUTION = re.compile(
    rf"\b(?:[Aa]ccording to ({_WHO})|({_WHO}) (?:(?:has|had|also|then|later) )?(?:{_SAID})|"
    rf"(?:{_SAID}) by ({_WHO}))\b"
)
_CITATION = re.compile(
    r"https?://[^\s)>\]]*[\w/]|\b10\.\d{4,}/\S*\w|\barXiv:? ?[\d.]{9,10}|\b[A-Z]\w+ et al\b\.?|"
    r"\b(?:predicted|agreed|decided|established|promised|documented|stated|noted|shown|"
    r"discussed|specified|requested) (?:back )?(?:in|on|at|during) (?:the )?[a-zA-Z]+ #?\d+",
)
_NEAREST = 6
_SAME_SUBJECT_FROM = 0.35
"""The weighted share of a claim's other terms that a passage must hold to be about the same."""

_IDENTIFIER = re.compile(r"(?<!\w)(?:#|[A-Z]{2,10}-)\d+\b")
_PARTS = tuple(map(re.compile, (r"\d\d?", "|".join(MONTHS), r"\d{4}", "|".join(WEEKDAYS))))
_SHARED_WORDS = 2
_MOST_HOLDERS = 50


class _Specific(NamedTuple):
    """Some words of a claim, and what to look for: terms, or for a quotation its plain words."""

    kind: _Kind
    words: str
    wanted: frozenset[str]


def _specifics(text: str) -> list[_Specific]:
    """Return a claim's specifics. The digits of a date are not a number as well."""
    found = [*_quotations(text), *_attributions(unquoted(text))]
    found += [_Specific("date", date, keys(f"on {date}")) for date in find_dates(text)]
    found += _numbers(text)
    return [specific for specific in dict.fromkeys(found) if specific.wanted]


def unfounded(text: str, origin: Origin, holdings: "Holdings") -> Iterator[tuple[str, str]]:
    """Yield the kind and the words of each specific of a doubted claim that the record lacks."""
    # A claim that cites the record should be plain to find there, so doubt is worth a look.
    if origin in ("accreted", "unsure"):
        yield from (("citation", found[0]) for found in _CITATION.finditer(text))
    specifics = _specifics(text) if origin == "accreted" else []
    # Quotation marks also name and stress things: a quotation is words given to somebody.
    attributed = any(one.kind == "attribution" for one in specifics)
    kinds = ("number", "date", "quotation") if attributed else ("number", "date")
    yield from (
        (one.kind, one.words) for one in specifics if one.kind in kinds and one not in holdings
    )


def _quotations(text: str) -> Iterator[_Specific]:
    for found in _QUOTATION.finditer(text):
        words = found[1] or found[2] or found[3]
        parts = {spaced(part) for part in re.split(r"\.\.\.|…|\[[^\]]*\]", words)} - {"  "}
        if len(words.split()) > 1:
            yield _Specific("quotation", words, frozenset(parts))


def _attributions(text: str) -> Iterator[_Specific]:
    for found in _ATTRIBUTION.finditer(text):
        who = found[1] or found[2] or found[3]
        yield _Specific("attribution", found[0], keys("user" if who.lower() == "you" else who))


def _numbers(text: str) -> Iterator[_Specific]:
    for bare, longer in find_numbers(text):
        # The next word belongs to the number only if it changes its value, as a unit does.
        words = longer if _values(longer) != _values(bare) else bare
        yield _Specific("number", words, _values(words))


def _values(text: str) -> frozenset[str]:
    return frozenset(term.key for term in read_terms(text) if term.kind == "number")


class Holdings:
    """Everything that some passages hold, to tell what is nowhere in them."""

    def __init__(self, passages: Sequence[Passage]) -> None:
        self._passages = passages

    @cached_property
    def _keys(self) -> frozenset[str]:
        texts = {text for one in self._passages for text in (spoken(one), one.context)}
        found = frozenset[str]().union(*map(keys, texts))
        return found | {digits for text in texts for digits in re.findall(r"\d+", text)}

    @cached_property
    def _words(self) -> tuple[str, list[int]]:
        """All the words in a row, and where each passage ends among them."""
        parts = [spaced(passage.text).rstrip() for passage in self._passages]
        return "".join(parts) + " ", list(accumulate(map(len, parts)))

    def position(self, quotation: _Specific) -> int | None:
        """Return the passage in which a quotation's very words begin."""
        words, ends = self._words
        first = min(words.find(part) for part in quotation.wanted)
        return bisect_right(ends, first) if first >= 0 else None

    def __contains__(self, specific: _Specific) -> bool:
        if specific.kind == "quotation":
            return self.position(specific) is not None
        return all(key in self._keys or self._rounds_to(key) for key in specific.wanted)

    @cached_property
    def _whole_numbers(self) -> list[int]:
        found = (_WHOLE.fullmatch(key) for key in self._keys)
        return sorted(int(number[1]) for number in found if number)

    def _rounds_to(self, key: str) -> bool:
        """Tell whether a figure such as 94.5 KB is a held one, given to three digits or more."""
        found = _WHOLE.fullmatch(key)
        if not found or not 3 <= (digits := len(found[1].rstrip("0"))) < len(found[1]):
            return False
        value, step = int(found[1]), int(10 ** (len(found[1]) - digits))
        at = bisect_right(self._whole_numbers, value - step)
        return at < len(self._whole_numbers) and self._whole_numbers[at] < value + step


class Archive:
    """The claims that a draft was written from."""

    def __init__(self, claims: Sequence[Claim], present: Sequence[str] = ()) -> None:
        self._claims = claims
        self._positions = {claim.id: at for at, claim in enumerate(claims)}
        self._index = WordIndex(Text(passages=tuple(claim.passage() for claim in claims)))
        self._present = keys(" ".join(present))
        self._holdings = Holdings(claims)

    def trace(self, claim: Claim, reading: NewReading) -> Iterator[Trace]:
        """Yield a trace for each specific. The same number about something else is no trace."""
        for specific in _specifics(claim.text):
            found = self._find(specific, claim, reading)
            yield Trace(
                kind=specific.kind,
                words=specific.words,
                claim=claim.id,
                found=Quote.of("source", found) if found else None,
            )

    def _find(self, specific: _Specific, claim: Claim, reading: NewReading) -> Claim | None:
        if specific.kind == "quotation":
            return self._quoted(specific)
        if specific.kind == "attribution":
            if any(flag.kind == "addressee" for flag in reading.flags):
                return None
            return next(
                (c for c in self._near(specific, claim, reading) if self._said(specific, c)), None
            )
        return next(
            (c for c in self._near(specific, claim, reading) if specific.wanted <= _held(c)), None
        )

    def _quoted(self, specific: _Specific) -> Claim | None:
        """Return where the very words begin; they may run on over several claims."""
        at = self._holdings.position(specific)
        return None if at is None else self._claims[at]

    def _near(self, specific: _Specific, claim: Claim, reading: NewReading) -> list[Claim]:
        """Return the judge's evidence, and then other passages on the same subject."""
        subject = keys(claim.text) - keys(specific.words)
        on_subject, _ = self._index.overlap(subject)
        cited = [self._positions[place.id] for place in reading.evidence]
        evidence = cited[:1] + [
            at for at in cited[1:] if reading.origin == "sourced" and on_subject[at]
        ]
        holds, _ = self._index.overlap(specific.wanted)
        nearest = self._index.nearest(subject, _NEAREST, prefer=holds)
        others = [near.position for near in nearest if near.recall >= _SAME_SUBJECT_FROM]
        return [self._claims[at] for at in (*evidence, *others)]

    def _said(self, specific: _Specific, passage: Claim) -> bool:
        """Tell whether a passage gives its words to that person, and does not just name them."""
        sayers = [one.wanted for one in _specifics(passage.text) if one.kind == "attribution"]
        if passage.speaker:
            sayers.append(keys(passage.speaker))
            if passage.speaker == "user":
                sayers.append(self._present)
        return any(specific.wanted & sayer for sayer in sayers or [_held(passage)])


def _held(passage: Claim) -> frozenset[str]:
    day = passage.date.date().isoformat() if passage.date else ""
    return keys(spoken(passage)) | keys(passage.context) | keys(day)


def moved_dates(
    scope: Scope, old: Mapping[str, OldReading], new: Mapping[str, NewReading]
) -> Iterator[MovedDate]:
    """Find new claims whose date the old memory never gave to the entry that they name.

    A log that is folded keeps too few of each entry's words for a judge to see a contradiction.
    """
    entries: dict[str, list[Claim]] = {}
    for entry in scope.old.values():
        if (name := _name(entry)) and _date(entry):
            entries.setdefault(name, []).append(entry)
    for claim in scope.new.values():
        earlier = entries.get(_name(claim), [])[:_MOST_HOLDERS]
        date = (
            _date(claim) if earlier and new[claim.id].origin not in ("carried", "sourced") else None
        )
        if not date or any(date.wanted <= keys(one.text) for one in earlier):
            continue
        match = max(earlier, key=lambda one: _shared_words(one, claim))
        was = _date(match)
        same_entry = old[match.id].fate != "kept" and _shared_words(match, claim) >= _SHARED_WORDS
        if was and same_entry and _conflict(was, date):
            dates = was.words, date.words
            yield MovedDate(name=_name(claim), old=match.id, new=claim.id, dates=dates)


def _name(claim: Claim) -> str:
    found = _IDENTIFIER.search(claim.text)
    return found[0] if found else ""


def _date(claim: Claim) -> _Specific | None:
    """Return a claim's date, if it has just one."""
    dates = [one for one in _specifics(claim.text) if one.kind == "date"]
    return dates[0] if len(dates) == 1 else None


def _conflict(one: _Specific, other: _Specific) -> bool:
    """A date that only gives more than the other, such as the day or the year, agrees with it."""
    parts = zip(_parts(one), _parts(other), strict=True)
    return any(ours and theirs and ours != theirs for ours, theirs in parts)


def _parts(date: _Specific) -> list[set[str]]:
    return [set(filter(part.fullmatch, date.wanted)) for part in _PARTS]


def _shared_words(one: Claim, other: Claim) -> int:
    shared = keys(one.text) & keys(other.text)
    date = _date(other)
    return sum(map(str.isalpha, shared - (date.wanted if date else frozenset())))
