"""Whether a claim is in English. Terse notes and identifiers count as English."""

import unicodedata

from sieve.judging.extras.sentence import Sentence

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


def is_english(sentence: Sentence) -> bool:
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
