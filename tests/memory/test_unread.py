"""Whatever is not read is named, with the reason."""

import base64
import json
import random
import textwrap

import pytest

from sieve.memory.read import read_memory, read_source
from sieve.memory.versions import read_step, read_versions
from sieve.records.errors import InputError
from sieve.scoring.caveats import not_read
from tests.support.memories import commit, database, texts, write, write_rows

RULE = "Never deploy on a Friday."
FACT = "The port is 5433."
DATA = base64.b64encode(random.Random(1).randbytes(30_000)).decode()
GEMINI = {"sessionId": "a", "projectHash": "b", "startTime": "2026-03-01T10:00:00Z"}


def unread(snapshot):
    return {each.path: each.why for each in snapshot.unread}


def printed(sieve, *command):
    """Return what a command prints, on one line."""
    return " ".join(sieve(*command, "--judge", "lexical").stdout.split())


@pytest.mark.parametrize(
    "name",
    [
        "MEMORY.md.bak",
        "MEMORY.md.bak.1772000000",
        "MEMORY.md.backup-2026-03-01",
        "MEMORY.md.orig",
        "MEMORY.md.1",
        "MEMORY.md.2026-03-01",
        "MEMORY.bak.md",
        "MEMORY.old.md",
        "MEMORY_backup_20260301.md",
        "MEMORY copy 2.md",
        "MEMORY - Copy.md",
        "Copy of MEMORY.md",
        "MEMORY (1).md",
        "MEMORY (Ines's conflicted copy 2026-03-01).md",
        "MEMORY.sync-conflict-20260301-ABC.md",
        "#MEMORY.md#",
        "backups/MEMORY.md",
        ".history/MEMORY_20260301.md",
    ],
)
def test_a_backup_is_no_part_of_the_memory(tmp_path, name):
    write(tmp_path / "MEMORY.md", FACT)
    backup = write(tmp_path / name, RULE)
    for spec in (tmp_path, tmp_path / "**"):
        memory = read_memory(spec)
        assert texts(memory) == [FACT]
        assert unread(memory) == {name: "a backup"}
    assert texts(read_memory(backup)) == [RULE]
    assert RULE in texts(read_source([tmp_path]))


@pytest.mark.parametrize("name", ["db-backup.md", "backups/howto.md", "old.md", "bakery.md"])
def test_a_note_about_backups_is_read(tmp_path, name):
    write(tmp_path / name, RULE)
    memory = read_memory(tmp_path)
    assert (texts(memory), list(not_read(memory))) == ([RULE], [])
    assert b"unread" not in memory.to_bytes()


def test_numbered_backups_are_still_a_history(tmp_path):
    write(tmp_path / "MEMORY.md.bak.1", RULE)
    write(tmp_path / "MEMORY.md.bak.2", FACT)
    assert [texts(each.snapshot) for each in read_versions(tmp_path)] == [[RULE], [FACT]]


def test_git_hides_no_loss_behind_a_backup_and_names_what_it_ignores(tmp_path):
    commit(tmp_path, {"MEMORY.md": RULE, ".gitignore": "private.md"})
    commit(tmp_path, {"MEMORY.md": FACT, "MEMORY.md.bak": RULE, "MEMORY copy.md": RULE})
    write(tmp_path / "private.md", RULE)
    after = read_step(tmp_path).after
    assert texts(after) == [FACT]
    assert unread(after).keys() == {"MEMORY.md.bak", "MEMORY copy.md", "private.md"}


