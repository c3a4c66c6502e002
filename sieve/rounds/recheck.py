"""Checking one round from its records alone.

1. Every entry can occur where it stands, and the plan is this household's, about this round.
2. Each receipt is for its step, and countersigns a head of this ledger and the entries so far.
3. Each receipt binds the very statements and blobs that the round holds; so the opening is the
   one that was committed to, and the verdicts are the ones that were locked.
4. The stamps of outside witnesses are on those statements.
5. The adjudicator countersigned how the round ended, and a tombstone's blobs are gone.
6. The draw, replayed from the opened seed, gives the same controls, and the same sample.
7. Scoring again gives the countersigned counts, and the facts that the household recorded.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

from sieve.prereg.draw import draw_assignments, draw_held, draw_shown, withheld_from_people
from sieve.records.controls import Secret
from sieve.records.entries import (
    Amended,
    Answered,
    Body,
    Captured,
    Compromised,
    Countersigned,
    Planned,
    Recorded,
    Scored,
    Stamped,
)
from sieve.records.errors import SieveError
from sieve.records.examination import PlacedVerdict
from sieve.records.friends import ANSWERS_BLOB, QUESTIONS_BLOB
from sieve.records.judging import Label
from sieve.records.memory import Claim, Snapshot
from sieve.records.panels import PanelRecord
from sieve.records.protocol import Protocol
from sieve.records.rounds import RoundScores
from sieve.records.sealed import digest_of
from sieve.records.wire import HOUSEHOLD_FORMAT, Draw, Drawn, Judges, Step, Verdicts, round_id
from sieve.rounds.friends import asks_cues, is_given_up
from sieve.rounds.records import Receipted, RoundRecords
from sieve.rounds.report import facts_digest, rounded, scored_report, scores_of, summarise
from sieve.rounds.stamps import recheck_stamp
from sieve.rounds.state import Stage
from sieve.scoring.round import SCORING_RULES, count_round

_SENT_FROM: dict[Step, type[Body]] = {"register": Planned, "capture": Captured, "probe": Answered}
"""The entry that holds what the household sent with a step."""


@dataclass
class Recheck:
    """Checks rounds one by one, and gathers what it finds."""

    household: str
    digest_at: Callable[[int], str | None]
    """The digest of the ledger's entry with a number, where that entry is at hand."""
    whole_ledger: bool
    """False for a bundle, in which nothing shows what the ledger holds besides."""
    roots: bytes | None = None
    faults: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    scored_again: int = 0

    def check(self, name: str, records: RoundRecords) -> None:
        """Check one round. A check that cannot be carried out is a fault too."""
        checks = (
            self._plan,
            self._receipts,
            _bindings,
            self._stamps,
            self._end,
            _draw,
            self._score,
        )
        for check in checks:
            try:
                found = list(check(records))
            except SieveError as error:
                found = [error.cause]
            except (LookupError, TypeError, ValueError):
                found = ["Its entries are not as Sieve writes them."]
            self.faults.extend(f"Round {name}: {fault}" for fault in found)
            if found:  # Later checks rest on earlier ones, and would only repeat the fault.
                return

    def _note(self, records: RoundRecords, note: str) -> None:
        self.notes.append(f"Round {records.plan.round} {note}")

    def _plan(self, records: RoundRecords) -> Iterator[str]:
        if records.state.faults:
            yield records.state.faults[0]
            return
        plan, entry = records.plan, records.state.need(Planned)
        if plan.household != self.household:
            yield "Its preregistration is signed by another household."
        named = {(signed.entry.round, signed.entry.being) for signed in records.entries}
        if named != {(plan.round, plan.being)} or plan.round != round_id(plan.being, plan.number):
            yield "Its preregistration is about another round."
        if not plan.blobs.items() <= entry.blobs.items():
            yield f"Entry {entry.seq} does not hold the texts that were preregistered."

    def _receipts(self, records: RoundRecords) -> Iterator[str]:
        plan, receipts = records.plan, records.receipts()
        for entry, receipt in receipts:
            head, step = receipt.head, receipt.step
            about = receipt.household, receipt.being, receipt.number
            if about != (plan.household, plan.being, plan.number):
                yield f"The receipt in entry {entry.seq} is for another round."
            elif step != _step_of(entry):
                yield f"The receipt in entry {entry.seq} is for another step."
            elif head.seq >= entry.seq or self.digest_at(head.seq) not in (None, head.digest):
                yield f"Entry {head.seq} is not the one countersigned at `{step}`."
            elif (
                plan.format > 1
                and step != "commit"
                and receipt.binds.get("entries") != records.entries_digest(head.seq)
            ):
                yield f"Its entries are not those that the adjudicator countersigned at `{step}`."
                return
        # A receipt that a crash held up may be recorded after a later amendment's.
        times = [receipt.time for _, receipt in receipts if receipt.step != "amend"]
        if times != sorted(times):
            yield "The adjudicator's times run backwards."

    def _stamps(self, records: RoundRecords) -> Iterator[str]:
        for entry in records.state.all(Stamped):
            if entry.body.by == "calendar":
                records.stored(entry.blobs["proof"])  # Raises if it is gone.
                self._note(
                    records,
                    f"has an OpenTimestamps proof in entry {entry.seq}, which needs Bitcoin's "
                    "headers: write it out with `sieve report ROUND --bundle FILE`, and check it "
                    "with `ots verify`.",
                )
            elif caveat := recheck_stamp(
                records, entry, roots=self.roots, own_ledger=self.whole_ledger
            ):
                self._note(records, caveat)
        yield from ()  # A stamp's fault is raised.

    def _end(self, records: RoundRecords) -> Iterator[str]:
        state, old_format = records.state, records.plan.format == 1
        if records.erased and any(map(records.blob, state.text_digests)):
            yield "Its tombstone says that its text is erased, but the text is still there."
        if state.stage is Stage.ENDED and not state.countersigned("end"):
            unsigned = f"is {state.status}, but the adjudicator has not countersigned that."
            if self.whole_ledger or old_format:
                self._note(records, unsigned)
            else:
                yield f"It {unsigned}"
        if state.countersigned("reveal") and not old_format and not records.countersigned_counts:
            yield "The counts that the adjudicator countersigned are missing."
        if state.has(Scored) and state.unjudged and not old_format:
            yield f"What was appended in entry {state.unjudged[0].seq} was never judged."
        if self.whole_ledger:
            return
        if state.is_open:
            self._note(records, "was still open, so this bundle does not show how it ended.")
        numbers = [signed.entry.seq for signed in records.entries]
        if old_format and numbers[-1] - numbers[0] >= len(numbers):
            self._note(
                records,
                "is in format 1, and its entries' numbers have gaps. Only the whole ledger can "
                "show that no entry, such as `compromised`, was left out there.",
            )

    def _score(self, records: RoundRecords) -> Iterator[str]:
        state, scored = records.state, records.state.last(Scored)
        if scored is None:
            return
        rules, signed = scored.body.rules, records.countersigned_counts
        if not (records.plan.rules or 1) <= rules <= SCORING_RULES:
            newer = " If a newer Sieve wrote it, upgrade." if rules > SCORING_RULES else ""
            yield f"Entry {scored.seq} names scoring rules ({rules}) that cannot apply.{newer}"
        elif records.erased:
            yield from _stored_counts(records)
            self._note(
                records,
                "is erased, so it could not be scored again. "
                + ("Its counts are countersigned." if signed else "Its counts are unverified."),
            )
        else:
            scores = scores_of(records)
            yield from _judge(records)
            yield from _counts(records, scores)
            yield from _compromises(records)
            report = scored_report(records, scores)
            if rules < SCORING_RULES or state.needs_scoring:
                self._note(
                    records,
                    "was scored by earlier rules or under an earlier plan, so its stored counts "
                    "are not used: reports work them out again from the verdicts.",
                )
            elif facts_digest(report) != scored.body.report or (
                rounded(summarise(report)) != rounded(scored.body.summary)
            ):
                yield f"Scoring again does not give the result in entry {scored.seq}."
            else:
                self.scored_again += 1


