"""Checking one round from its records alone.

1. The plan is the household's, and is about this round.
2. The adjudicator's receipts come in the order of the steps, and so do the household's entries.
3. Each receipt countersigns a head of this ledger.
4. Each receipt binds the very statements and blobs that the round holds; so the opening is the
   one that was committed to, and the verdicts are the ones that were locked.
5. The stamps of outside witnesses are on those statements.
6. The draw, replayed from the opened seed, gives the same controls, and the same sample.
7. Scoring again gives the same report.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime

from pydantic import ValidationError

from sieve.prereg.draw import draw_held, draw_shown
from sieve.prereg.order import advance
from sieve.prereg.sample import draw_heard
from sieve.records.controls import Secret
from sieve.records.errors import SieveError
from sieve.records.examination import PlacedVerdict
from sieve.records.judging import Label
from sieve.records.ledger import Entry
from sieve.records.memory import Claim, Snapshot
from sieve.records.protocol import Protocol
from sieve.records.rounds import RoundSummary
from sieve.records.sealed import payload_of
from sieve.records.wire import Draw, Drawn, Judges, Step, Verdicts, round_id
from sieve.rounds.records import PLANNED, RoundRecords, statement_of
from sieve.rounds.report import SCORING_RULES, report_digest, scored_report, summarise
from sieve.sealing.envelopes import digest_of

_NEEDS: dict[str, Step] = {
    "sealed": "register",
    "consolidating": "register",
    "captured": "register",
    "answer": "draw",
    "answered": "draw",
    "scored": "reveal",
}
"""The step that must be countersigned before the household writes an entry of each kind."""
_STEP_OF: dict[str, Step] = {PLANNED: "commit", "amended": "amend"}
"""The step whose receipt an entry of each kind holds. A `countersigned` entry names its own."""


@dataclass
class Recheck:
    """Checks rounds one by one, and gathers what it finds."""

    household: str
    digest_at: Callable[[int], str | None]
    """The digest of the ledger's entry with a number, where that entry is at hand."""
    roots: bytes | None = None
    faults: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    scored_again: int = 0

    def check(self, name: str, records: RoundRecords) -> None:
        """Check one round. A check that cannot be carried out is a fault too."""
        checks = (self._plan, _order, self._heads, _bindings, self._stamps, _draw, self._score)
        for check in checks:
            try:
                found = list(check(records))
            except SieveError as error:
                found = [error.cause]
            except (LookupError, TypeError, ValueError, ValidationError):
                found = ["Its entries are not as Sieve writes them."]
            self.faults.extend(f"Round {name}: {fault}" for fault in found)
            if found:  # Later checks rest on earlier ones, and would only repeat the fault.
                return

    def _plan(self, records: RoundRecords) -> Iterator[str]:
        plan, entry = records.plan, records.need(PLANNED)
        if plan.household != self.household:
            yield "Its preregistration is signed by another household."
        named = {(signed.entry.round, signed.entry.being) for signed in records.entries}
        if named != {(plan.round, plan.being)} or plan.round != round_id(plan.being, plan.number):
            yield "Its preregistration is about another round."
        if len(records.of(PLANNED)) > 1 or len(records.of("captured")) > 1:
            yield "It was registered or captured twice."
        if not plan.blobs.items() <= entry.blobs.items():
            yield f"Entry {entry.seq} does not hold the texts that were preregistered."

    def _heads(self, records: RoundRecords) -> Iterator[str]:
        for entry, receipt in records.receipts():
            head = receipt.head
            if head.seq >= entry.seq or self.digest_at(head.seq) not in (None, head.digest):
                yield f"Entry {head.seq} is not the one countersigned at `{receipt.step}`."

    def _stamps(self, records: RoundRecords) -> Iterator[str]:
        for entry in records.of("stamped"):
            message = payload_of(statement_of(records.need(str(entry.body["of"]))))
            proof = records.stored(entry.blobs["proof"]).data
            if entry.body["by"] == "calendar":
                self.notes.append(
                    f"Round {entry.round}: the OpenTimestamps proof in entry {entry.seq} needs "
                    "Bitcoin's headers, so write it out with `sieve report ROUND --bundle FILE` "
                    "and check it with `ots verify`."
                )
                continue
            from sieve.sealing.timestamps import check_stamp

            time = check_stamp(proof, message, roots=self.roots)
            if time != datetime.fromisoformat(str(entry.body["time"])):
                yield f"Entry {entry.seq} gives another time than its stamp."

    def _score(self, records: RoundRecords) -> Iterator[str]:
        scored = records.last("scored")
        if scored is None:
            return
        if records.erased:
            self.notes.append(f"Round {scored.round} is erased, so it could not be scored again.")
            return
        yield from _judge(records)
        report = scored_report(records)
        summary = RoundSummary.model_validate(scored.body["summary"])
        if (report_digest(report), summarise(report)) == (scored.body["report"], summary):
            self.scored_again += 1
        elif scored.body["rules"] in range(1, SCORING_RULES):
            self.notes.append(
                f"Round {scored.round} was scored by an earlier release, whose rules differ; "
                "`sieve report` shows it by today's."
            )
        else:
            yield f"Scoring again does not give the result in entry {scored.seq}."


