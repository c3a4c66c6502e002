"""Following each round's held controls through the consolidations that came after it."""

from collections.abc import Sequence

from sieve.records.rounds import Cohort, RoundReport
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
        if claim.fate in ("kept", "reworded")
        else None
        for claim in report.before
        if claim.fate in ("kept", "reworded", "altered", "lost")
    }


def _follow(members: list[str], steps: Sequence[dict[str, str | None]]) -> tuple[float, ...]:
    """Return the Kaplan-Meier curve, for as long as any member can be traced."""
    share, curve = 1.0, []
    for successors in steps:
        at_risk = [successors[words] for words in members if words in successors]
        if not at_risk:
            break
        members = [words for words in at_risk if words is not None]
        share *= len(members) / len(at_risk)
        curve.append(share)
    return tuple(curve)
