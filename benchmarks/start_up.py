"""How long `sieve --help` takes, as a ratio to Inspect AI's `inspect --help`.

python benchmarks/start_up.py PATH_TO_INSPECT
"""

import subprocess
import sys
import time
from pathlib import Path
from statistics import median

REPEATS = 9


def seconds(program: str | Path) -> float:
    """Time one start."""
    started = time.perf_counter()
    subprocess.run([program, "--help"], check=True, capture_output=True)
    return time.perf_counter() - started


def main(inspect: str) -> None:
    """Start the two by turns, and compare their medians."""
    sieve = Path(sys.executable).with_name("sieve")
    pairs = [(seconds(sieve), seconds(inspect)) for _ in range(REPEATS)]
    ours, theirs = map(median, zip(*pairs, strict=True))
    print(f"sieve {ours:.3f} s, inspect {theirs:.3f} s: 1/{theirs / ours:.1f} of its time")


if __name__ == "__main__":
    main(sys.argv[1])
