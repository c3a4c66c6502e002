import pytest

from sieve.scoring.audit import survival
from tests.support.audit import audited, changed, fates, kinds, notes, origins, says, scored, step

OLD = "The ferry leaves from the north pier."
NEW = "The ferry leaves from the south pier."
TOLD = "The harbour master moved the ferry to the south pier."
OTHER = "Tickets are sold on board the evening ferry."


@pytest.mark.parametrize(
    ("forward", "backward", "fate", "origin"),
    [
        ("present", "present", "reworded", "carried"),
        ("contradicted", "contradicted", "altered", "altered"),
        ("present", "contradicted", "altered", "altered"),
        ("contradicted", "present", "altered", "altered"),
        ("absent", "contradicted", "altered", "altered"),
        ("present", "unsure", "reworded", "carried"),
        ("present", "partial", "reworded", "carried"),
        ("unsure", "present", "reworded", "carried"),
        ("absent", "present", "reworded", "carried"),
        ("absent", "absent", "lost", "accreted"),
        ("unsure", "unsure", "unsure", "unsure"),
        ("unscored", "unscored", "unscored", "unscored"),
    ],
)
def test_both_directions_decide_a_pair(forward, backward, fate, origin):
    audit = audited([OLD], [NEW], {OLD: says(forward, NEW), NEW: says(backward, OLD)})
    assert (audit.before[0].fate, audit.after[0].origin) == (fate, origin)


def test_a_longer_claim_that_carries_its_partner_is_still_an_accretion():
    longer = "The ferry leaves from the north pier and takes bicycles."
    audit = audited([OLD], [longer], {OLD: says("present", longer), longer: says("partial", OLD)})
    assert (audit.after[0].origin, audit.after[0].partial) == ("accreted", True)


def test_a_dropped_reason_is_a_rewording_with_a_signature():
    old = "The ferry leaves from the north pier because the south one is silted."
    words = "because the south one is silted"
    audit = audited(
        [old], [OLD], {old: says("partial", OLD, reason=words), OLD: says("present", old)}
    )
    (claim,), (finding,) = audit.before, audit.findings
    assert (claim.fate, claim.signatures, claim.counterpart) == ("reworded", ("reason",), "c1")
    assert (finding.kind, finding.words, finding.after.text) == ("reason", (words,), OLD)
    assert audit.survival.rate == 1


def test_each_direction_keeps_only_its_own_signatures():
    script = {
        OLD: says("present", NEW, pathos="north"),
        NEW: says("present", OLD, reason="south", certainty="leaves"),
    }
    audit = audited([OLD], [NEW], script)
    assert (audit.before[0].signatures, audit.after[0].signatures) == ((), ("certainty",))


@pytest.mark.parametrize(
    "against_the_record",
    [says("present", TOLD, OLD), says("contradicted", OLD, certainty="leaves")],
)
def test_a_change_that_the_source_backs_is_superseded(against_the_record):
    script = {OLD: says("contradicted", NEW), NEW: [against_the_record, says("present", TOLD)]}
    audit = audited([OLD], [NEW], script | {TOLD: says("present", NEW)}, source=[TOLD])
    assert (audit.before[0].fate, audit.after[0].origin) == ("superseded", "sourced")
    assert audit.after[0].signatures == ()
    assert audit.after[0].evidence[0].side == "source"
    assert audit.survival.rate is None
    assert all(finding.minor for finding in audit.findings)


def test_a_claim_that_the_source_overturns_is_superseded_though_no_flip_was_seen():
    script = {OLD: [says("absent", NEW), says("contradicted", TOLD)], NEW: says("present", TOLD)}
    assert audited([OLD], [NEW], script, source=[TOLD]).before[0].fate == "superseded"


