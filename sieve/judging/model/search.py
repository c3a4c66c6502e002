"""Choose what a model is shown of a text that is too long for it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from sieve.judging.language import is_english
from sieve.records.judging import Item, Text
from sieve.records.memory import Passage
from sieve.text.search import PerText, WordIndex, index_of
from sieve.text.sentences import UNSPACED
from sieve.text.terms import keys

_NEAREST = 5
_LINE = 40
"""The bytes that a line takes besides its words."""
_PIECE = re.compile(rf"(?=([{UNSPACED}]{{2}}|[^\W\d_{UNSPACED}]{{5}}))")
_KANA, _HAN = re.compile("[\u3040-\u30ff]"), re.compile(f"[{UNSPACED}]")
_LOOKED_AT = 400
_LEAST_SHARE = 0.1
_SAMPLE_CHARACTERS = 120


class _Language(NamedTuple):
    name: str
    sample: str


def size(passages: Iterable[Passage]) -> int:
    """Return the bytes that some passages take in a request."""
    return sum(len((p.text + p.context).encode(errors="replace")) + _LINE for p in passages)


def other_languages(item: Item) -> tuple[str, ...]:
    """Return a sentence in each language that much of the text is in, and the claim is not."""
    own = _language(item.claim.text)
    return tuple(each.sample for each in _languages(item.text) if each.name != own)


def searched(
    items: Sequence[Item], translations: dict[str, list[str]], room: int
) -> Iterator[tuple[list[Item], list[int]]]:
    """Group items so that the passages nearest to each, and their neighbours, fit in the room."""
    text, group, shown = items[0].text, list[Item](), set[int]()
    for item in items:
        wanted = _wanted(item, translations.get(item.id, []), room)
        if group and size(text.passages[at] for at in shown | wanted) > room:
            yield group, sorted(shown)
            group, shown = [], set()
        group.append(item)
        shown |= wanted
    yield group, sorted(shown)


def _wanted(item: Item, translations: list[str], room: int) -> set[int]:
    passages = item.text.passages
    found = [_nearest(words, item.text) for words in (item.claim.text, *translations)]
    near = [each[rank] for rank in range(_NEAREST) for each in found if rank < len(each)]
    best = near[: 2 * len(found)]
    beside = [at + step for at in best for step in (-1, 1) if 0 <= at + step < len(passages)]
    wanted = list(dict.fromkeys(near + beside))
    while len(wanted) > 1 and size(passages[at] for at in wanted) > room:
        wanted.pop()
    return set(wanted)


def _nearest(words: str, text: Text) -> list[int]:
    if is_english(words):
        return [each.position for each in index_of(text).nearest(keys(words), _NEAREST)]
    return [each.position for each in _by_pieces(text).nearest(_pieces(words), _NEAREST)]


def _pieces(text: str) -> frozenset[str]:
    """Add parts of words to the terms: no stemmer here knows compounds, or where a word ends."""
    return keys(text).union(_PIECE.findall(text.casefold()))


def _language(text: str) -> str:
    """Name a sentence's language, as far as that can be done without knowing it."""
    if is_english(text):
        return "English"
    return "Japanese" if _KANA.search(text) else "Chinese" if _HAN.search(text) else "other"


def _find_languages(text: Text) -> list[_Language]:
    looked_at = text.passages[:: len(text.passages) // _LOOKED_AT + 1]
    said: dict[str, list[str]] = {}
    for passage in looked_at:
        said.setdefault(_language(passage.text), []).append(passage.text)
    return [
        _Language(name, sorted(own, key=len)[len(own) * 3 // 4][:_SAMPLE_CHARACTERS])
        for name, own in sorted(said.items())
        if len(own) >= _LEAST_SHARE * len(looked_at)
    ]


_by_pieces = PerText(lambda text: WordIndex(text, _pieces))
_languages = PerText(_find_languages)
