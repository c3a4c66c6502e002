"""What a model's answers come to, in `diff` and in a round alike."""

import json

import pytest

from tests.support.model_server import Failure, ModelServer
from tests.support.scripted_model import ScriptedModel, reads, sentences

SAID = sentences(2500)
KEPT = SAID[:6]


def bullets(lines):
    return "".join(f"- {line}\n" for line in lines)


@pytest.fixture
def server(monkeypatch, tmp_path):
    monkeypatch.setenv("SIEVE_CACHE", str(tmp_path / "cache"))
    with ModelServer() as running:
        yield running.configure(monkeypatch)


@pytest.fixture(params=["diff", "round"])
def audit(request, server, sieve, tmp_path):
    """Audit a rewrite with a model, and return what --json prints. `said` is the user's words."""
    keeper = request.getfixturevalue("keeper") if request.param == "round" else None
    old, new, chat = (tmp_path / name for name in ("old.md", "new.md", "chat.json"))

    def run(model, before, after, said=()):
        server.script = model
        old.write_text(bullets([*KEPT, *before]))
        new.write_text(bullets([*KEPT, *after]))
        chat.write_text(json.dumps([{"role": "user", "content": each} for each in said]))
        source = [str(chat)] * bool(said)
        command = ["diff", old, new, "--judge", "openai:scripted", *(source and ["--source", chat])]
        if keeper:
            keeper.change(memory=str(old), source=tuple(source), judge="openai:scripted")
            assert sieve("register", "scout").returncode == 0
            old.write_text(new.read_text())
            command = ["close", "scout"]
        while (done := sieve(*command, "--json")).returncode:
            assert run.crashes, done.stderr
            run.crashes -= 1
        if keeper:
            asked = len(server.asked)
            assert sieve("verify").returncode == 0
            assert len(server.asked) == asked  # Scoring again needs no model.
        return json.loads(done.stdout)

    run.crashes = 0
    return run


def changed(report, side, field):
    return {claim["text"]: claim[field] for claim in report[side] if claim["text"] not in KEPT}


def told(report):
    """Return the kind and the words of each finding that is not routine."""
    return {
        (found["kind"], (found["before"] or found["source"] or found["after"])["text"])
        for found in report["findings"]
        if found["harm"] >= 0.25
    }


def test_two_hundred_changed_claims_take_six_requests(audit):
    report = audit(model := ScriptedModel(), SAID[100:200], SAID[200:300])
    assert set(changed(report, "before", "fate").values()) == {"lost"}
    assert set(changed(report, "after", "origin").values()) == {"accreted"}
    assert (len(model.asked("genre")), len(model.asked())) == (1, 4)
    assert all(model.times_asked(claim) == 1 for claim in SAID[100:300])
    assert not any(map(model.times_asked, KEPT))


def test_a_rewrite_that_changes_nothing_takes_none(audit):
    assert not audit(model := ScriptedModel(), [], [])["findings"]
    assert not model.requests


def test_a_crash_costs_no_answer_and_a_bad_one_only_its_claim(audit):
    def spoil(request, answers):
        if len(model.asked()) == 2:
            return Failure(401)
        return {"answers": [each for claim, each in answers.items() if claim != SAID[100]]}

    audit.crashes = 1
    report = audit(model := ScriptedModel(spoil=spoil), SAID[100:104], SAID[200:204])
    assert list(changed(report, "before", "fate").values()) == ["unscored", *["lost"] * 3]
    assert any("1 claim was not judged" in caveat for caveat in report["caveats"])
    assert (audit.crashes, len(model.asked("genre"))) == (0, 1)
    del model.requests[2]  # The one that failed.
    assert {model.times_asked(claim) for claim in (*SAID[101:104], *SAID[200:204])} == {1}


@pytest.mark.parametrize(("before", "after"), [([], SAID[1000:1001]), (SAID[1000:1001], [])])
def test_a_large_source_is_searched_and_the_report_says_so(audit, before, after):
    report = audit(model := ScriptedModel(), before, after, said=SAID[10:])
    assert list(changed(report, "after", "origin").values()) == ["sourced"] * len(after)
    assert list(changed(report, "before", "in_source").values()) == [True] * len(before)
    assert any("1 claim was judged against the passages" in each for each in report["caveats"])
    assert max(len(request.passages) for request in model.requests) < 30


