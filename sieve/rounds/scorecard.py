"""A round's free-text predictions, and the outcomes that people sign for them afterwards.

The predictions are those that the preregistration binds, whatever was amended since. A grade is
never replaced: a later one goes beside it.
"""

import re
from typing import get_args

from sieve.memory.redact import redact
from sieve.records.entries import Graded
from sieve.records.errors import InputError, OrderError
from sieve.records.protocol import Protocol
from sieve.records.rounds import Grade, Outcome, Prediction
from sieve.records.sealed import Blob
from sieve.rounds.records import RoundRecords
from sieve.rounds.round import Round

# Grades name a prediction by its number, so how a reply is split can never change.
_MARKER = re.compile(r"^\s*(?:[-*+•]|\d{1,2}[.)])\s+")
_SENTENCE_END = re.compile(r"(?<=[a-z]{2}[.!?])\s+(?=[A-Z])|(?<=。)")


def scorecard_of(records: RoundRecords) -> tuple[Prediction, ...]:
    """Return the keeper's predictions and then the being's, each with its grades."""
    if records.erased:
        return ()
    keeper = records.read(records.plan.blobs["protocol"], Protocol).predictions
    being = _split(records.predictions.text) if records.predictions else []
    card = []
    for number, text in enumerate((*keeper, *being), 1):
        grades = [
            Grade(outcome=entry.body.outcome, reason=blob.data.decode(), time=entry.time)
            for entry in records.state.all(Graded)
            if entry.body.prediction == number and (blob := records.blob(entry.blobs["reason"]))
        ]
        card.append(
            Prediction(
                number=number,
                by="keeper" if number <= len(keeper) else "being",
                text=text,
                outcome=grades[-1].outcome if grades else None,
                grades=tuple(grades),
            )
        )
    return tuple(card)


def grade(closed: Round, number: int, outcome: str, reason: str) -> None:
    """Sign a prediction's outcome into the ledger, and have the adjudicator witness that."""
    if outcome not in get_args(Outcome):
        choices = ", ".join(get_args(Outcome))
        raise InputError(f"{outcome!r} is not an outcome.", hint=f"Choose from: {choices}.")
    if not reason.strip():
        raise InputError("An outcome needs its reason.", hint="Give the evidence with --reason.")
    with closed.household.lock(closed.being, "finish"):
        closed.refresh()
        if closed.state.is_open:
            raise OrderError(f"Round {closed.id} is still open, so nothing has come out yet.")
        if not 1 <= number <= len(scorecard_of(closed.records)):
            raise InputError(
                f"Round {closed.id} has no prediction {number}.",
                hint=f"To list them, run: sieve scorecard {closed.id}",
            )
        text = redact(reason.strip())[0].encode(errors="replace")
        body = Graded.model_validate({"prediction": number, "outcome": outcome})
        closed.append(body, {"reason": Blob.of(text)})
    closed.household.adjudicator.witness()


def _split(text: str) -> list[str]:
    """Take each item of a list, or each sentence of prose, for one prediction."""
    predictions: list[str] = []
    for line in text.splitlines():
        item = _MARKER.sub("", line)
        predictions += [item] if item != line else _SENTENCE_END.split(line)
    stripped = (each.strip() for each in predictions)
    return [
        each for each in stripped if re.search(r"\w", each) and not re.match(r"#|.*:\W*$", each)
    ]
