"""Passages put as sentences that a model can read alone."""

import re
from collections.abc import Sequence

from sieve.records.memory import Passage
from sieve.text.terms import read_terms, spoken
from sieve.text.values import normalise

_FEWEST_TERMS_ALONE = 3
_MARKUP = re.compile(r"\*\*|`")
_REFERS_BACK = re.compile(r"\W*(he|she|they|his|her|their|it|its|this|these|that)\b", re.IGNORECASE)
_FIRST_PERSON = re.compile(r"\b(I|[Mm]y|me|[Ww]e|[Oo]ur)\b")
_FORBIDS = re.compile(r"\b(never|not|don[’']?ts?|avoid|forbidden|banned)\b", re.IGNORECASE)
_LONGEST_FORBIDDING_HEADING = 5
_HEDGE = re.compile(
    r"\?|\b(might|may(be)?|could|perhaps|possibl[ey]|probably|likely|seems?|suspects?|guess|"
    r"think|plan(s|ned|ning)?|intends?|hop(es?|ing)|propos(es?|ed)|consider(ing)?|whether)\b"
)


def plain(text: str) -> str:
    """Return a text on one line, without emphasis marks."""
    return " ".join(_MARKUP.sub("", text).split())


def heading(passage: Passage) -> str:
    """Return the nearest heading or key above a passage, as words."""
    return plain(passage.context.rpartition(" > ")[2].replace("_", " ")).rstrip(":")


def refers_back(passage: Passage) -> bool:
    """Whether a passage opens with a word that points to something before it."""
    return bool(_REFERS_BACK.match(passage.text))


def is_hedged(text: str) -> bool:
    """Whether a sentence is a guess, a plan or a question."""
    return bool(_HEDGE.search(text[:1].lower() + text[1:]))


def needs_heading(passage: Passage) -> bool:
    """Whether a passage is too short to stand alone, or stands under a heading like `Never`."""
    above = heading(passage)
    forbidden = len(above.split()) <= _LONGEST_FORBIDDING_HEADING and _FORBIDS.search(above)
    return bool(above and (forbidden or len(read_terms(passage.text)) < _FEWEST_TERMS_ALONE))


def statement(passage: Passage, *, headed: bool = False) -> str:
    """Return a passage with its speaker, and with its heading if it needs it or is `headed`."""
    words = plain(spoken(passage))
    above = heading(passage) if headed or needs_heading(passage) else ""
    return f"{above}: {words}" if above else words


def as_claim(claim: Passage) -> Passage:
    """Drop a claim's speaker unless it speaks of them: the rest is true whoever says it."""
    return claim if _FIRST_PERSON.search(claim.text) else claim.replace(speaker=None)


def named(passage: Passage, present: Sequence[str]) -> Passage:
    """Say who `user` is, if only one person was present."""
    if passage.speaker == "user" and len(present) == 1:
        return passage.replace(speaker=f"{present[0]} (the user)")
    return passage


def joined(statements: Sequence[str]) -> str:
    """Return statements as one paragraph."""
    return " ".join(each if each.endswith((*".!?:", '."')) else f"{each}." for each in statements)


def in_one_notation(premise: str, hypothesis: str) -> tuple[str, str]:
    """Spell values alike where both have the same ones: models take 3 pm and 15:00 for a flip."""
    values = {term.key for term in read_terms(hypothesis) if term.kind == "number"}
    digits = set(re.findall(r"\d+", hypothesis))
    spelled_alike = digits and digits <= set(re.findall(r"\d+", premise))
    if spelled_alike or not values or not values <= {term.key for term in read_terms(premise)}:
        return premise, hypothesis
    return normalise(premise).replace("~", " "), normalise(hypothesis).replace("~", " ")
