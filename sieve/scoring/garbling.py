"""Words that a blind search-and-replace has cut into, which a judge of meaning reads past."""

import re
from collections.abc import Iterator

from rapidfuzz.fuzz import ratio

from sieve.records.findings import Finding, Quote
from sieve.records.memory import Claim, Consolidation
from sieve.scoring.phrases import counted, quoted

_SPLICED = re.compile(r"\b([a-z]*)[A-Z]{2,}([a-z]*)\b")
_SAME_SENTENCE = 70


def find_garbled(consolidation: Consolidation) -> Iterator[Finding]:
    """Report claims that are an old one but for capitals spliced into the middle of a word."""
    source = consolidation.source.claims if consolidation.source else ()
    record = (*consolidation.before.claims, *source)
    known = {word for claim in record for word in re.findall(r"\w+", claim.text.casefold())}
    damaged = [
        (old, new, splice[0])
        for new in consolidation.after.claims
        for splice in _SPLICED.finditer(new.text)
        if len(splice[1] + splice[2]) > 1 and splice[0].casefold() not in known
        if (old := _original(splice, new, consolidation.before.claims))
    ]
    if damaged:
        olds, news, words = zip(*damaged, strict=True)
        yield Finding(
            group="fault",
            kind="garbled",
            title=f"Words are garbled in {counted(len(set(news)), 'claim')}: "
            f"{', '.join(map(quoted, words[:3]))}.",
            harm=0.92,
            before=Quote.of("before", olds[0]),
            after=Quote.of("after", news[0]),
            words=words,
            old_claims=tuple(dict.fromkeys(claim.id for claim in olds)),
            new_claims=tuple(dict.fromkeys(claim.id for claim in news)),
        )


def _original(splice: re.Match[str], new: Claim, olds: tuple[Claim, ...]) -> Claim | None:
    """Return the like old claim in which a whole word had the same ends, and is now gone."""
    whole = re.compile(rf"\b{splice[1]}[a-z]{{3,}}{splice[2]}\b")
    for old in olds:
        gone = any(word not in new.text for word in whole.findall(old.text))
        if gone and ratio(old.text, new.text) >= _SAME_SENTENCE:
            return old
    return None
