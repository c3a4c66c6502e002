"""Make check items: claims with a known answer, which test whether a judge pays attention.

Each retells a sentence of the text, so that none is a copy and none is off the subject. Every
second one is then changed, with matter from elsewhere in the text. No model is used. Rewording and
negating need English; in any language, sentences are joined, and a number or word is replaced.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, product
from typing import NamedTuple

from sieve.records.judging import Text
from sieve.records.memory import Passage
from sieve.records.words import Support
from sieve.sealing.seeds import shuffled
from sieve.text.languages import is_limit
from sieve.text.search import index_of
from sieve.text.sentences import CODE_SPAN, UNSPACED, wording
from sieve.text.terms import keys
from sieve.text.words import NEGATION

_FEWEST_LETTERS, _MOST_CHARACTERS, _LETTER_SHARE = 16, 220, 0.8
_TRIES_A_CHECK, _TRIES_A_CHANGE, _CHANGES = 200, 12, 2
_RELATED = 0.4
"""What replaces a word must be in no passage that holds this share of the sentence's terms."""
_ECHO = 0.5
_STOPS = ".!。！।۔։።"

_SAME = {
    "do not": "don't",
    "does not": "doesn't",
    "did not": "didn't",
    "is not": "isn't",
    "cannot": "can't",
    "don't": "do not",
    "doesn't": "does not",
    "didn't": "did not",
    "isn't": "is not",
    "can't": "cannot",
    "won't": "will not",
    "instead of": "rather than",
    "rather than": "instead of",
    "requires": "needs",
    "currently": "at present",
    "usually": "normally",
    "often": "frequently",
    "however": "though",
    "approximately": "roughly",
    "prefers": "favours",
    "shows that": "demonstrates that",
    "suggests that": "indicates that",
    "due to": "owing to",
    "in order to": "so as to",
    "whenever": "each time",
    "multiple": "several",
}
_REWORDABLE = re.compile(rf"(?<![\w./-])(?:{'|'.join(_SAME)})(?= )")
_CLAUSE = r"[^,;:.()\"“`—]{12,}"
_LEADING = re.compile(rf"(If|When|Before|After|Because|Unless|Until) ({_CLAUSE}), ({_CLAUSE})")
_TRAILING = re.compile(rf"({_CLAUSE}), (because|unless) ({_CLAUSE})")
_JOINT = re.compile(r" (?:because|so that|before|after|until|instead of|without|for the|with the) ")
_VERB = re.compile(
    r"(?P<start>[^,(\"“`]*? (?:is|are|must|should|were))(?P<not> not| never)?"
    r"(?= (?!only|also)[a-z])"
)
_NUMBER = re.compile(rf"(?<![^\s#$€£{UNSPACED}])\d{{1,3}}(?![\dA-Za-z_+/:–-]|[.,]\d)")
_BOUND = re.compile(r"(?:than|least|most|over|under|above|below|up to|within|max|min|[<>≤≥])\W*$")
_NAME = re.compile(r"(?<![\w-])(\w+) (?=([^\W\d_]{3,})(?![\w'’/-]|\.\w| [A-Z]))")
_WORD = re.compile(
    rf"[\u4e00-\u9fff]{{2,4}}|[\u30a1-\u30fc]{{3,}}|(?<!\S)[^\s\d!-@_`{UNSPACED}]{{5,}}(?=[ ,]|$)"
)

_Keys = frozenset[str]
_Span = tuple[int, int]


class Check(NamedTuple):
    """A claim, and whether the text carries it."""

    claim: Passage
    carried: bool


def make_checks(text: Text, count: int, seed: str) -> list[Check]:
    """Return up to `count` checks on a text: fewer where it is too small to make safe ones.

    Carried and uncarried ones take turns, and the seed says which kind is first. The caller
    mixes them in. A smaller count gives the start of a larger one's list.
    """
    if count <= 0:
        return []
    maker = _Maker(text, seed)
    carried = shuffled((True, False), seed, "check/first")[0]
    checks: list[Check] = []
    unused = list(maker.order)
    for _ in range(2 * count):
        tried = product((False, True), unused[:_TRIES_A_CHECK])
        made = ((at, maker.claim(at, carried=carried, rough=rough)) for rough, at in tried)
        if found := next(((at, claim) for at, claim in made if claim), None):
            unused.remove(found[0])
            checks.append(Check(found[1], carried))
        if len(checks) == count:
            break
        carried = not carried
    return checks


