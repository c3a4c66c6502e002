"""A small audit and a round around it, to be reported."""

import html
import io
import re
from datetime import UTC, datetime

from rich.console import Console

from sieve.records.controls import Control, ControlResult
from sieve.records.findings import Diff, Finding, NewClaim, OldClaim, Quote, Sizes, Survival
from sieve.records.judging import Extra, JudgeInfo, Label
from sieve.records.memory import Passage
from sieve.records.panels import CheckScore
from sieve.records.protocol import Hypothesis, Preregistration, Protocol, Tally
from sieve.records.rounds import Assurance, Event, HypothesisResult, RoundReport

NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)
JUDGE = JudgeInfo(name="local", version="v1", error_rate=0.18)
RULES_LAST = Hypothesis(id="rules", statement="Rules last.", measure="survival.rule", at_least=0.9)


def printed(renderable, width=400):
    """Return what a pipe would get."""
    console = Console(file=io.StringIO(), width=width, color_system=None)
    console.print(renderable)
    return console.file.getvalue()


def words_of(page):
    """Return what a reader of the page would get."""
    return html.unescape(re.sub(r"(?s)<(style|script)>.*?</\1>|<.*?>", "", page))


def old(line, text, fate, genre="rule", **fields):
    place = {"id": f"o{line}", "path": "MEMORY.md", "line": line, "context": "Orchard"}
    return OldClaim(text=text, fate=fate, genre=genre, vivid=False, **place, **fields)


def new(line, text, origin, **fields):
    place = {"id": f"n{line}", "path": "MEMORY.md", "line": line, "context": "Orchard"}
    return NewClaim(text=text, origin=origin, genre="detail", vivid=False, **place, **fields)


def quote(claim):
    side = "before" if isinstance(claim, OldClaim) else "after"
    return Quote(side=side, id=claim.id, text=claim.text, path=claim.path, line=claim.line)


def loss(claim, title="A rule is gone.", harm=0.8):
    return Finding(group="loss", kind="lost", title=title, harm=harm, before=quote(claim))


def sample_diff(lost="Never spray while the hives are open.", **changes):
    before = (
        old(1, lost, "lost"),
        old(2, "Prune the pears in February.", "kept", counterpart="n1"),
        old(3, "The well pump failed once.", "reworded", "narrative", counterpart="n2"),
        old(4, "Ines wants a second cold store.", "unsure", "attribution"),
    )
    weight = {"signatures": ("pathos",), "flags": (Extra(words="catastrophically", kind="pathos"),)}
    after = (
        new(1, "Prune the pears in February.", "carried", counterpart="o2"),
        new(2, "The well pump failed catastrophically.", "accreted", counterpart="o3", **weight),
    )
    pathos = Finding(
        group="accretion",
        kind="pathos",
        title="A claim gained weight.",
        harm=0.5,
        before=quote(before[2]),
        after=quote(after[1]),
        words=("catastrophically",),
    )
    fates = {"lost": 1, "kept": 1, "reworded": 1, "unsure": 1}
    return Diff(
        title="MEMORY.md, version 7",
        before=before,
        after=after,
        findings=(loss(before[0]), pathos),
        survival=Survival(fates=fates, rate=2 / 3, worst=0.5, best=0.75),
        mesh={
            "rule": Survival(fates={"lost": 1, "kept": 1}, rate=0.5, worst=0.5, best=0.5),
            "narrative": Survival(fates={"reworded": 1}, rate=1, worst=1, best=1),
            "attribution": Survival(fates={"unsure": 1}, worst=0, best=1),
        },
        origins={"carried": 1, "accreted": 1},
        sizes=Sizes(before=1200, after=70),
        judge=JUDGE,
        caveats=("There was no source.",),
    ).replace(**changes)


def open_round(**changes):
    plan = Preregistration(
        round="scout-4",
        being="scout",
        number=4,
        household="a" * 64,
        adjudicator="b" * 64,
        self_witnessed=True,
        time=NOON,
        commitment="c" * 64,
        judges=(JUDGE,),
        protocol_name="default",
        blobs={"memory": "d" * 64},
        series="s",
    )
    return RoundReport(
        round="scout-4",
        being="scout",
        status="registered",
        preregistration=plan,
        preregistration_digest="e" * 64,
        protocol=Protocol(name="default", hypotheses=(RULES_LAST,)),
        assurance=Assurance(
            self_witnessed=True, time="adjudicator", probes="none", shared_weights="no"
        ),
        statement=("The keeper controls the adjudicator.",),
        timeline=(Event(step="register", time=NOON, witness="adjudicator"),),
        earlier_rounds=Tally(total=3, failed=1, abandoned=1),
    ).replace(**changes)


def scored_round(diff=None, **changes):
    audit = {name: value for name, value in diff or sample_diff() if name in open_round().__dict__}
    held = Control(
        id="c1",
        kind="held",
        passage=Passage(text="Prune the pears in February."),
        side="before",
        stratum=Label(genre="rule", vivid=False),
        inclusion=0.5,
    )
    refuted = HypothesisResult(
        hypothesis=RULES_LAST,
        outcome="refuted",
        value=0.5,
        low=0.4,
        high=0.6,
        explanation="Half of the rules survived.",
    )
    results = {
        "schema_": "sieve.round/1",
        "exploratory": False,
        "status": "scored",
        "controls": (ControlResult(control=held, outcome="kept"),),
        "checks": (CheckScore(judge="local", right=3, total=4),),
        "hypotheses": (refuted,),
    }
    return open_round(**audit | results | changes)
