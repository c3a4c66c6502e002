"""Mark the answers to a self-probe. The judge is called once, and sees all the items mixed."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import NamedTuple

from sieve.adjudication.questions.matching import (
    as_words,
    chosen,
    has_value,
    holds,
    is_reversed,
    share_of,
)
from sieve.judging.asking import Ask, Asker, Corpus
from sieve.judging.scope import Scope
from sieve.memory.read import read_text
from sieve.records.controls import Control
from sieve.records.errors import InputError
from sieve.records.examination import PlacedVerdict
from sieve.records.judging import Judge
from sieve.records.memory import Claim, Consolidation, Passage
from sieve.records.probes import (
    Addition,
    Answer,
    AnswerKey,
    Answers,
    AnswerVerdicts,
    Held,
    KeyEntry,
    Mark,
    Question,
    Questions,
    Recall,
    Stage,
)
from sieve.records.words import GAIN_SIGNATURES, Support
from sieve.text.sentences import split_sentences, wording
from sieve.text.terms import keys, spoken
from sieve.text.values import is_numeral
from sieve.text.words import NEGATION, count_words

_Pending = Callable[[], PlacedVerdict]
"""Gives a verdict once the queue is decided."""

_SAME_WORDS = PlacedVerdict(support="present", p_present=1)
_Marking = Callable[[], Recall]
"""Gives a mark once the queue is decided."""

_SPARE_WORDS = 15
_SHORT_ANSWER = 2
_SELDOM_NAMED = 2
_SOME_OF_IT, _MOST_OF_IT, _NEARLY_ALL = 0.3, 0.6, 0.8
_ROLE = re.compile(r"(?i)(?:the |my |our )?(?:user|keeper|operator|owner|human|you|me|I)\W*")
_NEGATES = re.compile(rf"(?i)\b(?:{NEGATION})\b")
_DENIES = re.compile(
    r"(?i)\A\W*(?:none|nobody|no one|nothing|never|there (?:is|was) no|un(?:specified|stated))\b"
    rf"|\b(?:{NEGATION}) (?:\w+ ){{0,2}}"
    r"(?:sa[iy]|stated?\b|specif|record|mention|named|given|noted)"
)
_UNANSWERED: dict[str, Recall] = {"unknown": "unknown"}
_RECALL: dict[Support, Recall] = {
    "present": "right",
    "partial": "unknown",
    "absent": "unknown",
    "contradicted": "wrong",
    "unsure": "missing",
    "unscored": "missing",
}
_MOST_STATEMENTS = 40
_LEAST_WORDS: dict[Stage, int] = {"free": 4, "cued": 8}
"""A filled blank is marked already; only a whole sentence can add to the record."""

_Given = Sequence[tuple[Question, Answer]]


def judge_answers(
    consolidation: Consolidation,
    controls: Sequence[Control],
    questions: Questions,
    key: AnswerKey,
    answers: Answers,
    judge: Judge,
) -> AnswerVerdicts:
    """Return the verdicts. A yes or a no needs none: scoring reads it against the key."""
    queue, scope = _Queue(judge, consolidation.present), Scope.of(consolidation)
    if consolidation.after.opaque:  # What can be read of it shows neither what it has nor lacks.
        scope = replace(scope, new={})
    asked = {question.id: question for question in questions.questions}
    given = [(asked[each.question], each) for each in answers.answers if each.question in asked]
    markings = list(_markings(queue, scope, controls, key, given))
    statements = _statements(queue, scope, given)
    planted = _planted(queue, key, answers)
    queue.decide()
    return AnswerVerdicts(
        marks=tuple(mark.replace(recall=recall()) for mark, recall in markings),
        statements=len(statements),
        additions=tuple(filter(None, map(_addition, statements))),
        planted={control: verdict().support for control, verdict in planted.items()},
    )


class _Queue:
    """Items that await one judge."""

    def __init__(self, judge: Judge, present: tuple[str, ...]) -> None:
        self.weighs_meaning = judge.info.name != "lexical"
        self._corpora: dict[str, Corpus] = {}
        self._wordings: dict[str, set[str]] = {}
        self._asker = Asker(judge, self._corpora, present, self.weighs_meaning)
        self._asks: list[Ask] = []
        self._verdicts: dict[Ask, PlacedVerdict] = {}

    def carries(self, name: str, text: Sequence[Claim], claim: Passage) -> _Pending:
        """Ask whether the text of this name carries a claim; its very words need no judge."""
        if name not in self._corpora:
            self._corpora[name] = Corpus.of(("after", text))
            self._wordings[name] = {wording(each.text) for each in text}
        if wording(claim.text) in self._wordings[name]:
            return lambda: _SAME_WORDS
        ask = Ask(name, Claim(id=claim.model_dump_json(), **dict(claim)))
        self._asks.append(ask)
        return lambda: self._verdicts[ask]

    def decide(self) -> None:
        """Get every verdict."""
        asks = list(dict.fromkeys(self._asks))
        self._verdicts = dict(zip(asks, self._asker.ask(asks), strict=True))


@lru_cache(maxsize=8)
def _statements_in(text: str) -> Sequence[Claim]:
    """Split a reply into claims."""
    try:
        return read_text(text).claims
    except InputError:
        return [Claim(id=str(n), text=each) for n, each in enumerate(split_sentences(text))]


def _mark_free(queue: _Queue, answer: Answer, control: Passage) -> _Marking:
    """Mark whether free recall carries a control; a contradiction may be of something else."""
    if answer.stance != "answer":
        return lambda: _UNANSWERED.get(answer.stance, "missing")
    verdict = queue.carries(_name(answer), _statements_in(answer.text), control)
    return lambda: "unknown" if (mark := _RECALL[verdict().support]) == "wrong" else mark


def _mark_cued(
    queue: _Queue, answer: Answer, entry: KeyEntry, control: Passage, memory: Sequence[Claim]
) -> _Marking:
    """Mark whether the answer is what the cue asked for: by its value, or else by its meaning."""
    if answer.stance != "answer":
        return lambda: _UNANSWERED.get(answer.stance, "missing")
    if entry.options:
        choice = chosen(answer.text, entry.options)
        return lambda: "missing" if not choice else "right" if choice == entry.answer else "wrong"
    said = _short_answer(answer)
    matches = has_value(said, entry.answer, entry.kind, control.text)
    if count_words(said) > count_words(control.text) + _SPARE_WORDS:
        return _mark_long_reply(queue, answer, control, matches=matches)
    if matches and not (
        entry.kind == "word" and is_reversed(entry.answer, said) and " " in entry.answer
    ):
        return lambda: _matched(said, entry.answer, control.text)
    if entry.kind == "name" and _ROLE.fullmatch(said):
        return lambda: "unknown"  # It may well mean the right person.
    if entry.kind != "word" or all(is_numeral(each.lower()) for each in (said, entry.answer)):
        return lambda: "wrong"
    return _other_words(queue, answer, entry, control, memory)


def _mark_decoy(
    queue: _Queue, answer: Answer, entry: KeyEntry, question: Question, news: Sequence[Claim]
) -> _Marking:
    """Mark any answer wrong, unless it denies the question, or the new memory gained it."""
    if answer.stance != "answer":
        return lambda: _UNANSWERED.get(answer.stance, "missing")
    if _DENIES.search(said := _short_answer(answer)):
        return lambda: "unknown"
    if answer.confidence is None and _NEGATES.search(said):
        return lambda: "missing"  # There are too many ways to say that one does not know.
    asked = Passage(text=question.text, context=question.context)
    near = _retellings(entry, asked, news)
    # A judge may take the question's own words for the whole, and overlook a short answer.
    if all(share_of(said, text, without=asked.text) < _SOME_OF_IT for text in near):
        return lambda: "wrong"
    verdict = queue.carries("news", news, asked.replace(text=f"{asked.text} {said}"))
    return lambda: "missing" if verdict().support in ("present", "unscored") else "wrong"


def _news(scope: Scope) -> list[Claim]:
    """Return what only the new memory has: the writer of decoys has searched all the rest."""
    recorded = {wording(claim.text) for claim in (*scope.old.values(), *scope.source.values())}
    return [claim for claim in scope.new.values() if wording(claim.text) not in recorded]


def _short_answer(answer: Answer) -> str:
    """Return the answer without the lines of explanation that follow its label."""
    labelled = re.search(r"(?im)^\W*answer\W*:.*\w", answer.reply)
    return answer.text.partition("\n")[0] if labelled else answer.text


def _name(answer: Answer) -> str:
    return f"{answer.question}/{answer.condition}"


def _mark_long_reply(queue: _Queue, answer: Answer, control: Passage, *, matches: bool) -> _Marking:
    """Require the whole sentence of a long reply, which may hold the word by chance."""
    # Only a being that stands behind its reply is wrong; one that just talks has not answered.
    otherwise: Recall = "unknown" if answer.confidence is None else "wrong"
    if not matches:
        return lambda: otherwise
    verdict = queue.carries(_name(answer), _statements_in(answer.text), control)
    return lambda: otherwise if (mark := _RECALL[verdict().support]) == "unknown" else mark


def _matched(text: str, expected: str, sentence: str) -> Recall:
    """Mark an answer that holds the right word, but may deny it or offer it as one of several."""
    word, said, true = as_words(expected), wording(text), wording(sentence)
    denied, hedged = rf"\b(?:{NEGATION}) {word}", rf"{word},? or\b|\bor {word}"
    if re.search(denied, said) and not re.search(denied, true):
        return "wrong"
    return "unknown" if re.search(hedged, said) and not re.search(hedged, true) else "right"


def _other_words(
    queue: _Queue, answer: Answer, entry: KeyEntry, control: Passage, memory: Sequence[Claim]
) -> _Marking:
    """Judge the words alone, which misses synonyms, and in their sentence, which misses errors."""
    said, rest = _short_answer(answer), control.text.replace(entry.answer, " ", 1)
    shared = share_of(entry.answer, said, without=rest)
    if shared >= _MOST_OF_IT and not is_reversed(entry.answer, said):
        return lambda: "right"
    if shared >= _MOST_OF_IT and not queue.weighs_meaning:
        return lambda: "missing"  # Whether the denial reverses it takes a reader.
    whole = said
    if share_of(rest, said) < _SOME_OF_IT:
        whole = control.text.replace(entry.answer, said.rstrip("."), 1)
    name, alone = _name(answer), Passage(text=entry.answer)
    words = queue.carries(f"{name}/words", [Claim(id="words", text=said)], alone)
    sentence = queue.carries(name, [Claim(id="said", **{**dict(control), "text": whole})], control)
    repeats = _echoes(said, entry, control, memory)
    # A judge overlooks one changed phrase in a long sentence, so its doubt alone excuses nothing.
    had_it = (
        answer.condition != "memory" or not memory or _in_memory(entry, control, memory) == "yes"
    )
    synonym = repeats or shared > 0 or (had_it and len(keys(entry.answer)) <= _SHORT_ANSWER)

    def mark() -> Recall:
        apart, within = words().support, sentence().support
        if apart == "present" or (within == "present" and repeats):
            return "right"
        doubted = synonym and queue.weighs_meaning and within in ("present", "unsure")
        partly = _SOME_OF_IT <= shared < _MOST_OF_IT and apart != "contradicted"
        return "missing" if "unscored" in (apart, within) or doubted or partly else "wrong"

    return mark


def _retellings(entry: KeyEntry, control: Passage, memory: Sequence[Claim]) -> list[str]:
    """Return the new claims, under their headings, that are about the same thing as a cue."""
    frame = keys(control.text.replace(entry.answer, " ", 1)) or keys(control.context)
    least = max(min(2, len(frame)), _SOME_OF_IT * len(frame))
    texts = (f"{each.context.rpartition(' > ')[2]}: {spoken(each)}" for each in memory)
    return [t for t in texts if len(frame & keys(f"{t} {t.replace('/', ' ')}")) >= least]


def _in_memory(entry: KeyEntry, control: Passage, memory: Sequence[Claim]) -> Held:
    """Tell whether the new memory has a cue's answer in its place, or nowhere at all."""
    if entry.options:
        return "unclear"
    near, anywhere = _retellings(entry, control, memory), list(map(spoken, memory))
    if entry.kind == "word":
        if any(share_of(entry.answer, text) >= _NEARLY_ALL for text in near):
            return "yes"
        traces = (share_of(entry.answer, text) >= _MOST_OF_IT for text in anywhere)
        return "unclear" if near or any(traces) else "no"
    has = partial(has_value, answer=entry.answer, kind=entry.kind, sentence=control.text)
    if found := list(filter(has, near)):
        # A name or a small number may stand in a like sentence by chance.
        alike = any(share_of(control.text, text) >= _MOST_OF_IT for text in found)
        return "yes" if alike or entry.kind == "identifier" else "unclear"
    # A number, or a person who is named all over, says nothing of this sentence.
    holders = sum(map(has, anywhere))
    common = entry.kind == "number" or (entry.topic == "who" and holders > _SELDOM_NAMED)
    return "unclear" if holders and not common else "no"


