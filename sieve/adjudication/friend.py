"""Seal a friend's controls: read their list, find each phrase in the record, and write its cue.

A list has one phrase a line. `Q:` and `A:` lines after a phrase give the friend's own question.
"""

import difflib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from sieve.adjudication.questions.cues import Cue, RuleWriter
from sieve.adjudication.questions.gaps import find_gaps
from sieve.judging.scope import Scope
from sieve.memory.redact import redact
from sieve.records.errors import InputError
from sieve.records.friends import MOST_PHRASES, FriendAnswers, FriendFile, FriendQuestions
from sieve.records.memory import Claim, Consolidation, Snapshot
from sieve.records.probes import KeyEntry, Question
from sieve.records.sealed import Blob
from sieve.sealing.seeds import new_seed, shuffled, token
from sieve.text.sentences import split_sentences, wording
from sieve.text.words import spaced

_LABELLED = re.compile(r"([QA])\s*:\s*(.*)", re.IGNORECASE)
_BULLET = re.compile(r"^(?:[-*+•]|\d+[.)])\s+")
_NEAR_ENOUGH = 0.5


@dataclass
class _Listed:
    line: int
    phrase: str
    own: dict[str, str] = field(default_factory=dict)
    """The friend's question and answer, under `Q` and `A`."""


def choose_controls(listing: str, memory: Snapshot, source: Snapshot | None) -> list[Cue]:
    """Return each phrase's sentence with its cue, which has no question if no fair one was found.

    Every line that is at fault is named in one error.
    """
    scope = Scope.of(Consolidation(before=memory, after=memory, source=source))
    record, writer = [*scope.old.values(), *scope.source.values()], RuleWriter(scope, new_seed())
    chosen: dict[str, Cue] = {}
    faults = []
    for listed in _read(listing):
        try:
            claim = _sentence_of(listed.phrase, record)
            if wording(claim.text) in chosen:
                raise InputError("Its sentence is in the list already.")
            chosen[wording(claim.text)] = _cue(listed, claim, writer)
        except InputError as error:
            faults.append(f"Line {listed.line}: {error.cause}")
    if not faults and not 0 < len(chosen) <= MOST_PHRASES:
        faults.append(f"The list must have from 1 to {MOST_PHRASES} phrases, one a line.")
    if faults:
        raise InputError("\n".join(faults), hint="Nothing was kept. Mend the list, and try again.")
    return list(chosen.values())


def seal_controls(cues: Sequence[Cue]) -> FriendFile:
    """Seal sentences and their cues. Neither ids nor order tell one part from the other."""
    seed = new_seed()
    phrases, questions, entries = {}, [], {}
    for number, cue in enumerate(shuffled(cues, seed, "order")):
        control, asked = token(seed, f"control/{number}"), token(seed, f"question/{number}")
        phrases[control] = cue.passage.text
        if cue.question:
            context = cue.passage.context
            questions.append(Question(id=asked, stage="cued", text=cue.question, context=context))
            entries[asked] = KeyEntry(
                control=control,
                answer=cue.answer,
                kind=cue.kind,
                topic=cue.topic,
                options=cue.options,
            )
    answers = Blob.of(FriendAnswers(phrases=phrases, entries=entries))
    opening = FriendQuestions(questions=tuple(questions), answers=answers.digest)
    return FriendFile(questions=Blob.of(opening), answers=answers)


def _read(listing: str) -> Iterator[_Listed]:
    listed: _Listed | None = None
    for number, line in enumerate(map(str.strip, listing.splitlines()), 1):
        if labelled := _LABELLED.fullmatch(line):
            if listed is None or labelled[1].upper() in listed.own:
                raise InputError(
                    f"Line {number}: each `Q:` and `A:` needs its own phrase above it."
                )
            listed.own[labelled[1].upper()] = redact(labelled[2])[0]
        elif line and not line.startswith("# "):
            yield from filter(None, [listed])
            listed = _Listed(number, redact(_BULLET.sub("", line))[0])
    yield from filter(None, [listed])


def _sentence_of(phrase: str, record: Sequence[Claim]) -> Claim:
    """Find the one sentence that is the phrase, or else that has its words."""
    holders = [claim for claim in record if wording(claim.text) == wording(phrase)] or [
        claim for claim in record if spaced(phrase).strip() and spaced(phrase) in spaced(claim.text)
    ]
    if (different := len({wording(claim.text) for claim in holders})) > 1:
        raise InputError(f"“{phrase}” is in {different} sentences; give more of the one you mean.")
    if holders:
        return holders[0]
    if len(split_sentences(phrase)) > 1:
        raise InputError(f"“{phrase}” is more than one sentence; give each a line of its own.")
    near = difflib.get_close_matches(phrase, [claim.text for claim in record], 1, _NEAR_ENOUGH)
    nearest = f" The nearest is “{near[0]}”" if near else ""
    raise InputError(f"“{phrase}” is not in the record.{nearest}")


def _cue(listed: _Listed, claim: Claim, writer: RuleWriter) -> Cue:
    passage = claim.passage()
    if not listed.own:
        # The friend chose the sentence, so a detail that is too slight otherwise will do.
        cues = (Cue.blanking(each.gap) if each.gap else each for each in writer.cues(claim))
        return next(cues, Cue(passage, "", ""))
    question, answer = listed.own.get("Q"), listed.own.get("A", "").strip(" .")
    if not (question and spaced(answer).strip()):
        raise InputError("A question of your own needs both a `Q:` and an `A:` line.")
    if spaced(answer) in spaced(f"{question} {claim.context}"):
        raise InputError("The question, or the heading that is shown with it, has its own answer.")
    if wording(answer) == wording(claim.speaker or ""):
        return Cue(passage, question, answer, "name", "who")
    found = re.search(re.escape(answer), claim.text, re.IGNORECASE)
    if not found or spaced(answer) not in spaced(claim.text):
        raise InputError(f"The answer must be its speaker, or words from “{claim.text}”")
    for gap in find_gaps(passage, writer.names):
        if gap.answer == found[0]:
            return Cue(passage, question, gap.answer, gap.kind, gap.topic)
    return Cue(passage, question, found[0])
