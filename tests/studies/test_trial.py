"""Trials: true rounds on copies, which resume and never touch a live memory."""

import pytest

from sieve.llm.budget import BudgetError
from sieve.records.errors import ConsolidationError, InputError, UnavailableError
from sieve.rounds.overview import summaries
from sieve.rounds.verify import verify_household
from sieve.studies import files
from sieve.studies.trials.subjects import subjects_for
from sieve.studies.trials.trial import Trial
from tests.support.households import BEFORE, LOST
from tests.support.model_server import Answer, Failure, ModelServer
from tests.support.studies import COMMAND, MEMORY, give_command, study

ONE_PROMPT = {"all": "Keep everything."}


def trial(keeper, plan, beings=(), **options):
    files.join(keeper.household, plan)
    return Trial(keeper.household, plan, subjects_for(plan, beings, **options))


def statuses(keeper):
    return [(each.study.link, each.status) for each in summaries(keeper.household)]


def test_every_cell_is_a_preregistered_round_on_a_copy(keeper):
    plan = study(rounds=2)
    report = trial(keeper, plan, [give_command(keeper)]).run(jobs=4)
    rounds = list(summaries(keeper.household))
    assert (report.planned, report.scored, report.to_run) == (4, 4, 0)
    assert sorted((r.study.prompt, r.study.replicate, r.survival.rate) for r in rounds) == [
        ("all", 1, 1.0),
        ("all", 2, 1.0),
        ("rules", 1, 0.5),
        ("rules", 2, 0.5),
    ]
    assert {(r.study.study, r.origins["sourced"]) for r in rounds} == {(files.digest_of(plan), 1)}
    assert keeper.memory.read_text() == BEFORE
    assert not verify_household(keeper.household).faults
    assert not list((keeper.household.home / "trials").rglob("*.md"))


def test_a_resumed_trial_starts_from_the_memory_as_it_first_was(keeper):
    running = trial(
        keeper, study(material=None, rounds=2, prompts=ONE_PROMPT), [give_command(keeper)]
    )
    assert running.run(most=1).to_run == 1
    keeper.consolidate("- The live being has moved on.\n")
    assert running.run().scored == running.run().scored == 2
    assert [each.sizes.before for each in summaries(keeper.household)] == [len(BEFORE)] * 2


def test_erasing_a_round_reaches_its_working_copies(keeper, sieve):
    plan = study(material=None, rounds=2, prompts=ONE_PROMPT)
    running = trial(keeper, plan, [give_command(keeper)])
    running.run(most=1)
    [done] = summaries(keeper.household)
    assert sieve("erase", done.round).returncode == 0
    kept = [path for path in (keeper.household.home / "trials").rglob("*") if path.is_file()]
    assert not [path for path in kept if LOST.encode() in path.read_bytes()]
    with pytest.raises(InputError, match="was erased"):
        running.run()


def test_a_folder_is_chained_and_notes_need_not_exist(keeper, tmp_path):
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder" / "MEMORY.md").write_text(MEMORY)
    keeper.change(memory=str(tmp_path / "folder"), notes=str(tmp_path / "notes.md"))
    script = COMMAND + "pathlib.Path(os.environ['SIEVE_NOTES']).write_text('A note.')\n"
    plan = study(material=None, links=2, prompts={"rules": "Keep only the rules."})
    trial(keeper, plan, [give_command(keeper, script)]).run()
    first, second = summaries(keeper.household)
    assert (first.survival.rate, second.survival.rate) == (0.5, 1.0)
    assert (second.sizes.before, second.sizes.source) == (first.sizes.after, None)
    assert not (tmp_path / "notes.md").exists()


def test_a_reference_chain_keeps_every_state(keeper):
    with ModelServer(lambda asked: f"- This is state {len(server.asked)}.") as server:
        plan = study(links=2, prompts=ONE_PROMPT)
        assert trial(keeper, plan, models=[server.openai_name]).run().scored == 1
    states = sorted((keeper.household.home / "trials").rglob("memory.md"))
    assert [path.read_text() for path in states] == [
        "- This is state 1.\n",
        "- This is state 2.\n",
        MEMORY,
    ]
    assert "This is state 1." in server.asked[1].user
    assert ["autumn fair" in asked.user for asked in server.asked] == [True, False]


