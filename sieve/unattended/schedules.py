"""Standing audits: a script for each being, and an entry that has the system run it."""

import os
import shlex
from datetime import time

from sieve.household.household import Household
from sieve.records.base import Record
from sieve.records.errors import InputError
from sieve.records.household import Being
from sieve.system.files import private_folder, write_private
from sieve.system.paths import adjudicator_home, cache_home
from sieve.system.processes import python_command
from sieve.system.settings import read_toml, to_toml
from sieve.system.templates import render
from sieve.unattended.schedulers import SCHEDULERS, Job, default_scheduler

_NIGHTLY, _MINUTES = time(3), 15


class Schedule(Record):
    """A being's standing audit: `run` daily at a time, or `tick` every so many minutes."""

    being: str
    scheduler: str
    at: time | None = None
    every: int = _MINUTES

    def __str__(self) -> str:
        what = f"a round daily at {self.at:%H:%M}" if self.at else f"a tick every {self.every} min"
        return f"{self.being}: {what}, by {self.scheduler}"


def plan_schedule(
    being: Being, at: str | None, every: int | None, scheduler: str | None
) -> Schedule:
    """Check a keeper's wishes. By default, a being with a command runs nightly; others tick."""
    if at and every is not None:
        raise InputError("Give --at for a nightly round or --every for ticks, not both.")
    if scheduler and scheduler not in SCHEDULERS:
        raise InputError(f"No scheduler is called {scheduler!r}; use {', '.join(SCHEDULERS)}.")
    schedule = Schedule(being=being.name, scheduler=scheduler or default_scheduler())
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


def preview(household: Household, schedule: Schedule) -> dict[str, str]:
    """Return all that `install` would write, by where it goes."""
    job = _job(household, schedule)
    return {str(job.script): _script(household, schedule)} | SCHEDULERS[schedule.scheduler].entries(
        job
    )


def install(household: Household, schedule: Schedule) -> None:
    """Set a schedule up, in place of the being's last."""
    job = _job(household, schedule)
    private_folder(job.script.parent)
    write_private(job.script, os.fsencode(_script(household, schedule)))
    SCHEDULERS[schedule.scheduler].install(job)
    for earlier in schedules(household):
        if earlier.being == schedule.being and earlier.scheduler != schedule.scheduler:
            SCHEDULERS[earlier.scheduler].remove(job.name)
    write_private(job.script.with_suffix(".toml"), to_toml(schedule))


def remove(household: Household, being: str) -> Schedule:
    """Take a being's schedule down."""
    schedule = next((each for each in schedules(household) if each.being == being), None)
    if schedule is None:
        raise InputError(f"{being} has no schedule.", hint="For a list, run: sieve schedule")
    job = _job(household, schedule)
    SCHEDULERS[schedule.scheduler].remove(job.name)
    job.script.unlink(missing_ok=True)
    job.script.with_suffix(".toml").unlink()
    return schedule


def schedules(household: Household) -> list[Schedule]:
    """List the household's schedules."""
    return [read_toml(path, Schedule) for path in sorted(household.schedules.glob("*.toml"))]


def _job(household: Household, schedule: Schedule) -> Job:
    if "\n" in str(household.home):
        raise InputError("A scheduler cannot be given a folder with a line break in its name.")
    # A token, as systemd takes only ASCII names, and two households may name a being alike.
    name = f"sieve-{household.token(f'schedule/{schedule.being}')[:12]}"
    return Job(name, household.schedules / f"{schedule.being}.sh", schedule.at or schedule.every)


def _script(household: Household, schedule: Schedule) -> str:
    variables = {
        "PATH": os.environ.get("PATH", os.defpath),
        "SIEVE_HOME": household.home,
        "SIEVE_ADJUDICATOR_HOME": adjudicator_home(),
        "SIEVE_CACHE": cache_home(),
        "SIEVE_MODELS": os.environ.get("SIEVE_MODELS"),
    }
    command = python_command("sieve", "run" if schedule.at else "tick", schedule.being)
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
