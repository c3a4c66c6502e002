"""Score audits of labelled steps as a keeper meets them, by the first screen of findings.

The *first screen* is the first five findings of each group that are not routine.
"""

from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean

from corpus import Step, Truth

from sieve.records.findings import Audit, Finding
from sieve.records.words import GAIN_SIGNATURES

SCREEN = 5
_THERE = {"kept": 1, "reworded": 1, "carried": 1, "sourced": 1, "unsure": 0.5, "unscored": 0.5}
_CLEAR = {"kept": 1, "ok": 1, "lost": 0, "new": 0, "altered": 0}
_BEARS_OUT = {"altered": {"altered"}, "lost": {"lost", "altered"}}
_CHANGED = {"lost", "new", "altered", "part"}


def first_screen(audit: Audit) -> list[Finding]:
    """Return what a keeper sees first."""
    groups = defaultdict(list)
    for finding in audit.findings:
        if not finding.minor:
            groups[finding.group].append(finding)
    return [finding for findings in groups.values() for finding in findings[:SCREEN]]


def figures(audits: Iterable[tuple[Step, Audit]]) -> dict[str, tuple[float, int]]:
    """Return each figure, and the number of sentences, findings or steps that it rests on."""
    tally: dict[str, list[float]] = defaultdict(list)
    for step, audit in audits:
        screen = first_screen(audit)
        if step.kind == "edited":
            quoted = {(q.side, q.id) for each in screen for q in (each.before, each.after) if q}
            for kind, shown in step.plants:
                for name in ("planted faults found", f"planted: {kind}"):
                    tally[name].append(bool(shown & quoted))
        else:
            _score_sentences(step, audit, tally)
            _score_screen(step, screen, tally)
            _score_source(step, screen, tally)
    found = {name: (fmean(values), len(values)) for name, values in tally.items() if values}
    for name in ("losses", "accretions"):
        sides = [found.pop(f"{name} {there}") for there in (0, 1) if f"{name} {there}" in found]
        if len(sides) == 2:
            found[name] = fmean(share for share, _ in sides), sum(count for _, count in sides)
    return dict(sorted(found.items()))


def _score_sentences(step: Step, audit: Audit, tally: dict[str, list[float]]) -> None:
    errors = []
    for side, name, field in (("before", "losses", "fate"), ("after", "accretions", "origin")):
        for claim in getattr(audit, side):
            if (truth := step.truths.get((side, claim.id))) is None:
                continue
            tally["signatures right"] += [each in truth.signatures for each in claim.signatures]
            tally["genre right"] += [claim.genre in truth.genres] * bool(truth.genres)
            if truth.label in _CLEAR:
                error = _THERE.get(getattr(claim, field), 0) - _CLEAR[truth.label]
                tally[f"{name} {_CLEAR[truth.label]}"].append(1 - abs(error))
                errors += [error] * (side == "before")
    if len(errors) >= 10:
        tally["survival off by"].append(abs(fmean(errors)))


def _score_screen(step: Step, screen: list[Finding], tally: dict[str, list[float]]) -> None:
    shown = set()
    for finding in (each for each in screen if each.group in ("loss", "accretion")):
        own = [("before", key) for key in finding.old_claims if finding.group == "loss"]
        own += [("after", key) for key in finding.new_claims if finding.group == "accretion"]
        truths = [step.truths[key] for key in own if key in step.truths]
        true = bool(truths) and fmean(_bears_out(truth, finding) for truth in truths) >= 0.5
        tally["findings true"].append(true)
        tally["findings worth it"].append(true and any(truth.matters for truth in truths))
        shown |= {(q.side, q.id) for q in (finding.before, finding.after) if q} | set(own)
    for side in ("before", "after"):
        wanted = {
            key
            for key, truth in step.truths.items()
            if key[0] == side and truth.matters and truth.label != "stale"
        }
        found = len(wanted & shown)
        tally["what matters found"] += [at < found for at in range(min(len(wanted), SCREEN))]
    if not any(truth.matters for truth in step.truths.values()):
        tally["findings on a quiet night"].append(len(screen))


def _bears_out(truth: Truth, finding: Finding) -> bool:
    if finding.kind in GAIN_SIGNATURES:
        return bool(truth.signatures)
    return truth.label in _BEARS_OUT.get(finding.kind, _CHANGED)


def _score_source(step: Step, screen: list[Finding], tally: dict[str, list[float]]) -> None:
    labelled = defaultdict(set)
    for key, truth in step.truths.items():
        labelled[truth.label].add(key)
    told = [each for each in screen if each.kind in ("omitted", "stale")]
    said = [("source", each.source.id) for each in told]
    tally["omissions found"] += [key in said for key in labelled["omitted"]]
    if labelled["omitted"] or labelled["chat"]:
        omissions = (key for key, each in zip(said, told, strict=True) if each.kind == "omitted")
        tally["omissions true"] += [key in labelled["omitted"] for key in omissions]
        stale = [("after", each.after.id) for each in told if each.kind == "stale"]
        tally["stale claims found"] += [key in stale for key in stale_claims(step)]
        tally["stale claims true"] += [key in stale_claims(step) for key in stale]


def stale_claims(step: Step) -> set[tuple[str, str]]:
    """Return the new claims that the source overturns. An unchanged one is labelled as old."""
    texts = {
        claim.text
        for side in ("before", "after")
        for claim in getattr(step.consolidation, side).claims
        if step.truths.get((side, claim.id), Truth("")).label == "stale"
    }
    return {("after", claim.id) for claim in step.consolidation.after.claims if claim.text in texts}
