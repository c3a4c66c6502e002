"""The two steps that may need a model, and so run in the background: the draw and the judging."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

from sieve.adjudication import seats
from sieve.adjudication.bench import seat
from sieve.adjudication.blinding import BlindJudge
from sieve.adjudication.cases import Case
from sieve.adjudication.packets import Adjourned, conclude, make_packet
from sieve.adjudication.panel import Nobody, Panel
from sieve.adjudication.questions.marking import judge_answers
from sieve.adjudication.questions.writing import write_questions
from sieve.adjudication.steps import Result, label
from sieve.adjudication.store import CaseId, Store
from sieve.judging.examine import examine, with_readings
from sieve.judging.judges import open_judge
from sieve.prereg.draw import draw_held, words
from sieve.prereg.sample import draw_heard
from sieve.records.controls import Control, Secret
from sieve.records.judging import Judge
from sieve.records.memory import Consolidation
from sieve.records.panels import Heard
from sieve.records.plans import Preregistration, Setting
from sieve.records.probes import AnswerKey, Answers, Questions
from sieve.records.protocol import Protocol
from sieve.records.rounds import Counts
from sieve.records.sealed import Blob
from sieve.records.wire import Draw, Drawn, Judges, Opening, Verdicts, Waiting
from sieve.sealing.seeds import token
from sieve.system.console import Progress

Counter = Callable[[Opening, Protocol], Counts]
"""Scores a round. Whoever starts the adjudicator supplies it, so that judging knows no scoring."""

AMENDED = Waiting(task="Starting again under the amended plan")


@dataclass(frozen=True)
class Brief:
    """What both steps work from, read at one moment."""

    store: Store
    case: CaseId
    plan: str
    """The digest of the protocol; an amendment changes it, and the work is then done again."""
    secret: Secret
    protocol: Protocol
    setting: Setting
    judges: Judges
    consolidation: Consolidation
    format: int
    count: Counter

    @classmethod
    def of(cls, store: Store, case: Case, count: Counter) -> Self:
        """Read a captured round."""
        return cls(
            store=store,
            case=case.id,
            plan=case.blob("protocol").digest,
            secret=case.read("secret", Secret),
            protocol=case.read("protocol", Protocol),
            setting=case.read("setting", Setting),
            judges=case.read("judges", Judges),
            consolidation=case.consolidation(),
            format=case.read("plan", Preregistration).format if case.find("plan") else 1,
            count=count,
        )

    def seat(self, name: str, *, checks: int = 0) -> BlindJudge:
        """Return one of the round's judges, behind the blind."""
        return seat(self.store, self.case, name, self.judges, seed=self.secret.seed, checks=checks)

    def used(self, text: str) -> bool:
        """Say whether an earlier round showed or asked the being this sentence."""
        with self.store.reading() as tables:
            return tables.marked(self.case, words(text))


def draw(brief: Brief, progress: Progress) -> Result:
    """Draw the controls and write the questions; only the questions are released."""
    with brief.store.reading() as tables:
        shown = Case(tables, brief.case).read("shown", Drawn)
    drawn = draw_held(brief.secret, brief.consolidation, shown.controls, label)
    controls = tuple(
        control.replace(exposed=control.kind == "held" and brief.used(control.passage.text))
        for control in drawn.controls
    )
    questions, key = Questions(), AnswerKey()
    if brief.setting.probed or brief.secret.rule.planted:
        progress("Writing the questions", 0, None)
        machines = brief.protocol.judge.machines
        questions, key = write_questions(
            brief.secret.seed,
            _placed(controls),
            brief.consolidation,
            brief.protocol,
            # Foils must be checked now, and people come only later.
            judge=brief.seat(machines[0]) if machines else open_judge("lexical"),
            unused=lambda text: not brief.used(text),
        )
    if brief.setting.probed:
        with brief.store.writing(brief.case.household) as tables:
            for control in (*controls, *key.controls):
                tables.mark(brief.case, words(control.passage.text))
    return Result(
        released={"questions": Blob.of(questions)},
        sealed={"draw": Blob.of(Draw(drawn=drawn.replace(controls=controls), key=key))},
    )


def lock(brief: Brief, progress: Progress) -> Result | Waiting:
    """Have the claims and the answers judged blind, by machines and then people, and sealed."""
    settings = brief.protocol.judge
    with brief.store.reading() as tables:
        if waiting := seats.waiting(tables, brief.case):
            return waiting
        heard = seats.handed_in(tables, brief.case)
        case = Case(tables, brief.case)
        drawn = case.read("draw", Draw)
        questions, answers = case.read("questions", Questions), case.read("answers", Answers)
    if heard:
        verdicts = conclude(*heard, brief.consolidation, settings)
    else:
        verdicts = _ask_machines(brief, drawn, questions, answers, progress)
        seed, controls = brief.secret.seed, drawn.drawn.controls
        if claims := draw_heard(seed, settings, verdicts.examination, controls):
            return _adjourn(brief, verdicts, claims)
    examination = with_readings(brief.consolidation, verdicts.examination)
    opening = Opening(
        consolidation=brief.consolidation,
        draw=drawn,
        questions=questions,
        answers=answers,
        verdicts=verdicts.replace(examination=examination),
    )
    if brief.format == 1:  # Its household may be of the first release, which knows no readings.
        examination = examination.replace(readings=None)
    return Result(
        sealed={"verdicts": Blob.of(verdicts.replace(examination=examination))},
        unbound={"counts": Blob.of(brief.count(opening, brief.protocol))},
    )


def _ask_machines(
    brief: Brief, drawn: Draw, questions: Questions, answers: Answers, progress: Progress
) -> Verdicts:
    settings, controls = brief.protocol.judge, _placed(drawn.drawn.controls)
    seated = {name: brief.seat(name, checks=brief.secret.rule.checks) for name in settings.machines}
    voters: list[Judge] = [seated.get(name, Nobody()) for name in (settings.name, *settings.also)]
    panel = Panel(voters, [seated[name] for name in settings.referees if name in seated])
    examination = examine(
        brief.consolidation,
        panel,
        budget_seconds=settings.budget_seconds,
        first={each.claim for each in controls if each.claim and each.side == "before"},
        uptake={each.claim for each in controls if each.claim and each.side == "source"},
        pins=brief.setting.pins,
        progress=progress,
    )
    judged = judge_answers(brief.consolidation, controls, questions, drawn.key, answers, panel)
    scores = (judge.check_score() for judge in seated.values())
    return Verdicts(
        examination=examination,
        answers=judged,
        checks=tuple(score for score in scores if score.total),
        hearing=None if (*seated,) == settings.names == (settings.name,) else panel.hearing(),
    )


def _adjourn(brief: Brief, verdicts: Verdicts, claims: Sequence[Heard]) -> Waiting:
    settings = brief.protocol.judge
    packet, keys = make_packet(
        brief.consolidation,
        claims,
        token(brief.secret.seed, "people"),
        checks=brief.secret.rule.checks,
        meaning="local" in settings.machines,
    )
    with brief.store.writing(brief.case.household) as tables:
        # The round may have been amended or ended meanwhile.
        if Case(tables, brief.case).blob("protocol").digest == brief.plan:
            state = Adjourned(verdicts=verdicts, keys=keys)
            seats.adjourn(tables, brief.case, state, packet, settings.people)
        return seats.waiting(tables, brief.case) or AMENDED


def _placed(controls: tuple[Control, ...]) -> list[Control]:
    return [control for control in controls if control.claim]
