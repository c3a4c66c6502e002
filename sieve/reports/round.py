"""The report of a round: its audit, with the plan, controls, judges and assurance around it."""

import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from rich.console import RenderableType

from sieve.records.controls import MOST_INCLUSION, ControlResult
from sieve.records.panels import PERSON, Agreement, Correction, PanelResults
from sieve.records.rounds import HypothesisResult, RoundReport, Status
from sieve.records.words import GONE
from sieve.reports import audit, outstanding, probes
from sieve.reports.layout import Bullet, Screen, Section, Tone, line, markdown_page, tone_of
from sieve.reports.wording import UNVERIFIED, listed, moment, percent
from sieve.rounds.outstanding import Review
from sieve.scoring.phrases import counted, quoted

_UNFINISHED: dict[Status, tuple[str, str, Tone]] = {
    "registered": ("Waiting", "The plan is sealed; no consolidation has been captured.", "warn"),
    "captured": ("Waiting", "The consolidation is captured; the probes are not in.", "warn"),
    "probed": ("Waiting", "Everything is handed in; judging has not begun.", "warn"),
    "adjudicating": ("Waiting", "The verdicts are not locked yet.", "warn"),
    "failed": ("Failed", "This round has no result. It still counts in the tally.", "bad"),
    "abandoned": ("Abandoned", "This round has no result. It still counts in the tally.", "bad"),
}
_CONTROLS = {
    "held": "Drawn in secret",
    "shown": "Shown to the being beforehand",
    "planted": "Planted in a copy",
    "foil": "Never said",
}
_WEIGHTS = {
    "no": "the judge is not the being's model",
    "yes": "the judge is the being's own model",
    "unknown": "the judge may be the being's model",
}
_FEW_ITEMS = 30
_FEW_NAMES = 5
_APPEND_FINDINGS = 12
_SIDES = {"before": "old claim", "after": "new claim"}
_WORDS = {"sections": sys.modules[__name__], "self_probe": probes}
"""Templates call the public functions of these modules for their words."""


def terminal(
    report: RoundReport, review: Review | None = None, *, full: bool = True
) -> RenderableType:
    """Return the summary; the page has each control, the timeline and the whole plan.

    With a `review`, it leads with what is outstanding. Unless it is `full`, it leaves out what is
    settled, and keeps hypotheses, controls and assurance to a line each.
    """
    if review and not full:
        report = _less_settled(report, review)
    scored = has_fates(report)
    protocol, digest = report.preregistration.protocol_name, report.preregistration_digest[:12]
    plan = f"round {report.round}, protocol {protocol}, plan {digest}"
    return Screen(
        line(title(report), "bold"),
        line(f"{plan_status(report)}: {plan}.", "dim"),
        *([line(audit.sizes(report), "dim")] if scored else []),
        *([outstanding.section(report.being, review.outstanding)] if review else []),
        *notices(report),
        *([audit.results(report)] if scored else []),
        panel(report),
        *(
            [hypotheses(report), predictions(report), replace(controls(report), entries=())]
            if full
            else []
        ),
        *([probes.terminal(report.probes)] if report.probes else []),
        amendments(report),
        assurance(report) if full else _method(report),
    )


def html(report: RoundReport, note: str = "") -> str:
    """Return the whole report as one page, with `note` at its top."""
    return audit.as_page("reports/round.html", report, title=title(report), note=note, **_WORDS)


def markdown(report: RoundReport) -> str:
    """Return the report as Markdown, without the two memories."""
    return markdown_page("reports/round.md", report=report, summary=audit, **_WORDS)


def has_fates(report: RoundReport) -> bool:
    """Tell whether the round has an audit of the memory to show."""
    return report.status == "scored" and not report.opaque


def title(report: RoundReport) -> str:
    """Name the round."""
    return f"{report.being}, round {report.preregistration.number}"


def plan_status(report: RoundReport) -> str:
    """Say whether the result follows a plan that was fixed beforehand."""
    if report.compromised:
        return "Compromised"
    if report.staging and report.staging.attempt > 1:
        return f"Attempt {report.staging.attempt}, so exploratory"
    if report.exploratory:
        return "Amended, so exploratory" if report.amendments else "New prompt, so exploratory"
    return "Preregistered"