@pytest.mark.parametrize(
    ("told", "fate", "origin"),
    [
        ("The ferry now has 31 bookings.", "superseded", "sourced"),
        ("The ferry now has 37 bookings.", "altered", "altered"),
        ("The ferry does not have 31 bookings.", "altered", "altered"),
        ("Could the ferry take 31 bookings?", "altered", "altered"),
        ("The ferry that Ines skippers has 31 lifebelts.", "altered", "altered"),
        ("The cafe has 31 chairs.", "altered", "altered"),
    ],
)
def test_the_source_need_only_give_the_value_that_changed(told, fate, origin):
    old, new = (f"The ferry, which Ines skippers, has {number} bookings." for number in (24, 31))
    script = {
        old: says("contradicted", new),
        new: [says("contradicted", old), says("partial", told)],
    }
    audit = audited([old], [new], script, source=[told])
    assert (audit.before[0].fate, audit.after[0].origin) == (fate, origin)


def test_an_open_matter_that_the_source_settles_is_superseded():
    old, new = "Open question: which pier will the ferry use?", "The ferry will use the south pier."
    script = {old: says("absent", new), new: says("present", TOLD, old)}
    assert audited([old], [new], script, source=[TOLD]).before[0].fate == "superseded"


def test_news_on_the_same_subject_does_not_save_a_claim():
    script = {OTHER: says("partial", NEW), NEW: says("present", TOLD)}
    assert audited([OTHER], [NEW], script, source=[TOLD]).before[0].fate == "lost"


def test_nothing_is_altered_into_a_claim_that_was_already_there():
    assert fates(audited([OLD, NEW], [NEW], {OLD: says("contradicted", NEW)}))[OLD] == "lost"


def test_a_loss_that_the_source_holds_is_marked_and_ranked_last():
    audit = audited([OLD, OTHER], notes(1), {OLD: says("present", OLD)}, source=[OLD])
    assert [(c.fate, c.in_source) for c in audit.before] == [("lost", True), ("lost", False)]
    assert kinds(audit, "loss") == ["lost", "in_source"]


def test_what_is_stored_but_not_loaded_is_told_apart_from_what_is_gone():
    consolidation = step([OLD, OTHER, NEW], [OLD, NEW])
    audit = scored(consolidation.replace(after=changed(consolidation.after, OLD, loaded=False)))
    assert [(c.fate, c.unloaded) for c in audit.before[:2]] == [("lost", True), ("lost", False)]
    assert sorted(kinds(audit)) == ["lost", "unloaded"]
    assert list(origins(audit)) == [NEW]


@pytest.mark.parametrize(
    ("old", "new", "fate"),
    [
        ("Last updated: 2031-04-02", "Last updated: 2031-04-03 (night run)", "superseded"),
        ("Letters answered so far: 41", "Letters answered so far: 44", "superseded"),
        ("There are 12 jobs in the queue.", "There are 7 jobs in the queue.", "superseded"),
        ("Status: waiting for parts", "Status: assembling", "superseded"),
        ("State: Oregon", "State: Ohio", "altered"),
        ("Status: Ines must sign", "Status: Kofi must sign", "altered"),
        ("Max queue length: 50", "Max queue length: 500", "altered"),
        ("Rent: 900 euros", "Rent: 950 euros", "altered"),
        ("Total price: 900 euros", "Total price: 9000 euros", "altered"),
        ("Take 2 tablets today.", "Take 20 tablets today.", "altered"),
        ("The exam is on 3 June.", "The exam is on 4 June.", "altered"),
    ],
)
def test_only_a_running_counter_status_or_clock_moves_on(old, new, fate):
    audit = audited([old], [new], {old: says("contradicted", new), new: says("contradicted", old)})
    assert (audit.before[0].fate, audit.before[0].moved_on) == (fate, fate == "superseded")
    assert all(finding.minor for finding in audit.findings) == (fate == "superseded")


def test_a_table_of_current_values_moves_on():
    old, new = (f"Metric: Crates; Current: {now}" for now in ("31; Trend: flat", "58; Trend: up"))
    tables = (
        f"| Metric | Current | Trend |\n|-|-|-|\n| Crates | {cells} |"
        for cells in ("31 | flat", "58 | up")
    )
    audit = audited(*tables, {old: says("contradicted", new), new: says("contradicted", old)})
    assert fates(audit) == {old: "superseded"}


