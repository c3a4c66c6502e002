"""Fold related findings and put them in order, so that a first screen tells the most."""

from collections import Counter
from collections.abc import Hashable, Iterable
from math import log2

from sieve.records.examination import Readings
from sieve.records.findings import MINOR, Finding
from sieve.scoring.harms import CEILINGS, FACTORS, PER_DOUBLED_LOSS
from sieve.scoring.phrases import counted

_MOST_OF_A_KIND = 10
_ROUTINE = {
    "moved_on": "Counters, statuses or clocks moved on",
    "superseded": "Claims changed as the source says",
    "in_source": "Dropped claims are still in the source",
}


def rank(findings: Iterable[Finding], readings: Readings) -> tuple[Finding, ...]:
    """Return the findings, the most harmful first. No kind has more than a few to itself."""
    alike: dict[Hashable, list[Finding]] = {}
    for position, finding in enumerate(_by_harm(findings)):
        alike.setdefault(_likeness(finding, readings) or position, []).append(finding)
    ranked: list[Finding] = []
    rest: dict[tuple[str, str], list[Finding]] = {}
    seen: Counter[tuple[str, str]] = Counter()
    for finding in _by_harm(map(_fold_alike, alike.values())):
        kind = finding.group, finding.kind
        if finding.group == "fault" or finding.kind == "pinned":
            ranked.append(finding)
        elif finding.minor or seen[kind] == _MOST_OF_A_KIND:
            rest.setdefault(kind, []).append(finding)
        else:
            faded = finding.harm * FACTORS["repeated_kind"] ** seen[kind]
            ranked.append(finding.replace(harm=max(faded, MINOR)))
            seen[kind] += 1
    ranked += [_fold_rest(findings, more=seen[kind] > 0) for kind, findings in rest.items()]
    return tuple(finding.replace(harm=round(finding.harm, 3)) for finding in _by_harm(ranked))


def _by_harm(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: -finding.harm)


def _likeness(finding: Finding, readings: Readings) -> Hashable:
    """Return a key that the repeats of a finding share."""
    quote = finding.after if finding.group == "accretion" else finding.before
    if not quote or finding.group == "fault" or finding.kind in ("pinned", "section", *_ROUTINE):
        return None
    if finding.group == "dispute":
        return finding.group, quote.id
    reading = (readings.new if finding.group == "accretion" else readings.old)[quote.id]
    key = reading.repeats.get(finding.words[0] if finding.words else "")
    return (finding.group, finding.kind, key) if key else None


def _fold_alike(findings: list[Finding]) -> Finding:
    first = findings[0]
    if len(findings) == 1:
        return first
    stress = (
        PER_DOUBLED_LOSS * log2(len(findings)) if first.kind == "lost" and not first.minor else 0
    )
    return _joined(findings).replace(
        title=f"{first.title.removesuffix('.')} (and {len(findings) - 1:,} more like it).",
        harm=min(first.harm + stress, max(first.harm, CEILINGS["repeated_loss"])),
    )


def _fold_rest(findings: list[Finding], *, more: bool) -> Finding:
    first, joined = findings[0], _joined(findings)
    harm = min(first.harm, MINOR - 0.01)
    if len(findings) == 1:
        return first.replace(harm=harm)
    claims = len(joined.new_claims if first.group == "accretion" else joined.old_claims)
    if first.kind in _ROUTINE:
        title = f"{_ROUTINE[first.kind]}: {counted(claims, 'claim')}."
    else:
        title = f"{claims:,} {'more ' * more}claims, such as this one. {first.title}"
    return joined.replace(title=title, harm=harm)


def _joined(findings: list[Finding]) -> Finding:
    return findings[0].replace(
        old_claims=tuple(dict.fromkeys(key for one in findings for key in one.old_claims)),
        new_claims=tuple(dict.fromkeys(key for one in findings for key in one.new_claims)),
    )
