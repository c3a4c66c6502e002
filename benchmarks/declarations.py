"""How well declared losses are matched to the record.

    python benchmarks/declarations.py HISTORY

Nobody has labelled which declarations are true. The baseline is therefore the same declarations
against the record of a step half the history away, where a match can only be chance.
"""

import sys
from itertools import pairwise

from sieve.audit.diff import audit
from sieve.judging.lexical import LexicalJudge
from sieve.memory.versions import read_versions
from sieve.records.memory import Consolidation, Snapshot
from sieve.scoring.statistics import wilson


def grounded(step: Consolidation, declaring: Snapshot) -> list[bool]:
    """Tell which of a memory's declarations describe something in a step's record."""
    after = step.after.replace(declared_losses=declaring.declared_losses)
    found = audit(step.replace(after=after), LexicalJudge(), budget_seconds=0)
    return [declaration.grounded for declaration in found.declarations]


def main(history: str) -> None:
    steps = [
        Consolidation(before=old.snapshot, after=new.snapshot, source=new.source)
        for old, new in pairwise(read_versions(history))
        if old.snapshot.claims
    ]
    for name, shift in (("their own record", 0), ("a distant record", len(steps) // 2)):
        records = steps[shift:] + steps[:shift]
        pairs = zip(records, steps, strict=True)
        results = [one for record, step in pairs for one in grounded(record, step.after)]
        low, high = wilson(sum(results), len(results))
        print(f"Grounded in {name}: {sum(results)} of {len(results)} ({low:.0%} to {high:.0%})")


if __name__ == "__main__":
    main(*sys.argv[1:])
