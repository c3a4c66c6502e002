import re
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sieve.memory.read import read_source, read_text
from tests.support.memories import spoken, texts, write

MEMORY = """\
---
owner: Ines
tags:
  - boats
---
# Harbour

## Rules
- **Never** sail at night. Ask
  the pilot first.
  - Unless the *moon* is full.

Packing:
1. Rope
2. See [the chart](maps/north.md)

| Boat | Berth | Note |
|---|---|---|
| Tern | 4 | - |

```sh
# not a heading
sail --to *port*
```
"""


def test_each_block_is_read_as_what_it_is():
    snapshot = read_text(MEMORY, path="MEMORY.md")
    rules = "Harbour > Rules"
    assert [(c.line, c.form, c.context, c.text) for c in snapshot.claims] == [
        (2, "field", "", "owner: Ines"),
        (4, "field", "", "tags: boats"),
        (6, "heading", "", "Harbour"),
        (8, "heading", "Harbour", "Rules"),
        (9, "prose", rules, "Never sail at night."),
        (9, "prose", rules, "Ask the pilot first."),
        (11, "prose", f"{rules} > Never sail at night.", "Unless the moon is full."),
        (13, "prose", rules, "Packing:"),
        (14, "prose", f"{rules} > Packing", "Rope"),
        (15, "prose", f"{rules} > Packing", "See the chart (maps/north.md)"),
        (19, "row", rules, "Boat: Tern; Berth: 4"),
        (22, "code", rules, "# not a heading"),
        (23, "code", rules, "sail --to *port*"),
    ]
    assert snapshot.structure == ("Harbour", "Rules")
    assert snapshot.size == len(MEMORY)


@pytest.mark.parametrize(
    "text",
    [
        "Edit __init__.py and _private_name but not snake_case_name",
        "Match *.py and **/*.md, or 2*3*4",
        "Run `a **b** [c](d)` with <name>",
        ">15 items means stop",
        "#85 moved",
        "[x] paid",
        "Takes ~~5 or ~~10 minutes",
        "Write `~~old~~` or `<!-- old -->`",
        "A lone <s> or <!-- opens nothing",
        "Call handlers[0](event)",
    ],
)
def test_what_only_looks_like_markup_stays(text):
    assert texts(read_text(f"- {text}")) == texts(read_text(text)) == [text]


@pytest.mark.parametrize(
    "text", ["**Row *very* hard**", "**Row *very hard***", "___Row very hard___"]
)
def test_emphasis_marks_go(text):
    assert texts(read_text(text)) == ["Row very hard"]


@pytest.mark.parametrize("bullet", ["- ", "* ", "+ ", "• ", "•", "– ", "◦\t", "7. ", "1) ", "> - "])
def test_any_bullet_is_a_bullet(bullet):
    assert texts(read_text(f"Pets:\n{bullet}the cat\n{bullet}the dog")) == [
        "Pets:",
        "the cat",
        "the dog",
    ]


@pytest.mark.parametrize(
    "lines",
    [
        ["Updated: Monday", "Open tickets: 4"],
        ["The gate code changed in spring of last year", "Ines keeps the spare key under the pot"],
        ["likes green tea", "has two cats", "lives in Porto"],
        ["Port is 5433", "Ines prefers tea", "Never deploy on Friday."],
        ["user: is it ready", "assistant: not yet"],
    ],
)
def test_a_fact_a_line_needs_no_punctuation(lines):
    claims = read_text("\n".join(lines)).claims
    assert [(claim.line, claim.text) for claim in claims] == list(enumerate(lines, 1))


SENTENCES = st.sampled_from(
    [
        "The ferry leaves Porto at 7 unless Captain Ines Silva says otherwise.",
        "Dr. Okafor approved 12 of the 15 berths in March 2026.",
        "Never run `deploy --force` on a Friday.",
        "I think **the north pier** is unsafe — it moves in a swell.",
        'She said "Wait. Not yet." and hung up.',
        "Why did Tern need v2.1 of the chart?",
    ]
)


@given(st.lists(SENTENCES, min_size=1, max_size=5), st.integers(45, 100), st.booleans())
def test_wrapping_changes_no_claim_and_each_knows_its_line(sentences, width, is_bullet):
    indents = {"initial_indent": "- ", "subsequent_indent": "  "} if is_bullet else {}
    lines = textwrap.wrap(" ".join(sentences), width, break_on_hyphens=False, **indents)
    claims = read_text("\n".join(lines)).claims
    assert [claim.text for claim in claims] == [each.replace("**", "") for each in sentences]
    assert all(claim.text.split()[0] in lines[claim.line - 1] for claim in claims)


MARKUP = ["\n", "\n\n", "- ", "  ", "# ", "> ", "**", "_", "`", ". ", ": ", "\n---\n", "[", "]("]


@given(st.lists(st.sampled_from(MARKUP), max_size=40))
def test_no_word_is_lost_or_doubled_whatever_the_markup(marks):
    text = "Start" + "".join(f" w{index}x {mark}" for index, mark in enumerate(marks))
    claims = read_text(text).claims
    words = re.compile(r"w\d+x")
    assert words.findall(" ".join(claim.text for claim in claims)) == words.findall(text)
    assert len({claim.id for claim in claims}) == len(claims)


