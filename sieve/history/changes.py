"""Follow the claims that a step changed: by their words, or by a judge's verdicts."""

from collections.abc import Sequence

from sieve.history.states import State, cached
from sieve.judging.declarations import declared_claims, match_declarations
from sieve.judging.examine import examine
from sieve.judging.pairs import moved_on
from sieve.records.base import Record
from sieve.records.findings import Declaration
from sieve.records.judging import NOT_ENGLISH, Judge
from sieve.records.memory import Consolidation, Version
from sieve.records.words import GONE, Fate, Origin
from sieve.scoring.audit import score
from sieve.system.console import Progress
from sieve.text.rewordings import rewordings


class Changes(Record):
    """What became of the changed claims, by id.

    An old claim that is in neither list was superseded or left undecided, and is never a loss.
    """

    parents: dict[str, str] = {}
    """For each new claim that rewords an old one, that old one."""
    lost: tuple[str, ...] = ()
    """Lost or altered."""
    declared: tuple[str, ...] = ()
    """Those of them that a declaration describes."""
    grounded: int = 0
    """How many declarations describe something in the old memory."""
    fates: dict[Fate, int] | None = None
    origins: dict[Origin, int] | None = None
    """The audit's own counts, where there was one."""
    unread: int = 0
    """How many claims the judge could not read for their language."""


def by_words(before: State, after: State) -> Changes:
    """Follow claims without a model. A counter that moved on is neither reworded nor lost."""
    gone, come = before.without(after), after.without(before)
    readings = moved_on(gone, come) if gone and come else {}
    gone = [claim for claim in gone if claim.id not in readings]
    parents: dict[str, str] = {}
    for new, old in rewordings(gone, come):
        parents.setdefault(new.id, old.id)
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
        found = score(step, examine(step, judge, omissions=False, progress=progress))
        standing = State(version.snapshot)
        gone = {claim.id for claim in before.without(standing)}
        old = [claim for claim in found.before if claim.id in gone]
        reworded = {claim.id for claim in old if claim.fate == "reworded"}
        parents = {c.counterpart: c.id for c in old if c.counterpart and c.id in reworded}
        parents |= {c.id: c.counterpart for c in found.after if c.counterpart in reworded}
        lost = [c.id for c in found.before if c.counted and c.fate in GONE]
        changes = _changes(parents, lost, found.declarations)
        unread = sum(c.counted and c.reason == NOT_ENGLISH for c in (*found.before, *found.after))
        counts = {"fates": found.survival.fates, "origins": found.origins, "unread": unread}
        return changes.replace(**counts).to_bytes()

    key = ("changes and counts", judge.info.name, judge.info.version, step.model_dump_json())
    return Changes.from_bytes(cached(key, judge_step))


def _changes(
    parents: dict[str, str], lost: list[str], declarations: Sequence[Declaration]
) -> Changes:
    return Changes(
        parents=parents,
        lost=tuple(lost),
        declared=tuple(sorted(declared_claims(declarations).intersection(lost))),
        grounded=sum(each.describes in ("lost", "retained") for each in declarations),
    )
