"""What the ledger's operations cost with 100,000 entries, as a ratio to their cost with ten."""

import argparse
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

from sieve.ledger import tables
from sieve.ledger.chain import check_chain
from sieve.ledger.store import Ledger
from sieve.records.ledger import ENTRY_TYPE, Entry, Head
from sieve.records.sealed import Blob
from sieve.sealing.envelopes import digest_of, sign
from sieve.sealing.keys import Identity
from sieve.system.database import writing

KINDS = ("registered", *["checkpoint"] * 7, "captured", "scored")
IDENTITY = Identity.generate()
REPEATS = 100


def fill(path: Path, size: int) -> Ledger:
    """Make a valid ledger of ten entries a round, in one transaction to save time."""
    ledger, previous, rows = Ledger(path, IDENTITY), Head().digest, []
    for index in range(size):
        filed = {"seq": index + 1, "kind": KINDS[index % 10], "being": "scout"}
        filed["round"] = f"r{index // 10}"
        entry = Entry(**filed, previous=previous, time=datetime.now(UTC))
        envelope = sign(entry, IDENTITY, ENTRY_TYPE)
        previous = digest_of(envelope)
        rows.append(filed | {"envelope": envelope.to_bytes()})
    counts = Counter(row["kind"] for row in rows).items()
    with writing(ledger.engine, "ledger") as connection:
        connection.execute(tables.entries.insert(), rows)
        tallies = [{"being": "scout", "kind": kind, "entries": n} for kind, n in counts]
        connection.execute(tables.tallies.insert(), tallies)
    return ledger


def reopen(ledger: Ledger) -> None:
    with Ledger(str(ledger.engine.url), IDENTITY) as again:
        again.head()


OPERATIONS: dict[str, Callable[[Ledger], object]] = {
    "open and read the head": reopen,
    "read the oldest round": lambda ledger: list(ledger.entries(round="r0")),
    "find a being's last round": lambda ledger: ledger.last(
        being="scout", kinds=["scored", "failed"]
    ),
    "count a being's rounds": lambda ledger: ledger.count(being="scout", kinds=["scored"]),
    "list unfinished rounds": lambda ledger: ledger.unfinished(
        opened="registered", closed=["scored"]
    ),
    "append with a 10 kB blob": lambda ledger: ledger.append(
        "note", blobs={"a": Blob.of(bytes(10_000))}
    ),
}


def milliseconds(operation: Callable[[Ledger], object], ledger: Ledger) -> float:
    started = time.process_time()
    operation(ledger)
    return (time.process_time() - started) * 1000


def verify(ledger: Ledger) -> None:
    if fault := next(check_chain(ledger, public=IDENTITY.public), None):
        raise SystemExit(fault)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", type=int, default=100_000)
    size = parser.parse_args().entries
    with (
        tempfile.TemporaryDirectory() as folder,
        fill(Path(folder, "small.db"), 10) as small,
        fill(Path(folder, "middling.db"), 1000) as middling,
        fill(Path(folder, "large.db"), size) as large,
    ):
        print(f"{'CPU ms':40}{10:>8}{size:>10,}   ratio")
        for name, operation in OPERATIONS.items():
            runs = [
                [milliseconds(operation, each) for each in (small, large)] for _ in range(REPEATS)
            ]
            report(name, *map(statistics.median, zip(*runs, strict=True)))
        each = [milliseconds(verify, ledger) / ledger.count() for ledger in (middling, large)]
        report("verify one entry (1,000 in place of 10)", *each)


def report(name: str, few: float, many: float) -> None:
    print(f"{name:40}{few:8.2f}{many:10.2f}{many / few:8.2f}")


if __name__ == "__main__":
    main()
