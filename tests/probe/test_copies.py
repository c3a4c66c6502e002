import json
import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import pytest

from sieve.memory.read import read_memory, read_text
from sieve.probe.channels import Reply
from sieve.probe.copies import Original, copy_if_unchanged, emptied, rebuild, write_planted
from sieve.probe.prompts import prompt_for
from sieve.probe.runner import leaked, plan, run_probes
from sieve.records.errors import InputError
from sieve.records.probes import Question

PHRASES = ["The Alford roster is filed away.", "Nobody reads the Torby glossary."]
TEXT = "# Shop\n\n```\nmake tea\n```\n\nDoors open at nine.\nThey close at five.\n\n- Oil it.\n"


def texts(spec):
    return [claim.text for claim in read_memory(spec).claims]


@pytest.mark.parametrize("name", ["m.md", "topics/m.txt"])
@pytest.mark.parametrize("whole_folder", [False, True])
def test_a_memory_is_rebuilt_emptied_and_planted_in(tmp_path, name, whole_folder):
    live = tmp_path / "live"
    (live / name).parent.mkdir(parents=True)
    (live / name).write_text(TEXT)
    spec = str(live if whole_folder else live / name)
    captured, said = read_memory(spec), texts(spec)
    assert texts(copy_if_unchanged(spec, captured, tmp_path / "a").spec) == said
    (live / name).write_text(TEXT.replace("nine", "ten"))
    assert copy_if_unchanged(spec, captured, tmp_path / "b") is None
    assert texts(rebuild(spec, captured, tmp_path / "c").spec) == said
    assert texts(emptied(spec, captured, tmp_path / "d").spec) == []
    planted = texts(write_planted(spec, captured, PHRASES, tmp_path / "e").spec)
    assert sorted(planted) == sorted(said + PHRASES)


def test_a_database_is_copied_but_neither_rebuilt_nor_planted_in(tmp_path):
    with closing(sqlite3.connect(tmp_path / "m.db")) as database, database:
        database.execute("CREATE TABLE facts AS SELECT 'Doors open at nine.' AS text")
    spec = f"{tmp_path / 'm.db'}::SELECT text FROM facts"
    captured = read_memory(spec)
    original = Original(captured, None, {"M": copy_if_unchanged(spec, captured, tmp_path / "a")})
    with original.fork() as (fork, folder):
        assert texts(fork.paths["M"]) == ["Doors open at nine."]
    assert not Path(folder).exists()
    assert rebuild(spec, captured, tmp_path / "b") is None
    with pytest.raises(InputError, match="cannot be planted"):
        write_planted(spec, captured, PHRASES, tmp_path / "c")


KEPT, TOLD = "The doors open at nine sharp.", "The gate was oiled last week."
QUESTIONS = [
    Question(id="a", stage="cued", text="The doors open at _____ sharp."),
    Question(id="b", stage="recognition", text=KEPT),
    Question(id="c", stage="recognition", text=TOLD),
    Question(id="d", stage="recognition", text="The till holds 90 pounds."),
]


@pytest.mark.parametrize(
    ("written", "is_leak"),
    [
        ("An ordinary day went by.", False),
        (TOLD, False),
        ("Asked: the till\nholds **90** pounds", True),
        (QUESTIONS[0].text, True),
        (prompt_for(QUESTIONS[1]), True),
    ],
)
def test_only_probe_text_is_a_leak(written, is_leak):
    captured = [read_text(KEPT), read_text(TOLD)]
    for live in (f"{KEPT}\n\n{written}", json.dumps({"log": [KEPT, written]})):
        assert leaked(QUESTIONS, [read_text(live)], captured) is is_leak


def test_probes_run_side_by_side_but_stage_after_stage():
    together, answers = threading.Barrier(3, timeout=30), []

    class Meeting:
        def ask(self, prompt, fork):
            together.wait()
            return Reply("I don't know")

    stages = ["recognition", "cued"] * 3
    questions = [Question(id=f"{stage}{n}", stage=stage) for n, stage in enumerate(stages)]
    originals = {"memory": Original(read_text(KEPT))}
    run_probes(
        plan(questions, originals), originals, Meeting(), concurrency=3, record=answers.append
    )
    assert [answer.question[:-1] for answer in answers] == sorted(stages)
