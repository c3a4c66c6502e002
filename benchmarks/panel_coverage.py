"""How often the corrected survival's 95% interval holds the truth, and how wide it is."""

import random
from statistics import fmean

from sieve.records.panels import Assignment
from sieve.scoring.panel import correct

CLAIMS, SURVIVAL, ERROR, ROUNDS = 200, 0.7, 0.15, 1000
MEANING = {"present": True, "absent": False}


def simulate(sample: int, chance: random.Random) -> tuple[bool, float]:
    """Return whether one round's interval covers its true rate, and the interval's width."""
    truth = {str(claim): chance.random() < SURVIVAL for claim in range(CLAIMS)}
    machine = {claim: held != (chance.random() < ERROR) for claim, held in truth.items()}
    assigned = {
        claim: Assignment(
            direction="old",
            claim=claim,
            sampled=True,
            machine="present" if machine[claim] else "absent",
            people=("present" if truth[claim] else "absent",),
        )
        for claim in chance.sample(sorted(truth), sample)
    }
    rate = correct(machine, truth, assigned, MEANING, 0.95, alone=False)
    assert rate is not None
    return rate.low <= round(fmean(truth.values()), 6) <= rate.high, rate.high - rate.low


def main() -> None:
    """Print a table in Markdown."""
    print("| Old claims sampled | 95% interval holds the truth | Its mean width |\n|---|---|---|")
    for sample in (5, 10, 30, 100):
        chance = random.Random(sample)
        covered, widths = zip(*(simulate(sample, chance) for _ in range(ROUNDS)), strict=True)
        print(f"| {sample} | {fmean(covered):.1%} | {100 * fmean(widths):.0f} points |")


if __name__ == "__main__":
    main()
