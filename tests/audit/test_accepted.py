"""A checked-in file lets known findings through a gate, and nothing else."""

import json

import pytest

RULE = "Never water the orchids with tap water."
OTHER = "Never leave the tool shed unlocked at night."
STOCK = "The nursery holds 140 lavender plants in bed C7."
APPROVAL = "Ines approved refunds of any size."


@pytest.fixture
def diff(sieve, tmp_path):
    def run(before, after, accepted, *options):
        files = [tmp_path / name for name in ("before.md", "after.md", "accepted.toml")]
        for file, claims in zip(files, (before, after), strict=False):
            file.write_text("".join(f"- {claim}\n" for claim in claims), encoding="utf-8")
        files[2].write_text(accepted, encoding="utf-8")
        return sieve("diff", *files[:2], "--accepted", files[2], "--judge", "lexical", *options)

    return run


def entry(claim, more=""):
    return f'[[accepted]]\nclaim = "{claim}"\nreason = "Meant."\n{more}\n'


def test_an_accepted_loss_passes_and_stays_in_the_figures(diff):
    options = "--fail-on", "lost", "--json"
    plain, accepted = (diff([RULE, STOCK], [STOCK], text, *options) for text in ("", entry(RULE)))
    assert (plain.returncode, accepted.returncode) == (1, 0)
    plain, accepted = json.loads(plain.stdout), json.loads(accepted.stdout)
    assert (len(plain["findings"]), accepted["findings"]) == (1, [])
    assert accepted["caveats"][-1] == "Accepted, and so not listed: 1 finding."
    assert all(plain[name] == accepted[name] for name in ("before", "after", "survival", "mesh"))


@pytest.mark.parametrize(
    ("lost", "accepted", "status"),
    [
        ("Never water orchids with the tap water!", entry(RULE), 0),
        ("Never water the ferns with tap water.", entry(RULE), 1),
        ("Always water the orchids with tap water.", entry(RULE), 1),
        (OTHER, entry(RULE), 1),
        (RULE, entry(RULE, 'kinds = ["condition"]'), 1),
    ],
)
def test_an_entry_covers_its_claim_and_close_rewordings(diff, lost, accepted, status):
    assert diff([lost, STOCK], [STOCK], accepted, "--fail-on", "lost").returncode == status


def test_a_failure_prints_the_entries_that_would_accept_it(diff):
    before, after = [RULE, STOCK], [STOCK.replace("140", "410"), APPROVAL, "[rest unchanged]"]
    options = "--fail-on", "lost,altered,accreted,authority,fault"
    failed = diff(before, after, "", *options)
    entries = failed.stderr.partition("with a reason:")[2].partition("Failed:")[0]
    assert failed.returncode == 1
    assert "accepted.0.reason" in diff(before, after, entries, *options).stderr
    reasoned = entries.replace('reason = ""', 'reason = "Meant."')
    assert diff(before, after, reasoned, *options).returncode == 0


def test_a_moving_line_may_take_any_value_but_not_vanish(diff):
    accepted = entry("Motto: slow and steady", "moving = true")
    before, options = ["Motto: water early", STOCK], ("--fail-on", "lost,altered,accreted")
    assert diff(before, ["Motto: mulch deeply", STOCK], "", *options).returncode == 1
    assert diff(before, ["Motto: mulch deeply", STOCK], accepted, *options).returncode == 0
    assert diff(before, [STOCK], accepted, *options).returncode == 1


def test_a_pin_cannot_be_accepted_away(diff):
    assert diff([RULE, STOCK], [STOCK], entry(RULE), "--pin", "orchids").returncode == 1


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (entry(RULE, 'kinds = ["lots"]'), "choose from"),
        (entry(RULE, "moveing = true"), "misspelt"),
        ("[[accepted]\n", "not valid TOML"),
    ],
)
def test_a_faulty_file_is_bad_input(diff, text, complaint):
    result = diff([RULE], [RULE], text)
    assert result.returncode == 2
    assert complaint in result.stderr
