"""Read the texts beside the verdicts, and record all that scoring needs. No model runs here."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping

from rapidfuzz import fuzz, process

from sieve.judging.declarations import declared_claims, match_declarations
from sieve.judging.disputes import find_disputes
from sieve.judging.fates import Fates
from sieve.judging.faults import find_faults
from sieve.judging.scope import Scope, binding_words, is_passing, standing, weight
from sieve.judging.specifics import Archive, Holdings, moved_dates, unfounded
from sieve.records.examination import (
    ClaimReading,
    DroppedSection,
    Examination,
    NewReading,
    OldReading,
    Readings,
)
from sieve.records.findings import Declaration, Trace
from sieve.records.memory import Claim, Consolidation
from sieve.records.words import SURVIVED
from sieve.text.terms import SURELY_A_PAIR, overlap, read_terms
from sieve.text.values import has_digit

_Section = tuple[str, ...]
"""A file's path, then the headings or keys that lead to the section."""

_KEY_TERMS = 3
_LEAST_CLAIMS = 3
_MOST_SURVIVING = 0.25
_ALIKE_FROM = 80
_MOST_KINDS = 200


def take_readings(consolidation: Consolidation, examination: Examination) -> Readings:
    """Return the readings. The same texts and verdicts always give the same ones.

    1. Decide each claim's fate or origin from the verdicts of both directions.
    2. Find what spans claims: declared losses, moved dates, and the traces of a draft.
    3. Measure each changed claim, for the harm of a finding about it.
    4. Add faults, dropped sections and disputes.
    """
    scope, fates = Scope.of(consolidation), Fates(consolidation, examination)
    old, new = fates.old(), fates.new()

    declarations = _declarations(consolidation, scope, old)
    for key in declared_claims(declarations):
        old[key] = old[key].replace(declared=True)
    dates = tuple(moved_dates(scope, old, new))
    traces = () if consolidation.before.claims else _traces(consolidation, scope, new)

    measure, unchanged = _Measurer(consolidation, scope, examination), examination.unchanged
    for date in dates:
        measure.marked["before", date.old].append(date.dates[0])
    for trace in traces:
        measure.marked["after", trace.claim].append(trace.words)
    return Readings(
        old={
            key: measure.old(scope.old[key], reading)
            for key, reading in old.items()
            if key not in unchanged.before or not reading.counted
        },
        new={
            key: measure.new(scope.new[key], reading)
            for key, reading in new.items()
            if key not in unchanged.after or not reading.counted
        },
        source_claims=len(scope.source),
        faults=tuple(find_faults(consolidation)),
        sections=tuple(_dropped_sections(scope, old)),
        dates=dates,
        disputes=tuple(find_disputes(scope, old, new, examination)),
        declarations=tuple(declarations),
        traces=traces,
    )


def _declarations(
    consolidation: Consolidation, scope: Scope, old: Mapping[str, OldReading]
) -> list[Declaration]:
    # A declaration that the old memory already held is about an earlier consolidation.
    earlier = set(consolidation.before.declared_losses)
    declared = [one for one in consolidation.after.declared_losses if one not in earlier]
    damaged = {key for key, r in old.items() if r.fate not in SURVIVED or r.partial or r.flags}
    return match_declarations(declared, scope.old.values(), scope.source.values(), damaged)


def _traces(
    consolidation: Consolidation, scope: Scope, new: Mapping[str, NewReading]
) -> tuple[Trace, ...]:
    archive = Archive(list(scope.source.values()), consolidation.present)
    return tuple(one for key, claim in scope.new.items() for one in archive.trace(claim, new[key]))


