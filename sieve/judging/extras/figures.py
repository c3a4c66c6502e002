"""The numbers, dates and identifiers of a sentence, and whether a text has them."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from sieve.judging.extras.comparison import Comparison
from sieve.judging.extras.sentence import Sentence, runs
from sieve.text.terms import read_terms

Sort = Literal["number", "date", "identifier"]

_AMOUNT = re.compile(r"[~$€£]{0,2}\d[\d,.:/-]*(?:%|[a-z]{1,3})?")
_DATE = re.compile(r"\d{4}-\d\d-|\d\d?[/.]\d\d?[/.]\d\d")
_IDENTIFIER = re.compile(r"^`|^[#~/]|\d|\w[_@]\w|/.*\.|\w\w\.[a-z]{2,4}$|^[a-z]+[A-Z][a-z]+[A-Z]")
_ORDINARY_WORDS = ("may", "march", "mar", "sat", "sun", "wed", "jan", "august")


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


def gained_figures(comparison: Comparison) -> Iterator[Figure]:
    """Yield the claim's figures that the text lacks, and for which it has no other value.

    Another value in the same place is another notation, or else the judge's to call altered.
    """
    claim, other = comparison.claim, comparison.other
    rivals: set[Sort] = set()
    if comparison.is_aligned:
        rivals = {
            figure.sort for figure in figures(other) if not _values(other, figure) <= claim.keys()
        }
        if any(other.word(span[-1]) not in claim.words for span in other.find("detail.value")):
            rivals |= {"number", "date"}
    for figure in figures(claim):
        lacking = _values(claim, figure) & claim.keys() - comparison.held
        if not lacking or figure.sort in rivals or _is_spelled_alike(comparison, figure):
            continue
        if not comparison.text_says(figure.span):
            yield figure


def _sort(sentence: Sentence, at: int) -> Sort | None:
    word = sentence.words[at]
    if _AMOUNT.fullmatch(word):
        if sentence.word(at + 1) == ")" and sentence.word(at - 1) in "(." and len(word) == 1:
            return None  # It numbers a list.
        return "date" if _DATE.match(word) else "number"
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


def _values(sentence: Sentence, figure: Figure) -> frozenset[str]:
    terms = read_terms(sentence.quote(figure.span))
    values = frozenset(term.key for term in terms if term.kind in ("number", "day"))
    if figure.sort == "identifier" or not values & sentence.keys():
        # Out of its sentence a value may be spelled otherwise, so take its neighbours along.
        wider = range(figure.span.start, min(figure.span.stop + 3, len(sentence.words)))
        around = read_terms(sentence.quote(wider))[:1] if figure.sort != "identifier" else ()
        return frozenset(term.key for term in (*terms, *around)) & sentence.keys()
    return values


def _is_spelled_alike(comparison: Comparison, figure: Figure) -> bool:
    """Whether the text has the same numerals, day or file name, with less or more around them."""
    claim = comparison.claim
    own = {_core(claim.words[at]) for at in figure.span if not claim.is_a(at, "detail.unit")}
    return any(own <= set(map(_core, one.sentence.words)) for one in comparison.near)


def _core(word: str) -> str:
    word = re.sub(r"(?<=\d{4}-\d\d-\d\d)t.*", "", word.strip("`"))
    return word if word[:1].isdigit() else word.rpartition("/")[2]
