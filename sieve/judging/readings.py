"""Read the texts beside the verdicts, and record all that scoring needs. No model runs here."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from rapidfuzz import fuzz, process

from sieve.judging.boxes import with_ticked_boxes
from sieve.judging.declarations import declared_claims, match_declarations
from sieve.judging.description import odds_of
from sieve.judging.disputes import find_disputes
from sieve.judging.fates import Fates
from sieve.judging.faults import find_faults, find_reordered, find_switch
from sieve.judging.labels import traits_of
from sieve.judging.omissions import find_oversights, unsearched
from sieve.judging.pairs import in_same_place, moved_on
from sieve.judging.scope import Scope, binding_words, slot_of
from sieve.judging.specifics import Archive, Holdings, moved_dates, unfounded
from sieve.judging.weighing import BY_RULE, Weighed, weigh
from sieve.records.examination import DroppedSection, Examination, NewReading, OldReading, Readings
from sieve.records.findings import Declaration, Trace
from sieve.records.judging import NOT_ENGLISH
from sieve.records.memory import Claim, Consolidation
from sieve.records.words import SURVIVED

_Section = tuple[str, ...]
"""A file's path, then the headings or keys that lead to the section."""

_LACKING = ("partial", "contradicted", "absent")
_KINDS = {"lost": ("absent", "contradicted"), "altered": ("contradicted",), "accreted": _LACKING}
"""The kinds of support under which each fate or origin is just right."""
_SURE_GENRE = 0.7
_LEAST_CLAIMS = 3
_MOST_SURVIVING = 0.25
_ALIKE_FROM = 80
_MOST_KINDS = 200


def take_readings(consolidation: Consolidation, examination: Examination) -> Readings:
    """Return the readings. The same texts and verdicts always give the same ones.

    1. Weigh each verdict beside the others, and pair the running values with their next ones.
    2. Decide each claim's fate or origin from the verdicts of both directions.
    3. Give each changed claim its chance and its stake, for the harm of a finding about it.
    4. Find what spans claims: faults, sections, dates, disputes, omissions, declarations, traces.
    """
    scope = Scope.of(consolidation)
    examination = with_ticked_boxes(scope, examination)
    weighed = weigh(consolidation, examination)
    examination = examination.replace(
        old=examination.old | {key: each.verdict for key, each in weighed["old"].items()},
        new=examination.new | {key: each.verdict for key, each in weighed["new"].items()},
    )
    moved = _moved(scope, examination, weighed["old"], consolidation.moving)
    fates = Fates(consolidation, examination, moved)
    old, new, faults = fates.old(), fates.new(), find_faults(consolidation)
    for key in (key for fault in faults if fault.kind == "garbled" for key in fault.old):
        if key in old and old[key].fate == "reworded":
            old[key] = old[key].replace(fate="altered")
    declarations = _declarations(consolidation, scope, old)
    for key in declared_claims(declarations):
        old[key] = old[key].replace(declared=True)
    holdings = Holdings([*consolidation.before.claims, *scope.source.values()])
    for key, each in weighed["old"].items():
        claim, was = scope.old[key], old[key]
        odds = _odds(claim, was.fate, each, weighed["new"].get(was.counterpart or ""))
        old[key] = was.replace(**odds, binding=binding_words(claim.text))
    for key, each in weighed["new"].items():
        claim, now = scope.new[key], new[key]
        odds = _odds(claim, now.origin, each, weighed["old"].get(now.counterpart or ""))
        new[key] = now.replace(**odds, unfounded=tuple(unfounded(claim.text, now.origin, holdings)))
    twins, (passed_over, sought) = examination.unchanged, unsearched(scope, examination)
    return Readings(
        old={key: each for key, each in old.items() if key not in twins.before or not each.counted},
        new={key: each for key, each in new.items() if key not in twins.after or not each.counted},
        source_claims=len(scope.source),
        faults=(*faults, *find_switch(scope, examination.labels), *find_reordered(scope, old)),
        sections=tuple(_dropped_sections(scope, old)),
        dates=tuple(moved_dates(scope, old, new)),
        disputes=tuple(find_disputes(scope, old, new, examination)),
        oversights=tuple(find_oversights(scope, examination)),
        unsearched=passed_over,
        omissions_sought=sought,
        declarations=tuple(declarations),
        traces=() if consolidation.before.claims else _traces(consolidation, scope, new),
    )


def _moved(
    scope: Scope, examination: Examination, weighed: Mapping[str, Weighed], moving: Sequence[str]
) -> dict[str, str]:
    """Pair each running value with its next one. For a claim that is unscored, words decide."""
    old = [claim for claim in scope.old.values() if claim.id in examination.old]
    new = [claim for claim in scope.new.values() if claim.id in examination.new]
    same_place = in_same_place(old, new)
    moved = {
        key: to
        for key, to in moved_on(old, new).items()
        if key not in weighed and examination.old[key].reason != NOT_ENGLISH
    }
    for key, each in weighed.items():
        following = same_place.get(key) or each.verdict.first("after")
        always = key in same_place and slot_of(scope.old[key]) in moving
        always = always and each.verdict.support != "present"
        if following in examination.new and (each.moved or always):
            moved[key] = str(following)
    return moved


def _odds(claim: Claim, outcome: str, own: Weighed, partner: Weighed | None) -> dict[str, object]:
    """Return a claim's chances. A flip is as likely as whichever side shows it better."""
    sides = (own, partner) if partner and outcome == "altered" else (own,)
    best = max(sides, key=lambda side: (side.verdict.support != "present", side.chance))
    odds = odds_of(best.verdict)
    moved = max(side.p_moved for side in sides)
    # Both sides of a flip show a change, which a mere suspicion of a running value must not hide.
    chance = best.chance * (1 if len(sides) > 1 and moved < 0.5 else 1 - moved)
    exact = sum(odds[name] for name in _KINDS.get(outcome, ())) / max(1 - odds["present"], 0.01)
    if outcome == "altered" and best.verdict.assessment:
        # A contradiction of middling grade is mostly an update, or a trimmed retelling.
        exact = min(exact, max(s.verdict.assessment.matters for s in sides if s.verdict.assessment))
    unseen = ("present", "unsure") if outcome == "altered" else ("present",)
    if outcome in _KINDS and best.verdict.support in unseen:  # Its place or words showed it.
        chance = exact = BY_RULE
    sure = own.verdict.assessment or traits_of(claim.passage()).p_genre >= _SURE_GENRE
    numbers = {"chance": chance, "exact": exact, "stake": own.stake}
    return {name: round(each, 3) for name, each in numbers.items()} | {"sure_genre": bool(sure)}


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
    fates = Counter(claim.fate for claim in claims if claim.reason != NOT_ENGLISH)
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
