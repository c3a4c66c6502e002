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
    ("DB_PASS={}", "swordfish"),
    ("MYSQL_PWD={} mysql", "swordfish"),
    ("SESSION_SECRET={}", "swordfish"),
    ("DB_PASSWORD_PROD={}", "hunter22"),
    ("STRIPE_KEY={}", RANDOM[:14]),
    ("mapsKey: {}", RANDOM),
    ("https://example.org/maps?key={}&page=2", RANDOM),
    ("https://example.org/file?v=2&sig={}", RANDOM),
    ("curl -s -u ines:{} https://example.org", "swordfish"),
    ("curl --user 'ines:{}' https://example.org", "hunter2"),
    ("curl https://example.org \\\n  -u ines:{} \\\n  -s", "swordfish"),
    ("Run `mysql -u root -p{} shop`.", "swordfish"),
    ("mysqldump -p'{}' shop", "sword fish"),
    ("sshpass -p {} ssh -p 2222 pi", "swordfish"),
    ("redis-cli -h cache -a {}", "swordfish"),
    ("deploy --password {} --fast", "swordfish"),
    ("<password>{}</password>", "swordfish"),
    ("I set the password to {}.", "swordfish"),
    ("Ines changed the router's password to {} last week.", "hunter2"),
    ("The password was reset to {}.", "swordfish"),
    ("Reset the password for the staging box to {}", "swordfish"),
    ("user: ines, pass: {}", "hunter22"),
    ("Password (staging): {}", "swordfish"),
    ("Service: wifi; Password: {}; Owner: Ines", "swordfish"),
    ("The door's PIN is {}.", "4921"),
    ("The password is {}.", "$uperS3cret"),
    ("password={}", "$wordfish"),
    ("password: {}", "%tr0ub4dor"),
    ("postgres://app:{}@db.example.org/x", "$ecret99"),
    ('{{"name": "DB_PASSWORD", "value": "{}"}}, and so on', "swordfish"),
    ("env:\n  - name: DB_PASSWORD\n    value: {}", "swordfish"),
    ("The password for the staging box is\n{} until May.", "hunter2"),
    ("> The password for\n> the staging box\n> is {}.", "hunter2"),
    ("Password:\n\n    {}", "swordfish"),
    ("| Service | Password | Owner |\n|---|---|---|\n| wifi | {} | Ines |", "correct horse"),
    ("Service | **API key**\n--- | ---\nmaps | `{}`\nmail | ask Ines", RANDOM[:12]),
    ("service,password,owner\nwifi,{},Ines\nmail,,Odile", "swordfish"),
    ('"Service","Wifi Password"\n"a, b","{}"', "sword,fish"),
    ("user\tpwd\nines\t{}", "swordfish"),
    ("## Passwords\n\n- wifi: {}\n- Rotate them yearly.\n\n## Pets\n\n- cat: Tibbles", "swordfish"),
    ("## Passwords\n\n### Home\n\n- {}", "swordfish"),
    ("Passwords\n---------\nThe router takes {} at boot.", "hunter2"),
    ("**Logins:**\n- router: admin / {}\n\nBuild: gcc12x", "hunter2"),
    ("- Passwords\n  - wifi — {} (since May)\n- cat: Tibbles", "swordfish"),
    ("## API keys\n\n- maps: {}", RANDOM),
]


@pytest.mark.parametrize(("sentence", "secret"), SECRETS)
def test_a_secret_goes_and_the_rest_stays(sentence, secret):
    assert redact(sentence.format(secret)) == (sentence.format(MARK), 1)
    assert redact(sentence.format(MARK)) == (sentence.format(MARK), 0)
    assert secret.encode() not in read_text(sentence.format(secret)).to_bytes()


def test_a_phrase_that_a_wrap_cuts_in_two_goes_from_both_lines():
    text = 'The passphrase is "correct horse\nbattery staple" for now.'
    assert redact(text)[0] == f'The passphrase is "{MARK}\n{MARK}" for now.'


@pytest.mark.parametrize(
    ("under", "text", "stored"),
    [
        (("DB_PASSWORD",), "correct horse battery", MARK),
        (("passwords", "home"), "wifi: swordfish", f"wifi: {MARK}"),
        (("DB_PASSWORD",), "Ask Ines for it.", "Ask Ines for it."),
        (("Password policy",), "length: twelve", "length: twelve"),
    ],
)
def test_the_titles_above_a_text_count(under, text, stored):
    assert redact(text, under)[0] == stored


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
        "The token budget is 200000, and the password policy is strict.",
        "Set the password to expire.",
        "Change the password to something longer.",
        "password=$DB_PASSWORD and password=$db_pass and password=${X} and password: <yours>",
        "curl -u $USER:$PASS https://example.org && docker run -u 1000:1000 app",
        "mysql -u root -p shop && mkdir -p build2 && ssh -p 2222 pi",
        "PRIMARY_KEY=user_id PASSWORD_MIN_LENGTH=12 PWD=/home/ines/shop",
        "First pass: cleanup",
        "pass=1200 fail=3",
        "Tests pass: 1432/1432",
        "Pin: 2024 releases only",
        "DB_PASSWORD=\nDB_HOST=localhost",
        "Never share the password\nwith anybody.",
        "## Password policy\n\n- length: twelve\n- hash: argon2id",
        "## Passwords\n\n- They are in 1Password.\n- user: ines\n- wifi: ask Ines",
        "## Tokens\n\n- budget: 200000\n- model: claude-opus-4-5",
        "| Model | Tokens | Key | Pass |\n|---|---|---|---|\n| big | 12345678 | Ctrl+F12 | 12/14 |",
        "| password | |\n| host | example |",
        "Never log emails, passwords, or tokens.\nKeep names, places, and dates.",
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


@pytest.mark.parametrize(
    "value",
    [
        {"env": [{"name": "DB_PASSWORD", "value": "swordfish"}]},
        {"value": "swordfish", "name": "DB_PASSWORD"},
        [{"value": "swordfish", "key": "wifi password"}],
        {"passwords": {"wifi": "swordfish"}},
        {"passwords": ["swordfish"]},
    ],
)
def test_a_json_value_is_redacted_with_its_context(value):
    snapshot = read_text(json.dumps(value))
    assert (b"swordfish" in snapshot.to_bytes(), snapshot.redactions) == (False, 1)


@given(st.lists(st.sampled_from(["password", "token", ": ", "=", "\n", '"', " ", RANDOM, *"|,#-"])))
def test_redaction_keeps_lines(parts):
    text = "".join(parts)
    assert redact(text)[0].count("\n") == text.count("\n")
