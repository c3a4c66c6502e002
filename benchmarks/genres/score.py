"""Score genre, vividness and language on the claims that were held out of the fit.

python benchmarks/genres/score.py MEMORIES_FOLDER
"""

import argparse
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from labelled import Labelled, read_labelled

from sieve.judging.labels import label_claims
from sieve.scoring.statistics import wilson


def report(rows: list[Labelled]) -> None:
    pairs = list(zip(rows, label_claims([row.claim for row in rows]), strict=True))
    commonest = Counter(row.genre for row in rows).most_common(1)[0][0]
    show("genre right", (row.genre == label.genre for row, label in pairs))
    show(f"always '{commonest}'", (row.genre == commonest for row in rows))
    show("rules found", (label.genre == "rule" for row, label in pairs if row.genre == "rule"))
    show("called rule, and is", (row.genre == "rule" for row, got in pairs if got.genre == "rule"))
    show("vivid found", (label.vivid for row, label in pairs if row.vivid))
    show("plain left plain", (not label.vivid for row, label in pairs if not row.vivid))
    show("English", (label.english for _, label in pairs))


def show(name: str, results: Iterable[bool]) -> None:
    counts = Counter(results)
    low, high = wilson(counts[True], counts.total())
    print(f"  {name:20} {counts[True]:3}/{counts.total():<3}  ({low:.2f} to {high:.2f})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("memories", type=Path)
    rows = read_labelled("held.jsonl", parser.parse_args().memories)
    print("written")
    report([row for row in rows if row.memory == "written"])
    print("real")
    report([row for row in rows if row.memory != "written"])


if __name__ == "__main__":
    main()
