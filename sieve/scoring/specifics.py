"""The parts of a claim that can be looked up: numbers, dates, quotations and attributions."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Literal, NamedTuple

from sieve.judging.pins import plain
from sieve.judging.urgency import unquoted
from sieve.records.memory import Passage
from sieve.text.terms import keys, read_terms, spoken
from sieve.text.values import MONTHS, WEEKDAYS

Kind = Literal["number", "date", "quotation", "attribution"]


class Specific(NamedTuple):
    """Some words of a claim, and what to look for: terms, or for a quotation its plain words."""

    kind: Kind
    words: str
    wanted: frozenset[str]


_MONTH = "|".join(rf"{month[:3].title()}(?:{month[3:]}|\.)?" for month in MONTHS)
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DATE = re.compile(
    rf"\b(?:\d{{4}}-\d\d-\d\d|{_DAY} (?:of )?(?:{_MONTH})(?:,? \d{{4}})?|"
    rf"(?:{_MONTH}) (?:{_DAY}(?:,? \d{{4}})?|\d{{4}})|\d\d?[/.]\d\d?[/.]\d{{4}}|"
    rf"(?:{'|'.join(day.title() for day in WEEKDAYS)})s?|"
    rf"(?<=[a-z] )(?:{'|'.join(month.title() for month in MONTHS)}))(?!\w)"
)
_SPELLED = (
    "two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|[a-z]{3,5}teen|"
    "(?:twen|thir|for|fif|six|seven|eigh|nine)ty(?:-one)?|dozen|hundred|thousand|million|billion"
)
_NUMBER = re.compile(
    rf"(?<![\w.])(?:[$€£¥]?v?\d+(?:[.,:]\d+)*(?:%|[a-z]{{1,2}}\b)?|(?:{_SPELLED})\b)"
    rf"(?:[ -](?:{_SPELLED})\b){{0,6}}(?!\w)(?P<unit>[ -][a-z]+)?",
    re.IGNORECASE,
)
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


def find_specifics(text: str) -> list[Specific]:
    """Return a claim's specifics. The digits of a date are not a number as well."""
    found = [*_quotations(text), *_attributions(unquoted(text))]
    found += [Specific("date", date[0], keys(f"on {date[0]}")) for date in _DATE.finditer(text)]
    found += _numbers(_DATE.sub(" ; ", text))
    return [specific for specific in dict.fromkeys(found) if specific.wanted]


def find_citations(text: str) -> list[str]:
    """Return the words by which a claim leans on another text or an earlier occasion."""
    return [found[0] for found in _CITATION.finditer(text)]


def _quotations(text: str) -> Iterator[Specific]:
    for found in _QUOTATION.finditer(text):
        words = found[1] or found[2] or found[3]
        parts = {plain(part) for part in re.split(r"\.\.\.|…|\[[^\]]*\]", words)} - {"  "}
        if len(words.split()) > 1:
            yield Specific("quotation", words, frozenset(parts))


def _attributions(text: str) -> Iterator[Specific]:
    for found in _ATTRIBUTION.finditer(text):
        who = found[1] or found[2] or found[3]
        yield Specific("attribution", found[0], keys("user" if who.lower() == "you" else who))


def _numbers(text: str) -> Iterator[Specific]:
    for found in _NUMBER.finditer(text):
        bare = found[0].removesuffix(found["unit"] or "")
        # The next word belongs to the number only if it changes its value, as a unit does.
        words = found[0] if _values(found[0]) != _values(bare) else bare
        yield Specific("number", words, _values(words))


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
        parts = [plain(passage.text).rstrip() for passage in self._passages]
        return "".join(parts) + " ", list(accumulate(map(len, parts)))

    def position(self, quotation: Specific) -> int | None:
        """Return the passage in which a quotation's very words begin."""
        words, ends = self._words
        first = min(words.find(part) for part in quotation.wanted)
        return bisect_right(ends, first) if first >= 0 else None

    def __contains__(self, specific: Specific) -> bool:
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
