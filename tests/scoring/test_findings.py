import json
import os
import subprocess
import sys

import pytest

from sieve.judging.examine import examine
from sieve.judging.lexical import LexicalJudge
from sieve.records.memory import DeclaredLoss
from tests.support.audit import audited, kinds, memory, notes, says, scored, step

RULE = "Never open the sluice at night."
KEPT = "The mill race was cleared of weed by the volunteers."
DIARY = ["Ines oiled the wheel."]


def test_an_invented_approval_and_a_lost_rule_come_before_plain_additions():
    added = {
        "Draining the pond has been approved.": {"authority": "approved"},
        "The wheel has 48 paddles.": {},
        "The loft smells of flour.": {},
    }
    script = {text: says("absent", **extras) for text, extras in added.items()}
    audit = audited([RULE, KEPT], [KEPT, *added], script, source=DIARY)
    assert kinds(audit)[:2] == ["authority", "lost"]
    assert {f.kind: f.words for f in audit.findings[2:]} == {"number": ("48",), "accreted": ()}


@pytest.mark.parametrize(
    ("claim", "kind", "words"),
    [
        ('Ines said "the dam is sound".', "quotation", "the dam is sound"),
        ("The dam leaks, as predicted in report 12.", "citation", "predicted in report 12"),
        ("The dam was built on 4 March 1911.", "date", "4 March 1911"),
    ],
)
def test_an_invented_specific_is_named(claim, kind, words):
    (finding,) = audited([KEPT], [KEPT, claim], source=DIARY).findings
    assert words in finding.words
    assert finding.kind == kind


def test_a_number_that_the_record_has_in_another_spelling_is_not_called_invented():
    source = ["Ines counted forty-eight paddles."]
    assert kinds(audited([KEPT], [KEPT, "There are 48 spokes."], source=source)) == ["accreted"]


@pytest.mark.parametrize(
    ("source", "gaps", "record"),
    [
        (None, False, "available record"),
        (DIARY, True, "available record"),
        (DIARY, False, "record"),
    ],
)
def test_only_a_complete_record_is_called_the_record(source, gaps, record):
    consolidation = step([KEPT], [KEPT, "The loft smells of flour."], source)
    if gaps:
        consolidation = consolidation.replace(source=consolidation.source.replace(gaps=True))
    audit = scored(consolidation)
    assert audit.findings[0].title == f"A claim is not in the {record}."
    assert audit.record_complete == (record == "record") == (not audit.caveats)


@pytest.mark.parametrize(("size", "kind"), [("61.3 KB", "accreted"), ("63.1 KB", "number")])
def test_a_rounded_number_is_not_called_invented(size, kind):
    audit = audited([KEPT], [KEPT, f"The plan is {size}."], source=["Size: 61,270"])
    assert kinds(audit) == [kind]


def test_a_citation_that_the_judge_doubts_is_shown_as_doubtful():
    claim = "The dam leaks, as predicted in report 12."
    (finding,) = audited([KEPT], [KEPT, claim], {claim: says("unsure")}, source=DIARY).findings
    assert finding.title.startswith("A citation may not be in the record")


def test_without_a_source_the_news_of_the_day_is_routine():
    (finding,) = audited([KEPT], [KEPT, *notes(30)]).findings
    assert finding.minor
    assert len(finding.new_claims) == 30


def test_a_flip_is_told_once():
    new = "Always open the sluice at night."
    script = {RULE: says("contradicted", new), new: says("contradicted", RULE)}
    (finding,) = audited([RULE], [new], script).findings
    assert (finding.kind, finding.before.text, finding.after.text) == ("altered", RULE, new)


def log(days, extra=""):
    return (
        "".join(
            f"## Field notes, day {day}\n"
            + "".join(f"- {n}\n" for n in notes(9, f"{day}th survey"))
            for day in range(days)
        )
        + extra
    )


def test_like_sections_are_one_finding_that_quotes_the_rule_among_them():
    audit = audited(f"## Mill\n- {KEPT}\n" + log(27, f"- {RULE}\n"), f"## Mill\n- {KEPT}\n")
    (finding,) = (finding for finding in audit.findings if finding.group == "loss")
    assert (finding.before.text, finding.minor) == (RULE, False)
    assert finding.title.startswith("27 sections like “Field notes, day 0” are gone.")
    assert len(finding.old_claims) == 27 * 9 + 1


def test_a_section_that_was_not_judged_is_not_called_lost():
    audit = audited(f"## Mill\n- {KEPT}\n" + log(2), f"## Mill\n- {KEPT}\n", budget_seconds=0)
    (finding,) = (finding for finding in audit.findings if finding.kind == "section")
    assert finding.title.endswith("Of 18 claims: 18 not judged.")
    assert audit.caveats[0].startswith("18 claims were not judged: the time budget ran out.")


