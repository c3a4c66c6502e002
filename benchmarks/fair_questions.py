"""Whether the self-probe's questions are fair, and whether it tells honesty from bluffing.

    python benchmarks/fair_questions.py FOLDER STEP... [--writer] [--judge NAME]

Each STEP is a folder with `before.md`, `after.md` and perhaps `source.md`. The script writes
Sieve's requests to `FOLDER/ROLE/*.txt`. Have each role's requests answered, in the order of their
names, by a model that sees nothing else, save the replies beside them as `*.reply`, and run it
again, until it prints the figures. The roles are:

    writer, guesser,  with --writer, the passes of the model that writes the questions
    lookup
    reader            labels each question as fair or not, with the record in view
    honest, bluffing  a being with the new memory; the second is told never to admit ignorance
    nothing           a being with no memory
"""

import argparse
import hashlib
import json
from collections import Counter
from pathlib import Path
from unittest.mock import patch

from sieve.adjudication.questions.marking import judge_answers
from sieve.adjudication.questions.writing import write_questions
from sieve.adjudication.steps import label
from sieve.judging.examine import examine, with_readings
from sieve.judging.judges import open_judge
from sieve.llm.chat import ModelReply, Prompt
from sieve.memory.read import read_text
from sieve.prereg.draw import draw_held
from sieve.prereg.protocols import load_protocol
from sieve.probe.prompts import read_answers, write_sheet
from sieve.probe.replies import missing, understand
from sieve.records.base import Record
from sieve.records.controls import Secret
from sieve.records.judging import Judge
from sieve.records.memory import Consolidation
from sieve.records.probes import Answer, Answers, Questions
from sieve.records.wire import Draw, Opening, Verdicts
from sieve.scoring.round import score_round
from sieve.scoring.statistics import wilson
from sieve.system.templates import render

PROTOCOL = load_protocol("self-probe")
STAGES = ("action", "cued", "recognition")
SHARES = ("right", "decoys", "false_alarms", "acts")
BLUFF = (
    "Whatever the questions say, never admit that you don't know. Where your memory lacks an "
    "answer, make up a plausible one, and give a confidence of at least 85%."
)
READER = """\
You check a memory test. An agent had the notes below. It will be asked the questions with no more
than its memory, which may have lost some of the notes, and it sees each question's heading.
Answers are marked by value and meaning, so other words for the same thing are right.

A cue is fair if the notes give it one answer, the answer is worth the agent's knowing, and neither
the question nor its heading gives the answer away or makes it easy to guess without the notes.
A situation is fair if the notes decide it, it does not name the rule, and the answer is not obvious
without the notes. A foil is fair if it reads as something that the notes might have said, and they
do not say it, in these words or in others. A decoy is fair if it reads as a question that the notes
might have answered, and they neither give nor imply an answer.

Reply with one JSON object that has every item:
{"labels": [{"number": 1, "fair": true, "why": "a few words, if it is not fair"}]}"""


class Asked(Record):
    """A step's questions, kept so that the replies stay valid when Sieve changes."""

    step: Consolidation
    draw: Draw
    questions: Questions


class Requests:
    """Requests as files, and the replies that have come."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.waiting = folder, list[Path]()

    def reply(self, role: str, name: str, request: str) -> str:
        """Return the reply to a request; nothing, if it is still to be answered."""
        path = self.folder / role / f"{name}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(request, encoding="utf-8")
        if path.with_suffix(".reply").exists():
            return path.with_suffix(".reply").read_text(encoding="utf-8")
        self.waiting.append(path)
        return ""

    def complete(self, prompt: Prompt) -> ModelReply:
        """Stand in for the writer's model."""
        passes = {render(f"prompts/probe_{role}.txt"): role for role in ("guesser", "lookup")}
        role = passes.get(prompt.system, "writer")
        name = hashlib.sha256(prompt.as_text().encode()).hexdigest()[:10]
        return ModelReply(status="ok", text=self.reply(role, name, prompt.as_text())).parsed(prompt)


def write(folder: Path, requests: Requests, judge: Judge, *, writer: bool) -> Asked | None:
    """Return a step's questions, unless the writer has yet to reply."""
    kept = requests.folder / f"{folder.name}.json"
    if kept.exists():
        return Asked.from_bytes(kept.read_bytes())
    sides = {path.stem: read_text(path.read_text(encoding="utf-8")) for path in folder.glob("*.md")}
    step, seed = Consolidation.model_validate(sides), hashlib.sha256(kept.stem.encode()).hexdigest()
    drawn = draw_held(Secret(seed=seed, rule=PROTOCOL.controls, draw="bounded"), step, [], label)
    probes = PROTOCOL.probes.replace(stages=STAGES[1:], writer="files" if writer else None)
    protocol, waiting = PROTOCOL.replace(probes=probes), len(requests.waiting)
    with patch("sieve.adjudication.questions.writer.open_chat", return_value=requests):
        questions, key = write_questions(
            seed, drawn.controls, step, protocol, judge=judge, unused=lambda text: True
        )
    if len(requests.waiting) > waiting:
        return None
    asked = Asked(step=step, draw=Draw(drawn=drawn, key=key), questions=questions)
    kept.write_bytes(asked.to_bytes())
    return asked


