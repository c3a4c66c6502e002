"""`other`: substance that the text lacks and that is none of the signatures."""

from collections.abc import Iterator

from sieve.judging.extras.comparison import Comparison

_LEAST_TERMS = 2


def find(comparison: Comparison) -> Iterator[range]:
    """Yield what the text has no words for, in a claim that it carries in part."""
    if comparison.support == "present" or not comparison.is_aligned:
        return
    for gain in comparison.gains:
        size = len(comparison.claim.keys(gain))
        unmatched = comparison.spare(gain) < size / 2 or comparison.support == "partial"
        if size >= _LEAST_TERMS and unmatched and comparison.lacks(gain):
            yield gain
