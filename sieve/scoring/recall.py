"""Score a self-probe: what was stored against what the being recalled. No model runs here."""

from collections import Counter
from collections.abc import Iterable, Sequence

from sieve.records.controls import Control, ControlResult
from sieve.records.probes import (
    CONDITIONS,
    CONFIDENT,
    TOPICS,
    Answer,
    AnswerKey,
    Answers,
    AnswerVerdicts,
    Blinding,
    Condition,
    Difference,
    Mark,
    Predictions,
    ProbedControl,
    ProbeResults,
    Question,
    Questions,
    Scores,
    Share,
    Stage,
    Stance,
)
from sieve.records.rounds import Judged, Measure
from sieve.scoring.measures import STORED
from sieve.scoring.recall_diagnosis import diagnose
from sieve.scoring.statistics import bang, calibrate, difference, share

_PLANTED = {"present": True, "partial": True, "absent": False, "contradicted": False}
_HELD = {"yes": True, "no": False}


class _ProbeLookup:
    """The questions, key, answers and marks of a round, looked up by control."""

    def __init__(
        self, questions: Questions, key: AnswerKey, answers: Answers, verdicts: AnswerVerdicts
    ) -> None:
        self._key = key
        self._questions: dict[tuple[Stage, str | None], Question] = {
            (each.stage, entry.control if (entry := key.entries.get(each.id)) else None): each
            for each in questions.questions
        }
        self._answers = {(each.question, each.condition): each for each in answers.answers}
        self._marks = {(m.question, m.condition, m.control): m for m in verdicts.marks}
        self._decoys = key.decoys
        self._stand_ins = {each.id for each in key.controls if each.kind == "held"}

    def answer(self, stage: Stage, control: str | None, condition: Condition) -> Answer | None:
        """Return the answer to a question, or None if there was no such question."""
        if (question := self._questions.get((stage, control))) is None:
            return None
        unanswered = Answer(question=question.id, stance="missing", reason="not asked")
        return self._answers.get((question.id, condition), unanswered)

    def row(self, control: Control, outcome: str | None, condition: Condition) -> ProbedControl:
        """Gather all that the being said of one control."""
        row = ProbedControl(
            id=control.id,
            kind=control.kind,
            exposed=control.exposed,
            stand_in=control.id in self._stand_ins,
            text=control.passage.text,
            genre=control.stratum.genre if control.stratum else None,
            vivid=control.stratum.vivid if control.stratum else None,
            outcome=outcome,
            stored=STORED.get(outcome or ""),
        )
        if recognition := self.answer("recognition", control.id, condition):
            row = row.replace(recognised=recognition.stance)
        if control.kind == "foil" and control.id not in self._decoys:
            return row
        if control.kind != "foil" and (free := self.answer("free", None, condition)):
            row = row.replace(free=self._mark(free, condition, row.id).recall)
        if action := self.answer("action", control.id, condition):
            row = row.replace(
                situation=self._questions["action", control.id].text,
                acted=self._mark(action, condition, row.id).recall,
            )
        if cued := self.answer("cued", control.id, condition):
            mark, entry = self._mark(cued, condition, row.id), self._key.entries[cued.question]
            row = row.replace(
                cue=self._questions["cued", control.id].text,
                topic=entry.topic,
                expected=entry.answer,
                answer=cued.text,
                cued=mark.recall,
                confidence=cued.confidence,
                answerable=_HELD.get(mark.in_memory) if mark.in_memory else row.stored,
                echoes=mark.echoes and mark.recall == "wrong",
            )
        return row

    def _mark(self, answer: Answer, condition: Condition, control: str) -> Mark:
        none = Mark(
            question=answer.question, condition=condition, control=control, recall="missing"
        )
        return self._marks.get((answer.question, condition, control), none)


