"""Fit every model in `sieve/judging/weights/`, and measure them on agents they never saw.

    python benchmarks/steps/fit.py REPOSITORIES CLAIMS WORK

REPOSITORIES is the folder that `corpus.py` fills. CLAIMS holds the public sets that
`docs/accuracy.md` credits, as JSON Lines. WORK keeps the measures between runs; empty it after a
change to `sieve/judging/local/`.

Each model is fitted once for each of five folds, without that fold's agents, and once on all. Later
models learn from what earlier ones said of agents that they had not seen, and so do the figures.
"""

import pickle
import sys
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from claim_sets import read_sets
from corpus import (
    HERE,
    Step,
    case_steps,
    graded_files,
    real_steps,
    remark_steps,
    without_lookalikes,
    written_steps,
)
from score import figures, stale_claims
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from sieve.audit.items import to_items
from sieve.judging import fitted, labels, weighing
from sieve.judging.description import WORD_MODELS, Describer
from sieve.judging.examine import examine, with_readings
from sieve.judging.lexical import LexicalJudge
from sieve.judging.local import judge as local
from sieve.judging.local.evidence import copy_of
from sieve.judging.omissions import oversight_rows
from sieve.judging.scope import Scope
from sieve.records.examination import Examination
from sieve.records.judging import Item, Text, Verdict
from sieve.records.words import GENRES
from sieve.scoring.audit import score
from sieve.text.search import index_of
from sieve.text.terms import keys

FOLDS = 5
SHIPPED = fitted.WEIGHTS
SUPPORTS = {"kept": "present", "ok": "present", "taken": "present", "part": "partial"}
SUPPORTS |= {"altered": "contradicted", "lost": "absent", "new": "absent", "omitted": "absent"}
GRADES = (0, 0.25, 0.85), (0, 0.2, 0.7, 1)
"""The chance that a sentence matters, by its grade on the short scale and on the long."""
CROWD = 20
WORTH = {"edited": 0.6, "cases": 0.5}
"""How much an example of each kind of step counts; written ones count 1."""
SET_WORTH = {"rewrites": 4, "wice": 2.5, "edits": 0.4, "bullets": 0.6, "notes": 0.3, "news": 0.7}
MATTERS_TO_EITHER = 2
"""Readers agree on half of what matters, so about twice as much matters to one of two."""
TRUE = {"present": -1, "partial": 1, "absent": 1, "contradicted": 1, "partner contradicted": 1}
TRUE |= {"recall_together": -1, "values_gone": 1, "names_gone": 1, "code_gone": 1}
TRUE |= {"values_replaced": 1, "code_replaced": 1, "identifier_respelt": 1, "words_matter": 1}
RISING = {"old": TRUE, "new": TRUE, "flag": {}}
RISING |= {"moved": {"running": 1, "partner_running": 1, "orders": -1, "binds": -1}}
"""The models that are trees. The others have too few real examples, and do better as lines."""
AS_WHOLES = ("whole", "rival", "mutual", "passage_", "same_place", "unchanged_share")
LEAST_AGENTS = 3
"""A word is a feature only if so many agents use it, which also keeps names out of the weights."""


class Example(NamedTuple):
    """One row to learn from."""

    agent: str
    features: Mapping[str, float]
    label: str
    weight: float = 1


def fold_of(agent: str) -> int:
    """Return the fold in which an agent is held out."""
    return zlib.crc32(agent.encode()) % FOLDS


def use(folder: Path) -> None:
    """Have Sieve read its models from a folder."""
    fitted.WEIGHTS = folder
    fitted.model.cache_clear()
    labels.traits_of.cache_clear()


def by_fold(work: Path, steps: Sequence[Step]) -> Iterator[Step]:
    """Yield the steps, each while Sieve uses the models that have not seen its agent."""
    for fold in range(FOLDS):
        use(work / str(fold))
        yield from (step for step in steps if fold_of(step.agent) == fold)


def fit(work: Path, name: str, examples: Sequence[Example], train: Callable) -> None:
    """Write one model for each fold, and the one that ships."""
    for fold, folder in (*((n, work / str(n)) for n in range(FOLDS)), (None, SHIPPED)):
        folder.mkdir(parents=True, exist_ok=True)
        model = train([each for each in examples if fold_of(each.agent) != fold])
        (folder / f"{name}.json").write_text(model.model_dump_json() + "\n", encoding="utf-8")
    print(f"{name}: {dict(Counter(each.label for each in examples))}", flush=True)


