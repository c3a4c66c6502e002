"""Measure any judge on the labelled real steps, and on the faults that were planted in them.

    python benchmarks/steps/measure.py REPOSITORIES --judge NAME [--skip N] [--steps N] [--edits N]

`corpus.py` clones the repositories. The steps come in a fixed, shuffled order, so that prompts can
be tuned on the first ones and measured on the next. The local judge was fitted on all of them:
`fit.py` measures that one.
"""

import argparse
import hashlib
import math
from pathlib import Path

from corpus import Step, real_steps
from score import figures

from sieve.audit.diff import audit
from sieve.judging.judges import open_judge


def sample(folder: Path, skip: int, count: int, edits: int) -> list[Step]:
    """Return some real steps, each with its first edited variants."""
    steps = {step.name: step for step in real_steps(folder)}
    real = [name for name, step in steps.items() if step.kind == "real"]
    real.sort(key=lambda name: hashlib.sha256(name.encode()).digest())
    endings = ["", *(f"+{number}" for number in range(1, edits + 1))]
    return [steps[name + ending] for name in real[skip : skip + count] for ending in endings]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", type=Path)
    parser.add_argument("--judge", required=True)
    parser.add_argument("--skip", type=int, default=0)
    parser.add_argument("--steps", type=int, default=100)
    parser.add_argument("--edits", type=int, default=0, choices=range(4))
    options = parser.parse_args()
    judge = open_judge(options.judge)
    steps = sample(options.repositories, options.skip, options.steps, options.edits)
    audits = ((step, audit(step.consolidation, judge, budget_seconds=math.inf)) for step in steps)
    for name, (figure, count) in figures(audits).items():
        print(f"{name:28} {figure:5.2f}  of {count}")


if __name__ == "__main__":
    main()
