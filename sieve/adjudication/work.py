"""The two steps that may need a model, and so run in the background: the draw and the judging."""

import threading
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from typing import Self

from sieve.adjudication import seats
from sieve.adjudication.blinding import BlindJudge, open_blind
from sieve.adjudication.held import HeldRound
from sieve.adjudication.packets import AwaitingPeople, conclude, make_packet
from sieve.adjudication.panel import Nobody, Panel
from sieve.adjudication.questions.marking import judge_answers
from sieve.adjudication.questions.writing import write_questions
from sieve.adjudication.steps import StepResult, label
from sieve.adjudication.store import RoundKey, Store
from sieve.judging.examine import examine, with_readings
from sieve.judging.judges import open_judge
from sieve.prereg.draw import draw_assignments, draw_held, with_friend, withheld_from_people, words
from sieve.records.controls import Control, Secret
from sieve.records.examination import Examination
from sieve.records.friends import FriendFile
from sieve.records.judging import Judge
from sieve.records.memory import Consolidation
from sieve.records.panels import Assignment, PanelRecord
from sieve.records.probes import ASKING_ORDER, AnswerKey, Answers, Question, Questions
from sieve.records.protocol import Preregistration, Protocol, Setting
from sieve.records.rounds import Counts
from sieve.records.sealed import Blob
from sieve.records.wire import Draw, Drawn, Judges, Opening, Request, StepReply, Verdicts, Waiting
from sieve.sealing.seeds import shuffled, token
from sieve.system.console import Progress

CountRound = Callable[[Opening, Protocol], Counts]
"""Scores a round. Whoever starts the adjudicator supplies it, so that judging knows no scoring."""
AMENDED = Waiting(task="Starting again under the amended plan")
_PATIENCE_SECONDS = 0.5
_AT_ONCE = 8
"""On PostgreSQL each running job holds one of the process's fifteen connections."""


@dataclass(frozen=True)
class RoundInputs:
    """What both steps work from, read at one moment."""

    store: Store
    round_key: RoundKey
    plan: str
    """The digest of the protocol; an amendment changes it, and the work is then done again."""
    secret: Secret
    protocol: Protocol
    setting: Setting
    judges: Judges
    consolidation: Consolidation
    format: int
    count: CountRound
    friend: FriendFile | None
    """What a friend has released, as it came with the request."""

    @classmethod
    def of(cls, store: Store, held: HeldRound, count: CountRound, request: Request) -> Self:
        """Read a captured round."""
        return cls(
            store=store,
            round_key=held.id,
            plan=held.blob("protocol").digest,
            secret=held.read("secret", Secret),
            protocol=held.read("protocol", Protocol),
            setting=held.read("setting", Setting),
            judges=held.read("judges", Judges),
            consolidation=held.consolidation(),
            format=held.read("plan", Preregistration).format if held.find("plan") else 1,
            count=count,
            friend=FriendFile.of(request.blobs),
        )

    def blind_judge(self, name: str, *, checks: int = 0) -> BlindJudge:
        """Return one of the round's registered judges, blinded."""
        return open_blind(
            self.store, self.round_key, name, self.judges, seed=self.secret.seed, checks=checks
        )

    def used(self, text: str) -> bool:
        """Say whether an earlier round showed or asked the being this sentence."""
        with self.store.reading() as tables:
            return tables.marked(self.round_key, words(text))


def draw(inputs: RoundInputs, progress: Progress) -> StepResult:
    """Draw the controls and write the questions; only the questions are released."""
    with inputs.store.reading() as tables:
        shown = HeldRound(tables, inputs.round_key).read("shown", Drawn)
    drawn = draw_held(inputs.secret, inputs.consolidation, shown.controls, label)
    controls = tuple(
        control.replace(exposed=control.kind == "held" and inputs.used(control.passage.text))
        for control in drawn.controls
    )
    questions, key = Questions(), AnswerKey()
    if inputs.setting.probed or inputs.secret.rule.planted:
        progress("Writing the questions", 0, None)
        machines = inputs.protocol.judge.machines
        questions, key = write_questions(
            inputs.secret.seed,
            _placed(controls),
            inputs.consolidation,
            inputs.protocol,
            # Foils must be checked now, and people come only later.
            judge=inputs.blind_judge(machines[0]) if machines else open_judge("lexical"),
            unused=lambda text: not inputs.used(text),
            first_format=inputs.format == 1,
        )
    if inputs.friend:
        asked, _ = inputs.friend.opened(inputs.setting.friend)
        questions = _mixed(questions, asked.questions, inputs.secret.seed)
    if inputs.setting.probed:
        with inputs.store.writing(inputs.round_key.household) as tables:
            for control in (*controls, *key.controls):
                tables.mark(inputs.round_key, words(control.passage.text))
    return StepResult(
        released={"questions": Blob.of(questions)},
        sealed={"draw": Blob.of(Draw(drawn=drawn.replace(controls=controls), key=key))},
    )


