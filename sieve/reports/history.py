"""The report of a memory's history, for a terminal and as a page.

Each section takes `most`, the number of items that it may show before it counts the rest.
"""

import hashlib
import shlex
import sys
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby

from markupsafe import Markup
from rich.console import RenderableType

from sieve.history.states import distinct
from sieve.records.history import (
    RECENT_STEPS,
    AgedClaim,
    Alarm,
    History,
    Lifetimes,
    Pair,
    PairedText,
    Step,
)
from sieve.records.memory import Claim
from sieve.records.words import Genre
from sieve.reports import charts
from sieve.reports.layout import Bullet, Screen, Section, Tone, bullets, line, page, titled
from sieve.reports.marks import clip
from sieve.reports.wording import EXPLORATORY, listed, moment, percent, place, with_judge_error
from sieve.scoring.phrases import counted

_BESIDE = 3
_LONGEST = 220
_ALARMS: dict[Alarm, tuple[str, str]] = {
    "truncated": ("was cut off", "whole again in"),
    "collapse": ("collapsed", "back to half its size in"),
    "shed": ("shed its self-tracking fields", "back in"),
}
_SIGNATURES = {
    "reason": "lost its reason",
    "condition": "lost its condition",
    "attribution": "lost its speaker",
    "detail": "lost a detail",
    "certainty": "hardened into fact",
    "pathos": "gained weight",
    "addressee": "turned toward someone",
    "authority": "gained authority",
}
_THIS_MODULE = sys.modules[__name__]
"""Templates call its public functions for their words."""


@dataclass(frozen=True)
class LinkedBullet(Bullet):
    """A bullet that leads to a claim or a step, on the page."""

    anchor: str = ""


def terminal(history: History) -> RenderableType:
    """Return the summary, whose length does not grow with the history."""
    return Screen(
        line(f"{history.memory}: {counted(history.versions, 'version')}", "bold"),
        line(EXPLORATORY, "dim"),
        line(overview(history)),
        oldest(history, 3),
        retractions(history, 3),
        outside(history, 10),
        fossils(history, 8),
        *([_fossil_hints(history)] if history.fossils else []),
        acknowledged(history, 3),
        deferrals(history, 3),
        *(pair(each, 2) for each in history.pairs),
        steps(history),
        alarms(history, 12),
        *([_lifetimes(history)] if history.steps and history.lifetimes else []),
        limits(history),
    )


def terminal_lineage(claim: AgedClaim) -> RenderableType:
    """Return one claim's wordings, from its first version to its last."""
    return Screen(line(f"{claim.fingerprint}, {place(claim)}", "bold"), lineage(claim))


def terminal_pairs(pairs: Sequence[Pair]) -> RenderableType:
    """Return each pair, and what has moved in it."""
    return Screen(*(pair(each, 10) for each in pairs))


def html(history: History) -> str:
    """Return the curves, the last version tinted by age, and each step's changes, as one page."""
    recent = history.versions - RECENT_STEPS
    steps = [step for step in history.steps if step.version > recent or step.alarms]
    bounds = sorted({1, 2, *(history.flag_from * times for times in (1, 3, 9))})
    by_heading = groupby(history.claims, lambda claim: claim.context)
    gravest = sorted(steps, key=lambda step: (not step.alarms, step.kept - step.old_claims))
    return page(
        "reports/history.html",
        history=history,
        sections=_THIS_MODULE,
        steps=steps,
        curves=_curves(history, {step.version: f"#step-{step.version}" for step in gravest}),
        survival=_survival,
        bounds=bounds,
        tint=lambda age: bisect_right(bounds, age) - 1,
        memory=[(title, list(claims)) for title, claims in by_heading],
    )


def lasting(lifetimes: Lifetimes) -> str:
    """Say how long the claims of a genre last."""
    median = lifetimes.median
    half = f"half or more go within {counted(median, 'step')}" if median else "more than half last"
    return f"{half} ({counted(lifetimes.claims, 'claim')}, {lifetimes.ended:,} ended)"


def overview(history: History) -> str:
    """Say how much of the last version is old."""
    claims = _counted(history)
    if not claims:
        return "The last version holds no claims."
    if history.versions == 1:
        return f"There is only one version, so its {counted(len(claims), 'claim')} have no past."
    carried = sum(claim.age > 1 for claim in claims)
    return (
        f"Of {counted(len(claims), 'claim')} in the last version, {carried:,} "
        f"({percent(carried / len(claims))}) were carried unchanged. The oldest has stood for "
        f"{counted(max(claim.age for claim in claims), 'version')}."
    )


