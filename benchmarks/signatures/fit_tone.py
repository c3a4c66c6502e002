"""Fit the tone model on `tones.toml`, print its cross-validated accuracy, and write it."""

import json
import re
import tomllib
from pathlib import Path

from sklearn.linear_model import LogisticRegression
from sklearn.metrics import classification_report
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from sieve.judging import extras
from sieve.judging.local.embedder import Embedder
from sieve.judging.local.models import EMBEDDING


def main() -> None:
    written = tomllib.loads(Path(__file__).with_name("tones.toml").read_text(encoding="utf-8"))
    rows = [
        (phrase.strip(), tone)
        for tone, phrases in written.items()
        for phrase in re.split(r"[|\n]", phrases.strip())
    ]
    phrases, tones = zip(*rows, strict=True)
    vectors = Embedder().embed(phrases)
    model = LogisticRegression(C=8, max_iter=1000)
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
