"""How long claims and reasons have been carried: ages, lifetimes, fossils and deferrals."""

import heapq
import random
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

from sieve.history.changes import Changes
from sieve.history.states import C, State, distinct, fingerprint
from sieve.judging.annotate import annotate
from sieve.judging.labels import label_claims
from sieve.records.errors import InputError
from sieve.records.history import AgedClaim, Deferral, Lifetimes, Wording
from sieve.records.judging import Extra, Item, Text, Verdict
from sieve.records.memory import Claim, Passage, Version
from sieve.records.words import GAIN_SIGNATURES, LOSS_SIGNATURES, Genre
from sieve.scoring.statistics import kaplan_meier
from sieve.text.cache import remembered
from sieve.text.sentences import wording
from sieve.text.words import count_words

SAMPLE = 2_000
"""Lifetimes are estimated from a random sample of so many claims: finding genres is slow."""

Spans = Counter[tuple[int, bool]]
"""How many claims were followed for so many steps, and whether the last step ended them."""

_OF_THE_MOMENT = re.compile(
    r"\b(current(ly)?|now|still|yet|today|tomorrow|yesterday|(this|next|last) (week|month)|"
    r"latest|pending|waiting|blocked|untested|unverified|in progress|so far|temporar(y|ily))\b",
    re.IGNORECASE,
)
_FRAGMENT_WORDS = 3
_INHERITED_FROM = 3
_PUT_OFF = re.compile(
    r"\b(defer(s|red|ring|rals?)?|postpon\w+|(put|puts|putting|hold|holding|held) (\w+ )?off|"
    r"on hold|parked|parking|shelv(ed|ing)|punt(ed|ing)|paused|pausing|deprioriti[sz]\w+|"
    r"skipp(ed|ing)|delay(ed|ing)|can wait|not (yet|now|today)|"
    r"blocked(?=:| on| by| until| because)|"
    r"(no\w*|\w+n['’]t) (\w+ ){1,6}(yet|for now)|"
    r"(for|until|to|till) (later|tomorrow|next \w+)|(do|revisit|fix|handle) (\w+ ){1,4}later)\b",
    re.IGNORECASE,
)
_REASON = re.compile(
    r"(?:\b(?:because(?: of)?|since|due to|owing to|on the grounds that|until(?! (?:later|next|"
    r"tomorrow))|waiting (?:for|on)|blocked (?:on|by))\s|\b(?:reason|why): )\s*([^;()]+)",
    re.IGNORECASE,
)
_ASIDE = re.compile(r"(?:: | [-–—]+ |—|\(|, as )([^;()]+)")
_REASON_KEY = re.compile(r"\b(reason|why|rationale)\b[^>]*$", re.IGNORECASE)


@dataclass(frozen=True)
class _Life:
    """A living claim."""

    lineage: tuple[Wording, ...]
    at_birth: Claim
    counted: bool
    """False for a heading, and for the second half of a claim that was split in two."""


class _Span(NamedTuple):
    lot: float
    steps: int
    ended: bool
    at_birth: Claim


class Lives:
    """The claims that are alive, by wording, and a sample of those that are not."""

    def __init__(self) -> None:
        self.living: dict[str, _Life] = {}
        self.born = 0
        self._past: list[_Span] = []
        self._lots = random.Random(0)

    def advance(self, version: Version, before: State, after: State, changes: Changes) -> None:
        """Take one step; `changes` names claims by their ids in `before` and `after`."""
        standing = after.claims
        gone = {words: life for words, life in self.living.items() if words not in standing}
        old = {before.claims[words].id: words for words in gone if words in before.claims}
        continued: set[str] = set()
        for words in [words for words in standing if words not in self.living]:
            claim = standing[words]
            now = Wording(
                version=version.number, label=version.label, date=version.date, text=claim.text
            )
            if (earlier := old.get(changes.parents.get(claim.id, ""))) is None:
                self.living[words] = _Life((now,), claim, counted=claim.form != "heading")
                self.born += claim.form != "heading"
            else:
                life = gone[earlier]
                counted = life.counted and earlier not in continued
                self.living[words] = replace(life, lineage=(*life.lineage, now), counted=counted)
                continued.add(earlier)
        lost = {old.get(key) for key in changes.lost}
        for words, life in gone.items():
            del self.living[words]
            if life.counted and words not in continued:
                # A claim that was superseded or undecided is known only to have reached this step.
                last = version.number if words in lost else version.number - 1
                self._past.append(self._span(life, last, ended=words in lost))
        if len(self._past) > 2 * SAMPLE:
            self._past = _sample(self._past)

    def spans(self, last: int) -> dict[Genre, Spans]:
        """Return lifetimes by genre at birth, those of the living cut off at the last version."""
        living = [
            self._span(each, last, ended=False) for each in self.living.values() if each.counted
        ]
        sample = _sample(self._past + living)
        spans: defaultdict[Genre, Spans] = defaultdict(Counter)
        for span, label in zip(sample, label_claims([s.at_birth for s in sample]), strict=True):
            spans[label.genre][span.steps, span.ended] += 1
        return dict(spans)

    def _span(self, life: _Life, last: int, *, ended: bool) -> _Span:
        return _Span(self._lots.random(), last - life.lineage[0].version, ended, life.at_birth)


