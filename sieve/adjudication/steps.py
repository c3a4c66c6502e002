"""What the adjudicator checks, keeps and releases at each of the quick steps.

The order of the steps, and the receipts, are the service's business.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from sieve.adjudication import phrases, seats
from sieve.adjudication.bench import describe_judges
from sieve.adjudication.cases import Case, sent
from sieve.judging.labels import label_claims
from sieve.prereg.draw import draw_shown, words
from sieve.records.base import Record
from sieve.records.controls import Secret
from sieve.records.errors import InputError
from sieve.records.judging import Label
from sieve.records.memory import Claim, Snapshot
from sieve.records.plans import (
    AMENDMENT,
    CAPTURE,
    FORMAT,
    PREREGISTRATION,
    Amendment,
    Capture,
    Preregistration,
    Setting,
)
from sieve.records.probes import Answers
from sieve.records.protocol import Protocol
from sieve.records.sealed import Blob
from sieve.records.wire import Drawn, Format, Judges, Request, round_id
from sieve.sealing.envelopes import open_envelope
from sieve.sealing.seeds import new_seed

R = TypeVar("R", bound=Record)


@dataclass(frozen=True)
class Result:
    """What a step's receipt binds beside the request: blobs given out, and blobs kept back."""

    released: Mapping[str, Blob] = field(default_factory=dict)
    sealed: Mapping[str, Blob] = field(default_factory=dict)
    unbound: Mapping[str, Blob] = field(default_factory=dict)
    """Kept for a later step's receipt to bind."""


def label(claims: Mapping[str, Claim]) -> dict[str, Label]:
    """Label candidates for the draw."""
    return dict(zip(claims, label_claims(list(claims.values())), strict=True))


def commit(case: Case, request: Request) -> Result:
    """Commit to a seed, the draw rule and the given phrases; then draw what the being is shown.

    Until the round is registered this may be asked again, and the same rule keeps the same seed.
    """
    protocol = sent(request.blobs, "protocol", Protocol)
    given = phrases.held(case.tables, case.id.household, case.id.being)
    secret = Secret(seed=new_seed(), rule=protocol.controls, phrases=given)
    if case.find("secret") and (earlier := case.read("secret", Secret)).rule == secret.rule:
        secret = secret.replace(seed=earlier.seed)
    shown = Drawn()
    if secret.rule.shown:
        shown = draw_shown(secret, sent(request.blobs, "memory", Snapshot), label)
    for control in shown.controls:
        case.tables.mark(case.id, words(control.passage.text))
    result = Result(
        released={
            "judges": Blob.of(describe_judges(protocol)),
            "shown": Blob.of(shown),
            "format": Blob.of(Format(version=FORMAT)),
        },
        sealed={"secret": Blob.of(secret)},
    )
    case.keep({"protocol": request.blobs["protocol"], **result.released, **result.sealed})
    return result


def register(case: Case, request: Request) -> Result:
    """Countersign a preregistration that binds this commitment, protocol and judge."""
    plan = _statement(case, request, Preregistration, PREREGISTRATION)
    sent(request.blobs, "setting", Setting)
    committed = case.receipt("commit")
    _require(
        {
            "round": (plan.round, plan.being, plan.number) == (_name(case), *case.id[1:]),
            "keys": (plan.household, plan.adjudicator) == (case.id.household, request.adjudicator),
            "commitment": plan.commitment == case.blob("secret").digest,
            "judges": plan.judges == case.read("judges", Judges).judges,
            "setting": plan.blobs.get("setting") == request.blobs["setting"].digest,
            "protocol and memory": committed is not None
            and all(
                plan.blobs.get(name) == committed.binds[name]
                for name in committed.binds.keys() & {"protocol", "memory"}
            ),
        }
    )
    case.keep({"setting": request.blobs["setting"], "plan": Blob.of(plan)})
    return Result()


def capture(case: Case, request: Request) -> Result:
    """Countersign the digests of the texts, and seal the texts for the draw and the judging."""
    statement = _statement(case, request, Capture, CAPTURE)
    texts = {name: digest for name, digest in statement.blobs.items() if name != "notes"}
    for name in {"before", "after", *texts}:
        sent(request.blobs, name, Snapshot)
    _require(
        {
            "round": statement.round == _name(case),
            "preregistration": statement.preregistration == _registered(case),
            "texts": texts == {name: blob.digest for name, blob in request.blobs.items()}
            and texts.keys() <= {"before", "after", "source"},
        }
    )
    case.keep({**request.blobs, "capture": Blob.of(statement)})
    phrases.release(case.tables, *case.id[:2], case.read("secret", Secret).phrases)
    return Result()


def probe(case: Case, request: Request) -> Result:
    """Take in the being's answers; after this they cannot change."""
    sent(request.blobs, "answers", Answers)
    case.keep({"answers": request.blobs["answers"]})
    return Result()


def reveal(case: Case, request: Request) -> Result:
    """Open the commitment, the draw, the verdicts and the counts, and let go of the texts."""
    opening = {name: case.blob(name) for name in ("secret", "draw", "verdicts")}
    if counts := case.find("counts"):  # The first release locked verdicts without any.
        opening["counts"] = counts
    case.shred()
    return Result(released=opening)


def amend(case: Case, request: Request) -> Result:
    """Countersign a change of plan. Until the verdicts are locked, it may name another judge."""
    amendment = _statement(case, request, Amendment, AMENDMENT)
    protocol = sent(request.blobs, "protocol", Protocol)
    _require(
        {
            "round": amendment.round == _name(case),
            "preregistration": amendment.preregistration == _registered(case),
            "protocol": amendment.protocol == request.blobs["protocol"].digest,
            "word on the results": amendment.results_seen or case.step != "reveal",
        }
    )
    if case.step in ("lock", "reveal"):
        return Result()
    if protocol.judge != case.read("protocol", Protocol).judge or (
        describe_judges(protocol) != case.read("judges", Judges)
    ):
        seats.dismiss(case.tables, case.id)
    judges = {"judges": Blob.of(describe_judges(protocol))}
    case.keep({"protocol": request.blobs["protocol"], **judges})
    return Result(released=judges)


def end(case: Case, request: Request) -> Result:
    """Close a round that failed or was abandoned. Its number stays taken."""
    case.shred()
    return Result()


def _statement(case: Case, request: Request, kind: type[R], payload_type: str) -> R:
    if request.statement is None:
        raise InputError(f"`{request.step}` needs a signed statement.")
    return open_envelope(request.statement, kind, payload_type, signer=case.id.household)


def _name(case: Case) -> str:
    return round_id(case.id.being, case.id.number)


def _registered(case: Case) -> str | None:
    receipt = case.receipt("register")
    return receipt.binds["statement"] if receipt else None


def _require(agreements: Mapping[str, bool]) -> None:
    if wrong := [name for name, agrees in agreements.items() if not agrees]:
        raise InputError(f"The statement does not agree with the round in its {', '.join(wrong)}.")
