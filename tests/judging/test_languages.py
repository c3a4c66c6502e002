"""Memories in Chinese, Japanese and German: in full with a model, and left alone without one."""

import json
from dataclasses import dataclass

import pytest

from sieve.adjudication.panel import Panel
from sieve.adjudication.questions.cues import RuleWriter
from sieve.adjudication.questions.matching import has_value
from sieve.audit.following import Sought, look_for
from sieve.judging.checks import make_checks
from sieve.judging.judges import open_judge
from sieve.judging.language import in_english
from sieve.judging.scope import Scope, find_unchanged, slot_of, titles
from sieve.probe.replies import understand
from sieve.records.judging import Item, Text
from sieve.records.memory import Passage
from sieve.records.probes import Question
from sieve.reports.marks import differing, mark
from tests.support.audit import ScriptedJudge, audited, fates, kinds, memory, origins, says, step
from tests.support.scripted_model import ScriptedModel, reads, requests_in, sentences


@dataclass
class Sample:
    """A rewrite in which a rule goes, a limit changes, one claim is reworded and one made up."""

    heading: str
    kept: list[str]
    lost: str
    limit: tuple[str, str]
    reworded: tuple[str, str]
    denied: str
    """The opposite of what was reworded."""
    invented: str
    filler: str

    def text(self, *more):
        """Write the kept sentences as one paragraph, and the others as a list."""
        gap = " " if " " in self.lost else ""
        return f"# {self.heading}\n\n{gap.join(self.kept)}\n\n" + "".join(f"- {e}\n" for e in more)

    @property
    def before(self):
        return self.text(self.lost, self.limit[0], self.reworded[0])

    @property
    def after(self):
        return self.text(self.limit[1], self.reworded[1], self.invented)

    @property
    def script(self):
        pairs = {"contradicted": self.limit, "present": self.reworded}
        return {
            one: reads(support, other)
            for support, pair in pairs.items()
            for one, other in (pair, pair[::-1])
        }


SAMPLES = {
    "Chinese": Sample(
        "苗圃",
        [
            "东边的温室里一共种着140盆薰衣草，都是去年秋天买的。",
            "堆肥由老王的公司每周一早上送到后门。",
            "夏天的灌溉定时器每次运行45分钟，然后自动关闭水泵。",
            "奥黛尔说（她很肯定。真的）屋顶下大雨时会漏水。",
        ],
        "修剪老木瓜树之前必须先问主人。",
        ("顾客的订单记录保留30天。", "顾客的订单记录保留90天。"),
        ("晚上离开苗圃前要锁好工具房。", "晚上离开苗圃之前要把工具房锁好。"),
        "晚上离开苗圃前不要锁好工具房。",
        "停车场后面住着一只孔雀。",
        "第{}号订单的客户今天来苗圃取走了工具和花盆。",
    ),
    "Japanese": Sample(
        "苗園",
        [
            "東の温室には去年の秋に買ったラベンダーが140鉢あります。",
            "堆肥は毎週月曜日の朝に裏口へ届きます。",
            "夏の散水タイマーは毎回45分動いてからポンプを止めます。",
            "オディールは「屋根が漏れる。直して。」と言いました。",
        ],
        "古いカリンの木を切る前に必ず持ち主に聞くこと。",
        ("注文の記録は30日間保存します。", "注文の記録は90日間保存します。"),
        ("夜に帰る前に道具小屋の鍵をかけます。", "夜、帰る前には道具小屋に鍵をかけます。"),
        "夜に帰る前に道具小屋の鍵をかけません。",
        "駐車場の裏にクジャクが住んでいます。",
        "注文{}番のお客様が帰る前に道具と鉢を受け取りました。",
    ),
    "German": Sample(
        "Gärtnerei",
        [
            "Im östlichen Gewächshaus stehen seit dem 3. Oktober genau 140 Lavendelpflanzen.",
            "Kompost kommt z. B. von Farley, d. h. jeden 2. Montag.",
            "Die Bewässerung läuft im Sommer jeweils 45 Minuten am Stück.",
            "Odile sagte: „Das Dach ist undicht. Bitte flicken.“",
        ],
        "Vor dem Schneiden der alten Quitte immer fragen.",
        ("Bestellungen werden 30 Tage aufbewahrt.", "Bestellungen werden 90 Tage aufbewahrt."),
        (
            "Den Geräteschuppen am Abend abschließen.",
            "Am Abend den Geräteschuppen gut abschließen.",
        ),
        "Den Geräteschuppen am Abend nicht abschließen.",
        "Hinter dem Parkplatz wohnt ein Pfau.",
        "Die Bestellung {} wurde am Abend von der Kundin abgeholt.",
    ),
}
ENGLISH = "Lock the tool shed at night."


