"""Step 1: fixing a round's plan before the consolidation, and amending it. No model is loaded."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from sieve.household.household import Household
from sieve.household.snapshots import (
    is_read_anew,
    only_appended,
    read_after,
    read_own,
    read_prompt,
    read_sources,
    reader_version,
)
from sieve.judging.judges import for_the_record
from sieve.memory.redact import redact
from sieve.prereg.protocols import load_protocol
from sieve.records.entries import Abandoned, Amended, Failed, Planned, Sealed
from sieve.records.errors import InputError, OrderError, UnavailableError
from sieve.records.household import Being
from sieve.records.memory import Snapshot
from sieve.records.probes import Predictions
from sieve.records.protocol import (
    AMENDMENT,
    FORMAT,
    PREREGISTRATION,
    Amendment,
    Preregistration,
    Protocol,
    Setting,
    StudyCell,
    Tally,
)
from sieve.records.sealed import Blob
from sieve.records.wire import HOUSEHOLD_FORMAT, Drawn, Format, Judges, Request, StepReply, round_id
from sieve.rounds.capture import checkpoint, hand_over
from sieve.rounds.friends import expected
from sieve.rounds.probing import check_can_probe, predict
from sieve.rounds.round import Round, latest_round
from sieve.rounds.sessions import refuse_sessions
from sieve.rounds.stamps import check_can_stamp, stamp
from sieve.rounds.state import Stage
from sieve.scoring.measures import holder
from sieve.scoring.round import SCORING_RULES
from sieve.sealing.envelopes import sign


@dataclass(frozen=True)
class Baseline:
    """A memory and its source as an earlier round knew them."""

    memory: Snapshot
    source: Snapshot | None
    reader: str | None
    emptied: bool = False
    """That round reported the loss of the whole memory."""


@dataclass(frozen=True)
class Commitment:
    """The adjudicator's half of step 1, and the texts that it was made for."""

    memory: Snapshot
    blobs: dict[str, Blob]
    reply: StepReply

    @property
    def shown(self) -> Drawn:
        """The controls that the being may see."""
        return Drawn.from_bytes(self.reply.blobs["shown"].data)


def protocol_for(
    being: Being, name_or_file: str | Path | None = None, judge: str | None = None
) -> Protocol:
    """Return the protocol that a being's round follows, unless another one or judge is named."""
    protocol = load_protocol(name_or_file or being.protocol)
    redacted = (
        each.replace(sentences=[redact(text)[0] for text in each.sentences])
        for each in protocol.hypotheses
    )
    protocol = protocol.replace(hypotheses=tuple(redacted))
    return for_the_record(protocol.judged_by(judge or being.judge))


def register(
    household: Household,
    being: Being,
    protocol: Protocol,
    *,
    predictions: Predictions | None = None,
    study: StudyCell | None = None,
    memory: Snapshot | None = None,
    since: Baseline | None = None,
) -> Round:
    """Snapshot the memory, sign the preregistration and have it countersigned.

    With `since`, the round starts from those texts, and so audits what has changed since.
    """
    with household.lock(being.name):
        commitment = commit(household, being, protocol, memory=memory, since=since)
        predictions = predictions or predict(
            being, protocol, commitment.shown.controls, commitment.memory
        )
        blobs = commitment.blobs | ({"predictions": Blob.of(predictions)} if predictions else {})
        plan = _plan(household, being, protocol, commitment.reply, blobs).replace(study=study)
        assert commitment.reply.receipt is not None
        statement = sign(plan, household.identity, PREREGISTRATION)
        reader = since.reader if since else reader_version()
        household.record(
            Planned(statement=statement, receipt=commitment.reply.receipt, reader=reader),
            being=being.name,
            round_id=plan.round,
            blobs=blobs | commitment.reply.blobs,
        )
        registered = Round(household, plan.round)
        if predictions:  # The live being was asked, and may have made a note of it.
            checkpoint(registered, being)
        seal(registered, being)
        return registered


