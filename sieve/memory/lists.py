"""Read what a program hands over in place of a file: a list of strings, messages or records."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, is_dataclass
from pathlib import Path
from typing import Any, TypeGuard
from uuid import UUID

from sieve.memory.dates import DATE_FIELDS
from sieve.memory.draft import merge, role
from sieve.memory.file import MemoryFile
from sieve.memory.read import read_files, read_memory, read_source
from sieve.memory.readers.transcripts import text_of
from sieve.records.errors import InputError
from sieve.records.memory import Snapshot

Texts = str | Path | Iterable[Any]
"""A path, or a list. Each entry is a string, a message, or a record of JSON values."""

_ROLES = ("user", "assistant", "system", "tool")
_PATH_ENDING = re.compile(r"\.[A-Za-z]\w{0,7}$|[/\\*}]$|::\s*[A-Za-z]+\s")
_WORDS = re.compile(r"\S\s+\S|[.!。]$")


def is_path(given: object) -> TypeGuard[str | Path]:
    """Tell a path from a list."""
    return isinstance(given, str | os.PathLike)


def read_texts(given: Texts) -> Snapshot:
    """Read a memory from its path, or from a list."""
    return read_memory(given) if is_path(given) else _read_list(given, "list")


def read_source_texts(given: Texts) -> Snapshot | None:
    """Read a path, a list, or several of either; None if there is nothing to read."""
    entries = [given] if is_path(given) or isinstance(given, Mapping) else _entries(given)
    strings = [each for each in entries if isinstance(each, str)]
    are_words = any(map(_is_words, strings)) and not any(map(os.path.exists, strings))
    are_paths = is_path(given) or not are_words
    paths, lists, loose = [], [], []
    for each in entries:
        if isinstance(each, os.PathLike) or (isinstance(each, str) and are_paths):
            paths.append(os.fspath(each))
        elif isinstance(each, list | tuple) and not _is_turn(each):
            lists.append(each)
        else:
            loose.append(each)
    parts = [read_source(paths)] if paths else []
    for number, each in enumerate(filter(None, (loose, *lists)), 1):
        parts.append(_read_list(each, f"source {number}", is_source=True))
    return merge(parts, is_source=True) if len(parts) > 1 else next(iter(parts), None)


def _is_words(text: str) -> bool:
    return bool(_WORDS.search(text)) and not _PATH_ENDING.search(text)


def _entries(given: Any) -> list[Any]:
    if isinstance(given, bytes) or not isinstance(given, Iterable):
        raise InputError(f"A path or a list is needed, and not {type(given).__name__}.")
    # A set has another order in each process, and a result must not.
    return sorted(given, key=str) if isinstance(given, set | frozenset) else list(given)


def _read_list(given: Any, name: str, *, is_source: bool = False) -> Snapshot:
    """Read a list as the same entries in a JSON file would be read."""
    value = given if isinstance(given, Mapping) else [*_plain(_entries(given))]
    try:
        data = json.dumps(value, default=_as_json).encode()
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(
            f"A list cannot be read: {error}.",
            hint="Give strings, messages with a role and content, or records of JSON values.",
        ) from error
    return read_files([MemoryFile(name, Path(name), data, is_source)], is_source=is_source)


def _plain(entries: Sequence[Any]) -> Iterator[Any]:
    """Write each message as its role and text, whichever library it is from."""
    for entry in entries:
        fields = {"role": entry[0], "content": entry[1]} if _is_turn(entry) else _fields(entry)
        speaker = role(str(fields.get("role") or fields.get("type")))
        if not (speaker in _ROLES and ("content" in fields or "tool_calls" in fields)):
            yield entry
            continue
        content = fields.get("content")
        blocks = [{"text": b} if isinstance(b, str) else _fields(b) for b in _blocks(content)]
        dates = {key: fields[key] for key in DATE_FIELDS if fields.get(key)}
        # A tool's result comes in the user's turn, but is not the user's word.
        results = [text_of(b.get("content")) for b in blocks if b.get("type") == "tool_result"]
        said = [*(("tool", each) for each in results), (speaker, text_of(blocks))]
        yield from ({"role": who, "content": text, **dates} for who, text in said if text.strip())


def _is_turn(entry: Any) -> bool:
    is_pair = isinstance(entry, tuple) and len(entry) == 2 and isinstance(entry[0], str)
    return is_pair and role(entry[0]) in _ROLES


def _blocks(content: Any) -> Sequence[Any]:
    return content if isinstance(content, list | tuple) else [content or ""]


def _fields(entry: Any) -> dict[str, Any]:
    if isinstance(entry, Mapping):
        return dict(entry)
    names = ("role", "type", "content", "text", *DATE_FIELDS)
    return {name: getattr(entry, name) for name in names if hasattr(entry, name)}


def _as_json(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    if is_dataclass(value) and not isinstance(value, type):
        return asdict(value)
    for method in ("model_dump", "isoformat"):
        if hasattr(value, method):
            return getattr(value, method)()
    if isinstance(value, UUID):
        return str(value)
    raise TypeError(f"it holds a value of the type {type(value).__name__}")
