"""The order of a round's steps, and what the adjudicator checks, keeps and releases at each.

The draw and the judging take long, and are in `work`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from sieve.adjudication import seats
from sieve.adjudication.blinding import describe_judges
from sieve.adjudication.held import HeldRound, held_phrases, release_phrases, sent
from sieve.judging.labels import label_claims
from sieve.prereg.draw import draw_shown, words
from sieve.records.base import Record
from sieve.records.controls import Secret
from sieve.records.errors import InputError, OrderError
from sieve.records.judging import Label
from sieve.records.memory import Claim, Snapshot
from sieve.records.probes import Answers
from sieve.records.protocol import (
    AMENDMENT,
    CAPTURE,
    FORMAT,
    PREREGISTRATION,
    Amendment,
    Capture,
    Preregistration,
    Protocol,
    Setting,
)
from sieve.records.sealed import Blob
from sieve.records.wire import HOUSEHOLD_FORMAT, Drawn, Format, Judges, Request, Step, round_id
from sieve.sealing.envelopes import open_envelope
from sieve.sealing.seeds import new_seed

R = TypeVar("R", bound=Record)
STEPS: tuple[Step, ...] = ("commit", "register", "capture", "draw", "probe", "lock", "reveal")


@dataclass(frozen=True)
class StepResult:
    """What a step's receipt binds beside the request: blobs given out, and blobs kept back."""

    released: Mapping[str, Blob] = field(default_factory=dict)
    sealed: Mapping[str, Blob] = field(default_factory=dict)
    unbound: Mapping[str, Blob] = field(default_factory=dict)
    """Kept for a later step's receipt to bind."""


def label(claims: Mapping[str, Claim]) -> dict[str, Label]:
    """Label candidates for the draw."""
    return dict(zip(claims, label_claims(list(claims.values())), strict=True))


def commit(held: HeldRound, request: Request) -> StepResult:
    """Commit to a seed, the draw rule and the given phrases; then draw what the being is shown.

    Until the round is registered this may be asked again, and the same rule keeps the same seed.
    """
    protocol = sent(request.blobs, "protocol", Protocol)
    given = held_phrases(held.tables, held.id.household, held.id.being)
    secret = Secret(seed=new_seed(), rule=protocol.controls, phrases=given)
    if HOUSEHOLD_FORMAT in request.blobs:
        secret = secret.replace(draw="bounded")
    if held.find("secret") and (earlier := held.read("secret", Secret)).rule == secret.rule:
        secret = secret.replace(seed=earlier.seed)
    shown = Drawn()
    if secret.rule.shown:
        shown = draw_shown(secret, sent(request.blobs, "memory", Snapshot), label)
    for control in shown.controls:
        held.tables.mark(held.id, words(control.passage.text))
    result = StepResult(
        released={
            "judges": Blob.of(describe_judges(protocol)),
            "shown": Blob.of(shown),
            "format": Blob.of(Format(version=FORMAT)),
        },
        sealed={"secret": Blob.of(secret)},
    )
    held.keep({"protocol": request.blobs["protocol"], **result.released, **result.sealed})
    return result


def register(held: HeldRound, request: Request) -> StepResult:
    """Countersign a preregistration that binds this commitment, protocol and judge."""
    plan = _statement(held, request, Preregistration, PREREGISTRATION)
    sent(request.blobs, "setting", Setting)
    committed = held.receipt("commit")
    _require(
        {
            "round": (plan.round, plan.being, plan.number) == (_name(held), *held.id[1:]),
            "keys": (plan.household, plan.adjudicator) == (held.id.household, request.adjudicator),
            "commitment": plan.commitment == held.blob("secret").digest,
            "judges": plan.judges == held.read("judges", Judges).judges,
            "setting": plan.blobs.get("setting") == request.blobs["setting"].digest,
            "protocol and memory": committed is not None
            and all(
                plan.blobs.get(name) == committed.binds[name]
                for name in committed.binds.keys() & {"protocol", "memory"}
            ),
        }
    )
    held.keep({"setting": request.blobs["setting"], "plan": Blob.of(plan)})
    return StepResult()


