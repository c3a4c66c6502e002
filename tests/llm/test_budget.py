from concurrent.futures import ThreadPoolExecutor

import pytest

from sieve.llm.budget import Budget, BudgetError, Price, likely_usage, price_of, process_budget
from sieve.llm.chat import MeteredChat, ModelReply, Prompt, Usage, open_chat
from sieve.records.errors import InputError, UnavailableError
from tests.support.model_server import Failure


class Elsewhere:
    """Stands for a server on another machine, and reports no usage."""

    model, address, billed = "far", "https://models.invalid", True

    def send(self, prompt):
        return ModelReply(status="ok")


def test_each_kind_of_token_has_its_price():
    usage = Usage(input=1_000_000, output=100_000, cache_write=2_000_000, cache_read=3_000_000)
    assert price_of("claude-haiku-4-5-20251001").cost(usage) == pytest.approx(1 + 0.5 + 2.5 + 0.3)


def test_a_price_is_listed_or_given_and_never_guessed(monkeypatch):
    assert price_of("claude-sonnet-5-9") is None
    monkeypatch.setenv("SIEVE_PRICES", "org/m=0.5/2, claude-sonnet-5=1/.5")
    assert price_of("org/m") == Price(0.5, 2, 0.5)
    assert price_of("claude-sonnet-5") == Price(1, 0.5, 1)
    monkeypatch.setenv("SIEVE_PRICES", "org/m=cheap")
    with pytest.raises(InputError, match="MODEL=INPUT/OUTPUT"):
        price_of("org/m")


def test_the_estimate_counts_shared_text_as_written_once():
    prompts = [Prompt(shared="x" * 3000, user="y" * 288)] * 5
    expected = Usage(input=500, cache_write=1000, cache_read=4000, output=50)
    assert likely_usage(prompts, answer_tokens=10) == expected


def test_the_cap_holds_across_threads(server, monkeypatch):
    monkeypatch.setenv("SIEVE_PRICES", "scripted=0/1000")
    server.script, budget = lambda asked: "x" * 200, Budget(1.05)
    chat = open_chat("openai:scripted", budget=budget)
    with ThreadPoolExecutor(16) as pool:
        asked = [pool.submit(chat.complete, Prompt(user="Hi", max_tokens=200)) for _ in range(24)]
    # Each costs $0.10 and could cost $0.20, so the tenth is not risked.
    assert sum(isinstance(each.exception(), BudgetError) for each in asked) == 15
    assert (len(server.asked), budget.spent) == (9, pytest.approx(0.9))


def test_a_failed_request_is_not_charged(server, monkeypatch, budget):
    monkeypatch.setenv("SIEVE_PRICES", "scripted=1/1")
    server.script = lambda asked: Failure(400)
    with pytest.raises(UnavailableError, match="400"):
        open_chat("openai:scripted", budget=budget).complete(Prompt(user="Hi"))
    assert budget.spent == 0


def test_a_reply_without_usage_is_charged_the_most_it_could_cost(monkeypatch, budget):
    monkeypatch.setenv("SIEVE_PRICES", "far=0/1000")
    MeteredChat(Elsewhere(), budget).complete(Prompt(user="Hi", max_tokens=300))
    assert budget.spent == pytest.approx(0.3)


def test_a_hosted_model_of_unknown_price_is_capped_as_a_dear_one(budget, said):
    chat = MeteredChat(Elsewhere(), budget)
    for _ in range(2):
        chat.announce([Prompt(user="Hi")], answer_tokens=6)
    assert ["SIEVE_PRICES=far=" in line for line in said] == [True, False, False]
    chat.complete(Prompt(user="Hi", max_tokens=100_000))
    with pytest.raises(BudgetError, match=r"cap of \$10"):
        chat.complete(Prompt(user="Hi", max_tokens=100_000))


@pytest.mark.parametrize(
    ("name", "capped"),
    [
        ("openai:m@https://models.invalid/v1", True),
        ("llm:m", True),
        ("openai:m@http://127.0.0.1:1/v1", False),
        ("ollama:m@http://models.invalid", False),
        ("claude-code", False),
        ("sheet", False),
    ],
)
def test_the_cap_applies_where_tokens_are_billed(name, capped, budget, said):
    open_chat(name, budget=budget).announce([Prompt(user="Hi")], answer_tokens=6)
    assert ("will cost about" in said[-1]) == capped


def test_an_unknown_price_cannot_slip_past_a_chosen_cap(server):
    with pytest.raises(BudgetError, match="SIEVE_PRICES=far="):
        MeteredChat(Elsewhere(), Budget(5)).complete(Prompt(user="Hi"))
    assert open_chat("openai:scripted", budget=Budget(0)).complete(Prompt(user="Hi")).status == "ok"


def test_the_models_of_one_process_share_the_cap(server, monkeypatch):
    assert process_budget().cap == 10
    monkeypatch.setenv("SIEVE_MAX_SPEND", "$2.50")
    assert open_chat("claude").budget is open_chat("openai:scripted").budget
    assert process_budget().cap == 2.5


@pytest.mark.parametrize("setting", ["lots", "-1", "nan", "2,50"])
def test_a_cap_that_is_no_amount_is_refused(monkeypatch, setting):
    monkeypatch.setenv("SIEVE_MAX_SPEND", setting)
    with pytest.raises(InputError, match="not an amount"):
        process_budget()