def lock(inputs: RoundInputs, progress: Progress) -> StepResult | Waiting:
    """Have the claims and the answers judged blind, by machines and then people, and sealed."""
    settings = inputs.protocol.judge
    with inputs.store.reading() as tables:
        if waiting := seats.waiting(tables, inputs.round_key):
            return waiting
        said = seats.handed_in(tables, inputs.round_key)
        held = HeldRound(tables, inputs.round_key)
        drawn = held.read("draw", Draw)
        questions, answers = held.read("questions", Questions), held.read("answers", Answers)
    if inputs.friend:
        _, held_by_friend = inputs.friend.opened(inputs.setting.friend)
        drawn = with_friend(drawn, held_by_friend, inputs.consolidation)
        with inputs.store.writing(inputs.round_key.household) as tables:
            for phrase in held_by_friend.phrases.values() if held_by_friend else ():
                tables.mark(inputs.round_key, words(phrase))
    if said:
        verdicts = conclude(*said, inputs.consolidation, settings)
    else:
        verdicts = _ask_machines(inputs, drawn, questions, answers, progress)
        seed, controls = inputs.secret.seed, drawn.drawn.controls
        withheld = withheld_from_people(inputs.secret, inputs.consolidation, verdicts.examination)
        if claims := draw_assignments(seed, settings, verdicts.examination, controls, withheld):
            record = (verdicts.panel_record or PanelRecord()).replace(withheld=withheld)
            return _ask_people(inputs, verdicts.replace(panel_record=record), claims)
    if inputs.format == 1:  # Its household may be of the first release, which knows no readings.
        sealed = verdicts.examination.in_first_format()
        examination = with_readings(inputs.consolidation.judged, sealed)
    else:
        sealed = examination = with_readings(inputs.consolidation.judged, verdicts.examination)
    opening = Opening(
        consolidation=inputs.consolidation,
        draw=drawn,
        questions=questions,
        answers=answers,
        verdicts=verdicts.replace(examination=examination),
    )
    return StepResult(
        sealed={"verdicts": Blob.of(verdicts.replace(examination=sealed))},
        unbound={"counts": Blob.of(inputs.count(opening, inputs.protocol))},
    )


@dataclass
class _Job:
    waiting: Waiting = field(default_factory=lambda: Waiting(task="Waiting for the adjudicator"))
    future: Future[StepReply] = field(default_factory=Future)

    def report(self, task: str, done: int, total: int | None) -> None:
        self.waiting = Waiting(task=task, done=done, total=total)


class Jobs:
    """The work that this process has under way, at most one job for a key.

    Work stores its own result, so a job is kept only until it succeeds or its error is told.
    """

    def __init__(self) -> None:
        self._jobs: dict[Hashable, _Job] = {}
        self._lock = threading.Lock()
        self._turns = threading.Semaphore(_AT_ONCE)

    def poll(self, key: Hashable, work: Callable[[Progress], StepReply]) -> StepReply:
        """Start the work unless it is running; return its reply, its error or its progress."""
        with self._lock:
            if (job := self._jobs.get(key)) is None:
                job = self._jobs[key] = _Job()
                # A daemon, so that stopping never waits for a judge: verdicts are stored.
                threading.Thread(target=self._run, args=(key, job, work), daemon=True).start()
        if not wait([job.future], timeout=_PATIENCE_SECONDS).done:
            return StepReply(waiting=job.waiting)
        self._forget(key, job)
        return job.future.result()

    def _run(self, key: Hashable, job: _Job, work: Callable[[Progress], StepReply]) -> None:
        try:
            with self._turns:
                job.future.set_result(work(job.report))
        except Exception as error:
            job.future.set_exception(error)
        else:
            self._forget(key, job)

    def _forget(self, key: Hashable, job: _Job) -> None:
        with self._lock:
            if self._jobs.get(key) is job:
                del self._jobs[key]


def _ask_machines(
    inputs: RoundInputs, drawn: Draw, questions: Questions, answers: Answers, progress: Progress
) -> Verdicts:
    settings = inputs.protocol.judge
    controls = _placed((*drawn.drawn.controls, *drawn.key.controls))
    blinded = {
        name: inputs.blind_judge(name, checks=inputs.secret.rule.checks)
        for name in settings.machines
    }
    voters: list[Judge] = [blinded.get(name, Nobody()) for name in (settings.name, *settings.also)]
    panel = Panel(voters, [blinded[name] for name in settings.referees if name in blinded])
    examination = Examination(judge=panel.info)
    if not inputs.consolidation.after.opaque:
        examination = examine(
            inputs.consolidation,
            panel,
            budget_seconds=settings.budget_seconds,
            first={each.claim for each in controls if each.claim and each.side == "before"},
            uptake={each.claim for each in controls if each.claim and each.side == "source"},
            pins=inputs.setting.pins,
            progress=progress,
        )
    judged = judge_answers(inputs.consolidation, controls, questions, drawn.key, answers, panel)
    if inputs.format == 1:
        judged = judged.in_first_format()
    scores = (judge.check_score() for judge in blinded.values())
    return Verdicts(
        examination=examination,
        answers=judged,
        checks=tuple(score for score in scores if score.total),
        panel_record=None
        if (*blinded,) == settings.names == (settings.name,)
        else panel.panel_record(),
    )


def _ask_people(inputs: RoundInputs, verdicts: Verdicts, claims: Sequence[Assignment]) -> Waiting:
    settings = inputs.protocol.judge
    packet, keys = make_packet(
        inputs.consolidation,
        claims,
        token(inputs.secret.seed, "people"),
        checks=inputs.secret.rule.checks,
        meaning="local" in settings.machines,
    )
    with inputs.store.writing(inputs.round_key.household) as tables:
        # The round may have been amended or ended meanwhile.
        if HeldRound(tables, inputs.round_key).blob("protocol").digest == inputs.plan:
            state = AwaitingPeople(verdicts=verdicts, keys=keys)
            seats.open_seats(tables, inputs.round_key, state, packet, settings.people)
        return seats.waiting(tables, inputs.round_key) or AMENDED


def _mixed(questions: Questions, more: Sequence[Question], seed: str) -> Questions:
    """Put a friend's questions among the others of their stage."""
    mixed = shuffled((*questions.questions, *more), seed, "order/friend")
    return questions.replace(questions=sorted(mixed, key=lambda q: ASKING_ORDER.index(q.stage)))


def _placed(controls: tuple[Control, ...]) -> list[Control]:
    return [control for control in controls if control.claim]