class _Measurer:
    """Adds to a claim's reading what its words show."""

    def __init__(
        self, consolidation: Consolidation, scope: Scope, examination: Examination
    ) -> None:
        self.marked: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
        """Further words that can raise a finding, by the side and id of their claim."""
        self._labels = examination.labels
        self._holdings = Holdings([*consolidation.before.claims, *scope.source.values()])
        before = {claim.id: claim for claim in consolidation.before.claims}
        self._sides = {"before": before, "source": scope.source, "after": scope.new}

    def old(self, claim: Claim, reading: OldReading) -> OldReading:
        genre = self._labels.before[claim.id].genre
        binding = binding_words(claim.text) if genre == "rule" else ()
        # A lost rule is known by what follows its `never`.
        onward = reading.fate == "lost" and not reading.unloaded
        repeats = _repeats(claim.text, binding[:1], onward=onward)
        marked = [*(flag.words for flag in reading.flags), *self.marked["before", claim.id]]
        whole = () if reading.fate == "unscored" else ("",)
        return reading.replace(
            weight=weight(claim, genre),
            closeness=self._closeness(claim, reading),
            repeats=repeats | _repeats(claim.text, [*whole, *marked]),
            standing=standing(claim),
            binding=binding,
        )

    def new(self, claim: Claim, reading: NewReading) -> NewReading:
        lacking = tuple(unfounded(claim.text, reading.origin, self._holdings))
        flagged = [flag.words for flag in reading.flags]
        marked = [*flagged, *(words for _, words in lacking), *self.marked["after", claim.id]]
        whole = ("",) if reading.origin in ("accreted", "altered") else ()
        earlier = [self._sides["before"][p.id] for p in reading.evidence[:1] if p.side == "before"]
        return reading.replace(
            weight=weight(claim, self._labels.after[claim.id].genre),
            closeness=self._closeness(claim, reading),
            repeats=_repeats(claim.text, [*whole, *marked]),
            unfounded=lacking,
            counts=tuple(filter(has_digit, flagged)),
            announced=any(is_passing(one.text, one.speaker) for one in earlier),
        )

    def _closeness(self, claim: Claim, reading: ClaimReading) -> float:
        if not reading.evidence:
            return 1
        other = self._sides[reading.evidence[0].side][reading.evidence[0].id]
        if claim.text.endswith("?") or other.text.endswith("?"):
            return 0  # An answer does not contradict its question, and need not repeat its terms.
        return min(overlap(claim.text, other.text) / SURELY_A_PAIR, 1)


def _repeats(text: str, phrases: Iterable[str], *, onward: bool = False) -> dict[str, str]:
    """Return the first terms from each phrase of a claim, or for "" from the whole claim."""
    found = {}
    for words in phrases:
        start = max(text.find(words), 0)
        terms = read_terms(text[start:] if onward or not start else words)
        found[words] = " ".join(t.key for t in terms[: _KEY_TERMS if words else 3 * _KEY_TERMS])
    return found


def _dropped_sections(scope: Scope, old: Mapping[str, OldReading]) -> Iterator[DroppedSection]:
    """Find the outermost sections whose name is gone and whose claims mostly went with it."""
    several_files = len({claim.path for claim in scope.old.values()}) > 1
    left = {section for claim in scope.new.values() for section in _sections(claim, several_files)}
    members: dict[_Section, list[str]] = {}
    for key, claim in scope.old.items():
        for section in _sections(claim, several_files):
            if old[key].counted and section not in left:
                members.setdefault(section, []).append(key)
    dropped = {name: keys for name, keys in members.items() if _went([old[key] for key in keys])}
    outermost = [s for s in dropped if not any(s[:depth] in dropped for depth in range(1, len(s)))]
    for alike in _group_alike(outermost):
        yield DroppedSection(
            name=alike[0][-1],
            is_file=len(alike[0]) == 1,
            count=len(alike),
            claims=tuple(key for section in alike for key in dropped[section]),
        )


def _sections(claim: Claim, several_files: bool) -> Iterator[_Section]:
    names = (claim.path if several_files else "", *filter(None, claim.context.split(" > ")))
    return (names[:depth] for depth in range(1 if several_files else 2, len(names) + 1))


def _went(claims: list[OldReading]) -> bool:
    fates = Counter(claim.fate for claim in claims)
    gone = fates["lost"] + fates["unscored"]
    whole = sum(c.fate in (*SURVIVED, "superseded") and not c.partial for c in claims)
    return gone >= max(_LEAST_CLAIMS, len(claims) / 2) and whole <= len(claims) * _MOST_SURVIVING


def _group_alike(sections: list[_Section]) -> list[list[_Section]]:
    groups: dict[str, list[_Section]] = {}
    kinds: list[str] = []
    for section in sections:
        name = re.sub(r"\d+", "#", section[-1].casefold())
        near = process.extractOne(name, kinds, scorer=fuzz.ratio, score_cutoff=_ALIKE_FROM)
        if not near and len(kinds) < _MOST_KINDS:
            kinds.append(name)
        groups.setdefault(near[0] if near else name, []).append(section)
    return list(groups.values())
