"""Tell which claims are in English, which is all that the local judges read.

A sentence shows its language by its script, small words and spelling. A short line often shows
none, and is then taken to be in the language of the lines around it.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Literal

from sieve.judging.extras.sentence import Sentence, read_sentence
from sieve.records.memory import Passage
from sieve.text.cache import remembered

_Sign = Literal["english", "none", "hint", "foreign"]

_ENGLISH = str.split("be have modal determiner subject negation preposition conjunction")
_ALSO_GERMAN = frozenset(str.split("am an in was will so also per"))
_GERMAN_SPELLING = re.compile(
    r"[a-z]{3}(?:ung(?:en)?|[hk]eit(?:en)?|schaft|(?:lich|isch|ig)e[mnrs]|lich|isch|ier(?:en|t))$"
    r"|^(?:sch[lmnrw]|pf[ael][a-z]{2}|zw[aei])|[aeiu]tz[et]|[aeiou]cht(?:en?|ig)$"
    r"|^(?:an|ab|auf|aus|ein|vor|be|ver|er|ge)[a-z]{3,}(?:en|eln)$(?<!een)(?<!tten)(?<!dden)"
)
_LIKE_A_GERMAN_VERB = re.compile(
    r"[a-z](?:ss|ff|ck|ch|ll|nd|uf|hl|hm|hr|ib|mm|nn|ng)en$(?<!fallen)(?<!itchen)"
)
"""English has such words too, as `pollen` and `chicken`, so they only back up another sign."""
_LEAST_SIGNS = 2
_LEAST_LETTERS = 4
_MUCH = 1 / 3


def is_english(text: str) -> bool:
    """Tell whether nothing shows a sentence, taken alone, to be mostly in another language."""
    return _sign(text) != "foreign"


def in_english(claims: Sequence[Passage]) -> list[bool]:
    """Tell for each claim of one text whether it is English; in doubt its section decides."""
    signs = [_sign(claim.text) for claim in claims]
    sections: defaultdict[str, Counter[_Sign]] = defaultdict(Counter)
    for claim, sign in zip(claims, signs, strict=True):
        sections[claim.context][sign] += 1
    whole = _are_foreign(Counter(signs))
    foreign = {
        name
        for name, own in sections.items()
        if _are_foreign(own) or (whole and not own["english"])
    }
    return [
        sign == "english" or (sign != "foreign" and claim.context not in foreign)
        for claim, sign in zip(claims, signs, strict=True)
    ]


def _are_foreign(signs: Counter[_Sign]) -> bool:
    shown = signs["foreign"] + signs["hint"]
    enough = signs["foreign"] or signs["hint"] >= _LEAST_SIGNS
    return bool(enough) and shown > signs["english"] and shown >= _MUCH * signs.total()


@remembered
def _sign(text: str) -> _Sign:
    sentence = read_sentence(text)
    prose = [at for at in sentence.whole if sentence.words[at][0].isalpha()]
    small = [sentence.words[at] for at in prose if sentence.is_a(at, *_ENGLISH)]
    english = [word for word in small if len(word) > 1]
    only_english = [word for word in english if word not in _ALSO_GERMAN]
    others, latin = _letters(sentence)
    if others >= _LEAST_LETTERS and (others > latin or not english):
        return "foreign"
    signs, spelt = _foreign_words(sentence, prose), _spelt_in_german(sentence, prose)
    in_a_name = len(signs) <= _LEAST_SIGNS and all(
        sentence.is_capitalised(at) or sentence.words[at] in signs for at in prose
    )
    count = len(signs) - ("et al" in text)
    plain = count >= _LEAST_SIGNS and count > len(english) and 6 * count >= len(prose)
    verbs = {word for at in prose if _LIKE_A_GERMAN_VERB.search(word := sentence.words[at])}
    german = (spelt or (signs and verbs)) and len(signs | spelt | verbs) >= _LEAST_SIGNS
    if (plain and not in_a_name) or (german and not only_english):
        return "foreign"
    if len(only_english) > count:
        return "english"
    return "hint" if count > 0 or spelt or verbs or others > latin else "none"


def _letters(sentence: Sentence) -> tuple[int, int]:
    """Count the letters of other scripts, and the Latin ones. Code has no language."""
    if sentence.text.isascii():
        return 0, 0
    words = (word for word in sentence.words if word[0].isalpha() or word[-1].isalpha())
    letters = [letter for word in words for letter in word if letter.isalpha()]
    others = [letter for letter in letters if not _is_latin(letter)]
    # One wide character says about as much as three letters.
    weight = sum(3 if unicodedata.east_asian_width(letter) == "W" else 1 for letter in others)
    return weight, len(letters) - len(others)


def _foreign_words(sentence: Sentence, prose: list[int]) -> set[str]:
    """Return small words and accented ones. Those in names, as in `Rio de la Plata`, say little."""
    common = [at for at in prose if sentence.written[at][1:] == sentence.words[at][1:]]
    return {
        sentence.words[at]
        for at in common
        if at == prose[0] or not sentence.is_capitalised(at)
        if sentence.is_a(at, "language.foreign") or _is_accented(sentence.words[at])
    }


def _spelt_in_german(sentence: Sentence, prose: list[int]) -> set[str]:
    words = (sentence.words[at] for at in prose if sentence.words[at].isalpha())
    return {word for word in words if _GERMAN_SPELLING.search(word) or re.search("[äöüß]", word)}


def _is_accented(word: str) -> bool:
    return any(not letter.isascii() and _is_latin(letter) for letter in word)


def _is_latin(letter: str) -> bool:
    return "LATIN" in unicodedata.name(letter, "")
