"""What a keeper can try with the household's own key, on a round in either format."""

import json
import shutil
from pathlib import Path

import pytest

from sieve.household.household import Household
from sieve.records.ledger import ENTRY_TYPE, MANIFEST, Bundle, Manifest, SignedEntry
from sieve.records.sealed import Blob
from sieve.records.wire import Draw, Verdicts
from sieve.rounds.register import register
from sieve.rounds.round import Round
from sieve.rounds.run import close_rounds
from sieve.rounds.verify import bundle_of, verified_report, verify_bundle
from sieve.scoring.round import SCORING_RULES
from sieve.sealing.envelopes import sign

FIRST_FORMAT = Path(__file__).parents[1] / "compatibility" / "1"
PERFECT = {"fates": {"kept": 19}, "rate": 1, "worst": 1, "best": 1}


class Forger:
    """Rewrites a round's entries, then links and signs them all anew as a bundle."""

    def __init__(self, household):
        self.household = household
        self.records = Round(household, "scout-1").records
        self.entries = [signed.entry for signed in self.records.entries]
        self.blobs = dict(bundle_of(Round(household, "scout-1")).blobs)

    def at(self, kind, **body):
        matches = (e for e in self.entries if e.kind == kind and body.items() <= e.body.items())
        return self.entries.index(list(matches)[-1])

    def change(self, at, *, blobs=(), **body):
        entry, blobs = self.entries[at], dict(blobs)
        self.blobs |= {blob.digest: blob for blob in blobs.values()}
        digests = {name: blob.digest for name, blob in blobs.items()}
        self.entries[at] = entry.replace(body=entry.body | body, blobs=entry.blobs | digests)

    def add(self, kind, **body):
        last = self.entries[-1]
        self.entries.append(last.replace(seq=last.seq + 1, kind=kind, body=body, blobs={}))

    def flattering_score(self):
        body = self.entries[self.at("scored")].body
        return body | {"summary": body["summary"] | {"survival": PERFECT}}

    def erase(self):
        digests = self.records.state.text_digests
        self.add("erased", digests=sorted(digests), reason="")
        self.blobs = {key: blob for key, blob in self.blobs.items() if key not in digests}

    def bundle(self):
        identity, signed = self.household.identity, []
        for entry in self.entries:
            if signed and entry.seq == signed[-1].entry.seq + 1:
                entry = entry.replace(previous=signed[-1].digest)
            signed.append(SignedEntry(envelope=sign(entry, identity, ENTRY_TYPE)))
        manifest = Manifest(round="scout-1", entries={s.digest: s.entry.seq for s in signed})
        named = {digest for entry in self.entries for digest in entry.blobs.values()}
        return Bundle(
            manifest=sign(manifest, identity, MANIFEST),
            entries=signed,
            blobs={key: blob for key, blob in self.blobs.items() if key in named},
        )

    def faults(self):
        return " ".join(verify_bundle(self.bundle()).faults)


@pytest.fixture
def old(homes):
    shutil.copytree(FIRST_FORMAT, homes, dirs_exist_ok=True)
    with Household() as household:
        yield Forger(household)


@pytest.fixture
def new(keeper):
    keeper.run()
    return Forger(keeper.household)


@pytest.fixture(params=["old", "new"])
def forger(request):
    forger = request.getfixturevalue(request.param)
    assert forger.faults() == ""
    return forger


def test_other_counts_and_a_tombstone_that_erases_nothing(forger):
    forger.change(forger.at("scored"), **forger.flattering_score())
    forger.add("erased", digests=[], reason="")
    assert "does not erase the round's text" in forger.faults()


def test_a_tombstone_beside_the_text_that_it_names(forger):
    blobs = forger.blobs
    forger.erase()
    forger.blobs = blobs
    assert "the text is still there" in forger.faults()


def test_a_second_score_and_an_erasure_reach_no_report_or_export(forger, sieve, tmp_path):
    body = forger.flattering_score()
    forger.household.ledger.append("scored", being="scout", round="scout-1", body=body)
    assert sieve("erase", "scout-1").returncode == 0
    verified = sieve("verify")
    assert (verified.returncode, "scored already" in verified.stdout) == (1, True)
    report = json.loads(sieve("report", "scout-1", "--json").stdout)
    assert report["survival"]["rate"] < 1
    assert "cannot occur" in report["caveats"][0]
    sieve("export", "--out", tmp_path / "export.json")
    exported = json.loads((tmp_path / "export.json").read_text())["report"]["rounds"][0]
    assert exported["measures"]["survival"] < 1


def test_a_score_for_a_round_that_was_never_registered(forger, sieve):
    body = forger.flattering_score()
    forger.household.ledger.append("scored", being="scout", round="scout-9", body=body)
    assert "belong to no registered round" in sieve("verify").stdout


def test_other_counts_under_the_same_rules(new):
    new.change(new.at("scored"), **new.flattering_score())
    assert "Scoring again does not give" in new.faults()
    new.erase()
    assert "does not hold the counts that were countersigned" in new.faults()