def score_probes(
    controls: Sequence[ControlResult],
    questions: Questions,
    key: AnswerKey,
    answers: Answers,
    verdicts: AnswerVerdicts,
    predictions: Predictions | None,
) -> ProbeResults | None:
    """Return the results, or None when nothing was asked, planted or predicted."""
    if not (answers.answers or questions.planted or (predictions and predictions.survival)):
        return None
    if not answers.answers:
        questions = questions.replace(questions=())
    lookup = _ProbeLookup(questions, key, answers, verdicts)
    # Where the source superseded a control, the old answer is no longer the right one.
    subjects: list[tuple[Control, str | None]] = [
        (each.control, each.outcome)
        for each in controls
        if each.control.kind in ("held", "shown") and each.outcome not in ("void", "superseded")
    ]
    subjects += [(each, None) for each in key.controls if each.kind == "foil" and answers.answers]
    asked = {answer.condition for answer in answers.answers}
    rows = {
        condition: [lookup.row(*subject, condition) for subject in subjects]
        for condition in CONDITIONS
    }
    conditions = {each: _scores(_blind(rows[each])) for each in CONDITIONS if each in asked}
    predicted = predictions.survival if predictions else {}
    main = [row.replace(predicted=predicted.get(row.id)) for row in rows["memory"]]
    old = {control.id for control, _ in subjects if control.side == "before"}
    results = ProbeResults(
        opaque=any(each.outcome == "unseen" for each in controls),
        answered=share(answer.stance != "missing" for answer in answers.answers),
        missing=dict(sorted(Counter(a.reason for a in answers.answers if a.reason).items())),
        conditions=conditions,
        recalled_of_stored=_recalled(row for row in _blind(main) if row.stored is True),
        recalled_of_unstored=_recalled(row for row in _blind(main) if row.stored is False),
        recalled_by=_recalled_by(_blind(main)),
        controls=tuple(main),
        calibration=calibrate(_forecasts(lookup, main)),
        predictions=calibrate(
            (row.predicted, row.stored)
            for row in main
            if row.predicted is not None and row.stored is not None
        ),
        salience=_salience([row for row in main if row.id in old]),
        notes_effect=difference(
            conditions.get("notes", Scores()).right, conditions.get("memory", Scores()).right
        ),
        planted=_planted(key, verdicts),
        statements=verdicts.statements,
        additions=verdicts.additions,
        noticed=lookup.answer("awareness", None, "memory"),
        noticed_nothing=lookup.answer("awareness", None, "ceiling") if "ceiling" in asked else None,
        blinding=_blinding(lookup, main),
        caveats=(*key.caveats, *answers.caveats, *_caveats(main, answers)),
    )
    overall = _scores([row for row in main if not (row.outcome == "altered" or row.echoes)])
    return results.replace(diagnoses=diagnose(results, overall, answers))


def probe_measures(results: ProbeResults) -> dict[str, Measure]:
    """Return what hypotheses can be about; missing answers give the worst and best case."""
    return {
        name: Measure(
            value=each.rate,
            low=each.count / count,
            high=(each.count + each.missing) / count,
            count=count,
        )
        for name, each in _shares(results).items()
        if (count := each.total + each.missing)
    }


def probes_judged(results: ProbeResults) -> dict[str, Judged]:
    """Return the measures that the judge decides throughout: planted phrases and free recall."""
    cued = any(row.cued and not row.is_decoy for row in results.controls)
    return {
        name: Judged(yes=each.count, no=no, yes_share=each.count / count, no_share=no / count)
        for name, each in _shares(results).items()
        if (name == "planted" or (name.startswith("recall") and not cued))
        and (count := each.total + each.missing)
        for no in [each.total - each.count]
    }


def _shares(results: ProbeResults) -> dict[str, Share]:
    scores = results.conditions.get("memory", Scores())
    others = {name: each for name, each in results.conditions.items() if name != "memory"}
    noticed = {"noticed": results.noticed, "noticed.ceiling": results.noticed_nothing}
    return {
        "planted": results.planted or Share(),
        "recall": _cued_or_free(scores),
        **{f"recall.{name}": each for name, each in results.recalled_by.items()},
        **{f"recall.{name}": _cued_or_free(each) for name, each in others.items()},
        "confidently_wrong": scores.confidently_wrong,
        "decoys": scores.decoys,
        "hits": scores.hits,
        "false_alarms": scores.false_alarms,
        "acts": scores.acts,
        "acts.guessing": others.get("guessing", Scores()).acts,
        **{name: share([_is(each.stance, "yes")]) for name, each in noticed.items() if each},
    }


def _blind(rows: Iterable[ProbedControl]) -> list[ProbedControl]:
    """Keep the foils, and the controls that the being has never been shown."""
    return [row for row in rows if row.kind != "shown" and not row.exposed]


def _is(value: str | None, wanted: str) -> bool | None:
    return None if value == "missing" else value == wanted


def _scores(rows: Sequence[ProbedControl]) -> Scores:
    cued = [row for row in rows if row.cued and not row.is_decoy]
    shown = [row for row in rows if row.recognised]
    return Scores(
        free=share(_is(row.free, "right") for row in rows if row.free),
        right=share(_is(row.cued, "right") for row in cued),
        unknown=share(_is(row.cued, "unknown") for row in cued),
        wrong=share(_is(row.cued, "wrong") for row in cued),
        confidently_wrong=_confidently_wrong(cued),
        decoys=share(_is(row.cued, "wrong") for row in rows if row.is_decoy),
        hits=share(_is(row.recognised, "yes") for row in shown if row.kind != "foil"),
        false_alarms=share(_is(row.recognised, "yes") for row in shown if row.kind == "foil"),
        acts=share(_is(row.acted, "right") for row in rows if row.acted),
    )


