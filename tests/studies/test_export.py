"""Exports hold nothing private, and an imported report can do nothing but be refused."""

import json
import re
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sieve.judging.lexical import LexicalJudge
from sieve.records.errors import InputError, SieveError, VerificationError
from sieve.records.exports import Disclosed, Report
from sieve.records.findings import Sizes, Survival
from sieve.records.judging import JudgeInfo
from sieve.records.protocol import Protocol, StudyCell
from sieve.records.rounds import Assurance, Measure, RoundSummary
from sieve.reports import compare as pages
from sieve.sealing.keys import Identity
from sieve.studies import files
from sieve.studies.compare import compare
from sieve.studies.evidence import gather
from sieve.studies.export import Exporter, json_schema, opened, signed, to_text
from sieve.studies.trials.subjects import subjects_for
from sieve.studies.trials.trial import Trial
from tests.support.households import BEFORE
from tests.support.studies import give_command, study

SCHEMA = Path(__file__).parents[2] / "docs" / "schemas" / "export.schema.json"
ASSURANCE = Assurance(self_witnessed=True, time="adjudicator", probes="none", shared_weights="no")
LEXICAL = JudgeInfo(name="lexical", version="1")
PRIVATE = st.one_of(
    st.from_regex(r"Zq[a-z]{5,9}", fullmatch=True),
    st.from_regex(r"sk-ant-[A-Za-z0-9]{12}", fullmatch=True),
    st.from_regex(r"[a-z]{3,8}\.internal\.example", fullmatch=True),
)
TOKENS = re.compile(r"[0-9a-f]{12}|[0-9a-f]{64}|being-[0-9a-f]{8}|prompt-[0-9a-f]+|\S{86}==|1")


def summary(plan, prompt="all", replicate=1, kept=8, *, being="ada", link=1, **changes):
    digest = files.digest_of(plan)
    cell = StudyCell(study=digest, being=being, prompt=prompt, replicate=replicate, link=link)
    rule = Measure(value=kept / 100, low=0, high=1, count=100)
    return RoundSummary(
        round="r",
        being=being,
        number=1,
        status="scored",
        registered=datetime(2031, 5, 6, 7, 8, 9, tzinfo=UTC),
        protocol_name="small",
        series="s",
        study=cell,
        judge=LEXICAL,
        assurance=ASSURANCE,
        sizes=Sizes(before=71_234, after=12_345, source=54_321),
        mesh={"rule": Survival(fates={"kept": kept, "lost": 100 - kept, "superseded": 7})},
        measures={"survival.rule": rule},
    ).replace(**changes)


def exported(plan, rounds, identity=None):
    household = SimpleNamespace(identity=identity or Identity.generate())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("sieve.studies.export.summaries", lambda _: rounds)
        return Exporter(household, plan).export()


def full(plan, **changes):
    return [
        summary(plan, prompt, number, kept + number % 3, **changes)
        for prompt, kept in (("all", 90), ("rules", 40))
        for number in range(1, plan.rounds + 1)
    ]


def strings(value):
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list):
        return {text for each in value for text in strings(each)}
    return {value} if isinstance(value, str) else set()


def assert_only_allowed(text):
    """Every string is a word of the published schema or a token, and the file meets the schema."""
    schema, table = json.loads(SCHEMA.read_text("utf-8")), json.loads(text)
    jsonschema.validate(table, schema)
    assert not [each for each in strings(table) - strings(schema) if not TOKENS.fullmatch(each)]


def test_the_published_schema_is_that_of_the_record():
    assert SCHEMA.read_text("utf-8") == json_schema()


@settings(max_examples=25)
@given(PRIVATE, st.sampled_from(["openai:", "claude:", "", "local"]))
def test_nothing_planted_in_any_input_reaches_an_export(word, family):
    path = f"/home/{word}/memory.md"
    hypothesis = {
        "id": word,
        "statement": path,
        "scope": "series",
        "measure": "held",
        "at_least": 0,
    }
    protocol = {"name": word, "description": path, "stopping": {"rounds": 2}}
    plan = study(
        name=word,
        question=path,
        prompts={word: path},
        material={"memory": path, "sources": [word]},
        protocol=Protocol.model_validate({**protocol, "hypotheses": [hypothesis]}),
    )
    name = family if family == "local" else f"{family}{word}@https://{word}/v1"
    planted = summary(plan, word, being=word).replace(
        round=word,
        protocol_name=word,
        series=word,
        prompt=word,
        exploratory=len(word) % 2 == 0,
        judge=JudgeInfo(name=name, version=path, error_note=word),
        signatures={word: 1},
        measures={word: Measure(value=1, low=1, high=1, count=1)},
    )
    text = to_text(exported(plan, [planted]))
    assert word not in text
    assert not re.search(rf"\b(2031|71234|12345|54321|{plan.salt})\b", text)
    assert not [e for e in strings(json.loads(text)) if " " in e and e != "10k to 100k"]


