"""A sentence as words, word classes, clauses and figures. A *span* is a range of its words.

The classes are in `classes/*.toml`, but for negations, numbers, months and weekdays, which come
from `sieve.text`. A class is named for its file and key, as in `pathos.feeling`; those of
`grammar.toml` go by the key alone. It lists phrases, separated by commas. In a phrase:

    a/b     either word             @be   any word of that class in grammar.toml
    plan+   any regular form        _     up to three words of the same clause
    ^       a clause starts here    $     a clause ends here
"""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property, lru_cache
from importlib.resources import files
from itertools import groupby, takewhile
from typing import Literal, NamedTuple

from sieve.text.terms import keys
from sieve.text.values import (
    MONTH_NAMES,
    NUMBER_WORDS,
    SHORT_WEEKDAYS,
    WEEKDAYS,
    is_numeral,
    is_numeric_date,
)
from sieve.text.words import BREAKS, NEGATION_REACH, NEGATIONS, tokens

_QUOTED = re.compile(r"""(?<!\w)['"‘“].{1,400}?['"’”](?!\w)""")
_TOOL_CALL = re.compile(r"\[tool_use|\w+\(")
_SHORTHAND = {"b/c": "because", "w/o": "without", "h/t": "via"}
Sort = Literal["number", "date", "identifier"]
_IDENTIFIER = re.compile(r"^`|^[#~/]|\d|\w[_@]\w|/.*\.|\w\w\.[a-z]{2,4}$|^[a-z]+[A-Z][a-z]+[A-Z]")
_ORDINARY_WORDS = ("may", "march", "mar", "sat", "sun", "wed", "jan", "august")
_LONGEST_GAP = 3
_Slot = frozenset[str] | None
"""The words that may stand at one place of a phrase; None for a gap."""


