"""What a round's report says besides its audit, in words that every format shares."""

from collections import Counter

from sieve.records.controls import ControlResult
from sieve.records.panels import PERSON
from sieve.records.rounds import HypothesisResult, Outcome, RoundReport, Status
from sieve.reports.sections import Entry, Section, Tone
from sieve.reports.wording import UNVERIFIED, moment, percent
from sieve.scoring.phrases import counted

_UNFINISHED: dict[Status, tuple[str, str, Tone]] = {
    "registered": ("Waiting", "The plan is sealed; no consolidation has been captured.", "warn"),
    "captured": ("Waiting", "The consolidation is captured; the probes are not in.", "warn"),
    "probed": ("Waiting", "Everything is handed in; judging has not begun.", "warn"),
    "adjudicating": ("Waiting", "The verdicts are not locked yet.", "warn"),
    "failed": ("Failed", "This round has no result. It still counts in the tally.", "bad"),
    "abandoned": ("Abandoned", "This round has no result. It still counts in the tally.", "bad"),
}
_OUTCOMES: dict[Outcome, Tone] = {"confirmed": "good", "refuted": "bad", "compromised": "bad"}
_CONTROLS = {
    "held": "Drawn in secret",
    "shown": "Shown to the being beforehand",
    "planted": "Planted in a copy",
    "foil": "Never said",
}


def title(report: RoundReport) -> str:
    """Name the round."""
    return f"{report.being}, round {report.preregistration.number}"


def standing(report: RoundReport) -> str:
    """Say whether the result follows a plan that was fixed beforehand."""
    if report.compromised:
        return "Compromised"
    if report.exploratory:
        return "Amended, so exploratory" if report.amendments else "New prompt, so exploratory"
    return "Preregistered"


def notices(report: RoundReport) -> list[Section]:
    """Return what a reader must know before any figure."""
    found = []
    if report.status in _UNFINISHED:
        heading, meaning, tone = _UNFINISHED[report.status]
        found.append(Section(heading, tuple(filter(None, (report.reason, meaning))), tone=tone))
    if report.compromised:
        lines: tuple[str, ...] = (
            *report.compromises,
            "Nothing in this round confirms or refutes a hypothesis.",
        )
        found.append(Section("Compromised", lines, tone="bad"))
    if report.unchanged:
        lines = (
            "Every claim is as it was, so the consolidation may not have run. "
            "Series and trends leave this round out.",
        )
        found.append(Section("The memory did not change", lines, tone="warn"))
    if report.judge == PERSON and "unscored" in (*report.survival.fates, *report.origins):
        lines = ("Go by the rates under Panel. The others leave out the claims that nobody saw.",)
        found.append(Section("People judged only a sample", lines, tone="warn"))
    if report.erased:
        erased = "This round's text was erased. Its counts remain, but cannot be scored again."
        found.append(Section("Erased", (erased,), tone="warn"))
    if report.unverified:
        found.append(Section("Unverified", (UNVERIFIED,), tone="bad"))
    return found


def hypotheses(report: RoundReport) -> Section:
    """List the hypotheses: their outcomes once scored, and until then as they were planned."""
    if report.hypotheses or report.protocol is None:
        return Section("Hypotheses", entries=tuple(map(_hypothesis, report.hypotheses)))
    label = "untested" if report.status in ("failed", "abandoned") else "pending"
    planned = (Entry(label, each.statement) for each in report.protocol.hypotheses)
    return Section("Hypotheses", entries=tuple(planned))


def controls(report: RoundReport) -> Section:
    """Count the controls by kind and outcome, list them, and give each judge's check score."""
    lines = []
    for kind, meaning in _CONTROLS.items():
        results = [each for each in report.controls if each.control.kind == kind]
        outcomes = Counter(each.outcome for each in results if not each.control.exposed)
        parts = [f"{number} {outcome}" for outcome, number in outcomes.most_common()]
        if exposed := sum(each.control.exposed for each in results):
            parts.append(f"{exposed} exposed by an earlier round and not counted")
        if parts:
            lines.append(f"{meaning} ({kind}): {', '.join(parts)}.")
    lines += [
        f"Items with a known answer: {score.judge} got {score.right} of {score.total} right."
        for score in report.checks
    ]
    return Section("Controls", tuple(lines), tuple(map(_control, report.controls)))


