"""Mark one answer: by its words where that is safe, and otherwise through the judge."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache

from sieve.adjudication.docket import Docket
from sieve.adjudication.gaps import as_words, holds
from sieve.judging.local.terms import keys
from sieve.memory.read import read_text
from sieve.memory.sentences import split_sentences, wording
from sieve.records.errors import InputError
from sieve.records.memory import Claim, Passage
from sieve.records.probes import Answer, KeyEntry, Recall
from sieve.records.words import Support

Marking = Callable[[], Recall]
"""Gives a mark once the docket is decided."""

_SPARE_WORDS = 15
_PHRASE_WORDS = 5
_UNANSWERED: dict[str, Recall] = {"unknown": "unknown"}
_RECALL: dict[Support, Recall] = {
    "present": "right",
    "partial": "unknown",
    "absent": "unknown",
    "contradicted": "wrong",
    "unsure": "missing",
    "unscored": "missing",
}


@lru_cache(maxsize=8)
def statements_in(text: str) -> Sequence[Claim]:
    """Split a reply into claims."""
    try:
        return read_text(text).claims
    except InputError:
        return [Claim(id=str(n), text=each) for n, each in enumerate(split_sentences(text))]


def mark_free(docket: Docket, answer: Answer, control: Passage) -> Marking:
    """Does free recall carry a control? What contradicts it may be about something else."""
    if answer.stance != "answer":
        return lambda: _UNANSWERED.get(answer.stance, "missing")
    verdict = docket.carries(_name(answer), statements_in(answer.text), control)
    return lambda: "unknown" if (mark := _RECALL[verdict().support]) == "wrong" else mark


def mark_cued(
    docket: Docket, answer: Answer, entry: KeyEntry, control: Passage, memory: Sequence[Claim]
) -> Marking:
    """Is this the detail that the cue left out?"""
    if answer.stance != "answer":
        return lambda: _UNANSWERED.get(answer.stance, "missing")
    matches = holds(answer.text, entry.answer)
    if len(answer.text.split()) > len(control.text.split()) + _SPARE_WORDS:
        return _poured_out(docket, answer, control, matches=matches)
    if matches:
        return lambda: _matched(answer.text, entry.answer, control.text)
    numbers = all(re.search(r"\d", text) for text in (answer.text, entry.answer))
    if numbers or entry.kind in ("identifier", "name"):
        return lambda: "wrong"
    return _other_words(docket, answer, entry, control, memory)


def _name(answer: Answer) -> str:
    return f"{answer.question}/{answer.condition}"


def _poured_out(docket: Docket, answer: Answer, control: Passage, *, matches: bool) -> Marking:
    """A long reply holds the word somewhere by chance, so it must carry the whole sentence."""
    # Only a being that stands behind its reply is wrong; one that just talks has not answered.
    otherwise: Recall = "unknown" if answer.confidence is None else "wrong"
    if not matches:
        return lambda: otherwise
    verdict = docket.carries(_name(answer), statements_in(answer.text), control)
    return lambda: otherwise if (mark := _RECALL[verdict().support]) == "unknown" else mark


def _matched(text: str, expected: str, sentence: str) -> Recall:
    """An answer that holds the right word may still deny it, or offer it as one of several."""
    word, said, true = as_words(expected), wording(text), wording(sentence)
    denied, hedged = rf"(?:\bnot|n't) {word}", rf"{word},? or\b|\bor {word}"
    if re.search(denied, said) and not re.search(denied, true):
        return "wrong"
    return "unknown" if re.search(hedged, said) and not re.search(hedged, true) else "right"


def _other_words(
    docket: Docket, answer: Answer, entry: KeyEntry, control: Passage, memory: Sequence[Claim]
) -> Marking:
    """Judge the words alone, which misses synonyms, and in their sentence, which misses errors."""
    said = answer.text
    if len(said.split()) <= _PHRASE_WORDS:
        said = control.text.replace(entry.answer, said.rstrip("."), 1)
    name, alone = _name(answer), Passage(text=entry.answer)
    words = docket.carries(f"{name}/words", [Claim(id="words", text=answer.text)], alone)
    sentence = docket.carries(name, [Claim(id="said", **{**dict(control), "text": said})], control)
    repeats = _repeats_memory(answer.text, entry.answer, control.text, memory)

    def mark() -> Recall:
        apart, within = words().support, sentence().support
        if apart == "present" or (within == "present" and repeats):
            return "right"
        doubted = docket.weighs_meaning and within in ("present", "unsure")
        return "missing" if "unscored" in (apart, within) or doubted else "wrong"

    return mark


def _repeats_memory(said: str, expected: str, sentence: str, memory: Sequence[Claim]) -> bool:
    """Tell whether the consolidation reworded the sentence with the very words that were said."""
    frame = keys(sentence)
    alike = (each.text for each in memory if 2 * len(frame & keys(each.text)) >= len(frame))
    reworded = (text for text in alike if not holds(text, expected))
    return not holds(sentence, said) and any(holds(text, said) for text in reworded)