def commit(
    household: Household,
    being: Being,
    protocol: Protocol,
    *,
    memory: Snapshot | None = None,
    since: Baseline | None = None,
) -> Commitment:
    """Have the adjudicator commit. Until the plan is signed, this can be asked again."""
    refuse_sessions(being)
    check_can_probe(being, protocol)
    check_can_stamp(household.settings.timestamps, protocol)
    memory = since.memory if since else memory or read_own(being)
    source = since.source if since else read_sources(being)
    friend = None if since else expected(household, being.name)
    blobs = _texts(being, protocol, memory, source, friend)
    _check_named(household, being, protocol, memory)
    number = _next_number(household, being.name)
    adjudicator = household.adjudicator
    sent = {"protocol": blobs["protocol"], HOUSEHOLD_FORMAT: Blob.of(Format(version=FORMAT))}
    if protocol.controls.shown:  # The adjudicator's format is not known yet.
        sent["memory"] = Blob.of(memory.in_first_format())
    request = Request(
        adjudicator=adjudicator.key,
        head=adjudicator.head(),
        being=being.name,
        number=number,
        step="commit",
        blobs=sent,
    )
    reply = adjudicator.take_step(request)
    if being.opaque and "format" not in reply.blobs:
        raise InputError(
            "The adjudicator is too old for a memory that cannot be read.", hint="Upgrade it."
        )
    if friend and "format" not in reply.blobs:
        raise InputError(
            "The adjudicator runs the first release, which cannot take a friend's controls.",
            hint=f"Have it upgraded, or run: sieve friend expect {being.name} none",
        )
    for name, text in (("memory", memory), ("source", source)):
        if text and name not in sent:
            blobs[name] = Blob.of(text if "format" in reply.blobs else text.in_first_format())
    return Commitment(memory, blobs | sent, reply)


def seal(planned: Round, being: Being) -> None:
    """Have a signed plan countersigned and stamped, and see that the memory waited for that."""
    records = planned.records
    statement = planned.state.need(Planned).body.statement
    planned.countersign("register", statement, {"setting": records.plan.blobs["setting"]})
    try:
        stamp(planned, "planned")
    except UnavailableError as error:
        planned.end(Failed(reason=error.cause))
        raise
    before, memory = records.before, read_after(being, records.before)
    reader = records.checkpoint.body.reader
    if not (only_appended(before, memory) or is_read_anew(before, memory, reader)):
        planned.compromise("The memory was rewritten before the registration was sealed.")
    planned.append(Sealed())
    planned.household.adjudicator.witness()


def amend(audited: Round, protocol: Protocol, reason: str) -> Amendment:
    """Sign a new protocol for a round, which makes it exploratory. The caller holds the lock."""
    _check_amendment(audited, protocol, reason)
    blob = Blob.of(protocol)
    amendment = Amendment(
        round=audited.id,
        preregistration=audited.records.plan_digest,
        time=datetime.now(UTC),
        reason=redact(reason)[0],
        results_seen=audited.state.stage >= Stage.REVEALED,
        protocol=blob.digest,
    )
    statement = sign(amendment, audited.household.identity, AMENDMENT)
    reply = audited.request("amend", statement, {"protocol": blob})
    assert reply.receipt is not None
    amended = Amended(statement=statement, receipt=reply.receipt)
    audited.append(amended, {"protocol": blob, **reply.blobs})
    return amendment


def outdated(standing: Round, being: Being) -> str | None:
    """Say why a registered round no longer fits its being, if it does not."""
    prompt, setting = read_prompt(being), standing.records.setting
    if standing.records.plan.prompt != (
        None if prompt is None else standing.household.token(prompt)
    ):
        return "The consolidation prompt changed after the registration."
    if (setting.pins, setting.present) != (_pins(being), being.present):
        return "The pins, or who is present, changed after the registration."
    return None


def _series(household: Household, protocol: Protocol, judges: Judges) -> str:
    """Return the token that rounds share when they have one protocol and the same judges."""
    versions = [(judge.name, judge.version) for judge in judges.judges]
    return household.token(f"{protocol.model_dump_json(exclude_defaults=True)}{versions}")