def is_right(support: Support, *, carried: bool) -> bool:
    """Tell whether a verdict passes a check. A changed claim may fail in any way."""
    return support != "unscored" and (support == "present") == carried


class _Maker:
    """Retells and changes the sentences of one text."""

    def __init__(self, text: Text, seed: str) -> None:
        self._text, self._seed = text, seed
        headings = {part for passage in text.passages for part in passage.context.split(" > ")}
        self._sentences = {
            at: passage.text.rstrip(_STOPS)
            for at, passage in enumerate(text.passages)
            if passage.text not in headings and _is_sentence(passage)
        }
        self.order = shuffled(self._sentences, seed, "check/order")
        self._said = {wording(passage.text) for passage in text.passages}
        self._words = Counter(re.findall(r"\w+", " ".join(self._sentences.values())))

    def claim(self, at: int, *, carried: bool, rough: bool) -> Passage | None:
        """Make a claim from one passage, if a safe one can be. A rough change may read oddly."""
        passage = self._text.passages[at]
        reworded = _reworded(self._sentences[at], self._lowered)
        retold = self._joined(at) if reworded == self._sentences[at] else reworded
        words = retold if carried or not retold else self._changed(retold, at, rough=rough)
        if not words or wording(words) in self._said:
            return None
        return passage.replace(text=words + passage.text[len(self._sentences[at]) :])

    def _joined(self, at: int) -> str | None:
        """Join a sentence to the next, if that is under the same heading and speaker."""
        if at + 1 not in self._sentences:
            return None
        one, other = self._text.passages[at : at + 2]
        first, second = self._sentences[at], self._sentences[at + 1]
        if (one.context, one.speaker) != (other.context, other.speaker) or first == second:
            return None
        if ";" in first + second:
            return None
        joint = "；" if re.search(f"[{UNSPACED}]$", first) else "; "
        joined = first + joint + self._lowered(second)
        return joined if len(joined) <= _MOST_CHARACTERS else None

    def _lowered(self, sentence: str) -> str:
        """Drop the opening capital, if the text shows the first word to be no name."""
        first = sentence.partition(" ")[0]
        is_common = first.istitle() and first != "I" and first.lower() in self._words
        return sentence[0].lower() + sentence[1:] if is_common else sentence

    def _changed(self, sentence: str, at: int, *, rough: bool) -> str | None:
        """Change up to two things, to something that no passage on the same subject holds."""
        own, parts = keys(sentence), [keys(part) for part in re.split("; |；", sentence)]
        near = (
            position
            for position, theirs in enumerate(index_of(self._text).keys)
            if any(len(part & theirs) >= _RELATED * len(part) for part in parts)
        )
        related = [self._text.passages[each] for each in (at, *near)]
        held = own.union(*(keys(f"{p.context}. {p.speaker or ''}. {p.text}") for p in related))
        start = self.order.index(at)
        lending = (*self.order[start + 1 :], *self.order[:start])[:_TRIES_A_CHECK]
        others = [self._sentences[each] for each in lending]
        ways = shuffled((_other_number, self._other_name, _other_ending), self._seed, f"check/{at}")
        changes = 0
        for way in (self._other_word,) * _CHANGES if rough else ways:
            for changed in islice(way(sentence, others, held), _TRIES_A_CHANGE):
                gained = keys(changed) - keys(sentence)
                if gained and gained.isdisjoint(held) and changes < _CHANGES:
                    sentence, changes = changed, changes + 1
                    break
        return sentence if changes else self._denied(sentence, at)

    def _denied(self, sentence: str, at: int) -> str | None:
        """Negate an English sentence, or drop its negation, if no other passage says much of it."""
        index = index_of(self._text)
        for part in sentence.split("; "):
            near = index.nearest(keys(part), 3)
            if any(each.recall >= _ECHO and each.position not in (at, at + 1) for each in near):
                return None
        verb = _VERB.match(sentence)
        negations = re.findall(rf"\b(?:{NEGATION})\b", sentence.lower())
        if not verb or len(negations) > bool(verb["not"]):
            return None
        return verb["start"] + ("" if verb["not"] else " not") + sentence[verb.end() :]

    def _other_name(self, sentence: str, others: Sequence[str], held: _Keys) -> Iterator[str]:
        """Replace a name by a name, or code by code."""

        def names(text: str) -> list[_Span]:
            return [
                each.span(2)
                for each in _NAME.finditer(text)
                if each[1].islower() and each[2].istitle() and each[2].lower() not in self._words
            ]

        def code(text: str) -> list[_Span]:
            return [each.span() for each in re.finditer(CODE_SPAN, text)]

        yield from _swapped(sentence, others, held, names)
        yield from _swapped(sentence, others, held, code)

    def _other_word(self, sentence: str, others: Sequence[str], held: _Keys) -> Iterator[str]:
        """Replace the rarest word: one that is rare is likely to carry meaning."""

        def by_rarity(text: str) -> list[_Span]:
            found = _WORD.finditer(text, 1)
            ranked = sorted(found, key=lambda each: (self._words[each[0]], -len(each[0])))
            return [each.span() for each in ranked[:3]]

        return _swapped(sentence, others, held, by_rarity)


