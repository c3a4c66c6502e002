import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sieve.memory.read import read_text
from sieve.memory.redact import MARK, redact

RANDOM = "q7Zt2LmX9vB4nK8sD1fG6hJ3wR5yC0pA2eU4"
SECRETS = [
    ("Use {} for the model.", "sk-ant-api03-" + RANDOM),
    ("Use {} for the model.", "sk-" + RANDOM),
    ("CI has {}.", "ghp_" + RANDOM),
    ("AWS id {}", "AKIA" + RANDOM[:16].upper()),
    ("Slack {}", "xoxb-1234-" + RANDOM),
    ("Session {}", f"eyJ{RANDOM}.{RANDOM}.{RANDOM}"),
    ("postgres://app:{}@db.example.org/x", "p@ss:w0rd"),
    ("export DB_PASSWORD={}", "swordfish"),
    ("The wifi password is {}.", "hunter2"),
    ("The password for the staging box is {} today", "Tr0ub4dor&3"),
    ("- **Password:** `{}`", "correct horse battery"),
    ("- **API key**: {}", RANDOM),
    ("aws_secret_access_key = {}", RANDOM + "/+x"),
    ('curl -H "Authorization: Bearer {}"', RANDOM),
    ("https://example.org/?token={}&page=2", RANDOM),
    ("| password | {} |", "x9!kQ2zz"),
]


@pytest.mark.parametrize(("sentence", "secret"), SECRETS)
def test_a_secret_goes_and_the_rest_stays(sentence, secret):
    assert redact(sentence.format(secret)) == (sentence.format(MARK), 1)
    assert redact(sentence.format(MARK)) == (sentence.format(MARK), 0)


@pytest.mark.parametrize(
    "text",
    [
        "The password is stored in the vault.",
        "The password is in 1Password.",
        "Password: ask Ines for it",
        "The token is rotated every 90 days.",
        "max_tokens=4096 and token: 200000",
        "API_KEY=$OPENAI_API_KEY",
        "The secret is kept in /etc/app/secret2.txt",
        "Commit 3f2a9c1d4e5b6a7f8091a2b3c4d5e6f708192a3b fixed the task-runner-for-2026-season.",
        "Basic authentication is off.",
        "The password expires on 2026-09-30.",
        "See https://example.org:8080/a@b",
    ],
)
def test_talk_about_secrets_stays(text):
    assert redact(text) == (text, 0)


@pytest.mark.parametrize("end", ["\nAb==\n-----END RSA PRIVATE KEY-----", ""])
def test_a_private_key_goes_and_lines_keep_their_numbers(end):
    text = f"-----BEGIN RSA PRIVATE KEY-----\n{RANDOM}\n{RANDOM}{end}\n\nThe hull is sound."
    snapshot = read_text(text)
    assert RANDOM.encode() not in snapshot.to_bytes()
    last = snapshot.claims[-1]
    assert (last.text, last.line) == ("The hull is sound.", text.count("\n") + 1)


def test_no_part_of_a_json_snapshot_holds_a_secret():
    token = "ghp_" + RANDOM
    value = {
        token: {"db_password": "swordfish"},
        "rows": [{"title": token, "role": token, "text": "x"}],
    }
    stored = read_text(json.dumps(value)).to_bytes().decode()
    assert RANDOM not in stored
    assert "swordfish" not in stored


@given(st.lists(st.sampled_from(["password", "token", ": ", "=", "\n", '"', " ", RANDOM, "://"])))
def test_redaction_keeps_lines(parts):
    text = "".join(parts)
    assert redact(text)[0].count("\n") == text.count("\n")
