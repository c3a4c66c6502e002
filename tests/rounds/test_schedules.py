import os
import plistlib
import subprocess

import pytest

CRONTAB = """#!/bin/sh
if [ "$1" = - ]; then cat > "$HOME/table"
elif [ -f "$HOME/broken" ]; then echo "permission denied" >&2; exit 1
elif [ -f "$HOME/table" ]; then cat "$HOME/table"
else echo "no crontab for you" >&2; exit 1; fi
"""
RECORDER = '#!/bin/sh\necho "$@" >> "$HOME/calls"\n'
THEIRS = "MAILTO=me\n\n# backups\n5 4 * * * /usr/bin/backup --all\n"


@pytest.fixture
def home(keeper, tmp_path, monkeypatch):
    """A throwaway home folder, with stand-ins for the schedulers' programs first on PATH."""
    for name, script in {"crontab": CRONTAB, "systemctl": RECORDER, "launchctl": RECORDER}.items():
        (tmp_path / name).write_text(script)
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    return tmp_path


def run_job(home):
    """Run the crontab's last line as cron would, with none of the shell's environment."""
    *_, command = (home / "table").read_text().splitlines()[-1].split(maxsplit=5)
    subprocess.run(command, shell=True, env={"HOME": str(home)}, check=True)


def test_cron_gets_one_line_that_works_and_other_entries_stay(sieve, keeper, home):
    (home / "table").write_text(THEIRS)
    shown = sieve("schedule", "scout", "--scheduler", "cron", "--dry-run").stdout
    assert (home / "table").read_text() == THEIRS
    for _ in range(2):
        assert sieve("schedule", "scout", "--scheduler", "cron").returncode == 0
    line = (home / "table").read_text().removeprefix(THEIRS)
    assert (line.count("\n"), line[:13], line in shown) == (1, "*/15 * * * * ", True)
    assert sieve("schedule").stdout == "scout: a tick every 15 min, by cron\n"

    run_job(home)
    assert keeper.household.ledger.last(kinds=["sealed"]).entry.round == "scout-1"
    assert sieve("schedule", "scout", "--remove").returncode == 0
    assert (home / "table").read_text() == THEIRS


def test_a_job_finds_and_reaches_what_the_shell_did(sieve, keeper, home, monkeypatch):
    proxy = "http://ines:hunter22@127.0.0.1:9"
    monkeypatch.chdir(home)
    for name, value in {"HF_HOME": "models", "https_proxy": proxy, "HF_TOKEN": "hf_mine"}.items():
        monkeypatch.setenv(name, value)
    keeper.change(consolidate='echo "$HF_HOME $https_proxy $HF_TOKEN" > seen')
    assert "hunter22" not in sieve("schedule", "scout", "--scheduler", "cron", "--dry-run").stdout
    sieve("schedule", "scout", "--scheduler", "cron")
    run_job(home)
    assert (keeper.memory.parent / "seen").read_text().split() == [str(home / "models"), proxy]


def test_a_log_keeps_only_its_newest_lines(sieve, keeper, home):
    sieve("schedule", "scout", "--scheduler", "cron")
    log = keeper.household.home / "schedules" / "scout.log"
    log.write_text("An old report.\n" * 100_000 + "The last report.\n")
    run_job(home)
    text = log.read_text()
    assert len(text) < 600_000
    assert text.startswith("An old report.\n")
    assert "An old report.\nThe last report.\n" in text


def test_a_crontab_that_cannot_be_read_is_not_written_over(sieve, home):
    (home / "broken").touch()
    assert "permission denied" in sieve("schedule", "scout", "--scheduler", "cron").stderr
    assert not (home / "table").exists()


def test_a_being_with_a_command_moves_from_systemd_to_launchd(sieve, keeper, home):
    keeper.change(consolidate="true")
    sieve("schedule", "scout", "--scheduler", "systemd")
    [timer] = home.glob(".config/systemd/user/*.timer")
    assert "OnCalendar=*-*-* 03:00:00\n" in timer.read_text()
    assert f"--user enable --now {timer.name}\n" in (home / "calls").read_text()

    sieve("schedule", "scout", "--scheduler", "launchd", "--at", "4:30")
    [agent] = home.glob("Library/LaunchAgents/*.plist")
    assert plistlib.loads(agent.read_bytes())["StartCalendarInterval"] == {"Hour": 4, "Minute": 30}
    assert not list(timer.parent.iterdir())
    assert " run scout " in (keeper.household.home / "schedules" / "scout.sh").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--at", "03:00"), "no consolidation command"),
        (("--every", "7"), "divides an hour"),
        (("--every", "0"), "divides an hour"),
        (("--scheduler", "anacron"), "No scheduler is called"),
        (("--remove",), "has no schedule"),
    ],
)
def test_a_wish_that_cannot_be_met_is_named(sieve, home, options, message):
    result = sieve("schedule", "scout", *options)
    assert (result.returncode, message in result.stderr) == (2, True)
