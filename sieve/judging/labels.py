"""Say what kind of claim this is: its genre, how much it matters, and whether it always moves.

No language model is used, and a claim gets the same label whether or not it changed, which
survival by genre depends on. Each answer is a logistic regression over the claim's
words, heading, form and word classes.
"""

import math
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from sieve.judging.extras.sentence import Sentence, figures, overlaps, read_sentence
from sieve.judging.fitted import model
from sieve.judging.language import is_english
from sieve.records.judging import Label
from sieve.records.memory import Passage
from sieve.records.words import GENRES, Genre
from sieve.text.terms import keys
from sieve.text.words import split_words

_OPENING = str.split(
    "determiner self directive condition.marker attribution.source genre.decided genre.open"
    " genre.purpose"
)
_ANYWHERE = str.split(
    "directive permissive negation modal be have genre.binding genre.decided genre.open"
    " genre.purpose genre.wants genre.being genre.maxim genre.image reason.marker"
    " reason.consequence condition.marker attribution.source attribution.opinion attribution.says"
    " certainty.guess certainty.intent authority.order addressee.role addressee.second_person"
    " pathos.feeling pathos.absolute"
)
_HEADINGS = [f"genre.under_{genre}" for genre in GENRES if genre != "attribution"]
_VIVID = ("pathos.feeling", "pathos.stakes", "genre.image")
_DIGITS = re.compile(r"\d+")
_SHAPES = {
    "open box": re.compile(r"^\[ \]"),
    "ticked": re.compile(r"^\[x\]|[✅✓]"),
    "row": re.compile(r": .*; .*: "),
    "question": re.compile(r"\?\W{0,2}$"),
    "full stop": re.compile(r"\.$"),
    "code": re.compile("`"),
    "capitals": re.compile(r"\b[A-Z]{4,}\b"),
    "quotes": re.compile(r"[\"“]"),
}
_LONGEST_LABEL = 3
_LONG, _SHORT = 18, 6


class Traits(NamedTuple):
    """What a claim is, whatever became of it. All but the genre run from 0 to 1."""

    genre: Genre
    p_genre: float
    importance: float
    """How likely a keeper is to want to be told, should the claim vanish or turn false."""
    running: float
    """The chance that it is a counter, status or clock, which is expected to change."""


def label_claims(claims: Sequence[Passage]) -> list[Label]:
    """Return one label for each claim, in order."""
    return [_label(claim) for claim in claims]


def features(claim: Passage) -> dict[str, float]:
    """Return what the models may know of a claim. Long texts spread the same weight more thinly."""
    words = [_DIGITS.sub("0", word) for word in split_words(claim.text)]
    heading = keys(claim.context.rpartition(" > ")[2])
    groups: dict[str, tuple[Iterable[str], float]] = {
        "word": (words, 1.5 / math.sqrt(max(len(words), 4))),
        "stem": (keys(claim.text), 1.5 / math.sqrt(max(len(words), 4))),
        "pair": (map(" ".join, pairwise(words)), 0.8 / math.sqrt(max(len(words), 4))),
        "first": (words[:1], 0.7),
        "heading": (heading, 1 / math.sqrt(max(len(heading), 1))),
        "above": (keys(claim.context) - heading, 0.2),
        "speaker": (filter(None, [role_of(claim)]), 1),
        "shape": ((name for name, shape in _SHAPES.items() if shape.search(claim.text)), 0.5),
        "class": (_classes(claim), 0.4),
    }
    return {
        f"{group} {_DIGITS.sub('0', name)}": weight
        for group, (names, weight) in groups.items()
        for name in names
    }


@lru_cache(maxsize=1 << 14)
def traits_of(claim: Passage) -> Traits:
    """Return what the models make of a claim."""
    row = features(claim)
    genres = model("genre").predict(row)
    genre = max(GENRES, key=genres.__getitem__)
    if role_of(claim) == "tool":
        genre = "detail"
    return Traits(
        genre=genre,
        p_genre=genres[genre],
        importance=model("importance").chance(row),
        running=model("running").chance(row),
    )


def role_of(claim: Passage) -> str | None:
    """Return who speaks in a conversation: `person`, `assistant`, `system` or `tool`."""
    if claim.speaker and read_sentence(claim.text).is_tool_call:
        return "tool"
    return claim.speaker if claim.speaker in (None, "assistant", "system", "tool") else "person"


def _classes(claim: Passage) -> list[str]:
    sentence = read_sentence(claim.text)
    heading = read_sentence(claim.context.rpartition(" > ")[2].replace("_", " "))
    start = _after_label(sentence)
    sorts = [figure.sort for figure in figures(sentence)]
    form = {
        "imperative": sentence.is_imperative,
        "opens with a plain verb": sentence.is_a(start, "verb") and sentence.is_imperative,
        "opens with a past verb": sentence.is_past(start),
        "past": sentence.tells_past,
        "labelled": start > 0,
        "figures": len(sorts) > 2,
        "no figure": not sorts,
        "name": any(map(sentence.is_capitalised, sentence.whole[start + 1 :])),
        "long": len(sentence.words) > _LONG,
        "short": len(sentence.words) <= _SHORT,
    }
    return [
        *(name for name, holds in form.items() if holds),
        *sorts,
        *(name for name in _ANYWHERE if sentence.has(name)),
        *(f"opens with {name}" for name in _OPENING if sentence.has(name, within=range(start + 1))),
        *(name for name in _HEADINGS if len(heading.words) <= _SHORT and heading.has(name)),
    ]


def _label(claim: Passage) -> Label:
    sentence = read_sentence(claim.text)
    genre = traits_of(Passage(text=claim.text, context=claim.context, speaker=claim.speaker)).genre
    return Label(genre=genre, vivid=_is_vivid(sentence), english=is_english(claim.text))


def _is_vivid(sentence: Sentence) -> bool:
    """Whether it has an image, a feeling or high stakes."""
    terms_of_art = sentence.find("pathos.technical")
    striking = any(not overlaps(span, terms_of_art) for span in sentence.find(*_VIVID))
    return striking or sentence.text.endswith("!")


def _after_label(sentence: Sentence) -> int:
    """Return where a sentence starts, after a label such as `Status:`."""
    opening = sentence.words[: _LONGEST_LABEL + 1]
    return opening.index(":") + 1 if ":" in opening else 0
