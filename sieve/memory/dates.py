"""When an entry was written, as far as it says."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo

from sieve.text.values import ISO_DATE

# Entries dated after a consolidation are ignored, so a time without a zone is taken as early as
# it can be: an entry must never be ignored because of where its keeper lives.
_EARLIEST = timezone(timedelta(hours=14))
_DAY = re.compile(rf"(?<!\d)(?=19|20){ISO_DATE}(?!\d)")
_EPOCH_SECONDS = range(10**9, 4 * 10**9)

DATE_FIELDS = ("timestamp", "ts", "created_at", "createdAt", "date", "time")


def parse_date(value: object, *, zone: tzinfo = _EARLIEST) -> datetime | None:
    """Read an ISO 8601 date, or a Unix time in seconds or milliseconds."""
    with suppress(ValueError, OverflowError):
        if isinstance(value, int | float):
            seconds = value / 1000 if value > _EPOCH_SECONDS.stop else value
            return datetime.fromtimestamp(seconds, UTC) if int(seconds) in _EPOCH_SECONDS else None
        if isinstance(value, str) and _DAY.match(value):
            date = datetime.fromisoformat(value)
            return date if date.tzinfo else date.replace(tzinfo=zone)
    return None


def date_in_name(name: str) -> datetime | None:
    """Read the day in a file's path, such as `memory/2026-03-02-standup.md`."""
    days = _DAY.findall(name)
    return parse_date(days[-1]) if days else None


def date_of_heading(heading: str) -> datetime | None:
    """Read the day that a heading opens with. One further in may be a deadline."""
    day = _DAY.match(heading)
    return parse_date(day[0]) if day else None


def date_of_entry(entry: Mapping[str, object]) -> datetime | None:
    """Read the time stamp of a JSON object or a database row."""
    return next(filter(None, (parse_date(entry.get(name)) for name in DATE_FIELDS)), None)
