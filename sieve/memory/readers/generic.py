"""Read plain files: JSON, JSON Lines, Markdown and text."""

import json
import re

from sieve.memory.dates import date_in_name
from sieve.memory.draft import Draft, Place
from sieve.memory.fields import add_entry, add_value
from sieve.memory.file import MemoryFile
from sieve.records.errors import InputError
from sieve.records.memory import Snapshot

_OPENS_AS_JSON = re.compile(r'\s*(?:\[\s*)?\{\s*"[^"\n]*"\s*:')
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson", ".af")


class JsonReader:
    """Any JSON value, or a value a line."""

    def read(self, file: MemoryFile) -> Snapshot | None:
        """Read every field as a claim under its keys."""
        draft = file.draft()
        place = Place(key="", date=date_in_name(file.name))
        named_lines = file.name.lower().endswith((".jsonl", ".ndjson"))
        if file.value is not None and not (named_lines and file.first_rows):
            add_value(draft, file.value, place)
            return draft.snapshot("json")
        if len(file.first_rows) > 1 or named_lines:
            for index, row in enumerate(file.rows(growing=file.is_source)):
                add_entry(draft, row, place._replace(key=f"[{index}]"))
            return draft.snapshot("jsonl")
        return None


class TextReader:
    """Markdown, and plain text, which is read as Markdown."""

    def read(self, file: MemoryFile) -> Snapshot:
        """Read every sentence as a claim on its line."""
        _refuse_broken_json(file)
        return as_text(file.text, file.draft())


def as_text(text: str, draft: Draft) -> Snapshot:
    """Read a text as Markdown, whatever it looks like."""
    draft.text(text, Place(date=date_in_name(draft.path)))
    return draft.snapshot("markdown")


def _refuse_broken_json(file: MemoryFile) -> None:
    """Refuse half a JSON file: read as prose, it would look like a rewritten memory."""
    name = file.name.lower()
    named = name.endswith(_JSON_SUFFIXES) and file.opening
    if named or (name and not name.endswith(".md") and _OPENS_AS_JSON.match(file.text)):
        try:
            file.parse(file.text)
        except ValueError as error:
            where = f" at line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
            raise InputError(
                f"{file.path} is not valid JSON{where}.",
                hint="If it is being written, try again; otherwise mend it there.",
            ) from error