def over_words(strength: float) -> Callable[[Sequence[Example]], fitted.Linear]:
    """Return a trainer of logistic regressions on sparse features. It drops the slightest."""

    def train(examples: Sequence[Example]) -> fitted.Linear:
        users = Counter(
            name for _, name in {(e.agent, name) for e in examples for name in e.features}
        )
        rows = [{n: v for n, v in e.features.items() if users[n] >= LEAST_AGENTS} for e in examples]
        vectorizer, (_, _, wanted, weights) = DictVectorizer(), zip(*examples, strict=True)
        model = LogisticRegression(C=strength, max_iter=200, tol=1e-3)
        model.fit(vectorizer.fit_transform(rows), wanted, weights)
        inputs, bias = _per_class(model.coef_.T), _per_class(model.intercept_)
        pairs = zip(vectorizer.feature_names_, inputs.round(2).tolist(), strict=True)
        return fitted.Linear(
            classes=model.classes_.tolist(),
            weights={name: row for name, row in pairs if max(map(abs, row)) >= 0.08},
            bias=bias.round(3).tolist(),
        )

    return train


def along_a_line(examples: Sequence[Example]) -> fitted.Linear:
    """Train a logistic regression on measures, each of which is held back by its own spread."""
    _, rows, wanted, weights = zip(*examples, strict=True)
    vectorizer = DictVectorizer(sparse=False)
    table = vectorizer.fit_transform([{n: float(v) for n, v in row.items()} for row in rows])
    mean, spread = table.mean(axis=0), table.std(axis=0) + 0.05
    model = LogisticRegression(C=0.04, max_iter=300).fit((table - mean) / spread, wanted, weights)
    inputs = model.coef_ / spread
    rounded = _per_class(inputs.T).round(3).tolist()
    return fitted.Linear(
        classes=model.classes_.tolist(),
        weights=dict(zip(vectorizer.feature_names_, rounded, strict=True)),
        bias=_per_class(model.intercept_ - inputs @ mean).round(3).tolist(),
    )


