"""`detail`: a number, date or identifier."""

from collections.abc import Iterator

from sieve.judging.extras.comparison import Comparison
from sieve.judging.extras.figures import gained_figures


def find(comparison: Comparison) -> Iterator[range]:
    """Yield the figures without which the text carries the claim."""
    claim = comparison.claim
    if not comparison.is_aligned:
        return
    for span, _ in gained_figures(comparison):
        is_numeral = claim.word(span.start)[0].isdigit()
        is_place_in_log = is_numeral and claim.is_a(span.start - 1, "detail.counter")
        if not is_place_in_log and comparison.rest_is_held(span):
            yield span
