"""Write a cue for a sentence, by rule or by a model. Neither is told what the sentence is for."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pydantic import ValidationError

from sieve.adjudication.questions.gaps import (
    Gap,
    Swaps,
    find_gaps,
    gives_away,
    is_fair,
    noun_opener,
)
from sieve.records.base import Record
from sieve.records.memory import Passage
from sieve.sealing.seeds import shuffled
from sieve.system.templates import render

_MOST_VOCABULARY = 3000
_DISTINCTIVE_LENGTH = 7
_MOST_ANSWER_WORDS = 6
_SENTENCES_A_CALL = 12


@dataclass(frozen=True)
class Cue:
    """A question whose answer is one gap, and the wrong answers that would make a foil."""

    gap: Gap
    question: str
    swaps: tuple[str, ...]


class ClozeWriter:
    """Blanks one detail of a sentence."""

    def __init__(self, record: Sequence[Passage], seed: str) -> None:
        self._record = record
        self._seed = seed
        self._swaps = Swaps(shuffled(record, seed, "vocabulary")[:_MOST_VOCABULARY], seed)

    def write(self, passage: Passage, *, beside: str) -> Cue | None:
        """Return a cue, if there is a fair one; `beside` is text that may be seen along with it."""
        gaps = shuffled(filter(is_fair, find_gaps(passage)), self._seed, f"gap/{passage.text}")
        gaps.sort(key=lambda gap: (gives_away(beside, gap.answer), _vagueness(gap)))
        fallback = None
        for gap in filter(self._has_one_answer, gaps):
            cue = Cue(gap, gap.cloze, self._swaps.options(gap))
            if cue.swaps:
                return cue
            fallback = fallback or cue
        return fallback

    def _has_one_answer(self, gap: Gap) -> bool:
        """In a log of like lines, another line's detail would be a true answer marked wrong."""
        left, right, own = gap.left, gap.right, gap.passage
        return not any(
            other.text.startswith(left)
            and other.text.endswith(right)
            and other.context == own.context
            and other.text != own.text
            for other in self._record
        )


def _vagueness(gap: Gap) -> int:
    """Details come first: no synonym can stand in for one, and a guess seldom hits it."""
    if gap.kind == "word":
        return 1 if noun_opener(gap) else 3 if len(gap.answer) >= _DISTINCTIVE_LENGTH else 4
    return 2 if gap.kind == "opposite" else 0


class _Written(Record):
    number: int
    answer: str
    question: str
    swap: str


class _Writing(Record):
    cues: tuple[_Written, ...]


def rewrite(cues: Sequence[Cue], writer: str, seed: str) -> list[Cue]:
    """Have a model write better cues. Where it breaks a rule, the cloze stays."""
    from sieve.llm.chat import Prompt, open_chat

    chat = open_chat(writer)
    better: dict[Cue, Cue] = {}
    mixed = shuffled(cues, seed, "writer")
    for start in range(0, len(mixed), _SENTENCES_A_CALL):
        batch = dict(enumerate(mixed[start : start + _SENTENCES_A_CALL], 1))
        sentences = [
            {"number": number, "heading": cue.gap.passage.context, "text": cue.gap.passage.text}
            for number, cue in batch.items()
        ]
        reply = chat.complete(
            Prompt(
                system=render("prompts/probe_writer.txt"),
                user=json.dumps(sentences, ensure_ascii=False, indent=1),
                json_schema=_Writing.model_json_schema(),
            )
        )
        for written in _parse(reply.data):
            if (old := batch.get(written.number)) and (new := _checked(written, old.gap.passage)):
                better[old] = new
    return [better.get(cue, cue) for cue in cues]


def _parse(data: object) -> Iterable[_Written]:
    try:
        return _Writing.model_validate(data).cues
    except ValidationError:
        return ()


def _checked(written: _Written, passage: Passage) -> Cue | None:
    answer, swap, question = (
        " ".join(text.split()) for text in (written.answer, written.swap, written.question)
    )
    start = passage.text.find(answer)
    if not (answer and swap and question) or start < 0 or len(answer.split()) > _MOST_ANSWER_WORDS:
        return None
    span = (start, start + len(answer))
    plain = Gap(passage, *span, "word")
    gap = next((each for each in find_gaps(passage) if (each.start, each.end) == span), plain)
    telling = gives_away(question, answer) or gives_away(swap, answer) or gives_away(question, swap)
    return Cue(gap, question, (swap,)) if is_fair(gap) and not telling else None
