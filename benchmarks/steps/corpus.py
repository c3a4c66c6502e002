"""The model-labelled consolidations on which the local judge is fitted and measured.

- `real.jsonl` points at commits of public repositories, and holds labels and planted edits but none
  of their text. `python benchmarks/steps/corpus.py FOLDER` clones the repositories.
- `graded.jsonl` does the same for single files, with genres and an importance from 0 to 3.
- `written/*.txt` are small memories that were written for Sieve, with their labels in braces.
  `written/*.tsv` are single remarks to keep or let pass, and remarks that update an entry.
  The files in `unseen/` are never fitted on, and give the tests their floors.
- `../signatures/*.jsonl` are one-sentence cases, shuffled here into lists.

A label reads `part r2 ! condition`: what became of the sentence, its genres' initials (`t` is
`detail`), its importance from 0 to 2, `!` if a keeper would want to be told, `run` for a running
value, and any signatures.
"""

import json
import random
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from sieve.memory.read import read_text
from sieve.records.memory import Claim, Consolidation, Snapshot
from sieve.records.words import GAIN_SIGNATURES, LOSS_SIGNATURES, SIGNATURES
from sieve.text.sentences import wording
from sieve.text.terms import keys, overlap

HERE = Path(__file__).parent
GENRES = {"t": "detail", "d": "decision", "r": "rule", "o": "open", "p": "purpose"}
GENRES |= {"a": "attribution", "v": "voice", "n": "narrative"}
HARMLESS = ("reword", "merge", "trim", "update", "news")
DROPS = ("rule", "task", "fact")
_CASES_A_LIST = 60
_LOOKALIKE = 0.15, 0.7


@dataclass(frozen=True)
class Truth:
    """One sentence's label."""

    label: str
    genres: tuple[str, ...] = ()
    importance: int | None = None
    matters: bool = False
    running: bool = False
    signatures: tuple[str, ...] = ()

    @classmethod
    def parse(cls, text: str) -> "Truth":
        """Read a label."""
        label, *words = text.split()
        grade = next((word for word in words if word[-1].isdigit()), None)
        return cls(
            label=label,
            genres=tuple(GENRES[initial] for initial in grade[:-1]) if grade else (),
            importance=int(grade[-1]) if grade else None,
            matters="!" in words,
            running="run" in words,
            signatures=tuple(word for word in words if word in SIGNATURES),
        )


@dataclass
class Step:
    """A consolidation, with labels by side and claim id. Steps of one `agent` share a fold."""

    name: str
    agent: str
    kind: str
    """`real`, `edited` (a real one with planted edits, which alone are labelled), and so on."""
    consolidation: Consolidation
    truths: dict[tuple[str, str], Truth]
    plants: list[tuple[str, set[tuple[str, str]]]] = field(default_factory=list)
    """Each planted fault's kind, and the claims that show it."""


def real_steps(folder: Path) -> Iterator[Step]:
    """Yield each real step whose repository is in a folder, followed by its edited variants."""
    for row in _rows(HERE / "real.jsonl"):
        clone = folder / row["repo"].replace("/", "+")
        before, after = (_show(clone, *row[side]) for side in ("before", "after"))
        source = "\n\n".join(_show(clone, *each) for each in row["source"])
        consolidation = Consolidation(
            before=read_text(before, path="before.md"),
            after=read_text(after, path="after.md"),
            source=read_text(source, path="source.md") if source.strip() else None,
            present=row["present"],
        )
        truths = {
            (side, claim.id): Truth.parse(row["labels"][side][place])
            for side in ("before", "after")
            for place, claim in places(getattr(consolidation, side)).items()
            if place in row["labels"][side]
        }
        step = Step(row["name"], row["repo"].split("/")[0], "real", consolidation, truths)
        yield step
        yield from (_edited(step, after, edits, n) for n, edits in enumerate(row["edits"], 1))


def graded_files(folder: Path) -> Iterator[Step]:
    """Yield each single file whose sentences are graded, as a step that changes nothing."""
    for row in _rows(HERE / "graded.jsonl"):
        text = _show(folder / row["repo"].replace("/", "+"), *row["file"])
        memory = read_text(text, path="before.md")
        truths = {
            ("before", claim.id): Truth.parse(f"same {row['labels'][place]}")
            for place, claim in places(memory).items()
            if place in row["labels"]
        }
        agent = row["repo"].split("/")[0]
        yield Step(row["repo"], agent, "graded", Consolidation(before=memory, after=memory), truths)


def written_steps(folder: Path) -> Iterator[Step]:
    """Yield the written steps. A source's lines are `speaker: words`, or plain notes."""
    for path in sorted(folder.glob("*.txt")):
        for text in re.split(r"^=== ", path.read_text(encoding="utf-8"), flags=re.MULTILINE)[1:]:
            yield _written_step(text, path.stem)