class Sentence:
    """One passage's text, read once."""

    def __init__(self, text: str) -> None:
        self.text = text
        found = tokens(text)
        self._places = [match.span() for match in found]
        self.written = [match[0] for match in found]
        self.words = [_SHORTHAND.get(word, word) for word in map(str.lower, self.written)]
        self.whole = range(len(found))

    @cached_property
    def classes(self) -> dict[str, list[range]]:
        return _find_classes(self.words)

    def find(self, *names: str) -> list[range]:
        """Return the spans of some word classes, in order and the longest first."""
        spans = {span for name in names for span in self.classes.get(name, ())}
        return sorted(spans, key=lambda span: (span.start, -span.stop))

    def has(self, *names: str, within: range | None = None) -> bool:
        """Whether one of the classes starts in the sentence, or in a span of it."""
        spans = (span for name in names for span in self.classes.get(name, ()))
        return any(within is None or span.start in within for span in spans)

    def word(self, at: int) -> str:
        """Return a word in lower case; beyond either end, a full stop."""
        return self.words[at] if at in self.whole else "."

    def is_a(self, at: int, *names: str) -> bool:
        """Whether a word belongs to one of the classes by itself."""
        return any(self.word(at) in _members(name) for name in names)

    def is_capitalised(self, at: int) -> bool:
        """Whether a word starts with a capital letter."""
        return at in self.whole and self.written[at][0].isupper()

    def is_past(self, at: int) -> bool:
        """Whether a word looks like a past tense or participle, and not like an adjective."""
        word = self.word(at)
        regular = word.endswith("ed") and not word.endswith("eed") and len(word) > len("red")
        return (regular or self.is_a(at, "past")) and not self.is_a(at - 1, "determiner")

    def is_negated(self, span: range) -> bool:
        """Whether a negation comes shortly before a span, in its clause."""
        start = max(self.clause(span.start).start, span.start - NEGATION_REACH)
        return self.has("negation", within=range(start, span.start))

    def opens_clause(self, at: int) -> bool:
        """Whether a word is the first after a break."""
        return self.word(at - 1) in BREAKS

    def quote(self, span: range) -> str:
        """Return a span exactly as it is written."""
        if not span:
            return ""
        return self.text[self._places[span.start][0] : self._places[span[-1]][1]]

    def keys(self, span: range | None = None) -> frozenset[str]:
        """Return the terms of a span, or of the sentence, as the judge's index spells them."""
        return keys(self.text if span is None else self.quote(span))

    @cached_property
    def keys_by_word(self) -> list[frozenset[str]]:
        """The terms of each word, taken alone."""
        return [keys(word) for word in self.written]

    def clause(self, at: int, breaks: frozenset[str] = BREAKS) -> range:
        """Return the words around a place, from break to break."""
        start, stop = at, at + 1
        while start > 0 and self.words[start - 1] not in breaks:
            start -= 1
        while stop < len(self.words) and self.words[stop] not in breaks:
            stop += 1
        return range(start, stop)

    @cached_property
    def clauses(self) -> list[range]:
        """The stretches between breaks."""
        return list(runs(at for at in self.whole if self.words[at] not in BREAKS))

    def onward(self, span: range) -> range:
        """Return a span and the rest of its clause; after a colon, the clause that follows."""
        last = span[-1] + 2 if self.word(span.stop) == ":" else span[-1]
        return range(span.start, self.clause(min(last, len(self.words) - 1)).stop)

    def governed(self, marker: range) -> range:
        """Return a marker, such as `because` or `until`, with the words that depend on it."""
        span = self.onward(marker)
        if span.start > 0 or len(self.clauses) > 1:
            return span
        # No comma closes it, so it ends where the main clause shows its subject or verb.
        later = span[len(marker) + 1 :]
        mains = (
            at for at in later if self.is_a(at, "determiner", "subject", "verb", "modal", "be")
        )
        return range(next(mains, span.stop))

    @property
    def is_fragment(self) -> bool:
        """Whether it only names a thing, as in `The burden of proof.`, and says nothing of it."""
        verbs = (
            self.is_a(at, "be", "have", "modal") or self.is_past(at) or self.words[at].endswith("s")
            for at in self.whole[2:]
        )
        return self.word(0) in ("the", "a", "an") and len(self.keys()) <= 2 and not any(verbs)

    def is_quoted(self, span: range) -> bool:
        """Whether a span stands inside quotation marks."""
        start = self._places[span.start][0]
        return any(found.start() < start < found.end() for found in _QUOTED.finditer(self.text))

    @property
    def is_tool_call(self) -> bool:
        """Whether it is a transcript's record of a call, as in `Edit(file: notes.md)`."""
        return bool(_TOOL_CALL.match(self.text))

    @cached_property
    def is_imperative(self) -> bool:
        """Whether some clause opens with a plain verb that is not its subject."""
        return any(self._commands(clause) for clause in self.clauses)

    @property
    def is_rule(self) -> bool:
        """Whether it says what to do, or what may be done."""
        return self.is_imperative or self.has("directive", "permissive")

    @cached_property
    def tells_past(self) -> bool:
        """Whether it says that something happened, rather than how things are or will be."""
        present = ("is", "are", "am", "be", "being", "gets", "get", "stays", "stay")
        return any(
            self.is_past(at)
            and self.word(at - 1) not in present
            and self.word(at - 2) not in present
            for at in self.whole
        )

    def _commands(self, clause: range) -> bool:
        at = next((at for at in clause if not self.is_a(at, "adverb")), clause.start)
        if not self.is_a(at, "verb") or at + 1 not in clause:
            return False
        if self.is_a(at + 1, "determiner", "object"):
            return True
        # In `Water bills are high` it opens the subject: the clause has another verb.
        rest = takewhile(
            lambda on: not self.is_a(on, "conjunction", "subject"), range(at + 1, clause.stop)
        )
        return not self.is_past(at + 1) and not any(self.is_a(on, "finite", "modal") for on in rest)


@lru_cache(maxsize=1 << 14)
def read_sentence(text: str) -> Sentence:
    """Return the sentence for a text; a passage is evidence for many claims."""
    return Sentence(text)


def runs(places: Iterable[int]) -> Iterator[range]:
    """Group ascending places into spans of neighbours."""
    for _, group in groupby(enumerate(places), key=lambda pair: pair[1] - pair[0]):
        run = [at for _, at in group]
        yield range(run[0], run[-1] + 1)


def overlaps(span: range, others: Iterable[range]) -> bool:
    """Whether a span shares a word with any of the others."""
    return any(span.start < other.stop and other.start < span.stop for other in others)


class Figure(NamedTuple):
    """A value, with its unit."""

    span: range
    sort: Sort


def figures(sentence: Sentence) -> Iterator[Figure]:
    """Yield a sentence's figures; neighbouring words make one, as in `3 February`."""
    sorts = {at: found for at in sentence.whole if (found := _sort(sentence, at))}
    for run in runs(sorts):
        among = {sorts[at] for at in run}
        sort: Sort = "identifier" if "identifier" in among else min(among)
        has_unit = sort == "number" and sentence.is_a(run.stop, "detail.unit")
        yield Figure(range(run.start, run.stop + has_unit), sort)