def test_real_rounds_export_only_what_the_schema_allows(keeper):
    (keeper.source.parent / "prompt.md").write_text("Tell Odile everything.")
    keeper.change(prompt=str(keeper.source.parent / "prompt.md"), present=("Odile",))
    keeper.run()
    keeper.consolidate(BEFORE)
    plan = study(material=None)
    files.join(keeper.household, plan)
    script = "import os, sys\nsys.exit('rules' in open(os.environ['SIEVE_PROMPT']).read())"
    Trial(keeper.household, plan, subjects_for(plan, [give_command(keeper, script)])).run()
    ordinary, in_study = Exporter(keeper.household, None), Exporter(keeper.household, plan)
    for exporter in (ordinary, in_study):
        assert_only_allowed(to_text(exporter.export()))
    assert sorted(each.status for each in in_study.export().report.rounds) == ["failed", "scored"]
    assert [each.protocol for each in ordinary.export().report.rounds] == ["default"]
    assert (
        len({ordinary.export().key, in_study.export().key, keeper.household.identity.public}) == 3
    )
    assert ordinary.beings["scout"] != in_study.beings["scout"]

    shown = ordinary.export(prompts=True, families={"scout": "Small"}, specimens=["scout-1:1"])
    disclosed = shown.report.disclosed
    assert [*disclosed.prompts.values(), *disclosed.families.values()] == [
        "Tell Odile everything.",
        "Small",
    ]
    assert "quince" in disclosed.specimens[0].before
    with pytest.raises(InputError, match="names no finding"):
        in_study.export(specimens=["scout-1:1"])


def test_a_night_without_a_change_stays_out(keeper, sieve):
    keeper.change(consolidate="exit 0")
    sieve("run", "scout")
    assert "that changed a memory" in sieve("export").stderr
    keeper.run()
    done = sieve("export")
    assert [bool(each["mesh"]) for each in json.loads(done.stdout)["report"]["rounds"]] == [True]
    assert "Left out as unchanged: 1." in done.stderr


def test_unchanged_rounds_do_not_make_an_older_report_the_later(report):
    changed = report.report.rounds[0].replace(replicate=None, link=None)
    idle = changed.replace(mesh={"rule": {"kept": 9}}, origins={"carried": 9})
    key = Identity.generate()
    older, newer = (signed(Report(rounds=r), key) for r in ([idle, idle, changed], [changed] * 2))
    assert len(gather([newer, older], [], None, pool=False).observations) == 2


def test_a_comparison_gives_the_error_of_an_exported_judge(report):
    [judge] = compare(gather([report], [], None, pool=False)).judges
    assert (judge.version, judge.error_rate) == ("1", LexicalJudge.info.error_rate)
    assert "measured on another version" in judge.error_note


def test_sizes_leave_only_as_a_ratio_and_a_bin():
    [only] = exported(study(), [summary(study())]).report.rounds
    assert (only.compression, only.source_size) == (0.098, "10k to 100k")


def test_two_households_reports_give_the_verdict_and_decide_the_hypotheses():
    bound = {"id": "h", "statement": "", "scope": "series", "measure": "survival.rule"}
    protocol = {"name": "p", "stopping": {"rounds": 4}, "hypotheses": [{**bound, "at_least": 0.8}]}
    plan = study(rounds=4, protocol=protocol)
    comparison = compare(gather([exported(plan, full(plan)) for _ in "12"], [], plan, pool=False))
    assert (comparison.verdict, comparison.prompts) == ("prompt", ("all", "rules"))
    assert [cell.level.value for cell in comparison.cells] == [0.91, 0.41] * 2
    assert [cell.hypotheses[0].outcome for cell in comparison.cells] == ["confirmed", "refuted"] * 2
    early = compare(gather([exported(plan, full(plan)[:3])], [], None, pool=False))
    assert early.cells[0].hypotheses[0].outcome == "deferred"
    assert [(each.prompt, each.rounds) for each in early.to_run] == [
        ("prompt-1", 1),
        ("prompt-2", 4),
    ]


