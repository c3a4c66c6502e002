"""Fit the genre model, print its accuracy on claims left out of the fit, and write it.

python benchmarks/genres/fit.py MEMORIES_FOLDER
"""

import argparse
import json
from collections import Counter
from pathlib import Path

import numpy as np
from labelled import read_labelled
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import classification_report
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

from sieve.judging import labels


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("memories", type=Path)
    memories = parser.parse_args().memories
    rows = [*read_labelled("written.jsonl", memories), *read_labelled("real.jsonl", memories)]
    names = DictVectorizer(sparse=False)
    table = names.fit_transform([dict.fromkeys(labels.features(row.claim), 1) for row in rows])
    genres = np.array([row.genre for row in rows])
    written = np.array([row.memory == "written" for row in rows])
    # A real memory is left out whole; the written claims in fifths.
    groups = [str(at % 5) if written[at] else row.memory for at, row in enumerate(rows)]
    # Rules and decisions are rare in the real claims and matter most, so rare genres weigh more.
    worth = {genre: (len(rows) / count) ** 0.5 for genre, count in Counter(genres).items()}
    model = LogisticRegression(C=0.15, class_weight=worth, fit_intercept=False, max_iter=1000)
    guessed = cross_val_predict(model, table, genres, groups=groups, cv=LeaveOneGroupOut())
    for name, part in (("written", written), ("real", ~written)):
        print(name, classification_report(genres[part], guessed[part], zero_division=0), sep="\n")
    model.fit(table, genres)
    weights = {
        genre: dict(zip(names.feature_names_, row.round(2).tolist(), strict=True))
        for genre, row in zip(model.classes_, model.coef_, strict=True)
    }
    Path(labels.__file__).with_name("genres.json").write_text(json.dumps(weights, indent=1) + "\n")


if __name__ == "__main__":
    main()
