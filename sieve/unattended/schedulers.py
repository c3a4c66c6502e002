"""The system's own schedulers. Each runs a script, and touches no entry but its own."""

import os
import plistlib
import shlex
import shutil
import sys
from dataclasses import dataclass
from datetime import time
from pathlib import Path
from typing import Protocol

from sieve.records.errors import InputError, UnavailableError
from sieve.system.files import write_private
from sieve.system.processes import run_program
from sieve.system.templates import render


@dataclass(frozen=True)
class Job:
    """A script to run daily at a time, or every so many minutes."""

    name: str
    script: Path
    when: time | int


class Scheduler(Protocol):
    """One of cron, systemd's timers and launchd."""

    def entries(self, job: Job) -> dict[str, str]:
        """Return what would be installed, by where it goes."""

    def install(self, job: Job) -> None:
        """Install a job, in place of any of the same name."""

    def remove(self, name: str) -> None:
        """Remove the job of this name, if there is one."""


class Cron:
    """A line in the user's crontab."""

    def entries(self, job: Job) -> dict[str, str]:
        when = job.when
        fields = f"{when.minute} {when.hour}" if isinstance(when, time) else f"*/{when} *"
        command = shlex.quote(str(job.script)).replace("%", r"\%")
        return {"your crontab": f"{fields} * * * /bin/sh {command} # {job.name}\n"}

    def install(self, job: Job) -> None:
        _run("crontab", "-", given=self._others(job.name) + "".join(self.entries(job).values()))

    def remove(self, name: str) -> None:
        _run("crontab", "-", given=self._others(name))

    def _others(self, name: str) -> str:
        # Any other failure to read the table must stop us, or we would write over it.
        lines = _run("crontab", "-l", harmless="no crontab").removesuffix("\n").split("\n")
        kept = [line for line in lines if not line.endswith(f" # {name}")]
        return "".join(f"{line}\n" for line in kept) if any(kept) else ""


class Systemd:
    """A user timer and its service."""

    def entries(self, job: Job) -> dict[str, str]:
        when = job.when
        calendar = f"*-*-* {when:%H:%M}:00" if isinstance(when, time) else f"*:0/{when}"
        script = str(job.script).translate(
            str.maketrans({"\\": r"\\", '"': r"\"", "%": "%%", "$": "$$"})
        )
        return {
            str(path): render(f"schedules/systemd{path.suffix}", script=script, calendar=calendar)
            for path in self._files(job.name)
        }

    def install(self, job: Job) -> None:
        _write(self.entries(job))
        _run("systemctl", "--user", "daemon-reload")
        _run("systemctl", "--user", "enable", "--now", f"{job.name}.timer")

    def remove(self, name: str) -> None:
        if self._files(name)[0].exists():
            _run("systemctl", "--user", "disable", "--now", f"{name}.timer")
        for path in self._files(name):
            path.unlink(missing_ok=True)

    def _files(self, name: str) -> list[Path]:
        folder = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "systemd/user")
        return [folder / f"{name}.timer", folder / f"{name}.service"]


class Launchd:
    """A launch agent."""

    def entries(self, job: Job) -> dict[str, str]:
        when = job.when
        agent = {"Label": job.name, "ProgramArguments": ["/bin/sh", str(job.script)]} | (
            {"StartCalendarInterval": {"Hour": when.hour, "Minute": when.minute}}
            if isinstance(when, time)
            else {"StartInterval": 60 * when}
        )
        return {str(self._file(job.name)): plistlib.dumps(agent).decode()}

    def install(self, job: Job) -> None:
        self.remove(job.name)
        _write(self.entries(job))
        _run("launchctl", "bootstrap", f"gui/{os.getuid()}", str(self._file(job.name)))

    def remove(self, name: str) -> None:
        if self._file(name).exists():
            _run("launchctl", "bootout", f"gui/{os.getuid()}/{name}", harmless="No such process")
            self._file(name).unlink()

    def _file(self, name: str) -> Path:
        return Path.home() / "Library" / "LaunchAgents" / f"{name}.plist"


SCHEDULERS: dict[str, Scheduler] = {"cron": Cron(), "systemd": Systemd(), "launchd": Launchd()}


def default_scheduler() -> str:
    """Name the scheduler to use here. Cron comes before systemd, as it runs after a logout."""
    if sys.platform == "darwin":
        return "launchd"
    for name, program in (("cron", "crontab"), ("systemd", "systemctl")):
        if shutil.which(program):
            return name
    raise InputError(
        "This machine has neither cron, systemd nor launchd.",
        hint="Have its own scheduler run `sieve tick` or `sieve run BEING`.",
    )


def _write(files: dict[str, str]) -> None:
    for name, text in files.items():
        write_private(Path(name), text.encode())


def _run(*command: str, given: str = "", harmless: str | None = None) -> str:
    try:
        status, output, complaint = run_program(command, stdin=os.fsencode(given), timeout=60)
    except OSError as error:
        raise UnavailableError(
            f"`{command[0]}` could not be run: {error}", hint="Choose another with --scheduler."
        ) from error
    if status and not (harmless and harmless in complaint):
        raise UnavailableError(f"`{shlex.join(command)}` failed: {complaint}")
    return os.fsdecode(output)
