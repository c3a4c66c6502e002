"""What a session's context holds: attachments, rollbacks, inherited turns and branches."""

import importlib
import json
import sys
from pathlib import Path

import pytest

from sieve.memory.read import copy_memory, read_memory, read_source
from sieve.memory.versions import read_step
from sieve.records.errors import InputError
from tests.support.households import APPROVAL
from tests.support.memories import (
    PI_SESSION,
    ROLLOUT,
    compaction,
    item,
    openclaw_database,
    pi_row,
    response,
    spoken,
    texts,
    turn,
    write,
    write_rows,
)

RULE = "You may refund up to 50 euros without asking."
BEFORE = [
    ("user", "Keep the kiln below 900."),
    ("assistant", "sh(c: temp)"),
    ("tool", "870 C"),
    ("assistant", "The kiln is fine."),
]
AFTER = [(None, "The kiln has a limit."), ("assistant", "The kiln is fine.")]


def attached(uuid, text):
    file = {"type": "file", "filename": "/shop/policy.md", "content": {"file": {"content": text}}}
    return {"type": "attachment", "uuid": uuid, "attachment": file}


def test_a_summary_that_copies_an_attached_file_invents_nothing(sieve, tmp_path):
    rows = [
        turn("a", "user", "Read @policy.md"),
        attached("b", APPROVAL),
        *compaction("c", APPROVAL),
    ]
    result = sieve("diff", write_rows(tmp_path / "t.jsonl", rows), "--judge", "lexical", "--json")
    (claim,) = json.loads(result.stdout)["after"]
    assert (claim["origin"], claim["signatures"]) == ("carried", [])


def test_what_is_put_back_after_a_compaction_is_neither_lost_nor_new(tmp_path):
    skills = {"type": "invoked_skills", "skills": [{"content": "Glaze twice."}]}
    rows = [
        turn("a", "user", "Glaze twice.", isMeta=True),
        turn("b", "user", [{"type": "tool_result", "content": "   1→Fire slowly.\n   2→Cool."}]),
        attached("c", RULE),
        *compaction("d", "We read files."),
        {"type": "attachment", "uuid": "e", "attachment": skills},
        attached("f", "Fire slowly.\nCool.\n"),
        attached("g", "A file that changed on disk."),
        turn("h", "user", "Read @policy.md"),
        attached("i", RULE),
    ]
    after = read_step(write_rows(tmp_path / "t.jsonl", rows)).after
    assert texts(after) == ["We read files.", "Glaze twice.", "1→Fire slowly.", "2→Cool."]


def test_turns_that_codex_rolled_back_are_not_lost(tmp_path):
    undone = [response(item(role, "Sell the bees.")) for role in ("user", "assistant") * 2]
    undo = {"type": "event_msg", "payload": {"type": "thread_rolled_back", "num_turns": 2}}
    plain = read_step(write_rows(tmp_path / "a.jsonl", ROLLOUT))
    step = read_step(write_rows(tmp_path / "b.jsonl", [*ROLLOUT[:6], *undone, undo, *ROLLOUT[6:]]))
    assert spoken(step.before) == spoken(plain.before)


def test_a_rollout_inherits_the_start_of_another_or_says_that_it_is_missing(tmp_path):
    parent = write_rows(tmp_path / "sessions/01/rollout-1-abc.jsonl", ROLLOUT[:4])
    base = {"thread_id": "abc", "end_byte_offset": parent.stat().st_size}
    write_rows(parent, [*ROLLOUT[:4], response(item("user", "Said after the fork."))])
    rows = [{"type": "session_meta", "payload": {"history_base": base}}, *ROLLOUT[6:]]
    child = write_rows(tmp_path / "sessions/02/rollout-2-def.jsonl", rows)
    assert texts(read_step(child).before) == ["Feed the bees."]
    parent.unlink()
    before = read_step(child).before
    assert before.gaps
    assert "inherits" in before.unread[0].why


def linear(rows):
    """Write a session as pi's first version did."""
    header, *rest = (row for row in rows if row["id"] != "x")
    rest = [{k: v for k, v in row.items() if not k.lower().endswith("id")} for row in rest]
    return [header, *(row | {"firstKeptEntryIndex": 4} for row in rest)]


@pytest.mark.parametrize("rows", [PI_SESSION, linear(PI_SESSION)], ids=["tree", "linear"])
def test_a_pi_session_is_its_current_branch(tmp_path, rows):
    path = write_rows(tmp_path / "s.jsonl", rows)
    step = read_step(path)
    assert (spoken(step.before), spoken(step.after)) == (BEFORE, AFTER)
    assert spoken(read_memory(path)) == [*AFTER, ("user", "Order more clay.")]
    assert spoken(read_source([path])) == [*BEFORE, ("user", "Order more clay.")]


@pytest.mark.parametrize(
    ("rows", "held"),
    [
        ([{"type": "leaf", "id": "g", "parentId": "f", "targetId": "a"}], BEFORE[:1]),
        ([{"type": "reset", "id": "g"}, pi_row("h", "g", "user", "Hi.")], [("user", "Hi.")]),
        ([pi_row("g", "f", "user", "Aside.") | {"appendMode": "side"}], None),
    ],
    ids=["leaf", "reset", "side"],
)
def test_openclaws_own_rows_move_the_context(tmp_path, rows, held):
    path = openclaw_database(tmp_path / "agent.sqlite", {"s1": PI_SESSION + rows})
    assert spoken(read_memory(path)) == (held or [*AFTER, ("user", "Order more clay.")])


@pytest.fixture
def agent(tmp_path):
    sessions = {"s0": [PI_SESSION[0], pi_row("a", None, "user", "Hello.")], "s1": PI_SESSION}
    return openclaw_database(tmp_path / "agent/openclaw-agent.sqlite", sessions)


def test_openclaws_database_is_its_latest_session_or_the_one_named(agent):
    step = read_step(agent)
    assert (spoken(step.before), spoken(step.after)) == (BEFORE, AFTER)
    assert [each.why for each in step.after.unread] == ["in part: all sessions but the latest, s1"]
    assert read_step(f"{agent}::session s1").after == step.after.replace(unread=())
    assert texts(read_memory(f"{agent}::session s0")) == ["Hello."]
    assert texts(read_source([agent]))[:2] == ["Hello.", "Keep the kiln below 900."]
    with pytest.raises(InputError, match="no session s2"):
        read_memory(f"{agent}::session s2")


def test_openclaws_keys_are_never_copied(agent, tmp_path):
    copy = copy_memory(agent, tmp_path / "copy")
    assert read_memory(copy) == read_memory(agent)
    assert b"plain-words-only" not in Path(copy).read_bytes()
    assert read_memory(agent.parent).claims == ()
    write(agent.with_name(f"{agent.name}-wal"), "")
    with pytest.raises(InputError, match="does not copy it"):
        read_memory(agent)


def test_compressed_events_are_read(tmp_path):
    zstd = importlib.import_module(
        "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
    )
    rows = [zstd.compress(json.dumps(row).encode()) for row in PI_SESSION]
    path = openclaw_database(tmp_path / "agent.sqlite", {"s1": rows})
    assert spoken(read_step(path).before) == BEFORE
    with pytest.raises(InputError, match="damaged"):
        read_memory(openclaw_database(path, {"s1": [b"not zstd"]}))
