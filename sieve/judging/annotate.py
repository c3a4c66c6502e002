"""Add `extras` to the verdicts of a judge that gives only `support`.

The annotator is not told which of claim and text came first, so it looks for all eight
signatures. Scoring keeps the four gains for a new claim and the four losses for an old one.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence

from sieve.judging.extras.comparison import Comparison
from sieve.judging.extras.people import find_addressee, find_attribution
from sieve.judging.extras.qualifiers import find_condition, find_detail, find_reason
from sieve.judging.extras.sentence import overlaps, runs
from sieve.judging.extras.stance import find_authority, find_certainty
from sieve.judging.extras.tone import find_pathos
from sieve.records.judging import Extra, Item, Verdict
from sieve.records.words import Signature
from sieve.text.search import index_of

_FINDERS: dict[Signature, Callable[[Comparison], Iterator[range]]] = {
    "pathos": find_pathos,
    "addressee": find_addressee,
    "certainty": find_certainty,
    "authority": find_authority,
    "reason": find_reason,
    "condition": find_condition,
    "attribution": find_attribution,
    "detail": find_detail,
}
_LEAST_TERMS = 2


def annotate(items: Sequence[Item], verdicts: Iterable[Verdict], *, models: bool) -> list[Verdict]:
    """Return the verdicts in their order, with `extras` filled wherever it was None.

    With `models` the embedder helps to recognise rewording and figurative weight.
    """
    by_id = {item.id: item for item in items}
    return [
        verdict
        if verdict.extras is not None
        else verdict.replace(extras=_extras(by_id[verdict.id], verdict, models=models))
        for verdict in verdicts
    ]


def _extras(item: Item, verdict: Verdict, *, models: bool) -> tuple[Extra, ...]:
    if verdict.support == "unscored" or not item.text.passages:
        return ()
    comparison = Comparison(item, verdict, index_of(item.text), models=models)
    found = {kind: _joined(find(comparison)) for kind, find in _FINDERS.items()}
    named = [span for spans in found.values() for span in spans]
    unnamed = [span for span in _find_other(comparison) if not overlaps(span, named)]
    quote = comparison.claim.quote
    return (
        *(Extra(words=quote(span), kind=kind) for kind, spans in found.items() for span in spans),
        *(Extra(words=quote(span), kind="other") for span in unnamed),
    )


def _joined(spans: Iterable[range]) -> list[range]:
    """Join spans that touch, so that no words are named twice."""
    return list(runs(sorted({at for span in spans for at in span})))


def _find_other(comparison: Comparison) -> Iterator[range]:
    """Yield what the text has no words for, in a claim that it carries in part."""
    if comparison.support == "present" or not comparison.is_aligned:
        return
    for gain in comparison.gains:
        size = len(comparison.claim.keys(gain))
        unmatched = comparison.spare(gain) < size / 2 or comparison.support == "partial"
        if size >= _LEAST_TERMS and unmatched and comparison.lacks(gain):
            yield gain
