"""Fit the local judge's weights, and measure it on documents that each fit has not seen.

    python benchmarks/judge_fit.py CLAIMS_FOLDER [--write]

The folder holds JSONL files of id, claim, text and label, among them `rewrites.jsonl`.
"""

import argparse
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from judge_data import LABELS, read_sets
from sklearn.linear_model import LogisticRegression

from sieve.audit.items import ItemRow, measure, to_items
from sieve.judging.lexical import LexicalJudge
from sieve.judging.local.evidence import Library, gather
from sieve.judging.local.judge import (
    WEIGHTS_FILE,
    Logistic,
    Weights,
    decide,
    feature,
    is_remote,
    needs_entailment,
    read,
)
from sieve.records.judging import Verdict
from sieve.text.search import PerText

FOLDS = 7
MOST_ROWS = 400
NEARNESS = "overlap unmatched crowd overlap*crowd flipped*aligned new_value precision"
FEATURES = {
    "present_by_gist": f"{NEARNESS} gist gist*crowd",
    "present": f"{NEARNESS} gist entailed entailed*crowd entailed*names denied*aligned",
    "contradicted": "denied_alone denied cosine recall crowd flipped flipped*aligned",
    "partial": "core gist aligned aligned_back precision unmatched crowd",
}
# How much each set counts. Real rewrites are what Sieve is for; the project's own sets are easy.
PRESENT_WORTH = {"rewrites": 4, "bullets": 0.6, "notes": 0.5, "news": 0.7, "edits": 0.4}
# Captions and one-line facts call things contradictions that a memory could hold side by side.
CONTRADICTED_WORTH = {"cad_nli": 0.1, "feversym": 0.1, "haystack": 0.4, "news": 0.4}


@dataclass(frozen=True)
class Example:
    """A labelled claim, with every measure that the judge could ask for."""

    source: str
    document: int
    label: str
    measures: dict[str, float]


def examples_of(source: str, rows: list[ItemRow]) -> list[Example]:
    """Measure a set's claims, asking the large model about all that are not remote."""
    library, documents = PerText(Library), {}
    found = [gather(item.claim, library(item.text)) for item in to_items(rows)]
    read(found, lambda _: True)
    return [
        Example(source, documents.setdefault(row.text, len(documents)), row.label, each.measures)
        for row, each in zip(rows, found, strict=True)
    ]


def logistic(
    name: str, examples: list[Example], wanted: str, worth: Callable[[Example], float]
) -> Logistic:
    """Fit one model, on standardised features so that the penalty treats them alike."""
    names = FEATURES[name].split()
    table = np.array([[feature(each, e.measures) for each in names] for e in examples], float)
    mean, spread = table.mean(axis=0), table.std(axis=0)
    model = LogisticRegression(C=0.5, max_iter=1000).fit(
        (table - mean) / spread, [e.label == wanted for e in examples], list(map(worth, examples))
    )
    weights = model.coef_[0] / spread
    return Logistic(
        bias=round(float(model.intercept_[0] - weights @ mean), 4),
        weights=dict(zip(names, weights.round(4).tolist(), strict=True)),
    )


def fit(examples: list[Example]) -> Weights:
    """Fit all four models. For `present`, each side of each set counts alike."""
    sizes = Counter((e.source, e.label == "present") for e in examples if is_binary(e))
    near = [e for e in examples if not is_remote(e.measures)]
    binary = list(filter(is_binary, near))
    denied = [e for e in near if "denied_alone" in e.measures]
    with_partials = {e.source for e in examples if e.label == "partial"}
    lacking = [e for e in near if e.source in with_partials and e.label in ("partial", "absent")]

    def balanced(e: Example) -> float:
        return 100 * PRESENT_WORTH.get(e.source, 1) / sizes[e.source, e.label == "present"]

    return Weights(
        present_by_gist=logistic("present_by_gist", binary, "present", balanced),
        present=logistic("present", binary, "present", balanced),
        contradicted=logistic(
            "contradicted",
            denied,
            "contradicted",
            lambda e: 3 * CONTRADICTED_WORTH.get(e.source, 1),
        ),
        partial=logistic("partial", lacking, "partial", lambda _: 1),
    )


def is_binary(example: Example) -> bool:
    """Whether it is plainly present or not. In real rewrites `partial` lies between the two."""
    return example.label != "partial" or example.source == "bullets"


def verdict(example: Example, weights: Weights) -> Verdict:
    """Decide as the judge would, without the measures that it would not have asked for."""
    measures = example.measures
    if not is_remote(measures) and not needs_entailment(measures, weights):
        unasked = ("entailed", "denied", "denied_alone")
        measures = {k: v for k, v in measures.items() if k not in unasked} | {"core": 0}
    support, p_present = decide(measures, weights)
    return Verdict(id="", support=support, p_present=p_present)


def cross_validated(examples: list[Example]) -> list[Verdict]:
    """Return each example's verdict from a fit that never saw its document."""
    fits = [fit([e for e in examples if e.document % FOLDS != fold]) for fold in range(FOLDS)]
    return [verdict(e, fits[e.document % FOLDS]) for e in examples]


def describe(examples: Sequence[Example], verdicts: Sequence[Verdict]) -> str:
    """Return a set's figures; the interval resamples whole documents."""
    accuracy = measure([e.label for e in examples], verdicts)
    scored = [(e, v) for e, v in zip(examples, verdicts, strict=True) if e.label != "partial"]
    truth = np.array([e.label == "present" for e, _ in scored])
    said = np.array([v.p_present for _, v in scored])
    documents = np.array([e.document for e, _ in scored])
    count, right = documents.max() + 1, (said >= 0.5) == truth
    draws = np.random.default_rng(0).multinomial(count, [1 / count] * count, 2000)[:, documents]
    sides = [draws[:, side] @ right[side] / draws[:, side].sum(axis=1) for side in (truth, ~truth)]
    low, high = np.percentile(np.mean(sides, axis=0), (2.5, 97.5))
    bins = np.minimum(said * 5, 4).astype(int)
    miscalibration = np.abs(np.bincount(bins, said - truth)).sum() / len(said)
    return (
        f"n={accuracy.items:4}  balanced {accuracy.balanced:.3f} ({low:.2f} to {high:.2f})"
        f"  unsure {accuracy.unsure:.2f}  right when sure {accuracy.right_when_sure:.3f}"
        f"  calibration error {miscalibration:.2f}"
    )


def report(sets: dict[str, list[ItemRow]], examples: list[Example]) -> None:
    """Print both judges' figures for each set, and what the local one said of each label."""
    verdicts = cross_validated(examples)
    for source, rows in sets.items():
        ours = [(e, v) for e, v in zip(examples, verdicts, strict=True) if e.source == source]
        lexical = list(LexicalJudge().judge(to_items(rows)))
        print(f"{source}\n  local    {describe(*zip(*ours, strict=True))}")
        print(f"  lexical  {describe([e for e, _ in ours], lexical)}")
        for label in LABELS:
            if said := Counter(v.support for e, v in ours if e.label == label):
                print(f"    {label:12} -> {', '.join(f'{n} {s}' for s, n in said.most_common())}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("claims", type=Path)
    parser.add_argument("--write", action="store_true", help="replace the shipped weights")
    arguments = parser.parse_args()
    sets = read_sets(arguments.claims, MOST_ROWS)
    examples = [each for source, rows in sets.items() for each in examples_of(source, rows)]
    report(sets, examples)
    if arguments.write:
        WEIGHTS_FILE.write_text(fit(examples).model_dump_json(indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
