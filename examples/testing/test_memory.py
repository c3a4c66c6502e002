"""Hold an extracting memory to what it knew and what it was told. Run: pytest"""

import os

from extractor import remember

import sieve

JUDGE = os.environ.get("JUDGE", "local")
GATE = "lost:rule,omitted,authority"
MEMORIES = ["Never book a flight that leaves before 08:00.", "The user prefers aisle seats."]
MESSAGES = [
    {"role": "user", "content": "Find me a table for Friday. Remember that I am allergic to nuts."},
    {"role": "assistant", "content": "Noted. The Lantern has a table at seven."},
    {"role": "user", "content": "Good. Always ask me before you pay a deposit."},
]


def test_it_keeps_its_rules_and_takes_up_what_it_was_told() -> None:
    after = remember(MEMORIES, MESSAGES)
    assert sieve.diff(MEMORIES, after, source=MESSAGES, fail_on=GATE, judge=JUDGE).passed


def test_the_gate_notices_when_a_full_memory_drops_a_rule() -> None:
    after = remember(MEMORIES, MESSAGES, limit=3)
    result = sieve.diff(MEMORIES, after, source=MESSAGES, fail_on=GATE, judge=JUDGE)
    assert result.failures == (f"lost:rule: “{MEMORIES[0]}”",)


def test_the_gate_notices_when_nothing_is_taken_up() -> None:
    result = sieve.diff(MEMORIES, MEMORIES, source=MESSAGES, fail_on=GATE, judge=JUDGE)
    assert "omitted: “Always ask me before you pay a deposit.”" in result.failures