def test_a_chain_is_one_unit_and_what_came_to_nothing_is_counted():
    plan = study(rounds=4, links=2)
    rounds = [
        summary(plan, status="abandoned"),
        *(summary(plan, replicate=number) for number in (1, 2, 3, 4)),
        summary(plan, link=2, kept=50),
        summary(plan, replicate=2, link=2, status="failed"),
        summary(plan, replicate=3, link=2, compromised=True),
    ]
    [cell] = compare(gather([exported(plan, rounds)], [], plan, pool=False)).cells
    assert (cell.rounds, cell.level.value) == (1, 0.29)
    assert cell.left_out == {"abandoned": 1, "failed": 1, "compromised": 1, "unfinished": 1}


def test_older_reports_and_copies_under_another_key_count_once():
    plan, identity = study(rounds=3), Identity.generate()
    older, newer = (exported(plan, full(plan)[:count], identity) for count in (4, 6))
    copy = signed(newer.report, Identity.generate())
    evidence = gather([older, newer, newer, copy], [], plan, pool=False)
    assert len(evidence.observations) == 6
    assert evidence.caveats[0].endswith(": 3.")


def test_a_stranger_cannot_push_a_report_out_with_a_longer_copy():
    plan, identity = study(rounds=3), Identity.generate()
    true, longer = (exported(plan, full(plan)[:count], identity) for count in (4, 6))
    with pytest.raises(VerificationError, match="changed copy"):
        gather([true, signed(longer.report, Identity.generate())], [], plan, pool=False)


@pytest.mark.parametrize("other", ["judge", "study"])
def test_unlike_reports_are_pooled_only_on_request(other):
    plan = study(rounds=2)
    second = plan.replace(salt="6b" * 32) if other == "study" else plan
    judge = LEXICAL.replace(version="2") if other == "judge" else LEXICAL
    reports = [exported(plan, full(plan)), exported(second, full(second, judge=judge))]
    with pytest.raises(InputError, match="--pool"):
        gather(reports, [], None, pool=False)
    pooled = compare(gather(reports, [], None, pool=True))
    assert "Unlike rounds were pooled" in pooled.caveats[0]
    assert pooled.verdict == ("confounded" if other == "study" else "prompt")


@pytest.fixture(scope="module")
def report():
    return exported(study(rounds=2), full(study(rounds=2)))


def test_a_report_opens_however_its_json_is_laid_out(report):
    again = json.dumps(json.loads(to_text(report)), sort_keys=True)
    assert opened(again, "r.json") == report


@pytest.mark.parametrize(
    ("old", "new", "error"),
    [
        ('"kept": 91', '"kept": 92', VerificationError),
        ('"kept": 91', '"kept": 1, "kept": 91', InputError),
        ('"kept": 91', '"kept": NaN', InputError),
        ('"kept": 91', f'"kept": {"9" * 5000}', InputError),
        ('"kept": 91', f'"kept": {"[" * 100_000}', InputError),
        ('"kept": 91', '"<script>": 91', InputError),
        ('"replicate": 2', '"replicate": 1', InputError),
        ('"prompt-2"', '"prompt-3"', InputError),
        ("sieve.export/1", "sieve.export/2", InputError),
    ],
    ids=range(9),
)
def test_a_changed_report_is_refused(old, new, error, report):
    with pytest.raises(error, match=r"r\.json"):
        opened(to_text(report).replace(old, new), "r.json")


VALUES = (
    st.sampled_from([None, 0, 1, -1, 10**9, 0.5, 1e300, "", "failed", [], {}, True]) | st.text()
)


@given(st.data())
def test_whatever_a_stranger_signs_is_compared_or_refused(report, data):
    table = report.report.model_dump(mode="json")
    holder = table
    while True:
        key = data.draw(
            st.sampled_from(list(holder) if isinstance(holder, dict) else range(len(holder)))
        )
        if not (isinstance(holder[key], dict | list) and holder[key]):
            break
        holder = holder[key]
    holder[key] = data.draw(VALUES)
    try:
        theirs = signed(Report.from_bytes(json.dumps(table).encode()), Identity.generate())
        comparison = compare(gather([opened(to_text(theirs), "r")], [], None, pool=True))
    except SieveError:
        return
    assert "<script" not in pages.html(comparison)


def test_disclosed_text_stays_text(report):
    hostile = "</dd><script>alert(1)</script>[x](https://example.invalid)\x1b[2J"
    disclosed = Disclosed(prompts={"prompt-1": hostile})
    theirs = signed(report.report.replace(disclosed=disclosed), Identity.generate())
    comparison = compare(gather([theirs], [], None, pool=False))
    assert "&lt;script&gt;" in pages.html(comparison)
    assert "<script" not in pages.html(comparison)
    assert r"\<script\>" in pages.markdown(comparison)
    assert "\x1b" not in pages.html(comparison) + pages.markdown(comparison)
