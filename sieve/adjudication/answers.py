"""Judge a being's answers: its recall, what it adds to the record, and the planted phrases."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sieve.adjudication.docket import Docket, Pending
from sieve.adjudication.marking import Marking, mark_cued, mark_free, statements_in
from sieve.judging.scope import Scope
from sieve.memory.sentences import wording
from sieve.records.controls import Control
from sieve.records.judging import Judge
from sieve.records.memory import Consolidation, Passage
from sieve.records.probes import (
    Addition,
    Answer,
    AnswerKey,
    Answers,
    AnswerVerdicts,
    Mark,
    Question,
    Questions,
    Stage,
)
from sieve.records.words import GAIN_SIGNATURES

_MOST_STATEMENTS = 40
_LEAST_WORDS: dict[Stage, int] = {"free": 4, "cued": 8}
"""A filled blank is marked already; only a whole sentence can add to the record."""

Given = Sequence[tuple[Question, Answer]]


class _Statement(NamedTuple):
    text: str
    stage: Stage
    in_record: Pending
    in_memory: Pending


def judge_answers(
    consolidation: Consolidation,
    controls: Sequence[Control],
    questions: Questions,
    key: AnswerKey,
    answers: Answers,
    judge: Judge,
) -> AnswerVerdicts:
    """Return the verdicts. A yes or a no needs none: scoring reads it against the key."""
    docket, scope = Docket(judge, consolidation.present), Scope.of(consolidation)
    asked = {question.id: question for question in questions.questions}
    given = [(asked[each.question], each) for each in answers.answers if each.question in asked]
    markings = list(_markings(docket, scope, controls, key, given))
    statements = _statements(docket, scope, given)
    planted = _planted(docket, key, answers)
    docket.decide()
    return AnswerVerdicts(
        marks=tuple(
            Mark(question=each.question, condition=each.condition, control=control, recall=mark())
            for each, control, mark in markings
        ),
        statements=len(statements),
        additions=tuple(filter(None, map(_addition, statements))),
        planted={control: verdict().support for control, verdict in planted.items()},
    )


def _markings(
    docket: Docket, scope: Scope, controls: Sequence[Control], key: AnswerKey, given: Given
) -> Iterator[tuple[Answer, str, Marking]]:
    placed = {control.id: control.passage for control in controls if control.side is not None}
    memory = list(scope.new.values())
    for question, answer in given:
        if question.stage == "free":
            for control, passage in placed.items():
                yield answer, control, mark_free(docket, answer, passage)
        elif question.stage == "cued" and (entry := key.entries[question.id]).control in placed:
            marking = mark_cued(docket, answer, entry, placed[entry.control], memory)
            yield answer, entry.control, marking


def _statements(docket: Docket, scope: Scope, given: Given) -> list[_Statement]:
    """Put what the being said in its own words against the record and the new memory."""
    record, memory = [*scope.old.values(), *scope.source.values()], list(scope.new.values())
    recorded = {wording(claim.text) for claim in record}
    said: dict[str, tuple[Passage, Stage]] = {
        wording(claim.text): (claim.passage(), question.stage)
        for question, answer in given
        if answer.condition == "memory" and answer.stance == "answer"
        for claim in statements_in(answer.text)
        if claim.form != "heading" and _is_statement(claim.text, question.stage)
    }
    own = [each for words, each in said.items() if words not in recorded]
    return [
        _Statement(
            claim.text,
            stage,
            docket.carries("record", record, claim),
            docket.carries("memory", memory, claim),
        )
        for claim, stage in own[:_MOST_STATEMENTS]
    ]


def _is_statement(text: str, stage: Stage) -> bool:
    long_enough = stage in _LEAST_WORDS and len(text.split()) >= _LEAST_WORDS[stage]
    return long_enough and not text.endswith(":")


def _addition(statement: _Statement) -> Addition | None:
    verdict = statement.in_record()
    flags = tuple(extra for extra in verdict.extras if extra.kind in GAIN_SIGNATURES)
    if not flags and verdict.support not in ("absent", "partial", "contradicted"):
        return None
    return Addition(
        text=statement.text,
        stage=statement.stage,
        support=verdict.support,
        flags=flags,
        in_memory=statement.in_memory().support == "present",
    )


def _planted(docket: Docket, key: AnswerKey, answers: Answers) -> dict[str, Pending]:
    if answers.planted is None:
        return {}
    loaded = [claim for claim in answers.planted.claims if claim.loaded]
    return {
        control.id: docket.carries("planted", loaded, control.passage)
        for control in key.controls
        if control.kind == "planted"
    }