def _sample(spans: list[_Span]) -> list[_Span]:
    return heapq.nsmallest(SAMPLE, spans, key=lambda span: span.lot)


def aged_claims(state: State, lives: Lives, last: int) -> list[AgedClaim]:
    """Return each loaded claim with its two ages and its lineage."""
    claims, counted = [], {claim.id for claim in state.counted}
    for claim, label in zip(state.loaded, label_claims(state.loaded), strict=True):
        lineage = _flagged(lives.living[wording(claim.text)].lineage)
        claims.append(
            AgedClaim(
                **dict(claim),
                fingerprint=fingerprint(claim.text),
                genre=label.genre,
                counted=claim.id in counted,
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
    """Say how well a claim keeps, from 0 for a report on the moment to 3 for a mere label."""
    if claim.form in ("code", "heading") or claim.text.endswith((":", "：")):
        return 3
    if claim.genre in ("rule", "voice", "purpose"):
        return 2
    if claim.form == "prose" and count_words(claim.text) < _FRAGMENT_WORDS:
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


class Deferrals:
    """How many versions running have given each reason, whatever the words around it."""

    def __init__(self) -> None:
        self._reasons: dict[str, str] = {}
        self._runs: dict[str, int] = {}

    def advance(self, state: State) -> None:
        """Take in the next version."""
        self._reasons = {
            words: self._reasons[words] if words in self._reasons else _reason_for_deferring(claim)
            for words, claim in state.claims.items()
        }
        given = {wording(reason) for reason in self._reasons.values() if reason}
        self._runs = {reason: self._runs.get(reason, 0) + 1 for reason in given}

    def inherited(self, claims: Sequence[Claim]) -> tuple[Deferral, ...]:
        """Return the reasons given in three versions running, or by three entries of the last."""
        giving = [(c, reason) for c in claims if (reason := self._reasons[wording(c.text)])]
        entries = Counter(wording(reason) for _, reason in giving)
        found: dict[str, Deferral] = {}
        for claim, reason in giving:
            words = wording(reason)
            if (times := max(self._runs[words], entries[words])) >= _INHERITED_FROM:
                found.setdefault(words, Deferral(claim=claim.id, reason=reason, times=times))
        return tuple(sorted(found.values(), key=lambda deferral: -deferral.times))


def _reason_for_deferring(claim: Claim) -> str:
    """Return the reason that a claim gives for putting something off, if it gives one."""
    context = claim.context.replace("_", " ")
    cue = _PUT_OFF.search(claim.text)
    if claim.form == "heading" or not (cue or _heads_deferrals(context)):
        return ""
    if found := _REASON.search(claim.text) or _ASIDE.search(claim.text, cue.end() if cue else 0):
        reason = found[1]
    else:
        reason = claim.text if _REASON_KEY.search(context) else ""
    return reason.strip(" .,") if len(reason.split()) > 1 else ""


@remembered
def _heads_deferrals(context: str) -> bool:
    return bool(_PUT_OFF.search(context))


def lifetimes(spans: Spans) -> Lifetimes:
    """Summarise how long claims last. The curve has a point where it falls, and at each end."""
    shares = kaplan_meier(spans)
    last = max(shares)
    curve = {0: 1.0} | {n: left for n, left in shares.items() if spans[n, True] or n == last}
    return Lifetimes(
        claims=spans.total(),
        ended=sum(count for (_, ended), count in spans.items() if ended),
        median=next((steps for steps, left in curve.items() if round(left, 9) <= 0.5), None),
        curve=tuple(curve.items()),
    )
