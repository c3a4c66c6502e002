"""Floors for the local judge, on labelled memories that its weights were not fitted on."""

import importlib
from pathlib import Path

import pytest

from sieve.audit.diff import audit
from sieve.judging.judges import open_judge

pytestmark = pytest.mark.model
BENCHMARKS = Path(__file__).parents[2] / "benchmarks"
FLOORS = {
    "conversations": {"omissions found": 0.75, "omissions true": 0.55, "stale claims found": 0.4},
    "remarks": {"omissions found": 0.88, "omissions true": 0.75, "stale claims true": 0.6},
    "edits": {"findings true": 0.68, "what matters found": 0.73, "genre right": 0.75},
    "cases": {"losses": 0.92, "accretions": 0.92, "signatures right": 0.8},
}
"""Each is a few cases under what was measured, since processors round differently."""


@pytest.mark.parametrize("kind", FLOORS)
def test_no_figure_falls_below_its_floor(kind, monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS / "steps")
    corpus, score = map(importlib.import_module, ("corpus", "score"))
    steps = [
        *corpus.written_steps(BENCHMARKS / "steps" / "unseen"),
        *corpus.remark_steps(BENCHMARKS / "steps" / "unseen"),
        *corpus.case_steps(BENCHMARKS / "signatures" / "unseen.jsonl"),
    ]
    judge = open_judge("local")
    figures = score.figures((s, audit(s.consolidation, judge)) for s in steps if s.kind == kind)
    short = {name: figures[name] for name, low in FLOORS[kind].items() if figures[name][0] < low}
    assert not short
