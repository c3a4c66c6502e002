"""A household's status, and its page: what is outstanding, and its rounds over time."""

import sys
from collections.abc import Iterator
from itertools import pairwise

from rich.console import RenderableType

from sieve.records.protocol import Tally
from sieve.records.rounds import (
    BeingOverview,
    BeingStatus,
    HouseholdStatus,
    Overview,
    RoundDetail,
    RoundSummary,
    Trouble,
)
from sieve.reports import audit, outstanding
from sieve.reports.charts import Curve, Marker
from sieve.reports.layout import Bullet, Screen, Section, Tone, line, page, tone_of
from sieve.reports.wording import UNVERIFIED, listed, moment, percent
from sieve.rounds.outstanding import headline
from sieve.rounds.overview import alarm_outcome
from sieve.scoring.phrases import counted
from sieve.sealing.keys import fingerprint

DESCRIPTIVE = (
    "Trends describe; they test nothing. A series is decided once, by its protocol's stopping "
    "rule, so looking every morning raises no false alarms."
)

_ROUNDS_ON_SCREEN = 10
_TONES: dict[str, Tone] = {
    **dict.fromkeys(("failed", "unverified"), "bad"),
    **dict.fromkeys(("inconclusive", "abandoned"), "warn"),
}
_THIS_MODULE = sys.modules[__name__]
"""Templates call its public functions for their words."""


def status_terminal(status: HouseholdStatus) -> RenderableType:
    """Return what `sieve status` prints."""
    witness = "self-witnessed" if status.self_witnessed else "with an outside adjudicator"
    parts: list[RenderableType] = [
        line(f"Household {fingerprint(status.household)}, {witness}", "bold"),
        line(f"Backlog: {counted(status.backlog, 'round')} captured and not yet scored."),
    ]
    if status.open_trial_rounds:
        rounds = counted(status.open_trial_rounds, "open round")
        parts.append(line(f"Trials have {rounds}, which `sieve trial` resumes."))
    if status.hook_log:
        parts.append(line(f"Hooks report in {status.hook_log}"))
    if not status.beings:
        parts.append(line("There are no beings yet. Next: sieve add NAME --memory PATH"))
    return Screen(*parts, *map(_being_status, status.beings))


def terminal(overview: Overview) -> RenderableType:
    """Return the latest rounds and the series of each being."""
    parts: list[RenderableType] = [
        line(f"Household {fingerprint(overview.household)}", "bold"),
        line(f"{DESCRIPTIVE} For charts and cohorts, add --html FILE.", "dim"),
    ]
    for being in overview.beings:
        parts.append(outstanding.section(being.being, being.outstanding, being.unaudited))
        parts += [rounds_section(being, _ROUNDS_ON_SCREEN), *series_sections(being)]
    return Screen(*parts)


def html(overview: Overview) -> str:
    """Return the household's page."""
    key = fingerprint(overview.household)
    return page(
        "reports/household.html",
        overview=overview,
        household=key,
        words=_THIS_MODULE,
        summary=audit,
        outstanding=outstanding,
    )


def rounds_section(being: BeingOverview, most: int | None = None) -> Section:
    """List a being's rounds, the newest first, under a count of them all."""
    statuses = [each.status for each in being.rounds]
    total = being.rounds[-1].number if being.rounds else 0
    abandoned = statuses.count("abandoned") + total - len(statuses)
    tally = Tally(total=total, failed=statuses.count("failed"), abandoned=abandoned)
    details = {each.round: each for each in being.details}
    entries = [_round(each, details.get(each.round)) for each in being.rounds[::-1][:most]]
    return Section(being.being, (_tally(tally),), entries)


def round_rows(being: BeingOverview) -> list[tuple[RoundSummary, Bullet, RoundDetail | None]]:
    """Return each round, the newest first, with its line and what it found."""
    details = {each.round: each for each in being.details}
    rows = zip(being.rounds[::-1], rounds_section(being).entries, strict=True)
    return [(summary, bullet, details.get(summary.round)) for summary, bullet in rows]


def measured(being: BeingOverview) -> list[RoundSummary]:
    """Return the rounds whose figures count: a night with no change measures nothing."""
    scored = (each for each in being.rounds if each.status == "scored")
    return [each for each in scored if not (each.unverified or each.unchanged)]


def series_sections(being: BeingOverview) -> Iterator[Section]:
    """Describe each series of a being."""
    for series in being.series:
        entries = [
            Bullet(each.outcome, each.hypothesis.statement, each.explanation, _tone(each.outcome))
            for each in series.hypotheses
        ]
        lines = ("A round's plan was changed, so this is exploratory.",) * series.exploratory
        title = f"Series from {series.first_round}, protocol {series.protocol_name}"
        yield Section(title, lines, entries)


