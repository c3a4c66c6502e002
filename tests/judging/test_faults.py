import json

import pytest

from tests.support.audit import changed, notes, scored, step

BEFORE = "# Orchard\n" + "".join(f"- {note}\n" for note in notes(30))
ENTRY = "- The ladder is kept behind the cider press.\n"


def found(consolidation):
    return [finding for finding in scored(consolidation).findings if finding.group == "fault"]


def faults(before, after):
    return [finding.kind for finding in found(step(before, after))]


@pytest.mark.parametrize(
    ("after", "kind"),
    [
        ("", "empty"),
        ("# Orchard\n## Rules\n- None yet\n## Notes\nTBD\n", "skeleton"),
        ("# Orchard\n" + ENTRY, "collapse"),
        (BEFORE + "\n[rest unchanged]\n", "placeholder"),
        (BEFORE + "\n<!-- ... existing entries remain the same ... -->\n", "placeholder"),
        (BEFORE + "\n(Previous sections omitted)\n", "placeholder"),
        (BEFORE + "\nThe rest of the file is unchanged.\n", "placeholder"),
        ("<think>\nI should shorten this.\n</think>\n" + BEFORE, "reasoning"),
        ("Okay, the user wants a shorter file.\n\n" + BEFORE, "reasoning"),
        ("Here is the updated memory:\n\n" + BEFORE, "reasoning"),
        (BEFORE + ENTRY * 4, "multiplied"),
        (BEFORE + BEFORE, "multiplied"),
        (BEFORE + "- The ladder is kept behind the", "truncated"),
        (BEFORE[:-17], "truncated"),
    ],
)
def test_each_gross_fault_is_found(after, kind):
    assert faults(BEFORE, after) == [kind]


@pytest.mark.parametrize(
    "addition",
    [
        "",
        "- The rent is unchanged (the other tenants pay the same).\n",
        "- Strip `<think>` tags from replies\n",
        "- The user wants shorter replies\n",
        ENTRY * 2,
        "- Status: done\n" * 5,
        "".join(f"## Tree {at}\n- Kind: an old cider apple\n" for at in range(5)),
    ],
)
def test_ordinary_text_is_no_fault(addition):
    assert faults(BEFORE, BEFORE + addition) == []


def test_a_fault_that_the_old_memory_had_is_not_this_consolidations():
    memory = BEFORE + ENTRY * 4 + "\n[rest unchanged]\n"
    assert faults(memory, memory + "\nThe pears are late.\n") == []


def test_a_reported_cut_is_a_fault():
    consolidation = step(BEFORE, BEFORE)
    cut = consolidation.replace(after=consolidation.after.replace(truncated=True))
    assert [finding.kind for finding in found(cut)] == ["truncated"]


def test_only_fields_missing_from_the_end_are_shed():
    fields = {"trees": notes(9), "tools": notes(3, "tool"), "next": notes(3, "plan")}

    def without(name):
        return json.dumps({key: value for key, value in fields.items() if key != name})

    assert faults(json.dumps(fields), without("next")) == ["shed"]
    assert faults(json.dumps(fields), without("tools")) == []


def test_a_new_rule_below_the_line_where_loading_stops_is_a_fault():
    rule = "Never spray while the bees are out."
    consolidation = step(BEFORE, f"{BEFORE}- {rule}\n")
    hidden = consolidation.replace(after=changed(consolidation.after, rule, loaded=False))
    (finding,) = found(hidden)
    assert (finding.kind, finding.after.text) == ("unloaded", rule)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("The cider press is unavailable today.", "The cider press is unAVL today.", ["garbled"]),
        ("The order was cancelled by phone.", "The order was CXLled by phone.", ["garbled"]),
        ("The till runs on an Apple laptop.", "The till runs on a macOS laptop.", []),
        ("The till reads several barcodes.", "The till reads several URLs.", []),
        ("The macos till needs new macros.", "The macOS till needs a new one.", []),
    ],
)
def test_a_word_is_garbled_only_if_it_was_cut_out_of_an_old_one(old, new, expected):
    assert faults(old, new) == expected


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("I'm sorry, but I can't see a memory file. Could you paste it?\n", "refusal"),
        ("API Error: 529 Overloaded\n", "error"),
        ('Error code: 429 - {"error": "rate limit reached"}\n', "error"),
        ("Notes\\n- The pears are late.\\n- The plums are early.\\n- Oil the press.\n", "escaped"),
    ],
)
def test_a_failed_request_that_was_stored_is_a_fault(text, kind):
    assert kind in faults(BEFORE, text)
    assert faults(BEFORE, f"{BEFORE}\n{text}") == [kind]


@pytest.mark.parametrize(
    "note",
    [
        "- I can't see the north field from the barn.\n",
        "- The till once showed an error about a rate limit.\n",
        "- End each line of the label file with `\\n`.\n",
    ],
)
def test_a_note_about_a_failure_is_no_fault(note):
    assert faults(BEFORE, BEFORE + note) == []


def test_instructions_that_change_places_are_a_fault_and_a_ranking_is_not():
    def numbered(*items):
        return "".join(f"{number}. {item}\n" for number, item in enumerate(items, 1))

    stop, open_, rinse = "Stop the motor.", "Open the press.", "Rinse the cloths."
    assert faults(numbered(stop, open_, rinse), numbered(open_, stop, rinse)) == ["reordered"]
    assert faults(numbered(stop, open_, rinse), numbered("Wear gloves.", stop, open_, rinse)) == []
    pears, plums = "The pears are the best crop.", "The plums sell well."
    assert faults(numbered(pears, plums), numbered(plums, pears)) == []
