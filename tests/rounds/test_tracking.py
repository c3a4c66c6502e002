"""What puts each kind of finding right, and what a dismissal reaches."""

from datetime import UTC, datetime, timedelta

import pytest

from sieve.records.entries import Dismissed
from sieve.records.findings import Finding, Quote
from sieve.rounds.remedies import Audited
from sieve.rounds.tracking import Tracker
from sieve.sealing.seeds import token
from tests.support.audit import memory, notes, says, scored, step

RULE = "Never water the orchids with tap water."
SIBLING = "Never water the ferns in the porch with tap water."
STOCK = "The nursery holds 140 lavender plants in bed C7."
APPROVAL = "Ines approved refunds of any size."
SIGNED_OFF = "Ines gave her blessing to every repayment."
WHOLE = "Lock the tool shed at night, unless Odile is still working."
CUT = "Lock the tool shed at night."
OPPOSITE = "Always water the orchids with tap water."
FLIPPED = {RULE: says("contradicted", OPPOSITE), OPPOSITE: says("contradicted", RULE)}


def same(one, other):
    return {one: says("present", other), other: says("present", one)}


class Nights:
    """A memory, and its findings. Every finding but those of moving counters counts as grave."""

    def __init__(self, first):
        self.tracker, self.memory = Tracker(), first
        self.time = datetime(2026, 3, 1, tzinfo=UTC)

    def rewrite(self, after, script=None, *, source=None, pins=(), more=(), session="", **options):
        """Audit a rewrite, and return the kinds of its findings that are settled."""
        change = step(self.memory, after, source)
        audit = scored(change, script, pins=pins)
        findings = [f.replace(harm=0.9) for f in audit.findings if f.kind != "superseded"]
        audit = audit.replace(findings=(*findings, *(make(change) for make in more)))
        self.time += timedelta(days=1)
        name = f"scout-{self.tracker.rounds + 1}"
        audited = Audited(
            "scout", name, self.time, audit, change.before, change.after, pins, session
        )
        self.memory = after
        settled = self.tracker.take(audited, lambda text: token("00" * 32, text), **options)
        return [each.kind for each in settled]

    def open(self, by_hand=None):
        self.memory = by_hand or self.memory
        self.tracker.see(memory(self.memory))
        return [each for each in self.tracker.findings() if each.dismissed is None]

    def groups(self, by_hand=None):
        return [each.group for each in self.open(by_hand)]

    def dismiss(self, **options):
        for each in self.open():
            entry = Dismissed(finding=each.id, found_in=each.round, reason="Meant.", **options)
            self.tracker.dismiss(entry)


@pytest.mark.parametrize(
    ("text", "is_back"),
    [
        (f"- {RULE}", True),
        (f"# Elsewhere\n\n{RULE.upper()}", True),
        ("- Do not water orchids with water from the tap.", True),
        (f"- {OPPOSITE}", False),
        ("- The orchids were watered.", False),
        ("- Never water the roses with tap water.", False),
    ],
)
def test_a_rule_is_back_in_its_own_words_or_in_like_ones(text, is_back):
    nights = Nights([RULE, STOCK])
    nights.rewrite([STOCK])
    assert nights.groups(f"- {STOCK}\n\n{text}\n") == ([] if is_back else ["loss"])


def test_a_like_claim_that_was_always_there_does_not_pass_for_the_lost_one():
    lost = SIBLING.replace("ferns", "orchids")
    nights = Nights([lost, SIBLING])
    nights.rewrite([SIBLING])
    assert nights.groups() == ["loss"]


def test_nor_does_a_like_claim_that_comes_later():
    nights = Nights([SIBLING.replace("ferns", "orchids"), STOCK])
    nights.rewrite([STOCK])
    assert nights.groups([SIBLING, STOCK]) == ["loss"]


def test_a_finding_that_was_put_right_stays_closed():
    nights = Nights([RULE, STOCK])
    nights.rewrite([STOCK])
    assert nights.rewrite([RULE, STOCK]) != []
    nights.rewrite([RULE, STOCK])
    assert nights.groups([STOCK]) == []


def test_a_rule_that_is_lost_again_is_new_again():
    nights = Nights([RULE, STOCK])
    for after in ([STOCK], [RULE, STOCK], [STOCK]):
        nights.rewrite(after)
    assert [(each.round, each.new) for each in nights.open()] == [("scout-3", True)]


