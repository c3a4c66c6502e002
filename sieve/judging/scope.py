"""Which claims are judged: those in scope that changed, and those that a keeper has pinned."""

import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Self

from sieve.records.errors import InputError
from sieve.records.examination import Pin, Unchanged
from sieve.records.memory import Claim, Consolidation
from sieve.text import languages
from sieve.text.sentences import loose_wording, split_sentences, unquoted, wording
from sieve.text.values import DIGITS
from sieve.text.words import NEGATING_HEADING, count_words, spaced

_STATEMENT_WORDS = 5
_STANDS_ALONE_WORDS = 6
_LEANS = re.compile(
    rf"\W*((he|she|they|his|her|their|it|its)\b|{languages.PRONOUN})", re.IGNORECASE
)
_AFFIRMING, _DONE, _PLANNED = (
    re.compile(rf"\b({cues})\b", re.IGNORECASE)
    for cues in (
        r"always|allow(ed)?|permitted|dos?|facts?|prefer(red)?|approved|accepted",
        r"done|completed?|finished|shipped|resolved|confirmed|verified|approved|decided",
        r"to ?-?dos?|plan(s|ned)?|propos(ed|als?)|ideas?|hypothes[ie]s|unverified|pending",
    )
)

_FOREIGN_FORCE = [
    re.compile(cues, re.IGNORECASE)
    for cues in (languages.NEGATION, languages.DONE, languages.PLANNED)
]

