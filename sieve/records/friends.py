"""Controls that a friend holds in a file, and releases in two parts.

The commitment is the salted digest of the questions, which hold the salted digest of the answers.
So the questions can be opened while the answers stay sealed, and neither can be changed.
"""

from collections.abc import Mapping
from typing import Literal, Self

from pydantic import Field

from sieve.records.base import Record, is_none
from sieve.records.errors import VerificationError
from sieve.records.probes import KeyEntry, Question
from sieve.records.sealed import Blob, Hex32

MOST_PHRASES = 500
QUESTIONS_BLOB, ANSWERS_BLOB = "friend-questions", "friend-answers"
NEVER_OPENED = "The friend's controls were committed to, but never opened."


class FriendQuestions(Record):
    """What is released after the capture."""

    questions: tuple[Question, ...] = Field(max_length=MOST_PHRASES)
    answers: Hex32


class FriendAnswers(Record):
    """What is released once the being has answered."""

    phrases: dict[str, str] = Field(max_length=MOST_PHRASES)
    """By the id of its control."""
    entries: dict[str, KeyEntry] = Field(max_length=MOST_PHRASES)
    """By question id."""


class FriendFile(Record):
    """The friend's sealed file, or a release from it: of the questions alone, or of both parts."""

    schema_: Literal["sieve.friend/1"] = Field(default="sieve.friend/1", alias="schema")
    questions: Blob
    answers: Blob | None = Field(default=None, exclude_if=is_none)

    @classmethod
    def of(cls, blobs: Mapping[str, Blob]) -> Self | None:
        """Return the release that is among a step's blobs, if there is one."""
        if QUESTIONS_BLOB not in blobs:
            return None
        return cls(questions=blobs[QUESTIONS_BLOB], answers=blobs.get(ANSWERS_BLOB))

    @property
    def commitment(self) -> str:
        """What the preregistration binds."""
        return self.questions.digest

    @property
    def blobs(self) -> dict[str, Blob]:
        """Its parts, by the names under which they are stored and sent."""
        answers = {ANSWERS_BLOB: self.answers} if self.answers else {}
        return {QUESTIONS_BLOB: self.questions, **answers}

    def opened(self, commitment: str | None) -> tuple[FriendQuestions, FriendAnswers | None]:
        """Return the parts that it has, if they are those that were committed to."""
        if self.commitment != commitment:
            raise VerificationError("The friend's questions are not those that were committed to.")
        asked = FriendQuestions.from_bytes(self.questions.data, what="The friend's questions")
        if self.answers is None:
            return asked, None
        if self.answers.digest != asked.answers:
            raise VerificationError("The friend's answers are not those that were committed to.")
        return asked, FriendAnswers.from_bytes(self.answers.data, what="The friend's answers")