def predictions(report: RoundReport) -> Section:
    """Quote what the being expected."""
    text = report.predictions.text if report.predictions else ""
    return Section("The being's prediction", (text,) if text else ())


def preregistration(report: RoundReport) -> Section:
    """List what the signed plan binds."""
    plan = report.preregistration
    description = report.protocol.description if report.protocol else ""
    entries = [
        Entry("round", report.round),
        Entry("protocol", plan.protocol_name, description),
        Entry("signed", moment(plan.time)),
        *(Entry("judge", judge.name, f"version {judge.version}") for judge in plan.judges),
    ]
    if cell := plan.study:
        where = f"being {cell.being}, prompt {cell.prompt}, replicate {cell.replicate}"
        entries.append(Entry("study", f"{where}, link {cell.link}", cell.study))
    entries += [
        Entry("digest", "", report.preregistration_digest),
        Entry("commitment", "", plan.commitment),
        Entry("household key", "", plan.household),
        Entry("adjudicator key", "", plan.adjudicator),
        *(Entry(f"{name} digest", "", digest) for name, digest in plan.blobs.items()),
    ]
    return Section("Preregistration", entries=tuple(entries))


def timeline(report: RoundReport) -> Section:
    """List the steps, each with its time and the witness of that time."""
    entries = (
        Entry(event.step, moment(event.time), f"by the {event.witness}'s clock")
        for event in report.timeline
    )
    return Section("Timeline", entries=tuple(entries))


def amendments(report: RoundReport) -> Section:
    """List the changes of plan, and whether results had been seen."""
    entries = (
        Entry(
            "results seen" if each.results_seen else "results not seen",
            each.reason,
            moment(each.time),
            "bad" if each.results_seen else "warn",
        )
        for each in report.amendments
    )
    return Section("Amendments", entries=tuple(entries))


def assurance(report: RoundReport) -> Section:
    """State how much a stranger can take on trust, counting rounds that came to nothing."""
    earlier = report.earlier_rounds
    tally = (
        f"{counted(earlier.total, 'earlier round')} of this being: "
        f"{earlier.failed} failed, {earlier.abandoned} abandoned."
        if earlier.total
        else "This being has no earlier rounds."
    )
    return Section("Assurance", (*report.statement, tally))


def _hypothesis(result: HypothesisResult) -> Entry:
    tone = _OUTCOMES.get(result.outcome, "plain")
    detail = f"{_measured(result)} {result.explanation}".strip()
    return Entry(result.outcome, result.hypothesis.statement, detail, tone)


def _measured(result: HypothesisResult) -> str:
    if result.value is None:
        return ""
    form = "{:+.1%}" if result.hypothesis.minus else "{:.1%}"
    spread = ""
    if result.low is not None and result.high is not None and result.low != result.high:
        spread = f" ({form.format(result.low)} to {form.format(result.high)})"
    return f"Measured: {form.format(result.value)}{spread}."


def _control(result: ControlResult) -> Entry:
    control = result.control
    notes: list[str] = [control.kind]
    if control.stratum:
        notes += [control.stratum.genre, "vivid" if control.stratum.vivid else "plain"]
    if control.side:
        notes.append("from the source" if control.side == "source" else "from the old memory")
    if control.inclusion < 1:
        notes.append(f"drawn with probability {percent(control.inclusion)}")
    if control.given:
        notes.append("chosen by a third party")
    if control.exposed:
        notes.append("exposed by an earlier round")
    tone: Tone = "bad" if result.outcome in ("lost", "altered") else "plain"
    return Entry(result.outcome, control.passage.text, ", ".join(notes), tone)