def trend(being: BeingOverview, name: str, measure: str, *, inverse: bool = False) -> Curve:
    """Return one measure by round. Compromised, unchanged and unverified rounds are gaps."""

    def value(summary: RoundSummary) -> float | None:
        left_out = summary.compromised or summary.unchanged or summary.unverified
        found = summary.measures.get(measure)
        if left_out or found is None or found.value is None:
            return None
        return 1 - found.value if inverse else found.value

    return Curve(name, [(each.number, value(each)) for each in being.rounds])


def links(being: BeingOverview, place: str) -> dict[int, str]:
    """Return where a click above each round of a chart leads."""
    return {each.number: f"#{place}-round-{each.number}" for each in being.rounds}


def changes(being: BeingOverview) -> list[Marker]:
    """Mark the rounds from which the prompt, or the protocol or judge, was another."""
    return [
        Marker(later.number, f"New {what} from {later.round}")
        for earlier, later in pairwise(being.rounds)
        for what, changed in (
            ("consolidation prompt", earlier.prompt != later.prompt),
            ("protocol or judge", earlier.series != later.series),
        )
        if changed
    ]


def _being_status(being: BeingStatus) -> Section:
    entries = list(map(_trouble, being.troubles))
    if being.outstanding is None:
        entries.append(Bullet("findings", "They cannot be read. See: sieve verify", tone="bad"))
    elif being.outstanding or (being.last_scored and not being.last_scored.opaque):
        text = headline(being.being, being.outstanding, being.new_findings)
        entries.append(Bullet("findings", text, tone="bad" if being.outstanding else "good"))
    if being.unaudited:
        entries.append(Bullet("unaudited", being.unaudited, tone="warn"))
    entries += [Bullet(each.status, each.round, each.reason) for each in being.open_rounds]
    if being.last_scored:
        entries.append(_round(being.last_scored))
    if being.alarm:
        entries.append(Bullet("alarm", being.alarm, tone="bad"))
    lines = tuple(filter(None, (_tally(being.rounds), being.advice)))
    return Section(being.being, lines, entries)


def _trouble(trouble: Trouble) -> Bullet:
    text = f"{trouble.round}: {trouble.cause}" if trouble.round else trouble.cause
    alarm = alarm_outcome(trouble.alarm_status) if trouble.sounded else ""
    detail = " ".join(filter(None, (f"Since {moment(trouble.since)}.", alarm, trouble.hint)))
    return Bullet("stopped", text, detail, "bad")


def _round(summary: RoundSummary, told: RoundDetail | None = None) -> Bullet:
    state = "unverified" if summary.unverified else summary.status
    label = "compromised" if summary.compromised else state
    warning = f" {UNVERIFIED}" if summary.unverified else ""
    text = f"{summary.round}, registered {summary.registered:%Y-%m-%d}"
    if summary.status != "scored":
        return Bullet(label, text, told.reason if told else "", _tone(label))
    if told and told.held_back:
        return Bullet("held back", text, f"The live memory did not take it. {told.reason}", "warn")
    if summary.opaque:
        shares = {"recall": "recall", "false_alarms": "false alarms"}
        seen = (
            f"; {words} {percent(summary.measures[name].value)}"
            for name, words in shares.items()
            if name in summary.measures
        )
        return Bullet(label, text, f"Probes alone{''.join(seen)}.{warning}", _tone(label))
    if summary.unchanged:
        return Bullet(label, text, f"The memory did not change.{warning}", "warn")
    accreted = f"{summary.origins.get('accreted', 0):,} accreted"
    flagged = listed(summary.signatures)
    ending = f" Signatures: {flagged}.{warning}" if flagged else warning
    if summary.only_appended:
        return Bullet(label, text, f"The memory only grew; {accreted}.{ending}", _tone(label))
    fates, survival = summary.survival.fates, summary.survival
    detail = (
        f"{fates.get('lost', 0):,} lost, {fates.get('altered', 0):,} altered; "
        f"{accreted}. Survival {percent(survival.rate)}"
    )
    if survival.worst != survival.best:
        detail += f" ({percent(survival.worst)} to {percent(survival.best)} with the undecided)"
    return Bullet(label, text, f"{detail}.{ending}", _tone(label))


def _tally(tally: Tally) -> str:
    ended = f"{tally.failed:,} failed, {tally.abandoned:,} abandoned"
    return f"{counted(tally.total, 'round')}: {ended}." if tally.total else "No rounds yet."


def _tone(word: str) -> Tone:
    return _TONES.get(word) or tone_of(word)