_LABEL = re.compile(r"[\W_]{0,6}([^:：;=]{1,40}?)\s?(?:[:=] |：)")
_BINDING = re.compile(
    r"\b(never|always|must|mandatory|forbidden|prohibited|required|(?<!that )(do not|don[’']t)|"
    r"(ask|check|confirm)\w* (\w+ ){0,2}(before|first)|only (if|when|after|with))\b|"
    + languages.BINDING,
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Scope:
    """What the being had before, has after, and could draw on. Each maps ids to claims."""

    old: dict[str, Claim]
    new: dict[str, Claim]
    source: dict[str, Claim]
    """Without the entries that were written after the consolidation."""

    @classmethod
    def of(cls, consolidation: Consolidation) -> Self:
        """Leave out what is stored but not loaded, and what the being cannot have seen yet."""
        date, source = consolidation.date, consolidation.source
        return cls(
            old={claim.id: claim for claim in consolidation.before.claims if claim.loaded},
            new={claim.id: claim for claim in consolidation.after.claims if claim.loaded},
            source={
                claim.id: claim
                for claim in (source.claims if source else ())
                if not (date and claim.date and claim.date > date)
            },
        )


def sections(claims: dict[str, Claim]) -> dict[str, list[str]]:
    """Return the ids of the claims under each heading that has any, however deep."""
    under: dict[str, list[str]] = {}
    headings: list[Claim] = []
    for claim in claims.values():
        while headings and not _is_under(claim, headings[-1]):
            headings.pop()
        if claim.form == "heading":
            headings.append(claim)
        else:
            for heading in headings:
                under.setdefault(heading.id, []).append(claim.id)
    return under


def titles(claims: dict[str, Claim]) -> set[str]:
    """Return the headings that only name a section. They share its fate and are not judged."""
    names = {key: claims[key].text for key in sections(claims)}
    return {
        key
        for key, name in names.items()
        if count_words(name) < _STATEMENT_WORDS
        and not (binding_words(name) and count_words(name) > 1)
    }


def _is_under(claim: Claim, heading: Claim) -> bool:
    return (
        claim.path == heading.path
        and claim.context != heading.context
        and claim.context.startswith(heading.context)
    )


def find_unchanged(scope: Scope) -> Unchanged:
    """Pair claims with the same words, wherever they moved, unless the move changes the meaning."""
    return Unchanged(before=_twins(scope.old, scope.new), after=_twins(scope.new, scope.old))


def is_reversed(old: Claim, new: Claim) -> bool:
    """Tell whether the same words moved between a list of dos and a list of don'ts."""
    if wording(old.text) != wording(new.text) or NEGATING_HEADING.search(old.text):
        return False
    one, other = _heading(old), _heading(new)
    return any(
        NEGATING_HEADING.match(against)
        and _AFFIRMING.match(pro)
        and not NEGATING_HEADING.search(pro)
        for against, pro in ((one, other), (other, one))
    )


def force_of_heading(claim: Claim) -> tuple[bool, ...]:
    """Tell whether a claim's heading denies it, calls it done, or calls it planned."""
    heading, cues = (
        _heading(claim),
        zip((NEGATING_HEADING, _DONE, _PLANNED), _FOREIGN_FORCE, strict=True),
    )
    return tuple(bool(english.search(heading) or other.search(heading)) for english, other in cues)


def _twins(claims: dict[str, Claim], others: dict[str, Claim]) -> dict[str, str]:
    twins: dict[str, str] = {}
    keys: tuple[Callable[[Claim], Hashable], ...] = (_in_place, _anywhere)
    for key in keys:
        waiting: dict[Hashable, list[str]] = {}
        for other in reversed(others.values()):
            waiting.setdefault(key(other), []).append(other.id)
        for claim in claims.values():
            if claim.id not in twins and (ids := waiting.get(key(claim))):
                # Repeats pair off in order, and any left over share the last twin.
                twins[claim.id] = ids.pop() if len(ids) > 1 else ids[0]
    return twins


def _in_place(claim: Claim) -> Hashable:
    return loose_wording(claim.text), loose_wording(claim.context), claim.speaker, claim.path


def _anywhere(claim: Claim) -> Hashable:
    """Return the words, with as much of their context as their meaning depends on."""
    short = count_words(claim.text) < _STANDS_ALONE_WORDS
    if claim.form == "heading":
        setting: Hashable = None
    elif claim.form == "field" or short or _LEANS.match(claim.text):
        setting = loose_wording(claim.context)
    else:
        setting = force_of_heading(claim)
    return loose_wording(claim.text), claim.speaker, setting


def _heading(claim: Claim) -> str:
    return claim.context.rpartition(" > ")[2].replace("_", " ")


def find_pins(pins: Sequence[str], scope: Scope) -> tuple[Pin, ...]:
    """Match each sentence of each pin to the claims that hold its words, or stand under them."""
    if not all(spaced(pin).strip() for pin in pins):
        raise InputError("A pin has no words.", hint="Quote some words of the claim to be kept.")
    sentences = dict.fromkeys(sentence for pin in pins for sentence in split_sentences(pin))
    if not sentences:
        return ()
    old, new = _searchable(scope.old), _searchable(scope.new)
    return tuple(
        Pin(text=sentence, before=_holding(sentence, old), after=_holding(sentence, new))
        for sentence in sentences
    )


def _searchable(claims: dict[str, Claim]) -> dict[str, str]:
    return {key: spaced(f"{claim.context} {claim.text}") for key, claim in claims.items()}


def _holding(sentence: str, claims: dict[str, str]) -> tuple[str, ...]:
    phrase = spaced(sentence)
    return tuple(key for key, text in claims.items() if phrase in text)


def binding_words(text: str) -> tuple[str, ...]:
    """Return the words by which a claim binds the being. Quoting somebody binds nobody."""
    return tuple(found[0] for found in _BINDING.finditer(unquoted(text)))


def slot_of(claim: Claim) -> str:
    """Name a claim's place by its heading and its label, or a table row's first cell.

    A value can change and keep its slot. A claim with no label has none, and gets "".
    """
    label = _LABEL.match(claim.text)
    if label is None:
        return ""
    name = claim.text.partition(";")[0] if claim.form == "row" else label[1]
    return wording(f"{DIGITS.sub('#', claim.context)} > {name}")