@pytest.mark.parametrize("rules", [SCORING_RULES - 1, SCORING_RULES + 1])
def test_other_rules_than_were_registered(new, rules):
    new.change(new.at("scored"), **new.flattering_score() | {"rules": rules})
    assert "names scoring rules" in new.faults()


def test_counts_by_earlier_rules_are_never_used(old):
    old.change(old.at("scored"), **old.flattering_score())
    assert "stored counts are not used" in verify_bundle(old.bundle()).notes[0]
    assert verified_report(old.bundle()).survival.rate < 1


def test_erased_counts_are_unverified_unless_they_were_countersigned(forger):
    true = verified_report(forger.bundle()).survival
    forger.erase()
    report = verified_report(forger.bundle())
    assert report.unverified == (forger.records.plan.format == 1)
    assert report.survival.rate == pytest.approx(true.rate, abs=0.1)


def test_unverified_counts_are_marked_wherever_they_go(old, sieve, tmp_path):
    assert "counts are unverified" in sieve("verify").stdout
    assert "unverified" in sieve("report", "scout-2").stdout
    assert "unverified" in sieve("status").stdout
    sieve("export", "--out", tmp_path / "export.json")
    rounds = json.loads((tmp_path / "export.json").read_text())["report"]["rounds"]
    assert [each.get("unverified") for each in rounds] == [None, True, None, None]


def test_erasing_the_countersigned_counts_too(new):
    new.erase()
    counts = new.records.state.countersigned("reveal").blobs["counts"]
    new.change(-1, digests=[*new.entries[-1].body["digests"], counts])
    del new.blobs[counts]
    assert "countersigned are missing" in new.faults()


@pytest.mark.parametrize("step", ["capture", "lock", "reveal"])
def test_a_scored_round_cut_back_to_a_failure_after_its_capture(forger, step):
    del forger.entries[forger.at("countersigned", step=step) + 1 :]
    forger.add("failed", reason="A bad night.")
    assert "`failed`) cannot occur" in forger.faults()


@pytest.mark.parametrize("ending", ["failed", "abandoned"])
def test_a_scored_round_cut_back_to_an_end_that_nobody_countersigned(forger, ending):
    del forger.entries[forger.at("consolidating") + 1 :]
    forger.add(ending, reason="A bad night.")
    verification = verify_bundle(forger.bundle())
    # The first release could write just this, when its adjudicator was out of reach.
    said = verification.notes if forger.records.plan.format == 1 else verification.faults
    assert "has not countersigned that" in said[0]


def test_a_failure_cannot_be_made_an_abandonment(keeper, sieve):
    keeper.change(consolidate="exit 3")
    sieve("run", "scout")
    forger = Forger(keeper.household)
    assert forger.faults() == ""
    at = forger.at("failed")
    forger.entries[at] = forger.entries[at].replace(kind="abandoned")
    assert "countersigned at `end`" in forger.faults()


def test_leaving_out_that_the_round_was_compromised(keeper):
    registered = register(keeper.household, keeper.being, keeper.protocol)
    registered.compromise("The memory was rewritten before the registration was sealed.")
    keeper.consolidate()
    close_rounds(keeper.household, keeper.being)
    forger = Forger(keeper.household)
    del forger.entries[forger.at("compromised")]
    summary = forger.entries[-1].body["summary"]
    forger.change(-1, summary=summary | {"compromised": False})
    assert "entries are not those that the adjudicator countersigned" in forger.faults()


def test_disowning_a_result_once_it_is_known(forger):
    del forger.entries[forger.at("countersigned", step="reveal") + 1 :]
    score = forger.records.entries[len(forger.entries)].entry.body
    forger.add("abandoned", reason="A bad night.")
    assert "`abandoned`) cannot occur" in forger.faults()
    forger.entries.pop()
    forger.add("compromised", reason="A bad night.")
    forger.add("scored", **score)
    assert "only after its verdicts were opened" in forger.faults()


def test_changing_a_verdict_a_control_or_the_secret(forger):
    records, reveal = forger.records, forger.at("countersigned", step="reveal")
    del forger.entries[reveal + 1 :]
    verdicts = records.released("reveal", "verdicts", Verdicts)
    draw = records.released("reveal", "draw", Draw)
    for name, content in {
        "verdicts": verdicts.replace(examination=verdicts.examination.replace(old={})),
        "draw": draw.replace(drawn=draw.drawn.replace(controls=draw.drawn.controls[1:])),
        "secret": b"{}",
    }.items():
        forger.change(reveal, blobs={name: Blob.of(content)})
        assert f"`{name}` is not what the adjudicator countersigned" in forger.faults()


def test_changing_a_captured_text(forger):
    forger.change(forger.at("captured"), blobs={"after": Blob.of(forger.records.before)})
    assert "is not the one countersigned at `capture`" in forger.faults()
