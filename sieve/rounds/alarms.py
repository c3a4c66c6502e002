"""Sound the keeper's alarm: for findings, and for an audit that has stopped working.

Troubles are kept in a file and not in the ledger, which may be the very thing that is broken.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from filelock import FileLock

from sieve.household.beings import Beings
from sieve.household.idle import WATCH_FOLDER
from sieve.memory.redact import redact
from sieve.records.base import Record
from sieve.records.entries import Alarmed
from sieve.records.errors import InputError, SieveError
from sieve.records.findings import Audit
from sieve.records.household import Being
from sieve.records.rounds import Trouble
from sieve.scoring.gate import Gate
from sieve.system.files import private_folder, write_private
from sieve.system.processes import run_shell

GRACE = timedelta(hours=3)
"""How long a wait may last before it counts as a trouble."""
_ALARM_SECONDS = 60


class _Kept(Record):
    troubles: tuple[Trouble, ...] = ()
    alarm: str | None = None
    """The last alarm command that could be read, for when the being's file cannot."""


def sound_findings(
    home: Path, being: Being, round_id: str, audit: Audit, more: Sequence[str] = ()
) -> Alarmed | None:
    """Run the keeper's command if a pin is broken or a watched finding appears, and say `more`."""
    return sound_lines(home, being, round_id, Gate.parse(being.alarm_on).failures(audit), more)


def sound_lines(
    home: Path, being: Being, round_id: str, failures: Sequence[str], more: Sequence[str] = ()
) -> Alarmed | None:
    """Run the keeper's command, if there is one and anything has failed."""
    if being.alarm and failures:
        status = _sound(being.alarm, home, being.name, round_id, [*failures, *more])
        return Alarmed(findings=len(failures), status=status)
    return None


def trouble_from(error: Exception) -> Trouble:
    """Describe an error that stopped an audit."""
    if isinstance(error, SieveError):
        return Trouble(cause=error.cause, hint=error.hint or "")
    # The message of an unexpected error may quote the memory.
    return Trouble(cause=str(error) if isinstance(error, OSError) else type(error).__name__)


class Troubles:
    """What keeps one being's audit from working. Each cause sounds the alarm once."""

    def __init__(self, home: Path, being: str) -> None:
        self._home, self._being = home, being
        self._beings = Beings(home / "beings")
        self._path = home / WATCH_FOLDER / f"{being}.troubles"

    def current(self) -> tuple[Trouble, ...]:
        """Return those that are not over, leaving out waits that are still within their grace."""
        return tuple(each for each in self._read().troubles if not each.waiting)

    def add(self, trouble: Trouble) -> None:
        """Note a trouble, unless its cause is known."""
        with self._editing() as troubles:
            _include(troubles, trouble)

    def round_scored(self) -> None:
        """Forget the troubles that were not a tick's."""
        if self._path.exists():
            with self._editing() as troubles:
                troubles[:] = [each for each in troubles if each.by_tick]

    def ticked(self, met: Sequence[Trouble], *, whole: bool = True) -> None:
        """Note what a tick met. After a `whole` tick, what only earlier ones met is over."""
        with self._editing() as troubles:
            still = {_key(each) for each in met}
            troubles[:] = [t for t in troubles if not (whole and t.by_tick) or _key(t) in still]
            for trouble in met:
                _include(troubles, trouble.replace(by_tick=True))

    @contextmanager
    def watching(self, *, by_tick: bool = False) -> Iterator[None]:
        """Note an error in the block as a trouble, and let it go on up."""
        try:
            yield
        except Exception as error:
            self.add(trouble_from(error).replace(by_tick=by_tick))
            raise

    @contextmanager
    def _editing(self) -> Iterator[list[Trouble]]:
        """Lend the troubles, then sound the new ones. A crash may repeat that, but not lose it."""
        if self._being not in self._beings:  # A trial's being has no keeper waiting on it.
            yield []
            return
        with FileLock(private_folder(self._path.parent) / f"{self._being}.lock", mode=0o600):
            kept = self._read()
            troubles, alarm = list(kept.troubles), kept.alarm
            yield troubles
            with suppress(InputError):
                alarm = self._beings[self._being].alarm
            now = _Kept(troubles=tuple(self._told(each, alarm) for each in troubles), alarm=alarm)
            if now != kept:
                write_private(self._path, now.to_bytes())

    def _told(self, trouble: Trouble, alarm: str | None) -> Trouble:
        if trouble.waiting and datetime.now(UTC) - trouble.since < GRACE:
            return trouble
        if alarm and not trouble.sounded:
            line = f"the audit has stopped working. {trouble.cause} {trouble.hint}".strip()
            status = _sound(alarm, self._home, self._being, trouble.round, [line])
            trouble = trouble.replace(sounded=True, alarm_status=status)
        return trouble.replace(waiting=False)

    def _read(self) -> _Kept:
        with suppress(OSError, InputError):
            return _Kept.from_bytes(self._path.read_bytes())
        return _Kept()


def _include(troubles: list[Trouble], new: Trouble) -> None:
    cause, hint = (" ".join(redact(text)[0].split()) for text in (new.cause, new.hint))
    new = new.replace(cause=cause, hint=hint, since=new.since)
    if all(_key(each) != _key(new) for each in troubles):
        troubles.append(new)


def _key(trouble: Trouble) -> str:
    """Return a cause without the numbers of ports, rounds and entries, which differ each time."""
    return re.sub(r"[\d\s]+", "", redact(trouble.cause)[0])


def _sound(command: str, home: Path, being: str, round_id: str, lines: list[str]) -> int | None:
    """Run the alarm. The lines go to its standard input, never into its command line."""
    return run_shell(
        command,
        environment={"SIEVE_BEING": being, "SIEVE_ROUND": round_id},
        folder=str(home),
        stdin="".join(f"{round_id or being}: {line}\n" for line in lines),
        timeout=_ALARM_SECONDS,
    ).status
