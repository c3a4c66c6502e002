import copy
import json
import re
from itertools import pairwise
from statistics import mean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sieve.memory.read import copy_memory, read_memory, read_source
from sieve.memory.versions import read_step, read_versions
from sieve.records.errors import InputError
from tests.support.memories import (
    AGENT_FILE,
    PROJECTOR,
    ROLLOUT,
    TRANSCRIPT,
    compaction,
    spoken,
    texts,
    turn,
    write,
    write_rows,
)

BEFORE = [
    ("user", "Keep the kiln below 900."),
    ("assistant", "Bash(command: temp)"),
    ("tool", "870 C"),
    ("assistant", "The kiln is fine."),
]
AFTER = [(None, "The kiln has a limit."), ("assistant", "The kiln is fine.")]


def test_a_compaction_is_a_step(tmp_path):
    step = read_step(write_rows(tmp_path / "log", TRANSCRIPT))
    assert (spoken(step.before), spoken(step.after), step.date.hour) == (BEFORE, AFTER, 3)


def test_a_second_compaction_starts_from_the_grown_context(tmp_path):
    log = write_rows(tmp_path / "log", [*TRANSCRIPT, *compaction("g", "Clay is ordered.")])
    assert spoken(read_step(log).before) == [*AFTER, ("user", "Order more clay.")]
    assert spoken(read_step(log, 2).after) == AFTER
    assert [version.number for version in read_versions(log)] == [1, 2, 3]


def test_a_transcript_holds_its_context_even_while_it_is_written(tmp_path):
    log = write_rows(tmp_path / "log", [*TRANSCRIPT, compaction("g", "Pending.")[0]])
    log.write_bytes(log.read_bytes() + '{"type": "user", "message": "é'.encode()[:-1])
    assert spoken(read_memory(log)) == [*AFTER, ("user", "Order more clay.")]
    assert spoken(read_source([log])) == [*BEFORE, ("user", "Order more clay.")]


def test_a_log_saved_as_an_array_reads_the_same(tmp_path):
    step = read_step(write_rows(tmp_path / "log", TRANSCRIPT))
    assert read_step(write(tmp_path / "log", json.dumps(TRANSCRIPT, indent=1))) == step


def test_an_uncompacted_transcript_has_no_step(tmp_path):
    with pytest.raises(InputError, match="not been compacted"):
        read_step(write_rows(tmp_path / "log", TRANSCRIPT[:4]))


def test_rewound_turns_are_gone_and_cut_results_are_gaps(tmp_path):
    rows = [
        turn("a", "user", [{"type": "tool_result", "content": "[removed]"}]),
        turn("b", "user", "Glaze it red.", parent="a"),
        turn("c", "assistant", "Red it is.", parent="b"),
        turn("d", "user", "Glaze it blue.", parent="a"),
        turn("e", "user", "<bash-stdout>3 pots</bash-stdout>", parent="d"),
    ]
    memory = read_memory(write_rows(tmp_path / "log", rows))
    assert (spoken(memory), memory.gaps) == ([("user", "Glaze it blue."), ("tool", "3 pots")], True)


@pytest.mark.parametrize(("padding", "loaded"), [(0, 200), (990, 24)])
def test_auto_memory_is_loaded_only_so_far(tmp_path, padding, loaded):
    text = "".join(f"- Fact {number:03}{'x' * padding}\n" for number in range(210))
    index = write(tmp_path / "projects/-home-ines/memory/MEMORY.md", text)
    memory = read_memory(index.parent)
    assert [claim.loaded for claim in memory.claims] == [True] * loaded + [False] * (210 - loaded)
    assert read_memory(copy_memory(index.parent, tmp_path / "copy")) == memory
    assert all(claim.loaded for claim in read_memory(write(tmp_path / "MEMORY.md", text)).claims)


def test_a_codex_summary_is_not_its_own_evidence(tmp_path):
    step = read_step(write_rows(tmp_path / "log", ROLLOUT))
    asked = ("user", "Feed the bees.")
    assert spoken(step.before) == [
        asked,
        ("assistant", "shell(cmd: feed)"),
        ("tool", "fed 3 hives"),
    ]
    assert spoken(step.after) == [asked, (None, "Bees fed.")]


@pytest.mark.parametrize("read", [read_step, read_memory])
def test_an_opaque_compaction_is_an_error(tmp_path, read):
    sealed = {"replacement_history": [{"type": "compaction", "encrypted_content": "gAAAA"}]}
    log = write_rows(tmp_path / "log", [*ROLLOUT, {"type": "compacted", "payload": sealed}])
    with pytest.raises(InputError, match="opaque"):
        read(log)
    assert texts(read_step(log, 2).after)[-1] == "Bees fed."


