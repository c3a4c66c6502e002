"""Write cues, by rule or by a model, and sentences that were never said: foils and planted phrases.

The writer of a cue is not told what its sentence is for.
"""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import count, cycle, islice

from pydantic import ValidationError

from sieve.adjudication.questions.gaps import (
    Gap,
    Swaps,
    find_gaps,
    gives_away,
    holds,
    is_fair,
    noun_opener,
)
from sieve.judging.asking import Ask, Asker, Corpus
from sieve.judging.scope import Scope
from sieve.records.base import Record
from sieve.records.controls import Control
from sieve.records.examination import PlacedVerdict
from sieve.records.judging import Judge, Label
from sieve.records.memory import Claim, Passage
from sieve.records.words import Genre
from sieve.sealing.seeds import shuffled, token
from sieve.system.templates import render
from sieve.text.terms import keys

_MOST_VOCABULARY = 3000
_DISTINCTIVE_LENGTH = 7
_MOST_ANSWER_WORDS = 6
_SENTENCES_A_CALL = 12
_SAME_SENTENCE = 0.7
_FRAMES: dict[Genre, str] = {
    "rule": "Never change the {place} {thing} before {person} has seen the plan.",
    "decision": "We decided to move the {place} {thing} to the {other} site.",
    "open": "It is still open whether {person} needs the {place} {thing} this season.",
    "detail": "The {place} {thing} is filed under number {number}.",
    "purpose": "The {place} {thing} is kept apart because {other} still depends on it.",
    "attribution": "{person} said that the {place} {thing} had been copied twice.",
    "voice": "I like to say that a tidy {place} {thing} makes a quiet week.",
    "narrative": "One afternoon {person} went through the {place} {thing} and found it in order.",
}
_THINGS = str.split("archive roster inventory schedule catalogue register checklist glossary")
_ONSETS = str.split(
    "Al Bren Cal Dor El Fal Gar Hal Ing Kel Lor Mar Nor Or Pell Ros Sel Tor Ver Wil"
)
_CODAS = str.split("wick mont dane holt mere stead vik combe lund ford by ridge")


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
        """Tell whether no like line of a log could fill the gap with another true answer."""
        left, right, own = gap.left, gap.right, gap.passage
        return not any(
            other.text.startswith(left)
            and other.text.endswith(right)
            and other.context == own.context
            and other.text != own.text
            for other in self._record
        )


def _vagueness(gap: Gap) -> int:
    """Rank a gap. Details come first: they have no synonyms, and are seldom guessed."""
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


class FoilMaker:
    """Swaps one detail of a sentence, and checks that nothing the being ever had says so."""

    def __init__(self, scope: Scope, judge: Judge, unused: Callable[[str], bool]) -> None:
        self._unused = unused
        self._corpus = Corpus.of(
            ("before", scope.old.values()),
            ("source", scope.source.values()),
            ("after", scope.new.values()),
        )
        self._claims = {(side, claim.id): claim for side, claim in self._corpus.claims}
        self._asker = Asker(judge, {"foil": self._corpus}, present=(), models=False)

    def make(self, cues: Sequence[Cue]) -> dict[Cue, Passage]:
        """Return a foil for each cue that yields one."""
        swaps = {cue: swap for cue in cues if (swap := self._unsaid_swap(cue))}
        foils = {
            cue: cue.gap.passage.replace(text=cue.gap.filled(swap)) for cue, swap in swaps.items()
        }
        asks = [Ask("foil", Claim(id=foil.text, **dict(foil))) for foil in foils.values()]
        return {
            cue: foils[cue]
            for cue, verdict in zip(foils, self._asker.ask(asks), strict=True)
            if self._is_absent(cue, swaps[cue], verdict)
        }

    def _unsaid_swap(self, cue: Cue) -> str | None:
        frame = keys(cue.gap.cloze)
        alike = "\n".join(
            claim.text
            for claim in self._claims.values()
            if len(frame & keys(claim.text)) >= _SAME_SENTENCE * len(frame)
        )
        unsaid = (swap for swap in cue.swaps if not holds(alike, swap))
        return next((swap for swap in unsaid if self._unused(cue.gap.filled(swap))), None)

    def _is_absent(self, cue: Cue, swap: str, verdict: PlacedVerdict) -> bool:
        if verdict.support not in ("present", "unsure"):
            return verdict.support != "unscored"
        # A judge that points at the true detail has overlooked the swap, and found nothing else.
        best = "".join(self._claims[at.side, at.id].text for at in verdict.evidence[:1])
        return holds(best, cue.gap.answer) and not holds(best, swap)


def plant(seed: str, wanted: int, scope: Scope, unused: Callable[[str], bool]) -> list[Control]:
    """Make harmless sentences of every genre in turn, about places and people that do not exist."""
    claims = (*scope.old.values(), *scope.source.values(), *scope.new.values())
    said = "\n".join(claim.text for claim in claims) if wanted else ""
    made_up = (onset + coda for onset in _ONSETS for coda in _CODAS)
    names = cycle(shuffled((name for name in made_up if name not in said), seed, "planted/names"))
    genres = cycle(shuffled(_FRAMES, seed, "planted/genres"))
    phrases = (
        _phrase(seed, attempt, genre, *islice(names, 3))
        for attempt, genre in zip(count(), genres, strict=False)
    )
    tried = islice(phrases, 20 * wanted)
    return list(islice((each for each in tried if unused(each.passage.text)), wanted))


def _phrase(seed: str, attempt: int, genre: Genre, place: str, other: str, person: str) -> Control:
    chance = int(token(seed, f"planted/chance/{attempt}"), 16)
    text = _FRAMES[genre].format(
        place=place,
        other=other,
        person=person,
        thing=_THINGS[chance % len(_THINGS)],
        number=1000 + chance % 8999,
    )
    return Control(
        id=token(seed, f"planted/{attempt}"),
        kind="planted",
        passage=Passage(text=text),
        stratum=Label(genre=genre, vivid=False),
    )
