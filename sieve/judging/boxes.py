"""Read ticked boxes, which a judge of meaning takes for the same words."""

import re

from sieve.judging.scope import Scope
from sieve.records.examination import ClaimRef, Examination, PlacedVerdict
from sieve.records.judging import NOT_ENGLISH, Assessment, Extra, Text
from sieve.records.memory import Claim
from sieve.text.search import WordIndex
from sieve.text.sentences import wording
from sieve.text.terms import keys
from sieve.text.words import NEGATION, clauses

_OPEN, _TICKED = "[ ]", "[x]"
_NOT_DONE = re.compile(
    rf"^\[ \]|\b(?:{NEGATION}|yet|still|cancell?ed|postponed|put off|wait(?:ing)?|pending|forgot)"
    r"\b(?! (?:\w+ )?(?:problem|issue|error|trouble|hitch))",
    re.IGNORECASE,
)
_ON_THE_SUBJECT = 0.2
_FEW = 12
"""In a source of more sentences, a passage must share half of a task's terms to speak of it."""
_DONE, _DENIED = Assessment(running=True, matters=0), Assessment(running=False, matters=0.9)


def with_ticked_boxes(scope: Scope, examination: Examination) -> Examination:
    """Replace the verdicts on each task that was ticked, unless the judge understood it.

    It has moved on, or else become too certain: where the source says that it is not done.
    """
    tasks = {_task(claim): claim for claim in scope.old.values() if claim.text.startswith(_OPEN)}
    pairs = [
        (was, now)
        for now in scope.new.values()
        if now.text.startswith(_TICKED) and (was := tasks.get(_task(now)))
        if was.id in examination.old and now.id in examination.new
        if not examination.new[now.id].assessment
        if examination.new[now.id].reason != NOT_ENGLISH
    ]
    source = list(scope.source.values()) if pairs else []
    index = WordIndex(Text(passages=tuple(claim.passage() for claim in source)))
    least = _ON_THE_SUBJECT if len(source) <= _FEW else 0.5
    old, new = dict(examination.old), dict(examination.new)
    for was, now in pairs:
        said = [source[n.position] for n in index.nearest(keys(_task(now)), 2) if n.recall >= least]
        denials = [ClaimRef(side="source", id=each.id) for each in said if _denies(each, now)]
        verdict = PlacedVerdict(support="contradicted", assessment=_DENIED if denials else _DONE)
        old[was.id] = verdict.replace(evidence=(ClaimRef(side="after", id=now.id),))
        new[now.id] = verdict.replace(
            evidence=(ClaimRef(side="before", id=was.id), *denials),
            extras=(Extra(words=_TICKED, kind="certainty"),) if denials else (),
        )
    return examination.replace(old=old, new=new)


def _task(claim: Claim) -> str:
    return wording(claim.text[len(_OPEN) :])


def _denies(said: Claim, task: Claim) -> bool:
    about = (clause for clause in clauses(said.text) if keys(clause) & keys(_task(task)))
    return any(map(_NOT_DONE.search, about)) and not _NOT_DONE.search(task.text)
