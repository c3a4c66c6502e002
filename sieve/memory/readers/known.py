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
from sieve.system.plug_ins import load_plug_in


@cache
def readers() -> tuple[Reader, ...]:
    """Put the keeper's query first, then plug-ins, the particular formats, and any JSON."""
    installed = sorted(entry_points(group="sieve.readers"), key=lambda entry: entry.name)
    return (
        QueryReader(),
        # Going on without a broken one would silently read its format as something else.
        *(load_plug_in("reader", entry) for entry in installed),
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
