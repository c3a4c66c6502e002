"""Where Sieve finds what it ships and keeps what it stores."""

import os
from pathlib import Path
from typing import Literal

import platformdirs

LOG_FILE = "hooks.log"
"""In the household's folder."""
_PACKAGE = Path(__file__).parent.parent


def shipped(folder: Literal["protocols", "templates"]) -> Path:
    """Return a shipped folder: inside the package in a wheel, beside it in a checkout."""
    inside = _PACKAGE / folder
    return inside if inside.is_dir() else _PACKAGE.parent / folder


def household_home() -> Path:
    """Return the household's folder."""
    return folder_from("SIEVE_HOME", platformdirs.user_data_path("sieve"))


def adjudicator_home() -> Path:
    """Return the adjudicator's folder."""
    return folder_from("SIEVE_ADJUDICATOR_HOME", platformdirs.user_data_path("sieve-adjudicator"))


def cache_home() -> Path:
    """Return the folder for what can be made again, such as converted models."""
    return folder_from("SIEVE_CACHE", platformdirs.user_cache_path("sieve"))


def folder_from(variable: str, default: str | Path) -> Path:
    """Return the folder that an environment variable names, or else the default."""
    return Path(os.environ.get(variable) or default).expanduser().absolute()


def key_file(home: Path) -> Path:
    """Return where an adjudicator keeps its key."""
    return home / "adjudicator-key.json"