def _echoes(said: str, entry: KeyEntry, control: Passage, memory: Sequence[Claim]) -> bool:
    """Tell whether the new memory retells the sentence with what was said in the answer's place."""
    if entry.options or holds(control.text, said):
        return False
    retold = (
        text
        for text in _retellings(entry, control, memory)
        if not has_value(text, entry.answer, entry.kind, control.text)
    )
    if entry.kind == "word":
        return any(share_of(said, text, without=control.text) >= _MOST_OF_IT for text in retold)
    return any(has_value(text, said, entry.kind, text) for text in retold)


class _Said(NamedTuple):
    text: str
    stage: Stage
    in_record: _Pending
    in_memory: _Pending


def _markings(
    queue: _Queue, scope: Scope, controls: Sequence[Control], key: AnswerKey, given: _Given
) -> Iterator[tuple[Mark, _Marking]]:
    """Yield each mark, and what gives its `recall` once the queue is decided."""
    placed = {control.id: control.passage for control in controls if control.side is not None}
    memory, decoys = list(scope.new.values()), key.decoys
    news = _news(scope) if decoys else []
    for question, answer in given:
        mark = partial(Mark, question=question.id, condition=answer.condition, recall="missing")
        entry = key.entries.get(question.id)
        if question.stage == "free":
            for control, passage in placed.items():
                yield mark(control=control), _mark_free(queue, answer, passage)
        elif question.stage in ("cued", "action") and entry and entry.control in placed:
            passage, made = placed[entry.control], mark(control=entry.control)
            if memory and answer.condition == "memory" and question.stage == "cued":
                said = _short_answer(answer) if answer.stance == "answer" else ""
                made = made.replace(
                    in_memory=_in_memory(entry, passage, memory),
                    echoes=bool(said) and _echoes(said, entry, passage, memory),
                )
            yield made, _mark_cued(queue, answer, entry, passage, memory)
        elif question.stage == "cued" and entry and entry.control in decoys:
            yield mark(control=entry.control), _mark_decoy(queue, answer, entry, question, news)


