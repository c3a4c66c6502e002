"""Kill a staged round around each commit and each change of a file, and look at what is left.

    python -m tests.support.staging SHAPE EVERY

The swap is killed at every point, and the audit ahead of it at every EVERY-th.
"""

import json
import os
import shutil
import signal
import sqlite3
import sys
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

from sieve.memory.read import read_memory
from sieve.records.entries import Applied, Planned
from sieve.rounds.round import Round, open_rounds
from sieve.rounds.run import close_rounds
from sieve.rounds.staged_copy import StagedCopy
from sieve.rounds.staging import apply_round, last_staged, run_staged
from sieve.rounds.verify import verify_household
from tests.support.crashes import FORK, Trial, watch_commits
from tests.support.households import AFTER, BEFORE

QUERY = "::SELECT text FROM notes"
OLD = {"MEMORY.md": BEFORE, "same.md": "- Ferns like shade.\n", "old/gone.md": "- Moss is free.\n"}
NEW = {"MEMORY.md": AFTER, "same.md": OLD["same.md"], "new/made.md": "- Moss is free.\n"}
_CHANGES = ("os.rename", "os.link", "os.remove", "os.rmdir", "shutil.copyfile", "ctypes.dlsym")


def write_tree(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def tree(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_text("utf-8") for path in files}


def write_database(path, text, mode="delete"):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(f"PRAGMA journal_mode = {mode}")
        database.execute("CREATE TABLE notes (text)")
        database.executemany("INSERT INTO notes VALUES (?)", zip(text.splitlines()))
    return path


def shaped(folder, shape):
    """Write a memory; return its spec, that of its next state, and a command that leads there."""
    if shape in ("delete", "wal"):
        old = write_database(folder / "memory.db", BEFORE, shape)
        new = write_database(folder / "next.db", AFTER, shape)
        return f"{old}{QUERY}", f"{new}{QUERY}", f'cp {new} "${{SIEVE_MEMORY%%::*}}"'
    old, new = write_tree(folder / "memory", OLD), write_tree(folder / "next", NEW)
    if shape == "file":
        return str(old / "MEMORY.md"), new / "MEMORY.md", f'cp {new}/MEMORY.md "$SIEVE_MEMORY"'
    return str(old), new, f'rm -r "$SIEVE_MEMORY"/old; cp -r {new}/. "$SIEVE_MEMORY"'


def die_at(trial, fatal, work):
    """Do some work in a fork that dies at its `fatal`-th moment; tell whether it did."""

    def main():
        seen = trial.moments["household"]
        seen.value = 0

        def moment(*_):
            seen.value += 1
            if seen.value == fatal:
                os.kill(os.getpid(), signal.SIGKILL)

        def stepping(frame, event, _):
            if event == "call" and frame.f_code.co_name == "stepped":  # Within a transaction.
                moment()

        with trial.household() as household:
            watch_commits(seen, fatal)
            sys.addaudithook(lambda event, _: event in _CHANGES and moment())
            sys.setprofile(stepping if "::" in trial.being.memory and work is apply else None)
            work(trial, household)

    process = FORK.Process(target=main)
    process.start()
    process.join()
    assert process.exitcode in (0, -signal.SIGKILL)
    return bool(process.exitcode)


def stage(trial, household, fail_on=()):
    run_staged(household, trial.being, protocol=trial.protocol, fail_on=fail_on)


def apply(trial, household):
    apply_round(last_staged(household, "scout"), trial.being)


def hold_back(trial, household):
    stage(trial, household, "accreted")


def recover(trial, states):
    """Check that the memory is whole, and that the keeper can go on; say which state it was in."""
    live = states.index(read_memory(trial.being.memory).claims)
    with trial.household() as household:
        if open_rounds(household):
            close_rounds(household, trial.being)
        staged = last_staged(household, "scout")
        if staged and staged.state.status == "scored":
            apply(trial, household)
        else:
            assert live == 0
            stage(trial, household)
        assert read_memory(trial.being.memory).claims == states[1]
        assert household.ledger.count(kinds=[Applied.KIND]) == 1
        last = Round(household, household.ledger.last(kinds=[Planned.KIND]).entry.round)
        assert read_memory(StagedCopy.of(last).old).claims == states[0]
        assert verify_household(household).faults == ()
    assert not list(trial.folder.rglob("*.sieve-swap"))
    return ("old", "new")[live]


def main(shape, every):
    outcomes = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        folder, saved = Path(scratch, "work"), Path(scratch, "saved")
        folder.mkdir()
        trial = Trial(folder)
        memory, following, command = shaped(folder, shape)
        trial.being = trial.being.replace(
            memory=memory, consolidate=command, honours_paths=True, ask=None
        )
        texts = [read_memory(each).claims for each in (memory, following)]
        if "::" in memory:
            texts[1] = tuple(claim.replace(path="memory.db") for claim in texts[1])
        for work, step in ((stage, every), (apply, 1)):
            shutil.copytree(folder, saved)
            for point in range(step, 10_000, step):
                with trial.adjudicator():
                    died = die_at(trial, point, work)
                    outcomes[recover(trial, texts)] += died
                shutil.rmtree(folder)
                shutil.copytree(saved, folder)
                if not died:
                    break
            shutil.rmtree(saved)
            if work is stage:
                with trial.adjudicator():
                    die_at(trial, None, hold_back)
    print(json.dumps(outcomes))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
