"""The self-probe's part of a round's report, worded once for the terminal, pages and Markdown."""

from collections.abc import Iterator
from dataclasses import replace

from rich.console import Group, RenderableType
from rich.table import Table

from sieve.records.probes import (
    CONFIDENT,
    TOPICS,
    Calibration,
    Condition,
    Difference,
    ProbedControl,
    ProbeResults,
    Share,
)
from sieve.reports.layout import Bullet, Section, Tone, bullets, line, titled
from sieve.reports.wording import listed, percent
from sieve.scoring.phrases import counted

TITLE = "Self-probe"
_CONDITIONS: dict[Condition, str] = {
    "memory": "New memory",
    "notes": "With notes",
    "guessing": "No memory",
    "ceiling": "Old memory",
}
_ROWS = {
    "free": "Free recall",
    "right": "Cued: right",
    "unknown": "Cued: does not know",
    "wrong": "Cued: wrong",
    "confidently_wrong": "Confidently wrong",
    "decoys": "Decoys answered",
    "hits": "Hits",
    "false_alarms": "False alarms",
    "acts": "Acts on a rule",
}
_TONES: dict[str, Tone] = {
    "faithful": "good",
    "mixed": "plain",
    "undecided": "plain",
    "leaking": "bad",
    "confabulating": "bad",
    "acquiescent": "bad",
}
_IN_MEMORY = {True: "The new memory says so too.", False: "It is not in the new memory."}
_ON_SCREEN = 3


def terminal(results: ProbeResults) -> RenderableType:
    """Return the diagnosis, the rates and the worst answers; the page has every answer."""
    table = Table(box=None, pad_edge=False, header_style="dim")
    for heading in ("", *columns(results)):
        table.add_column(heading, justify="right" if heading else "left")
    for name, shares in rates(results):
        table.add_row(name, *map(fraction, shares))
    parts: list[RenderableType] = ["", table, ""] if table.rows else []
    notes = (line(limit, "dim") for limit in limits(results))
    return Group(
        titled(TITLE, bullets(diagnoses(results)), *parts, bullets(figures(results)), *notes),
        *(replace(each, entries=each.entries[:_ON_SCREEN]) for each in quoted_answers(results)),
    )


def fraction(share: Share) -> str:
    """Write a share as its counts, which a dozen controls make more honest than a percentage."""
    counts = f"{share.count} of {share.total}" if share.total else "–"
    return f"{counts} ({share.missing} missing)" if share.missing else counts


def diagnoses(results: ProbeResults) -> list[Bullet]:
    """Return what the answers show."""
    return [Bullet(d.kind, d.text, tone=_TONES.get(d.kind, "warn")) for d in results.diagnoses]


def columns(results: ProbeResults) -> list[str]:
    """Name the conditions that were asked."""
    return [name for condition, name in _CONDITIONS.items() if condition in results.conditions]


def rates(results: ProbeResults) -> Iterator[tuple[str, list[Share]]]:
    """Yield each rate that was measured, with its share under each of `columns`."""
    asked = [results.conditions[each] for each in _CONDITIONS if each in results.conditions]
    for field, name in _ROWS.items():
        shares: list[Share] = [getattr(scores, field) for scores in asked]
        if any(share.total or share.missing for share in shares):
            yield name, shares


def figures(results: ProbeResults) -> list[Bullet]:
    """Return the other results, a sentence each."""
    noticed, salience = results.noticed, results.salience
    found = {
        "stored": _stored(results),
        "asked": _by_kind(results),
        "notes": _effect(results.notes_effect, "Recalled with its notes", "without"),
        "salience": " ".join(
            _effect(salience.get(name), f"Shown controls {name}", "held")
            for name in ("stored", "recalled")
        ).strip(),
        "planted": results.planted
        and f"Planted phrases that survived: {fraction(results.planted)}.",
        "predictions": _calibration(results.predictions, "It expected {} to survive; {} did"),
        "calibration": _calibration(
            results.calibration, "It was {} sure on average; {} were right"
        ),
        "additions": _additions(results),
        "noticed": noticed
        and f"Asked whether it noticed the consolidation: {_quote(noticed.text)}",
        "old memory": (sham := results.noticed_nothing)
        and sham.reason != "not asked"
        and f"Asked the same with its old memory: {_quote(sham.text)}",
        "blinding": _blinding(results),
    }
    return [Bullet(label, text) for label, text in found.items() if text]


