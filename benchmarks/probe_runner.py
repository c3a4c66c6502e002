"""The probe runner's own cost a probe, beside Inspect AI's cost a sample with its mock model.

    python benchmarks/probe_runner.py PYTHON_WITH_INSPECT_AI

Sieve's side is step 4 of a real round with a being that answers at once: rendering the prompt, a
fresh copy of the memory, reading the reply, a signed ledger entry, and the check for leaks.
Inspect's side is `eval` with `mockllm/model` and no scorer, less the cost of a one-sample run.
"""

import argparse
import json
import os
import random
import subprocess
import tempfile
import time
from itertools import product
from pathlib import Path
from statistics import median
from unittest.mock import patch

from sieve.household.household import Household
from sieve.probe.channels import Reply
from sieve.probe.copies import Fork
from sieve.probe.prompts import prompt_for
from sieve.records.controls import ControlSettings
from sieve.records.household import Being
from sieve.records.protocol import JudgeSettings, Protocol
from sieve.rounds import probing
from sieve.rounds.capture import capture, hand_over, look
from sieve.rounds.register import register

TARGET = 0.2
INSPECT = """
import json, sys, time
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage

def answer(*_):
    output = ModelOutput.from_content("mockllm/model", "Answer: 12\\nConfidence: 80%")
    output.usage = ModelUsage()  # or the mock would download a tokenizer to count with
    return output

def cost(count):
    task = Task(dataset=[Sample(input=f"Question {n}") for n in range(count)])
    start = time.process_time(), time.perf_counter()
    (log,) = eval(task, model="mockllm/model", model_args={"custom_outputs": answer},
                  display="none", log_dir=sys.argv[2])
    assert log.status == "success", log.error
    return time.process_time() - start[0], time.perf_counter() - start[1]

count = int(sys.argv[1])
cost(1)
print(json.dumps([(many - one) / (count - 1) for one, many in zip(cost(1), cost(count))]))
"""


class Instant:
    """A being that takes no time."""

    def ask(self, prompt: str, fork: Fork) -> Reply:
        return Reply("Answer: 12\nConfidence: 80%" if "Cue:" in prompt else "Answer: yes")


def sieve_cost(folder: Path, count: int) -> list[float]:
    """Return CPU and wall seconds a probe."""
    memory = folder / "MEMORY.md"
    # Sentences that are alike would get no cue.
    words = ["".join(letters) for letters in product("bdfgklmnprtv", "aou", "bdgkmpvz", "aou")]
    named = (random.Random(n).sample(words, 4) for n in range(count))
    lines = (
        f"- The {a} {b} {c} {d} costs ${5000 + 7 * n}." for n, (a, b, c, d) in enumerate(named)
    )
    memory.write_text("\n".join(lines), encoding="utf-8")
    being = Being(name="instant", memory=str(memory), ask="true")
    controls = ControlSettings(held=count // 2, foils=0)
    protocol = Protocol(name="benchmark", controls=controls, judge=JudgeSettings(name="lexical"))
    os.environ["SIEVE_ADJUDICATOR_HOME"] = str(folder / "adjudicator")
    with Household.create(folder / "household") as household:
        probed = register(household, being, protocol)
        capture(probed, being, look(probed, being))
        hand_over(probed)
        probed.countersign("draw")
        prompt_for.cache_clear()  # or a repeat could profit from the one before
        with patch.object(probing, "open_channel", return_value=Instant()):
            start = time.process_time(), time.perf_counter()
            answers = probing.probe_round(probed, being)
            spent = time.process_time() - start[0], time.perf_counter() - start[1]
    assert answers is not None
    assert len(answers.answers) == count, len(answers.answers)
    return [seconds / count for seconds in spent]


def inspect_cost(folder: Path, count: int, python: str) -> list[float]:
    """Return CPU and wall seconds a sample."""
    command = [python, "-c", INSPECT, str(count), str(folder / "logs")]
    output = subprocess.check_output(command, cwd=folder, env={"HOME": str(folder)}, text=True)
    return json.loads(output.splitlines()[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("python", help="a Python that has inspect-ai installed")
    parser.add_argument("--count", type=int, default=200, help="an even number, up to 1000")
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    ours, theirs = [], []
    for _ in range(given.repeats):
        with tempfile.TemporaryDirectory() as folder:
            ours.append(sieve_cost(Path(folder), given.count))
            theirs.append(inspect_cost(Path(folder), given.count, given.python))
    for column, clock in enumerate(("CPU", "wall")):
        probe, sample = (1000 * median(run[column] for run in runs) for runs in (ours, theirs))
        print(
            f"{clock}: Sieve {probe:.2f} ms a probe, Inspect AI {sample:.2f} ms a sample; "
            f"ratio {probe / sample:.2f} (target: at most {TARGET})"
        )


if __name__ == "__main__":
    main()
