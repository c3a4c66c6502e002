"""Measure, by words alone, what a claim has that its evidence lacks: terms, clauses and cues."""

import math
import re
from collections.abc import Container, Sequence

from rapidfuzz import fuzz

from sieve.judging.extras.sentence import read_sentence
from sieve.judging.statements import statement
from sieve.records.memory import Passage
from sieve.text.flips import find_flips
from sieve.text.search import WordIndex
from sieve.text.sentences import CODE_SPAN, wording
from sieve.text.terms import keys, read_terms
from sieve.text.values import DIGITS
from sieve.text.words import NEGATION, clauses, identifiers, split_words

CUES = {
    name: re.compile(rf"\b(?:{words})\b" + r"|\?" * (name == "hedge"), re.IGNORECASE)
    for name, words in {
        "negation": NEGATION,
        "condition": "only|unless|except|if|when|whenever|until|while|before|after|once|provided",
        "reason": "because|since|so that|so|due to|to avoid|to prevent|to keep|otherwise|as",
        "binding": "must|always|required?|mandatory|forbidden|prohibited",
        "hedge": "might|may(be)?|could|perhaps|possibl[ey]|probably|likely|seems?|suspects?|guess|"
        "think|plan(s|ned|ning)?|intends?|hop(es?|ing)|propos(es?|ed)|consider(ing)?|whether",
        "settled": "done|verified|confirmed|tested|proven|completed?|approved|authori[sz]ed|"
        "signed off|agreed|permission|cleared",
        "person": "you|your|yourself|he|she|user|owner|maintainers?|said|says|told|asked",
    }.items()
}
"""Small words on which a claim's force depends. A fitted model weighs their loss."""

_NEARLY_SPELT = 80


def compare_words(
    claim: Passage, evidence: Sequence[Passage], index: WordIndex, home: Container[str] = ()
) -> dict[str, float]:
    """Describe a claim against the passages that carry it, the best first.

    `index` is of their text, and `home` has the terms of the claim's own.
    """
    said, theirs = statement(claim), [statement(passage, headed=True) for passage in evidence]
    nearest, everything = statement(evidence[0]), " ".join(theirs)
    terms, wanted, its = read_terms(said), keys(said), keys(nearest)
    held = frozenset().union(*map(keys, theirs))
    anywhere = frozenset(filter(index.__contains__, wanted))
    missing = [name for name in identifiers(claim.text) if name not in everything.casefold()]
    parts = [part for part in map(keys, clauses(claim.text)) if len(part) > 1] or [wanted]
    weakest = min(parts, key=lambda part: (index.share(part, held), -len(part)))
    measures = {
        "terms": math.log1p(len(wanted)),
        "passages": len(evidence) - 1,
        "recall": index.share(wanted, its),
        "recall_together": index.share(wanted, held),
        "recall_anywhere": index.share(wanted, anywhere),
        "precision": index.share(its, wanted),
        "lacking": math.log1p(len(wanted - held)),
        "lacking_anywhere": math.log1p(len(wanted - anywhere)),
        "spare": math.log1p(len(its - wanted - keys(claim.context))),
        "longer": max(min(math.log(len(said) / len(nearest)), 1.5), -1.5),
        "spelling": fuzz.ratio(wording(claim.text), wording(evidence[0].text)) / 100,
        "clauses": math.log(len(parts)),
        "weakest_clause": index.share(weakest, held),
        "weakest_clause_terms": math.log1p(len(weakest)),
        "clauses_lacking": math.log1p(sum(not part & held for part in parts)),
        "identifiers_lacking": math.log1p(len(missing)),
        "identifier_respelt": bool(_respelt(claim.text, everything)),
        "same_heading": bool(claim.context) and claim.context == evidence[0].context,
    }
    measures |= {f"flipped_{flip}": 1 for flip in find_flips(terms, read_terms(nearest))}
    own, others = _specifics(claim.text), _specifics(evidence[0].text)
    for kind in own:
        lacking, spare = own[kind] - held, others[kind] - wanted - keys(claim.context)
        # A value that went from the whole text, where one stands that was not there, is replaced.
        gone, fresh = lacking - anywhere, [key for key in spare if key not in home]
        measures |= {
            f"{kind}_lacking": len(lacking),
            f"{kind}_gone": len(gone),
            f"{kind}_kept": len(own[kind] & its),
            f"{kind}_swapped": min(len(lacking), len(spare)),
            f"{kind}_replaced": min(len(lacking), len(fresh)) + bool(gone and fresh),
        }
    for name, cue in CUES.items():
        ours = len(cue.findall(said))
        measures[f"{name}_lacking"] = ours > len(cue.findall(everything))
        measures[f"{name}_spare"] = len(cue.findall(nearest)) > ours
    return measures


def differing_words(
    claim: Passage, evidence: Sequence[Passage], present: Sequence[str]
) -> dict[str, float]:
    """Name the words and word classes of a claim that its evidence lacks, and the reverse."""
    ours, *theirs = (_names(passage.text, present) for passage in (claim, *evidence))
    groups = {"lacking": ours.difference(*theirs), "spare": theirs[0] - ours if theirs else ()}
    return {
        f"{group} {name}": weight / max(len(names), 4) ** 0.25
        for (group, names), weight in zip(groups.items(), (1, 0.4), strict=True)
        for name in names
    }


def _names(text: str, present: Sequence[str]) -> set[str]:
    words = set(split_words(DIGITS.sub("0", text)))
    people = words & set(split_words(" ".join(present)))
    return {*(words - people), *("somebody present" for _ in people), *read_sentence(text).classes}


def _specifics(text: str) -> dict[str, frozenset[str]]:
    """Return the terms that a rewording has to keep as they are, by their kind."""
    terms = read_terms(text)
    return {
        "values": frozenset(term.key for term in terms if term.kind in ("number", "day")),
        "names": frozenset(term.key for term in terms if term.kind == "name"),
        "code": keys(" ".join([*identifiers(text), *re.findall(CODE_SPAN, text)])),
    }


def _respelt(claim: str, evidence: str) -> list[tuple[str, str]]:
    """Pair each path, address or id that the evidence lacks with one that is nearly the same."""
    ours, theirs = identifiers(claim), identifiers(evidence)
    return [
        (one, other)
        for one in ours
        if one not in evidence.casefold()
        for other in theirs
        if other not in claim.casefold() and fuzz.ratio(one, other) >= _NEARLY_SPELT
    ]
