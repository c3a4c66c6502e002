"""What a history says, in words that the terminal and the page share.

Each list takes `most`, the number of items that it may show before it counts the rest.
"""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from sieve.records.history import AgedClaim, Alarm, History, Pair, PairedText, Step, Wording
from sieve.records.memory import Claim
from sieve.reports import summary
from sieve.reports.marks import clip
from sieve.reports.sections import Entry, Section
from sieve.reports.wording import moment, percent, place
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


def overview(history: History) -> str:
    """Say how much of the last version is old."""
    claims = history.claims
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
    """List the flagged claims, and say how to answer them."""
    claims = _by_id(history)
    flagged = [claims[key] for key in history.fossils]
    found = counted(len(flagged), "claim has", "claims have") if flagged else "No claim has"
    lead = f"{found} been carried unchanged and unacknowledged for {history.flag_from} versions"
    lines = (f"{lead} or more.{_first(flagged, most)}",)
    return Section("Fossils", lines, tuple(_claim(claim) for claim in flagged[:most]))


def acknowledged(history: History, most: int) -> Section:
    """List the claims that are quiet on somebody's word."""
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
        detail = f"{_whence(newer)}; by {how}, it disputes {counted(len(each.disputes), 'claim')}"
        entries.append(Entry("newer", clip(newer.text, _LONGEST), detail, "warn"))
        entries += (
            Entry("still stands", clip(older.text, _LONGEST), _whence(older))
            for older in map(claims.__getitem__, each.disputes[: max(_BESIDE, most // 5)])
        )
    found = counted(len(history.retractions), "claim speaks", "claims speak")
    lead = f"{found} against older ones.{_first(history.retractions, most)}"
    return Section("Kept, but now disputed", (lead,) if entries else (), tuple(entries))


def outside(history: History, most: int) -> Section:
    """List what the outside checks found, or say that they found nothing."""
    if history.outside is None:
        return Section("Against the world")
    claims, entries = _by_id(history), []
    for found in history.outside[:most]:
        claim = claims[found.claim]
        detail = f"{found.words} was not found; " * bool(found.words) + _whence(claim)
        entry = Entry(found.kind, clip(claim.text, _LONGEST), detail, "bad")
        entries.append(replace(entry, tone="plain") if found.kind == "copy" else entry)
        entries += _elsewhere(found.elsewhere, max(_BESIDE, most // 2))
    kinds = Counter(found.kind for found in history.outside)
    counts = ", ".join(f"{kind} {number:,}" for kind, number in kinds.items())
    lead = f"Found: {counts}." if kinds else "Nothing missing, contradicted or copied was found."
    return Section("Against the world", (lead + _first(history.outside, most),), tuple(entries))


def deferrals(history: History, most: int) -> Section:
    """List the inherited reasons for putting something off."""
    claims = _by_id(history)
    entries = tuple(
        Entry(
            f"{each.times} times",
            clip(claims[each.claim].text, _LONGEST),
            f"“{clip(each.reason, 100)}”; {place(claims[each.claim])}",
            "warn",
        )
        for each in history.deferrals[:most]
    )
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
        f"Losses, {basis(history)}: {declared:,} "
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
    ringing = [step for step in history.steps if step.alarms]
    kinds = Counter(alarm for step in ringing for alarm in step.alarms)
    lead = ", ".join(f"{alarm} {number}" for alarm, number in kinds.items())
    latest = f" The last {most} steps with one:" if len(ringing) > most else ""
    entries = tuple(
        Entry(f"version {step.version}", alarm_words(step), tone="bad") for step in ringing[-most:]
    )
    return Section("Alarms", (f"Raised: {lead}.{latest}",) if ringing else (), entries)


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
    """Show a claim's birth, each rewording, and what was said of it."""
    entries = (
        Entry(
            f"version {each.version}",
            each.text,
            "; ".join(filter(None, ("" if number else "born", *_flags(each), _named(each)))),
            "warn" if each.flags else "plain",
        )
        for number, each in enumerate(claim.lineage)
    )
    lead = (
        f"Unchanged for {counted(claim.age, 'version')}; "
        f"{counted(claim.lineage_age, 'version')} old through rewordings."
    )
    return Section("Lineage", (lead, *assertions(claim)), tuple(entries))


def assertions(claim: AgedClaim) -> list[str]:
    """Quote every acknowledgement of a claim, and say when it returns."""
    said = [
        f"{each.by or 'Someone'} asserted at version {each.version} that it holds: “{each.reason}”"
        for each in claim.acknowledgements
    ]
    return said + [f"It returns in version {claim.quiet_until}."] * bool(claim.quiet_until)


def limits(history: History) -> Section:
    """List the caveats, and the judge's error if there was a judge."""
    judge = (summary.judge_error(history.judge),) if history.judge else ()
    return Section("Limits", (*history.caveats, *judge))


def _by_id(history: History) -> dict[str, AgedClaim]:
    return {claim.id: claim for claim in history.claims}


def _first(items: Sequence[object], most: int) -> str:
    return f" The first {most}:" if len(items) > most else ""


def _claim(claim: AgedClaim) -> Entry:
    since = f"since version {claim.since.version}"
    if claim.since.date:
        since += f", {claim.since.date:%Y-%m-%d}"
    older = f"; {claim.lineage_age} through rewordings" * (claim.lineage_age > claim.age)
    detail = f"{claim.fingerprint}, {place(claim)}, {since}{older}."
    return Entry(
        f"age {claim.age}", clip(claim.text, _LONGEST), " ".join((detail, *assertions(claim)))
    )


def _whence(claim: AgedClaim) -> str:
    return f"age {claim.age}, {place(claim)}"


def _named(wording: Wording) -> str:
    date = f"{wording.date:%Y-%m-%d}" if wording.date else ""
    return ", ".join(filter(None, (wording.label, date)))


def _flags(wording: Wording) -> list[str]:
    return [f"{_SIGNATURES[flag.kind]} (“{flag.words}”)" for flag in wording.flags]


def _elsewhere(passages: Sequence[Claim], most: int) -> Iterator[Entry]:
    for passage in passages[:most]:
        yield Entry("elsewhere", clip(passage.text, _LONGEST), place(passage))
    if passages[most:]:
        yield Entry("", f"And {counted(len(passages) - most, 'more place')}: see --json.")


def _paired(text: PairedText, most: int) -> Iterator[Entry]:
    if not text.moved or text.missing:
        yield Entry("gone", text.path, tone="bad") if text.missing else Entry("as read", text.path)
        return
    counts = f"{counted(len(text.removed), 'claim')} removed, {len(text.added):,} added"
    yield Entry("moved", text.path, counts, "warn")
    for label, claims in (("removed", text.removed), ("added", text.added)):
        yield from (Entry(label, clip(claim, _LONGEST)) for claim in claims[:most])


def _rhythms(history: History) -> Iterator[str]:
    for rhythm in history.rhythms:
        events, test = f"The {rhythm.count} {rhythm.events}", f"p = {rhythm.p_value:.2g}"
        if rhythm.period:
            yield f"{events} come in a rhythm, about every {rhythm.period:.1f} versions ({test})."
        else:
            yield f"{events} do not pass the test for a rhythm ({test})."
