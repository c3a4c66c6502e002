"""The sheet: questions to paste into a chat, and the reply that is pasted back."""

from sieve.probe.prompts import prediction_prompt, read_answers, read_predictions, write_sheet
from sieve.records.errors import InputError
from sieve.rounds.asking.desk import Desk


def next_sheet(desk: Desk) -> str | None:
    """Return the probes that are due, or else the request for predictions, if there is one."""
    if due := desk.questions():
        return write_sheet(due)
    return prediction_prompt(desk.show()) if desk.awaits_predictions() else None


def take_reply(desk: Desk, reply: str) -> str:
    """Record the reply to the last sheet, and say what was done."""
    if not reply.strip():
        raise InputError("The reply is empty.", hint="Save all that the being said, and try again.")
    due = desk.questions()
    if not due and desk.awaits_predictions():
        shown = desk.shown()
        predictions = read_predictions(reply, shown)
        if shown and not predictions.survival:
            raise InputError(
                "The reply gives no probability, so nothing was registered.",
                hint="Each needs a line such as: P1. 80%",
            )
        registered = desk.register(predictions)
        counted = f" ({len(predictions.survival)} of {len(shown)} probabilities)" if shown else ""
        return f"Registered round {registered.id} with the predictions{counted}."
    answers = desk.hand_in(read_answers(reply, due))
    unusable = sum(answer.stance == "missing" for answer in answers)
    counted = f"; {unusable} could not be used and count as missing" if unusable else ""
    return f"Recorded {len(answers)} of {len(due)} answers{counted}."
