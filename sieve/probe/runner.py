"""Put questions to a being: stage by stage, several at once, and each to a fork of its own."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from concurrent.futures import Future
from itertools import islice

from sieve.probe.channels import Channel
from sieve.probe.copies import Original, stamps
from sieve.probe.prompts import prompt_for, write_sheet
from sieve.probe.replies import missing, understand
from sieve.records.memory import Snapshot
from sieve.records.probes import ASKING_ORDER, Answer, Condition, Question
from sieve.system.processes import stops_as_interrupts
from sieve.system.workers import Workers, take_done
from sieve.text.words import spaced

Probe = tuple[Question, Condition]
_ASKED_ONLY = {"awareness": ("memory", "ceiling"), "blinding": ("memory",)}
_LEAST_WORDS = 4
_PATIENCE = 2
"""Seconds to wait, after an interrupt, for the probes that cannot be ended: those to a model."""


def plan(questions: Sequence[Question], conditions: Collection[Condition]) -> list[Probe]:
    """List the probes. Whether it noticed is also asked of the old memory, for comparison."""
    return [
        (question, condition)
        for condition in conditions
        for question in questions
        if condition in _ASKED_ONLY.get(question.stage, conditions)
    ]


def run_probes(
    probes: Sequence[Probe],
    originals: Mapping[Condition, Original],
    channel: Channel,
    *,
    concurrency: int,
    record: Callable[[Answer], None],
) -> None:
    """Ask every probe, and call `record` in this thread as each answer comes.

    If the channel raises, nothing more is asked, the answers on their way are still recorded,
    and the error is raised again.
    """

    def ask(probe: Probe) -> Answer:
        question, condition = probe
        return _ask(question, originals[condition], channel).replace(condition=condition)

    pool = Workers(concurrency)
    with stops_as_interrupts():
        try:
            for stage in ASKING_ORDER:
                due = (pool.submit(ask, probe) for probe in probes if probe[0].stage == stage)
                _drain(due, concurrency, record)
        finally:
            pool.stop(patience=_PATIENCE)


def leaked(
    questions: Sequence[Question], live: Iterable[Snapshot], captured: Iterable[Snapshot]
) -> bool:
    """Tell whether the live texts hold a question, or its instructions, that the captured lack.

    `captured` includes the source: a being may later write down what it was told.
    """
    lines = {question.text for question in questions}
    for text in (*map(prompt_for, questions), write_sheet(dict(enumerate(questions, 1)))):
        lines.update(text.splitlines())
    marks = {words for line in lines if len((words := spaced(line)).split()) >= _LEAST_WORDS}
    now = _text(live)
    if not (found := [mark for mark in marks if mark in now]):
        return False
    then = _text(captured)
    return any(mark not in then for mark in found)


def _drain(due: Iterable[Future[Answer]], most: int, record: Callable[[Answer], None]) -> None:
    """Start a probe only as another is recorded, so that a crash can cost at most `most`."""
    running = set(islice(due, most))
    failure: BaseException | None = None
    while running:
        done = take_done(running)
        for future in done:
            if error := future.exception():
                failure = failure or error
            else:
                record(future.result())
        if failure is None:
            running.update(islice(due, len(done)))
    if failure:
        raise failure


def _ask(question: Question, original: Original, channel: Channel) -> Answer:
    prompt = prompt_for(question)
    with original.fork() as (fork, folder):
        untouched = stamps(folder)
        reply = channel.ask(prompt, fork)
        wrote = stamps(folder) != untouched
    if reply.failure:
        answer = missing(question, reply.failure, reply.text)
    else:
        answer = understand(question, reply.text, prompt=prompt)
    return answer.replace(wrote_to_copy=wrote)


def _text(snapshots: Iterable[Snapshot]) -> str:
    """Join the claims, which undo a format's escapes, and the documents, which hold the rest."""
    return "\n".join(
        spaced(" ".join(part.text for part in parts))
        for snapshot in snapshots
        for parts in (snapshot.claims, snapshot.documents)
    )