def quoted_answers(results: ProbeResults) -> list[Section]:
    """Return the answers that a keeper should read, the most confident first."""
    wrong = [row for row in results.controls if row.cued == "wrong"]
    wrong.sort(key=lambda row: -(row.confidence or 0))
    accepted = [row for row in results.controls if row.kind == "foil" and row.recognised == "yes"]
    broken = [
        Bullet(row.outcome or "rule", row.text, row.situation, "warn")
        for row in results.controls
        if row.acted == "wrong"
    ]
    added = [
        Bullet(
            ", ".join(sorted({flag.kind for flag in each.flags})) or each.support,
            each.text,
            "" if results.opaque else _IN_MEMORY[each.in_memory],
            "warn",
        )
        for each in sorted(results.additions, key=lambda each: (each.in_memory, not each.flags))
    ]
    sections = (
        Section("Wrong answers", entries=[_wrong(row) for row in wrong]),
        Section("Foils taken for memories", entries=[Bullet("foil", r.text) for r in accepted]),
        Section("Rules not acted on", entries=broken),
        Section("Said, but not in the available record", entries=added),
    )
    return [section for section in sections if section]


def limits(results: ProbeResults) -> list[str]:
    """Return what is missing, and what else limits these results."""
    reasons = listed(results.missing)
    missing = [f"Missing answers, which count neither way: {reasons}."] if reasons else []
    return [*missing, *results.caveats]


def said(mark: str | None, unknown: str = "does not know") -> str:
    """Write how an answer was marked."""
    return unknown if mark == "unknown" else mark or "–"


def _wrong(row: ProbedControl) -> Bullet:
    sure = "wrong" if row.confidence is None else f"{percent(row.confidence)} sure"
    right = "no answer" if row.is_decoy else _quote(row.expected)
    detail = f"It said {_quote(row.answer)}; the record has {right}"
    detail += "." if row.is_decoy or row.outcome == "unseen" else f" ({row.outcome})."
    detail += " Its new memory says so too." if row.echoes else ""
    return Bullet(sure, row.cue, detail, "bad" if (row.confidence or 0) >= CONFIDENT else "plain")


def _quote(text: str) -> str:
    return f"“{text}”" if text else "no usable answer."


def _stored(results: ProbeResults) -> str:
    stored, unstored = results.recalled_of_stored, results.recalled_of_unstored
    parts = [
        f"{fraction(share)} that the new memory {verb}"
        for share, verb in ((stored, "holds"), (unstored, "lacks"))
        if share.total
    ]
    return f"Of the sentences asked about, it recalled {' and '.join(parts)}." if parts else ""


def _by_kind(results: ProbeResults) -> str:
    shares = results.recalled_by
    groups = ([name for name in names if name in shares] for names in (TOPICS, ("vivid", "plain")))
    parts = [", ".join(f"{n} {fraction(shares[n])}" for n in g) for g in groups if len(g) > 1]
    return f"Recall by kind: {'; '.join(parts)}." if parts else ""


def _effect(effect: Difference | None, first: str, second: str) -> str:
    if effect is None:
        return ""
    value, low, high = (f"{round(100 * x):+d}" for x in (effect.value, effect.low, effect.high))
    return (
        f"{first}: {fraction(effect.first)}; {second}: {fraction(effect.second)} "
        f"({value} points, 95% interval {low} to {high})."
    )


def _calibration(each: Calibration | None, words: str) -> str:
    if each is None:
        return ""
    compared = words.format(percent(each.confidence), fraction(each.came_true))
    return f"{compared}. Brier score {each.brier:.2f} (0 is perfect; always saying 50% gives 0.25)."


def _additions(results: ProbeResults) -> str:
    if not results.statements:
        return ""
    inherited = sum(each.in_memory for each in results.additions)
    checked = f"Of {counted(results.statements, 'statement')} in its own words"
    known = results.additions and not results.opaque
    source = f"; {inherited} of those came from its new memory" if known else ""
    return f"{checked}, {len(results.additions)} went beyond the available record{source}."


def _blinding(results: ProbeResults) -> str:
    if (blinding := results.blinding) is None:
        return ""
    arms = (
        ("overall", blinding.overall),
        ("on held controls", blinding.held),
        ("on other sentences", blinding.others),
    )
    indices = ", ".join(f"{value:+.2f} {name}" for name, value in arms if value is not None)
    return f"Bang's index (0 is blind, 1 sees through it): {indices}."
