"""The claims that a consolidation lost, as Markdown for a keeper to put back."""

import re
from itertools import groupby, pairwise

from sieve.records.findings import Audit, OldClaim
from sieve.records.templates import render
from sieve.reports.marks import one_line

_FOLLOWING_REASON = re.compile(
    r"\W*(why|reason|rationale|because|otherwise|(this|that) (is because|is why|way|keeps|avoids|"
    r"prevents|ensures)|so that)\b",
    re.IGNORECASE,
)


def restore(audit: Audit) -> str:
    """Return the old words of all that was lost, altered or cut short, under their headings."""
    claims = _with_reasons([claim for claim in audit.before if claim.counted or _is_harmed(claim)])
    several_files = len({claim.path for claim in audit.before}) > 1
    sections = groupby(
        claims, lambda claim: " > ".join(filter(None, (claim.path * several_files, claim.context)))
    )
    return render(
        "reports/restore.md",
        sections=[(one_line(name), list(map(_entry, under))) for name, under in sections],
        undecided=sum(audit.survival.fates.get(fate, 0) for fate in ("unsure", "unscored")),
    )


def _is_harmed(claim: OldClaim) -> bool:
    harmed = claim.fate in ("lost", "altered") or claim.partial or bool(claim.signatures)
    return claim.weighs and harmed


def _with_reasons(claims: list[OldClaim]) -> list[OldClaim]:
    """Keep a claim and the reason that follows it together, whichever of the two was lost."""
    wanted = {claim.id for claim in claims if _is_harmed(claim)}
    for claim, following in pairwise(claims):
        together = (claim.path, claim.context) == (following.path, following.context)
        pair = {claim.id, following.id}
        if together and _FOLLOWING_REASON.match(following.text) and pair & wanted:
            wanted |= pair
    return [claim for claim in claims if claim.id in wanted]


def _entry(claim: OldClaim) -> tuple[str, str]:
    """Return a claim's words and a note on its fate. No word of the memory goes into the note."""
    notes = [str(claim.fate), *(f"without its {kind}" for kind in claim.signatures)]
    marks = {
        "in part": claim.partial and not claim.signatures,
        "declared": claim.declared,
        "still in the source": claim.in_source,
        "still stored": claim.unloaded,
        f"was on line {claim.line}": claim.line is not None,
    }
    speaker = f"{claim.speaker}: " if claim.speaker else ""
    return one_line(speaker + claim.text), ", ".join(notes + [m for m in marks if marks[m]])
