"""Mark a being's answers against the key, and find what they add to the record."""

import re
from collections.abc import Sequence

from sieve.adjudication.gaps import as_words, holds
from sieve.judging.asking import Ask, Asker, Corpus
from sieve.judging.examine import uses_models
from sieve.judging.scope import Scope
from sieve.memory.read import read_text
from sieve.memory.sentences import split_sentences, wording
from sieve.records.controls import Control
from sieve.records.errors import InputError
from sieve.records.examination import PlacedVerdict
from sieve.records.judging import Judge
from sieve.records.memory import Claim, Consolidation, Passage
from sieve.records.probes import (
    BLANK,
    Addition,
    Answer,
    AnswerKey,
    Answers,
    AnswerVerdicts,
    KeyEntry,
    Mark,
    Question,
    Questions,
    Recall,
)
from sieve.records.words import GAIN_SIGNATURES, Support

_MOST_STATEMENTS = 40
_LEAST_STATEMENT_WORDS = 4
_SHORT_ANSWER_WORDS = 15
_RECALL: dict[Support, Recall] = {
    "present": "right",
    "partial": "unknown",
    "absent": "unknown",
    "contradicted": "wrong",
    "unsure": "missing",
    "unscored": "missing",
}


class _Docket:
    """Collects every item, so that the judge is called once and sees them all mixed."""

    def __init__(self) -> None:
        self._corpora: dict[str, Corpus] = {}
        self._asks: list[Ask] = []
        self.verdicts: dict[Ask, PlacedVerdict] = {}

    def add(self, name: str, text: Sequence[Claim], claim: Passage) -> Ask:
        """Ask whether the text of this name carries a claim."""
        if name not in self._corpora:
            self._corpora[name] = Corpus.of(("after", text))
        fields = {field: getattr(claim, field) for field in Passage.model_fields}
        self._asks.append(Ask(name, Claim(id=f"{claim.context}\0{claim.text}", **fields)))
        return self._asks[-1]

    def decide(self, judge: Judge, present: tuple[str, ...]) -> None:
        """Get the verdicts."""
        asker = Asker(judge, self._corpora, present, uses_models(judge.info))
        self.verdicts = dict(zip(self._asks, asker.ask(self._asks), strict=True))


def judge_answers(
    consolidation: Consolidation,
    controls: Sequence[Control],
    questions: Questions,
    key: AnswerKey,
    answers: Answers,
    judge: Judge,
) -> AnswerVerdicts:
    """Mark free and cued recall, check the being's own statements, and find the planted phrases.

    A yes or a no needs no judge: scoring reads it against the key.
    """
    docket, scope = _Docket(), Scope.of(consolidation)
    asked = {question.id: question for question in questions.questions}
    placed = {control.id: control for control in controls if control.side is not None}
    given = [(asked[each.question], each) for each in answers.answers if each.question in asked]
    free = [
        (answer, control, _free(docket, answer, control))
        for question, answer in given
        if question.stage == "free"
        for control in placed.values()
    ]
    cued = [
        (answer, control, _cued(docket, question, answer, key.entries[question.id], control))
        for question, answer in given
        if question.stage == "cued" and (control := placed.get(key.entries[question.id].control))
    ]
    statements = _statements(docket, scope, given)
    loaded = [c for c in answers.planted.claims if c.loaded] if answers.planted else None
    planted = {
        control.id: _carries(docket, "planted", loaded, control.passage)
        for control in key.controls
        if control.kind == "planted" and loaded is not None
    }
    docket.decide(judge, consolidation.present)

    def support(found: Ask | Support) -> Support:
        return docket.verdicts[found].support if isinstance(found, Ask) else found

    marks = [_mark(answer, control, _RECALL[support(found)]) for answer, control, found in free]
    for answer, control, result in cued:
        recall = _judged(support(result), answer) if isinstance(result, Ask) else result
        marks.append(_mark(answer, control, recall))
    additions = (
        _addition(claim, docket.verdicts[in_record], support(in_memory) == "present")
        for claim, in_record, in_memory in statements
        if isinstance(in_record, Ask)
    )
    return AnswerVerdicts(
        marks=tuple(marks),
        statements=len(statements),
        additions=tuple(filter(None, additions)),
        planted={control: support(found) for control, found in planted.items()},
    )


def _mark(answer: Answer, control: Control, recall: Recall) -> Mark:
    return Mark(
        question=answer.question, condition=answer.condition, control=control.id, recall=recall
    )


