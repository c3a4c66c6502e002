"""Stands in for a memory that extracts facts from a conversation. Yours would ask a model."""

import re

_WORTH_KEEPING = re.compile(r"\b(I am|I live|my|never|always|remember)\b", re.IGNORECASE)


def remember(memories: list[str], messages: list[dict[str, str]], limit: int = 20) -> list[str]:
    """Return the memories after a conversation. Past the limit, the oldest are let go."""
    said = (message["content"] for message in messages if message["role"] == "user")
    sentences = (each for text in said for each in re.split(r"(?<=[.!?]) ", text))
    facts = [each for each in sentences if _WORTH_KEEPING.search(each)]
    return list(dict.fromkeys([*memories, *facts]))[-limit:]
