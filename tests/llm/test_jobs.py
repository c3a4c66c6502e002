import os

import pytest

from sieve.llm import jobs
from sieve.llm.budget import Budget, BudgetError
from sieve.llm.chat import Prompt, open_chat
from sieve.llm.journal import Journal
from sieve.records.errors import UnavailableError
from tests.support.model_server import Answer, Failure

WORDS = ["apple", "berry", "cherry", "damson", "elder", "feijoa"]
PROMPTS = [Prompt(shared="The orchard's private list.", user=word) for word in WORDS]


def last_word(asked):
    return asked.user.split()[-1]


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "replies"


@pytest.fixture
def start(server, folder, budget):
    """Begin a job as a new process would, with nothing but the journal's folder."""
    server.script = last_word

    def begin(prompts=PROMPTS, name="claude", budget=budget):
        chat = open_chat(name, budget=budget)
        return jobs.complete_all(chat, prompts, Journal(folder, name), answer_tokens=100)

    return begin


@pytest.fixture
def batches(monkeypatch):
    monkeypatch.setenv("SIEVE_BATCH_FROM", "2")
    monkeypatch.setattr(jobs.time, "sleep", lambda seconds: None)


def texts(job):
    return [reply.text for _, reply in sorted(job, key=lambda pair: pair[0])]


def test_the_cost_is_said_first_and_a_repeated_prompt_is_paid_once(start, server, said):
    server.script = lambda asked: last_word(asked) if said else "too early"
    assert texts(start(PROMPTS * 2)) == WORDS * 2
    assert len(server.asked) == 6
    assert said == [
        "6 requests to claude-sonnet-5-6 (about 689 tokens) will cost about $0.0061; "
        "$0.00 of the $10.00 cap is spent."
    ]


def test_the_shared_text_is_written_to_the_cache_once(start):
    assert sum(reply.usage.cache_write > 0 for _, reply in start()) == 1


def test_a_job_over_the_cap_spends_nothing(start, server):
    with pytest.raises(BudgetError, match=r"would cost about \$0.0061.*\n.*SIEVE_MAX_SPEND"):
        list(start(budget=Budget(0.005)))
    assert server.asked == []


def test_what_was_paid_for_before_a_failure_is_not_asked_again(start, server):
    server.script = lambda asked: Failure(400) if "cherry" in asked.user else last_word(asked)
    with pytest.raises(UnavailableError):
        list(start())
    server.script = last_word
    assert texts(start()) == WORDS
    assert sorted(map(last_word, server.asked)) == sorted([*WORDS, "cherry"])


def test_a_caller_who_stops_reading_stops_the_spending(start, server):
    job = start(name="openai:scripted")
    next(job), next(job)
    job.close()
    assert len(server.asked) == 2


def test_the_journal_holds_no_text_and_never_gives_a_wrong_reply(start, server, folder):
    list(start(name="openai:scripted"))
    files = sorted(folder.iterdir())
    stored = b"".join(file.name.encode() + file.read_bytes() for file in files)
    assert not any(word.encode() in stored for word in [*WORDS, "orchard", "status"])
    files[0].write_bytes(files[1].read_bytes())
    files[1].write_bytes(b"torn")
    os.utime(files[2], (0, 0))
    assert texts(start(name="openai:scripted")) == WORDS
    assert len(server.asked) == 6 + 3
    list(start(name="openai:another"))
    assert len(server.asked) == 6 + 3 + 6


def test_an_unusable_reply_is_asked_for_again_by_the_next_run(start, server):
    server.script = lambda asked: Answer("app", "truncated")
    assert [reply.status for _, reply in start(PROMPTS[:1])] == ["truncated"]
    server.script = last_word
    assert texts(start(PROMPTS[:1])) == ["apple"]


@pytest.mark.usefixtures("batches")
def test_a_large_job_goes_as_a_batch_at_half_price(start, server, budget, folder):
    server.polls = 2
    replies = list(start())
    assert texts(replies) == WORDS
    assert all(asked.batched for asked in server.asked)
    full = sum(open_chat("claude").price.cost(reply.usage) for _, reply in replies)
    assert budget.spent == pytest.approx(full / 2)
    assert list(folder.glob("*.batch")) == []


@pytest.mark.usefixtures("batches")
def test_what_a_batch_fails_to_answer_is_asked_singly(start, server):
    server.script = lambda a: Failure(500) if a.batched and "berry" in a.user else last_word(a)
    assert texts(start()) == WORDS
    assert [last_word(asked) for asked in server.asked if not asked.batched] == ["berry"]


@pytest.mark.usefixtures("batches")
def test_a_batch_is_no_larger_than_the_cap_could_bear(start, server):
    assert texts(start(budget=Budget(0.08))) == WORDS  # One request could cost $0.022.
    assert [len(batch) for batch in server.batches.values()] == [3, 3]


@pytest.mark.usefixtures("batches")
@pytest.mark.parametrize("expired", [False, True])
def test_an_interrupted_batch_is_picked_up_again(start, server, monkeypatch, expired):
    def interrupt(_seconds):
        raise KeyboardInterrupt

    server.polls = 1
    monkeypatch.setattr(jobs.time, "sleep", interrupt)
    with pytest.raises(KeyboardInterrupt):
        list(start())
    if expired:
        server.batches.clear()
    assert texts(start(PROMPTS[:2])) == WORDS[:2]
    assert texts(start()) == WORDS
    assert len(server.asked) == (12 if expired else 6)
