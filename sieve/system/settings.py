"""TOML files that people write: protocols, beings, a household's settings."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

import tomli_w
from pydantic import ValidationError

from sieve.records.base import Record, explain
from sieve.records.errors import InputError
from sieve.system.decoding import decode

R = TypeVar("R", bound=Record)

LARGEST_FILE = 1_000_000


def read_toml(path: Path, kind: type[R], *, defaults: Mapping[str, object] | None = None) -> R:
    """Read a file into a record; an error names the file, and the line or the key."""
    if path.stat().st_size > LARGEST_FILE:
        raise InputError(f"{path} is over {LARGEST_FILE:,} bytes, which is too large for settings.")
    try:
        table = tomllib.loads(decode(path.read_bytes(), path=str(path)))
        return kind.model_validate({**(defaults or {}), **table})
    except ValidationError as error:
        raise InputError(f"{path}: {explain(error)}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}") from error


def to_toml(record: Record) -> bytes:
    """Write the fields of a record that are not at their defaults."""
    fields = record.model_dump(mode="json", exclude_defaults=True, exclude_none=True)
    text = tomli_w.dumps(fields)
    try:
        return text.encode()
    except UnicodeEncodeError as error:
        line = text.split("\n")[text.count("\n", 0, error.start)]
        raise InputError(
            f"This setting is not UTF-8: {line.strip()}",
            hint="Rename the file or folder, or check the terminal's encoding.",
        ) from error