def test_a_lead_in_ends_with_its_list():
    claims = read_text("Still to do:\n- Paint\n\n1. The hull is sound").claims
    assert [claim.context for claim in claims] == ["", "Still to do", ""]


def test_deep_lists_lose_nothing():
    text = "".join(f"{'  ' * depth}- level {depth}\n" for depth in range(200))
    assert texts(read_text(text)) == [f"level {depth}" for depth in range(200)]


def test_a_memory_inside_a_fence_is_still_a_memory():
    assert read_text("```markdown\n# Boats\n- Tern leaks.\n```").structure == ("Boats",)


def test_hermes_entries_are_apart():
    assert texts(read_text("likes tea\n§\nworks nights")) == ["likes tea", "works nights"]


def test_openclaw_bookkeeping_is_no_claim():
    text = (
        "<!-- openclaw-memory-promotion:memory:2026-03-01.md:3:4 -->\n"
        "- Ines rows. [score=0.9 recalls=2 source=memory/2026-03-01.md:3-4]\n"
        "- Tern leaks. Source: memory/2026-03-02.md#L1-L2\n\n"
        "<!-- Keep this list short. -->"
    )
    assert [(claim.line, claim.text) for claim in read_text(text).claims] == [
        (2, "Ines rows."),
        (3, "Tern leaks."),
    ]


@pytest.mark.parametrize("text", ["[1] Tides rise.", '{"a": 1}\n{"b": 2}\nTides rise.\n'])
def test_text_that_opens_like_json_is_still_read(text):
    assert "Tides rise." in " ".join(texts(read_text(text)))


def test_a_source_knows_its_speakers_dates_and_gaps(tmp_path):
    notes = "- Ines: Sell it. Today.\n- Note: rain\n- Tool: exit 0\n\n[output truncated]\n"
    source = read_source([write(tmp_path / "2026-03-02.md", notes)])
    assert spoken(source) == [
        ("Ines", "Ines: Sell it."),
        ("Ines", "Today."),
        (None, "Note: rain"),
        ("tool", "Tool: exit 0"),
    ]
    assert {claim.date.date().isoformat() for claim in source.claims} == {"2026-03-02"}
    assert source.gaps


def test_only_a_heading_that_opens_with_a_day_dates_a_source(tmp_path):
    notes = "# 2026-03-02\nRain.\n# Due 2030-01-01\nPaint."
    dates = {c.text: c.date for c in read_source([write(tmp_path / "log.md", notes)]).claims}
    assert (dates["Rain."].day, dates["Paint."]) == (2, None)


@pytest.mark.parametrize(
    "retired",
    [
        "- ~~Never sail at night.~~",
        "- [x] ~~Never sail\n  at night.~~",
        "- **~~Never sail at night.~~**",
        "~~- Never sail at `night`.~~",
        "- <del>Never sail at night.</del>",
        '- <S class="old">Never sail at night.</S>',
        "<!-- - Never sail at night. -->",
        "<!--\n- Never sail at night.\n\n" + "- Nor in fog.\n" * 500 + "-->",
        "[//]: # (Never sail at night.)",
    ],
    ids=lambda text: text[:20],
)
def test_what_is_struck_or_commented_out_is_no_claim(retired):
    text = f"- Tern leaks.\n{retired}\n- Ines rows."
    assert [(claim.line, claim.text) for claim in read_text(text).claims] == [
        (1, "Tern leaks."),
        (text.count("\n") + 1, "Ines rows."),
    ]
    assert texts(read_text(f"```markdown\n{text}\n```")) == ["Tern leaks.", "Ines rows."]


def test_a_partly_struck_sentence_keeps_its_other_words():
    text = "The limit is ~~50~~ 80 euros ~~a day~~. ~~Never~~ sail at night."
    assert texts(read_text(text)) == ["The limit is 80 euros.", "sail at night."]


@pytest.mark.parametrize("fence", ["```", "~~~"])
def test_code_keeps_its_comments(fence):
    text = f"{fence}html\n<!-- a `b` c -->\n<s>d</s>\n{fence}\n~~Gone.~~"
    assert texts(read_text(text)) == ["<!-- a `b` c -->", "<s>d</s>"]


@pytest.mark.parametrize(
    ("box", "spelt"),
    [("[ ]", "[ ]"), ("[]", "[ ]"), ("☐", "[ ]"), ("[X]", "[x]"), ("[✓]", "[x]"), ("☑️", "[x]")],
)
def test_a_box_has_one_spelling(box, spelt):
    assert texts(read_text(f"- {box} Paint the hull")) == [f"{spelt} Paint the hull"]


@pytest.mark.parametrize("second", ["2.", "1."])
def test_steps_know_their_position_and_the_first_format_does_not(second):
    snapshot = read_text(f"1. Moor. Tie up.\n   - Gently\n{second} Leave\n\nThen:\n1. Eat")
    assert [(claim.step, claim.text) for claim in snapshot.claims] == [
        (1, "Moor."),
        (1, "Tie up."),
        (None, "Gently"),
        (2, "Leave"),
        (None, "Then:"),
        (1, "Eat"),
    ]
    assert b'"step"' not in snapshot.in_first_format().to_bytes()
