"""Give each claim its genre, and say whether it is vivid and whether it is English.

No language model is used: a claim gets the same label whatever the judge and whether or not it
changed, which survival by genre depends on. The genre comes from a linear model over a claim's
form and word classes; `benchmarks/genres/fit.py` fits it and writes `genres.json`.
"""

import json
import unicodedata
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

from sieve.judging.extras.sentence import Sentence, figures, overlaps, read_sentence
from sieve.records.judging import Label
from sieve.records.memory import Passage
from sieve.records.words import GENRES, Genre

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
_LONGEST_LABEL = 3
_LONG, _SHORT = 18, 6
_ENGLISH = (
    "be",
    "have",
    "modal",
    "determiner",
    "subject",
    "negation",
    "preposition",
    "conjunction",
)
_LEAST_SIGNS = 2
_LEAST_LETTERS = 4


def label_claims(claims: Sequence[Passage]) -> list[Label]:
    """Return one label for each claim, in order."""
    return [_label(claim) for claim in claims]


def features(claim: Passage) -> list[str]:
    """Name what the genre model may know of a claim."""
    sentence = read_sentence(claim.text)
    heading = read_sentence(claim.context.rpartition(" > ")[2].replace("_", " "))
    start = _after_label(sentence)
    sorts = [figure.sort for figure in figures(sentence)]
    form = {
        "any": True,
        "question": "?" in claim.text[-3:],
        "imperative": sentence.is_imperative,
        "opens with a plain verb": sentence.is_a(start, "verb") and sentence.is_imperative,
        "opens with a past verb": sentence.is_past(start),
        "past": sentence.tells_past,
        "was": not {"was", "were", "had"}.isdisjoint(sentence.words),
        "is": not {"is", "are", "isn't", "aren't"}.isdisjoint(sentence.words),
        "to do": any(sentence.word(at.start - 1) == "to" for at in sentence.find("verb")),
        "labelled": start > 0,
        "figures": len(sorts) > 2,
        "no figure": not sorts,
        "name": any(map(sentence.is_capitalised, sentence.whole[start + 1 :])),
        "long": len(sentence.words) > _LONG,
        "short": len(sentence.words) <= _SHORT,
        "unpunctuated": claim.text[-1:] not in ".?!'\"",
        "quotes": '"' in claim.text or " '" in claim.text,
    }
    return [
        *(name for name, holds in form.items() if holds),
        *sorted(set(sorts)),
        *(name for name in _ANYWHERE if sentence.has(name)),
        *(f"opens with {name}" for name in _OPENING if sentence.has(name, within=range(start + 1))),
        *(name for name in _HEADINGS if len(heading.words) <= _SHORT and heading.has(name)),
    ]


def _label(claim: Passage) -> Label:
    sentence = read_sentence(claim.text)
    return Label(genre=_genre(claim), vivid=_is_vivid(sentence), english=_is_english(sentence))


def _genre(claim: Passage) -> Genre:
    if claim.speaker == "tool" or (claim.speaker and read_sentence(claim.text).is_tool_call):
        return "detail"
    weights, present = _weights(), features(claim)
    return max(GENRES, key=lambda genre: sum(weights[genre].get(name, 0) for name in present))


def _is_vivid(sentence: Sentence) -> bool:
    """Whether it has an image, a feeling or high stakes."""
    terms_of_art = sentence.find("pathos.technical")
    striking = any(not overlaps(span, terms_of_art) for span in sentence.find(*_VIVID))
    return striking or sentence.text.endswith("!")


def _after_label(sentence: Sentence) -> int:
    """Return where a sentence starts, after a label such as `Status:`."""
    opening = sentence.words[: _LONGEST_LABEL + 1]
    return opening.index(":") + 1 if ":" in opening else 0


@cache
def _weights() -> dict[Genre, dict[str, float]]:
    stored = files(__package__).joinpath("genres.json").read_text(encoding="utf-8")
    weights: dict[Genre, dict[str, float]] = json.loads(stored)
    return weights


def _is_english(sentence: Sentence) -> bool:
    """Whether nothing shows the sentence to be mostly in another language."""
    prose = [at for at in sentence.whole if sentence.words[at][0].isalpha()]
    return not _is_other_script(sentence, prose) and not _has_foreign_words(sentence, prose)


def _is_other_script(sentence: Sentence, prose: list[int]) -> bool:
    if sentence.text.isascii():
        return False
    letters = [letter for at in prose for letter in sentence.words[at] if letter.isalpha()]
    others = [letter for letter in letters if not _is_latin(letter)]
    # One wide character says about as much as three letters.
    weight = sum(3 if unicodedata.east_asian_width(letter) == "W" else 1 for letter in others)
    return len(others) >= _LEAST_LETTERS and weight > len(letters) - len(others)


def _has_foreign_words(sentence: Sentence, prose: list[int]) -> bool:
    """Weigh small words and accents. Those in names, as in `Rio de la Plata`, show nothing."""
    english = sum(sentence.is_a(at, *_ENGLISH) and len(sentence.words[at]) > 1 for at in prose)
    common = [at for at in prose if sentence.written[at][1:] == sentence.words[at][1:]]
    common = [at for at in common if at == prose[0] or not sentence.is_capitalised(at)]
    small = {sentence.words[at] for at in common if sentence.is_a(at, "language.foreign")}
    accented = {sentence.words[at] for at in common if _is_accented(sentence.words[at])}
    signs = len(small | accented) - ("et al" in sentence.text)
    in_a_name = (
        all(sentence.is_capitalised(at) or sentence.words[at] in small for at in prose)
        and signs <= _LEAST_SIGNS
    )
    return signs >= _LEAST_SIGNS and signs > english and 6 * signs >= len(prose) and not in_a_name


def _is_accented(word: str) -> bool:
    return any(not letter.isascii() and _is_latin(letter) for letter in word)


def _is_latin(letter: str) -> bool:
    return "LATIN" in unicodedata.name(letter, "")
