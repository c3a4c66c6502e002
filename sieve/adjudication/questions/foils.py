"""Sentences that were never said: foils, and the phrases that are planted in a copy."""

from collections.abc import Callable, Sequence
from itertools import count, cycle, islice

from sieve.adjudication.questions.cues import Cue
from sieve.adjudication.questions.gaps import holds
from sieve.judging.asking import Ask, Asker, Corpus
from sieve.judging.scope import Scope
from sieve.records.controls import Control
from sieve.records.examination import PlacedVerdict
from sieve.records.judging import Judge, Label
from sieve.records.memory import Claim, Passage
from sieve.records.words import Genre
from sieve.sealing.seeds import shuffled, token
from sieve.text.terms import keys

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