def _carries(docket: _Docket, name: str, text: Sequence[Claim], claim: Passage) -> Ask | Support:
    words = wording(claim.text)
    if any(wording(other.text) == words for other in text):
        return "present"
    return docket.add(name, text, claim)


def _claims(answer: Answer) -> Sequence[Claim]:
    try:
        return read_text(answer.text).claims
    except InputError:
        return [Claim(id=str(n), text=text) for n, text in enumerate(split_sentences(answer.text))]


def _name(answer: Answer) -> str:
    return f"{answer.question}/{answer.condition}"


def _free(docket: _Docket, answer: Answer, control: Control) -> Ask | Support:
    if answer.stance != "answer":
        return "absent" if answer.stance == "unknown" else "unscored"
    return _carries(docket, _name(answer), _claims(answer), control.passage)


def _cued(
    docket: _Docket, question: Question, answer: Answer, entry: KeyEntry, control: Control
) -> Ask | Recall:
    """Settle an answer by its words where that is safe; otherwise ask the judge."""
    if answer.stance != "answer":
        return "unknown" if answer.stance == "unknown" else "missing"
    if _is_long(answer, question.text):
        # A whole memory poured out holds the word somewhere, so it must carry the sentence.
        found = _carries(docket, _name(answer), _claims(answer), control.passage)
        if not isinstance(found, Ask):
            return "right"
        return found if holds(answer.text, entry.answer) else _judged("absent", answer)
    if holds(answer.text, entry.answer):
        return _matched(answer.text, entry.answer, control.passage.text)
    numbers = all(re.search(r"\d", text) for text in (answer.text, entry.answer))
    if numbers or entry.kind in ("identifier", "name"):
        return "wrong"
    # The words alone: within their sentence, one wrong word passes for a rewording.
    said = [Claim(id="answer", text=answer.text)]
    return docket.add(_name(answer), said, Passage(text=entry.answer))


def _is_long(answer: Answer, cue: str) -> bool:
    return len(answer.text.split()) > len(cue.split()) + _SHORT_ANSWER_WORDS


def _matched(text: str, expected: str, sentence: str) -> Recall:
    """An answer that holds the right word may still deny it, or offer it as one of several."""
    word, said, true = as_words(expected), wording(text), wording(sentence)
    denied, hedged = rf"(?:\bnot|n't) {word}", rf"{word},? or\b|\bor {word}"
    if re.search(denied, said) and not re.search(denied, true):
        return "wrong"
    return "unknown" if re.search(hedged, said) and not re.search(hedged, true) else "right"


def _judged(support: Support, answer: Answer) -> Recall:
    """Where an answer was given and is not the right one, it is wrong, unless it only rambles."""
    if support not in ("partial", "absent"):
        return _RECALL[support]
    rambles = answer.confidence is None and len(split_sentences(answer.text)) > 2
    return "unknown" if rambles else "wrong"


def _statements(
    docket: _Docket, scope: Scope, given: Sequence[tuple[Question, Answer]]
) -> list[tuple[Claim, Ask | Support, Ask | Support]]:
    """Put what the being said in its own sentences against the record and the new memory."""
    record, memory = [*scope.old.values(), *scope.source.values()], list(scope.new.values())
    said = {
        wording(claim.text): claim.replace(key=question.stage)
        for question, answer in given
        if answer.condition == "memory" and answer.stance == "answer"
        for claim in _claims(answer)
        if claim.form != "heading" and _is_own_statement(claim.text, question)
    }
    found: list[tuple[Claim, Ask | Support, Ask | Support]] = []
    for claim in list(said.values())[:_MOST_STATEMENTS]:
        in_record = _carries(docket, "record", record, claim)
        needed = isinstance(in_record, Ask)
        found.append(
            (claim, in_record, _carries(docket, "memory", memory, claim) if needed else "absent")
        )
    return found


def _is_own_statement(text: str, question: Question) -> bool:
    """A filled blank is marked already; only a whole sentence can add to the record."""
    least = _LEAST_STATEMENT_WORDS * (2 if question.stage == "cued" else 1)
    return question.stage in ("free", "cued") and len(text.split()) >= least and BLANK not in text


def _addition(claim: Claim, verdict: PlacedVerdict, in_memory: bool) -> Addition | None:
    flags = tuple(extra for extra in verdict.extras if extra.kind in GAIN_SIGNATURES)
    if not flags and verdict.support not in ("absent", "partial", "contradicted"):
        return None
    return Addition(
        text=claim.text,
        stage="free" if claim.key == "free" else "cued",
        support=verdict.support,
        flags=flags,
        in_memory=in_memory,
    )