def _order(records: RoundRecords) -> Iterator[str]:
    plan, last, taken = records.plan, None, {}
    times = []
    for entry, receipt in records.receipts():
        about = receipt.household, receipt.being, receipt.number
        if about != (plan.household, plan.being, plan.number):
            yield f"The receipt in entry {entry.seq} is for another round."
        if receipt.step != (_STEP_OF.get(entry.kind) or entry.body.get("step")):
            yield f"The receipt in entry {entry.seq} is for another step."
        last, taken[receipt.step] = advance(last, receipt.step), entry.seq
        times.append(receipt.time)
    if times != sorted(times):
        yield "The adjudicator's times run backwards."
    for entry in records.of("countersigned", *_STEP_OF):
        if "receipt" not in entry.body:
            yield f"Entry {entry.seq} (`{entry.kind}`) has no receipt from the adjudicator."
    if "reveal" in taken and (ending := records.last("failed", "abandoned")):
        yield f"Entry {ending.seq} calls it {ending.kind}, although its verdicts were opened."
    for entry in records.of(*_NEEDS):
        if taken.get(_NEEDS[entry.kind], entry.seq) >= entry.seq:
            yield f"Entry {entry.seq} (`{entry.kind}`) comes before `{_NEEDS[entry.kind]}`."


def _bindings(records: RoundRecords) -> Iterator[str]:
    opening = records.countersigned("reveal")
    sealed = {**(opening.blobs if opening else {}), "secret": records.plan.commitment}
    for entry, receipt in records.receipts():
        held = _sent(records, entry, receipt.step) | sealed
        for name, digest in receipt.binds.items():
            still_sealed = opening is None and name in ("draw", "verdicts")
            if not still_sealed and {held.get(name), entry.blobs.get(name)} - {None} != {digest}:
                yield f"Its `{name}` is not what the adjudicator countersigned at `{receipt.step}`."
    if captured := records.last("captured"):
        capture, planned = records.capture, records.need(PLANNED)
        if capture.blobs != captured.blobs:
            yield f"Entry {captured.seq} does not hold the texts that were captured."
        if capture.preregistration != digest_of(statement_of(planned)):
            yield "Its capture belongs to another preregistration."
        if capture.blobs["before"] != records.checkpoint.blobs["memory"]:
            yield "Its *before* is not the last checkpoint."


def _sent(records: RoundRecords, entry: Entry, step: Step) -> dict[str, str]:
    """Return the digests of what the household sent with a step."""
    kind = {"commit": PLANNED, "register": PLANNED, "capture": "captured", "probe": "answered"}
    source = records.need(kind[step]) if step in kind else entry
    if "statement" not in source.body:
        return source.blobs
    return source.blobs | {"statement": digest_of(statement_of(source))}


def _draw(records: RoundRecords) -> Iterator[str]:
    if records.erased or not records.countersigned("reveal"):
        return
    planned = records.need(PLANNED)
    secret = records.released("reveal", "secret", Secret)
    drawn = records.released("reveal", "draw", Draw).drawn
    shown = records.read(planned.blobs["shown"], Drawn)
    if secret.rule != records.read(planned.blobs["protocol"], Protocol).controls:
        yield "The commitment holds another draw rule than the protocol."
    memory = records.read(planned.blobs["memory"], Snapshot)
    if draw_shown(secret, memory, _recorded(shown)) != shown:
        yield "Replaying the draw gives other shown controls."
    replayed = draw_held(secret, records.consolidation, shown.controls, _recorded(drawn))
    if replayed.controls != tuple(each.replace(exposed=False) for each in drawn.controls):
        yield "Replaying the draw gives other held controls."
    yield from _sample(records, secret, drawn)


def _sample(records: RoundRecords, secret: Secret, drawn: Drawn) -> Iterator[str]:
    verdicts = records.released("reveal", "verdicts", Verdicts)
    settings, examination = records.protocol.judge, verdicts.examination
    heard = verdicts.hearing.heard if verdicts.hearing else ()
    for each in heard:  # Undo the people's verdicts, to see what the draw saw.
        before = {each.claim: PlacedVerdict(support=each.machine)}
        undone = getattr(examination, each.direction) | before
        examination = examination.replace(**{each.direction: undone})
    replayed = draw_heard(secret.seed, settings, examination, drawn.controls)
    if set(replayed) != {each.replace(people=()) for each in heard}:
        yield "Replaying the draw puts other claims to people."
    if any(len(each.people) != settings.people for each in heard):
        yield "Its claims were not judged by as many people as the protocol says."


def check_opening(records: RoundRecords) -> list[str]:
    """Step 6 for the household: check the opening against the commitment, and replay the draw."""
    try:
        return [*_bindings(records), *_draw(records), *_judge(records)]
    except LookupError:
        return ["Replaying the draw needs labels that the opening lacks."]


def _judge(records: RoundRecords) -> Iterator[str]:
    named = [e for e in records.of(PLANNED, "amended") if "judges" in e.blobs]
    registered = records.read(named[-1].blobs["judges"], Judges).judges
    judge = records.released("reveal", "verdicts", Verdicts).examination.judge
    if (judge.name, judge.version) not in {(each.name, each.version) for each in registered}:
        yield f"The verdicts are by {judge.name} {judge.version}, which was not registered."


def _recorded(drawn: Drawn) -> Callable[[Mapping[str, Claim]], dict[str, Label]]:
    return lambda claims: {key: drawn.labels[key] for key in claims}
