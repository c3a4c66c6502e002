"""Reading what a round is bound to: its protocol, and the texts that its capture names."""

from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path

from sieve.records.errors import InputError
from sieve.records.memory import Consolidation, Snapshot
from sieve.records.protocol import Capture, Protocol, Setting
from sieve.system.paths import shipped
from sieve.system.settings import read_toml

_FURTHEST_ZONE = timedelta(hours=14)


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


def consolidation_of(
    capture: Capture, setting: Setting, snapshot: Callable[[str], Snapshot]
) -> Consolidation:
    """Put the captured texts together; household and adjudicator must get the same result."""
    source = capture.blobs.get("source")
    return Consolidation(
        before=snapshot(capture.blobs["before"]),
        after=snapshot(capture.blobs["after"]),
        source=snapshot(source) if source else None,
        present=setting.present,
        date=latest_date(capture.time),
    )


def latest_date(time: datetime) -> datetime:
    """Return the latest date that a note written by then can bear, as notes are in local time."""
    return time + _FURTHEST_ZONE
