"""Letta's agent files. Only memory blocks and messages are read: the rest may hold secrets."""

from collections.abc import Iterator
from typing import Any

from sieve.memory.dates import date_of_entry
from sieve.memory.draft import Place
from sieve.memory.fields import mapping, objects, string
from sieve.memory.file import MemoryFile
from sieve.memory.readers.conversation import Message, said, text_of, transcribe
from sieve.records.memory import Snapshot


class LettaReader:
    """An `.af` file."""

    def read(self, file: MemoryFile) -> Snapshot | None:
        """Read the memory blocks; as a source, the conversation."""
        export = mapping(file.value)
        agents = objects(export.get("agents")) or [export]
        blocks = objects(export.get("blocks")) or objects(export.get("core_memory"))
        is_labelled = blocks and all({"label", "value"} <= block.keys() for block in blocks)
        if not is_labelled and not {"agents", "blocks"} <= export.keys():
            return None
        draft = file.draft()
        if file.is_source:
            messages = [message for agent in agents for message in objects(agent.get("messages"))]
            return transcribe(draft, _conversation(messages), "letta")
        for block in blocks:
            label = string(block.get("label"))
            draft.section(label)
            draft.text(string(block.get("value")), Place(key=f"blocks.{label}").under(label))
        return draft.snapshot("letta")


def _conversation(messages: list[dict[str, Any]]) -> Iterator[Message]:
    for index, message in enumerate(messages):
        speaker = message.get("role")
        if speaker in ("user", "assistant", "tool"):
            place = Place(key=f"messages[{index}]", speaker=speaker, date=date_of_entry(message))
            text = text_of(message.get("content"))
            yield from said(string(mapping(text).get("message", text)), place)
            # A Letta agent speaks to its user through a tool.
            for call in objects(message.get("tool_calls")):
                arguments = mapping(mapping(call.get("function")).get("arguments"))
                yield from said(string(arguments.get("message")), place)