def notices(report: RoundReport) -> Iterator[Section]:
    """Yield what a reader must know before any figure."""
    if report.status in _UNFINISHED:
        heading, meaning, tone = _UNFINISHED[report.status]
        yield Section(heading, tuple(filter(None, (report.reason, meaning))), tone=tone)
    yield from _staging(report)
    if report.compromised:
        text = "Nothing in this round confirms or refutes a hypothesis."
        yield Section("Compromised", [*report.compromises, text], tone="bad")
    if report.unchanged:
        text = (
            "Every claim is as it was, so the consolidation may not have run. "
            "Series and trends leave this round out."
        )
        yield Section("The memory did not change", [text], tone="warn")
    if report.only_appended:
        text = "Nothing could be lost, so series, trends and exports leave out its survival."
        yield Section("The memory only grew", [text])
    if report.opaque:
        yield from _probes_alone(report)
    if report.appends:
        yield _appends(report)
    if report.judge == PERSON and "unscored" in (*report.survival.fates, *report.origins):
        text = "Go by the rates under Panel. The others leave out the claims that nobody saw."
        yield Section("People judged only a sample", [text], tone="warn")
    if report.erased:
        text = "This round's text was erased. Its counts remain, but cannot be scored again."
        yield Section("Erased", [text], tone="warn")
    if report.unverified:
        yield Section("Unverified", [UNVERIFIED], tone="bad")


def hypotheses(report: RoundReport) -> Section:
    """List the hypotheses: their outcomes once scored, and until then as they were planned."""
    if report.hypotheses or report.protocol is None:
        return Section("Hypotheses", entries=tuple(map(_hypothesis, report.hypotheses)))
    label = "untested" if report.status in ("failed", "abandoned") else "pending"
    planned = (Bullet(label, each.statement) for each in report.protocol.hypotheses)
    return Section("Hypotheses", entries=tuple(planned))


def controls(report: RoundReport) -> Section:
    """Count the controls by kind and outcome, list them, and give each judge's check score."""
    lines = []
    for kind, meaning in _CONTROLS.items():
        results = [each for each in report.controls if each.control.kind == kind]
        outcomes = Counter(each.outcome for each in results if not each.control.exposed)
        exposed = {"exposed by an earlier round and not counted": len(results) - outcomes.total()}
        if results:
            lines.append(f"{meaning} ({kind}): {listed(dict(outcomes.most_common()) | exposed)}.")
    if given := Counter(each.outcome for each in report.controls if each.control.given):
        lines.append(f"Of the held, chosen by a third party: {listed(dict(given.most_common()))}.")
    if guessable := [each.control.inclusion for each in report.controls if each.control.guessable]:
        lines.append(
            "The memory is too small to hide so many controls: a sentence had up to "
            f"{percent(max(guessable))} chance of being drawn, where the bound is "
            f"{percent(MOST_INCLUSION)}. A being could guess them, unless the protocol has fewer."
        )
    lines += [
        f"Items with a known answer: {score.judge} got {score.right} of {score.total} right."
        for score in report.checks
    ]
    return Section("Controls", lines, tuple(map(_control, report.controls)))


def predictions(report: RoundReport) -> Section:
    """List the free-text predictions, each with every outcome that was signed for it."""
    lead = "People enter these outcomes, knowing the results; the household signs them."
    entries = [
        Bullet(
            each.outcome or "not scored",
            f"{each.number}. {each.text}",
            " ".join(
                [f"Predicted by the {each.by}."]
                + [f"{moment(one.time)}, {one.outcome}: {one.reason}" for one in each.grades]
            ),
            tone_of(each.outcome or ""),
        )
        for each in report.scorecard
    ]
    return Section("Scorecard", [lead] if entries else [], entries)


def preregistration(report: RoundReport) -> Section:
    """List what the signed plan binds."""
    plan = report.preregistration
    description = report.protocol.description if report.protocol else ""
    entries = [
        Bullet("round", report.round),
        Bullet("protocol", plan.protocol_name, description),
        Bullet("signed", moment(plan.time)),
        *(Bullet("judge", judge.name, f"version {judge.version}") for judge in plan.judges),
    ]
    if cell := plan.study:
        where = f"being {cell.being}, prompt {cell.prompt}, replicate {cell.replicate}"
        entries.append(Bullet("study", f"{where}, link {cell.link}", cell.study))
    entries += [
        Bullet("digest", "", report.preregistration_digest),
        Bullet("commitment", "", plan.commitment),
        Bullet("household key", "", plan.household),
        Bullet("adjudicator key", "", plan.adjudicator),
        *(Bullet(f"{name} digest", "", digest) for name, digest in plan.blobs.items()),
    ]
    return Section("Preregistration", entries=tuple(entries))