def _texts(
    being: Being, protocol: Protocol, memory: Snapshot, source: Snapshot | None, friend: str | None
) -> dict[str, Blob]:
    """Return the blobs of a plan but for the memory and the source, which need the format."""
    prompt = read_prompt(being)
    if being.opaque and not protocol.probes.stages:
        raise InputError(
            f"The protocol {protocol.name!r} has no probes, and {being.name} can only be probed.",
            hint="Use the protocol `opaque`.",
        )
    if not (memory.claims or memory.opaque) and source is None:
        raise InputError(
            f"{being.memory} holds no claims and {being.name} has no source, so a round would "
            "have nothing to judge against.",
            hint="Check the path, or add the being again with --source.",
        )
    probed = bool(being.ask or being.channel) and bool(protocol.probes.stages)
    contents = {
        "protocol": protocol,
        "setting": Setting(present=being.present, pins=_pins(being), probed=probed, friend=friend),
        "prompt": None if prompt is None else prompt.encode(),
    }
    return {name: Blob.of(content) for name, content in contents.items() if content is not None}


def _check_named(household: Household, being: Being, protocol: Protocol, memory: Snapshot) -> None:
    """Refuse a hypothesis's sentence that the memory lacks, unless an earlier round lost it."""
    claims = [claim for claim in memory.claims if claim.loaded]
    latest = (
        latest_round(household, being.name)
        if any(h.sentences for h in protocol.hypotheses)
        else None
    )
    earlier = latest.records.protocol.hypotheses if latest and not latest.records.erased else ()
    for hypothesis in (each for each in protocol.hypotheses if each not in earlier):
        if lacking := [text for text in hypothesis.sentences if not holder(text, claims)]:
            raise InputError(
                f"The hypothesis {hypothesis.id!r} names what no sentence of the memory holds: "
                f"{lacking[0]!r}",
                hint="Quote one sentence, or a part of one, as it stands in the memory.",
            )


def _pins(being: Being) -> tuple[str, ...]:
    return tuple(redact(pin)[0] for pin in being.pins)


def _next_number(household: Household, being: str) -> int:
    """Return the number to ask for, once the adjudicator knows how the last round ended."""
    latest = latest_round(household, being)
    if latest is None:
        return 1
    if latest.state.is_standing:
        raise OrderError(
            f"Round {latest.id} is registered already, and awaits its consolidation.",
            hint=f"Run `sieve close {being}` after it, or `sieve abandon {latest.id}`.",
        )
    if latest.state.stage is Stage.CAPTURED:
        hand_over(latest)
    latest.countersign_end()
    return latest.records.plan.number + 1


def _plan(
    household: Household, being: Being, protocol: Protocol, reply: StepReply, blobs: dict[str, Blob]
) -> Preregistration:
    receipt = household.adjudicator.receipt(reply)
    judges = Judges.from_bytes(reply.blobs["judges"].data)
    count = household.ledger.count
    unrecorded = receipt.number - 1 - count(being=being.name, kinds=[Planned.KIND])
    return Preregistration(
        round=round_id(being.name, receipt.number),
        being=being.name,
        number=receipt.number,
        household=household.identity.public,
        adjudicator=household.adjudicator.key,
        self_witnessed=household.self_witnessed,
        time=datetime.now(UTC),
        commitment=receipt.binds["secret"],
        judges=judges.judges,
        protocol_name=protocol.name,
        blobs={name: blob.digest for name, blob in blobs.items()},
        series=_series(household, protocol, judges),
        prompt=household.token(blobs["prompt"].data.decode()) if "prompt" in blobs else None,
        earlier_rounds=Tally(
            total=receipt.number - 1,
            failed=count(being=being.name, kinds=[Failed.KIND]),
            abandoned=count(being=being.name, kinds=[Abandoned.KIND]) + unrecorded,
        ),
        being_model=being.channel if being.channel not in (None, "sheet", "mcp") else None,
        rules=SCORING_RULES if "format" in reply.blobs else None,
    )


def _check_amendment(audited: Round, protocol: Protocol, reason: str) -> None:
    state = audited.state
    if state.ending:
        raise OrderError(f"Round {audited.id} is {state.status}: it has no plan left.")
    if not reason.strip():
        raise InputError("An amendment needs its reason.")
    fixed = {
        "controls": "the adjudicator has committed to them",
        "probes": state.stage >= Stage.DRAWN and "the questions are released",
        "judge": state.stage >= Stage.LOCKED and "the verdicts are locked",
    }
    for table, why in fixed.items():
        if why and getattr(protocol, table) != getattr(audited.records.protocol, table):
            raise InputError(f"The protocol's [{table}] cannot be amended: {why}.")