def over_measures(rounds: int, rising: Mapping[str, int] | None = None) -> Callable:
    """Return a trainer of boosted trees. With some features `yes` can only rise (1) or fall."""

    def train(examples: Sequence[Example]) -> fitted.Trees:
        _, rows, wanted, weights = zip(*examples, strict=True)
        vectorizer = DictVectorizer(sparse=False)
        table = vectorizer.fit_transform([{n: float(v) for n, v in row.items()} for row in rows])
        model = HistGradientBoostingClassifier(
            max_iter=rounds,
            max_depth=fitted.DEPTH,
            learning_rate=0.05,
            min_samples_leaf=min(30, len(rows) // 25),
            max_features=0.3,
            monotonic_cst=[rising.get(n, 0) for n in vectorizer.feature_names_] if rising else None,
            max_bins=32,
            l2_regularization=2,
            early_stopping=False,
            random_state=0,
        ).fit(table, wanted, sample_weight=weights)
        # scikit-learn offers its trees only under private names.
        trees = [_in_full(tree.nodes) for each in model._predictors for tree in each]
        splits, thresholds, leaves = zip(*trees, strict=True)
        speakers = range(len(model.classes_))[-len(model._predictors[0]) :]
        return fitted.Trees(
            classes=model.classes_.tolist(),
            bias=_per_class(model._baseline_prediction[0]).round(3).tolist(),
            features=vectorizer.feature_names_,
            splits=splits,
            thresholds=thresholds,
            leaves=leaves,
            votes=[*speakers] * rounds,
        )

    return train


def _in_full(nodes: np.ndarray) -> tuple[list[int], list[float], list[float]]:
    """Lay a tree out level by level. A leaf that comes early is repeated below itself."""
    level, forks = [nodes[0]], []
    for _ in range(fitted.DEPTH):
        forks += level
        level = [n if n["is_leaf"] else nodes[n[side]] for n in level for side in ("left", "right")]
    return (
        [int(fork["feature_idx"]) for fork in forks],
        [round(float(fork["num_threshold"]), 4) for fork in forks],
        [round(float(leaf["value"]), 3) for leaf in level],
    )


def _per_class(weights: np.ndarray) -> np.ndarray:
    """With two classes, scikit-learn keeps weights for the second alone."""
    return np.concatenate([0 * weights, weights], axis=-1) if weights.shape[-1] == 1 else weights


def fit_labels(work: Path, steps: Sequence[Step]) -> None:
    """Fit what is told from a claim's own words."""
    examples: dict[str, list[Example]] = defaultdict(list)
    for step in steps:
        for side in ("before", "after", "source"):
            for claim in getattr(getattr(step.consolidation, side), "claims", ()):
                if (truth := step.truths.get((side, claim.id))) is None:
                    continue
                row = Example(step.agent, labels.features(claim), "")
                if truth.genres:
                    share = 1 / len(truth.genres)
                    examples["genre"] += [row._replace(label=g, weight=share) for g in truth.genres]
                    grade = GRADES[step.kind == "graded"][truth.importance]
                    shares = {"yes": grade, "no": 1 - grade}.items()
                    examples["importance"] += [row._replace(label=n, weight=w) for n, w in shares]
                    examples["running"].append(row._replace(label=_yes(truth.running)))
                if labels.role_of(claim) == "person" and truth.importance != 1:
                    kept = truth.label in ("taken", "omitted") or truth.importance == 2
                    examples["keep"].append(row._replace(label=_yes(kept)))
                    overturns = truth.label == "omitted" and stale_claims(step)
                    examples["overturns"].append(row._replace(label=_yes(overturns)))
    assert {each.label for each in examples["genre"]} == set(GENRES)
    strengths = {"genre": 2, "importance": 2, "running": 3, "keep": 6, "overturns": 6}
    for name, strength in strengths.items():
        fit(work, name, examples[name], over_words(strength))


class Measures:
    """The local judge, remembering its measures. A variant reuses those that its edits left."""

    info = local.LocalJudge.info

    def __init__(self, path: Path) -> None:
        self._path = path
        self._known = pickle.loads(path.read_bytes()) if path.exists() else {}
        self.step = ""

    def save(self) -> None:
        """Keep the measures for the next run."""
        self._path.write_bytes(pickle.dumps(self._known))

    def of(self, items: Sequence[Item]) -> Iterator[tuple[Item, tuple[int, ...], dict[str, float]]]:
        """Yield each item that is no plain copy, with its evidence and measures."""
        items = [item for item in items if item.text.passages and copy_of(item) is None]
        places = {id(item.text): item.text for item in items}
        places = {
            key: {hash_of(p): at for at, p in enumerate(t.passages)} for key, t in places.items()
        }
        keyed = [(self._key(item), item, places[id(item.text)]) for item in items]
        new = {
            key: item
            for key, item, place in keyed
            if key not in self._known or not place.keys() >= set(self._known[key][0])
        }
        for (key, item), found in zip(new.items(), local.measure([*new.values()]), strict=True):
            cited = [hash_of(item.text.passages[at]) for at in found.positions]
            self._known[key] = cited, found.measures
        for key, item, place in keyed:
            cited, measures = self._known[key]
            yield item, tuple(place[each] for each in cited if each in place), measures

    def judge(self, items: Sequence[Item]) -> Iterator[Verdict]:
        """Yield the verdicts that the local judge would give."""
        yield from local.LocalJudge().judge([item for item in items if copy_of(item) is not None])
        for item, evidence, measures in self.of(items):
            odds = fitted.model("paired" if item.home else "alone").predict(measures)
            yield local.decide(item, evidence, odds)

    def _key(self, item: Item) -> tuple:
        near = index_of(item.text).nearest(keys(item.claim.text), 2)
        nearest = tuple(hash_of(item.text.passages[each.position]) for each in near)
        # A variant's texts are a little longer or shorter, and those of other questions much more.
        size = len(item.text.passages) if item.home is None else None
        return self.step.partition("+")[0], hash_of(item.claim), nearest, size


def hash_of(passage: object) -> int:
    """Name a passage by its content."""
    return zlib.crc32(repr(passage).encode())


def fit_judge(work: Path, steps: Sequence[Step], claims: Path, measures: Measures) -> None:
    """Fit the judge for a claim with its own text, and for one alone."""
    paired, alone = [], []
    for step in steps:
        measures.step, items = step.name, dict(_labelled_items(step))
        worth = _worth(step, {name: name.split()[:2] for name in items})
        for item, _, row in measures.of([*items.values()]):
            example = Example(step.agent, row, item.id.split()[0], worth[item.id])
            if item.home:
                paired.append(example)
            row = {name: value for name, value in row.items() if not name.startswith(AS_WHOLES)}
            alone.append(example._replace(features=row, weight=0.15 if item.home else 0.5))
    sets = {}
    for name, rows in read_sets(claims).items():
        measures.step, wanted = name, {row.id: row for row in rows}
        sizes = Counter(row.label == "present" for row in rows)
        sets[name] = [
            Example(
                str(hash_of(wanted[item.id].text)),
                row,
                label := wanted[item.id].label,
                200 * SET_WORTH.get(name, 1) / sizes[label == "present"],
            )
            for item, _, row in measures.of(to_items(rows))
        ]
    measures.save()
    fit(work, "paired", paired, over_measures(210))
    fit(work, "alone", alone + [e for each in sets.values() for e in each], over_measures(210))
    for name, examples in sets.items():
        right: dict[bool, list[bool]] = {True: [], False: []}
        for fold in range(FOLDS):
            use(work / str(fold))
            for each in (e for e in examples if fold_of(e.agent) == fold and e.label != "partial"):
                said = fitted.model("alone").predict(each.features)["present"] >= 0.5
                right[each.label == "present"].append(said == (each.label == "present"))
        print(f"  {name}: balanced accuracy {np.mean([*map(np.mean, right.values())]):.2f}")


def _worth(step: Step, kinds: Mapping) -> dict:
    """Weigh a step's examples. Many of one kind from one real step tell little more than some."""
    sizes = Counter(map(tuple, kinds.values()))
    crowding = {kind: min(1, (CROWD / size) ** 0.7) for kind, size in sizes.items()}
    return {
        name: crowding[tuple(kind)] if step.kind == "real" else WORTH.get(step.kind, 0.8)
        for name, kind in kinds.items()
    }


def _labelled_items(step: Step) -> Iterator[tuple[str, Item]]:
    """Yield the items that have a plain answer, which is the first word of their id."""
    both = step.consolidation
    before, after, source = (
        [claim.passage() for claim in getattr(side, "claims", ())]
        for side in (both.before, both.after, both.source)
    )
    old, new, record = (Text(passages=each) for each in (before, after, before + source))
    overturned = bool(stale_claims(step))
    for side, text, home in (("before", new, old), ("after", record, new), ("source", new, None)):
        for claim in getattr(getattr(both, side), "claims", ()):
            truth = step.truths.get((side, claim.id))
            if truth and truth.label in SUPPORTS and not truth.running:
                if truth.label == "omitted" and overturned:
                    continue
                name = f"{SUPPORTS[truth.label]} {side} {claim.id}"
                fields = {"claim": claim.passage(), "text": text, "present": both.present}
                yield name, Item(id=name, home=home, **fields)


def examine_all(work: Path, steps: Sequence[Step], measures: Measures) -> dict[str, Examination]:
    """Judge every step, by models that have not seen its agent."""
    examinations = {}
    for step in by_fold(work, steps):
        measures.step = step.name
        examinations[step.name] = examine(step.consolidation, measures, readings=False)
    measures.save()
    return examinations


def fit_words(work: Path, steps: Sequence[Step], judged: Mapping[str, Examination]) -> None:
    """Fit what is told from the words in which a claim differs from its evidence."""
    for side, direction in (("before", "old"), ("after", "new")):
        examples = []
        for step in steps:
            describer = Describer(step.consolidation, judged[step.name])
            verdicts = getattr(judged[step.name], direction)
            for claim in getattr(step.consolidation, side).claims:
                if (truth := step.truths.get((side, claim.id))) and claim.id in verdicts:
                    row = describer.words(claim, verdicts[claim.id])
                    examples.append(Example(step.agent, row, _yes(truth.matters)))
        fit(work, WORD_MODELS[direction], examples, over_words(1))


def fit_weighing(work: Path, steps: Sequence[Step], judged: Mapping[str, Examination]) -> None:
    """Fit the models that read both directions, and the source, together."""
    examples: dict[str, list[Example]] = defaultdict(list)
    for step in by_fold(work, steps):
        for name, example in _weighing_examples(step, judged[step.name]):
            examples[name].append(example)
        examples["oversight"] += _oversight_examples(step, judged[step.name])
    for name, each in examples.items():
        fit(work, name, each, over_measures(190, RISING[name]) if name in RISING else along_a_line)


def _weighing_examples(step: Step, examination: Examination) -> Iterator[tuple[str, Example]]:
    worth = _worth(step, {key: (key[0], truth.label) for key, truth in step.truths.items()})
    for direction, claim, verdict, row in Describer(step.consolidation, examination).rows():
        key = {"old": "before", "new": "after"}[direction], claim.id
        truth = step.truths.get(key)
        if truth is None or truth.label not in (*SUPPORTS, "moved"):
            continue
        example = Example(step.agent, row, "", worth[key])
        for extra in verdict.extras:
            if extra.kind in weighing.SIGNATURES_OF[direction]:
                flag = weighing.flag_row(row, claim, extra), _yes(extra.kind in truth.signatures)
                yield "flag", Example(step.agent, *flag, worth[key])
        true = truth.label in ("part", "altered", "lost", "new")
        if truth.label != "moved" and not truth.running:
            yield direction, example._replace(label=_yes(true))
        if direction == "old" and verdict.support != "present":
            yield "moved", example._replace(label=_yes(truth.label == "moved"))
        name = weighing.stake_model(direction, verdict)
        # Every planted deletion matters, which says nothing of what is usually dropped.
        if true and step.kind != "cases" and (name, step.kind) != ("dropped", "edited"):
            weight = example.weight * (MATTERS_TO_EITHER if truth.matters else 1)
            yield name, example._replace(label=_yes(truth.matters), weight=weight)


def _oversight_examples(step: Step, examination: Examination) -> Iterable[Example]:
    stale = stale_claims(step)
    for claim, nearest, row in oversight_rows(Scope.of(step.consolidation), examination):
        if truth := step.truths.get(("source", claim.id)):
            label = "nothing" if truth.label != "omitted" else "omitted"
            overturns = label == "omitted" and ("after", nearest) in stale
            yield Example(step.agent, row, "stale" if overturns else label)


def report(work: Path, steps: Sequence[Step], judged: Mapping[str, Examination]) -> None:
    """Print the figures of each kind of step."""
    audits: dict[str, list] = {}
    for step in by_fold(work, [step for step in steps if step.kind != "cases"]):
        audit = score(step.consolidation, with_readings(step.consolidation, judged[step.name]))
        audits.setdefault(step.kind.replace("edited", "real"), []).append((step, audit))
        if step.kind == "real" or step.plants:
            by_words = score(step.consolidation, examine(step.consolidation, LexicalJudge()))
            audits.setdefault("real, with the lexical judge", []).append((step, by_words))
    for kind, pairs in audits.items():
        print(f"\n{kind}, {sum(step.kind != 'edited' for step, _ in pairs)} steps")
        for name, (figure, count) in figures(pairs).items():
            print(f"  {name:26} {figure:.2f} of {count}")


def _yes(holds: bool) -> str:
    return "yes" if holds else "no"


def all_steps(repositories: Path) -> list[Step]:
    """Return all the steps that are fitted on."""
    cases = (HERE.parent / "signatures" / f"{name}.jsonl" for name in ("cases", "held", "blind"))
    written = list(written_steps(HERE / "written"))
    return [
        *real_steps(repositories),
        *written,
        *without_lookalikes(written),
        *remark_steps(HERE / "written"),
        *(s for c in cases for s in case_steps(c)),
    ]


def main(repositories: Path, claims: Path, work: Path) -> None:
    """Fit the models in the order in which they depend on each other."""
    work.mkdir(exist_ok=True)
    steps, measures = all_steps(repositories), Measures(work / "measures.pickle")
    fit_labels(work, [*steps, *graded_files(repositories)])
    fit_judge(work, [step for step in steps if step.kind != "remarks"], claims, measures)
    judged = examine_all(work, steps, measures)
    fit_words(work, steps, judged)
    fit_weighing(work, steps, judged)
    report(work, steps, judged)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