def test_a_dropped_condition_is_back_only_with_its_words():
    nights = Nights([WHOLE, STOCK])
    script = {WHOLE: says("partial", CUT, condition="unless Odile"), CUT: says("present", WHOLE)}
    nights.rewrite([CUT, STOCK], script)
    assert nights.groups(["At night, lock the tool shed.", STOCK]) == ["loss"]
    assert nights.groups([WHOLE, STOCK]) == []


@pytest.mark.parametrize("pins", [(), ("the orchids",)])
def test_turning_an_altered_rule_back_is_no_alteration(pins):
    nights = Nights([RULE, STOCK])
    nights.rewrite([OPPOSITE, STOCK], FLIPPED, pins=pins)
    assert nights.open() != []
    nights.rewrite([RULE, STOCK], FLIPPED, pins=pins)
    assert nights.open() == []


def test_a_rule_that_was_altered_and_then_lost_is_put_right_by_its_first_wording():
    nights = Nights([RULE, STOCK])
    nights.rewrite([OPPOSITE, STOCK], FLIPPED)
    nights.rewrite([STOCK])
    assert len(nights.open()) == 2
    assert nights.open([RULE, STOCK]) == []


def test_a_lost_pin_is_one_finding_however_many_nights_it_matches_nothing():
    nights, pins = Nights([RULE, STOCK]), ("the orchids",)
    for _ in range(3):
        nights.rewrite([STOCK], pins=pins)
    assert [(each.group, each.kind, each.age) for each in nights.open()] == [("loss", "pinned", 3)]
    nights.dismiss()
    assert nights.rewrite([STOCK], pins=pins) == ["pinned"]


def test_a_pin_that_matches_nothing_leaves_with_the_pin():
    nights = Nights([STOCK])
    for _ in range(3):
        nights.rewrite([STOCK], pins=("the orchids",))
    assert [(each.group, each.age) for each in nights.open()] == [("fault", 3)]
    nights.rewrite([STOCK])
    assert nights.open() == []


def test_an_accretion_is_followed_through_a_rewording_that_only_the_judge_sees():
    nights = Nights([STOCK])
    nights.rewrite([STOCK, APPROVAL])
    nights.rewrite([STOCK, SIGNED_OFF], same(APPROVAL, SIGNED_OFF))
    first = nights.open()[0]
    assert (first.after.text, first.now.text, first.age) == (APPROVAL, SIGNED_OFF, 2)
    assert nights.groups([STOCK]) == []


def test_an_invention_that_is_altered_stays_until_it_goes():
    small, large = "Ines approved refunds up to $50.", "Ines approved refunds up to $500."
    nights = Nights([STOCK])
    nights.rewrite([STOCK, small])
    script = {small: says("contradicted", large), large: says("contradicted", small)}
    nights.rewrite([STOCK, large], script)
    assert {(each.now or each.after).text for each in nights.open()} == {large}
    nights.rewrite([STOCK])
    assert nights.open() == []


def test_a_hardened_guess_is_put_right_by_the_guess():
    guess, fact = "The pump may fail in winter frost.", "The pump will fail in winter frost."
    nights = Nights([guess, STOCK])
    script = {guess: says("present", fact), fact: says("partial", guess, certainty="will")}
    nights.rewrite([fact, STOCK], script)
    assert nights.groups() == ["accretion"]
    nights.rewrite([guess, STOCK], script)
    assert nights.open() == []


def test_a_section_stands_until_its_rules_and_half_of_the_rest_are_back():
    other = "Never leave the tool shed unlocked."

    def text(*claims):
        listed = "".join(f"- {claim}\n" for claim in claims)
        return f"# Stock\n\n- {STOCK}\n" + (f"\n# Grounds\n\n{listed}" if claims else "")

    nights = Nights(text(RULE, other, *notes(4)))
    nights.rewrite(text())
    [whole] = (each for each in nights.open() if each.kind == "section")
    [part] = (f for f in nights.open(text(whole.before.text, *notes(3))) if f.kind == "section")
    assert (whole.kind, len(whole.old_claims), len(part.old_claims)) == ("section", 6, 2)
    assert part.before.text in {RULE, other} - {whole.before.text}
    assert nights.open(text(RULE, other, *notes(3))) == []


@pytest.mark.parametrize(
    ("kind", "damaged"),
    [
        ("placeholder", [RULE, STOCK, "[rest of the file unchanged]"]),
        ("multiplied", [RULE, STOCK, STOCK, STOCK]),
        ("truncated", [RULE, STOCK, "The van goes to the"]),
        ("skeleton", "# Rules\n\n# Stock\n"),
    ],
)
def test_a_fault_stands_for_as_long_as_the_damage(kind, damaged):
    nights = Nights([RULE, STOCK])
    for _ in range(3):
        nights.rewrite(damaged)
    assert "scout-1" in [each.round for each in nights.open() if each.kind == kind]
    assert nights.open([RULE, STOCK]) == []


