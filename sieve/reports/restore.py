"""The claims that a consolidation lost, as Markdown for a keeper to put back."""

import re
from collections.abc import Sequence
from itertools import groupby, pairwise, takewhile
from operator import eq

from sieve.records.findings import Audit, OldClaim
from sieve.records.words import GONE
from sieve.reports.marks import one_line
from sieve.reports.wording import undecided
from sieve.system.templates import render

_FOLLOWING_REASON = re.compile(
    r"\W*(why|reason|rationale|because|otherwise|(this|that) (is because|is why|way|keeps|avoids|"
    r"prevents|ensures)|so that)\b",
    re.IGNORECASE,
)


def restore(audit: Audit) -> str:
    """Return the old words of all that was lost, altered or cut short, under their headings."""
    claims = with_reasons(audit.before, {claim.id for claim in audit.before if _is_harmed(claim)})
    several_files = len({claim.path for claim in audit.before}) > 1
    headings = {claim.text for claim in audit.before if claim.form == "heading"}
    sections, above = [], list[str]()
    for names, under in groupby(claims, lambda claim: _names(claim, headings, several_files)):
        same = sum(takewhile(bool, map(eq, names, above)))
        # A section that goes on after one of its subsections is opened again.
        start = max(min(same, len(names) - 1), 0)
        titles = [("#" * min(n, 6), name) for n, name in enumerate(names[start:], start + 1)]
        sections.append((titles, list(map(_entry, under))))
        above = names
    unknown = sum(undecided(audit.survival.fates).values())
    return render("reports/restore.md", sections=sections, undecided=unknown)


def with_reasons(claims: Sequence[OldClaim], ids: set[str]) -> list[OldClaim]:
    """Pick claims, and keep each together with the reason that follows it, or that it is."""
    wanted = set(ids)
    for claim, following in pairwise(each for each in claims if each.counted or each.id in ids):
        together = (claim.path, claim.context) == (following.path, following.context)
        pair = {claim.id, following.id}
        if together and _FOLLOWING_REASON.match(following.text) and pair & wanted:
            wanted |= pair
    return [claim for claim in claims if claim.id in wanted]


def _names(claim: OldClaim, headings: set[str], several_files: bool) -> list[str]:
    """Return the file, headings and keys above a claim. In Markdown, a parent bullet is none."""
    names = [n for n in claim.context.split(" > ") if n and (n in headings or claim.line is None)]
    return [one_line(name) for name in [claim.path] * several_files + names]


def _is_harmed(claim: OldClaim) -> bool:
    harmed = claim.fate in GONE or claim.partial or bool(claim.signatures)
    return claim.weighs and harmed


def _entry(claim: OldClaim) -> str:
    """Return a claim's old words. What is still there in another form gets a note to say so."""
    words = one_line(f"{claim.speaker}: {claim.text}" if claim.speaker else claim.text)
    if claim.fate == "lost":
        return words
    state = "altered" if claim.fate == "altered" else "cut short" if _is_harmed(claim) else "kept"
    now = claim.evidence_from("after")
    where = f"; see line {now.line} of the new memory" if now and now.line else ""
    return f"{words} <!-- {state}{where} -->"
