"""Audits without a round: a consolidation that has happened, or a draft against its archive."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path

from sieve.audit.accepted import Accepted
from sieve.judging.examine import examine
from sieve.judging.judges import open_judge
from sieve.judging.lexical import LexicalJudge
from sieve.judging.pairs import always_moving
from sieve.judging.scope import Scope, find_unchanged
from sieve.memory.draft import merge
from sieve.memory.lists import Texts, is_path, read_source_texts, read_texts
from sieve.memory.read import read_pair
from sieve.memory.versions import read_commit_source, read_earlier, read_step
from sieve.records.errors import InputError
from sieve.records.examination import Examination
from sieve.records.findings import Audit, Check, Diff
from sieve.records.judging import Judge
from sieve.records.memory import Consolidation, Snapshot
from sieve.scoring.audit import score, score_draft
from sieve.scoring.gate import FOR_CHECK, Gate
from sieve.scoring.phrases import counted, quoted
from sieve.system.console import Progress, silent
from sieve.system.decoding import normalize

DEFAULT_BUDGET_SECONDS = 30
ASSURED_CLAIMS = 800
"""So many changed claims are judged before the default budget starts, however slow the machine."""
_LARGE_FROM = 300
"""The number of changed claims from which a keeper would be left waiting."""
_LOOK_BACK = 8
_SAMPLE = 200
_MOST_LINES = 4


def diff(
    before: Texts,
    after: Texts | None = None,
    *,
    version: int | None = None,
    source: Texts = (),
    commit_source: bool = False,
    present: Sequence[str] = (),
    judge: Judge | str = "local",
    budget_seconds: float | None = None,
    pins: Sequence[str] = (),
    fail_on: str | Sequence[str] = (),
    accepted: str | Path | None = None,
    progress: Progress = silent,
    notice: Callable[[str], None] | None = None,
) -> Diff:
    """Audit the step from one memory to another, or the step into a version of one memory.

    A memory or a source is a path, or a list of strings or of messages. The result has `passed`
    unless a pin breaks or something in `fail_on` appears that is not in the `accepted` file.
    `budget_seconds` limits the judging: None stands for the default, and `math.inf` for no limit.
    Before a large change is judged, `notice` is given the lines of a first look at it.
    """
    judge, gate = as_judge(judge), Gate.parse(_listed(fail_on))
    known = Accepted.read(Path(accepted)) if accepted else Accepted()
    step = read_consolidation(before, after, version, commit_source=commit_source)
    found = diff_of(
        given(step, source, _listed(present), keep_source=commit_source),
        judge,
        title=title_of(before, after, version),
        budget_seconds=budget_seconds,
        pins=_listed(pins),
        progress=progress,
        notice=notice,
    )
    return known.shown(found).replace(failures=_failures(gate, known.gated(found)))


def read_consolidation(
    before: Texts, after: Texts | None, version: int | None, *, commit_source: bool
) -> Consolidation:
    """Read two memories, or a step in the history of one, with its commit's other changes."""
    if not is_path(before) or not (after is None or is_path(after)):
        if after is None or version is not None or commit_source:
            raise InputError("A list has no history.", hint="Give the old memory and the new.")
        return Consolidation(before=read_texts(before), after=read_texts(after))
    step = _read(before, after, version)
    if not commit_source:
        return step
    if after is not None:
        raise InputError(
            "--commit-source is for a step in the history of one memory, but two were given.",
            hint="Leave out the second memory, or use --source.",
        )
    return step.replace(source=read_commit_source(before, version))


def given(
    step: Consolidation, source: Texts, present: Sequence[str], *, keep_source: bool
) -> Consolidation:
    """Add who was present, and a source, which takes the place of the step's own unless kept."""
    if read := read_source_texts(source):
        parts = [step.source] if keep_source and step.source else []
        step = step.replace(source=merge([*parts, read], is_source=True) if parts else read)
    return step.replace(present=tuple(dict.fromkeys((*step.present, *present))))


def title_of(before: Texts, after: Texts | None, version: int | None) -> str:
    """Name what is compared."""
    step = f"version {version}" if version else "last version"
    return normalize(f"{before}, {step}" if after is None else f"{_name(before)} → {_name(after)}")


def diff_of(
    consolidation: Consolidation,
    judge: Judge,
    *,
    title: str,
    budget_seconds: float | None,
    pins: Sequence[str],
    progress: Progress,
    notice: Callable[[str], None] | None,
) -> Diff:
    """Audit a consolidation that has been read."""
    if notice:
        for line in _glance(consolidation):
            notice(line)
    found = audit(consolidation, judge, budget_seconds=budget_seconds, pins=pins, progress=progress)
    return Diff(**vars(found), title=title)