def capture(held: HeldRound, request: Request) -> StepResult:
    """Countersign the digests of the texts, and seal the texts for the draw and the judging."""
    statement = _statement(held, request, Capture, CAPTURE)
    texts = {name: digest for name, digest in statement.blobs.items() if name != "notes"}
    for name in {"before", "after", *texts}:
        sent(request.blobs, name, Snapshot)
    _require(
        {
            "round": statement.round == _name(held),
            "preregistration": statement.preregistration == _registered(held),
            "texts": texts == {name: blob.digest for name, blob in request.blobs.items()}
            and texts.keys() <= {"before", "after", "source"},
        }
    )
    held.keep({**request.blobs, "capture": Blob.of(statement)})
    release_phrases(held.tables, *held.id[:2], held.read("secret", Secret).phrases)
    return StepResult()


def probe(held: HeldRound, request: Request) -> StepResult:
    """Take in the being's answers; after this they cannot change."""
    sent(request.blobs, "answers", Answers)
    held.keep({"answers": request.blobs["answers"]})
    return StepResult()


def reveal(held: HeldRound, request: Request) -> StepResult:
    """Open the commitment, the draw, the verdicts and the counts, and let go of the texts."""
    opening = {name: held.blob(name) for name in ("secret", "draw", "verdicts")}
    if counts := held.find("counts"):  # The first release locked verdicts without any.
        opening["counts"] = counts
    held.shred()
    return StepResult(released=opening)


def amend(held: HeldRound, request: Request) -> StepResult:
    """Countersign a change of plan. Until the verdicts are locked, it may name another judge."""
    amendment = _statement(held, request, Amendment, AMENDMENT)
    protocol = sent(request.blobs, "protocol", Protocol)
    _require(
        {
            "round": amendment.round == _name(held),
            "preregistration": amendment.preregistration == _registered(held),
            "protocol": amendment.protocol == request.blobs["protocol"].digest,
            "word on the results": amendment.results_seen or held.step != "reveal",
        }
    )
    if held.step in ("lock", "reveal"):
        return StepResult()
    if protocol.judge != held.read("protocol", Protocol).judge or (
        describe_judges(protocol) != held.read("judges", Judges)
    ):
        seats.close_seats(held.tables, held.id)
    judges = {"judges": Blob.of(describe_judges(protocol))}
    held.keep({"protocol": request.blobs["protocol"], **judges})
    return StepResult(released=judges)


def end(held: HeldRound, request: Request) -> StepResult:
    """Close a round that failed or was abandoned. Its number stays taken."""
    held.shred()
    return StepResult()


def step_after(last: Step | None, step: Step) -> Step:
    """Return where a round stands once `step` follows `last`, or refuse it."""
    if last == "end":
        raise OrderError(f"The round has ended, so `{step}` cannot follow.")
    if step == "end" and last not in (None, "reveal"):
        return step
    if step == "amend" and last is not None and last != "commit":
        return last
    if step == _after(last):
        return step
    if last == "reveal":
        raise OrderError(f"The round is revealed, so `{step}` cannot follow.")
    raise OrderError(f"`{step}` is out of order: the round's next step is `{_after(last)}`.")


def _statement(held: HeldRound, request: Request, kind: type[R], payload_type: str) -> R:
    if request.statement is None:
        raise InputError(f"`{request.step}` needs a signed statement.")
    return open_envelope(request.statement, kind, payload_type, signer=held.id.household)


def _name(held: HeldRound) -> str:
    return round_id(held.id.being, held.id.number)


def _registered(held: HeldRound) -> str | None:
    receipt = held.receipt("register")
    return receipt.binds["statement"] if receipt else None


def _require(agreements: Mapping[str, bool]) -> None:
    if wrong := [name for name, agrees in agreements.items() if not agrees]:
        raise InputError(f"The statement does not agree with the round in its {', '.join(wrong)}.")


def _after(last: Step | None) -> Step | None:
    position = 0 if last is None else STEPS.index(last) + 1
    return STEPS[position] if position < len(STEPS) else None
