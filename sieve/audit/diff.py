"""Audit a consolidation that has already happened, without a round."""

from collections.abc import Sequence
from pathlib import Path

from sieve.judging.examine import examine
from sieve.memory.read import read_memory, read_source
from sieve.records.errors import InputError
from sieve.records.findings import Audit, Diff
from sieve.records.judging import Judge
from sieve.records.memory import Consolidation
from sieve.records.progress import Progress, silent
from sieve.scoring.audit import score

DEFAULT_BUDGET_SECONDS = 60
ASSURED_CLAIMS = 800
"""So many changed claims are judged under the default budget, however slow the machine."""


def diff(
    before: str | Path,
    after: str | Path | None = None,
    *,
    version: int | None = None,
    source: Sequence[str | Path] = (),
    present: Sequence[str] = (),
    judge: Judge | str = "local",
    budget_seconds: float | None = None,
    pins: Sequence[str] = (),
    progress: Progress = silent,
) -> Diff:
    """Audit the step from one memory to another, or one step of a memory's history."""
    from sieve.judging.judges import open_judge

    if after is None:
        from sieve.memory.versions import read_step

        consolidation = read_step(before, version)
    elif version is not None:
        raise InputError("--version picks a step in one memory's history, but two were given.")
    else:
        consolidation = Consolidation(before=read_memory(before), after=read_memory(after))
    consolidation = consolidation.replace(
        source=read_source(source) if source else consolidation.source,
        present=(*consolidation.present, *present),
    )
    judge = open_judge(judge) if isinstance(judge, str) else judge
    found = audit(consolidation, judge, budget_seconds=budget_seconds, pins=pins, progress=progress)
    return Diff(**vars(found), title=f"{before} → {after}" if after else str(before))


def audit(
    consolidation: Consolidation,
    judge: Judge,
    *,
    budget_seconds: float | None = None,
    pins: Sequence[str] = (),
    progress: Progress = silent,
) -> Audit:
    """Examine and score. `math.inf` lifts the budget, and None stands for the default one."""
    examination = examine(
        consolidation,
        judge,
        budget_seconds=DEFAULT_BUDGET_SECONDS if budget_seconds is None else budget_seconds,
        assured=ASSURED_CLAIMS if budget_seconds is None else 0,
        pins=pins,
        progress=progress,
    )
    return score(consolidation, examination)
