"""What watching a memory costs: disk, an idle tick, and a hook on a long transcript.

python benchmarks/ticks.py [TICKS]

Times are CPU seconds, each as a ratio to a baseline from the same run.
"""

import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from sieve.household.household import Household
from sieve.memory.read import read_memory
from sieve.records.household import Being
from sieve.rounds.round import Round, latest_round
from sieve.rounds.run import abandon
from sieve.rounds.sessions import Session
from sieve.rounds.verify import bundle_of
from sieve.unattended import hook_work
from sieve.unattended.tick import tick

START_BYTES, END_BYTES, TRANSCRIPT_BYTES, CONTEXT_BYTES = 200_000, 476_000, 50_000_000, 400_000
CHANCE = random.Random(1)
WORDS = ["".join(CHANCE.choices("bdgklmnprstvaeiou", k=CHANCE.randint(3, 8))) for _ in range(4000)]


def sentences(size: int, start: str = "") -> str:
    """Return about so many bytes of made-up lines, which compress no better than prose."""
    lines = (
        f"{start}The {' is in the '.join(CHANCE.sample(WORDS, 8))}.\n" for _ in range(size // 124)
    )
    return "".join(lines)


def seconds(work: Callable[[], object], who: int = resource.RUSAGE_SELF) -> float:
    """Return the CPU time that some work takes in this process, or in its children."""
    before = sum(resource.getrusage(who)[:2])
    work()
    return sum(resource.getrusage(who)[:2]) - before


def command(*arguments: str) -> float:
    """Return the CPU time of one `sieve` command."""
    line = [sys.executable, "-m", "sieve", *arguments]
    return seconds(
        lambda: subprocess.run(line, check=True, capture_output=True), resource.RUSAGE_CHILDREN
    )


def growing(folder: Path, ticks: int) -> None:
    """Append before each tick, nothing of it sourced; then tick idly, and rewrite once."""
    memory = folder / "MEMORY.md"
    memory.write_text(sentences(START_BYTES, "- "))
    being = Being(name="scout", memory=str(memory), judge="lexical")
    with Household.create() as household:
        household.beings.save(being)
        list(tick(household, being))
        for _ in range(ticks):
            with memory.open("a") as file:
                file.write(sentences((END_BYTES - START_BYTES) // 200, "- "))
            list(tick(household, being))
        disk = sum(path.stat().st_size for path in folder.glob("homes/**/*") if path.is_file())
        text = memory.stat().st_size
        print(f"{ticks} ticks: {disk / 1e6:.1f} MB of disk for {text / 1e3:.0f} KB of text")

        time.sleep(0.1)
        list(tick(household, being))
        pairs = [(command("tick"), command("--help")) for _ in range(7)]
        idle, baseline = map(median, zip(*pairs, strict=True))
        print(f"An idle tick: {idle:.3f} s, {idle / baseline:.2f} times `sieve --help`")

        memory.write_text(memory.read_text().partition("\n")[2])
        list(tick(household, being))
        bundle = bundle_of(Round(household, "scout-1")).model_dump_json()
        print(f"That round's bundle, once a rewrite has closed it: {len(bundle) / 1e6:.1f} MB")


def hook(folder: Path) -> None:
    """Time the part of a hook that the agent waits for, on a long transcript and on its end."""
    rows, text = [], sentences(4000)
    for number in range(TRANSCRIPT_BYTES // len(text)):
        message = {"role": "user", "content": f"Turn {number}. {text}"}
        row = {"type": "user", "uuid": f"u{number}", "parentUuid": None, "message": message}
        is_summary = number % (CONTEXT_BYTES // len(text)) == 0
        rows.append(json.dumps(row | ({"isCompactSummary": True} if is_summary else {})) + "\n")
    last = max(number for number, row in enumerate(rows[:-50]) if "isCompactSummary" in row)
    rows = rows[: last + 50]
    being = Being(name="coder", memory=str(folder), sessions="claude-code", judge="lexical")
    with Household.create() as household:

        def held(lines: list[str]) -> float:
            (path := folder / "session.jsonl").write_text("".join(lines))
            session = Session(transcript=str(path), length=path.stat().st_size)
            spent = seconds(lambda: hook_work.before(household, being, session, lambda: True))
            abandon(latest_round(household, being.name), "Timed.")
            return spent

        _, short, long = held(rows[last:]), held(rows[last:]), held(rows)
    whole = seconds(lambda: read_memory(folder / "session.jsonl"))
    print(
        f"A hook on {sum(map(len, rows)) / 1e6:.0f} MB: {long:.2f} s, {long / short:.2f} times one "
        f"on its last context alone, and {long / whole:.2f} times one reading of the whole"
    )


def main(ticks: str = "200") -> None:
    """Measure in throwaway folders."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        os.environ["SIEVE_HOME"] = str(folder / "homes" / "household")
        os.environ["SIEVE_ADJUDICATOR_HOME"] = str(folder / "homes" / "adjudicator")
        growing(folder, int(ticks))
        hook(folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
