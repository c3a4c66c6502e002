import json
import os
import unicodedata
from importlib.metadata import EntryPoint

import pytest

from sieve.memory import read
from sieve.memory.draft import Place
from sieve.memory.read import copy_memory, memory_files, read_memory, read_source, read_text
from sieve.memory.spec import absolute_spec
from sieve.records.errors import InputError, UnavailableError
from sieve.system import limits
from tests.support.memories import database, spoken, texts, write, write_rows

SAVINGS = {
    "mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 big-endian": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "utf-32": lambda text: text.encode("utf-32"),
    "windows": lambda text: text.replace("\n", "\r\n").encode("cp1252"),
    "old mac": lambda text: text.replace("\n", "\r").encode(),
    "decomposed": lambda text: unicodedata.normalize("NFD", text).encode(),
}
CONTENTS = {
    "m.md": "# Café\n- Zoë’s crème costs 5 €.\n",
    "m.json": '{\n"café": "Zoë’s crème costs 5 €."\n}\n',
    "m.jsonl": '{"text": "Zoë’s crème costs 5 €."}\n\n{"text": "Thé."}\n',
}


@pytest.mark.parametrize("name", CONTENTS)
@pytest.mark.parametrize("saving", SAVINGS)
def test_however_it_was_saved_it_reads_the_same(tmp_path, name, saving):
    clean = read_memory(write(tmp_path / name, CONTENTS[name]))
    (tmp_path / name).write_bytes(SAVINGS[saving](CONTENTS[name]))
    assert read_memory(tmp_path / name) == clean
    assert "Zoë’s crème costs 5 €." in texts(clean)


def test_a_log_may_mix_encodings_and_end_within_a_character(tmp_path):
    rows = '{"text": "Zoë"}\n'.encode() + '{"text": "café"}\n'.encode("cp1252")
    (tmp_path / "log.jsonl").write_bytes(rows + '{"text": "”→'.encode()[:-1])
    assert texts(read_source([tmp_path / "log.jsonl"])) == ["Zoë", "café"]


def test_no_surrogate_or_nul_gets_through():
    snapshot = read_text('{"k\\ud800": "a\\u0000b \\udfff"}')
    assert texts(snapshot) == ["k\ufffd: ab \ufffd"]
    assert snapshot.from_bytes(snapshot.to_bytes()) == snapshot


def test_json_fields_read_with_their_keys():
    value = {
        "boat": {"berth": 4, "insured": False, "crew": ["Ines"], "log": "It leaks. We bail."},
        "packed": json.dumps({"port": "Vigo"}),
        "embedding": [0.5] * 64,
    }
    assert [(c.key, c.context, c.text, c.line) for c in read_text(json.dumps(value)).claims] == [
        ("boat.berth", "boat", "berth: 4", None),
        ("boat.insured", "boat", "insured: false", None),
        ("boat.crew[0]", "boat", "crew: Ines", None),
        ("boat.log", "boat > log", "It leaks.", None),
        ("boat.log", "boat > log", "We bail.", None),
        ("packed.port", "packed", "port: Vigo", None),
    ]


@pytest.mark.parametrize("packed", ['["Bail it.", "Row on."', '[\\"Bail it.\\", \\"Row on.\\"]'])
def test_a_list_that_a_model_packed_badly_is_unpacked(packed):
    assert texts(read_text(json.dumps({"text": packed}))) == ["Bail it.", "Row on."]


def test_archive_rows_stand_alone(tmp_path):
    rows = [
        {"id": 7, "ts": "2026-03-02T10:00Z", "title": "Knots", "why": "A bowline never slips."},
        {"role": "human", "content": "Teach me."},
    ]
    source = read_source([write_rows(tmp_path / "archive", rows)])
    assert spoken(source) == [
        (None, "Knots"),
        (None, "A bowline never slips."),
        ("user", "Teach me."),
    ]
    assert (source.claims[1].context, source.claims[1].date.hour) == ("Knots > why", 10)


def in_context(value):
    return [(claim.context, claim.text) for claim in read_text(json.dumps(value)).claims]


def test_what_stands_beside_an_entrys_text_is_claimed_of_that_text():
    entry = {"id": 7, "text": "It is due.", "date": "2026-05-07", "author": "Ines", "state": "open"}
    assert in_context([entry]) == [
        ("", "It is due."),
        ("It is due.", "state: open"),
        ("It is due.", "date: 2026-05-07"),
        ("It is due.", "author: Ines"),
    ]
    # The first release stored this much, and an untouched memory must still begin with it.
    assert read_text(json.dumps([entry])).documents[0].text.startswith("It is due.\nstate: open\n")


@pytest.mark.parametrize("stamp", ["updated_at", "updatedAt", "last_modified", "lastAccessedAt"])
@pytest.mark.parametrize("entry", [{"text": "Tern leaks a lot."}, {"name": "Tern", "berth": 4}])
def test_when_an_entry_was_written_is_no_claim(stamp, entry):
    stamped = {**entry, stamp: "2026-05-07T10:00:00Z"}
    assert in_context([stamped]) == in_context([entry])
    assert in_context({"tern": stamped}) == in_context({"tern": entry})