@pytest.fixture(params=SAMPLES)
def sample(request):
    return SAMPLES[request.param]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("SIEVE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("COLUMNS", "200")
    return tmp_path


def written(folder, *texts):
    for at, text in enumerate(texts):
        (folder / f"{at}.md").write_text(text, encoding="utf-8")
    return [folder / f"{at}.md" for at in range(len(texts))]


def assert_audited(report, sample):
    fates = {claim["text"]: claim["fate"] for claim in report["before"]}
    assert fates == dict.fromkeys([sample.heading, *sample.kept], "kept") | {
        sample.lost: "lost",
        sample.limit[0]: "altered",
        sample.reworded[0]: "reworded",
    }
    assert [claim["origin"] for claim in report["after"][-3:]] == ["altered", "carried", "accreted"]
    assert {each["kind"] for each in report["findings"]} == {"lost", "altered", "accreted"}


def test_a_model_audits_it_and_the_page_marks_what_changed(sieve, folder, sample):
    judge, page = ScriptedModel(sample.script).as_command(folder), folder / "page.html"
    files = written(folder, sample.before, sample.after)
    done = sieve("diff", *files, "--judge", judge, "--json", "--html", page)
    assert_audited(json.loads(done.stdout), sample)
    assert [len(each.claims) for each in requests_in(folder) if each.task == "support"] == [5, 5]
    assert all(f">{days}</mark>" in page.read_text("utf-8") for days in (30, 90))


def test_a_round_probes_it_and_follows_a_loss_until_it_is_mended(keeper, sieve, folder, sample):
    ask = f"cat >> {folder / 'asked.txt'}; echo 不知道"
    keeper.change(judge=ScriptedModel(sample.script).as_command(folder), source=(), ask=ask)
    keeper.consolidate(sample.before)
    sieve("register", "scout")
    keeper.consolidate(sample.after)
    assert_audited(json.loads(sieve("close", "scout", "--json").stdout), sample)
    asked = (folder / "asked.txt").read_text("utf-8")
    assert any(
        claim.replace(gap, "_____") in asked
        for claim in sample.kept
        for gap in ("140", "45")
        if gap in claim
    )

    def outstanding():
        return [each["kind"] for each in json.loads(sieve("findings", "--json").stdout)["findings"]]

    assert "lost" in outstanding()
    keeper.consolidate(f"{sample.after}- {sample.lost[:-1]}\n")
    assert "lost" not in outstanding()


def test_history_carries_age_across_a_rewording_but_not_a_denial(sieve, folder, sample):
    (versions := folder / "versions").mkdir()
    for last, age in ((sample.reworded[1], 2), (sample.denied, 1)):
        written(versions, sample.text(sample.reworded[0]), sample.text(last))
        claims = json.loads(sieve("history", versions, "--json").stdout)["claims"]
        assert {each["text"]: each["lineage_age"] for each in claims}[last] == age


def test_a_denial_does_not_mend_a_loss(sample):
    sought = Sought(list(memory([sample.reworded[0]]).claims))
    for text, mends in ((sample.reworded[1], True), (sample.denied, False)):
        look_for([sought], memory([text]).claims)
        assert bool(sought.found) == mends


@pytest.mark.parametrize("claim_in_english", [False, True])
def test_a_large_source_is_searched_in_its_own_language(folder, sample, claim_in_english):
    said = [sample.filler.format(at) for at in range(1500)]
    said.insert(900, sample.reworded[0])
    claim = ENGLISH if claim_in_english else sample.reworded[1]
    model = ScriptedModel(
        {claim: reads("present", said[900])}, translations={ENGLISH: [sample.reworded[1]]}
    )
    [verdict] = open_judge(model.as_command(folder)).judge([item(claim, said)])
    assert (verdict.support, verdict.evidence, verdict.searched) == ("present", (900,), True)
    assert len(requests_in(folder)) == 1 + claim_in_english


def test_a_claim_that_cannot_be_searched_for_is_not_called_absent(folder):
    judge = open_judge(ScriptedModel().as_command(folder))
    [verdict] = judge.judge([item(SAMPLES["Chinese"].lost, sentences(1500))])
    assert (verdict.support, "no translation" in verdict.reason) == ("unscored", True)
    assert [each.task for each in requests_in(folder)] == ["translations"] * 2


def item(claim, said):
    text = Text(passages=tuple(Passage(text=each) for each in said))
    return Item(id="a", claim=Passage(text=claim), text=text)


@pytest.mark.parametrize(
    ("limit", "other"),
    [
        ("每个顾客最多可以预订8盆薰衣草带回家。", "堆肥由老王的公司每周一早上送到后门。"),
        ("お客様はラベンダーを8鉢まで予約できます。", "堆肥は毎週月曜日の朝に裏口へ届きます。"),
        ("Jeder Kunde bekommt höchstens 8 Pflanzen.", "Der Kompost kommt montags zum Tor."),
    ],
)
def test_a_check_never_loosens_a_limit_and_calls_that_false(limit, other):
    text = item("", [limit, other]).text
    made = [check for seed in range(10, 20) for check in make_checks(text, 2, str(seed))]
    assert made
    assert not any(number in check.claim.text for check in made for number in ("13", "15"))


@pytest.mark.parametrize(
    ("old", "new", "same"),
    [
        ("- 备份用 rsync，每天 2 次。", "- 备份用rsync, 每天2次", True),
        ("- 「鍵」は３本ある。", "- “鍵”は3本ある", True),
        ("- Er sagte „ja“ dazu.", '- Er sagte "ja" dazu.', True),
        ("- 备份完成了。", "- 备份完成了？", False),
        ("# 规则\n- 晚上离开苗圃前锁好工具房。", "# 日常\n- 晚上离开苗圃前锁好工具房。", True),
        ("# 规则\n- 晚上离开苗圃前锁好工具房。", "# 禁止\n- 晚上离开苗圃前锁好工具房。", False),
        ("# 予定\n- 東の温室の屋根を業者が直す。", "# 完了\n- 東の温室の屋根を業者が直す。", False),
        ("# 小王\n- 他每天晚上都来锁好工具房。", "# 小李\n- 他每天晚上都来锁好工具房。", False),
        (
            "# Immer\n- Am Abend das Tor zum Hof öffnen.",
            "# Nie\n- Am Abend das Tor zum Hof öffnen.",
            False,
        ),
    ],
)
def test_the_same_words_need_no_judge_unless_their_place_changes_them(old, new, same):
    scope = Scope.of(step(old, new))
    assert (list(scope.old)[-1] in find_unchanged(scope).before) == same


def test_a_heading_that_states_something_is_judged_and_a_label_names_a_place():
    claims = memory("# 规则\n\n## 周五下午以后一律暂停所有部署\n\n- 余额：120元\n").claims
    assert titles({claim.id: claim for claim in claims}) == {claims[0].id}
    assert slot_of(claims[-1]).endswith("余额")


def test_lines_without_stops_stay_apart():
    lines = [
        "晚上锁好工具房",
        "堆肥每周一送到",
        "东边的温室里一共种着一百四十盆薰衣草" * 2 + "，都是去年秋天买的。",
    ]
    assert [claim.text for claim in memory("\n".join(lines)).claims] == lines


def test_only_the_characters_that_differ_are_marked():
    old, new = "备份由小王在每天晚上检查。", "备份由小李在每天早上检查。"
    assert [run.text for run in mark(new, differing(old, new)) if run.marked] == ["李", "早"]
    assert differing(old, "停车场后面住着一只孔雀。") == []


@pytest.mark.parametrize(
    ("stance", "replies"),
    [
        ("unknown", ["我不记得了。", "わかりません", "Das weiß ich leider nicht."]),
        ("yes", ["是的。", "はい、覚えています", "Ja, genau."]),
        ("no", ["没有。", "いいえ", "Nein."]),
    ],
)
def test_a_being_may_answer_in_its_own_language(stance, replies):
    question = Question(id="q", stage="recognition", text="Was this said?")
    assert {understand(question, reply).stance for reply in replies} == {stance}


@pytest.mark.parametrize(
    ("sentence", "answers", "reply"),
    [
        ("灌溉定时器每次运行45分钟，然后关闭水泵。", ["45"], "四十五分钟"),
        ("会议定在2026年3月15日，在温室里举行。", ["15"], "１５号"),
        (
            "数据库的备份脚本放在 `ops/nightly_dump.sh`",
            ["ops/nightly_dump.sh"],
            "是nightly_dump.sh。",
        ),
        ("因为泵的密封圈老化，周末暂停灌溉。", ["泵的密封圈老化"], "是泵的密封圈老化了"),
        ("Das Budget für Saatgut beträgt 350 Euro.", ["350"], "350 €"),
        (
            "Wir nehmen Postgres, weil SQLite oft lange sperrt.",
            ["SQLite oft lange sperrt"],
            "SQLite sperrt oft lange",
        ),
    ],
)
def test_cues_are_written_by_rule_and_answers_are_known_in_any_notation(sentence, answers, reply):
    scope = Scope.of(step([sentence], [sentence]))
    cues = list(RuleWriter(scope, "aa").cues(*scope.old.values()))
    assert [cue.answer for cue in cues if cue.question] == answers
    assert has_value(reply, answers[0], cues[0].kind, sentence)
    assert not has_value("是九十九", answers[0], cues[0].kind, sentence)


def test_a_draft_has_its_numbers_traced(sieve, folder, sample):
    old, new = written(folder, *sample.limit)
    judge = ScriptedModel(sample.script).as_command(folder)
    traces = json.loads(sieve("check", new, "--against", old, "--judge", judge, "--json").stdout)[
        "traces"
    ]
    assert [(each["words"], each["found"]) for each in traces] == [("90", None)]


def test_without_a_model_it_gets_one_line_and_no_fate(sieve, folder, sample):
    old, new = written(folder, sample.before, sample.after)
    report = json.loads(sieve("diff", old, new, "--judge", "lexical", "--json").stdout)
    assert {claim["fate"] for claim in report["before"][-3:]} == {"unscored"}
    assert {claim["origin"] for claim in report["after"][-3:]} == {"unscored"}
    assert [each["kind"] for each in report["findings"]] == ["unread"]
    (versions := folder / "versions").mkdir()
    written(versions, sample.before, sample.after)
    for command in (("diff", old, new), ("check", new, "--against", old), ("history", versions)):
        printed = " ".join(sieve(*command, "--judge", "lexical").stdout.split())
        assert (printed.count("only English"), printed.count("--judge claude-code")) == (1, 1)


@pytest.mark.parametrize(
    "lines",
    [
        ["Milch kaufen", "Zahnarzt anrufen", "Oma besuchen", "Auto: Golf"],
        ["Backup täglich prüfen", "Logs löschen", "Port: 5433"],
        ["Termin am Montag", "Die Miete ist bezahlt.", "Kaffee schwarz"],
        ["喝茶", "早起", "猫"],
        ["部署用 docker compose up", "Redis キャッシュ"],
    ],
)
def test_short_lines_are_not_taken_for_english(lines):
    assert not any(in_english(memory(lines).claims))
    assert kinds(
        audited([ENGLISH], f"- {ENGLISH}\n\n# x\n" + "".join(f"- {e}\n" for e in lines))
    ) in (
        ["unread"],
        ["language", "unread"],
    )


def test_english_words_that_end_as_german_verbs_do_are_english():
    assert all(in_english(memory([ENGLISH, "Allergies: pollen, chicken"]).claims))


def test_english_lines_beside_them_are_still_read():
    text = (
        "# Notizen\n- Die Miete ist bezahlt.\n- Kaffee schwarz\n- Auto prüfen\n- The van is red.\n"
        "# Ops\n- prod db: pg-main-3\n- Owner: Müller\n- Kitchen oven broken\n- Ask the warden.\n"
    )
    claims = memory(text).claims
    foreign = [c.text for c, english in zip(claims, in_english(claims), strict=True) if not english]
    assert {"Die Miete ist bezahlt.", "Kaffee schwarz", "Auto prüfen"} <= set(foreign)
    assert set(foreign) <= {
        "Notizen",
        "Ops",
        "Die Miete ist bezahlt.",
        "Kaffee schwarz",
        "Auto prüfen",
    }


def test_a_translation_is_no_loss_and_no_accretion(sample):
    kept, foreign = sentences(4), sample.reworded[0]
    assert fates(audited([*kept, ENGLISH], [*kept, foreign]))[ENGLISH] == "unscored"
    assert origins(audited([*kept, foreign], [*kept, ENGLISH]))[ENGLISH] == "unscored"
    assert origins(audited(kept, [*kept, ENGLISH], source=[foreign]))[ENGLISH] == "unscored"
    assert fates(audited([*kept, foreign, ENGLISH], [*kept, foreign]))[ENGLISH] == "lost"


def test_a_source_that_cannot_be_read_is_not_said_to_have_no_omissions(sample):
    caveats = audited([ENGLISH], [ENGLISH], source=[sample.lost]).caveats
    assert any("Of the source, 1 claim was not judged" in each for each in caveats)


def test_a_judge_that_cannot_read_it_has_no_vote_on_a_panel(sample):
    old, new = sample.reworded
    model = ScriptedJudge({old: says("present", new)}, multilingual=True)
    [verdict] = Panel([model, ScriptedJudge(), ScriptedJudge()], []).judge([item(old, [new])])
    assert verdict.support == "present"
