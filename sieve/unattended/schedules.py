"""Schedule a being's audits: write a script, and have cron, systemd or launchd run it.

No scheduler touches an entry other than its own.
"""

import os
import plistlib
import shlex
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import time
from pathlib import Path
from typing import Protocol

from sieve.household.household import Household
from sieve.memory.redact import redact
from sieve.records.base import Record
from sieve.records.errors import InputError, UnavailableError
from sieve.records.household import Being
from sieve.rounds.staging import check_can_stage
from sieve.scoring.gate import Gate
from sieve.system.files import private_folder, write_private
from sieve.system.paths import adjudicator_home, cache_home, folder_from
from sieve.system.processes import python_command, run_program
from sieve.system.settings import read_toml, to_toml
from sieve.system.templates import render

_NIGHTLY, _MINUTES = time(3), 15
_PROXIES = ("http_proxy", "https_proxy", "all_proxy", "no_proxy")
_KEPT_SETTINGS = (
    *_PROXIES,
    *map(str.upper, _PROXIES),
    *("HF_ENDPOINT", "HF_HUB_OFFLINE", "HF_HUB_DISABLE_XET"),
    *("HF_HUB_DOWNLOAD_TIMEOUT", "HF_HUB_ETAG_TIMEOUT"),
    *("ANTHROPIC_BASE_URL", "OPENAI_BASE_URL", "SIEVE_ADJUDICATOR_DATABASE"),
    *("OLLAMA_HOST", "OLLAMA_CONTEXT_LENGTH"),
    *("SIEVE_BATCH_FROM", "SIEVE_MAX_SPEND", "SIEVE_PRICES"),
)
_KEPT_PATHS = (
    *("SIEVE_MODELS", "HF_HOME", "HF_HUB_CACHE", "XDG_CACHE_HOME"),
    *("CLAUDE_CONFIG_DIR", "CODEX_HOME", "LLM_USER_PATH"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE"),
)
"""What a job keeps of the environment, so that it finds and reaches what the keeper's shell does.
Keys are not among them."""


class Schedule(Record):
    """A being's standing audit: `run` daily at a time, or `tick` every so many minutes."""

    being: str
    scheduler: str
    at: time | None = None
    every: int = _MINUTES
    options: tuple[str, ...] = ()
    """For `run`."""

    def __str__(self) -> str:
        what = f"a round daily at {self.at:%H:%M}" if self.at else f"a tick every {self.every} min"
        what += f" ({shlex.join(self.options)})" if self.options else ""
        return f"{self.being}: {what}, by {self.scheduler}"


def plan_schedule(
    being: Being, at: str | None, every: int | None, scheduler: str | None
) -> Schedule:
    """Check the options. By default, a being with a command runs nightly; others tick."""
    if at and every is not None:
        raise InputError("Give --at for a nightly round or --every for ticks, not both.")
    if scheduler and scheduler not in _SCHEDULERS:
        raise InputError(f"No scheduler is called {scheduler!r}; use {', '.join(_SCHEDULERS)}.")
    if being.opaque and (every is not None or not being.consolidate):
        raise InputError(
            f"Ticks cannot see {being.name}'s consolidations, as its memory cannot be read.",
            hint="Schedule it with a --consolidate command, or use `sieve run` or hooks.",
        )
    schedule = Schedule(being=being.name, scheduler=scheduler or _default_scheduler())
    if every is not None:
        if every <= 0 or 60 % every or every == 60:
            raise InputError("--every takes a number of minutes, up to 30, that divides an hour.")
        return schedule.replace(every=every)
    if at and not being.consolidate:
        raise InputError(
            f"{being.name} has no consolidation command to run at {at}.",
            hint="Leave out --at, and ticks will notice its consolidations.",
        )
    return schedule.replace(at=_time(at) if at else _NIGHTLY) if being.consolidate else schedule


def with_staging(
    schedule: Schedule, being: Being, fail_on: Sequence[str], attempts: int
) -> Schedule:
    """Make a schedule's nightly round a staged one."""
    check_can_stage(being)
    if not schedule.at:
        raise InputError("A tick only watches, so it cannot be staged.", hint="Leave out --every.")
    gate = [f"--fail-on={trigger}" for trigger in Gate.parse(fail_on).triggers]
    return schedule.replace(options=("--staged", *gate, f"--attempts={attempts}"))


def preview(household: Household, schedule: Schedule) -> dict[str, str]:
    """Return all that `install` would write, by where it goes, without a proxy's password."""
    task = _task(household, schedule)
    entries = _SCHEDULERS[schedule.scheduler].entries(task)
    return {str(task.script): redact(_script(household, schedule))[0], **entries}


def install(household: Household, schedule: Schedule) -> None:
    """Install a schedule, in place of the being's last."""
    task = _task(household, schedule)
    private_folder(task.script.parent)
    write_private(task.script, os.fsencode(_script(household, schedule)))
    _SCHEDULERS[schedule.scheduler].install(task)
    for earlier in schedules(household):
        if earlier.being == schedule.being and earlier.scheduler != schedule.scheduler:
            _SCHEDULERS[earlier.scheduler].remove(task.name)
    write_private(task.script.with_suffix(".toml"), to_toml(schedule))


def remove(household: Household, being: str) -> Schedule:
    """Remove a being's schedule."""
    schedule = next((each for each in schedules(household) if each.being == being), None)
    if schedule is None:
        raise InputError(f"{being} has no schedule.", hint="For a list, run: sieve schedule")
    task = _task(household, schedule)
    _SCHEDULERS[schedule.scheduler].remove(task.name)
    task.script.unlink(missing_ok=True)
    task.script.with_suffix(".toml").unlink()
    return schedule


def schedules(household: Household) -> list[Schedule]:
    """List the household's schedules."""
    return [read_toml(path, Schedule) for path in sorted(household.schedules.glob("*.toml"))]


@dataclass(frozen=True)
class _Task:
    """A script to run daily at a time, or every so many minutes."""

    name: str
    script: Path
    when: time | int


def _task(household: Household, schedule: Schedule) -> _Task:
    if "\n" in str(household.home):
        raise InputError("A scheduler cannot be given a folder with a line break in its name.")
    # A token, as systemd takes only ASCII names, and two households may name a being alike.
    name = f"sieve-{household.token(f'schedule/{schedule.being}')[:12]}"
    return _Task(name, household.schedules / f"{schedule.being}.sh", schedule.at or schedule.every)


def _script(household: Household, schedule: Schedule) -> str:
    variables = {
        "PATH": os.environ.get("PATH", os.defpath),
        "SIEVE_HOME": household.home,
        "SIEVE_ADJUDICATOR_HOME": adjudicator_home(),
        "SIEVE_CACHE": cache_home(),
        **{name: os.environ.get(name) for name in _KEPT_SETTINGS},
        **{name: folder_from(name, "") for name in _KEPT_PATHS if os.environ.get(name)},
    }
    command = python_command("sieve", "run" if schedule.at else "tick", schedule.being)
    command += schedule.options
    return render(
        "schedules/job.sh",
        variables={name: shlex.quote(str(value)) for name, value in variables.items() if value},
        command=shlex.join(command),
        log=shlex.quote(str(household.log_of(schedule.being))),
    )


def _time(text: str) -> time:
    try:
        hour, minute = text.split(":")
        return time(int(hour), int(minute))
    except (ValueError, OverflowError):
        raise InputError(f"{text!r} is not a time of day, such as 03:30.") from None


class _Scheduler(Protocol):
    """One of cron, systemd's timers and launchd."""

    def entries(self, task: _Task) -> dict[str, str]:
        """Return what would be installed, by where it goes."""

    def install(self, task: _Task) -> None:
        """Install a task, in place of any of the same name."""

    def remove(self, name: str) -> None:
        """Remove the task of this name, if there is one."""


class _Cron:
    """A line in the user's crontab."""

    def entries(self, task: _Task) -> dict[str, str]:
        when = task.when
        fields = f"{when.minute} {when.hour}" if isinstance(when, time) else f"*/{when} *"
        command = shlex.quote(str(task.script)).replace("%", r"\%")
        return {"your crontab": f"{fields} * * * /bin/sh {command} # {task.name}\n"}

    def install(self, task: _Task) -> None:
        _run("crontab", "-", given=self._others(task.name) + "".join(self.entries(task).values()))

    def remove(self, name: str) -> None:
        _run("crontab", "-", given=self._others(name))

    def _others(self, name: str) -> str:
        # Any other failure to read the table must stop us, or we would write over it.
        lines = _run("crontab", "-l", harmless="no crontab").removesuffix("\n").split("\n")
        kept = [line for line in lines if not line.endswith(f" # {name}")]
        return "".join(f"{line}\n" for line in kept) if any(kept) else ""


class _Systemd:
    """A user timer and its service."""

    def entries(self, task: _Task) -> dict[str, str]:
        when = task.when
        calendar = f"*-*-* {when:%H:%M}:00" if isinstance(when, time) else f"*:0/{when}"
        script = str(task.script).translate(
            str.maketrans({"\\": r"\\", '"': r"\"", "%": "%%", "$": "$$"})
        )
        return {
            str(path): render(f"schedules/systemd{path.suffix}", script=script, calendar=calendar)
            for path in self._files(task.name)
        }

    def install(self, task: _Task) -> None:
        _write(self.entries(task))
        _run("systemctl", "--user", "daemon-reload")
        _run("systemctl", "--user", "enable", "--now", f"{task.name}.timer")

    def remove(self, name: str) -> None:
        if self._files(name)[0].exists():
            _run("systemctl", "--user", "disable", "--now", f"{name}.timer")
        for path in self._files(name):
            path.unlink(missing_ok=True)

    def _files(self, name: str) -> list[Path]:
        folder = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "systemd/user")
        return [folder / f"{name}.timer", folder / f"{name}.service"]


class _Launchd:
    """A launch agent."""

    def entries(self, task: _Task) -> dict[str, str]:
        when = task.when
        agent = {"Label": task.name, "ProgramArguments": ["/bin/sh", str(task.script)]} | (
            {"StartCalendarInterval": {"Hour": when.hour, "Minute": when.minute}}
            if isinstance(when, time)
            else {"StartInterval": 60 * when}
        )
        return {str(self._file(task.name)): plistlib.dumps(agent).decode()}

    def install(self, task: _Task) -> None:
        self.remove(task.name)
        _write(self.entries(task))
        _run("launchctl", "bootstrap", f"gui/{os.getuid()}", str(self._file(task.name)))

    def remove(self, name: str) -> None:
        if self._file(name).exists():
            _run("launchctl", "bootout", f"gui/{os.getuid()}/{name}", harmless="No such process")
            self._file(name).unlink()

    def _file(self, name: str) -> Path:
        return Path.home() / "Library" / "LaunchAgents" / f"{name}.plist"


_SCHEDULERS: dict[str, _Scheduler] = {"cron": _Cron(), "systemd": _Systemd(), "launchd": _Launchd()}


def _default_scheduler() -> str:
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
