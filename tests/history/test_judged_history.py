import json
import shlex

import pytest

from sieve.judging.lexical import LexicalJudge
from sieve.records.history import History
from sieve.records.judging import JudgeInfo, Verdict
from sieve.reports.history import diff_command, step_counts
from tests.support.histories import bullets, history_of

STATES = ("Ines owns the cider press.", "Bees swarmed at the willow.", "Frost came in April.")


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SIEVE_CACHE", str(tmp_path))


class Scripted:
    """Gives one answer to everything, and can be interrupted."""

    def __init__(self, support, stop_at=None):
        self.info = JudgeInfo(name=LexicalJudge.info.name, version=support)
        self.support, self.stop_at, self.seen = support, stop_at, set()

    def judge(self, items):
        for item in items:
            if item.claim.text == self.stop_at:
                raise KeyboardInterrupt
            self.seen.add(item.claim.text)
            yield Verdict(id=item.id, support=self.support, evidence=(0,), extras=())


@pytest.mark.usefixtures("own_cache")
def test_a_judge_follows_a_claim_through_free_rewordings():
    assert history_of(*STATES).claims[0].lineage_age == 1
    assert history_of(*STATES, judge=Scripted("present")).claims[0].lineage_age == 3


@pytest.mark.usefixtures("own_cache")
@pytest.mark.parametrize(("support", "losses"), [("absent", 2), ("unsure", 0), ("unscored", 0)])
def test_an_undecided_claim_is_never_a_loss(support, losses):
    history = history_of(*STATES, judge=Scripted(support))
    assert sum(step.silent_losses for step in history.steps) == losses
    assert sum(each.ended for each in history.lifetimes.values()) == losses


@pytest.mark.usefixtures("own_cache")
def test_judging_resumes_where_it_was_interrupted():
    with pytest.raises(KeyboardInterrupt):
        history_of(*STATES, judge=Scripted("absent", stop_at=STATES[2]))
    resumed, again = Scripted("absent"), Scripted("absent")
    assert history_of(*STATES, judge=resumed) == history_of(*STATES, judge=again)
    assert (resumed.seen, again.seen) == (set(STATES[1:]), set())


@pytest.mark.usefixtures("own_cache")
def test_a_step_has_the_counts_of_the_diff_that_it_names(sieve, tmp_path):
    kept, repeat, short = "Never spray the pear trees at noon.", STATES[1], "Ask Ines."
    (tmp_path / "m").mkdir()
    (tmp_path / "m" / "1.md").write_text(
        f"# Yard\n{bullets(kept, repeat, short)}# Barn\n{bullets(kept, repeat)}# Loft\n"
    )
    (tmp_path / "m" / "2.md").write_text(f"# Shed\n{bullets(kept, short, STATES[2])}")

    def step(*options):
        found = sieve("history", tmp_path / "m", *options, "--json").stdout
        history = History.from_bytes(found.encode())
        return history.steps[0], shlex.split(diff_command(history, history.steps[0]))[1:]

    judged, command = step("--judge", "lexical")
    audit = json.loads(sieve(*command, "--json").stdout)
    fates = audit["survival"]["fates"]
    assert (judged.fates, judged.origins) == (fates, audit["origins"])
    assert (judged.kept, judged.silent_losses) == (fates["kept"], fates["lost"])
    plain, _ = step()
    assert plain.old_claims == judged.old_claims == sum(fates.values()) == 6
    assert step_counts(plain) == "Of 6 old claims: 2 kept, 1 moved elsewhere, 3 changed or gone."
    assert plain.kept + plain.moved == fates["kept"]


@pytest.mark.model
def test_similarity_reads_to_the_end_and_stands_beside_a_baseline():
    start = bullets(*(f"Row {n} of the orchard has pear trees and a drip line." for n in range(50)))
    tax = bullets(
        *(f"Invoice {n} is overdue, and the tax office wants interest." for n in range(50))
    )
    steps = history_of(*[start] * 5, start + tax, meaning=True).steps
    assert steps[0].similarity == pytest.approx(1)
    assert steps[0].distant_similarity is None
    assert steps[-1].distant_similarity == pytest.approx(steps[-1].similarity, abs=1e-3)
    assert steps[-1].similarity < 0.9
