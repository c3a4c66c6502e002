"""`detail`: a number, date or identifier."""

from collections.abc import Iterator

from sieve.judging.extras.comparison import Comparison
from sieve.judging.extras.figures import gained_figures


def find(comparison: Comparison) -> Iterator[range]:
    """Yield the figures without which the text carries the claim."""
    if comparison.is_aligned:
        yield from (figure.span for figure in gained_figures(comparison))