def check_opening(records: RoundRecords, scores: RoundScores) -> list[str]:
    """Check an opening against its commitment, replay the draw, and compare the counts."""
    try:
        return [*_bindings(records), *_draw(records), *_judge(records), *_counts(records, scores)]
    except LookupError:
        return ["Replaying the draw needs labels that the opening lacks."]


def _step_of(entry: Receipted) -> Step:
    if isinstance(entry.body, Countersigned):
        return entry.body.step
    return "commit" if isinstance(entry.body, Planned) else "amend"


def _bindings(records: RoundRecords) -> Iterator[str]:
    state = records.state
    opening = state.countersigned("reveal")
    sealed = {**(opening.blobs if opening else {}), "secret": records.plan.commitment}
    sealed |= records.friend_digests
    unchecked = {"entries"} if opening else {"entries", "draw", "verdicts"}
    for entry, receipt in records.receipts():
        source = state.need(_SENT_FROM[receipt.step]) if receipt.step in _SENT_FROM else entry
        held = _digests(source) | sealed
        for name, digest in receipt.binds.items():
            if name not in unchecked and {held.get(name), entry.blobs.get(name)} - {None} != {
                digest
            }:
                yield f"Its `{name}` is not what the adjudicator countersigned at `{receipt.step}`."
        if isinstance(entry.body, Countersigned) and entry.blobs.keys() - receipt.binds.keys():
            yield f"Entry {entry.seq} holds a blob that the adjudicator did not release."
    if captured := state.last(Captured):
        capture = records.capture
        if capture.blobs != captured.blobs:
            yield f"Entry {captured.seq} does not hold the texts that were captured."
        if capture.preregistration != records.plan_digest:
            yield "Its capture belongs to another preregistration."
        if capture.blobs["before"] != records.checkpoint.blobs.get("memory"):
            yield "Its *before* is not the last checkpoint."


def _digests(entry: Recorded[Body]) -> dict[str, str]:
    """Return the digests of an entry's blobs and of its statement."""
    if isinstance(entry.body, Planned | Captured | Amended):
        return entry.blobs | {"statement": digest_of(entry.body.statement)}
    return entry.blobs