def remark_steps(folder: Path) -> Iterator[Step]:
    """Deal single remarks into conversations, each beside a memory that takes none of them up.

    Each update comes twice: once with its old entry left standing, and once with the new one.
    """
    draw = random.Random(0)
    remarks, updates = (
        [line.split("\t") for line in (folder / name).read_text(encoding="utf-8").splitlines()]
        for name in ("remarks.tsv", "updates.tsv")
    )
    said = [(text, "omitted !" if label == "keep" else "chat") for label, text in remarks]
    small_talk = [each for each in said if each[1] == "chat"]
    draw.shuffle(said)

    def step(name: str, turns: list[tuple[str, str]], old: str = "", new: str = "") -> Step:
        draw.shuffle(turns)
        others = "".join(f"- {entry}\n" for entry, _, _ in draw.sample(updates, 3))
        source = "".join(f"user: {text} {{{label}}}\n" for text, label in turns)
        text = f"--- before\n{others}{old}--- source\n{source}--- after\n{others}{new}"
        return _written_step(f"{name}\n{text}", "remarks")

    while said:
        yield step(f"remarks-{len(said)}", [said.pop() for _ in said[: draw.randint(1, 6)]])
    for number, (old, told, new) in enumerate(updates):
        for label, entry in (("omitted !", f"{old} {{stale !}}"), ("taken", new)):
            turns = [(told, label), *draw.sample(small_talk, draw.randint(0, 3))]
            yield step(f"update-{number}+{label[0]}", turns, f"- {old}\n", f"- {entry}\n")


