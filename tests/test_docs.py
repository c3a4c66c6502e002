"""The manual is held to the product: `sh` blocks are run, and every other command must parse."""

import re
import runpy
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from typer.main import get_command

from sieve.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *ROOT.glob("examples/*/README.md")]
RUN_TOGETHER = [("README", "diff"), ("rounds", "trust"), ("probes", "studies")]


def blocks(page, *languages):
    pattern = rf"^```({'|'.join(languages)})\n(.*?)^```"
    return re.findall(pattern, page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def commands(block):
    return [line.removeprefix("$ ") for line in block.replace("\\\n", " ").splitlines() if line]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_command_and_option_exists_and_every_link_leads_somewhere(page):
    text = page.read_text(encoding="utf-8")
    lines = [line for _, block in blocks(page, "sh", "console") for line in commands(block)]
    for line in [*lines, *re.findall(r"`(sieve [^`]+)`", text)]:
        program, *words = line.split()
        if program != "sieve":
            continue
        command = get_command(app)
        while words and hasattr(command, "commands") and not words[0].startswith("-"):
            command = command.commands[words.pop(0)]
        known = {name for each in command.params for name in (*each.opts, *each.secondary_opts)}
        assert {word for word in words if word.startswith("--")} <= {*known, "--help"}, line
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings}


def test_the_readme_leads_to_every_page():
    linked = re.findall(r"\]\(docs/([\w-]+\.md)", (ROOT / "README.md").read_text(encoding="utf-8"))
    assert set(linked) == {page.name for page in ROOT.glob("docs/*.md")}


@pytest.mark.model
@pytest.mark.parametrize("names", RUN_TOGETHER, ids="+".join)
def test_the_commands_work_as_written(names, sieve, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "examples" / "scout", tmp_path / "scout"))
    pages = [next(page for page in PAGES if page.stem == name) for name in names]
    for language, block in (each for page in pages for each in blocks(page, "sh", "python")):
        if language == "python":
            exec(block, {})
            continue
        for line in commands(block):
            program, *words = shlex.split(line, comments=True)
            if program == "sieve":
                result = sieve(*words)
            else:
                result = subprocess.run(line, shell=True, capture_output=True, text=True)
            assert result.returncode == 0, f"{line}\n{result.stderr}"


def test_the_command_reference_is_current():
    reference = runpy.run_path(str(ROOT / "docs" / "commands.py"))["reference"]()
    assert (ROOT / "docs" / "commands.md").read_text(encoding="utf-8") == reference, "make docs"
