"""Finding and reading protocol files."""

from pathlib import Path

from sieve.records.errors import InputError
from sieve.records.protocol import Protocol
from sieve.system.paths import shipped
from sieve.system.settings import read_toml


def shipped_protocols() -> dict[str, Path]:
    """Return the protocols that come with Sieve, by name."""
    return {path.stem: path for path in sorted(shipped("protocols").glob("*.toml"))}


def find_protocol(name_or_file: str | Path) -> Path:
    """Return the file of a shipped protocol, or the file that was named."""
    known = shipped_protocols()
    path = known.get(str(name_or_file), Path(name_or_file).expanduser())
    if not path.is_file():
        raise InputError(
            f"{name_or_file} is neither a protocol file nor the name of a shipped protocol.",
            hint=f"Shipped protocols: {', '.join(known)}.",
        )
    return path


def load_protocol(name_or_file: str | Path) -> Protocol:
    """Read and validate a protocol; one that gives no name takes its file's."""
    path = find_protocol(name_or_file)
    return read_toml(path, Protocol, defaults={"name": path.stem})