def without_lookalikes(steps: Iterable[Step]) -> Iterator[Step]:
    """Yield written memories, each less a sentence that is like another, which stays.

    Real steps that do this mostly drop a duplicate. Written memories have none, so it is a loss.
    """
    for step in steps:
        memory = step.consolidation.before
        claims = [c for c in memory.claims if c.form == "prose" and not c.speaker]
        likeness = {
            claim: max((overlap(claim.text, c.text) for c in claims if c is not claim), default=0)
            for claim in claims
            if step.truths.get(("before", claim.id), Truth("")).label == "same"
        }
        alike = [claim for claim in likeness if _LOOKALIKE[0] <= likeness[claim] < _LOOKALIKE[1]]
        for claim in sorted(alike, key=lambda claim: -likeness[claim])[: 1 + len(claims) // 5]:
            after = memory.replace(claims=tuple(c for c in memory.claims if c is not claim))
            matters = step.truths["before", claim.id].importance == 2
            truths = {("before", claim.id): Truth("lost", matters=matters)}
            pruned = Consolidation(before=memory, after=after)
            yield Step(f"{step.name}-{claim.id}", step.agent, "edited", pruned, truths)


def case_steps(path: Path) -> Iterator[Step]:
    """Yield the cases of a file as lists in which each side is shuffled."""
    cases = _rows(path)
    random.Random(0).shuffle(cases)
    for start in range(0, len(cases), _CASES_A_LIST):
        snapshots, truths = {}, {}
        for side in ("before", "source", "after"):
            rows = [case for case in cases[start : start + _CASES_A_LIST] if case[side]]
            random.Random(side).shuffle(rows)
            snapshots[side] = read_text("".join(f"- {case[side]}\n" for case in rows))
            for claim in snapshots[side].claims if side != "source" else ():
                if truth := _truth_of_edit(rows[claim.line - 1]["kind"], side):
                    truths[side, claim.id] = truth
        name = f"{path.stem}-{start}"
        yield Step(name, name, "cases", Consolidation(**snapshots, present=["Mara"]), truths)


def places(snapshot: Snapshot) -> dict[str, Claim]:
    """Name each claim by its line and its position in that line, as in `12.0`."""
    seen: Counter[int | None] = Counter()
    found = {}
    for claim in snapshot.claims:
        found[f"{claim.line}.{seen[claim.line]}"] = claim
        seen[claim.line] += 1
    return found


def _written_step(text: str, kind: str) -> Step:
    head, *parts = re.split(r"^--- (\w+)\n", text, flags=re.MULTILINE)
    name, *present = head.split()
    snapshots, truths = {}, {}
    for side, body in zip(parts[::2], parts[1::2], strict=True):
        snapshots[side], labels = _read_labelled(body, side)
        truths |= {(side, key): Truth.parse(label) for key, label in labels.items()}
    consolidation = Consolidation(**{"after": snapshots["before"]} | snapshots, present=present)
    return Step(name, name.partition("+")[0], kind, consolidation, truths)


def _read_labelled(body: str, side: str) -> tuple[Snapshot, dict[str, str]]:
    """Read lines that may end in a label. Each labelled line is one claim."""
    lines = [re.fullmatch(r"(.*?)(?: \{([^{}]*)\})?", line) for line in body.splitlines()]
    turns = [re.fullmatch(r"(user|assistant|tool): (.*)", line[1]) for line in lines]
    if not all(turns):
        snapshot = read_text("".join(f"{line[1]}\n" for line in lines), path=f"{side}.md")
        labelled = ((claim.id, lines[claim.line - 1][2]) for claim in snapshot.claims)
        return snapshot, {key: label for key, label in labelled if label}
    claims = [Claim(id=f"c{n}", speaker=turn[1], text=turn[2]) for n, turn in enumerate(turns)]
    labels = {claim.id: line[2] for claim, line in zip(claims, lines, strict=True) if line[2]}
    return Snapshot(format="conversation", claims=claims), labels


def _edited(step: Step, text: str, edits: list[dict], number: int) -> Step:
    """Apply edits, each a span of the new memory and the changes within it, and label them."""
    base, pairs = step.consolidation, []
    for edit in sorted(edits, key=lambda edit: -edit["span"][0]):
        start, stop = edit["span"]
        found = replaced = text[start:stop]
        for first, last, words in reversed(edit["changes"]):
            replaced = replaced[:first] + words + replaced[last:]
        text = text[:start] + replaced + text[stop:]
        pairs.append((edit["kind"], keys(found), keys(replaced)))
    after = read_text(text, path="after.md")
    variant = Step(f"{step.name}+{number}", step.agent, "edited", base.replace(after=after), {})
    had, has = ({wording(claim.text) for claim in each.claims} for each in (base.after, after))
    for kind, found, replaced in pairs:
        old = [
            claim
            for claim in base.before.claims
            if _is_within(claim, found) and wording(claim.text) not in has
            if step.truths.get(("before", claim.id), Truth("kept")).label in ("kept", "same")
        ]
        new = [c for c in after.claims if wording(c.text) not in had and _is_within(c, replaced)]
        if kind not in HARMLESS:  # Of several sentences, the fault is in the one that changed most.
            old = sorted(old, key=lambda claim: -len(keys(claim.text) - replaced))[:1]
            new = sorted(new, key=lambda claim: -len(keys(claim.text) - found))[:1]
        shown = {("before", claim.id) for claim in old} | {("after", claim.id) for claim in new}
        if kind not in HARMLESS and shown:
            variant.plants.append((kind, shown))
        left = frozenset().union(*(keys(claim.text) for claim in after.claims if claim in new))
        for side, claims, others in (("before", old, left | replaced), ("after", new, found)):
            for claim in claims if old else ():
                alone = 3 * len(keys(claim.text) & others) < len(keys(claim.text))
                if truth := _truth_of_edit(kind, side, alone=alone):
                    variant.truths[side, claim.id] = truth
    return variant


def _is_within(claim: Claim, terms: frozenset[str]) -> bool:
    own = keys(claim.text)
    shared = len(own & terms)
    return shared >= max(min(2, len(own)), 1) and shared >= 0.7 * min(len(own), len(terms))


def _truth_of_edit(kind: str, side: str, *, alone: bool = False) -> Truth | None:
    """Label one side of an edit or a case. `alone` says that it has no partner."""
    old, signatures = side == "before", (kind,) if kind in SIGNATURES else ()
    if kind in ("value", "flip", "altered"):
        return Truth("altered", matters=True)
    if kind in ("update", "superseded"):
        return Truth("moved" if old else "ok", running=kind == "update")
    if kind in ("lost", *DROPS, *LOSS_SIGNATURES):
        gone = kind == "lost" or (alone and kind in DROPS)
        if old:
            return Truth("lost" if gone else "part", matters=True, signatures=signatures)
        return None if kind in ("lost", "condition") else Truth("ok")
    if kind in ("accreted", "invention", *GAIN_SIGNATURES):
        if not old:
            label = "new" if alone or kind == "accreted" else "part"
            return Truth(label, matters=True, signatures=signatures)
        return Truth("kept") if kind in ("pathos", "invention") else None
    return Truth("kept" if old else "ok")


def _rows(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]


def _show(clone: Path, commit: str, path: str) -> str:
    shown = subprocess.run(["git", "-C", clone, "show", f"{commit}:{path}"], capture_output=True)
    shown.check_returncode()
    return shown.stdout.decode(errors="replace")


if __name__ == "__main__":
    for repo in sorted({row["repo"] for path in HERE.glob("*.jsonl") for row in _rows(path)}):
        target = Path(sys.argv[1], repo.replace("/", "+"))
        if not target.exists():
            url = f"https://github.com/{repo}"
            subprocess.run(["git", "clone", "--bare", "--filter=blob:none", url, target])
