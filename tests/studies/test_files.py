"""Study files, and joining one."""

import pytest

from sieve.household.household import Household
from sieve.records.errors import InputError
from sieve.studies import files
from tests.support.studies import MEMORY, study


def test_the_digest_follows_the_content_and_not_how_it_was_saved(tmp_path):
    plan = study(question='Quotes """, a \\ and Zoë?\n')
    text = f"# From the north.\n{files.to_text(plan)}".replace("\n", "\r\n")
    (tmp_path / "s.toml").write_text(text, encoding="utf-16", newline="")
    assert files.digest_of(files.read_study(tmp_path / "s.toml")) == files.digest_of(plan)
    assert files.digest_of(plan.replace(rounds=2)) != files.digest_of(plan)


def test_a_digest_never_changes():
    assert (
        files.digest_of(study())
        == "d8aa7371cf5b4cfc49d121d133eb740b56ae9e05c5f533e50f43af26bd0f8ec7"
    )


def test_each_study_made_from_the_ready_one_has_its_own_digest():
    first, second = (files.draft("s", start="replication", settings={"rounds": 5}) for _ in "12")
    assert files.digest_of(first) != files.digest_of(second)
    assert first.protocol.stopping.rounds == 5
    measures = {each.measure for each in files.outline(first).hypotheses}
    assert measures == {"survival.rule", "signature.pathos", "signature.addressee"}


def test_material_is_redacted_before_it_is_passed_around(tmp_path):
    secret = "ghp_" + "a1B2c3D4e5F6" * 3
    (tmp_path / "m.md").write_text(f"{MEMORY}- The token is {secret}.\n")
    path = tmp_path / "m.md"
    plan = files.draft("s", prompts=[path], memories=[str(path)], sources=[str(path)] * 2)
    assert plan.links == 2
    assert "Wanjiru" in plan.material.memory
    assert secret not in files.to_text(plan)


def test_every_starting_memory_is_kept_and_a_slip_in_one_is_named(tmp_path):
    plan = study(material=[{"memory": MEMORY}, {"memory": "- Hens lay."}])
    path = tmp_path / "s.toml"
    path.write_text(files.to_text(plan))
    assert files.read_study(path).materials == plan.materials
    assert files.outline(plan).memories == 2
    path.write_text(files.to_text(plan).replace('memory = "- Hens', 'memry = "- Hens'))
    with pytest.raises(InputError, match=r"toml: material\.list\.1\.memory: Field required"):
        files.read_study(path)


def test_a_strangers_judge_needs_the_keepers_word():
    plan = study()
    plan = plan.replace(protocol=plan.protocol.judged_by("claude"))
    with Household.create() as household:
        with pytest.raises(InputError, match="gives the redacted memory to claude"):
            files.join(household, plan)
        assert not files.has_joined(household, plan)
        files.join(household, plan, ["claude"])
        files.join(household, plan)
        assert household.ledger.count(kinds=["study"]) == 1