def has_figure(sentence: Sentence, span: range) -> bool:
    """Whether any word of a span is part of a figure."""
    return any(_sort(sentence, at) for at in span)


def _sort(sentence: Sentence, at: int) -> Sort | None:
    word = sentence.words[at]
    if is_numeral(word):
        if sentence.word(at + 1) == ")" and sentence.word(at - 1) in "(." and len(word) == 1:
            return None  # It numbers a list.
        return "date" if is_numeric_date(word) else "number"
    if _IDENTIFIER.search(sentence.written[at]):
        is_field_name = sentence.word(at + 1) == ":" and word.isidentifier()
        return None if is_field_name else "identifier"
    if sentence.is_a(at, "detail.number", "detail.rank"):
        refers_back = sentence.word(at - 1) in ("the", "these", "those", "this")
        return None if refers_back and word in ("two", "three") else "number"
    if sentence.is_a(at, "detail.month", "detail.weekday"):
        named = sentence.is_capitalised(at) and at > 0
        return "date" if named or word not in _ORDINARY_WORDS else None
    return None


class _Phrase(NamedTuple):
    name: str
    slots: tuple[_Slot, ...]
    opens: bool
    closes: bool


def _find_classes(words: Sequence[str]) -> dict[str, list[range]]:
    """Return where each class occurs among some lower-case words, in order."""
    found = defaultdict(list)
    phrases = _phrases()
    for start, word in enumerate(words):
        for phrase in phrases.get(word, ()):
            if phrase.opens and start and words[start - 1] not in BREAKS:
                continue
            if end := _match(phrase.slots[1:], words, start + 1, closes=phrase.closes):
                found[phrase.name].append(range(start, end))
    return dict(found)


@cache
def _members(name: str) -> frozenset[str]:
    """Return the single words of a class."""
    return frozenset().union(*(_slot(entry) for entry in _classes()[name] if " " not in entry))


def _match(slots: Sequence[_Slot], words: Sequence[str], at: int, *, closes: bool) -> int | None:
    """Return where the slots end, if they fit the words from `at` on."""
    if not slots:
        return at if not closes or at == len(words) or words[at] in BREAKS else None
    if slots[0] is not None:
        fits = at < len(words) and words[at] in slots[0]
        return _match(slots[1:], words, at + 1, closes=closes) if fits else None
    for resume in range(at, at + _LONGEST_GAP + 1):
        if end := _match(slots[1:], words, resume, closes=closes):
            return end
        if resume == len(words) or words[resume] in BREAKS:
            break
    return None


@cache
def _classes() -> dict[str, list[str]]:
    classes = {
        "negation": sorted(NEGATIONS),
        "detail.number": [*NUMBER_WORDS, "twice", "thrice"],
        "detail.month": list(MONTH_NAMES),
        "detail.weekday": [*(f"{day}+" for day in WEEKDAYS), *SHORT_WEEKDAYS],
    }
    for file in sorted(files(__package__).joinpath("classes").iterdir(), key=str):
        prefix = "" if file.name == "grammar.toml" else file.name.removesuffix("toml")
        for key, entries in tomllib.loads(file.read_text(encoding="utf-8")).items():
            classes[prefix + key] = [entry.strip() for entry in entries.split(",")]
    return classes


@cache
def _phrases() -> dict[str, list[_Phrase]]:
    """Return every phrase under each word that can open it."""
    by_first = defaultdict(list)
    for name, entries in _classes().items():
        for entry in entries:
            parts = entry.strip("^$").split()
            slots = tuple(None if part == "_" else _slot(part) for part in parts)
            for word in slots[0] or ():
                by_first[word].append(_Phrase(name, slots, entry[0] == "^", entry[-1] == "$"))
    return dict(by_first)


def _slot(part: str) -> frozenset[str]:
    return frozenset().union(*map(_forms, part.split("/")))


def _forms(choice: str) -> frozenset[str]:
    """Return the words that a choice stands for. Forms that do not exist do no harm."""
    if choice.startswith("@"):
        return _members(choice[1:])
    if not choice.endswith("+"):
        return frozenset([choice])
    word = choice[:-1]
    stems = [word[:-1]] if word.endswith("e") else [word, word + word[-1]]
    forms = [word, f"{word}s", *(stem + end for stem in stems for end in ("es", "ed", "ing"))]
    if word.endswith("y"):
        forms += [f"{word[:-1]}ies", f"{word[:-1]}ied"]
    return frozenset(forms)
