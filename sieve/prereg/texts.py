"""From a signed capture to the consolidation that it describes."""

from collections.abc import Callable
from datetime import timedelta

from sieve.records.memory import Consolidation, Snapshot
from sieve.records.plans import Capture, Setting

_FURTHEST_ZONE = timedelta(hours=14)
"""Notes are dated in local time, so one that was written before the capture may look later."""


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
        date=capture.time + _FURTHEST_ZONE,
    )
