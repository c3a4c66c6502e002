"""Fit the tone model on `tones.toml`, print its cross-validated accuracy, and write it.

python benchmarks/signatures/fit_tone.py projector.jsonl

Agents write in abstractions that a small model takes for weight, so stretches of a real memory
in which no word class finds any are added as plain.
"""

import argparse
import json
import random
import re
import tomllib
from pathlib import Path

from sklearn.linear_model import LogisticRegression
from sklearn.metrics import classification_report
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from sieve.judging import extras
from sieve.judging.extras.sentence import Sentence
from sieve.judging.local.embedder import Embedder
from sieve.judging.local.models import EMBEDDING
from sieve.memory.versions import read_step

VERSIONS = (5, 25, 45, 65, 88, 93, 103)
STRETCHES = 500
WEIGHT = ("pathos.feeling", "pathos.mood", "pathos.stakes", "pathos.standing", "pathos.degree")


def plain_stretches(memory: Path) -> list[str]:
    """Return the ends of clauses, three to six words long, drawn from some versions."""
    draw = random.Random(0)
    claims = [claim for version in VERSIONS for claim in read_step(memory, version).after.claims]
    stretches = {
        sentence.quote(clause[-draw.randint(3, 6) :])
        for sentence in (Sentence(claim.text) for claim in claims)
        if not sentence.has(*WEIGHT, "addressee.second_person", "certainty.guess")
        for clause in sentence.clauses
        if len(clause) > 2
    }
    return draw.sample(sorted(stretches), STRETCHES)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("memory", type=Path)
    memory = parser.parse_args().memory
    written = tomllib.loads(Path(__file__).with_name("tones.toml").read_text(encoding="utf-8"))
    rows = [
        (phrase.strip(), tone)
        for tone, phrases in written.items()
        for phrase in re.split(r"[|\n]", phrases.strip())
    ]
    rows += [(stretch, "plain") for stretch in plain_stretches(memory)]
    phrases, tones = zip(*rows, strict=True)
    vectors = Embedder().embed(phrases)
    model = LogisticRegression(C=10, max_iter=1000)
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    print(classification_report(tones, cross_val_predict(model, vectors, tones, cv=folds)))
    model.fit(vectors, tones)
    fitted = {
        "embedding": f"{EMBEDDING.name}@{EMBEDDING.revision}",
        "tones": model.classes_.tolist(),
        "biases": model.intercept_.astype(float).round(3).tolist(),
        "weights": model.coef_.astype(float).round(3).tolist(),
    }
    Path(extras.__file__).with_name("tone.json").write_text(json.dumps(fitted) + "\n")


if __name__ == "__main__":
    main()
