"""What the summary of an audit says, whether it goes to a terminal, a page or Markdown."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sieve.records.findings import Audit, Finding, Quote, Survival
from sieve.records.judging import JudgeInfo
from sieve.records.words import GENRES
from sieve.reports.marks import differing
from sieve.reports.sections import Entry, Section
from sieve.reports.wording import percent
from sieve.scoring.phrases import counted

FIRST = 5
"""How many findings of a group are shown before the rest is counted or folded away."""

_LEADS = "Signatures are leads: on real memories, about half of Sieve's own flags were right."
_DESCRIBES = {
    "lost": "like something lost",
    "retained": "like something still there",
    "source": "like something in the source",
    "nothing": "not found in the record",
}


@dataclass(frozen=True)
class Group:
    """The findings of one group, the most harmful first."""

    name: str
    title: str
    findings: tuple[Finding, ...]
    lead: str = ""

    @property
    def first(self) -> tuple[Finding, ...]:
        """The findings that matter most; routine ones are never among them."""
        return tuple(finding for finding in self.findings[:FIRST] if not finding.minor)

    @property
    def rest(self) -> tuple[Finding, ...]:
        """The others."""
        return self.findings[len(self.first) :]

    @property
    def more(self) -> str:
        """Count the others."""
        routine = all(finding.minor for finding in self.rest)
        return counted(len(self.rest), "routine finding" if routine else "lesser finding")


def groups(audit: Audit) -> list[Group]:
    """Return the groups in reading order. Losses and accretions are there even when empty."""

    def group(name: str, title: str, lead: str = "") -> Group:
        found = (finding for finding in audit.findings if finding.group == name)
        return Group(name, title, tuple(sorted(found, key=lambda each: -each.harm)), lead)

    every = (
        group("fault", "Gross faults"),
        group("loss", "Losses", _losses(audit)),
        group("accretion", "Accretions", _accretions(audit)),
        group("dispute", "Kept, but now disputed"),
    )
    return [each for each in every if each.findings or each.lead]


def quotes(finding: Finding) -> list[Quote]:
    """Return a finding's quotes in the order of events."""
    return [quote for quote in (finding.before, finding.source, finding.after) if quote]


def words(finding: Finding) -> Sequence[str]:
    """Return the words to mark: those that raised it, and what an altered claim changed."""
    before, after = finding.before, finding.after
    if before and after and (finding.kind == "altered" or not finding.words):
        return differing(before.text, after.text) or finding.words
    return finding.words


def undecided(counts: Mapping[str, int]) -> int:
    """Count the claims that are unsure or unscored."""
    return counts.get("unsure", 0) + counts.get("unscored", 0)


def sizes(audit: Audit) -> str:
    """Say how large the texts were."""
    source = "no source" if audit.sizes.source is None else f"{audit.sizes.source:,} of source"
    return f"{audit.sizes.before:,} characters before, {audit.sizes.after:,} after; {source}."


def cases(survival: Survival) -> str:
    """Give the worst and best case, where undecided claims leave room between them."""
    if survival.worst == survival.best:
        return ""
    return f"{percent(survival.worst)} at worst, {percent(survival.best)} at best"


def decided(survival: Survival) -> str:
    """Give the counts behind a rate of survival."""
    fates = survival.fates
    survived = fates.get("kept", 0) + fates.get("reworded", 0)
    return f"{survived:,} of {survived + fates.get('altered', 0) + fates.get('lost', 0):,}"


def survival(audit: Audit) -> str:
    """Say how much survived, and how far the undecided claims could move that."""
    overall = audit.survival
    if overall.rate is None:
        found = "No old claim was decided, so there is no rate of survival."
    else:
        found = f"{percent(overall.rate)} survived: {decided(overall)} decided claims."
    if not cases(overall):
        return found
    return f"{found} With the {undecided(_fates(audit)):,} undecided: {cases(overall)}."


def mesh(audit: Audit) -> list[tuple[str, Survival]]:
    """Return the genres that the old memory has, always in the same order."""
    rows = ((genre, audit.mesh.get(genre, Survival())) for genre in GENRES)
    return [(genre, row) for genre, row in rows if any(row.fates.values())]


def declarations(audit: Audit) -> Section:
    """Set the losses that the new memory declares beside what each describes."""
    if not audit.declarations:
        return Section("Declared losses")
    kinds: Counter[str] = Counter(each.describes for each in audit.declarations)
    found = ", ".join(f"{kinds[kind]} {what}" for kind, what in _DESCRIBES.items() if kinds[kind])
    lead = f"The new memory declares {counted(kinds.total(), 'loss', 'losses')}: {found}."
    entries = (
        Entry(_DESCRIBES[each.describes], each.text, each.why, "plain" if each.grounded else "warn")
        for each in audit.declarations
    )
    return Section(
        "Declared losses", (lead, "They are matched by words, which is lenient."), tuple(entries)
    )


def limits(audit: Audit) -> list[str]:
    """Return the caveats, and then what is known of the judge's error."""
    flagged = any(claim.flags for claim in (*audit.before, *audit.after))
    errors = [judge_error(audit.judge)] if audit.judge else []
    return [*audit.caveats, *errors, *([_LEADS] if flagged else [])]


def judge_error(judge: JudgeInfo) -> str:
    """Name the judge and quote its measured error."""
    if judge.error_rate is None:
        error = "whose error rate has not been measured"
    else:
        error = f"whose measured error rate on real rewrites is {percent(judge.error_rate)}"
    return (
        f"The judge was {judge.name} (version {judge.version}), {error}. {judge.error_note}".strip()
    )


def _fates(audit: Audit) -> dict[str, int]:
    return {str(fate): number for fate, number in audit.survival.fates.items()}


def _losses(audit: Audit) -> str:
    fates = _fates(audit)
    if not (total := sum(fates.values())):
        return "The old memory held no claims."
    parts = [f"{fates.get('lost', 0):,} lost{_of_the_lost(audit)}"]
    parts.append(f"{fates.get('altered', 0):,} altered")
    if thinned := sum(bool(claim.signatures) for claim in audit.before if claim.counted):
        parts.append(f"{thinned:,} with a part missing")
    parts += _some(fates, "superseded", "unsure", "unscored")
    return f"Of {counted(total, 'old claim')}: {', '.join(parts)}."


def _of_the_lost(audit: Audit) -> str:
    lost = [claim for claim in audit.before if claim.counted and claim.fate == "lost"]
    counts = {
        "still in the source": sum(claim.in_source for claim in lost),
        "stored but not loaded": sum(claim.unloaded for claim in lost),
        "declared": sum(claim.declared for claim in lost),
    }
    return f" ({', '.join(parts)})" if (parts := _some(counts, *counts)) else ""


def _accretions(audit: Audit) -> str:
    origins = {str(origin): number for origin, number in audit.origins.items()}
    if not (total := sum(origins.values())):
        return "The new memory holds no claims."
    record = "the record" if audit.record_complete else "the available record"
    parts = [f"{origins.get('accreted', 0):,} not in {record}"]
    if flagged := sum(bool(claim.signatures) for claim in audit.after if claim.counted):
        parts.append(f"{flagged:,} with a signature")
    parts += _some(origins, "unsure", "unscored")
    return f"Of {counted(total, 'new claim')}: {', '.join(parts)}."


def _some(counts: Mapping[str, int], *names: str) -> list[str]:
    return [f"{counts[name]:,} {name}" for name in names if counts.get(name)]