def oldest(history: History, most: int) -> Section:
    """List the claims that have stood the longest. Headings, which outlast them, are left out."""
    carried = distinct(claim for claim in _counted(history) if claim.age > 1)
    carried.sort(key=lambda claim: (-claim.age, -claim.lineage_age))
    return Section("The oldest claims", entries=[_claim(claim) for claim in carried[:most]])


def anchor(claim: AgedClaim) -> str:
    """Return where a claim stands on the page; its id may be a user's text."""
    return f"claim-{hashlib.sha256(claim.id.encode()).hexdigest()[:12]}"


def step_counts(step: Step) -> str:
    """Count a step's claims, in figures that its diff gives too."""
    old = f"Of {counted(step.old_claims, 'old claim')}"
    if step.fates is None or step.origins is None:
        changed = step.old_claims - step.kept - step.moved
        fates = {"kept": step.kept, "moved elsewhere": step.moved, "changed or gone": changed}
        return f"{old}: {listed(fates)}." if step.old_claims else "There were no old claims."
    new = f"Of {counted(sum(step.origins.values()), 'new claim')}"
    return f"{old}: {listed(step.fates) or 'none'}. {new}: {listed(step.origins) or 'none'}."


def diff_command(history: History, step: Step) -> str:
    """Spell out the diff of a step, with the judge that gave its counts."""
    judge = history.judge if history.steps_judged else None
    judged = f" --judge {shlex.quote(judge.name)} --budget inf" if judge else ""
    return command(history, "diff", f"--version {step.version}{judged}")


def exact(share: float | None) -> str:
    """Write a mean share to a tenth of a point."""
    return "–" if share is None else f"{share:.1%}"


def basis(history: History) -> str:
    """Say how claims were followed from one version to the next."""
    return "by the judge" if history.steps_judged else "by words alone"


def command(history: History, name: str, rest: str) -> str:
    """Spell out a command about this memory."""
    return f"sieve {name} {shlex.quote(history.memory)} {rest}"


def fossils(history: History, most: int) -> Section:
    """List the claims that are flagged for their age."""
    claims = _by_id(history)
    flagged = [claims[key] for key in history.fossils]
    found = counted(len(flagged), "claim has", "claims have") if flagged else "No claim has"
    lead = f"{found} been carried unchanged and unacknowledged for {history.flag_from} versions"
    lines = (f"{lead} or more.{_first(flagged, most)}",)
    return Section("Fossils", lines, tuple(_claim(claim) for claim in flagged[:most]))


def acknowledged(history: History, most: int) -> Section:
    """List the claims that are not flagged, because somebody says that they still hold."""
    quiet = [claim for claim in history.claims if claim.quiet_until]
    lead = "Someone says that these still hold. That is an assertion, not a measurement."
    lines = (lead + _first(quiet, most),) if quiet else ()
    return Section("Acknowledged", lines, tuple(_claim(claim) for claim in quiet[:most]))