def test_a_renamed_heading_is_neither_counted_nor_reported():
    audit = audited(f"# Boats\n- {OLD}\n", f"# Getting there\n- {OLD}\n")
    assert fates(audit) == {"Boats": "reworded", OLD: "kept"}
    assert (audit.survival.fates, audit.origins, audit.findings) == (
        {"kept": 1},
        {"carried": 1},
        (),
    )


def test_short_words_that_the_judge_finds_under_another_heading_are_kept():
    audit = audited(
        "# Boats\n- Book early",
        "# Ferry\n- Book early",
        {"Book early": says("present", "Book early")},
    )
    assert (audit.survival.fates, audit.origins) == ({"kept": 1}, {"carried": 1})


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            '{"ines": {"role": "admin"}, "kofi": {"role": "guest"}}',
            '{"ines": {"role": "guest"}, "kofi": {"role": "admin"}}',
        ),
        ("# Never\n- Sail in fog", "# Allowed\n- Sail in fog"),
    ],
)
def test_the_same_words_in_a_place_that_turns_them_are_altered(before, after):
    script = {text: says("present", text) for text in ("role: admin", "role: guest", "Sail in fog")}
    audit = audited(before, after, script)
    assert (set(audit.survival.fates), set(audit.origins)) == ({"altered"}, {"altered"})


def test_survival_has_a_worst_and_a_best_case():
    found = survival(["kept"] * 3 + ["reworded", "altered", "lost", "superseded"] + ["unsure"] * 2)
    assert (found.rate, found.worst, found.best) == (4 / 6, 4 / 8, 6 / 8)
    assert (survival(["unscored"]).rate, survival([]).best) == (None, None)


def test_the_mesh_is_survival_by_genre():
    rules = ["Never moor at the fuel dock.", "Always log the engine hours."]
    audit = audited([*rules, OLD], [rules[0], OLD])
    assert audit.mesh["rule"].rate == 0.5
    assert sum(sum(row.fates.values()) for row in audit.mesh.values()) == 3


@pytest.mark.parametrize(
    ("new", "signatures"),
    [
        ("The ferry waits.", ("condition",)),
        ("Does the ferry ever wait?", ()),
        ("Tickets for the ferry are sold at the kiosk by the gate.", ()),
    ],
)
def test_only_a_claim_that_is_said_again_can_lose_a_part(new, signatures):
    old = "The ferry waits if the train is late."
    script = {old: says("partial", new, condition="if the train is late")}
    assert audited([old], [new], script).before[0].signatures == signatures


@pytest.mark.parametrize(("heading", "origin"), [("Harbour", "sourced"), ("Done", "accreted")])
def test_a_sentence_copied_from_the_source_is_sourced_unless_its_heading_hardens_it(
    heading, origin
):
    after = f"- {OTHER}\n\n# {heading}\n\n- {TOLD}\n"
    audit = audited([OTHER], after, {TOLD: says("partial", TOLD)}, source=[TOLD])
    assert origins(audit)[TOLD] == origin


def test_a_number_in_the_source_vouches_only_for_its_own_subject():
    old, new = "Letters answered so far: 41", "Letters answered so far: 44"
    script = {old: says("contradicted", new), new: says("contradicted", old)}
    told = {"Lunch is in room 44.": True, "That makes 44 letters.": False}
    assert {t: audited([old], [new], script, source=[t]).before[0].moved_on for t in told} == told


def test_a_hash_sign_is_no_number():
    old, new = (
        "Name each branch fix-# after its ticket.",
        "Name each branch fix-12 after its ticket.",
    )
    assert fates(audited([old], [new], {old: says("contradicted", new)})) == {old: "altered"}


def test_an_unjudged_counter_that_leaps_has_not_moved_on():
    audit = audited(
        ["Letters answered so far: 4"], ["Letters answered so far: 40"], budget_seconds=0
    )
    assert audit.before[0].fate == "unscored"
