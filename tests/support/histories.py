"""Histories made from texts."""

from sieve.history.trace import trace
from sieve.memory.read import read_text
from sieve.records.memory import Version


def versions(*states):
    """Each state is a snapshot, or the text of one."""
    snapshots = (read_text(each) if isinstance(each, str) else each for each in states)
    return [Version(number=n, snapshot=each) for n, each in enumerate(snapshots, 1)]


def history_of(*states, **options):
    return trace(versions(*states), **options)


def bullets(*claims):
    return "".join(f"- {claim}\n" for claim in claims)


def texts(history, ids):
    by_id = {claim.id: claim.text for claim in history.claims}
    return [by_id[key] for key in ids]