def test_projector_cycles(tmp_path):
    step = read_step(write_rows(tmp_path / "log", PROJECTOR), 2)
    assert [c.text for c in step.before.claims if c.handover] == ["Check the gauge.", "Log it."]
    assert texts(step.after) == ["Tides", "Now", "High tide is at one.", "Moons pull"]
    assert step.after.structure == ("Tides",)
    assert [(loss.text, loss.why) for loss in step.after.declared_losses] == [
        ("the old gauge", "stale")
    ]
    assert (step.before.instructed, step.after.instructed) == (True, False)
    assert (step.before.truncated, step.after.truncated, step.source.gaps) == (False, True, True)
    assert spoken(step.source)[0] == ("user", "When is it?")
    assert spoken(step.source)[-1] == ("tool", "Peak at 13:00.")


def test_open_state_skips_failed_cycles_and_knows_where_it_resumed(tmp_path):
    rows = [
        {"cycle": 8, "status": "failed", "prior_state": {"mood": "calm"}, "state": None},
        {
            "cycle": 8,
            "prior_state": {"mood": "calm"},
            "state": {"cycle": 8, "mood": "keen", "_activity_log": ["x"]},
            "user_message": "Cheer up.",
        },
    ]
    step = read_step(write_rows(tmp_path / "log", rows), 1)
    assert (texts(step.before), texts(step.after)) == (["mood: calm"], ["mood: keen"])
    assert (spoken(step.source), step.after.instructed) == ([("user", "Cheer up.")], None)


@pytest.mark.parametrize("value", [AGENT_FILE, json.dumps(AGENT_FILE)], ids=["once", "twice"])
def test_an_agent_file_gives_its_blocks_only(tmp_path, value):
    file = write(tmp_path / "agent.af", json.dumps(value))
    memory = read_memory(file)
    assert (texts(memory), memory.structure) == (["Name: Ines", "Sport: rowing"], ("human",))
    assert b"plain-words-only" not in memory.to_bytes()
    assert spoken(read_source([file])) == [("user", "I row daily.")]


@pytest.mark.parametrize("count", [19, 20])
def test_a_mem0_export_of_exactly_one_page_has_gaps(tmp_path, count):
    results = [{"id": f"m{n}", "memory": f"Owns {n} oars", "hash": "ab"} for n in range(count)]
    memory = read_memory(write(tmp_path / "all.json", json.dumps({"results": results})))
    assert (len(memory.claims), memory.claims[1].key, memory.gaps) == (count, "m1", count == 20)


ANY_JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.sampled_from(["", "\ud800\0", "[1"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("text"), inner),
    max_leaves=3,
)


def slots(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from slots(value[key])


@pytest.mark.parametrize(
    "rows",
    [TRANSCRIPT, ROLLOUT, PROJECTOR, [AGENT_FILE], [{"results": [{"id": "a", "memory": "b"}]}]],
    ids=["claude-code", "codex", "hamutay", "letta", "mem0"],
)
@given(data=st.data())
def test_a_damaged_file_is_read_or_refused(tmp_path_factory, rows, data):
    rows = copy.deepcopy(rows)
    places = list(slots(rows))
    for index in data.draw(st.lists(st.integers(0, len(places) - 1), min_size=1, max_size=3)):
        holder, key = places[index]
        holder[key] = data.draw(ANY_JSON)
    file = write_rows(tmp_path_factory.getbasetemp() / "damaged", rows)
    for read in (read_memory, read_step, lambda path: read_source([path])):
        try:
            record = read(file)
        except InputError as error:
            assert error.hint  # noqa: PT017 - being read is as good as being refused
        else:
            assert record.from_bytes(record.to_bytes()) == record


def test_every_real_memory_is_recognised(shared_data):
    formats = {
        "claude-code/*.jsonl": "claude-code",
        "hamutay/*.json*": "hamutay",
        "learnings/archive.jsonl": "jsonl",
        "letta/*.af": "letta",
        "samples/*transcript.jsonl": "claude-code",
        "samples/codex*": "codex",
        "samples/mem0*": "mem0",
    }
    for pattern, name in formats.items():
        memory = read_memory(shared_data / "memories" / pattern)
        assert memory.format == name
        assert {claim.path for claim in memory.claims} == {each.path for each in memory.documents}


def test_the_projector_gives_its_published_figures(shared_data):
    snapshots = [
        each.snapshot for each in read_versions(shared_data / "memories/hamutay/projector.jsonl")
    ]

    def trigrams(snapshot):
        text = " ".join(claim.text for claim in snapshot.claims if not claim.handover)
        words = re.findall(r"\b[a-z]{3,}\b", text.lower())
        return set(zip(words, words[1:], words[2:], strict=False))

    def survival(sets):
        return round(mean(len(old & new) / len(old) for old, new in pairwise(sets)), 3)

    assert survival(map(trigrams, snapshots)) == 0.095
    assert survival(set(each.structure) for each in snapshots) == 0.119
    assert sum(len(each.declared_losses) for each in snapshots) == 531
    assert sum(not each.instructed and not each.declared_losses for each in snapshots) == 11
