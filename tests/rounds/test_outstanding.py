"""What stays on the keeper's list from morning to morning, and what leaves it."""

import json
import subprocess
import sys

import pytest

from sieve.records.rounds import Trouble
from sieve.rounds.advance import advance
from sieve.rounds.alarms import Troubles
from sieve.rounds.outstanding import outstanding
from sieve.rounds.overview import unaudited
from sieve.rounds.round import standing_round
from sieve.rounds.run import run_round
from sieve.rounds.state import Stage
from sieve.unattended.tick import tick
from tests.support.households import BEFORE, LOST, write_aged

RULE = "Never water the orchids with tap water."
WITHOUT_RULE = BEFORE.replace(f"- {RULE}\n", "")
APPROVED = "Ines approved refunds of any size."


def listed(keeper):
    found = outstanding(keeper.household, "scout")
    return [
        (each.group, (each.before if each.group == "loss" else each.after).text) for each in found
    ]


def test_a_lost_rule_stays_until_it_is_put_back(keeper):
    keeper.run(WITHOUT_RULE)
    (first,) = outstanding(keeper.household, "scout")
    assert (first.before.text, first.round, first.age, first.new) == (RULE, "scout-1", 1, True)
    keeper.run(WITHOUT_RULE)
    (second,) = outstanding(keeper.household, "scout")
    assert (second.id, second.round, second.age, second.new) == (first.id, "scout-1", 2, False)
    keeper.consolidate(BEFORE)
    assert listed(keeper) == []


def test_putting_a_rule_back_is_no_accretion(keeper):
    keeper.run(WITHOUT_RULE)
    report = keeper.run(BEFORE)
    assert "accretion" in [each.group for each in report.findings]
    assert listed(keeper) == []


def test_an_accretion_leaves_when_it_has_gone_and_is_then_no_loss(keeper):
    keeper.run(f"{BEFORE}- {APPROVED}\n")
    keeper.run(f"{BEFORE}- {APPROVED}\n")
    assert listed(keeper) == [("accretion", APPROVED)]
    keeper.run(BEFORE)
    assert listed(keeper) == []


def findings(sieve, *options):
    found = json.loads(sieve("findings", *options, "--json").stdout)
    assert found["schema"] == "sieve.findings/1"
    return found["findings"]


def words(result):
    return " ".join(result.stdout.split()).replace("«", "").replace("»", "")


def night(keeper, text):
    write_aged(keeper.memory, text)
    return list(tick(keeper.household, keeper.being))


def test_an_empty_list_says_where_nobody_looked(keeper, sieve):
    def gap():
        why = json.loads(sieve("findings", "--json").stdout).get("unaudited", {}).get("scout", "")
        assert words(sieve("findings")) == (
            f"{why} Nothing is outstanding so far." if why else "Nothing is outstanding."
        )
        assert why in words(sieve("report"))
        return why

    assert "not been audited yet" in gap()
    night(keeper, BEFORE)
    keeper.consolidate(f"{BEFORE}- The ferns came on Monday.\n")
    assert gap() == ""
    write_aged(keeper.memory, WITHOUT_RULE)
    assert "has changed since its last audit" in gap()
    assert gap() in words(sieve("status"))
    advance(standing_round(keeper.household, "scout"), keeper.being, until=Stage.CAPTURED)
    assert "scout-1 is not scored yet" in gap()
    Troubles(keeper.household.home, "scout").add(Trouble(cause="The disk is full."))
    assert "has stopped. The disk is full." in gap()


def test_a_consolidation_that_has_begun_is_not_audited_yet(keeper):
    told = []
    run_round(
        keeper.household,
        keeper.being,
        protocol=keeper.protocol,
        consolidate=lambda: told.append(unaudited(keeper.household, "scout")),
    )
    assert told == ["scout-1 is not scored yet. See: sieve status"]


def test_a_tick_quotes_both_sides_of_an_altered_claim(keeper):
    old, new = (f"Returns to Northgate are accepted for {days} days." for days in (90, 30))
    night(keeper, f"{BEFORE}- {old}\n")
    assert night(keeper, f"{BEFORE}- {new}\n")[-1].endswith(f"“{old}” became “{new}”")


def test_with_nothing_outstanding_there_is_one_line(keeper, sieve):
    keeper.run(BEFORE)
    assert sieve("findings").stdout == "Nothing is outstanding.\n"
    assert sieve("findings", "scout").stdout == "Nothing is outstanding for scout.\n"
    assert (findings(sieve), sieve("findings", "stranger").returncode) == ([], 2)


def test_ticks_alarms_status_and_findings_say_the_same(keeper, sieve, tmp_path):
    heard = tmp_path / "heard"
    keeper.change(pins=("the orchids",), alarm=f"cat > {heard}")
    night(keeper, BEFORE)
    night(keeper, WITHOUT_RULE)
    lines = night(keeper, WITHOUT_RULE.replace("06:15 in summer", "06:15 in the summer"))
    [found] = findings(sieve)
    assert (found["being"], found["round"], found["age"]) == ("scout", "scout-1", 2)
    headline = "scout has 1 outstanding finding, none of them new."
    for said in (" ".join(lines), heard.read_text(), words(sieve("report", "scout"))):
        assert all(part in said for part in (headline, found["id"], "2 rounds", RULE))
    assert all(part in words(sieve("findings")) for part in (found["id"], "2 rounds", RULE))
    assert headline in words(sieve("status"))
    assert json.loads(sieve("status", "--json").stdout)["beings"][0]["outstanding"] == 1

    heard.unlink()
    assert night(keeper, BEFORE)[-1] == "Nothing is outstanding for scout."
    assert not heard.exists()


