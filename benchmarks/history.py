"""Time `sieve history` beside a plain script, and measure the memory that a long log takes.

    history.py --repository MEMORY_IN_GIT --log LOG.jsonl

The plain script fetches every version with `git show`, splits it, and counts ages and 3-grams, and
no more. It runs with Sieve's splitter and no cache, which must give the same ages, and with a rough
one that redacts nothing and keeps no place. The log is repeated up to 150 MB. Times are CPU time.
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
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

from markdown_it import MarkdownIt

from sieve.memory.read import read_text
from sieve.text.sentences import wording

LOG_BYTES = 150_000_000
MARKDOWN = MarkdownIt()


def sieve_history(memory: Path) -> dict[str, Any]:
    command = [sys.executable, "-m", "sieve", "history", str(memory), "--json"]
    return json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL))


def rough_split(text: str) -> set[str]:
    blocks = [" ".join(each.content.split()) for each in MARKDOWN.parse(text) if each.content]
    return {sentence for block in blocks for sentence in re.split(r"(?<=[.!?]) ", block)}


def full_split(text: str) -> set[str]:
    with mock.patch("sieve.text.cache._LONGEST", -1):
        return {wording(claim.text) for claim in read_text(text).claims}


def plain_history(split: Callable[[str], set[str]], memory: Path) -> dict[str, Any]:
    git = ["git", "-C", str(memory.parent)]
    commits = subprocess.check_output([*git, "rev-list", "--reverse", "HEAD", "--", memory.name])
    ages, earlier, shares = {}, set(), []
    for commit in commits.decode().split():
        show = [*git, "show", f"{commit}:./{memory.name}"]
        text = subprocess.run(show, capture_output=True, check=False).stdout.decode()
        ages = {sentence: ages.get(sentence, 0) + 1 for sentence in split(text)}
        words = re.findall(r"\b[a-z]{3,}\b", text.lower())
        trigrams = set(zip(words, words[1:], words[2:], strict=False))
        if earlier:
            shares.append(len(earlier & trigrams) / len(earlier))
        earlier = trigrams
    return {
        "versions": len(commits.split()),
        "summary": {"trigram_survival": sum(shares) / len(shares)},
        "claims": [{"text": text, "age": age} for text, age in ages.items()],
    }


def timed(name: str, work: Callable[[Path], dict[str, Any]], memory: Path) -> float:
    start = sum(os.times()[:4])
    found = work(memory)
    seconds = sum(os.times()[:4]) - start
    ages = {wording(claim["text"]): claim["age"] for claim in found["claims"]}
    print(
        f"{name}: {seconds:.1f} s; {found['versions']:,} versions, ages adding up to "
        f"{sum(ages.values()):,}, 3-gram survival {found['summary']['trigram_survival']:.3f}"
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
        for split in (full_split, rough_split):
            plain = timed(split.__name__, partial(plain_history, split), arguments.repository)
            print(f"  {plain / own:.2f} times as long")


if __name__ == "__main__":
    main()