def audit(
    consolidation: Consolidation,
    judge: Judge,
    *,
    budget_seconds: float | None = None,
    pins: Sequence[str] = (),
    progress: Progress = silent,
) -> Audit:
    """Examine a consolidation and score it."""
    examination = examine_within(consolidation, judge, budget_seconds, pins=pins, progress=progress)
    return score(consolidation, examination)


def examine_within(
    consolidation: Consolidation,
    judge: Judge,
    budget_seconds: float | None,
    *,
    pins: Sequence[str] = (),
    omissions: bool = True,
    progress: Progress = silent,
) -> Examination:
    """Examine under a budget, or under the default one, which spares an ordinary memory."""
    seconds, assured = budget_seconds, 0
    if seconds is None:
        seconds, assured = DEFAULT_BUDGET_SECONDS, ASSURED_CLAIMS
    if not seconds >= 0:
        raise InputError(
            f"A budget cannot be {seconds}.", hint="Give seconds, or inf for no limit."
        )
    return examine(
        consolidation,
        judge,
        budget_seconds=seconds,
        assured=assured,
        omissions=omissions,
        pins=pins,
        progress=progress,
    )


def as_judge(judge: Judge | str) -> Judge:
    """Accept a judge or its name."""
    return open_judge(judge) if isinstance(judge, str) else judge


def check(
    draft: Texts,
    against: Texts,
    *,
    present: Sequence[str] = (),
    judge: Judge | str = "local",
    budget_seconds: float | None = None,
    fail_on: str | Sequence[str] = (),
    progress: Progress = silent,
) -> Check:
    """Judge each claim of a draft, and trace its numbers, dates, quotations and attributions.

    The texts and `fail_on` are as for `diff`.
    """
    judge, gate = as_judge(judge), Gate.parse(_listed(fail_on), FOR_CHECK)
    written, archive = read_texts(draft), read_source_texts(against)
    if not written.claims:
        raise InputError(f"The draft, {_name(draft)}, holds no claims.")
    if not (archive and archive.claims):
        raise InputError("The archive holds no claims.", hint="Check the paths after --against.")
    consolidation = Consolidation(
        before=Snapshot(format=archive.format),
        after=written,
        source=archive,
        present=_listed(present),
    )
    examination = examine_within(
        consolidation, judge, budget_seconds, omissions=False, progress=progress
    )
    found = score_draft(consolidation, examination)
    return found.replace(title=normalize(_name(draft)), failures=_failures(gate, found))


def _listed(words: str | Sequence[str]) -> tuple[str, ...]:
    return (words,) if isinstance(words, str) else tuple(words)


def _name(texts: Texts) -> str:
    return str(texts) if is_path(texts) else "a list"


def _failures(gate: Gate, found: Audit | Check) -> list[str]:
    """Quote all that fails a gate. A test runner shows the log whole, and cuts a repr short."""
    failures = gate.failures(found, each=True)
    for failure in failures if gate.triggers else ():
        logging.getLogger("sieve").warning(failure)
    return failures


def _read(before: str | Path, after: str | Path | None, version: int | None) -> Consolidation:
    if after is None:
        step = read_step(before, version)
        if any(claim.speaker for claim in step.before.claims) or not step.before.claims:
            return step
        return step.replace(moving=always_moving(read_earlier(before, version, _LOOK_BACK)))
    if version is not None:
        raise InputError(
            "--version picks a step in the history of one memory, but two memories were given.",
            hint="Leave out --version, or the second memory.",
        )
    old, new = read_pair(before, after)
    return Consolidation(before=old, after=new)


def _glance(consolidation: Consolidation) -> list[str]:
    """Describe a large change by words alone: sizes, faults, dropped sections and lost rules."""
    scope = Scope.of(consolidation)
    unchanged = find_unchanged(scope)
    changed = len(scope.old) - len(unchanged.before) + len(scope.new) - len(unchanged.after)
    if changed < _LARGE_FROM:
        return []
    examination = examine(
        consolidation, LexicalJudge(), budget_seconds=0, assured=_SAMPLE, omissions=False
    )
    audit = score(consolidation, examination)
    rules = {claim.id for claim in audit.before if claim.genre == "rule"}
    faults = [finding.title for finding in audit.findings if finding.group == "fault"]
    # A section's title ends in a tally of fates, which a sample cannot give.
    sections = [
        finding.title.rpartition(". ")[0] + "."
        for finding in audit.findings
        if finding.kind == "section"
    ]
    lost = [
        f"A rule seems lost: {quoted(finding.before.text, 110)}"
        for finding in audit.findings
        if finding.kind == "lost" and finding.before and finding.before.id in rules
    ]
    lines = [line for part in (faults, sections, lost) for line in part[:_MOST_LINES]]
    return [
        f"{audit.sizes.before:,} characters became {audit.sizes.after:,}, "
        f"and {counted(changed, 'claim')} changed." + " At a glance, by words alone:" * bool(lines),
        *(f"  {line}" for line in lines),
    ]