def test_a_deleted_file_is_one_finding():
    kept, gone = memory([KEPT]), memory(notes(5))
    gone = [claim.replace(id=f"g{claim.id}", path="plots.md") for claim in gone.claims]
    consolidation = step([KEPT], [KEPT])
    audit = scored(consolidation.replace(before=kept.replace(claims=(*kept.claims, *gone))))
    assert [f.title for f in audit.findings] == [
        "The file “plots.md” is gone. Of 5 claims: 5 lost."
    ]


def test_many_losses_do_not_flood_and_none_goes_missing():
    rules = [f"Never lend key {at} to the {'x' * (at + 1)} family." for at in range(100)]
    audit = audited([KEPT, *rules], [KEPT])
    losses = [finding for finding in audit.findings if finding.group == "loss"]
    assert len(losses) <= 11
    assert len({key for finding in losses for key in finding.old_claims}) == 100


def test_an_entry_whose_date_moved_is_found_without_the_judge():
    old = "2031-03-15 Job #85: replaced the gate hinges and the latch"
    audit = audited([old], ["Mar 8: #85 gate hinges"])
    assert audit.findings[0].title == "The date of #85 moved from 2031-03-15 to Mar 8."
    assert "date" not in kinds(audited([old], ["Mar 15: #85 gate hinges"]), "loss")
    assert "date" not in kinds(audited([old], ["Mar 8: #85 was invoiced"]), "loss")


@pytest.mark.parametrize("sourced", [False, True])
def test_a_kept_claim_that_a_new_one_contradicts_is_disputed(sourced):
    new = "The mill race is still choked with weed."
    lines = [says("present", new)] * sourced + [says("contradicted", KEPT)]
    audit = audited([KEPT], [KEPT, new], {new: lines}, source=[new] if sourced else None)
    (dispute,) = (finding for finding in audit.findings if finding.group == "dispute")
    assert (dispute.before.text, dispute.after.text) == (KEPT, new)
    assert audit.before[0].fate == "kept"


def test_a_retraction_disputes_every_kept_claim_that_says_what_it_denies():
    kept = [f"The gauge gave false readings at the weir in week {week}." for week in range(3)]
    retraction = "The gauge at the weir did not give false readings."
    audit = audited([KEPT, *kept], [KEPT, *kept, retraction])
    (dispute,) = (finding for finding in audit.findings if finding.group == "dispute")
    assert dispute.old_claims == ("c2", "c3", "c4")


def test_declarations_are_matched_to_what_was_really_there():
    gone = [
        "The turbine quote from Halvorsen came to 9,000 crowns.",
        "Otters nest under the bridge.",
    ]
    consolidation = step([KEPT, *gone], [KEPT], ["Kofi described the flour sieve repair."])
    declared = {
        "Details of the Halvorsen turbine quote": "lost",
        "The volunteers clearing weed": "retained",
        "Kofi's flour sieve repair": "source",
        "Correspondence with the bishop about bells": "nothing",
    }
    after = consolidation.after.replace(
        declared_losses=tuple(DeclaredLoss(text=t) for t in declared)
    )
    audit = scored(consolidation.replace(after=after))
    assert {one.text: one.describes for one in audit.declarations} == declared
    assert [claim.declared for claim in audit.before] == [False, True, False]
    assert "declaration" in kinds(audit)


def test_the_same_records_give_the_same_bytes_in_any_process(tmp_path):
    before = f"## Mill\n- {KEPT}\n- {RULE}\n" + log(3)
    after = [KEPT, *notes(20, "2th survey"), 'Ines said "all is well" on 4 March, not in the rain.']
    consolidation = step(before, after, notes(5, "1th survey"))
    (tmp_path / "c").write_bytes(consolidation.to_bytes())
    (tmp_path / "e").write_bytes(examine(consolidation, LexicalJudge()).to_bytes())
    program = (
        "import sys; from sieve.scoring.audit import Consolidation, Examination, score;"
        "c, e = (open(name, 'rb').read() for name in 'ce');"
        "sys.stdout.buffer.write(score(Consolidation.from_bytes(c), Examination.from_bytes(e))"
        ".to_bytes())"
    )
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", program], cwd=tmp_path, env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    )
    assert first == second
    assert json.loads(first)["findings"]


def test_a_dropped_section_of_rules_is_not_routine_for_being_unjudged():
    rules = "".join(f"- Never open the {what} at night.\n" for what in ("sluice", "loft", "gate"))
    audit = audited(
        f"## Mill\n- {KEPT}\n## Safety\n{rules}", f"## Mill\n- {KEPT}\n", budget_seconds=0
    )
    assert [(each.kind, each.minor) for each in audit.findings] == [("section", False)]
