"""Judge what was appended to a memory while its round stood, before it counts as the record.

The household does this itself, as `diff` would, so that an alarm need not wait for a rewrite.
"""

import zlib
from contextlib import suppress

from sieve.judging.examine import examine
from sieve.judging.judges import ensure_available, open_judge
from sieve.judging.scope import Scope
from sieve.memory.read import read_text
from sieve.prereg.protocols import latest_date
from sieve.records.errors import SieveError
from sieve.records.judging import Judge
from sieve.records.memory import Consolidation, Snapshot
from sieve.records.rounds import AppendAudit
from sieve.records.sealed import Blob
from sieve.rounds.report import source_caveats
from sieve.rounds.round import Round
from sieve.scoring.audit import score
from sieve.system.console import Progress

_NO_RECORD = "(Empty.)"


def audit_appends(audited: Round, progress: Progress) -> AppendAudit:
    """Judge all that is unjudged against the memory and source ahead of it."""
    records, last = audited.records, audited.state.unjudged[-1]
    step = Consolidation(
        before=_all_loaded(records.memory_at(audited.state.judged_through)),
        after=_all_loaded(records.memory_at(last.seq)),
        source=records.source_at(last.seq),
        present=records.setting.present,
        date=latest_date(last.time),
    )
    if not step.before.claims and not Scope.of(step).source:  # A judge needs some text to read.
        step = step.replace(source=read_text(_NO_RECORD).replace(gaps=True))
    budget = records.protocol.judge.budget_seconds
    # What the source holds and an append lacks may yet be consolidated, so is no omission.
    judge = _judge(audited)
    examination = examine(step, judge, budget_seconds=budget, omissions=False, progress=progress)
    audit = score(step, examination)
    return AppendAudit(
        time=last.time,
        after=tuple(claim for claim in audit.after if claim.id not in examination.unchanged.after),
        findings=audit.findings,
        judge=audit.judge,
        record_complete=audit.record_complete,
        caveats=(*audit.caveats, *source_caveats(last.body.source)),
    )


def packed(audit: AppendAudit) -> Blob:
    """Compress an audit, which quotes each claim several times, for `RoundRecords.appends`."""
    return Blob.of(zlib.compress(audit.model_dump_json(exclude_defaults=True).encode()))


def _all_loaded(memory: Snapshot) -> Snapshot:
    """What is stored but not loaded is in the record too, so it must be judged as well."""
    claims = (claim if claim.loaded else claim.replace(loaded=True) for claim in memory.claims)
    return memory.replace(claims=tuple(claims))


def _judge(audited: Round) -> Judge:
    """Return the round's first machine, or word matching if there is none on this side."""
    for name in audited.records.protocol.judge.machines:
        if audited.household.settings.adjudicator is None:
            return open_judge(name)
        if name.partition(":")[0] in ("sheet", "mcp"):
            continue  # Whoever answers is at the adjudicator.
        with suppress(SieveError):  # Its models or keys may be at the adjudicator alone.
            ensure_available(judge := open_judge(name))
            return judge
    return open_judge("lexical")
