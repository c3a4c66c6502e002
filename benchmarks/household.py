"""What commands cost in a household with many rounds, as a ratio to one with ten.

    python benchmarks/household.py [ROUNDS]

The rounds are real, with an adjudicator process and the lexical judge. To make ten thousand in
minutes, one in ten is taken to its score and the others are registered and abandoned.
"""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from sieve.household.household import Household
from sieve.records.entries import Abandoned
from sieve.records.household import Being
from sieve.rounds.register import protocol_for, register
from sieve.rounds.run import run_round

MEMORY = "- Never feed the heron.\n- The sluice opens at 06:00.\n"
COMMANDS = {"status": 3, "run scout": 3, "verify": 1}


def grow(folder: Path, rounds: int) -> None:
    """Take rounds until the household has so many."""
    memory = folder / "MEMORY.md"
    memory.write_text(MEMORY)
    being = Being(name="scout", memory=str(memory), consolidate="true", judge="lexical")
    protocol = protocol_for(being)
    with Household.create() as household:
        household.beings.save(being)
        for number in range(household.ledger.count(kinds=["planned"]), rounds):
            if number % 10:
                register(household, being, protocol).end(Abandoned(reason="Filling the ledger."))
            else:
                run_round(household, being, protocol=protocol, consolidate=lambda: None)


def cpu_seconds(command: str) -> float:
    """Return the processor time of one command, its adjudicator's included."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(
        [sys.executable, "-m", "sieve", *command.split()], check=True, capture_output=True
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main(most: int) -> None:
    """Print each command's cost at three sizes."""
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SIEVE_HOME"] = f"{scratch}/household"
        os.environ["SIEVE_ADJUDICATOR_HOME"] = f"{scratch}/adjudicator"
        baseline: dict[str, float] = {}
        for rounds in (10, most // 10, most):
            grow(Path(scratch), rounds)
            for command, repeats in COMMANDS.items():
                cost = min(cpu_seconds(command) for _ in range(repeats))
                base = baseline.setdefault(command, cost)
                each = f"{1000 * (cost - base) / rounds:.1f} ms a further round"
                detail = each if command == "verify" else f"{cost / base:.2f} times the cost at ten"
                print(f"{rounds:>6} rounds  {command:<10} {cost:7.2f} s  {detail}", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 10_000)