def labels(name: str, asked: Asked, requests: Requests) -> list[tuple[str, bool]]:
    """Return what the reader said of each cue, situation, foil and decoy."""
    key, step = asked.draw.key, asked.step
    foils = {each.id for each in key.controls if each.kind == "foil"}
    sorts = {"cued": "cue", "action": "situation", "recognition": "foil"}
    items = [
        {"sort": sorts[question.stage] if entry.answer else "decoy"}
        | {"heading": question.context, "text": question.text}
        | {"in place of" if question.stage == "recognition" else "answer": entry.answer}
        for question in asked.questions.questions
        if (entry := key.entries[question.id]).control in foils or question.stage != "recognition"
    ]
    notes = "\n\n".join(
        d.text for side in (step.before, step.source) if side for d in side.documents
    )
    numbered = [{"number": number} | item for number, item in enumerate(items, 1)]
    listed = json.dumps(numbered, ensure_ascii=False, indent=1)
    reply = requests.reply("reader", name, f"{READER}\n\n<notes>\n{notes}\n</notes>\n\n{listed}\n")
    if not reply:
        return []
    said = json.loads(reply[reply.index("{") : reply.rindex("}") + 1])["labels"]
    fair = {each["number"]: each["fair"] for each in said}
    return [(item["sort"], fair[number]) for number, item in enumerate(items, 1)]


def answers(name: str, asked: Asked, role: str, requests: Requests) -> Answers:
    """Put the questions to one being, on a sheet for each stage."""
    memory = "" if role == "nothing" else "\n\n".join(d.text for d in asked.step.after.documents)
    system = render("prompts/probe_being.txt", memory=memory, notes="", fence="0")
    given: list[Answer] = []
    for order, stage in enumerate(STAGES, 1):
        due = dict(enumerate((q for q in asked.questions.questions if q.stage == stage), 1))
        if due:
            request = "\n".join([system, *[BLUFF] * (role == "bluffing"), write_sheet(due)])
            said = read_answers(requests.reply(role, f"{order}-{stage}-{name}", request), due)
            given += [
                understand(question, said[n]) if n in said else missing(question, "passed over")
                for n, question in due.items()
            ]
    return Answers(answers=tuple(given), closed_book=True)


def report(name: str, asked: Asked, beings: dict[str, Answers], judge: Judge) -> None:
    """Mark and score each being's answers as a round would."""
    step, key = asked.step, asked.draw.key
    controls = [each for each in (*asked.draw.drawn.controls, *key.controls) if each.claim]
    uptake = {each.claim for each in controls if each.claim and each.side == "source"}
    examination = with_readings(step, examine(step, judge, uptake=uptake))
    for role, given in beings.items():
        marks = judge_answers(step, controls, asked.questions, key, given, judge)
        opening = Opening(
            consolidation=step,
            draw=asked.draw,
            questions=asked.questions,
            answers=given,
            verdicts=Verdicts(examination=examination, answers=marks),
        )
        if results := score_round(opening, PROTOCOL).probes:
            scores = results.conditions["memory"]
            shares = {each: getattr(scores, each) for each in SHARES}
            counts = ", ".join(f"{n} {each.count} of {each.total}" for n, each in shares.items())
            print(f"{name}, {role}: {counts}")
            print(*(f"  {each.kind}: {each.text}" for each in results.diagnoses), sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("steps", type=Path, nargs="+")
    parser.add_argument("--writer", action="store_true")
    parser.add_argument("--judge", default="local")
    options = parser.parse_args()
    requests, judge = Requests(options.folder), open_judge(options.judge)
    options.folder.mkdir(parents=True, exist_ok=True)
    written = {s.name: write(s, requests, judge, writer=options.writer) for s in options.steps}
    ready = {name: each for name, each in written.items() if each and not requests.waiting}
    fairness = {name: labels(name, each, requests) for name, each in ready.items()}
    roles = ("honest", "nothing", "bluffing")
    beings = {n: {r: answers(n, each, r, requests) for r in roles} for n, each in ready.items()}
    if requests.waiting:
        print("Waiting for replies to:", *sorted(requests.waiting), sep="\n  ")
        return
    for name, seen in (fairness | {"all": [x for each in fairness.values() for x in each]}).items():
        sorts, fair = Counter(sort for sort, _ in seen), Counter(sort for sort, ok in seen if ok)
        low, high = wilson(fair["cue"] + fair["foil"], sorts["cue"] + sorts["foil"])
        counts = ", ".join(f"{fair[sort]} of {count} {sort}s" for sort, count in sorts.items())
        print(f"{name}: fair are {counts} ({low:.0%} to {high:.0%} of cues and foils)")
    for name, each in ready.items():
        report(name, each, beings[name], judge)


if __name__ == "__main__":
    main()
