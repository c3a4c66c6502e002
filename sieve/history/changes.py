"""Follow the claims that a step changed: by their words, or by a judge's verdicts."""

import math
import re
from collections.abc import Iterator, Sequence

from sieve.audit.diff import audit
from sieve.history.states import State, cached
from sieve.judging.declarations import declared_claims, match_declarations
from sieve.judging.pairs import moved_on
from sieve.records.base import Record
from sieve.records.findings import Declaration
from sieve.records.judging import Judge
from sieve.records.memory import Claim, Consolidation, Version
from sieve.records.words import GONE
from sieve.system.console import Progress
from sieve.text.flips import find_flips
from sieve.text.search import Holders
from sieve.text.terms import keys, read_terms

_ROUGH_STEM = re.compile(r"[\u3040-\u9fff]|\d+|\b\w{3,4}")
_ALIKE = 0.6
_WITHIN, _WITHIN_ALIKE = 0.85, 0.4
_ROUGHLY = 0.75
_TRIED = 3
_COMMON = 200
"""A word that more claims than this share is no guide to which of them is meant."""


class Changes(Record):
    """What became of the changed claims, by id.

    An old claim that is in neither list was superseded or left undecided, and is never a loss.
    """

    parents: dict[str, str] = {}
    """For each new claim that rewords an old one, that old one."""
    lost: tuple[str, ...] = ()
    """Lost or altered."""
    declared: int = 0
    """How many of those a declaration describes."""
    grounded: int = 0
    """How many declarations describe something in the old memory."""


def by_words(before: State, after: State) -> Changes:
    """Follow claims without a model. A counter that moved on is neither reworded nor lost."""
    gone, come = before.without(after), after.without(before)
    readings = moved_on(gone, come) if gone and come else {}
    gone = [claim for claim in gone if claim.id not in readings]
    parents = dict(_rewordings(gone, come))
    reworded = set(parents.values())
    lost = [c.id for c in gone if c.id not in reworded and c.form != "heading"]
    declared = after.snapshot.declared_losses
    return _changes(
        parents, lost, match_declarations(declared, before.claims.values(), (), {*lost})
    )


def by_judge(before: State, version: Version, judge: Judge, progress: Progress) -> Changes:
    """Audit the step in full. The result is kept, so an interrupted run resumes where it was."""
    step = Consolidation(
        before=before.snapshot, after=version.snapshot, source=version.source, date=version.date
    )

    def judge_step() -> bytes:
        found = audit(step, judge, budget_seconds=math.inf, progress=progress)
        standing = State(version.snapshot)
        gone = {claim.id for claim in before.without(standing)}
        old = [claim for claim in found.before if claim.id in gone]
        reworded = {claim.id for claim in old if claim.fate == "reworded"}
        parents = {c.counterpart: c.id for c in old if c.counterpart and c.id in reworded}
        parents |= {c.id: c.counterpart for c in found.after if c.counterpart in reworded}
        lost = [c.id for c in old if c.counted and c.fate in GONE]
        return _changes(parents, lost, found.declarations).to_bytes()

    key = ("changes", judge.info.name, judge.info.version, step.model_dump_json())
    return Changes.from_bytes(cached(key, judge_step))


def _changes(
    parents: dict[str, str], lost: list[str], declarations: Sequence[Declaration]
) -> Changes:
    return Changes(
        parents=parents,
        lost=tuple(lost),
        declared=len(declared_claims(declarations).intersection(lost)),
        grounded=sum(each.describes in ("lost", "retained") for each in declarations),
    )


def _rewordings(gone: Sequence[Claim], come: Sequence[Claim]) -> Iterator[tuple[str, str]]:
    """Yield the ids of a new claim and of an old one whose terms it shares and does not flip.

    Reading terms is the slow part of a history, so rough stems first say which are worth it.
    """
    stems = [_rough_stems(claim) for claim in gone] if come else []
    holders = Holders(stems)
    for claim in come if gone else ():
        own = _rough_stems(claim)
        rough = _likest(own, {at: stems[at] for at in holders.sharing(own, _COMMON)}, _ROUGHLY)
        near = [gone[at] for at in rough if not _figures_differ(own, stems[at])]
        terms = {at: keys(old.text) for at, old in enumerate(near)}
        for at in _likest(keys(claim.text), terms, 1) if near else ():
            if not find_flips(read_terms(claim.text), read_terms(near[at].text)):
                yield claim.id, near[at].id
                break


def _rough_stems(claim: Claim) -> frozenset[str]:
    return frozenset(_ROUGH_STEM.findall(claim.text.lower()))


def _figures_differ(one: frozenset[str], other: frozenset[str]) -> bool:
    return any(map(str.isdigit, one - other)) and any(map(str.isdigit, other - one))


def _likest(own: frozenset[str], others: dict[int, frozenset[str]], strictness: float) -> list[int]:
    """Rank by Dice's coefficient; a lower one will do where one set lies within the other."""
    ranked = []
    for at, other in others.items():
        if shared := len(own & other):
            dice = 2 * shared / (len(own) + len(other))
            within = shared >= strictness * _WITHIN * min(len(own), len(other))
            if dice >= strictness * (_WITHIN_ALIKE if within else _ALIKE):
                ranked.append((-dice, at))
    return [at for _, at in sorted(ranked)[:_TRIED]]