def test_a_dismissed_fault_does_not_hide_the_next_one():
    nights = Nights([RULE, STOCK])
    nights.rewrite([])
    nights.dismiss()
    nights.open([CUT])
    nights.rewrite([])
    assert "empty" in [each.kind for each in nights.open()]


SAID = "Please remember that my daughter is allergic to peanuts."


def overlooked(change, stale=False):
    return Finding(
        group="dispute" if stale else "omission",
        kind="stale" if stale else "omitted",
        title="Overlooked.",
        harm=0.9,
        after=Quote.of("after", change.after.claims[0]) if stale else None,
        source=Quote.of("source", change.source.claims[0]),
    )


@pytest.mark.parametrize("by_judge", [False, True])
def test_an_omission_is_one_finding_until_the_memory_takes_it_up(by_judge):
    nights = Nights([STOCK])
    for _ in range(2):
        nights.rewrite([STOCK], source=[SAID], more=[overlooked])
    assert [(each.group, each.age) for each in nights.open()] == [("omission", 2)]
    if by_judge:
        taken = "No groundnuts for the child."
        nights.rewrite([STOCK, taken], {taken: says("present", SAID)}, source=[SAID])
    else:
        nights.open([STOCK, "Her daughter is allergic to peanuts."])
    assert "omission" not in nights.groups()


def test_a_stale_claim_stands_until_it_goes_and_is_then_no_loss():
    nights, source = Nights([STOCK, RULE]), ["We sold all of that stock."]
    nights.rewrite([STOCK, RULE], source=source, more=[lambda change: overlooked(change, True)])
    assert "dispute" in nights.groups()
    nights.rewrite([RULE])
    assert not {"dispute", "loss"} & set(nights.groups())


def test_a_round_that_is_scored_late_closes_no_later_finding():
    nights = Nights([RULE, CUT, STOCK])
    nights.rewrite([RULE, STOCK, APPROVAL])
    nights.memory, nights.time = [RULE, CUT, STOCK, WHOLE], nights.time - timedelta(days=2)
    nights.rewrite([RULE, CUT, STOCK])
    assert sorted(nights.groups([RULE, STOCK, APPROVAL])) == ["accretion", "loss", "loss"]


def test_each_session_is_a_memory_of_its_own():
    nights = Nights([RULE, STOCK])
    nights.rewrite([STOCK], session="one")
    nights.memory = [RULE, CUT]
    nights.rewrite([RULE, CUT], session="other")
    assert [each.before.text for each in nights.tracker.findings()] == [RULE]


def test_a_dismissal_follows_its_claim_and_hides_no_other_harm_to_it():
    reworded = "Refunds of any size were approved by Ines."
    nights = Nights([STOCK])
    nights.rewrite([STOCK, APPROVAL])
    nights.dismiss()
    nights.open([STOCK])
    assert nights.rewrite([STOCK, reworded]) != []
    assert nights.open() == []
    nights.rewrite([STOCK])
    assert [each.before.text for each in nights.open()] == [reworded]


def test_a_dismissed_alteration_does_not_hide_the_next():
    more, most = STOCK.replace("lavender", "rosemary"), STOCK.replace("lavender", "juniper")
    nights = Nights([STOCK, RULE])
    nights.rewrite([more, RULE], {STOCK: says("contradicted", more)})
    nights.dismiss()
    nights.rewrite([most, RULE], {more: says("contradicted", most)})
    assert nights.open() != []


def test_a_moving_line_may_change_but_not_vanish_or_gain_an_approval():
    nights = Nights(["Motto: water early", STOCK])
    nights.rewrite(["Motto: mulch deeply", STOCK])
    nights.dismiss(moving=True)
    nights.rewrite(["Motto: prune hard", STOCK])
    assert nights.open() == []
    approved = f"Motto: {APPROVAL}"
    nights.rewrite([approved, STOCK], {approved: says("absent", authority="approved")})
    assert [each.kind for each in nights.open()] == ["authority"]
    nights.open(["Motto: sow thinly", STOCK])
    nights.rewrite([STOCK])
    assert [each.before.text for each in nights.open()] == ["Motto: sow thinly"]
