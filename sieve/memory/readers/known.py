"""Every reader, in the order in which they are asked."""

from functools import cache
from importlib.metadata import entry_points

from sieve.memory.readers.base import Reader
from sieve.memory.readers.claude_code import AutoMemoryReader, TranscriptReader
from sieve.memory.readers.codex import CodexReader
from sieve.memory.readers.databases import LangGraphReader, MnemosyneReader, QueryReader
from sieve.memory.readers.generic import JsonReader
from sieve.memory.readers.hamutay import HamutayReader
from sieve.memory.readers.letta import LettaReader
from sieve.memory.readers.mem0 import Mem0Reader
from sieve.records.errors import UnavailableError


@cache
def readers() -> tuple[Reader, ...]:
    """Put the keeper's query first, then plug-ins, the particular formats, and any JSON."""
    return (
        QueryReader(),
        *_plug_ins(),
        MnemosyneReader(),
        LangGraphReader(),
        TranscriptReader(),
        CodexReader(),
        HamutayReader(),
        Mem0Reader(),
        LettaReader(),
        AutoMemoryReader(),
        JsonReader(),
    )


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
