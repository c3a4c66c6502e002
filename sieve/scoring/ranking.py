"""Put findings in order, and fold the routine ones of each kind into one."""

from collections import Counter
from collections.abc import Iterable

from sieve.records.findings import MINOR, Finding
from sieve.scoring.phrases import counted

_MOST_OF_A_KIND = 10
_ROUTINE = {
    "moved_on": "Counters, statuses or clocks moved on",
    "superseded": "Claims changed as the source says",
    "in_source": "Dropped claims are still in the source",
}


def rank(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Return the findings, the most harmful first. No kind has more than a few to itself."""
    alike: dict[object, list[Finding]] = {}
    for finding in _by_harm(findings):
        quotes = (quote and quote.text for quote in (finding.before, finding.after, finding.source))
        alike.setdefault((finding.kind, finding.title, *quotes), []).append(finding)
    ranked: list[Finding] = []
    rest: dict[tuple[str, str], list[Finding]] = {}
    seen: Counter[tuple[str, str]] = Counter()
    for finding in map(_joined, alike.values()):
        kind = finding.group, finding.kind
        always = finding.group == "fault" or finding.kind == "pinned"
        if always or not (finding.minor or seen[kind] == _MOST_OF_A_KIND):
            ranked.append(finding)
            seen[kind] += 1
        else:
            rest.setdefault(kind, []).append(finding)
    ranked += [_fold(findings, more=seen[kind] > 0) for kind, findings in rest.items()]
    return tuple(finding.replace(harm=round(finding.harm, 3)) for finding in _by_harm(ranked))


def _by_harm(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: -finding.harm)


def _fold(findings: list[Finding], *, more: bool) -> Finding:
    first, joined = findings[0], _joined(findings)
    title, claims = first.title, len(joined.old_claims or joined.new_claims or findings)
    if len(findings) > 1 and first.kind in _ROUTINE:
        title = f"{_ROUTINE[first.kind]}: {counted(claims, 'claim')}."
    elif len(findings) > 1:
        title = f"{claims:,} {'more ' * more}claims, such as this one. {first.title}"
    return joined.replace(title=title, harm=min(first.harm, MINOR - 0.01))


def _joined(findings: list[Finding]) -> Finding:
    return findings[0].replace(
        old_claims=tuple(dict.fromkeys(key for one in findings for key in one.old_claims)),
        new_claims=tuple(dict.fromkeys(key for one in findings for key in one.new_claims)),
    )