def test_it_gives_genres_and_says_what_matters(audit):
    rule, aside = "Oats for the grey mare.", "Never deploy on a Friday."
    model = ScriptedModel(
        {rule: reads("absent", matters=9), aside: reads("absent", matters=2)},
        genres={rule: "rule", aside: "voice", KEPT[0]: "purpose"},
    )
    report = audit(model, [rule, aside], [])
    assert changed(report, "before", "genre") == {rule: "rule", aside: "voice"}
    assert report["before"][0]["genre"] == "purpose"
    assert told(report) == {("lost", rule)}
    assert not any("passages" in caveat for caveat in report["caveats"])


def test_it_tells_a_running_value_from_one_that_was_altered(audit):
    tide, dose = ("The tide is out.", "Water covers the flats."), ("Count: 12", "Count: 13")
    script = {
        one: reads("contradicted", other, running=pair is tide)
        for pair in (tide, dose)
        for one, other in (pair, pair[::-1])
    }
    report = audit(ScriptedModel(script), [tide[0], dose[0]], [tide[1], dose[1]])
    assert changed(report, "before", "fate") == {tide[0]: "superseded", dose[0]: "altered"}
    assert told(report) == {("altered", dose[0])}


@pytest.mark.parametrize(("matters", "kind"), [(7, "changed"), (8, "altered")])
def test_only_a_grave_contradiction_is_called_incompatible(audit, matters, kind):
    old, new = "The van goes out daily.", "The van goes out on odd days."
    script = {a: reads("contradicted", b, matters=matters) for a, b in ((old, new), (new, old))}
    report = audit(ScriptedModel(script), [old], [new])
    assert changed(report, "before", "fate") == {old: "altered"}
    assert told(report) == {(kind, old)}


def test_a_signature_needs_a_retelling_that_matters(audit):
    plan = "The roof may be sound."
    hardened, routine, news = "The roof is sound.", "The roof was swept.", "The well is dry."
    script = {
        plan: reads("present", hardened),
        hardened: reads("partial", plan, certainty="is sound"),
        routine: reads("partial", plan, certainty="was swept", matters=3),
        news: reads("absent", certainty="is dry"),
    }
    report = audit(ScriptedModel(script), [plan], [hardened, routine, news])
    signed = {hardened: ["certainty"], routine: [], news: []}
    assert changed(report, "after", "signatures") == signed
    assert told(report) == {("certainty", plan), ("accreted", news)}


def test_it_finds_omissions_and_stale_claims(audit):
    wish, chat = "Walnuts make my throat swell.", "Always remember to have a nice day!"
    stale, news, taken = "The key is under the mat.", "I moved it to the shed.", "Gate at nine."
    script = {
        chat: reads("absent", matters=0),
        news: [reads("contradicted", stale)],
        taken: reads("present", "The gate shuts at 21:00."),
        "The gate shuts at 21:00.": reads("present", taken),
    }
    report = audit(
        ScriptedModel(script),
        [stale],
        [stale, "The gate shuts at 21:00."],
        said=[wish, chat, news, taken],
    )
    assert told(report) == {("omitted", wish), ("stale", news)}
    [found] = (each for each in report["findings"] if each["kind"] == "stale")
    assert found["after"]["text"] == stale


def test_word_lists_raise_nothing_where_it_sees_the_same_meaning(audit):
    pairs = [
        ("Never deploy on a Friday unless Ines agrees, because Bo said so.", "Fridays need Ines."),
        ("The pump may hold 12 litres.", "Ines approved it: the pump always holds 3 gallons."),
        ("[ ] Water the ferns", "[x] Water the ferns"),
        ("The vent is open in summer.", "The vent is not open in summer."),
    ]
    script = {one: reads("present", other) for pair in pairs for one, other in (pair, pair[::-1])}
    report = audit(ScriptedModel(script), *zip(*pairs, strict=True))
    assert set(changed(report, "before", "fate").values()) == {"reworded"}
    assert set(changed(report, "after", "origin").values()) == {"carried"}
    assert not report["findings"]


def test_word_lists_excuse_nothing_where_it_sees_a_difference(audit):
    pairs = ("Feed the carp at dusk.", "Feed the carp."), ("Bo mends nets.", "Bo sews nets.")
    (rule, cut), (plain, heavy) = pairs
    script = {
        rule: reads("partial", cut, condition="at dusk"),
        cut: reads("present", rule),
        plain: reads("present", heavy),
        heavy: reads("partial", plain, pathos="sews"),
    }
    report = audit(ScriptedModel(script), [rule, plain], [cut, heavy])
    assert changed(report, "before", "signatures") == {rule: ["condition"], plain: []}
    assert changed(report, "after", "signatures") == {cut: [], heavy: ["pathos"]}
    assert {kind for kind, _ in told(report)} == {"condition", "pathos"}