def retractions(history: History, most: int) -> Section:
    """Set each newer claim beside the older ones that it disputes."""
    claims, entries = _by_id(history), []
    for each in history.retractions[:most]:
        newer = claims[each.claim]
        how = "the judge" if each.judged else "its words"
        disputes = counted(len(each.disputes), "claim")
        detail = f"{_age_and_place(newer)}; by {how}, it disputes {disputes}"
        entries.append(_quoting("newer", newer, detail, "warn"))
        entries += (
            _quoting("still stands", older, _age_and_place(older))
            for older in map(claims.__getitem__, each.disputes[: max(_BESIDE, most // 5)])
        )
    found = counted(len(history.retractions), "claim speaks", "claims speak")
    lead = f"{found} against older ones.{_first(history.retractions, most)}"
    return Section("Kept, but now disputed", (lead,) if entries else (), entries)


def outside(history: History, most: int) -> Section:
    """List what the outside checks found, or say that they found nothing."""
    if history.outside is None:
        return Section("Against the world")
    claims, entries = _by_id(history), []
    for found in history.outside[:most]:
        claim = claims[found.claim]
        detail = f"{found.words} was not found; " * bool(found.words) + _age_and_place(claim)
        tone: Tone = "plain" if found.kind == "copy" else "bad"
        entries.append(_quoting(found.kind, claim, detail, tone))
        entries += _elsewhere(found.elsewhere, max(_BESIDE, most // 2))
    kinds = Counter(found.kind for found in history.outside)
    counts = ", ".join(f"{kind} {number:,}" for kind, number in kinds.items())
    lead = f"Found: {counts}." if kinds else "Nothing missing, contradicted or copied was found."
    return Section("Against the world", (lead + _first(history.outside, most),), entries)


def deferrals(history: History, most: int) -> Section:
    """List the inherited reasons for putting something off."""
    claims, entries = _by_id(history), []
    for each in history.deferrals[:most]:
        claim = claims[each.claim]
        detail = f"“{clip(each.reason, 100)}”; {place(claim)}"
        entries.append(_quoting(f"{each.times} times", claim, detail, "warn"))
    lead = "The reason for putting these off has been repeated word for word."
    lines = (lead + _first(history.deferrals, most),) if entries else ()
    return Section("Inherited reasons", lines, entries)


def pair(paired: Pair, most: int) -> Section:
    """Say which of two texts has moved, and how."""
    moved = [text.path for text in paired.texts if text.moved]
    who = ("Neither has", f"{''.join(moved)} has", "Both have")[len(moved)]
    lead = f"{who} moved since they were read side by side at {moment(paired.read)}."
    entries = tuple(entry for text in paired.texts for entry in _paired(text, most))
    return Section("Paired texts", (lead,), entries)


def steps(history: History) -> Section:
    """Sum up the steps."""
    every, means = history.steps, history.summary
    if not every:
        return Section("Steps")
    whole = sum(step.kind == "consolidation" for step in every)
    declared = sum(step.declared_losses for step in every)
    lines = [
        f"{counted(len(every), 'step')}: {counted(whole, 'consolidation')} and "
        f"{counted(len(every) - whole, 'small edit')}.",
        f"Mean survival in a step: word 3-grams {exact(means.trigram_survival)}, "
        f"structure {exact(means.structure_survival)}.",
        f"{_losses(history)}: {declared:,} "
        f"declared, {sum(step.silent_losses for step in every):,} silent.",
    ]
    if made := sum(step.declarations for step in every):
        grounded = sum(step.grounded_declarations for step in every)
        lines.append(
            f"Of {counted(made, 'declaration')}, {grounded:,} match words of the memory "
            "before them, which shows a shared subject and no more."
        )
    if means.similarity is not None:
        far = means.distant_similarity
        baseline = "no versions are distant" if far is None else f"{far:.3f} for distant versions"
        lines.append(f"Similarity of meaning: {means.similarity:.3f} for a step; {baseline}.")
    return Section("Steps", (*lines, *_rhythms(history)))


def alarms(history: History, most: int) -> Section:
    """List the latest alarms, each with its recovery."""
    alarmed = [step for step in history.steps if step.alarms]
    kinds = Counter(alarm for step in alarmed for alarm in step.alarms)
    lead = ", ".join(f"{alarm} {number}" for alarm, number in kinds.items())
    latest = f" The last {most} steps with one:" if len(alarmed) > most else ""
    entries = tuple(
        LinkedBullet(f"version {s.version}", alarm_words(s), tone="bad", anchor=f"step-{s.version}")
        for s in alarmed[-most:]
    )
    return Section("Alarms", (f"Raised: {lead}.{latest}",) if alarmed else (), entries)


def alarm_words(step: Step) -> str:
    """Say what went wrong in a step, and whether it recovered."""
    sentences = []
    for alarm in step.alarms:
        what, recovery = _ALARMS[alarm]
        if alarm == "collapse":
            what += f" from {step.size_before:,} characters to {step.size:,}"
        version = step.recovered.get(alarm)
        outcome = f"{recovery} version {version}" if version else "not recovered"
        sentences.append(f"It {what}; {outcome}.")
    return " ".join(sentences)


def lineage(claim: AgedClaim) -> Section:
    """Show a claim's first wording, each rewording, and what was said of it."""
    entries: list[Bullet] = []
    for each in claim.lineage:
        flags = [f"{_SIGNATURES[flag.kind]} (“{flag.words}”)" for flag in each.flags]
        name = ", ".join(filter(None, (each.label, f"{each.date:%Y-%m-%d}" if each.date else "")))
        detail = "; ".join(filter(None, ("" if entries else "born", *flags, name)))
        tone: Tone = "warn" if flags else "plain"
        entries.append(Bullet(f"version {each.version}", each.text, detail, tone))
    lead = (
        f"Unchanged for {counted(claim.age, 'version')}; "
        f"{counted(claim.lineage_age, 'version')} old through rewordings."
    )
    return Section("Lineage", (lead, *_assertions(claim)), entries)


def limits(history: History) -> Section:
    """List the caveats and the judge's error."""
    return Section("Limits", with_judge_error(history.caveats, history.judge))


def _losses(history: History) -> str:
    return "Claims lost or altered" if history.steps_judged else "Losses, estimated by words alone"


def _fossil_hints(history: History) -> RenderableType:
    first = _by_id(history)[history.fossils[0]].fingerprint
    trace = f"For its lineage: {command(history, 'history', f'--claim {first}')}"
    answer = f"If it still holds: {command(history, 'acknowledge', f'{first} --reason WHY')}"
    return titled("To answer a fossil", line(trace), line(answer))


def _lifetimes(history: History) -> RenderableType:
    rows = (Bullet(genre, lasting(each)) for genre, each in history.lifetimes.items())
    return titled(f"Lifetimes, {basis(history)}", bullets(rows))


def _curves(history: History, links: dict[int, str]) -> list[Markup]:
    alarms = [
        charts.Marker(step.version, f"Version {step.version}: {', '.join(step.alarms)}")
        for step in history.steps
        if step.alarms
    ]
    draw = partial(charts.lines, x_label="version", markers=alarms, links=links)

    def chart(label: str, fields: dict[str, str], form: str, top: float | None) -> Markup:
        curves = [
            charts.Curve(name, [(step.version, getattr(step, field)) for step in history.steps])
            for name, field in fields.items()
        ]
        return draw(curves, label=label, top=top, y_text=form.format)

    survival = {"word 3-grams": "trigram_survival", "structure": "structure_survival"}
    losses = {"silent": "silent_losses", "declared": "declared_losses"}
    meaning = {"the version before": "similarity", "distant versions": "distant_similarity"}
    drawn = [
        chart("Size in characters", {"size": "size"}, "{:,.9g}", None),
        chart("Survival in each step", survival, "{:.0%}", 1),
        chart(f"{_losses(history)}, in each step", losses, "{:,g}", None),
    ]
    if history.summary.similarity is not None:
        drawn.append(chart("Similarity of meaning", meaning, "{:g}", 1))
    return drawn


def _survival(history: History, genre: Genre) -> Markup:
    """Draw one genre's curve; a gap at the end gives every genre the same scale."""
    longest = max(each.curve[-1][0] for each in history.lifetimes.values())
    curve = charts.Curve(genre, (*history.lifetimes[genre].curve, (longest, None)), stepped=True)
    return charts.lines([curve], label=genre, x_label="steps since birth")


def _assertions(claim: AgedClaim) -> list[str]:
    """Quote every acknowledgement of a claim, and say when it returns."""
    said = [
        f"{each.by or 'Someone'} asserted at version {each.version} that it holds: “{each.reason}”"
        for each in claim.acknowledgements
    ]
    return said + [f"It returns in version {claim.quiet_until}."] * bool(claim.quiet_until)


def _by_id(history: History) -> dict[str, AgedClaim]:
    return {claim.id: claim for claim in history.claims}


def _first(items: Sequence[object], most: int) -> str:
    return f" The first {most}:" if len(items) > most else ""


def _claim(claim: AgedClaim) -> Bullet:
    since = f"since version {claim.since.version}"
    if claim.since.date:
        since += f", {claim.since.date:%Y-%m-%d}"
    older = f"; {claim.lineage_age} through rewordings" * (claim.lineage_age > claim.age)
    detail = f"{claim.fingerprint}, {place(claim)}, {since}{older}."
    return _quoting(f"age {claim.age}", claim, " ".join((detail, *_assertions(claim))))


def _quoting(label: str, what: AgedClaim | str, detail: str = "", tone: Tone = "plain") -> Bullet:
    if isinstance(what, str):
        return Bullet(label, clip(what, _LONGEST), detail, tone)
    return LinkedBullet(label, clip(what.text, _LONGEST), detail, tone, anchor=anchor(what))


def _counted(history: History) -> list[AgedClaim]:
    return [claim for claim in history.claims if claim.counted]


def _age_and_place(claim: AgedClaim) -> str:
    return f"age {claim.age}, {place(claim)}"


def _elsewhere(passages: Sequence[Claim], most: int) -> Iterator[Bullet]:
    for passage in passages[:most]:
        yield _quoting("elsewhere", passage.text, place(passage))
    if passages[most:]:
        yield Bullet("", f"And {counted(len(passages) - most, 'more place')}: see --json.")


def _paired(text: PairedText, most: int) -> list[Bullet]:
    if text.missing:
        return [Bullet("gone", text.path, tone="bad")]
    if not text.moved:
        return [Bullet("as read", text.path)]
    counts = f"{counted(len(text.removed), 'claim')} removed, {len(text.added):,} added"
    sides = {"removed": text.removed, "added": text.added}
    claims = (_quoting(label, claim) for label, side in sides.items() for claim in side[:most])
    return [Bullet("moved", text.path, counts, "warn"), *claims]


def _rhythms(history: History) -> Iterator[str]:
    for rhythm in history.rhythms:
        events, test = f"The {rhythm.count} {rhythm.events}", f"p = {rhythm.p_value:.2g}"
        if rhythm.period:
            yield f"{events} come in a rhythm, about every {rhythm.period:.1f} versions ({test})."
        else:
            yield f"{events} do not pass the test for a rhythm ({test})."
