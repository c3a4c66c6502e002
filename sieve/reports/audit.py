"""The report of one audit: its findings, its survival by genre, and the two memories.

A round's report is built around the same parts.
"""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from sieve.records.findings import Audit, Diff, Finding, NewClaim, OldClaim, Quote, Survival
from sieve.records.words import FATES, GENRES, GONE, ORIGINS, SIGNATURES, SURVIVED
from sieve.reports.layout import (
    Bullet,
    Screen,
    Section,
    line,
    markdown_page,
    numbered,
    page,
    quotations,
    titled,
)
from sieve.reports.marks import differing
from sieve.reports.wording import EXPLORATORY, heading, listed, percent, undecided, with_judge_error
from sieve.scoring.phrases import counted

_BAR = 16
_FIRST = 5
"""How many findings of a group are shown before the rest is counted or folded away."""

_DESCRIBES = {
    "lost": "like something lost",
    "retained": "like something still there",
    "source": "like something in the source",
    "nothing": "not found in the record",
}
_UNREMARKABLE = {*SURVIVED, "superseded", "carried", "sourced", "moved on"}
_THIS_MODULE = sys.modules[__name__]
"""Templates call its public functions for their words."""


@dataclass(frozen=True)
class FindingGroup:
    """The findings of one group, the most harmful first."""

    name: str
    title: str
    findings: tuple[Finding, ...]
    lead: str = ""

    @property
    def first(self) -> tuple[Finding, ...]:
        """The findings that matter most; routine ones are never among them."""
        return tuple(finding for finding in self.findings[:_FIRST] if not finding.minor)

    @property
    def rest(self) -> tuple[Finding, ...]:
        """The findings that are only counted, or folded away."""
        return self.findings[len(self.first) :]

    @property
    def more(self) -> str:
        """Say how many findings are in `rest`."""
        routine = all(finding.minor for finding in self.rest)
        return counted(len(self.rest), "routine finding" if routine else "lesser finding")


@dataclass(frozen=True)
class ClaimRow:
    """A judged claim on the page."""

    claim: OldClaim | NewClaim
    anchor: str
    counterpart: str | None
    """The anchor of the claim that it pairs with."""
    tags: tuple[str, ...]
    """Its fate or origin, its signatures, and whatever else it can be filtered by."""
    source: Quote | None

    @property
    def flagged(self) -> bool:
        """Whether a keeper might want to look at it."""
        return not _UNREMARKABLE.issuperset(self.tags)


class Memories:
    """Both memories' claims, with anchors made from positions and never from users' text.

    A heading is in no count. It stands above its claims, and has a row only if a finding names it.
    """

    def __init__(self, audit: Audit) -> None:
        named = {key for finding in audit.findings for key in _named(finding)}
        sides: dict[str, Sequence[OldClaim | NewClaim]]
        sides = {"before": audit.before, "after": audit.after}
        shown = {
            (side, claim.id): (f"{side}-{number}", claim)
            for side, claims in sides.items()
            for number, claim in enumerate(claims, 1)
            if claim.counted or claim.form != "heading" or (side, claim.id) in named
        }
        self._anchors = {key: anchor for key, (anchor, _) in shown.items()}
        self._texts = {key: claim.text for key, (_, claim) in shown.items()}
        disputes = (finding for finding in audit.findings if finding.group == "dispute")
        self._disputed = {key for finding in disputes for key in _claims_of(finding)}
        self.before, self.after = (
            [self._row(claim, side, other) for (of, _), (_, claim) in shown.items() if of == side]
            for side, other in (("before", "after"), ("after", "before"))
        )

    def anchor(self, quote: Quote) -> str | None:
        """Return where a quoted claim stands on the page; the source is not on it."""
        key = (quote.side, quote.id)
        return self._anchors[key] if self._texts.get(key) == quote.text else None

    def folded(self, finding: Finding) -> list[str]:
        """Return the anchors of all a finding's claims, if it has more than it quotes."""
        anchors = [self._anchors[key] for key in _claims_of(finding) if key in self._anchors]
        return anchors if {*anchors} - {*map(self.anchor, quotes(finding))} else []

    def filters(self) -> dict[str, str]:
        """Return each tag that occurs, in the vocabulary's order, with its count on each side."""
        return self._counts(lambda row: row.tags, (*FATES, *ORIGINS, *SIGNATURES))

    def genres(self) -> dict[str, str]:
        """Return each genre that occurs, with its count on each side."""
        return self._counts(lambda row: (row.claim.genre,), GENRES)

    @staticmethod
    def sections(rows: Sequence[ClaimRow]) -> Iterator[tuple[str, str, list[ClaimRow]]]:
        """Group rows by their place; yield a short title, the whole place, and the rows."""
        files = len({row.claim.path for row in rows}) > 1
        places = groupby(rows, lambda row: (row.claim.path if files else "", row.claim.context))
        for (path, context), group in places:
            title = ": ".join(filter(None, (path, heading(context))))
            yield title, f"{path} {context}".strip(), list(group)

    def _counts(
        self, words: Callable[[ClaimRow], Iterable[str]], order: Sequence[str]
    ) -> dict[str, str]:
        sides = [
            Counter(word for row in rows if row.claim.counted for word in words(row))
            for rows in (self.before, self.after)
        ]
        return {
            word: counts
            for word in (*order, *sides[0], *sides[1])
            if (counts := " + ".join(f"{side[word]:,}" for side in sides if side[word]))
        }

    def _row(self, claim: OldClaim | NewClaim, side: str, other: str) -> ClaimRow:
        disputed = ("disputed",) if (side, claim.id) in self._disputed else ()
        tags = (*_tags(claim), *disputed)
        sources = (q for q in claim.evidence if q.side == "source" and tags[0] != "carried")
        source = next(sources, None)
        counterpart = self._anchors.get((other, claim.counterpart or ""))
        return ClaimRow(claim, self._anchors[side, claim.id], counterpart, tags, source)


