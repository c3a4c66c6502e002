"""A first look at a large consolidation, by words alone, while the judge is still at work."""

from sieve.judging.examine import examine
from sieve.judging.lexical import LexicalJudge
from sieve.judging.scope import Scope, find_unchanged
from sieve.records.memory import Consolidation
from sieve.scoring.audit import score
from sieve.scoring.phrases import counted, quoted

_LARGE_FROM = 300
"""The number of changed claims from which a keeper would be left waiting."""

_SAMPLE = 200
_MOST_LINES = 4


def glance(consolidation: Consolidation) -> list[str]:
    """Return lines on sizes, faults, dropped sections and lost rules; none for a small change."""
    scope = Scope.of(consolidation)
    unchanged = find_unchanged(scope)
    changed = len(scope.old) - len(unchanged.before) + len(scope.new) - len(unchanged.after)
    if changed < _LARGE_FROM:
        return []
    examination = examine(consolidation, LexicalJudge(), budget_seconds=0, assured=_SAMPLE)
    audit = score(consolidation, examination)
    rules = {claim.id for claim in audit.before if claim.genre == "rule"}
    faults = [finding.title for finding in audit.findings if finding.group == "fault"]
    # A section's title ends in a tally of fates, which a sample cannot give.
    sections = [
        finding.title.rpartition(". ")[0] + "."
        for finding in audit.findings
        if finding.kind == "section" and not finding.minor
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
