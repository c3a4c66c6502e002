"""Score the annotator on labelled cases: signatures found, and flags where none belongs.

    python benchmarks/signatures/score.py benchmarks/signatures/cases.jsonl --present Noor

All cases share one memory, so the judge must find each claim's counterpart among the others.
"""

import argparse
import json
import random
from collections import defaultdict
from pathlib import Path

from sieve.judging.annotate import annotate
from sieve.judging.judges import open_judge
from sieve.records.judging import Item, Text, Verdict
from sieve.records.memory import Passage
from sieve.records.words import GAIN_SIGNATURES, LOSS_SIGNATURES, SIGNATURES
from sieve.scoring.statistics import wilson

Case = dict[str, str]
FAITHFUL = ("reworded", "decoy", "sourced")


def items_of(cases: list[Case], present: str) -> list[Item]:
    """Put old claims to the new memory, and new claims to the record."""

    def text(*sides: str) -> Text:
        lines = [case[side] for case in cases for side in sides if case[side]]
        random.Random(0).shuffle(lines)
        return Text(passages=tuple(Passage(text=line) for line in lines))

    texts = {"before": text("after"), "after": text("before", "source")}
    return [
        Item(id=case["id"] + side, claim=Passage(text=case[side]), text=against, present=(present,))
        for side, against in texts.items()
        for case in cases
        if case[side]
    ]


def outcomes(case: Case, verdicts: dict[str, Verdict]) -> dict[str, bool]:
    """Return whether the case is right, for each figure that it counts toward."""

    def flags(side: str, kinds: tuple[str, ...]) -> set[str]:
        verdict = verdicts.get(case["id"] + side)
        return {extra.kind for extra in verdict.extras or ()} & set(kinds) if verdict else set()

    gained, lost = flags("after", GAIN_SIGNATURES), flags("before", LOSS_SIGNATURES)
    kind, right = case["kind"], {}
    if kind in SIGNATURES:
        right[kind] = right["any signature found"] = kind in gained | lost
    if kind in FAITHFUL:
        right["faithful, no flag"] = not gained | lost
    if kind not in GAIN_SIGNATURES and case["after"]:
        right["no gain, none flagged"] = not gained
    return right


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", type=Path)
    parser.add_argument("--present", required=True, help="the keeper's name in these cases")
    parser.add_argument("--judge", default="local", choices=("local", "lexical"))
    parser.add_argument("--misses", action="store_true", help="print every missed case")
    args = parser.parse_args()
    cases = [json.loads(row) for row in args.cases.read_text(encoding="utf-8").splitlines()]
    items = items_of(cases, args.present)
    annotated = annotate(items, open_judge(args.judge).judge(items), models=args.judge == "local")
    verdicts = {verdict.id: verdict for verdict in annotated}

    figures = defaultdict(list)
    for case in cases:
        right = outcomes(case, verdicts)
        for name, is_right in right.items():
            figures[name].append(is_right)
        if args.misses and not all(right.values()):
            print(" | ".join(filter(None, case.values())))
            for side in ("before", "after"):
                if verdict := verdicts.get(case["id"] + side):
                    extras = [f"{extra.kind}: {extra.words}" for extra in verdict.extras or ()]
                    print(f"    {side} {verdict.support} {extras}")
    for name, results in sorted(figures.items()):
        low, high = wilson(sum(results), len(results))
        print(f"{name:22} {sum(results):3}/{len(results):<3}  ({low:.2f} to {high:.2f})")


if __name__ == "__main__":
    main()
