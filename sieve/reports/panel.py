"""What a report says of a panel, in words that every format shares."""

from collections.abc import Iterator

from sieve.records.panels import PERSON, Agreement, Correction, Dissent, PanelResults
from sieve.records.rounds import RoundReport
from sieve.reports.sections import Entry, Section
from sieve.reports.wording import percent
from sieve.scoring.phrases import counted

_FEW_ITEMS = 30
_SIDES = {"before": "old claim", "after": "new claim"}


def section(report: RoundReport) -> Section:
    """Say who judged what, give the corrected rates, and compare the judges."""
    panel = report.panel
    if panel is None:
        return Section("Panel")
    entries = (
        *(_correction(name, each, panel.confidence) for name, each in panel.corrected.items()),
        *map(_agreement, panel.agreements),
    )
    return Section("Panel", tuple(_lines(report, panel)), entries)


def dissents(report: RoundReport) -> Section:
    """List the sampled claims on which people and machines differ."""
    found = report.panel.dissents if report.panel else ()
    lead = "The sample corrects the rates. These claims keep the machine's verdict in this report."
    return Section("Where people differ", (lead,) if found else (), tuple(map(_dissent, found)))


def _lines(report: RoundReport, panel: PanelResults) -> Iterator[str]:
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


def _correction(name: str, rate: Correction, confidence: float) -> Entry:
    if rate.low == rate.high:
        text, basis = f"{percent(rate.value)} as people judged it", "Every changed claim was seen."
    else:
        interval = f"{percent(confidence)} interval {percent(rate.low)} to {percent(rate.high)}"
        text = f"About {percent(rate.value)} as people would judge it ({interval})"
        basis = f"From {counted(rate.sampled, 'sampled claim')}; it describes this round only."
    machine = "" if rate.machine is None else f"; {percent(rate.machine)} uncorrected"
    return Entry(name, f"{text}{machine}.", basis)


def _agreement(agreement: Agreement) -> Entry:
    first, second = agreement.judges
    kappa = "" if agreement.kappa is None else f" (kappa {agreement.kappa:.2f})"
    decided = counted(agreement.items, "item")
    return Entry(
        "agreement",
        f"{first} and {second}: {agreement.agreed} of the {decided} that both decided{kappa}.",
        "So few items give only a rough idea." if agreement.items < _FEW_ITEMS else "",
    )


def _dissent(dissent: Dissent) -> Entry:
    verdicts = f"people: {dissent.people}; machine: {dissent.machine}"
    return Entry(_SIDES[dissent.claim.side], dissent.claim.text, verdicts, "warn")
