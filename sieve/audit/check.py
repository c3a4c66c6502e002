"""Check something that an agent wrote from memory against the archive that it drew on."""

from collections.abc import Sequence
from pathlib import Path

from sieve.audit.diff import as_judge, examine_within
from sieve.memory.read import read_memory, read_source
from sieve.records.errors import InputError
from sieve.records.findings import Check
from sieve.records.judging import Judge
from sieve.records.memory import Consolidation, Snapshot
from sieve.scoring.audit import score_draft
from sieve.system.console import Progress, silent
from sieve.system.decoding import normalize


def check(
    draft: str | Path,
    against: Sequence[str | Path],
    *,
    present: Sequence[str] = (),
    judge: Judge | str = "local",
    budget_seconds: float | None = None,
    progress: Progress = silent,
) -> Check:
    """Judge each claim of a draft, and trace its numbers, dates, quotations and attributions."""
    judge = as_judge(judge)
    written, archive = read_memory(draft), read_source(against)
    if not written.claims:
        raise InputError(f"The draft {draft} holds no claims.", hint="Check its path.")
    if not archive.claims:
        raise InputError("The archive holds no claims.", hint="Check the paths after --against.")
    consolidation = Consolidation(
        before=Snapshot(format=archive.format),
        after=written,
        source=archive,
        present=tuple(present),
    )
    examination = examine_within(consolidation, judge, budget_seconds, progress=progress)
    return score_draft(consolidation, examination).replace(title=normalize(str(draft)))