def test_a_model_is_shown_a_beings_memory_without_its_secrets(keeper):
    secret = "ghp_" + "a1B2c3D4e5F6" * 3
    keeper.consolidate(f"{BEFORE}- The token is {secret}.\n")
    with ModelServer() as server:
        plan = study(material=None, prompts=ONE_PROMPT)
        trial(keeper, plan, [keeper.being], models=[server.openai_name]).run()
    assert LOST in server.asked[0].user
    assert secret not in server.asked[0].user


def test_a_failure_ends_its_chain_and_is_never_tried_again(keeper):
    with ModelServer(lambda asked: Answer("- Never leave", stop="truncated")) as server:
        running = trial(keeper, study(links=2, prompts=ONE_PROMPT), models=[server.openai_name])
        running.run()
        report = running.run()
    assert report.failures == {"The model's answer was cut off.": 1}
    assert (statuses(keeper), len(server.asked)) == ([(1, "failed")], 1)


def test_a_slip_in_the_command_does_not_use_up_the_study(keeper):
    plan = study(rounds=4)
    with pytest.raises(ConsolidationError, match="exited with status 7"):
        trial(keeper, plan, [give_command(keeper, "raise SystemExit(7)")]).run()
    assert 3 <= len(statuses(keeper)) < 8
    assert trial(keeper, plan, [give_command(keeper)]).run(most=1).scored == 1


def test_an_interrupt_lets_the_round_under_way_finish(keeper):
    def interrupt(task, done, total):
        if done:
            raise KeyboardInterrupt

    running, said = trial(keeper, study(rounds=4), [give_command(keeper)]), []
    with pytest.raises(KeyboardInterrupt):
        running.run(progress=interrupt, notice=said.append)
    assert set(statuses(keeper)) == {(1, "scored")}
    assert running.report().to_run > 0
    assert "Interrupt again" in said[0]


def test_an_outage_stops_the_trial_and_costs_no_replicate(keeper):
    with ModelServer(lambda asked: Failure(401) if len(server.asked) == 2 else "- Kiln.") as server:
        running = trial(keeper, study(links=2, prompts=ONE_PROMPT), models=[server.openai_name])
        with pytest.raises(UnavailableError):
            running.run()
        assert running.run().scored == 1
    assert statuses(keeper) == [(1, "scored"), (2, "abandoned"), (2, "scored")]


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        ("sieve.rounds.run.consolidating", [(1, "abandoned"), (1, "scored")]),
        ("sieve.rounds.advance.capture", [(1, "scored")]),
        ("sieve.rounds.run.finish", [(1, "scored")]),
    ],
)
def test_a_round_left_open_is_closed_without_consolidating_twice(
    step, expected, keeper, monkeypatch
):
    def crash(*_):
        raise SystemExit

    with ModelServer() as server:
        running = trial(keeper, study(prompts=ONE_PROMPT), models=[server.openai_name])
        with monkeypatch.context() as patch:
            patch.setattr(step, crash)
            with pytest.raises(SystemExit):
                running.run()
        running.run()
    assert (statuses(keeper), len(server.asked)) == (expected, 1)


def test_a_trial_over_the_cap_is_refused_before_it_starts(keeper, monkeypatch):
    monkeypatch.setenv("SIEVE_PRICES", "scripted=1000/1000")
    monkeypatch.setenv("SIEVE_MAX_SPEND", "0.25")
    with ModelServer() as server, pytest.raises(BudgetError, match="16 requests"):
        trial(keeper, study(rounds=8), models=[server.openai_name]).announce()
    assert not server.asked


def test_a_trial_needs_the_very_study_that_was_joined(keeper):
    files.join(keeper.household, study())
    with pytest.raises(InputError, match="has not joined"):
        Trial(keeper.household, study(margin=0.2), [])


def test_a_command_that_may_write_to_the_live_memory_is_refused(keeper):
    with pytest.raises(InputError, match="--honours-paths"):
        subjects_for(study(), [give_command(keeper).replace(honours_paths=False)])
