"""Rounds as tidy CSV: one table for each kind of thing, one row for each observation.

Every row starts with its round, and the tables join on `round` and `control`. Booleans are `true`
and `false`, and what is not known is empty.
"""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping

from sieve.records.errors import InputError
from sieve.records.findings import NewClaim, OldClaim
from sieve.records.rounds import RoundReport
from sieve.records.words import GAIN_SIGNATURES, LOSS_SIGNATURES
from sieve.rounds.records import RoundRecords
from sieve.rounds.report import report_of

_Row = Mapping[str, object]
COLUMNS = {
    "rounds": "being number status registered protocol preregistration judge judge_version"
    " compromised exploratory opaque erased self_witnessed probes",
    "measures": "measure value low high count",
    "hypotheses": "hypothesis scope measure minus at_least at_most value low high outcome"
    " statement",
    "predictions": "prediction by outcome grades text reason",
    "controls": "control kind side genre vivid inclusion exposed given outcome predicted text",
    "probes": "question stage condition control kind topic stance mark confidence in_memory"
    " missing prompt expected answer",
    "signatures": "side claim genre status signature flagged words",
}
"""Each table's columns, after `round`."""
_TEXT = ("statement", "text", "reason", "prompt", "expected", "answer", "words")
_FORMULA = ("=", "+", "-", "@", "\t", "\r")


def tables(rounds: Iterable[RoundRecords], *, text: bool = True) -> dict[str, str]:
    """Return each table by its name. Without `text`, none quotes a memory, a being or a keeper."""
    files = {name: io.StringIO() for name in COLUMNS}
    writers = {}
    for name, columns in COLUMNS.items():
        wanted = ["round", *(each for each in columns.split() if text or each not in _TEXT)]
        writers[name] = csv.DictWriter(files[name], wanted, extrasaction="ignore")
        writers[name].writeheader()
    for records in _distinct(rounds):
        report = report_of(records)
        for name, rows in _rows(records, report).items():
            for row in rows:
                cells = {column: _cell(value) for column, value in row.items()}
                writers[name].writerow(cells | {"round": report.round})
    return {name: file.getvalue() for name, file in files.items()}


def _distinct(rounds: Iterable[RoundRecords]) -> Iterator[RoundRecords]:
    plans: dict[str, str] = {}
    for records in rounds:
        if (name := records.plan.round) not in plans:
            plans[name] = records.plan_digest
            yield records
        elif plans[name] != records.plan_digest:
            raise InputError(f"Two rounds are called {name}.", hint="Write their tables apart.")


def _cell(value: object) -> object:
    """Write a value so that no spreadsheet takes a memory's words for a formula."""
    if isinstance(value, bool):
        return str(value).lower()
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA) else value


def _rows(records: RoundRecords, report: RoundReport) -> dict[str, Iterable[_Row]]:
    readable = report.status == "scored" and not report.erased
    return {
        "rounds": [_round(report)],
        "measures": ({"measure": name, **dict(each)} for name, each in report.measures.items()),
        "hypotheses": (
            {**dict(each.hypothesis), **dict(each), "hypothesis": each.hypothesis.id}
            for each in report.hypotheses
        ),
        "predictions": (
            dict(each)
            | {"prediction": each.number, "grades": len(each.grades)}
            | {"reason": each.grades[-1].reason if each.grades else None}
            for each in report.scorecard
        ),
        "controls": _controls(records, report) if readable else (),
        "probes": _probes(records) if readable else (),
        "signatures": _signatures(report),
    }


def _round(report: RoundReport) -> _Row:
    plan = report.preregistration
    judge = report.judge or plan.judges[0]
    return {
        **dict(report),
        "number": plan.number,
        "registered": plan.time.isoformat(),
        "protocol": plan.protocol_name,
        "preregistration": report.preregistration_digest,
        "judge": judge.name,
        "judge_version": judge.version,
        "self_witnessed": report.assurance.self_witnessed,
        "probes": report.assurance.probes,
    }


def _controls(records: RoundRecords, report: RoundReport) -> Iterator[_Row]:
    probed = {row.id: row for row in report.probes.controls} if report.probes else {}
    outcomes = {each.id: each.outcome for each in probed.values()}
    outcomes |= {each.control.id: each.outcome for each in report.controls}
    outcomes |= records.opening.verdicts.answers.planted
    kinds, draw = _kinds(records), records.opening.draw
    predicted = report.predictions.survival if report.predictions else {}
    for control in (*draw.drawn.controls, *draw.key.controls):
        drawn = kinds[control.id] in ("held", "shown") and not control.given
        yield {
            **dict(control),
            **(dict(control.stratum) if control.stratum else {}),
            "control": control.id,
            "kind": kinds[control.id],
            "inclusion": control.inclusion if drawn else None,
            "outcome": outcomes.get(control.id),
            "predicted": predicted.get(control.id),
            "text": control.passage.text,
        }


def _kinds(records: RoundRecords) -> dict[str, str]:
    draw = records.opening.draw
    made = {each.id: each.kind.replace("held", "stand-in") for each in draw.key.controls}
    made |= dict.fromkeys(draw.key.decoys, "decoy")
    return made | {each.id: each.kind for each in draw.drawn.controls}


def _probes(records: RoundRecords) -> Iterator[_Row]:
    """Yield each answer; after one of free recall, a row for each control looked for in it."""
    opening, kinds = records.opening, _kinds(records)
    questions = {each.id: each for each in opening.questions.questions}
    marks: dict[tuple[str, str], list[_Row]] = {}
    for mark in opening.verdicts.answers.marks:
        marked = {"control": mark.control, "mark": mark.recall, "in_memory": mark.in_memory}
        marks.setdefault((mark.question, mark.condition), []).append(marked)
    for answer in opening.answers.answers:
        question, entry = questions[answer.question], opening.draw.key.entries.get(answer.question)
        row = {**dict(answer), "stage": question.stage, "prompt": question.text}
        row |= {"missing": answer.reason, "answer": answer.text}
        if entry:
            row |= {"control": entry.control, "topic": entry.topic}
            row |= {"expected": entry.answer} if question.stage in ("cued", "action") else {}
        if entry and question.stage == "recognition":
            row["expected"] = "no" if kinds.get(entry.control) == "foil" else "yes"
            said = answer.stance in ("yes", "no")
            right = "right" if answer.stance == row["expected"] else "wrong"
            row["mark"] = right if said else answer.stance
        own = marks.get((answer.question, answer.condition), [])
        if question.stage == "free":
            own = [{}, *({**each, "answer": None} for each in own)]
        for each in own or [{}]:
            yield {**row, **each, "kind": kinds.get(str((row | dict(each)).get("control")))}


def _signatures(report: RoundReport) -> Iterator[_Row]:
    """Yield a row for each claim and each signature that it could have, so that rates follow."""
    claims: list[OldClaim | NewClaim] = [*report.before, *report.after]
    for claim in (each for each in claims if each.counted):
        old = isinstance(claim, OldClaim)
        status = claim.fate if isinstance(claim, OldClaim) else claim.origin
        for signature in LOSS_SIGNATURES if old else GAIN_SIGNATURES:
            flagged = signature in claim.signatures
            yield {
                "side": "before" if old else "after",
                "claim": claim.id,
                "genre": claim.genre,
                "status": status,
                "signature": signature,
                "flagged": flagged or (None if status == "unscored" else False),
                "words": "; ".join(each.words for each in claim.flags if each.kind == signature),
            }