def test_one_caveat_names_all_that_a_folder_holds_unread(sieve, tmp_path):
    folder = tmp_path / "memory"
    for name in ("MEMORY.md", "credentials/rules.md", "token-budget.json", ".git/x", ".a.md.swp"):
        write(folder / name, RULE)
    (folder / "shared").symlink_to(write(tmp_path / "shared/rules.md", FACT).parent)
    (folder / "again").symlink_to(".")
    (folder / "gone.md").symlink_to("nowhere")
    (folder / "photo.png").write_bytes(b"\x89PNG\r\n")
    database(folder / "store.db", "CREATE TABLE notes (body)")
    write_rows(folder / "chat.jsonl", [GEMINI])
    caveat = (
        "Not read: chat.jsonl (a session of Gemini CLI, which Sieve cannot read); "
        "credentials/, token-budget.json (named like credentials); gone.md (a broken link); "
        "photo.png (not text); shared/ (a link to a folder); store.db (an unknown database)."
    )
    assert caveat in printed(sieve, "diff", folder, folder)
    memory = read_memory(folder)
    assert (memory.coverage.read, list(not_read(memory, memory))) == (("MEMORY.md",), [caveat])
    assert b"unread" not in memory.in_first_format().to_bytes()
    source = read_source([folder])
    assert (source.unread, source.gaps) == (memory.unread, True)


def test_the_caveat_stays_short(tmp_path):
    for number in range(40):
        write(tmp_path / f"{number}.bak", RULE)
    (caveat,) = not_read(read_memory(tmp_path))
    assert caveat == "Not read: 0.bak, 1.bak, 2.bak, 3.bak, 4.bak and 35 more (a backup)."


@pytest.mark.parametrize("name", ["m.json", "m.jsonl"])
def test_a_repeated_key_is_named(sieve, tmp_path, name):
    memory = write(tmp_path / name, f'{{"rule": "{RULE}", "rule": "{FACT}"}}\n')
    caveat = f"{name} (in part: earlier values of a repeated key, rule)"
    assert caveat in printed(sieve, "diff", memory, memory)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("m.md", f"![The rack](data:image/png;base64,{DATA})\n\n{RULE}"),
        ("m.md", f'<img src="data:image/svg+xml,{"%3Cg%2F%3E" * 900}">\n\n{RULE}'),
        ("m.md", f"```\n{textwrap.fill(DATA, 76)}\n```\n{RULE}"),
        ("m.json", json.dumps({"image": DATA, "text": RULE})),
    ],
    ids=["link", "tag", "wrapped", "field"],
)
def test_an_embedded_image_is_at_most_one_short_claim(tmp_path, name, text):
    memory = read_memory(write(tmp_path / name, text))
    *image, last = memory.claims
    assert len(" ".join(claim.text for claim in image)) < 20
    assert (last.text, last.line or 1) == (RULE, text.count("\n") + 1)
    assert unread(memory) == {name: "in part: embedded images or data"}


@pytest.mark.parametrize(
    ("agent", "text"),
    [
        ("Gemini CLI", json.dumps(GEMINI) + '\n{"$set": {"messages": []}}\n'),
        ("Gemini CLI", json.dumps(GEMINI | {"messages": []}, indent=2, sort_keys=True)),
        ("OpenCode", json.dumps({"info": {"id": "ses_1"}, "messages": []}, indent=2)),
        ("OpenCode", None),
        ("Copilot", '{"type":"session.start","data":{}}\n'),
    ],
)
@pytest.mark.parametrize("read", [read_memory, read_step, lambda path: read_source([path])])
def test_a_session_of_an_unknown_agent_is_named(tmp_path, agent, text, read):
    path = tmp_path / "session"
    if text:
        write(path, text)
    else:
        database(path, "".join(f"CREATE TABLE {t} (data);" for t in ("session", "message", "part")))
    with pytest.raises(InputError, match=agent):
        read(path)


def test_every_report_says_what_was_read(sieve, tmp_path):
    old = write(tmp_path / "old/MEMORY.md", RULE).parent
    new = tmp_path / "new"
    commit(new, {"MEMORY.md": RULE})
    commit(new, {"MEMORY.md": FACT, "MEMORY.md.bak": RULE})
    coverage = {"read": ["MEMORY.md"], "unread": [{"path": "MEMORY.md.bak", "why": "a backup"}]}
    for command in (("diff", old, new), ("check", new, "--against", old), ("history", new)):
        assert "Not read: MEMORY.md.bak (a backup)." in printed(sieve, *command)
        report = json.loads(sieve(*command, "--judge", "lexical", "--json").stdout)
        assert report["coverage"].get("after", report["coverage"]) == coverage
