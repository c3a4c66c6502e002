"""A memory is what its system loads, which may be more or less than the file that is named."""

import pytest

from sieve.memory.read import copy_memory, read_memory, read_pair, read_text
from sieve.memory.versions import read_step
from tests.support.memories import commit, texts, write

RULE = "Never deploy on a Friday."
SHELVES = [f"Shelf {n} holds the bowls of the evening class." for n in range(600)]


def bullets(lines):
    return "".join(f"- {line}\n" for line in lines)


def loaded(snapshot):
    return [claim.text for claim in snapshot.claims if claim.loaded]


def paths(snapshot):
    return [document.path for document in snapshot.documents]


@pytest.fixture
def project(tmp_path):
    files = {
        "CLAUDE.md": "See @docs/1.md. Mail me@x.md, not `@x.md`.\n```\n@x.md\n```\n<!-- @x.md -->",
        **{f"docs/{n}.md": f"@{n + 1}.md and @../CLAUDE.md" for n in range(1, 6)},
        ".claude/CLAUDE.md": "@../.env @../../outside.md @absent.md",
        ".claude/rules/deep/deploy.md": RULE,
        "x.md": "Not imported.",
        ".env": "A=b",
        "../outside.md": "Elsewhere.",
    }
    for name, text in files.items():
        write(tmp_path / "project" / name, text)
    return tmp_path / "project"


def test_claude_md_brings_in_its_rules_and_four_hops_of_imports(project, tmp_path):
    memory = read_memory(project / "CLAUDE.md")
    assert paths(memory) == [
        "CLAUDE.md",
        ".claude/CLAUDE.md",
        ".claude/rules/deep/deploy.md",
        *(f"docs/{n}.md" for n in range(1, 5)),
    ]
    assert [each.path for each in memory.unread] == ["../../outside.md", ".env"]
    assert read_memory(copy_memory(project / "CLAUDE.md", tmp_path / "a/b")).same_claims(memory)
    assert [path.name for path in (tmp_path / "a").iterdir()] == ["b"]


def test_the_users_own_rules_load_too(tmp_path):
    write(tmp_path / ".claude/rules/deploy.md", RULE)
    memory = write(tmp_path / ".claude/CLAUDE.md", "")
    assert texts(read_memory(copy_memory(memory, tmp_path / "copy"))) == [RULE]


def test_a_saved_file_is_compared_with_the_file_alone(project, tmp_path):
    before, after = read_pair(write(tmp_path / "saved.md", RULE), project / "CLAUDE.md")
    assert (paths(before), paths(after)) == (["saved.md"], ["CLAUDE.md"])
    assert "docs/1.md" in [each.path for each in after.unread]


def test_a_commit_that_moves_a_rule_to_its_own_file_loses_nothing(tmp_path):
    commit(tmp_path, {"CLAUDE.md": RULE, "README.md": "A tool."})
    commit(tmp_path, {"CLAUDE.md": "", ".claude/rules/deploy.md": RULE})
    step = read_step(tmp_path / "CLAUDE.md")
    assert texts(step.before) == texts(step.after) == [RULE]


def test_front_matter_and_comments_take_no_room_in_auto_memory(tmp_path):
    text = "---\nname: index\n---\n<!--\nKeep it short.\n-->\n" + bullets(SHELVES[:201])
    memory = read_memory(write(tmp_path / "projects/-kiln/memory/MEMORY.md", text))
    assert loaded(memory)[1:] == SHELVES[:200]


@pytest.mark.parametrize("folder", [".openclaw/workspace", ".openclaw-work/workspace", "clawd"])
def test_openclaw_drops_the_middle_of_a_long_file(tmp_path, folder):
    workspace = tmp_path / folder
    for name in ("AGENTS.md", "SOUL.md") if folder == "clawd" else ():
        write(workspace / name, "Be kind.")
    file = write(workspace / "MEMORY.md", bullets(SHELVES))
    kept = SHELVES[:300] + SHELVES[501:]  # As OpenClaw 2026.9.6 gave it to its model.
    assert loaded(read_memory(file)) == kept
    assert loaded(read_memory(copy_memory(file, tmp_path / "copy"))) == kept
    before, after = read_pair(write(tmp_path / "saved.md", bullets(SHELVES)), file)
    assert before.same_claims(after)


def test_openclaw_caps_the_users_file_and_the_sum(tmp_path):
    workspace = tmp_path / ".openclaw/workspace"
    user = write(workspace / "USER.md", " ".join(SHELVES[:100]))
    assert loaded(read_memory(user)) == SHELVES[:62] + SHELVES[80:100]
    memory = write(workspace / "MEMORY.md", bullets(SHELVES[:380]))
    assert loaded(read_memory(memory)) == SHELVES[:380]
    for name in ("AGENTS.md", "SOUL.md"):
        write(workspace / name, bullets(SHELVES))
    assert SHELVES[270] not in loaded(read_memory(memory))


def test_a_superseded_entry_is_retired():
    text = (
        "<!-- observed: 2026-05-10 | status: superseded -->\n\n- Prefer long\n  answers.\n\n"
        "<!-- observed: 2026-07-27 | status: active -->\n\n- Prefer short answers.\n"
        "- Use tabs. <!-- status: superseded -->\n- Use spaces. <!-- trigger: when writing code -->"
    )
    claims = read_text(text).claims
    assert [(c.line, c.text) for c in claims] == [(8, "Prefer short answers."), (10, "Use spaces.")]


@pytest.mark.parametrize("folder", ["agents/a7/memory", "lc-local-backend/memfs/a7/memory"])
def test_letta_loads_only_its_system_folder(tmp_path, folder):
    memory = tmp_path / ".letta" / folder
    commit(memory, {"system/rules.md": RULE})
    commit(memory, {"system/rules.md": None, "notes/rules.md": RULE})
    step = read_step(memory)
    assert (loaded(step.before), loaded(step.after), texts(step.after)) == ([RULE], [], [RULE])
    assert loaded(read_memory(copy_memory(memory, tmp_path / "copy"))) == []
    assert loaded(read_memory(memory / "notes/rules.md")) == [RULE]