@pytest.mark.parametrize("owner", ["name", "entityName", "owner", "user_id", "id", "from"])
def test_an_entry_stands_under_its_owner(owner):
    claims = in_context([{owner: "Birgit", "observations": ["Allergic to latex"]}])
    assert claims[-1] == ("Birgit", "observations: Allergic to latex")


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "memory"
    for name in ("n10.md", "n2.md", "deep/a.txt", ".env", "auth.json", ".git/x", "tls.key"):
        write(folder / name, f"Inside {name}")
    (folder / "photo.png").write_bytes(b"\x89PNG\r\n")
    database(folder / "agent.sqlite", "CREATE TABLE keys (value)")
    (folder / "same.md").symlink_to("n2.md")
    return folder


def test_a_folder_is_its_texts_without_credentials_or_binaries(folder):
    claims = read_memory(folder).claims
    assert [(c.id, c.path) for c in claims] == [
        ("c1", "deep/a.txt"),
        ("c2", "n2.md"),
        ("c3", "n10.md"),
    ]
    assert memory_files(folder) == [folder / claim.path for claim in claims]


@pytest.mark.parametrize(
    ("pattern", "paths"),
    [
        ("n*.md", ["n2.md", "n10.md"]),
        ("**/*.txt", ["deep/a.txt"]),
        ("{n2,absent}.md", ["n2.md"]),
        ("deep/a.txt", ["a.txt"]),
        ("", ["deep/a.txt", "n2.md", "n10.md"]),
    ],
)
def test_a_copy_reads_to_the_same_bytes(folder, tmp_path, pattern, paths):
    original = read_memory(folder / pattern)
    assert [document.path for document in original.documents] == paths
    copy = copy_memory(folder / pattern, tmp_path / "copy [1]")
    assert read_memory(copy).to_bytes() == original.replace(unread=()).to_bytes()
    assert not list((tmp_path / "copy [1]").rglob(".env"))


def test_a_copy_is_unredacted(tmp_path):
    memory = write(tmp_path / "m.md", "password=swordfish\r\n")
    copy_memory(memory, tmp_path / "copy")
    assert (tmp_path / "copy/m.md").read_bytes() == memory.read_bytes()


def test_sources_keep_apart_and_a_file_counts_once(tmp_path):
    first, second = (write(tmp_path / name / "n.md", f"From {name}.") for name in "ab")
    source = read_source([first, second, tmp_path / "a"])
    assert [(c.id, c.path) for c in source.claims] == [("s1", "n.md"), ("s2", "n.md (2)")]
    assert read_source([tmp_path / "*.log"]).gaps


def test_empty_is_empty(tmp_path):
    assert read_memory(tmp_path).claims == ()
    assert read_memory(write(tmp_path / "m.json", "\n")).claims == ()


def test_a_spec_can_be_made_absolute(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert absolute_spec("m.db::SELECT 'a//b'") == f"{tmp_path / 'm.db'}::SELECT 'a//b'"
    assert absolute_spec("notes/*.md") == str(tmp_path / "notes/*.md")


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("absent.md", None, "does not exist"),
        ("*.md", None, "No file matches"),
        ("m.md", bytes(range(256)), "is not text"),
        ("m.json", b'{"a": "b",\n"c"', "not valid JSON at line 2"),
        ("m.jsonl", b'{"a": 1}\n{"a": 2}\n{"a"', "Line 3"),
        ("m.json", b"[" * 100 + b"]" * 100, "levels of nesting"),
        ("m.json", b"[" * 100_000, "levels of nesting"),
        (".env", b"A=b", "credentials"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_names_its_cause(tmp_path, name, data, cause):
    if data:
        (tmp_path / name).write_bytes(data)
    with pytest.raises(InputError, match=cause):
        read_memory(tmp_path / name)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_refused_and_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match="not a regular file"):
        read_memory(tmp_path / "pipe")


@pytest.mark.parametrize("limit", ["FILE_BYTES", "FILES", "CLAIMS"])
def test_limits_are_refused(folder, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(InputError, match="beyond Sieve's limit"):
        read_memory(folder)


class Diary:
    def read(self, file):
        if not file.head.startswith(b"DIARY\n"):
            return None
        draft = file.draft()
        draft.text(file.text.removeprefix("DIARY"), Place())
        return draft.snapshot("diary")


@pytest.fixture
def plug_in(monkeypatch):
    entry = EntryPoint("diary", "no_such_package:Diary", "sieve.readers")
    monkeypatch.setattr(read, "entry_points", lambda group: [entry])
    read.readers.cache_clear()
    yield
    read.readers.cache_clear()


@pytest.mark.usefixtures("plug_in")
def test_a_plug_in_reads_its_format_and_a_broken_one_is_named(tmp_path, monkeypatch):
    diary = write(tmp_path / "d", "DIARY\nRain.")
    with pytest.raises(UnavailableError, match="'diary' cannot be loaded"):
        read_memory(diary)
    monkeypatch.setattr(EntryPoint, "load", lambda self: Diary)
    assert (read_memory(diary).format, texts(read_memory(diary))) == ("diary", ["Rain."])
