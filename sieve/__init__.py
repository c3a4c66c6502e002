"""Sieve audits what an agent's memory consolidation loses and what it adds.

The names in `__all__` are the public API; everything in the packages below is private. They are
imported on first use, so that the `sieve` command starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sieve.audit.diff import check, diff
    from sieve.memory.draft import Place
    from sieve.memory.file import MemoryFile, Reader
    from sieve.probe.channels import Channel, Reply
    from sieve.probe.copies import Fork
    from sieve.records.errors import SieveError
    from sieve.records.findings import Check, Diff
    from sieve.records.judging import Item, Judge, JudgeInfo, Verdict
    from sieve.records.ledger import Verification
    from sieve.records.memory import Snapshot
    from sieve.records.rounds import RoundReport
    from sieve.rounds.api import audited, report, run, verify

__all__ = [
    "Channel",
    "Check",
    "Diff",
    "Fork",
    "Item",
    "Judge",
    "JudgeInfo",
    "MemoryFile",
    "Place",
    "Reader",
    "Reply",
    "RoundReport",
    "SieveError",
    "Snapshot",
    "Verdict",
    "Verification",
    "audited",
    "check",
    "diff",
    "report",
    "run",
    "verify",
]

_HOMES = {
    "audit.diff": ("check", "diff"),
    "memory.draft": ("Place",),
    "memory.file": ("MemoryFile", "Reader"),
    "probe.channels": ("Channel", "Reply"),
    "probe.copies": ("Fork",),
    "records.ledger": ("Verification",),
    "records.errors": ("SieveError",),
    "records.findings": ("Check", "Diff"),
    "records.judging": ("Item", "Judge", "JudgeInfo", "Verdict"),
    "records.memory": ("Snapshot",),
    "records.rounds": ("RoundReport",),
    "rounds.api": ("audited", "report", "run", "verify"),
}


def __getattr__(name: str) -> object:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"sieve.{module}"), name)
    raise AttributeError(f"module 'sieve' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
