"""Time the reading of histories, and measure the memory that streaming a long log takes.

    reading.py --repository MEMORY_IN_GIT --log PROJECTOR.jsonl

The baseline for a history fetches each version with `git show` and parses it with markdown-it,
which is less than Sieve does: no sentences, no redaction. The log is repeated up to 150 MB.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from markdown_it import MarkdownIt

from sieve.memory.versions import read_step, read_versions

LOG_BYTES = 150_000_000


def cpu_seconds() -> float:
    return sum(os.times()[:4])


def peak_megabytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (1e6 if sys.platform == "darwin" else 1e3)


def parse_every_version(memory: Path) -> None:
    git = ["git", "-C", str(memory.parent)]
    parser = MarkdownIt()
    for commit in subprocess.check_output([*git, "rev-list", "HEAD", "--", memory.name]).split():
        show = [*git, "show", f"{commit.decode()}:./{memory.name}"]
        parser.parse(subprocess.run(show, capture_output=True, check=False).stdout.decode())


def time_history(memory: Path) -> None:
    start = cpu_seconds()
    claims = [len(version.snapshot.claims) for version in read_versions(memory)]
    middle = cpu_seconds()
    parse_every_version(memory)
    own, baseline = middle - start, cpu_seconds() - middle
    print(f"{len(claims)} versions, {sum(claims):,} claims: {own:.1f} s of CPU")
    print(f"baseline: {baseline:.1f} s, {baseline / own:.1f} times as long")


def stream_log(log: Path) -> None:
    rows = log.read_bytes()
    with tempfile.TemporaryDirectory() as folder:
        long = Path(folder, "log.jsonl")
        with long.open("wb") as stream:
            stream.writelines(rows for _ in range(LOG_BYTES // len(rows) + 1))
        start = cpu_seconds()
        read_step(long)
        middle = cpu_seconds()
        count = sum(1 for _ in read_versions(long))
        size = long.stat().st_size / 1e6
    print(f"{size:.0f} MB log, its last step: {middle - start:.1f} s of CPU")
    print(f"all {count:,} versions: {cpu_seconds() - middle:.1f} s")
    print(
        f"peak memory: {peak_megabytes():.0f} MB, {peak_megabytes() / size:.2f} of the log's size"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--repository", type=Path, help="a memory file with a history in git")
    parser.add_argument("--log", type=Path, help="a Hamut'ay log")
    arguments = parser.parse_args()
    if arguments.log:
        stream_log(arguments.log)
    if arguments.repository:
        time_history(arguments.repository)


if __name__ == "__main__":
    main()
