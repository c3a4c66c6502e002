"""Time `sieve history` beside a plain script, and measure the memory that a long log takes.

    history.py --repository MEMORY_IN_GIT --log LOG.jsonl

The plain script fetches every version with `git show`, splits it with markdown-it and a regular
expression, and counts ages and 3-grams. It redacts nothing and follows no rewordings. The log is
repeated up to 150 MB. Times are CPU time, with that of child processes.
"""

import argparse
import json
import os
import re
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from markdown_it import MarkdownIt

LOG_BYTES = 150_000_000


def sieve_history(memory: Path) -> dict[str, Any]:
    command = [sys.executable, "-m", "sieve", "history", str(memory), "--json"]
    return json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL))


def plain_history(memory: Path) -> dict[str, Any]:
    git, parser = ["git", "-C", str(memory.parent)], MarkdownIt()
    commits = subprocess.check_output([*git, "rev-list", "--reverse", "HEAD", "--", memory.name])
    ages, earlier, shares = {}, set(), []
    for commit in commits.decode().split():
        show = [*git, "show", f"{commit}:./{memory.name}"]
        text = subprocess.run(show, capture_output=True, check=False).stdout.decode()
        blocks = [" ".join(token.content.split()) for token in parser.parse(text) if token.content]
        sentences = {each for block in blocks for each in re.split(r"(?<=[.!?]) ", block)}
        ages = {sentence: ages.get(sentence, 0) + 1 for sentence in sentences}
        words = re.findall(r"\b[a-z]{3,}\b", text.lower())
        trigrams = set(zip(words, words[1:], words[2:], strict=False))
        if earlier:
            shares.append(len(earlier & trigrams) / len(earlier))
        earlier = trigrams
    summary = {"trigram_survival": sum(shares) / len(shares)}
    return {"versions": len(commits.split()), "summary": summary}


def timed(name: str, work: Callable[[Path], dict[str, Any]], memory: Path) -> float:
    start = sum(os.times()[:4])
    found = work(memory)
    seconds = sum(os.times()[:4]) - start
    survival = found["summary"]["trigram_survival"]
    print(
        f"{name}: {found['versions']:,} versions, 3-gram survival {survival:.3f}, {seconds:.1f} s"
    )
    return seconds


def stream(log: Path) -> None:
    rows = log.read_bytes()
    with tempfile.TemporaryDirectory() as folder:
        long = Path(folder, "log.jsonl")
        with long.open("wb") as file:
            file.writelines(rows for _ in range(LOG_BYTES // len(rows) + 1))
        timed(f"a log of {long.stat().st_size / 1e6:.0f} MB", sieve_history, long)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    print(f"peak memory: {peak / (1e6 if sys.platform == 'darwin' else 1e3):.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--repository", type=Path, help="a memory file with a history in git")
    parser.add_argument("--log", type=Path, help="a Hamut'ay log")
    arguments = parser.parse_args()
    if arguments.log:
        stream(arguments.log)
    if arguments.repository:
        own = timed("sieve history", sieve_history, arguments.repository)
        plain = timed("plain script", plain_history, arguments.repository)
        print(f"the plain script takes {plain / own:.2f} times as long")


if __name__ == "__main__":
    main()