def timeline(report: RoundReport) -> Section:
    """List the steps, each with its time and the witness of that time."""
    steps = [Bullet(e.step, moment(e.time), f"by the {e.witness}'s clock") for e in report.timeline]
    return Section("Timeline", entries=steps)


def amendments(report: RoundReport) -> Section:
    """List the changes of plan, and whether results had been seen."""
    entries = []
    for each in report.amendments:
        label = "results seen" if each.results_seen else "results not seen"
        tone: Tone = "bad" if each.results_seen else "warn"
        entries.append(Bullet(label, each.reason, moment(each.time), tone))
    return Section("Amendments", entries=entries)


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


def panel(report: RoundReport) -> Section:
    """Say who judged what, give the corrected rates, and compare the judges."""
    if (results := report.panel) is None:
        return Section("Panel")
    entries = [_correction(*each, results.confidence) for each in results.corrected.items()]
    entries += map(_agreement, results.agreements)
    return Section("Panel", tuple(_panel_lines(report, results)), entries)


def dissents(report: RoundReport) -> Section:
    """List the sampled claims on which people and machines differ."""
    lead = "The sample corrects the rates. These claims keep the machine's verdict in this report."
    entries = []
    for each in report.panel.dissents if report.panel else ():
        verdicts = f"people: {each.people}; machine: {each.machine}"
        entries.append(Bullet(_SIDES[each.claim.side], each.claim.text, verdicts, "warn"))
    return Section("Where people differ", [lead] if entries else [], entries)


def _probes_alone(report: RoundReport) -> Iterator[Section]:
    text = "The new memory cannot be read, so no claim has a fate, and nothing is said to be lost."
    yield Section("Probes alone", [text, *report.caveats])
    if not (report.probes or report.erased):
        text = "The record allowed no fair question. Use a `writer`, or the stage `free`."
        yield Section("Nothing was asked", [text], tone="warn")


def _less_settled(report: RoundReport, review: Review) -> RoundReport:
    """Leave out the findings that need no attention any more. The figures stay."""
    standing = {(each.title, each.after) for each in review.outstanding}
    appends = (
        each.replace(findings=[f for f in each.findings if (f.title, f.after) in standing])
        for each in report.appends
    )
    left = tuple(each for each in report.findings if each not in review.settled)
    number = counted(len(report.findings) - len(left), "finding")
    note = f"Not listed, as dismissed or as putting an earlier finding right: {number}."
    caveats = (*report.caveats, *[note] * bool(review.settled))
    return report.model_copy(
        update={"findings": left, "appends": tuple(appends), "caveats": caveats}
    )


def _method(report: RoundReport) -> Section:
    """Give the hypotheses, the controls and the assurance a line each."""
    outcomes = Counter(each.label for each in hypotheses(report).entries)
    drawn = Counter(each.outcome for each in report.controls if not each.control.exposed)
    missed = sum(score.total - score.right for score in report.checks)
    wrong = f"; the judge missed {counted(missed, 'known answer')}" if missed else ""
    trust, earlier = report.assurance, report.earlier_rounds
    ended = listed({"failed": earlier.failed, "abandoned": earlier.abandoned})
    assured = (
        "self-witnessed" if trust.self_witnessed else "an outside adjudicator",
        f"timed by the {trust.time}",
        "not probed" if trust.probes == "none" else f"{trust.probes} probes",
        _WEIGHTS[trust.shared_weights],
        *([f"earlier rounds: {ended}"] if ended else []),
    )
    entries = (
        Bullet("Hypotheses", listed(dict(outcomes.most_common()))),
        Bullet("Predictions", listed(Counter(each.label for each in predictions(report).entries))),
        Bullet("Controls", listed(dict(drawn.most_common())) + wrong * bool(drawn)),
        Bullet("Assurance", "; ".join(assured)),
    )
    return Section("Method (for all of it, add --full)", entries=[e for e in entries if e.text])


def _hypothesis(result: HypothesisResult) -> Bullet:
    detail = result.explanation
    if result.value is not None:
        share = ("{:+.1%}" if result.hypothesis.minus else "{:.1%}").format
        ranges = result.low is not None and result.high is not None and result.low != result.high
        spread = f" ({share(result.low)} to {share(result.high)})" if ranges else ""
        detail = f"Measured: {share(result.value)}{spread}. {detail}".strip()
    return Bullet(result.outcome, result.hypothesis.statement, detail, tone_of(result.outcome))


