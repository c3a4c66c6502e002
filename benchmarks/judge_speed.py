"""The CPU time and memory of `sieve diff` on whole consolidations, beside another Sieve's.

    python benchmarks/judge_speed.py STEPS BASELINE

Each folder in STEPS has `before.md`, `after.md` and perhaps `source.md`. BASELINE is the `sieve`
command of the version to compare with. Both take each step in turn, in a new process, with their
models already converted and with no cached answers.
"""

import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path


def cost(command: str, step: Path, cache: Path) -> tuple[float, float]:
    """Return the CPU seconds and the peak megabytes of one diff."""
    for answers in cache.glob("*.sqlite*"):
        answers.unlink()
    source = [word for path in step.glob("source.md") for word in ("--source", path)]
    texts = step / "before.md", step / "after.md", *source
    child = subprocess.Popen(
        [command, "diff", *texts, "--budget", "inf", "--json"],
        env=os.environ | {"SIEVE_CACHE": str(cache), "ORT_DISABLE_TELEMETRY": "1"},
        stdout=subprocess.DEVNULL,
    )
    _, status, used = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{command} failed on {step}.")
    return used.ru_utime + used.ru_stime, used.ru_maxrss / 1024


def main(folder: str, baseline: str) -> None:
    """Print each step's seconds, and the totals."""
    steps = sorted(path.parent for path in Path(folder).glob("*/before.md"))
    commands = {"this": str(Path(sys.executable).with_name("sieve")), "baseline": baseline}
    seconds, peaks = Counter(), Counter()
    with tempfile.TemporaryDirectory() as caches:
        for name, command in commands.items():  # Converts the models.
            cost(command, steps[0], Path(caches, name))
        for step in steps:
            costs = {name: cost(each, step, Path(caches, name)) for name, each in commands.items()}
            seconds.update({name: cpu for name, (cpu, _) in costs.items()})
            peaks |= {name: peak for name, (_, peak) in costs.items()}
            print(f"{step.name:24}", *(f"{cpu:6.1f} s" for cpu, _ in costs.values()), flush=True)
    for name in commands:
        print(f"{name}: {seconds[name] / len(steps):.1f} s a step, at most {peaks[name]:.0f} MB")
    print(f"The baseline takes {seconds['baseline'] / seconds['this']:.1f} times the CPU.")


if __name__ == "__main__":
    main(*sys.argv[1:])