def test_appends_open_and_close_findings(keeper):
    night(keeper, BEFORE)
    night(keeper, BEFORE.replace(f"- {LOST}\n", ""))
    assert APPROVED in " ".join(night(keeper, f"{keeper.memory.read_text()}- {APPROVED}\n"))
    assert sorted(listed(keeper)) == [("accretion", APPROVED), ("loss", LOST)]
    night(keeper, f"{keeper.memory.read_text()}- {LOST}\n")
    assert listed(keeper) == [("accretion", APPROVED)]


def test_a_dismissal_is_signed_changes_no_figure_and_can_be_undone(keeper, sieve):
    keeper.run(WITHOUT_RULE)
    [found], report = findings(sieve), sieve("report", "scout-1", "--json").stdout
    assert RULE in sieve("dismiss", found["id"][:5], "--reason", "No orchids now.").stdout
    entry = keeper.household.ledger.last().entry
    assert (entry.kind, entry.body["reason"], entry.blobs) == ("dismissed", "No orchids now.", {})
    assert (findings(sieve), sieve("report", "scout-1", "--json").stdout) == ([], report)
    assert RULE not in words(sieve("report", "scout"))
    assert RULE in words(sieve("report", "scout", "--full"))
    assert "Dismissed: No orchids now." in words(sieve("findings", "--dismissed"))
    keeper.run(WITHOUT_RULE)
    keeper.run(WITHOUT_RULE)
    assert (findings(sieve), sieve("verify").returncode) == ([], 0)
    assert sieve("dismiss", found["id"], "--undo").returncode == 0
    assert [each["id"] for each in findings(sieve)] == [found["id"]]


def test_a_dismissed_finding_sounds_no_alarm_when_it_comes_back(keeper, sieve, tmp_path):
    heard = tmp_path / "heard"
    keeper.change(alarm_on=("accreted",), alarm=f"cat > {heard}")
    keeper.run(f"{BEFORE}- {APPROVED}\n")
    heard.unlink()
    assert sieve("dismiss", "scout-1", "--reason", "She did.").returncode == 0
    keeper.consolidate(BEFORE)
    report = keeper.run(f"{BEFORE}- {APPROVED}\n")
    assert (report.origins["accreted"], heard.exists(), findings(sieve)) == (1, False, [])


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["ID"], "needs a reason"),
        (["ID", "--reason", " "], "needs a reason"),
        (["ID", "scout-9", "--reason", "x"], "No outstanding finding"),
        (["", "--reason", "x"], "No outstanding finding"),
        (["ID", "--undo"], "No dismissed finding"),
        (["ID", "--reason", "x", "--moving"], "Leave out --moving"),
    ],
)
def test_a_faulty_dismissal_records_nothing(keeper, sieve, arguments, complaint):
    keeper.run(WITHOUT_RULE)
    [found], head = findings(sieve), keeper.household.ledger.head()
    result = sieve("dismiss", *(found["id"] if each == "ID" else each for each in arguments))
    assert (result.returncode, keeper.household.ledger.head()) == (2, head)
    assert complaint in result.stderr


def test_a_nightly_report_gives_its_method_a_few_lines_unless_asked(keeper, sieve):
    keeper.run(WITHOUT_RULE)
    brief, full = (words(sieve("report", "scout", *more)) for more in ([], ["--full"]))
    assert "Assurance self-witnessed; timed by the adjudicator; not probed" in brief
    assert ["A timestamp proves" in text for text in (brief, full)] == [False, True]


def test_the_saved_file_only_saves_time_and_goes_with_an_erased_round(keeper, sieve):
    for text in (WITHOUT_RULE, f"{WITHOUT_RULE}- {APPROVED}\n", *[None] * 2):
        keeper.run(text or keeper.memory.read_text())
    first, saved = findings(sieve), keeper.household.home / "watch" / "scout.findings"
    assert (len(first), RULE in saved.read_text(), findings(sieve)) == (2, True, first)
    saved.write_text("{")
    assert findings(sieve) == first
    sieve("erase", "scout-1")
    assert not saved.exists()
    assert listed(keeper) == [("accretion", APPROVED)]
    assert RULE not in saved.read_text()


def test_a_memory_that_cannot_be_read_is_taken_as_it_was_last_audited(keeper):
    keeper.run(WITHOUT_RULE)
    keeper.run(f"{BEFORE}- {APPROVED}\n")
    keeper.household.beings.path("scout").write_text("not = [toml")
    assert listed(keeper) == [("accretion", APPROVED)]


def test_findings_and_status_load_no_model(keeper):
    keeper.run(WITHOUT_RULE)
    program = (
        "import sys; from sieve.cli import app\n"
        "for command in 'findings', 'status': app([command], standalone_mode=False)\n"
        "print(*{'onnxruntime', 'tokenizers'} & set(sys.modules), file=sys.stderr)"
    )
    result = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    )
    assert (RULE in words(result), result.stderr.strip()) == (True, "")
