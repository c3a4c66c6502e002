"""The claims of the last version with their ages, and which of them are fossils."""

import re
from collections.abc import Collection, Sequence
from itertools import pairwise

from sieve.history.lives import Lives
from sieve.history.states import C, State, distinct, fingerprint
from sieve.judging.annotate import annotate
from sieve.judging.labels import label_claims
from sieve.records.errors import InputError
from sieve.records.history import AgedClaim, Wording
from sieve.records.judging import Extra, Item, Text, Verdict
from sieve.records.memory import Passage
from sieve.records.words import GAIN_SIGNATURES, LOSS_SIGNATURES
from sieve.text.sentences import wording

_OF_THE_MOMENT = re.compile(
    r"\b(current(ly)?|now|still|yet|today|tomorrow|yesterday|(this|next|last) (week|month)|"
    r"latest|pending|waiting|blocked|untested|unverified|in progress|so far|temporar(y|ily))\b",
    re.IGNORECASE,
)
_FRAGMENT_WORDS = 3


def aged_claims(state: State, lives: Lives, last: int) -> list[AgedClaim]:
    """Return each loaded claim with its two ages and its lineage."""
    claims = []
    for claim, label in zip(state.loaded, label_claims(state.loaded), strict=True):
        lineage = _flagged(lives.living[wording(claim.text)].lineage)
        claims.append(
            AgedClaim(
                **dict(claim),
                fingerprint=fingerprint(claim.text),
                genre=label.genre,
                age=last - lineage[-1].version + 1,
                lineage_age=last - lineage[0].version + 1,
                lineage=lineage,
            )
        )
    return claims


def rank_fossils(claims: Sequence[AgedClaim], doubted: Collection[str]) -> tuple[str, ...]:
    """Order the flagged claims: those that something speaks against, then by kind, then by age."""
    fossils = distinct(claim for claim in claims if claim.flagged)
    fossils.sort(key=lambda c: (c.id not in doubted, _keeps(c), -c.age, -c.lineage_age))
    return tuple(claim.id for claim in fossils)


def find_claim(claims: Sequence[C], name: str) -> C:
    """Return the one claim that has this fingerprint, or these words."""
    words = wording(name)
    found = [c for c in claims if words in (fingerprint(c.text), wording(c.text))] or [
        c for c in claims if words and words in wording(c.text)
    ]
    found = distinct(found)
    if not found:
        raise InputError(
            f"No claim of the last version has the fingerprint or the words {name!r}.",
            hint="`sieve history` prints each fossil's fingerprint beside it.",
        )
    if len(found) > 1:
        choices = "".join(f"\n  {fingerprint(c.text)}  {c.text[:70]}" for c in found[:5])
        raise InputError(
            f"{len(found):,} claims have the words {name!r}.",
            hint=f"Give more words, or a fingerprint:{choices}",
        )
    return found[0]


def _keeps(claim: AgedClaim) -> int:
    """Say how well a claim keeps, from 0 for a report on the moment to 4 for a heading."""
    if claim.form == "heading":
        return 4
    if claim.form == "code" or claim.text.endswith(":"):
        return 3
    if claim.genre in ("rule", "voice", "purpose"):
        return 2
    if claim.form == "prose" and len(claim.text.split()) < _FRAGMENT_WORDS:
        return 2
    return 0 if claim.genre == "open" or _OF_THE_MOMENT.search(claim.text) else 1


def _flagged(lineage: tuple[Wording, ...]) -> tuple[Wording, ...]:
    """Give each rewording the signatures that it has against the wording before it."""
    later = (
        new.replace(flags=_extras(old, new, LOSS_SIGNATURES) + _extras(new, old, GAIN_SIGNATURES))
        for old, new in pairwise(lineage)
    )
    return (lineage[0], *later)


def _extras(claim: Wording, other: Wording, kinds: Collection[str]) -> tuple[Extra, ...]:
    text = Text(passages=(Passage(text=other.text),))
    item = Item(id="", claim=Passage(text=claim.text), text=text)
    (verdict,) = annotate([item], [Verdict(id="", support="partial", evidence=(0,))], models=False)
    return tuple(extra for extra in verdict.extras or () if extra.kind in kinds)
