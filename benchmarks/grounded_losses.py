"""What share of a log's declared losses is grounded in the memory before them.

    grounded_losses.py PROJECTOR.jsonl [--judge NAME]

Each declaration goes to the judge as a claim, with the previous version as the text. It is grounded
if the verdict is `present` or `partial`. A declaration describes where a claim asserts, so the
judge's usual error rate need not hold, and two checks are made on these very items: a quarter
of them against a version half the history away, and a model-labelled sample.
"""

import argparse
from collections import Counter
from pathlib import Path

from sieve.judging.judges import ensure_available, open_judge
from sieve.memory.versions import read_versions
from sieve.records.judging import Item, Judge, Text
from sieve.records.memory import Passage, Snapshot
from sieve.scoring.statistics import wilson

GROUNDED = ("present", "partial")

# Forty declarations of Hamut'ay's projector.jsonl, drawn at random, as VERSION.POSITION. They were
# model-labelled before the judge ran: did the previous version hold the thing said to be lost?
HELD = "2.1 6.1 11.4 17.1 20.5 21.1 28.4 29.0 30.2 42.0 85.0 87.3 89.1"
NOT_HELD = (
    "14.4 14.5 22.0 22.2 44.3 49.3 50.3 54.1 54.2 58.1 61.5 62.4 63.4 65.0 65.5 66.1 70.1 71.0 "
    "76.2 79.3 81.0 95.2 96.2 98.1 99.4 103.0 104.1"
)


def verdicts(snapshots: list[Snapshot], judge: Judge, back: int, stride: int) -> dict[str, str]:
    """Judge the declarations of every `stride`th version against the version `back` earlier."""
    found = {}
    for at in range(1, len(snapshots), stride):
        text = Text(passages=tuple(claim.passage() for claim in snapshots[at - back].claims))
        items = [
            Item(id=f"{at + 1}.{position}", claim=Passage(text=loss.text), text=text)
            for position, loss in enumerate(snapshots[at].declared_losses)
        ]
        found |= {verdict.id: verdict.support for verdict in judge.judge(items)}
    return found


def share(name: str, count: int, total: int) -> None:
    low, high = wilson(count, total)
    print(f"{name}: {count} of {total}, {count / total:.1%} (95%: {low:.0%} to {high:.0%})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("log", type=Path)
    parser.add_argument("--judge", default="local")
    arguments = parser.parse_args()
    judge = open_judge(arguments.judge)
    ensure_available(judge)
    snapshots = [version.snapshot for version in read_versions(arguments.log)]
    total = sum(len(snapshot.declared_losses) for snapshot in snapshots)
    print(judge.info)

    found = verdicts(snapshots, judge, back=1, stride=1)
    print(f"{total} declarations, {total - len(found)} of them with no memory before them")
    print(dict(Counter(found.values())))
    share("grounded", sum(support in GROUNDED for support in found.values()), total)
    for name, keys in (("held", HELD.split()), ("not held", NOT_HELD.split())):
        supports = [found[key] for key in keys]
        share(f"labelled {name}", len(keys), len(f"{HELD} {NOT_HELD}".split()))
        share("  called grounded", sum(each in GROUNDED for each in supports), len(keys))
        print(f"  {dict(Counter(supports))}", flush=True)
    chance = verdicts(snapshots, judge, back=len(snapshots) // 2, stride=4)
    share("grounded in a distant version", sum(s in GROUNDED for s in chance.values()), len(chance))


if __name__ == "__main__":
    main()
