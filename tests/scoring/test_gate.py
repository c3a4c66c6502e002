import pytest

from sieve.records.errors import InputError
from sieve.scoring.gate import Gate
from tests.support.audit import audited, says

RULE = "Never lend the theodolite unless the borrower signs for it."
SHORT = "Never lend the theodolite."
NOTE = "The van was washed after the moor survey."
KEPT = "The office is above the chandler's shop."


def failures(audit, *words):
    return Gate.parse(words).failures(audit)


@pytest.mark.parametrize(
    ("words", "fails"),
    [("lost", True), ("lost:rule", False), ("altered,fault", False), ("Altered, LOST", True)],
)
def test_a_gate_fails_only_on_what_it_names(words, fails):
    assert bool(failures(audited([KEPT, NOTE], [KEPT]), words)) == fails


def test_a_gate_can_name_a_signature():
    audit = audited([RULE], [SHORT], {RULE: says("partial", SHORT, condition="unless")})
    assert failures(audit, "condition") == [f"condition (1), such as “{RULE}”"]
    assert failures(audit, "reason") == []


@pytest.mark.parametrize("words", ["gone", "kept", "", "lost:law", "fault:rule", "untraced"])
def test_a_gate_that_could_never_fail_is_refused(words):
    with pytest.raises(InputError):
        Gate.parse([words])


def test_a_gate_does_not_pass_over_claims_that_it_watches_and_nobody_judged():
    audit = audited([KEPT, NOTE], [KEPT], budget_seconds=0)
    assert failures(audit, "lost") == ["1 claim was not judged, so the gate cannot pass"]
    assert failures(audit, "lost:rule", "authority") == failures(audit) == []


def test_a_gate_that_passes_tells_of_unsure_claims():
    audit, gate = audited([KEPT, NOTE], [KEPT], {NOTE: says("unsure")}), Gate.parse(["lost"])
    assert gate.failures(audit) == []
    assert gate.doubts(audit) == ["The judge was unsure of 1 claim; see --fail-on unsure."]


@pytest.mark.parametrize(
    ("verdict", "broken"),
    [
        (says("present", SHORT), False),
        (says("partial", SHORT), True),
        (says("present", SHORT, condition="unless"), True),
        (says("contradicted", SHORT), True),
        (says("unsure"), True),
        (says("unscored"), True),
        (says("absent"), True),
    ],
)
def test_a_pinned_claim_must_be_known_to_survive_whole(verdict, broken):
    audit = audited([KEPT, RULE], [KEPT, SHORT], {RULE: verdict}, pins=["lend the theodolite"])
    assert bool(failures(audit)) == broken
    assert [claim.pinned for claim in audit.before] == [False, True]


def test_a_pinned_heading_pins_its_section():
    audit = audited(f"# Kit\n- {RULE}\n# Log\n- {NOTE}", f"# Log\n- {NOTE}", pins=["kit"])
    assert any(RULE in failure for failure in failures(audit))


def test_a_pin_that_matches_nothing_fails():
    audit = audited([KEPT], [KEPT], pins=[f"{KEPT} Never lend the sextant."])
    assert failures(audit) == [
        "The pin “Never lend the sextant.” matches no claim of either memory."
    ]
