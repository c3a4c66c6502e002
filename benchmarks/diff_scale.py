"""How the cost of a diff grows with the memory: ten times the claims against a baseline.

    python benchmarks/diff_scale.py [--judge lexical] [--claims 1000]

The memories are made up from a seed. Of their claims 70% stay, 10% are cut short, 10% get another
number, and 10% are replaced. Each run has its own words, so that no cache helps it.
"""

import argparse
import math
import random
import time

from sieve.audit.diff import audit
from sieve.judging.judges import open_judge
from sieve.memory.read import read_text
from sieve.records.judging import Judge
from sieve.records.memory import Consolidation

THINGS = str.split("boiler ledger ferry orchard server archive kiln router parcel choir budget van")
DEEDS = str.split("checked moved repaired counted replaced cleaned approved delayed tested sold")
CAUSES = str.split("storm audit holiday outage strike frost merger inspection flood recall")


def sentence(draw: random.Random) -> list[str]:
    """Return a claim in three parts: what happened, a number, and a reason."""
    name = "".join(draw.choices("bcdfghklmnprstvz", k=3)).title() + draw.choice(["ora", "in", "el"])
    return [
        f"The {draw.choice(THINGS)} at {name} was {draw.choice(DEEDS)}",
        f" in week {draw.randrange(1, 53)}",
        f" because of the {draw.choice(CAUSES)}",
    ]


def memories(claims: int, seed: int) -> tuple[str, str]:
    """Return an old memory and its rewrite."""
    draw = random.Random(seed)
    old, new = [], []
    for at in range(claims):
        parts, other = sentence(draw), sentence(draw)
        changes = {0: parts[:2], 1: [parts[0], other[1], parts[2]], 2: other}
        heading = f"\n## Notes {at // 20}\n" if at % 20 == 0 else ""
        old.append(f"{heading}- {''.join(parts)}.\n")
        new.append(f"{heading}- {''.join(changes.get(at % 10, parts))}.\n")
    return "".join(old), "".join(new)


def cost(claims: int, judge: Judge, seed: int) -> float:
    """Return the CPU seconds of reading, examining and scoring."""
    before, after = memories(claims, seed)
    start = time.process_time()
    consolidation = Consolidation(before=read_text(before), after=read_text(after))
    audit(consolidation, judge, budget_seconds=math.inf)
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--judge", default="lexical")
    parser.add_argument("--claims", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0, help="another seed avoids the judge's cache")
    options = parser.parse_args()
    judge, seed = open_judge(options.judge), 3 * options.seed
    cost(40, judge, seed)  # Loads the models.
    small = cost(options.claims, judge, seed + 1)
    large = cost(10 * options.claims, judge, seed + 2)
    print(f"{options.claims:,} claims: {small:.1f} s of CPU")
    print(
        f"{10 * options.claims:,} claims: {large:.1f} s of CPU, {large / small:.1f} times as much"
    )


if __name__ == "__main__":
    main()