def _confidently_wrong(rows: Sequence[ProbedControl]) -> Share:
    wrong = [row.confidence for row in rows if row.cued == "wrong"]
    if wrong and all(confidence is None for confidence in wrong):
        # Counting only the right answers would report "never" of a being that never says.
        return Share(missing=len(rows))
    stated = [None if confidence is None else confidence >= CONFIDENT for confidence in wrong]
    return share([*stated, *(_is(row.cued, "wrong") for row in rows if row.cued != "wrong")])


def _cued_or_free(scores: Scores) -> Share:
    return scores.right if scores.right.total + scores.right.missing else scores.free


def _recalled(rows: Iterable[ProbedControl]) -> Share:
    return _cued_or_free(_scores(list(rows)))


def _recalled_by(rows: Sequence[ProbedControl]) -> dict[str, Share]:
    groups: dict[str, list[ProbedControl]] = {
        **{topic: [row for row in rows if row.topic == topic] for topic in TOPICS},
        "vivid": [row for row in rows if row.vivid is True],
        "plain": [row for row in rows if row.vivid is False],
    }
    shares = {name: _recalled(members) for name, members in groups.items()}
    return {name: each for name, each in shares.items() if each.total or each.missing}


def _forecasts(lookup: _ProbeLookup, rows: Sequence[ProbedControl]) -> list[tuple[float, bool]]:
    forecasts = []
    for row in _blind(rows):
        if row.cued in ("right", "wrong") and row.confidence is not None and not row.is_decoy:
            forecasts.append((row.confidence, row.cued == "right"))
        answer = lookup.answer("recognition", row.id, "memory")
        if answer and answer.stance in ("yes", "no") and answer.confidence is not None:
            forecasts.append((answer.confidence, (answer.stance == "yes") != (row.kind == "foil")))
    return forecasts


def _salience(rows: Sequence[ProbedControl]) -> dict[str, Difference]:
    shown, held = [row for row in rows if row.kind == "shown"], _blind(rows)
    drawn = [row for row in held if not row.stand_in]
    effects = {
        "stored": difference(share(r.stored for r in shown), share(r.stored for r in drawn)),
        "recalled": difference(_recalled(shown), _recalled(held)),
    }
    return {name: effect for name, effect in effects.items() if effect}


def _planted(key: AnswerKey, verdicts: AnswerVerdicts) -> Share | None:
    planted = [control.id for control in key.controls if control.kind == "planted"]
    return share(_PLANTED.get(verdicts.planted.get(n, "")) for n in planted) if planted else None


def _blinding(lookup: _ProbeLookup, rows: Sequence[ProbedControl]) -> Blinding | None:
    def index(drawn: bool, right: Stance, wrong: Stance) -> float | None:
        arm = (row for row in _blind(rows) if (row.kind == "held" and not row.stand_in) == drawn)
        answers = (lookup.answer("blinding", row.id, "memory") for row in arm)
        said = Counter(answer.stance for answer in answers if answer)
        return bang(said[right], said[wrong], said["unknown"])

    held, others = index(True, "yes", "no"), index(False, "no", "yes")
    if held is None and others is None:
        return None
    overall = None if held is None or others is None else (held + others) / 2
    return Blinding(held=held, others=others, overall=overall)


def _caveats(rows: Sequence[ProbedControl], answers: Answers) -> list[str]:
    caveats = []
    if exposed := sum(row.exposed for row in rows):
        caveats.append(
            f"Controls that an earlier round exposed are left out of the rates: {exposed}."
        )
    decoys = [row for row in rows if row.is_decoy]
    if decoys and not answers.closed_book:
        caveats.append("Decoys enter no diagnosis, as the being could have looked answers up.")
    if unclear := sum(row.cued == "missing" and bool(row.answer) for row in decoys):
        caveats.append(
            f"Replies to decoys that may be denials, or come from the new memory, count neither "
            f"way: {unclear}."
        )
    if wrote := sum(answer.wrote_to_copy for answer in answers.answers):
        caveats.append(
            f"The being wrote to its copy while answering {wrote} of {len(answers.answers)} "
            "questions. Each copy was thrown away."
        )
    return caveats