def _draw(records: RoundRecords) -> Iterator[str]:
    if records.erased or not records.state.countersigned("reveal"):
        return
    planned = records.state.need(Planned)
    secret = records.released("reveal", "secret", Secret)
    drawn = records.released("reveal", "draw", Draw).drawn
    shown = records.read(planned.blobs["shown"], Drawn)
    if secret.rule != records.read(planned.blobs["protocol"], Protocol).controls:
        yield "The commitment holds another draw rule than the protocol."
    if records.plan.format > 1 and HOUSEHOLD_FORMAT in planned.blobs and not secret.draw:
        yield "The commitment holds the first release's draw, and not the bounded one."
    memory = records.read(planned.blobs["memory"], Snapshot)
    if draw_shown(secret, memory, _recorded(shown)) != shown:
        yield "Replaying the draw gives other shown controls."
    replayed = draw_held(secret, records.consolidation, shown.controls, _recorded(drawn))
    if replayed.controls != tuple(each.replace(exposed=False) for each in drawn.controls):
        yield "Replaying the draw gives other held controls."
    yield from _friend(records)
    yield from _sample(records, secret, records.draw.drawn)


def _friend(records: RoundRecords) -> Iterator[str]:
    """Check that a friend's releases were used, unless the round says that it gave up on them."""
    if not records.setting.friend or is_given_up(records):
        return
    binds = {receipt.step: receipt.binds for _, receipt in records.receipts()}
    if ANSWERS_BLOB not in binds["lock"] or (
        asks_cues(records) and QUESTIONS_BLOB not in binds["draw"]
    ):
        yield "It is committed to a friend's controls, but left them out."


def _recorded(drawn: Drawn) -> Callable[[Mapping[str, Claim]], dict[str, Label]]:
    return lambda claims: {key: drawn.labels[key] for key in claims}


def _sample(records: RoundRecords, secret: Secret, drawn: Drawn) -> Iterator[str]:
    verdicts = records.released("reveal", "verdicts", Verdicts)
    settings, examination = records.protocol.judge, verdicts.examination
    panel = verdicts.panel_record or PanelRecord()
    assigned = panel.assigned
    for each in assigned:  # Undo the people's verdicts, to see what the draw saw.
        before = {each.claim: PlacedVerdict(support=each.machine)}
        undone = getattr(examination, each.direction) | before
        examination = examination.replace(**{each.direction: undone})
    withheld = withheld_from_people(secret, records.consolidation, examination)
    replayed = draw_assignments(secret.seed, settings, examination, drawn.controls, withheld)
    if set(replayed) != {each.replace(people=()) for each in assigned} or (
        assigned and panel.withheld != withheld
    ):
        yield "Replaying the draw puts other claims to people."
    if any(len(each.people) != settings.people for each in assigned):
        yield "Its claims were not judged by as many people as the protocol says."


def _judge(records: RoundRecords) -> Iterator[str]:
    named = [entry for entry in records.state.all(Planned, Amended) if "judges" in entry.blobs]
    registered = records.read(named[-1].blobs["judges"], Judges).judges
    judge = records.released("reveal", "verdicts", Verdicts).examination.judge
    if (judge.name, judge.version) not in {(each.name, each.version) for each in registered}:
        yield f"The verdicts are by {judge.name} {judge.version}, which was not registered."


def _counts(records: RoundRecords, scores: RoundScores) -> Iterator[str]:
    """Compare our counts with the adjudicator's, if it went by the same rules."""
    state, signed, ours = records.state, records.countersigned_counts, scores.counts
    lock = state.countersigned("lock")
    if signed is None or lock is None or signed.rules != SCORING_RULES:
        return
    if state.amended_after(lock):
        plans = [entry for entry in state.all(Planned, Amended) if entry.seq < lock.seq]
        ours = count_round(records.opening, records.read(plans[-1].blobs["protocol"], Protocol))
    if rounded(ours) != rounded(signed):
        yield "Scoring again does not give the counts that the adjudicator countersigned."


def _stored_counts(records: RoundRecords) -> Iterator[str]:
    """Compare an erased round's stored counts with those countersigned under the same rules."""
    signed, scored = records.countersigned_counts, records.state.need(Scored)
    if signed and signed.rules == scored.body.rules:
        facts = ("unchanged", "only_appended", "survival", "mesh", "origins", "signatures")
        if any(getattr(signed, name) != getattr(scored.body.summary, name) for name in facts):
            yield f"Entry {scored.seq} does not hold the counts that were countersigned."


def _compromises(records: RoundRecords) -> Iterator[str]:
    """Check what can be known of `compromised` entries, given that the opening holds."""
    marks, reveal = records.state.all(Compromised), records.state.countersigned("reveal")
    if reveal and marks and marks[-1].seq > reveal.seq:
        yield f"Entry {marks[-1].seq} calls it compromised only after its verdicts were opened."
    if records.answers.leaked and not marks:
        yield "Its answers say that probe text leaked, but it is not marked as compromised."