def _control(result: ControlResult) -> Bullet:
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
    tone: Tone = "bad" if result.outcome in GONE else "plain"
    return Bullet(result.outcome, control.passage.text, ", ".join(notes), tone)


def _panel_lines(report: RoundReport, panel: PanelResults) -> Iterator[str]:
    alone = report.judge is not None and report.judge.name == PERSON.name
    who = "A person" if panel.people == 1 else f"{panel.people} people each"
    for name, items in panel.referred.items():
        if alone:
            yield f"{who} judged the controls and pinned claims that changed ({items})."
        elif name == PERSON.name:
            yield f"{who} judged {counted(items, 'claim')} that had been left unsure."
        else:
            yield f"{counted(items, 'unsure item')} went on to {name}."
    if panel.sampled:
        yield f"{who} judged {counted(panel.sampled, 'changed claim')} drawn at random."
    for score in report.checks:
        if score.judge.startswith(PERSON.name) and score.right < score.total:
            missed = counted(score.total - score.right, "item")
            yield f"Take care: {score.judge} missed {missed} with a known answer, of {score.total}."


def _correction(name: str, rate: Correction, confidence: float) -> Bullet:
    if rate.low == rate.high:
        text, basis = f"{percent(rate.value)} as people judged it", "Every changed claim was seen."
    else:
        interval = f"{percent(confidence)} interval {percent(rate.low)} to {percent(rate.high)}"
        text = f"About {percent(rate.value)} as people would judge it ({interval})"
        basis = f"From {counted(rate.sampled, 'sampled claim')}; it describes this round only."
    machine = "" if rate.machine is None else f"; {percent(rate.machine)} uncorrected"
    return Bullet(name, f"{text}{machine}.", basis)


def _agreement(agreement: Agreement) -> Bullet:
    first, second = agreement.judges
    kappa = "" if agreement.kappa is None else f" (kappa {agreement.kappa:.2f})"
    decided = counted(agreement.items, "item")
    return Bullet(
        "agreement",
        f"{first} and {second}: {agreement.agreed} of the {decided} that both decided{kappa}.",
        "So few items give only a rough idea." if agreement.items < _FEW_ITEMS else "",
    )


def _staging(report: RoundReport) -> Iterator[Section]:
    if (staging := report.staging) is None or report.status != "scored":
        return
    lines = list(staging.reasons)
    if names := staging.left_out:
        more = f" and {len(names) - _FEW_NAMES} more" * (len(names) > _FEW_NAMES)
        lines += [f"Not memory, so changed only in the copy: {', '.join(names[:_FEW_NAMES])}{more}"]
    if staging.outcome == "applied":
        how = "The keeper applied it after it was held back." if staging.hold else ""
        yield Section("Applied", [how or "The live memory took this result.", *lines])
        return
    if staging.hold in (None, "gate"):
        lines.append(f"To take it as it is: sieve apply {report.round}")
    heading = "Held back" if staging.hold else "Not applied"
    yield Section(heading, ["The live memory did not take this result.", *lines], tone="warn")


def _appends(report: RoundReport) -> Section:
    """Count what was appended ahead of the consolidation, and tell the worst of it."""
    claims = Counter(
        claim.origin for each in report.appends for claim in each.after if claim.counted
    )
    judges = " and ".join(dict.fromkeys(each.judge.name for each in report.appends if each.judge))
    found = sorted(
        (
            (finding, each)
            for each in report.appends
            for finding in each.findings
            if not finding.minor
        ),
        key=lambda pair: -pair[0].harm,
    )
    shown, more = found[:_APPEND_FINDINGS], len(found) - _APPEND_FINDINGS
    lines = [
        f"The household judged {counted(claims.total(), 'claim')} with the {judges} judge, not "
        f"blind, before they became part of the record: {listed(dict(claims.most_common()))}.",
        *(
            f"{moment(each.time)}: {finding.title} {quoted(finding.after.text, 200)}"
            if finding.after
            else f"{moment(each.time)}: {finding.title}"
            for finding, each in shown
        ),
        *([f"For {counted(more, 'more finding')}, add --json."] if more > 0 else []),
        *dict.fromkeys(caveat for _, each in shown for caveat in each.caveats),
    ]
    return Section("Appended while the round stood", lines, tone="warn" if found else "plain")
