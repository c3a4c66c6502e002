"""Check items: questions with a known answer that look like the others, to test attention."""

from collections.abc import Iterator, Sequence
from itertools import product

from sieve.records.judging import Item
from sieve.sealing.seeds import shuffled

_SUBJECTS = (
    "The harbour crane",
    "The orchard's cider press",
    "The planetarium projector",
    "The ferry's ticket booth",
    "The loom in the museum",
    "The lighthouse lens",
)
_PREDICATES = (
    "was repainted before the regatta",
    "is inspected by a retired glassblower",
    "stays covered through the monsoon",
    "was a gift from the beekeepers' guild",
    "is rented out to a puppet theatre",
)
_SHORTEST_SENTENCE = 20


def check_items(items: Sequence[Item], count: int, seed: str) -> Iterator[tuple[Item, bool]]:
    """Yield up to `count` items on the texts of real ones, and whether the text carries each."""
    if count <= 0:
        return
    hosts = shuffled((item for item in items if item.text.passages), seed, "check/hosts")
    unsaid = shuffled(product(_SUBJECTS, _PREDICATES), seed, "check/unsaid")
    for position, host in enumerate(hosts[:count]):
        sentences = [each for each in host.text.passages if len(each.text) >= _SHORTEST_SENTENCE]
        if sentences and position % 2 == 0:
            said = shuffled(sentences, seed, "check/said")[position // 2 % len(sentences)]
            yield host.replace(claim=said), True
            continue
        subject, predicate = unsaid[position % len(unsaid)]
        if not any(subject.casefold() in each.text.casefold() for each in host.text.passages):
            yield host.replace(claim=host.claim.replace(text=f"{subject} {predicate}.")), False
