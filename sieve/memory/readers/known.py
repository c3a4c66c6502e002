"""Every reader, in the order in which they are asked."""

from functools import cache
from importlib.metadata import entry_points

from sieve.memory.readers.base import Reader
from sieve.memory.readers.generic import JsonReader
from sieve.records.errors import UnavailableError


@cache
def readers() -> tuple[Reader, ...]:
    """Return plug-ins first, then the particular formats, then any JSON."""
    return (*_plug_ins(), JsonReader())


def _plug_ins() -> list[Reader]:
    found = []
    for entry in sorted(entry_points(group="sieve.readers"), key=lambda entry: entry.name):
        try:
            found.append(entry.load()())
        except Exception as error:
            # Going on without it would read its format as something else, and say nothing.
            raise UnavailableError(
                f"The reader plug-in `{entry.name}` ({entry.value}) failed to load: {error}",
                hint="Update or uninstall the package that provides it.",
            ) from error
    return found
