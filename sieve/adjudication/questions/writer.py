"""Have a model write cues, foils, decoys and situations, and keep those that pass the checks.

The model is not told which sentences are controls, and never sees the new memory. Afterwards it
tries its own questions without the sentences, and those that it can guess are dropped.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeVar

from pydantic import JsonValue, ValidationError

from sieve.adjudication.questions.cues import Cue, apart
from sieve.adjudication.questions.gaps import Gap
from sieve.adjudication.questions.matching import chosen, gives_away, has_value, lettered, share_of
from sieve.llm.chat import Prompt, open_chat
from sieve.records.base import Record
from sieve.records.judging import Text
from sieve.records.memory import Claim
from sieve.records.probes import GapKind, Topic
from sieve.sealing.seeds import shuffled
from sieve.system.templates import render
from sieve.text.search import WordIndex
from sieve.text.terms import keys, spoken

_SENTENCES_A_CALL = 24
_MOST_TOKENS = 8192
_MOST_ANSWER_WORDS = 20
_OTHER_OPTIONS = 3
_LOOKED_UP = 12
"""In so many passages of the record is the answer to a decoy sought."""
_GUESSED = 0.6
_NAMES_THE_RULE = 0.7
R = TypeVar("R", bound=Record)


class _WrittenCue(Record):
    number: int
    topic: Topic
    kind: GapKind
    question: str
    answer: str
    swap: str


class _WrittenCues(Record):
    cues: tuple[_WrittenCue, ...]


class _Situation(Record):
    number: int
    situation: str
    follows: str
    others: tuple[str, ...]


class _Situations(Record):
    situations: tuple[_Situation, ...]


class _Decoy(Record):
    number: int
    question: str


class _Decoys(Record):
    decoys: tuple[_Decoy, ...]


class _Guess(Record):
    number: int
    answer: str


class _Guesses(Record):
    guesses: tuple[_Guess, ...]


class ModelWriter:
    """A model that writes questions about a record. A failing server raises a SieveError."""

    def __init__(self, name: str, record: Sequence[Claim], seed: str) -> None:
        self._chat, self._seed = open_chat(name), seed
        self._record = record
        self._earlier = dict(zip(record[1:], record, strict=False))

    def cues(self, claims: Sequence[Claim]) -> dict[Claim, Cue]:
        """Return a cue for each claim of which the model could ask something fair."""
        written = {}
        for batch in self._batches(claims):
            reply = self._ask("probe_writer", self._sentences(batch), _WrittenCues)
            for each in reply.cues if reply else ():
                if (claim := batch.get(each.number)) and (cue := _checked(each, claim)):
                    written[claim] = cue
        # Of two cues that give each other away, the guesser would get both; the first is kept.
        offered = ((claim, written[claim]) for claim in claims if claim in written)
        return self._unguessed(dict(apart([], offered)))

    def situations(self, rules: Sequence[Claim]) -> dict[Claim, Cue]:
        """Return, for each rule that allows it, a choice in which only the rule says what to do."""
        written = {}
        for batch in self._batches(rules):
            reply = self._ask("probe_situations", self._sentences(batch), _Situations)
            for each in reply.situations if reply else ():
                if (claim := batch.get(each.number)) and (cue := self._choice(each, claim)):
                    written[claim] = cue
        return self._unguessed(written)

    def decoys(self, claims: Sequence[Claim]) -> dict[Claim, Cue]:
        """Return, for some of the claims, a question on its subject that the record leaves open."""
        written = {}
        for batch in self._batches(claims):
            reply = self._ask("probe_decoys", self._sentences(batch), _Decoys)
            for each in reply.decoys if reply else ():
                if (claim := batch.get(each.number)) and (question := _one_line(each.question)):
                    written[claim] = Cue(claim.passage().replace(text=question), question, "")
        return self._unanswered(written)

    def _unanswered(self, decoys: Mapping[Claim, Cue]) -> dict[Claim, Cue]:
        """Keep the decoys of which the model says that the nearest passages give no answer."""
        index = WordIndex(Text(passages=tuple(claim.passage() for claim in self._record)))

        def around(claim: Claim) -> list[JsonValue]:
            near = index.nearest(keys(f"{decoys[claim].question} {claim.text}"), _LOOKED_UP)
            found = dict.fromkeys([claim, *(self._record[each.position] for each in near)])
            return [f"{each.context}: {spoken(each)}" for each in found]

        kept = {}
        for batch in self._batches(list(decoys)):
            questions: list[JsonValue] = [
                {
                    "number": number,
                    "heading": claim.context,
                    "question": decoys[claim].question,
                    "passages": around(claim),
                }
                for number, claim in batch.items()
            ]
            reply = self._ask("probe_lookup", questions, _Guesses)
            for guess in reply.guesses if reply else ():
                if (claim := batch.get(guess.number)) and not guess.answer.strip():
                    kept[claim] = decoys[claim]
        return kept

    def _choice(self, written: _Situation, rule: Claim) -> Cue | None:
        situation, follows, *others = map(
            _one_line, (written.situation, written.follows, *written.others[:_OTHER_OPTIONS])
        )
        options = tuple(shuffled({follows: 0} | dict.fromkeys(others, 0), self._seed, situation))
        if len(options) <= _OTHER_OPTIONS or not (situation and all(options)):
            return None
        if share_of(rule.text, situation) >= _NAMES_THE_RULE:
            return None
        return Cue(rule.passage(), f"{situation} {lettered(options)}", follows, options=options)

    def _unguessed(self, cues: Mapping[Claim, Cue]) -> dict[Claim, Cue]:
        kept = dict(cues)
        for batch in self._batches(list(cues)):
            questions: list[JsonValue] = [
                {
                    "number": number,
                    "heading": "" if cue.options else claim.context,
                    "question": cue.question,
                }
                for number, claim in batch.items()
                for cue in [cues[claim]]
            ]
            reply = self._ask("probe_guesser", questions, _Guesses)
            for guess in reply.guesses if reply else ():
                if (claim := batch.get(guess.number)) and _is_right(guess.answer, cues[claim]):
                    kept.pop(claim, None)
        return kept

    def _batches(self, claims: Sequence[Claim]) -> Iterator[dict[int, Claim]]:
        mixed = shuffled(claims, self._seed, "writer")
        for start in range(0, len(mixed), _SENTENCES_A_CALL):
            yield dict(enumerate(mixed[start : start + _SENTENCES_A_CALL], 1))

    def _sentences(self, batch: Mapping[int, Claim]) -> list[JsonValue]:
        return [
            {
                "number": number,
                "heading": claim.context,
                "previous": self._earlier[claim].text if claim in self._earlier else "",
                "speaker": claim.speaker,
                "text": claim.text,
            }
            for number, claim in batch.items()
        ]

    def _ask(self, template: str, material: list[JsonValue], shape: type[R]) -> R | None:
        prompt = Prompt(
            system=render(f"prompts/{template}.txt"),
            user=json.dumps(material, ensure_ascii=False, indent=1),
            json_schema=shape.model_json_schema(),
            max_tokens=_MOST_TOKENS,
        )
        try:
            return shape.model_validate(self._chat.complete(prompt).data)
        except ValidationError:
            return None


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _checked(written: _WrittenCue, claim: Claim) -> Cue | None:
    """Accept a cue whose answer is in the sentence, or is its speaker, and is not in the cue."""
    answer, swap, question = map(_one_line, (written.answer, written.swap, written.question))
    start, shown = claim.text.find(answer), f"{claim.context}\n{question}"
    if not (answer and question) or len(answer.split()) > _MOST_ANSWER_WORDS:
        return None
    if gives_away(shown, answer) or share_of(answer, shown) >= _GUESSED:
        return None
    if start < 0:
        spoke = answer.casefold() == (claim.speaker or "").casefold()
        return Cue(claim.passage(), question, answer, "word", "who") if spoke else None
    gap = Gap(claim.passage(), start, start + len(answer), written.kind, written.topic)
    differs = keys(swap) - keys(answer) and not gives_away(swap, answer)
    fits = not gives_away(shown, swap) and not gives_away(gap.cloze, answer)
    swaps = (swap,) if differs and fits else ()
    return Cue(gap.passage, question, answer, gap.kind, gap.topic, gap, swaps=swaps)


def _is_right(guess: str, cue: Cue) -> bool:
    if cue.options:
        return chosen(guess, cue.options) == cue.answer
    if cue.kind == "word" and share_of(cue.answer, guess, without=cue.question) >= _GUESSED:
        return True
    return has_value(guess, cue.answer, cue.kind, cue.passage.text)
