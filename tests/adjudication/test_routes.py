import base64
import json
import os
import random
import sqlite3
from contextlib import closing

import httpx
import pytest

from sieve.adjudication import app
from sieve.adjudication.app import LARGEST_MESSAGE, Rate
from sieve.records.sealed import pre_authentication, to_base64
from sieve.records.wire import CALLER, REQUEST, Call, Refusal
from sieve.rounds.probing import probe_round
from sieve.rounds.round import Round
from sieve.rounds.run import amend_round
from sieve.sealing.envelopes import sign
from sieve.sealing.keys import Identity
from sieve.system.paths import adjudicator_home
from tests.support.households import serving
from tests.support.people import close, judge_all, panel, take_seat

SPOILINGS = int(os.environ.get("SIEVE_TEST_SPOILINGS", 10))
"""For each request of a round."""
ODD = (
    *(None, True, 0, -1, 2**31 - 1, 2**53, 2**63, 10**40, 0.5, 1e308, [], {}, [[]], {"": None}),
    *("", " ", "\0", "a\0b", "\ud800", "é" * 5000, "../..", "%s", "0" * 64, "person", "lock"),
    *("0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59"),
)


def spoil(value, chance, identity):
    """Change one thing in some JSON, or in the JSON that its base64 holds, and sign it again."""
    if isinstance(value, dict) and "signatures" in value and chance.random() < 0.9:
        data = base64.b64decode(payload := spoil_encoded(value["payload"], chance, identity))
        signature = to_base64(identity.sign(pre_authentication(value["payloadType"], data)))
        return value | {
            "payload": payload,
            "signatures": [{"keyid": identity.public, "sig": signature}],
        }
    if isinstance(value, dict | list) and value and chance.random() < 0.95:
        value = value.copy()
        keys = list(value) if isinstance(value, dict) else range(len(value))
        [key] = chance.choices(keys, [len(json.dumps(value[key])) ** 0.5 for key in keys])
        if chance.random() > 0.1:
            value[key] = spoil(value[key], chance, identity)
        elif isinstance(value, list):
            value.append(value[key])
        else:
            value[chance.choice(["\0", "secret", "extra"])] = value.pop(key)
        return value
    if isinstance(value, str) and value.startswith("eyJ") and chance.random() < 0.9:
        return spoil_encoded(value, chance, identity)
    return chance.choice(ODD)


def spoil_encoded(text, chance, identity):
    inner = json.loads(base64.urlsafe_b64decode(text))
    return to_base64(json.dumps(spoil(inner, chance, identity)).encode())


def test_no_spoilt_request_of_a_round_is_a_server_error(keeper):
    """Each request is sent spoilt just when it is due, and the store is then put back."""
    chance, statuses, seen = random.Random(int(os.environ.get("SIEVE_TEST_SEED", 4))), set(), set()

    def spoil_first(request):
        body = json.loads(request.content or "{}")
        step = "payload" in body and json.loads(base64.b64decode(body["payload"])).get("step")
        if not body or (request.url, step) in seen:
            return
        seen.add((request.url, step))
        headers = {"Authorization": request.headers.get("Authorization", "")}
        store.backup(saved)
        for _ in range(SPOILINGS):
            spoilt = json.dumps(spoil(body, chance, keeper.household.identity))
            while True:
                response = http.post(request.url, content=spoilt, headers=headers)
                assert response.status_code < 500, spoilt
                if '"on":"adjudicator"' not in response.text:
                    break
            statuses.add(response.status_code)
            if response.is_success:
                saved.backup(store)

    with (
        closing(sqlite3.connect(adjudicator_home() / "store.sqlite")) as store,
        closing(sqlite3.connect(":memory:")) as saved,
        httpx.Client(trust_env=False, verify=False, timeout=60) as http,
    ):
        keeper.http.event_hooks["request"] = [spoil_first]
        keeper.change(ask="echo I do not know")
        protocol = panel(keeper, sample=4)
        few = protocol.controls.replace(held=1, shown=1, foils=1)
        keeper.run(protocol=protocol.replace(controls=few))
        amend_round(
            Round(keeper.household, "scout-1"), protocol.replace(controls=few), "To be spoilt."
        )
        judge_all(take_seat(keeper))
        assert close(keeper).status == "scored"
    assert statuses >= {200, 400}
    assert len(seen) == 11


@pytest.mark.parametrize("body", [b"", b"\xff\xfe{", b"[" * 100_000, b'{"done": 1e999}', b"null"])
def test_every_route_refuses_nonsense_in_words(keeper, body):
    for route in app.make_app(keeper.adjudicator).routes[1:]:
        if route.path != "/judge":
            method = "POST" if "POST" in route.methods else "GET"
            for headers in ({}, {"Authorization": b"Bearer \xff", CALLER: b"\xff"}):
                response = keeper.http.request(method, route.path, content=body, headers=headers)
                assert response.status_code in (400, 403)
                assert Refusal.from_bytes(response.content).cause


def test_an_answer_that_is_sent_twice_does_not_stop_the_judging(keeper, monkeypatch):
    def twice(*arguments):
        answers = probe_round(*arguments)
        return answers.replace(answers=answers.answers * 2)

    monkeypatch.setattr("sieve.rounds.advance.probe_round", twice)
    keeper.change(ask="echo The pots are kept in the cellar")
    probes = keeper.protocol.probes.replace(stages=("free",))
    assert keeper.run(protocol=keeper.protocol.replace(probes=probes)).status == "scored"


def test_only_a_paired_household_may_send_much(keeper):
    def post(identity):
        call = Call(
            adjudicator=keeper.adjudicator.identity.public, head=keeper.household.ledger.head()
        )
        headers = {CALLER: sign(call, identity, REQUEST).model_dump_json()} if identity else {}
        return keeper.http.post("/v1/steps", content=b" " * (LARGEST_MESSAGE + 1), headers=headers)

    assert [post(who).status_code for who in (None, Identity.generate())] == [413, 403]
    assert "not valid" in post(keeper.household.identity).text
    chunks = (b" " * 2**16 for _ in range(17))
    assert keeper.http.post("/v1/standing", content=chunks).status_code == 413


def test_the_rate_is_limited_for_each_address_and_minute(keeper):
    now = [0]
    rate = Rate(2, lambda: now[0])
    with serving(app.make_app(keeper.adjudicator, rate)) as url:
        replies = [keeper.http.get(f"{url}/v1/hello") for _ in range(3)]
        assert [reply.status_code for reply in replies] == [200, 200, 429]
        assert replies[2].headers["Retry-After"] == "60"
        rate.count("another")
        now[0] = 60
        assert keeper.http.get(f"{url}/v1/hello").status_code == 200
