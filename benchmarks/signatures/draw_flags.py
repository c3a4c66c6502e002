"""Audit some real steps, and print flags drawn at random for somebody to read.

python benchmarks/signatures/draw_flags.py --present Robin projector.jsonl:12 repo/MEMORY.md:7
"""

import argparse
import math
import random

from sieve.audit.diff import diff


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("steps", nargs="+", metavar="MEMORY:VERSION[:SOURCE]")
    parser.add_argument("--present", action="append", default=[])
    parser.add_argument("--count", type=int, default=50)
    args = parser.parse_args()
    flags, claims = [], 0
    for step in args.steps:
        memory, version, *source = step.split(":")
        found = diff(
            memory,
            version=int(version),
            source=source,
            present=args.present,
            budget_seconds=math.inf,
        )
        both = [*found.before, *found.after]
        claims += len(both)
        flags += [(step, claim, kind) for claim in both for kind in claim.signatures]
    print(f"{len(flags)} flags on {claims} claims")
    drawn = random.Random(0).sample(flags, min(args.count, len(flags)))
    for number, (step, claim, kind) in enumerate(drawn, 1):
        words = [flag.words for flag in claim.flags if flag.kind == kind]
        print(f"{number}. {step} {kind} {words}\n   claim: {claim.text}")
        for quote in claim.evidence[:2]:
            print(f"   {quote.side}: {quote.text}")


if __name__ == "__main__":
    main()
