"""Single claims against a text, on which the local judge is fitted for claims that come alone."""

import json
import random
import re
import tomllib
from pathlib import Path

from sieve.audit.items import ItemRow, to_items

OWN = Path(__file__).parent / "claims"
LABELS = ("present", "partial", "contradicted", "absent")

_AUXILIARY = re.compile(r" (is|are|was|were|can|will|should|must)( not)? (?=[a-z])")
_ADDITIONS = (
    "as the keeper has approved in writing",
    "because the budget was cut",
    "except on weekends",
    "which two outside reviewers confirmed",
    "after 37 failed attempts",
)
_COUNT = re.compile(r"(?<= )[1-9]\d?(?= [a-z])")


def read_sets(folder: Path, most: int = 400) -> dict[str, list[ItemRow]]:
    """Return a seeded sample of each file in the folder, and the project's own sets."""
    sets = {}
    for path in sorted(folder.glob("*.jsonl")):
        lines = path.read_text(encoding="utf-8").split("\n")
        rows = [ItemRow(**json.loads(line)) for line in lines if line]
        sets[path.stem] = random.Random(0).sample(rows, most) if len(rows) > most else rows
    sets |= {path.stem: _read_own(path) for path in sorted(OWN.glob("*.toml"))}
    return sets | {"edits": _edits(sets["rewrites"])}


def _read_own(path: Path) -> list[ItemRow]:
    entries = tomllib.loads(path.read_text(encoding="utf-8"))["texts"]
    texts = [entry["text"] for entry in entries]
    if path.stem == "bullets":
        lists = ["".join(f"- {text}\n" for text in texts[start::3]) for start in range(3)]
        texts = [lists[number % 3] for number in range(len(texts))]
    return [
        ItemRow(id=f"{path.stem}-{number}-{label}-{count}", claim=claim, text=text, label=label)
        for number, (entry, text) in enumerate(zip(entries, texts, strict=True))
        for label in LABELS
        for count, claim in enumerate(entry.get(label, ()))
    ]


def _edits(rewrites: list[ItemRow]) -> list[ItemRow]:
    """Edit sentences of real memories by rule: a flip must be seen among many like sentences."""
    rows = []
    for row in {row.text: row for row in rewrites}.values():
        sentences = [passage.text for passage in to_items([row])[0].text.passages]
        sentences = [each for each in sentences if 8 <= len(each.split()) <= 35 and "?" not in each]
        random.Random(0).shuffle(sentences)
        for name, label, edit, count in (
            ("negation", "contradicted", _negate, 3),
            ("number", "contradicted", _recount, 3),
            ("shorter", "present", _shorten, 6),
            ("longer", "partial", _lengthen, 3),
        ):
            claims = [claim for each in sentences if (claim := edit(each)) != each][:count]
            rows += [
                ItemRow(id=f"{row.id}-{name}-{number}", claim=claim, text=row.text, label=label)
                for number, claim in enumerate(claims)
            ]
    return rows


def _negate(sentence: str) -> str:
    return _AUXILIARY.sub(lambda m: f" {m[1]} " if m[2] else f" {m[1]} not ", sentence, count=1)


def _recount(sentence: str) -> str:
    return _COUNT.sub(lambda match: str(3 * int(match[0]) + 1), sentence, count=1)


def _lengthen(sentence: str) -> str:
    addition = _ADDITIONS[len(sentence) % len(_ADDITIONS)]
    return f"{sentence[:-1]}, {addition}." if sentence.endswith(".") else sentence


def _shorten(sentence: str) -> str:
    head = re.split(r" \(| — |; |, (?:but|and|which) ", sentence)[0]
    return f"{head}." if 6 <= len(head.split()) < len(sentence.split()) else sentence
