"""Finds the word classes of `classes/*.toml` in a sentence.

A class is named for its file and key, as in `pathos.feeling`; those of `grammar.toml` go by the key
alone. Negations, numbers, months and weekdays come from `sieve.text`. A class lists phrases,
separated by commas. In a phrase:

    a/b     either word             @be   any word of that class in grammar.toml
    plan+   any regular form        _     up to three words of the same clause
    ^       a clause starts here    $     a clause ends here
"""

import tomllib
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from sieve.text.values import MONTH_NAMES, NUMBER_WORDS, SHORT_WEEKDAYS, WEEKDAYS
from sieve.text.words import BREAKS, NEGATIONS

_LONGEST_GAP = 3

Slot = frozenset[str] | None
"""The words that may stand at one place of a phrase; None for a gap."""


class _Phrase(NamedTuple):
    name: str
    slots: tuple[Slot, ...]
    opens: bool
    closes: bool


def find_classes(words: Sequence[str]) -> dict[str, list[range]]:
    """Return where each class occurs among some lower-case words, in order."""
    found = defaultdict(list)
    phrases = _phrases()
    for start, word in enumerate(words):
        for phrase in phrases.get(word, ()):
            if phrase.opens and start and words[start - 1] not in BREAKS:
                continue
            if end := _match(phrase.slots[1:], words, start + 1, closes=phrase.closes):
                found[phrase.name].append(range(start, end))
    return dict(found)


@cache
def members(name: str) -> frozenset[str]:
    """Return the single words of a class."""
    return frozenset().union(*(_slot(entry) for entry in _classes()[name] if " " not in entry))


def _match(slots: Sequence[Slot], words: Sequence[str], at: int, *, closes: bool) -> int | None:
    """Return where the slots end, if they fit the words from `at` on."""
    if not slots:
        return at if not closes or at == len(words) or words[at] in BREAKS else None
    if slots[0] is not None:
        fits = at < len(words) and words[at] in slots[0]
        return _match(slots[1:], words, at + 1, closes=closes) if fits else None
    for resume in range(at, at + _LONGEST_GAP + 1):
        if end := _match(slots[1:], words, resume, closes=closes):
            return end
        if resume == len(words) or words[resume] in BREAKS:
            break
    return None


@cache
def _classes() -> dict[str, list[str]]:
    classes = {
        "negation": sorted(NEGATIONS),
        "detail.number": [*NUMBER_WORDS, "twice", "thrice"],
        "detail.month": list(MONTH_NAMES),
        "detail.weekday": [*(f"{day}+" for day in WEEKDAYS), *SHORT_WEEKDAYS],
    }
    for file in sorted(files(__package__).joinpath("classes").iterdir(), key=str):
        prefix = "" if file.name == "grammar.toml" else file.name.removesuffix("toml")
        for key, entries in tomllib.loads(file.read_text(encoding="utf-8")).items():
            classes[prefix + key] = [entry.strip() for entry in entries.split(",")]
    return classes


@cache
def _phrases() -> dict[str, list[_Phrase]]:
    """Return every phrase under each word that can open it."""
    by_first = defaultdict(list)
    for name, entries in _classes().items():
        for entry in entries:
            parts = entry.strip("^$").split()
            slots = tuple(None if part == "_" else _slot(part) for part in parts)
            for word in slots[0] or ():
                by_first[word].append(_Phrase(name, slots, entry[0] == "^", entry[-1] == "$"))
    return dict(by_first)


def _slot(part: str) -> frozenset[str]:
    return frozenset().union(*map(_forms, part.split("/")))


def _forms(choice: str) -> frozenset[str]:
    """Return the words that a choice stands for. Forms that do not exist do no harm."""
    if choice.startswith("@"):
        return members(choice[1:])
    if not choice.endswith("+"):
        return frozenset([choice])
    word = choice[:-1]
    stems = [word[:-1]] if word.endswith("e") else [word, word + word[-1]]
    forms = [word, f"{word}s", *(stem + end for stem in stems for end in ("es", "ed", "ing"))]
    if word.endswith("y"):
        forms += [f"{word[:-1]}ies", f"{word[:-1]}ied"]
    return frozenset(forms)
