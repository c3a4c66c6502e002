import json
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from types import SimpleNamespace

import pytest

import sieve
from sieve.memory.lists import read_source_texts, read_texts

RULE = "Never leave the kiln lit overnight."
OTHER = "Always wear goggles at the grinder."
KEPT = "The glazes are stored on the top shelf."
NEWS = "The clay arrives on 4 March."
diff = partial(sieve.diff, judge="lexical")


def spoken(snapshot):
    return [(claim.speaker, claim.text) for claim in snapshot.claims]


def test_a_failure_quotes_every_claim_in_its_repr_and_in_the_log(caplog):
    result = diff([RULE, OTHER, KEPT], [KEPT], fail_on="lost:rule")
    assert result.passed is False
    assert list(result.failures) == caplog.messages == [f"lost:rule: “{t}”" for t in (RULE, OTHER)]
    assert repr(result) == f"Diff(failures={result.failures!r})"
    assert sieve.Diff.model_validate_json(result.model_dump_json()) == result


@pytest.mark.parametrize(
    ("options", "passed"),
    [
        ({}, True),
        ({"fail_on": ["altered", "authority"]}, True),
        ({"fail_on": "altered,lost"}, False),
        ({"pins": "kiln lit"}, False),
        ({"pins": ["top shelf"]}, True),
    ],
)
def test_passed_follows_the_gate_and_the_pins(options, passed):
    assert diff([RULE, KEPT], [KEPT], **options).passed is passed


def test_an_accepted_loss_passes(tmp_path):
    (tmp_path / "ok.toml").write_text(f'[[accepted]]\nclaim = "{RULE}"\nreason = "It is sold."\n')
    assert diff([RULE, KEPT], [KEPT], fail_on="lost", accepted=tmp_path / "ok.toml").passed


def test_a_list_is_compared_with_a_file_and_may_be_empty(tmp_path):
    (tmp_path / "old.md").write_text(f"- {RULE}\n- {KEPT}\n")
    assert [claim.fate for claim in diff(tmp_path / "old.md", (KEPT,)).before] == ["lost", "kept"]
    assert not diff([RULE, KEPT], [], fail_on="fault").passed
    assert diff([], [NEWS], source=[("user", NEWS)]).origins == {"sourced": 1}


@pytest.mark.parametrize(
    "message",
    [
        {"role": "user", "content": NEWS, "name": "x", "id": "m1"},
        {"role": "user", "content": [{"type": "text", "text": NEWS}, {"type": "image"}]},
        {"type": "human", "content": [NEWS]},
        ("human", NEWS),
        SimpleNamespace(type="human", content=NEWS),
        SimpleNamespace(role="user", content=[SimpleNamespace(type="text", text=NEWS)]),
    ],
)
def test_a_message_is_read_in_each_librarys_form(message):
    silent = {"role": "assistant", "content": None, "tool_calls": [{"id": "1"}]}
    assert spoken(read_source_texts([message, silent])) == [("user", NEWS)]


def test_a_tools_result_is_not_the_users_word_and_a_date_is_kept():
    when = datetime(2026, 3, 1, tzinfo=UTC)
    blocks = [{"type": "tool_result", "content": NEWS}]
    source = read_source_texts([{"role": "user", "content": blocks, "timestamp": when}])
    assert (spoken(source), source.claims[0].date) == ([("tool", NEWS)], when)


def test_records_are_read_without_their_bookkeeping_or_secrets():
    @dataclass
    class Fact:
        id: int
        text: str

    facts = [Fact(1, KEPT), {"id": "2", "memory": "The password is hunter2-Xq81."}]
    texts = [claim.text for claim in read_texts(facts).claims]
    assert (len(texts), texts[0], "hunter2" in texts[1]) == (2, KEPT, False)


def test_a_record_with_a_role_is_no_message():
    assert "role: potter" in [
        c.text for c in read_texts([{"name": "Ana", "role": "potter"}]).claims
    ]


def test_a_sources_strings_are_paths_unless_they_are_words(tmp_path):
    notes = tmp_path / "my notes"
    notes.write_text(NEWS)
    for source in (str(notes), notes, [str(notes)], [NEWS], [[NEWS]], iter([NEWS])):
        assert spoken(read_source_texts(source)) == [(None, NEWS)]
    assert len(read_source_texts([notes, [KEPT], ("user", RULE)]).claims) == 3
    for missing in (NEWS, ["notes"], ["my notes/day.md"], [str(notes), NEWS]):
        with pytest.raises(sieve.SieveError, match="does not exist"):
            read_source_texts(missing)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((RULE, [KEPT]), {}, "does not exist"),
        (([RULE],), {}, "no history"),
        (([RULE], [object()]), {}, "of the type object"),
        (([RULE], 7), {}, "not int"),
        (([RULE], [KEPT]), {"fail_on": "lots"}, "no gate on"),
    ],
)
def test_bad_input_is_explained(arguments, options, message):
    with pytest.raises(sieve.SieveError, match=message):
        diff(*arguments, **options)


def test_a_draft_is_checked_against_messages():
    check = partial(sieve.check, against=[("user", NEWS)], judge="lexical", fail_on="untraced")
    assert check([NEWS]).passed
    assert check(["The clay arrives on 9 March."]).failures == ("untraced: “9 March”",)


def test_the_commands_json_has_the_same_failures(sieve, tmp_path):
    for name, entries in (("old", [RULE, KEPT]), ("new", [KEPT])):
        (tmp_path / f"{name}.json").write_text(json.dumps(entries))
    files = tmp_path / "old.json", tmp_path / "new.json"
    result = sieve("diff", *files, "--judge", "lexical", "--fail-on", "lost", "--json")
    assert json.loads(result.stdout)["failures"] == [f"lost: “{RULE}”"]
