import subprocess
import sys

import pytest
from typer.main import get_command

import sieve
from sieve.cli import app
from sieve.cli.options import SECTIONS
from tests.support.households import LOST


@pytest.mark.parametrize("name", sieve.__all__)
def test_every_public_name_is_there_and_documented(name):
    assert getattr(sieve, name).__doc__


def test_a_block_is_audited_as_a_consolidation(keeper):
    with sieve.audited("scout") as audit:
        with pytest.raises(sieve.SieveError, match="no report until"):
            audit.report  # noqa: B018
        keeper.consolidate()
    assert [claim.text for claim in audit.report.before if claim.fate == "lost"] == [LOST]
    assert sieve.report("scout") == audit.report
    assert sieve.verify().scored_again == 1


def test_an_error_in_the_block_fails_the_round_and_is_not_swallowed(keeper):
    with pytest.raises(ZeroDivisionError), sieve.audited("scout"):
        keeper.consolidate(str(1 / 0))
    assert sieve.report("scout-1").status == "failed"


def test_run_uses_the_beings_own_command(keeper):
    keeper.change(consolidate="echo '- Nothing else is left.' > \"$SIEVE_MEMORY\"")
    assert sieve.run("scout").survival.rate == 0


def test_help_imports_nothing_heavy():
    heavy = {"pydantic", "numpy", "rich", "jinja2", "sqlalchemy", "cryptography", "httpx"}
    command = [sys.executable, "-X", "importtime", "-m", "sieve", "--help"]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "typer" in imported
    assert not imported & heavy


def test_help_lists_every_command_once():
    visible = [name for name, command in get_command(app).commands.items() if not command.hidden]
    assert sorted(" ".join(SECTIONS.values()).split()) == sorted(visible)
