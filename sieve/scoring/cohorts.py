"""Follow each round's held controls through the consolidations that came after it."""

from collections import Counter
from collections.abc import Sequence

from sieve.records.rounds import Cohort, RoundReport
from sieve.records.words import GONE, SURVIVED
from sieve.scoring.intervals import kaplan_meier
from sieve.text.sentences import wording


def cohorts(reports: Sequence[RoundReport]) -> tuple[Cohort, ...]:
    """Return a cohort for each of a being's successive scored rounds that drew from its memory."""
    steps = [_successors(report) for report in reports]
    found = []
    for position, report in enumerate(reports):
        members = [
            wording(each.control.passage.text)
            for each in report.controls
            if (each.control.kind, each.control.side) == ("held", "before")
            and not each.control.exposed
        ]
        if surviving := _follow(members, steps[position:]):
            exposed = report.assurance.probes != "none"
            found.append(
                Cohort(round=report.round, size=len(members), exposed=exposed, surviving=surviving)
            )
    return tuple(found)


def _successors(report: RoundReport) -> dict[str, str | None]:
    """Map each decided claim's words to the words it goes on in, or to None if it is gone."""
    after = {claim.id: wording(claim.text) for claim in report.after}
    return {
        wording(claim.text): after.get(claim.counterpart or "", "")
        if claim.fate in SURVIVED
        else None
        for claim in report.before
        if claim.fate in (*SURVIVED, *GONE)
    }


def _follow(members: list[str], steps: Sequence[dict[str, str | None]]) -> tuple[float, ...]:
    """Return the Kaplan-Meier curve, for as long as any member can be traced."""
    spans = Counter(_span(words, steps) for words in members)
    shares, curve = kaplan_meier(spans), [1.0]
    for step in range(1, max(shares, default=0) + 1):
        curve.append(shares.get(step, curve[-1]))
    return tuple(curve[1:])


def _span(words: str, steps: Sequence[dict[str, str | None]]) -> tuple[int, bool]:
    """Return through how many steps a claim can be traced, and whether the last one ended it."""
    for step, successors in enumerate(steps):
        if words not in successors:
            return step, False
        if (following := successors[words]) is None:
            return step + 1, True
        words = following
    return len(steps), False
