"""Questions for a being that answers in its own time, on a sheet in a chat or through MCP.

A sheet is text to paste into the being's chat, whose reply the keeper pastes back. A judge can be
asked in the same two ways; its requests are in an `Inbox`.
"""

from collections.abc import Iterable, Mapping, Sequence

from sieve.household.household import Household
from sieve.household.snapshots import read_after, read_own
from sieve.llm.inbox import Inbox
from sieve.probe.channels import hands_in
from sieve.probe.prompts import prediction_prompt, read_answers, read_predictions, write_sheet
from sieve.probe.replies import missing, understand
from sieve.records.controls import Control
from sieve.records.errors import InputError, OrderError
from sieve.records.household import Being
from sieve.records.memory import Snapshot
from sieve.records.probes import Answer, Predictions, Question
from sieve.records.protocol import Protocol
from sieve.rounds.probing import record_answer, unanswered, wants_predictions
from sieve.rounds.register import commit, register
from sieve.rounds.round import Round, open_rounds, standing_round
from sieve.rounds.state import Stage
from sieve.system.files import private_folder, write_private

_REWRITTEN = 0.1
"""A memory that lacks more than this share of its captured claims has not merely been added to."""


class Desk:
    """Hands out one being's open questions, and takes its answers."""

    def __init__(self, household: Household, being: Being, protocol: Protocol) -> None:
        if not hands_in(being):
            raise InputError(
                f"{being.name} does not answer on a sheet or through MCP.",
                hint="Add it again with --channel sheet or --channel mcp.",
            )
        self._household, self._being, self._protocol = household, being, protocol
        self._shown_from = household.home / "predicting" / f"{being.name}.json"

    def questions(self) -> dict[int, Question]:
        """Return the questions that are due, by their numbers in the round."""
        waiting = self._waiting()
        return self._due(waiting) if waiting else {}

    def hand_in(self, replies: Mapping[int, str]) -> list[Answer]:
        """Record the replies to questions that are due. The first answer to each is final."""
        with self._household.lock(self._being.name, "finish"):
            waiting, due = self._need_waiting()
            answers = [
                understand(question, replies[number], prompt=question.text)
                for number, question in due.items()
                if replies.get(number, "").strip()
            ]
            if not answers:
                raise InputError(
                    "None of these answers is to a question that is due.",
                    hint=f"Start each with its number; the first due is Q{min(due)}.",
                )
            self._check_state(waiting)
            return self._record(waiting, answers)

    def skip(self) -> list[Answer]:
        """Record every question that is left as missing, so that the round can go on."""
        with self._household.lock(self._being.name, "finish"):
            waiting, _ = self._need_waiting()
            left = unanswered(waiting.records, self._being)
            return self._record(waiting, (missing(question, "skipped") for question, _ in left))

    def awaits_predictions(self) -> bool:
        """Tell whether the next round's registration is waiting for the being."""
        standing = standing_round(self._household, self._being.name)
        return wants_predictions(self._protocol) and standing is None

    def show(self) -> Sequence[Control]:
        """Draw the shown controls, and keep the memory that they were drawn from."""
        with self._household.lock(self._being.name):
            memory = read_own(self._being)
            shown = self._shown(memory)
            private_folder(self._shown_from.parent)
            write_private(self._shown_from, memory.to_bytes())
            return shown

    def shown(self) -> Sequence[Control]:
        """Return the controls that were last shown, whatever the being has written since."""
        with self._household.lock(self._being.name):
            return self._shown(self._memory_shown())

    def register(self, predictions: Predictions) -> Round:
        """Sign the next round's plan with the being's predictions in it."""
        registered = register(
            self._household,
            self._being,
            self._protocol,
            predictions=predictions,
            memory=self._memory_shown(),
        )
        self._shown_from.unlink()
        return registered

    def _shown(self, memory: Snapshot) -> Sequence[Control]:
        return commit(self._household, self._being, self._protocol, memory=memory).shown.controls

    def _memory_shown(self) -> Snapshot:
        if not (self.awaits_predictions() and self._shown_from.exists()):
            raise OrderError(
                f"{self._being.name} has not been asked for predictions.",
                hint="Fetch its questions first.",
            )
        return Snapshot.from_bytes(self._shown_from.read_bytes(), what=str(self._shown_from))

    def _waiting(self) -> Round | None:
        rounds = open_rounds(self._household, self._being.name)
        drawn = (each for each in rounds if each.state.stage is Stage.DRAWN)
        return next((each for each in drawn if unanswered(each.records, self._being)), None)

    def _need_waiting(self) -> tuple[Round, dict[int, Question]]:
        if (waiting := self._waiting()) is None:
            raise OrderError(f"No question awaits {self._being.name}.")
        return waiting, self._due(waiting)

    def _due(self, waiting: Round) -> dict[int, Question]:
        """A cue would prompt free recall, and a statement would answer a cue: those wait."""
        left = [question for question, _ in unanswered(waiting.records, self._being)]
        if left[0].stage in ("free", "action", "cued"):
            left = [question for question in left if question.stage == left[0].stage]
        numbered = enumerate(waiting.records.questions.questions, 1)
        return {number: question for number, question in numbered if question in left}

    def _record(self, waiting: Round, answers: Iterable[Answer]) -> list[Answer]:
        recorded = list(answers)
        for answer in recorded:
            record_answer(waiting, answer)
        return recorded

    def _check_state(self, waiting: Round) -> None:
        """The being answers from its live memory, so that must still be the captured one."""
        after = waiting.records.consolidation.after
        live = {claim.text for claim in read_after(self._being, after).claims}
        if sum(claim.text not in live for claim in after.claims) > _REWRITTEN * len(after.claims):
            waiting.compromise("The memory was rewritten again before the being answered.")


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


def take_judging(inbox: Inbox, request: str, reply: str) -> str:
    """Record a judge's reply to a request, and say what was done."""
    whole = inbox.hand_in(request, reply).status == "ok"
    done = "Recorded." if whole else "The reply was cut off, so less will be asked at a time."
    return f"{done} {_requests_left(inbox)}"


def decline_judging(inbox: Inbox, request: str, *, too_long: bool) -> str:
    """Record that a judge will not answer a request, and say what follows."""
    inbox.give_up(request, "too_long" if too_long else "refused")
    done = "It will be asked in parts." if too_long else "It counts as refused."
    return f"{done} {_requests_left(inbox)}"


def _requests_left(inbox: Inbox) -> str:
    left = len(inbox.requests())
    return f"Requests left: {left}." if left else "That was the last request for now."