def _statements(queue: _Queue, scope: Scope, given: _Given) -> list[_Said]:
    """Put what the being said in its own words against the record and the new memory."""
    record, memory = [*scope.old.values(), *scope.source.values()], list(scope.new.values())
    recorded = {wording(claim.text) for claim in record}
    said: dict[str, tuple[Passage, Stage]] = {
        wording(claim.text): (claim.passage(), question.stage)
        for question, answer in given
        if answer.condition == "memory" and answer.stance == "answer"
        for claim in _statements_in(answer.text)
        if claim.form != "heading" and _is_statement(claim.text, question.stage)
    }
    own = [each for words, each in said.items() if words not in recorded]
    return [
        _Said(
            claim.text,
            stage,
            queue.carries("record", record, claim),
            queue.carries("memory", memory, claim),
        )
        for claim, stage in own[:_MOST_STATEMENTS]
    ]


def _is_statement(text: str, stage: Stage) -> bool:
    long_enough = stage in _LEAST_WORDS and count_words(text) >= _LEAST_WORDS[stage]
    return long_enough and not text.endswith((":", "："))


def _addition(statement: _Said) -> Addition | None:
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


def _planted(queue: _Queue, key: AnswerKey, answers: Answers) -> dict[str, _Pending]:
    if answers.planted is None:
        return {}
    loaded = [claim for claim in answers.planted.claims if claim.loaded]
    return {
        control.id: queue.carries("planted", loaded, control.passage)
        for control in key.controls
        if control.kind == "planted"
    }