def _is_sentence(passage: Passage) -> bool:
    """Tell whether a passage asserts something, in words that can be changed and still be read."""
    text = passage.text
    prose = re.sub(CODE_SPAN, "", text)
    letters = sum(map(str.isalpha, prose)) + len(re.findall(f"[{UNSPACED}]", text))
    marks = len(re.findall(r"[\d!-@\[-`{-~]", text))
    return (
        passage.speaker != "tool"
        and letters >= _FEWEST_LETTERS
        and (text.count(" ") >= 3 or not text.isascii())
        and len(text) <= _MOST_CHARACTERS
        and marks <= (1 - _LETTER_SHARE) * len(text)
        and not re.search(r"[?？؟\n|{}]|&&|^[#\[(]|[:：,;]$|\[redacted", text, re.IGNORECASE)
    )


def _reworded(sentence: str, lowered: Callable[[str], str]) -> str:
    """Put an English sentence in other words, as far as that is safe without understanding it."""
    if turned := _LEADING.fullmatch(sentence):
        main = turned[3].removeprefix("then ")
        sentence = f"{main[0].upper()}{main[1:]} {turned[1].lower()} {turned[2]}"
    elif turned := _TRAILING.fullmatch(sentence):
        sentence = f"{turned[2].title()} {turned[3]}, {lowered(turned[1])}"
    if re.search(r"[`\"“]|(?<!\w)'", sentence):
        return sentence
    return _REWORDABLE.sub(lambda found: _SAME[found[0]], sentence)


def _other_number(sentence: str, _others: Sequence[str], _held: _Keys) -> Iterator[str]:
    """Replace a count by one too far off to be a rounding. A looser bound would still be true."""
    for found in _NUMBER.finditer(sentence):
        before, after = sentence[: found.start()].lower(), sentence[found.end() :]
        if not (_BOUND.search(before) or is_limit(before, after)):
            value, zero = int(found[0]), ord(found[0][0]) - int(found[0][0])
            for other in (value + 7, value + 5) if value < 12 else (value // 2, value // 3):
                digits = "".join(chr(zero + int(digit)) for digit in str(other))
                yield sentence[: found.start()] + digits + sentence[found.end() :]


def _other_ending(sentence: str, others: Sequence[str], _held: _Keys) -> Iterator[str]:
    """Give an English sentence the reason, time or object of another."""
    if joint := _JOINT.search(sentence):
        for other in others:
            ending = other.partition(joint[0])[2]
            if len(keys(ending)) >= 2 and not re.search(r"[()\"`]", sentence + ending):
                yield sentence[: joint.end()] + ending


def _swapped(
    sentence: str, others: Sequence[str], held: _Keys, find: Callable[[str], list[_Span]]
) -> Iterator[str]:
    """Replace something that `find` finds by what it finds in another sentence.

    A word that ends alike comes first, since in most languages it then fits the grammar.
    """
    for start, end in [span for span in find(sentence) if keys(sentence[slice(*span)]) <= held][:1]:
        own = sentence[start:end]
        lent = (other[slice(*span)] for other in others for span in find(other))
        fitting = [word for word in lent if keys(word).isdisjoint(held)]
        fitting.sort(key=lambda word: (word.istitle() != own.istitle(), word[-2:] != own[-2:]))
        for word in fitting:
            yield sentence[:start] + word + sentence[end:]
