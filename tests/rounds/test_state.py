import json
from datetime import UTC, datetime
from pathlib import Path

import pytest

from sieve.records.entries import Abandoned, Failed, parse
from sieve.records.ledger import Bundle, Entry
from sieve.rounds.state import RoundState, after_looking, next_action

STORED = Path(__file__).parents[1] / "compatibility" / "1" / "bundle.json"
ENTRIES = [signed.entry for signed in Bundle.from_bytes(STORED.read_bytes()).entries]


def up_to(kind):
    kinds = [entry.kind for entry in ENTRIES]
    return RoundState.of(ENTRIES[: kinds.index(kind) + 1])


def test_typed_bodies_give_the_keys_and_values_that_the_first_release_stored():
    for entry in ENTRIES:
        written = json.loads(parse(entry).body.model_dump_json())
        written.get("summary", {}).pop("unverified", None)
        assert written == entry.body


def test_the_actions_of_a_whole_round_come_in_order():
    *earlier, state = (RoundState.of(ENTRIES[:n]) for n in range(1, len(ENTRIES) + 1))
    actions = [next_action(each) for each in earlier if each.is_open]
    steps = list(dict.fromkeys(each for each in actions if isinstance(each, str)))
    assert steps == [
        *("seal", "look", "hand over", "draw", "probe"),
        *("hand in", "lock", "reveal", "score"),
    ]
    assert (state.status, state.faults) == ("scored", ())


def test_work_that_was_stopped_halfway_closes_its_round():
    assert isinstance(next_action(up_to("consolidating")), Failed)
    assert isinstance(next_action(up_to("sealed"), by_session=True), Abandoned)


@pytest.mark.parametrize(
    ("last", "change", "told", "expected"),
    [
        ("sealed", "appended", {}, "checkpoint"),
        ("sealed", "appended", {"over": True}, "capture"),
        ("sealed", "appended", {"obsolete": "Another plan."}, "abandoned"),
        ("sealed", "rewritten", {"obsolete": "Another plan."}, "capture"),
        ("sealed", "unfinished", {"over": True}, "wait"),
        ("sealed", "unreadable", {"over": True}, "wait"),
        ("sealed", "opaque", {}, "failed"),
        ("consolidated", "appended", {"obsolete": "Another plan."}, "capture"),
        ("consolidated", "unreadable", {}, "failed"),
    ],
)
def test_whether_it_has_consolidated(last, change, told, expected):
    decision = after_looking(up_to(last), change, **told)
    assert getattr(decision, "KIND", decision) == expected


@pytest.mark.parametrize(
    ("kind", "body", "objection"),
    [
        ("answered", {}, "had not come so far"),
        ("sealed", {}, "has one already"),
        ("study", {"digest": "0" * 64}, "no round has such an entry"),
        ("approved", {}, "not as Sieve writes them"),
        ("failed", {"reason": 3}, "not as Sieve writes them"),
    ],
)
def test_an_entry_that_cannot_occur_is_a_fault_and_nothing_else(kind, body, objection):
    sealed = up_to("sealed")
    entry = Entry(seq=9, previous="0" * 64, time=datetime.now(UTC), kind=kind, body=body)
    state = sealed.after(entry)
    assert objection in state.faults[0]
    assert (state.stage, next_action(state)) == (sealed.stage, "look")