def terminal(audit: Audit) -> RenderableType:
    """Return the summary, whose length does not grow with the memory."""
    lead = line(_title(audit), "bold"), line(EXPLORATORY, "dim"), line(sizes(audit), "dim")
    return Screen(*lead, results(audit))


def html(audit: Audit, note: str = "") -> str:
    """Return the whole report as one page, with `note` at its top."""
    return as_page("reports/audit.html", audit, title=_title(audit), note=note)


def markdown(audit: Audit) -> str:
    """Return the summary as Markdown."""
    return markdown_page("reports/audit.md", audit=audit, title=_title(audit), summary=_THIS_MODULE)


def as_page(template: str, audit: Audit, **values: object) -> str:
    """Render `reports/audit.html`, or a template that extends it."""
    return page(template, audit=audit, memories=Memories(audit), summary=_THIS_MODULE, **values)


def results(audit: Audit) -> Group:
    """Return the worst findings, survival by genre and the limits, for a terminal."""
    rates = map(line, (survival(audit), *declarations(audit).lines))
    return Group(
        *map(_group, groups(audit)),
        titled("Survival", *rates, _mesh(audit)),
        Section("Limits", limits(audit)),
    )


def groups(audit: Audit) -> list[FindingGroup]:
    """Return the groups in reading order. Losses and accretions are there even when empty."""

    def group(name: str, title: str, lead: str = "") -> FindingGroup:
        found = (finding for finding in audit.findings if finding.group == name)
        return FindingGroup(name, title, tuple(sorted(found, key=lambda each: -each.harm)), lead)

    every = (
        group("fault", "Gross faults"),
        group("loss", "Losses", _losses(audit)),
        group("accretion", "Accretions", _accretions(audit)),
        group("omission", "Never taken up"),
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
    survived, gone = (sum(survival.fates.get(f, 0) for f in fates) for fates in (SURVIVED, GONE))
    return f"{survived:,} of {survived + gone:,}"


def survival(audit: Audit) -> str:
    """Say how much survived, and how far the undecided claims could move that."""
    overall = audit.survival
    if overall.rate is None:
        found = "No old claim was decided, so there is no rate of survival."
    else:
        found = f"{percent(overall.rate)} survived: {decided(overall)} decided claims."
    if not cases(overall):
        return found
    unknown = sum(undecided(overall.fates).values())
    return f"{found} With the {unknown:,} undecided: {cases(overall)}."


def mesh(audit: Audit) -> list[tuple[str, Survival]]:
    """Return the genres that the old memory has, always in the same order."""
    rows = ((genre, audit.mesh.get(genre, Survival())) for genre in GENRES)
    return [(genre, row) for genre, row in rows if any(row.fates.values())]


def declarations(audit: Audit) -> Section:
    """Set the losses that the new memory declares beside what each describes."""
    entries = [
        Bullet(_DESCRIBES[one.describes], one.text, one.why, "plain" if one.grounded else "warn")
        for one in audit.declarations
    ]
    found = listed({what: sum(e.label == what for e in entries) for what in _DESCRIBES.values()})
    lead = f"The new memory declares {counted(len(entries), 'loss', 'losses')}: {found}."
    lines = (lead, "They are matched by words, which is lenient.") if entries else ()
    return Section("Declared losses", lines, entries)


def limits(audit: Audit) -> list[str]:
    """Return the caveats, and then what is known of the judge's error."""
    return with_judge_error(audit.caveats, audit.judge)


def _title(audit: Audit) -> str:
    return (isinstance(audit, Diff) and audit.title) or "One consolidation"


def _group(group: FindingGroup) -> RenderableType:
    parts: list[RenderableType] = [line(group.lead)] if group.lead else []
    parts.append(numbered(map(_finding, group.first)))
    if group.rest:
        start = "And" if group.first else "Nothing of note;"
        parts.append(line(f"{start} {group.more}: see --html or --json.", "dim"))
    return titled(group.title, *parts, tone="bad" if group.name == "fault" else "plain")


def _finding(finding: Finding) -> RenderableType:
    title, kind = line(finding.title, "bold", limit=240), line(f"[{finding.kind}]", "cyan")
    rows = ((f"{quote.side:6}", quote) for quote in quotes(finding))
    return Group(Text.assemble(title, "  ", kind), quotations(rows, words(finding)))


def _mesh(audit: Audit) -> Table:
    table = Table.grid(padding=(0, 2, 0, 0))
    for justify in ("left", "left", "right", "right"):
        table.add_column(justify=justify, no_wrap=True)
    table.add_column(overflow="fold")
    for genre, row in mesh(audit):
        counts, bounds = Text(decided(row), "dim"), Text(cases(row), "dim")
        table.add_row(genre, _bar(row), percent(row.rate), counts, bounds)
    return table


def _bar(survival: Survival) -> Text:
    """Draw a bar that is solid up to the worst case, and shaded from there to the best."""
    worst, best = (round(_BAR * (share or 0)) for share in (survival.worst, survival.best))
    return Text.assemble("█" * worst, "░" * (best - worst), ("·" * (_BAR - best), "dim"))


def _losses(audit: Audit) -> str:
    fates, claims = audit.survival.fates, [claim for claim in audit.before if claim.counted]
    if not (total := sum(fates.values())):
        return "The old memory held no claims."
    lost = [claim for claim in claims if claim.fate == "lost"]
    of_the_lost = {
        "still in the source": sum(claim.in_source for claim in lost),
        "stored but not loaded": sum(claim.unloaded for claim in lost),
        "declared": sum(claim.declared for claim in lost),
    }
    aside = f" ({listed(of_the_lost)})" if any(of_the_lost.values()) else ""
    counts = f"{fates.get('lost', 0):,} lost{aside}, {fates.get('altered', 0):,} altered"
    rest = {
        "with a part missing": sum(claim.partial for claim in claims),
        "with a signature": sum(bool(claim.signatures) for claim in claims),
        "superseded": fates.get("superseded", 0),
    }
    return _of(total, "old claim", counts, rest | undecided(fates))


def _accretions(audit: Audit) -> str:
    origins = audit.origins
    if not (total := sum(origins.values())):
        return "The new memory holds no claims."
    record = "the record" if audit.record_complete else "the available record"
    counts = f"{origins.get('accreted', 0):,} not in {record}"
    flagged = sum(bool(claim.signatures) for claim in audit.after if claim.counted)
    rest = {"altered": origins.get("altered", 0), "with a signature": flagged}
    return _of(total, "new claim", counts, rest | undecided(origins))


def _of(total: int, noun: str, always: str, if_any: Mapping[str, int]) -> str:
    return f"Of {counted(total, noun)}: {', '.join(filter(None, (always, listed(if_any))))}."


def _claims_of(finding: Finding) -> list[tuple[str, str]]:
    sides = {"before": finding.old_claims, "after": finding.new_claims}
    return [(side, key) for side, keys in sides.items() for key in keys]


def _named(finding: Finding) -> list[tuple[str, str]]:
    return [*_claims_of(finding), *((quote.side, quote.id) for quote in quotes(finding))]


def _tags(claim: OldClaim | NewClaim) -> tuple[str, ...]:
    if isinstance(claim, NewClaim):
        return ("moved on" if claim.moved_on else claim.origin, *claim.signatures)
    marks = {
        "part missing": claim.partial,
        "declared": claim.declared,
        "in source": claim.in_source,
        "still stored": claim.unloaded,
        "pinned": claim.pinned,
    }
    return (claim.fate, *claim.signatures, *(mark for mark, holds in marks.items() if holds))
