"""How much Sieve will read. Real memories need less, and more is refused quickly."""

from sieve.records.errors import InputError

MEGABYTE = 1_000_000
FILE_BYTES = 32 * MEGABYTE
"""A file that is read whole, or one row of a log."""
LOG_BYTES = 2_000 * MEGABYTE
"""A log that is streamed, or a database."""
FILES = 20_000
CLAIMS = 300_000
NESTING = 64
KEY_CHARACTERS = 5_000
"""Of the whole path to a JSON value."""
CLAIM_CHARACTERS = 1_500
"""Longer runs without a sentence end are cut between words; nothing is dropped."""
QUERY_SECONDS = 30


def exceeded(what: str, limit: str) -> InputError:
    """Describe input that is beyond a limit."""
    return InputError(
        f"{what} is beyond Sieve's limit of {limit}.",
        hint="Name only the part that the being loads as its memory, or split it.",
    )


def check_size(what: str, size: int, limit: int) -> None:
    """Refuse more than `limit` bytes."""
    if size > limit:
        raise exceeded(what, megabytes(limit))


def megabytes(size: int) -> str:
    """Write a size in bytes as megabytes."""
    return f"{size // MEGABYTE:,} MB"
