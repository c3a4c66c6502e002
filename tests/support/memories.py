"""Small memories in each format, written as their systems write them."""

import json
import os
import sqlite3
import subprocess
from contextlib import closing


def texts(snapshot):
    return [claim.text for claim in snapshot.claims]


def spoken(snapshot):
    return [(claim.speaker, claim.text) for claim in snapshot.claims]


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def write_rows(path, rows):
    return write(path, "".join(json.dumps(row) + "\n" for row in rows))


def database(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)
    return path


def git(folder, *arguments):
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    identity = ["-c", "user.name=Wren", "-c", "user.email=wren@example.org"]
    command = ["git", "-C", folder, *identity, *arguments]
    subprocess.run(command, check=True, capture_output=True, env=environment)


def commit(folder, files, date="2026-03-01T10:00:00Z"):
    """Commit these texts by name; None deletes."""
    if not (folder / ".git").exists():
        folder.mkdir(parents=True, exist_ok=True)
        git(folder, "init", "-b", "main")
    for name, text in files.items():
        if text is None:
            (folder / name).unlink()
        else:
            write(folder / name, text)
    git(folder, "add", "-A")
    git(folder, "commit", "-m", "update", "--date", date)


def turn(uuid, role, content, parent=None, **more):
    message = {"role": role, "content": content}
    return {"type": role, "uuid": uuid, "parentUuid": parent, "message": message, **more}


def compaction(uuid, summary, preserved=()):
    metadata = {"preservedMessages": {"uuids": list(preserved)}}
    text = (
        "This session is being continued from a previous conversation, now summarised.\n\n"
        f"Summary:\n{summary}\n\n"
        "If you need specific details from before compaction, you can open the transcript."
    )
    return [
        {"type": "system", "subtype": "compact_boundary", "compactMetadata": metadata},
        turn(uuid, "user", text, isCompactSummary=True, timestamp="2026-03-02T03:00:00Z"),
    ]


TRANSCRIPT = [
    {"type": "file-history-snapshot"},
    turn("a", "user", "<system-reminder>Be brief.</system-reminder>\nKeep the kiln below 900."),
    turn("a", "user", "Keep the kiln below 900."),
    turn("b", "assistant", [{"type": "tool_use", "name": "Bash", "input": {"command": "temp"}}]),
    turn("c", "user", [{"type": "tool_result", "content": [{"type": "text", "text": "870 C"}]}]),
    turn("s", "assistant", "A side quest.", isSidechain=True),
    turn("d", "assistant", [{"type": "text", "text": "The kiln is fine."}]),
    *compaction("e", "The kiln has a limit.", preserved=["d"]),
    turn("f", "user", "Order more clay."),
]


def item(role, text):
    return {"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}


def response(payload):
    return {"type": "response_item", "payload": payload}


CODEX_SUMMARY = "Another language model started to solve this problem and left notes:\nBees fed."
ROLLOUT = [
    {"type": "session_meta", "payload": {}},
    response(item("developer", "You may only read files.")),
    response(item("user", "<environment_context>\n<cwd>/hive</cwd>\n</environment_context>")),
    response(item("user", "Feed the bees.")),
    response({"type": "function_call", "name": "shell", "arguments": '{"cmd": "feed"}'}),
    response({"type": "function_call_output", "output": "fed 3 hives"}),
    response(item("assistant", "Bees fed.")),
    {
        "type": "compacted",
        "payload": {
            "message": CODEX_SUMMARY,
            "replacement_history": [item("user", "Feed the bees."), item("user", CODEX_SUMMARY)],
        },
    },
]


def cycle(number, content, *, losses=(), instructions="", batch="", **more):
    tensor = {
        "strands": [{"title": "Tides", "content": content, "key_claims": [{"text": "Moons pull"}]}],
        "declared_losses": [{"what_was_lost": loss, "why": "stale"} for loss in losses],
        "open_questions": [],
        "instructions_for_next": instructions,
    }
    return {"cycle": number, "batch_content": batch, "tensor": tensor, **more}


PROJECTOR = [
    cycle(1, "High tide is at noon.", instructions='["Check the gauge.", "Log it."]'),
    cycle(
        2,
        "# Now\nHigh tide is at one.",
        losses=["the old gauge"],
        batch="[user turn 4] When is it?\n\n---\n\n[assistant turn 5] Looking. "
        "[tool_use: Bash] [removed]\n\n---\n\n[user turn 6] [tool_result] Peak at 13:00.",
        stop_reason="max_tokens",
    ),
]
AGENT_FILE = {
    "agents": [
        {
            "secrets": {"MAIL": "plain-words-only"},
            "messages": [{"role": "user", "content": [{"type": "text", "text": "I row daily."}]}],
        }
    ],
    "blocks": [{"label": "human", "value": "Name: Ines\nSport: rowing"}],
}


def pi_row(name, parent, role, content):
    message = {"role": role, "content": content}
    return {"type": "message", "id": name, "parentId": parent, "message": message}


PI_SESSION = [
    {"type": "session", "version": 3, "id": "s1", "cwd": "/studio"},
    pi_row("a", None, "user", "Keep the kiln below 900."),
    pi_row("x", "a", "assistant", [{"type": "text", "text": "A branch that was left."}]),
    pi_row("b", "a", "assistant", [{"type": "toolCall", "name": "sh", "arguments": {"c": "temp"}}]),
    pi_row("c", "b", "toolResult", [{"type": "text", "text": "870 C"}]),
    pi_row("d", "c", "assistant", [{"type": "text", "text": "The kiln is fine."}]),
    {
        "type": "compaction",
        "id": "e",
        "parentId": "d",
        "summary": "The kiln has a limit.",
        "firstKeptEntryId": "d",
    },
    pi_row("f", "e", "user", "Order more clay."),
]


def openclaw_database(path, sessions):
    """Add rows by session; a row that is bytes is a compressed one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.executescript(
            "CREATE TABLE IF NOT EXISTS auth_profile_store AS SELECT 'plain-words-only' AS store;"
            "CREATE TABLE IF NOT EXISTS transcript_events"
            " (session_id, seq INTEGER PRIMARY KEY, event_json, event_zstd, created_at)"
        )
        for name, rows in sessions.items():
            for row in rows:
                event = (None, row) if isinstance(row, bytes) else (json.dumps(row), None)
                connection.execute(
                    "INSERT INTO transcript_events"
                    " SELECT ?, NULL, ?, ?, count(*) FROM transcript_events",
                    (name, *event),
                )
    return path
