"""Time the local judge on real consolidations, beside two plain entailment passes a claim.

    python benchmarks/judge_speed.py MEMORIES_FOLDER REWRITES.jsonl

Every old claim is judged against the new memory, and every new one against the old. Each part runs
in a process of its own, with no cached answers, and starts its clock once its models are loaded.
"""

import argparse
import json
import lzma
import multiprocessing
import os
import random
import resource
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from sieve.audit.items import judge_rows, read_rows
from sieve.judging.local.entailer import CONTRADICTED, ENTAILED, Entailer
from sieve.judging.local.judge import LocalJudge
from sieve.memory.read import read_text
from sieve.memory.versions import read_versions
from sieve.records.judging import Item, Judge, JudgeInfo, Text, Verdict
from sieve.records.memory import Passage, Snapshot
from sieve.system.paths import cache_home
from sieve.text.search import PerText, WordIndex, best
from sieve.text.terms import keys

CLAIMS_OF_A_KIND = 1000
LARGEST_STEP = 600
BASELINE_CLAIMS = 80


class Cost(NamedTuple):
    """Seconds a claim, and the process's peak memory."""

    cpu: float
    wall: float
    megabytes: float


class Baseline:
    """The large model at full precision: once on three passages, and once on the best alone."""

    info = JudgeInfo(name="baseline", version="1")

    def __init__(self) -> None:
        self._index = PerText(WordIndex)

    def judge(self, items: Sequence[Item]) -> Iterator[Verdict]:
        """Yield one verdict for each item."""
        pairs = []
        for item in items:
            nearest = best(self._index(item.text).overlap(keys(item.claim.text))[0], 3)
            found = [item.text.passages[at].text for at in nearest]
            pairs += [(" ".join(found), item.claim.text), (found[0], item.claim.text)]
        answers = Entailer(exact=True).entail(pairs)
        for item, three, one in zip(items, answers[::2], answers[1::2], strict=True):
            p_present = float(max(three[ENTAILED], one[ENTAILED]))
            lacking = "contradicted" if one[CONTRADICTED] >= 0.5 else "absent"
            support = "present" if p_present >= 0.5 else lacking
            yield Verdict(id=item.id, support=support, p_present=p_present)


def both_ways(before: Sequence[Passage], after: Sequence[Passage]) -> list[Item]:
    """Return the items of one step."""
    old, new = Text(passages=tuple(before)), Text(passages=tuple(after))
    asked = [(claim, new) for claim in before] + [(claim, old) for claim in after]
    return [Item(id=str(n), claim=claim, text=text) for n, (claim, text) in enumerate(asked)]


def passages(snapshot: Snapshot) -> list[Passage]:
    """Return a memory as a judge sees it."""
    return [claim.passage() for claim in snapshot.claims]


def steps(path: Path) -> Iterator[list[Item]]:
    """Yield a history's steps in a seeded order, without the largest."""
    if path.suffix == ".xz":
        with lzma.open(path, "rt", encoding="utf-8") as lines:
            states = [json.loads(line)["text"] for line in lines]
        read = read_text
    else:
        states, read = list(read_versions(path)), lambda version: version.snapshot
    for at in random.Random(0).sample(range(1, len(states)), len(states) - 1):
        before, after = passages(read(states[at - 1])), passages(read(states[at]))
        if before and after and len(before) + len(after) <= LARGEST_STEP:
            yield both_ways(before, after)


def sample(*histories: Path) -> list[Item]:
    """Take whole steps from the histories by turns, until there are enough claims."""
    items: list[Item] = []
    for turn in zip(*map(steps, histories), strict=False):
        items += [item for step in turn for item in step]
        if len(items) >= CLAIMS_OF_A_KIND:
            break
    return items


def timed(make: Callable[[], Judge], items: list[Item]) -> Cost:
    """Judge the items in this process."""
    judge = make()
    list(
        judge.judge(both_ways([Passage(text=f"It is {time.time()}.")], [Passage(text="It is 1.")]))
    )
    cpu, wall = time.process_time(), time.perf_counter()
    list(judge.judge(items))
    cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return Cost(cpu / len(items), wall / len(items), peak)


def apart(make: Callable[[], Judge], items: list[Item]) -> Cost:
    """Judge the items in a new process, after forgetting all answers."""
    (cache_home() / "entailment.sqlite").unlink(missing_ok=True)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(timed, make, items).result()


def compare(kinds: dict[str, list[Item]]) -> None:
    """Print both judges' costs. The baseline's is the same for any claim, so a sample will do."""
    totals = {"local": 0.0, "baseline": 0.0}
    for kind, items in kinds.items():
        ours = apart(LocalJudge, items)
        theirs = apart(Baseline, random.Random(0).sample(items, BASELINE_CLAIMS))
        totals["local"] += ours.cpu * len(items)
        totals["baseline"] += theirs.cpu * len(items)
        print(
            f"{kind}, {len(items)} claims: {theirs.cpu / ours.cpu:.1f} times the baseline's speed"
        )
        for name, cost in (("local", ours), ("baseline", theirs)):
            print(
                f"  {name:8} {1000 * cost.cpu:4.0f} ms of CPU a claim,"
                f" {1 / cost.wall:5.1f} claims/s, {cost.megabytes:.0f} MB",
                flush=True,
            )
    print(f"together: {totals['baseline'] / totals['local']:.1f} times", flush=True)


def scale(history: Path) -> None:
    """Print the cost of rewriting ten memories as one, over the mean cost of rewriting one."""
    states = [passages(version.snapshot)[:20] for version in read_versions(history)]
    pairs = [(states[at], states[at + 1]) for at in range(2, 102, 10)]
    singly = [item for pair in pairs for item in both_ways(*pair)]
    merged = both_ways(*([each for pair in pairs for each in pair[side]] for side in (0, 1)))
    ratio = 10 * apart(LocalJudge, merged).cpu / apart(LocalJudge, singly).cpu
    print(f"ten times the memory: {ratio:.1f} times the CPU", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("memories", type=Path)
    parser.add_argument("rewrites", type=Path)
    arguments = parser.parse_args()
    projector = arguments.memories / "hamutay/projector.jsonl"
    learnings, state = (
        arguments.memories / name / "versions.jsonl.xz" for name in ("learnings", "state-file")
    )
    with tempfile.TemporaryDirectory() as folder:
        os.environ["SIEVE_CACHE"] = folder
        for make in (LocalJudge, Baseline):  # Converts the models, which is not what is measured.
            apart(make, both_ways([Passage(text="Yes.")], [Passage(text="Yes.")]))
        compare({"whole rewrites": sample(projector, learnings), "small edits": sample(state)})
        scale(projector)
        labelled = [row for row in read_rows(arguments.rewrites) if row.label != "partial"]
        accuracy = judge_rows(labelled, Baseline()).accuracy
        print(f"the baseline's balanced accuracy on rewrites: {accuracy.balanced:.3f}")


if __name__ == "__main__":
    main()
