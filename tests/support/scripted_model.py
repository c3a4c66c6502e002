"""A model that answers a judge's requests from a script, behind a server or as a command.

    server.script = ScriptedModel({"It rains.": reads("present", "It pours.")})
    sieve("diff", old, new, "--judge", ScriptedModel(script).as_command(tmp_path))

A claim that the script lacks is present if the text has its very words, so the checks are passed.
Only the standard library is imported, since a command starts anew for each request.
"""

import json
import re
import shlex
import sys
from dataclasses import dataclass
from itertools import islice, product
from pathlib import Path

TASKS = ("support", "genre", "translations")
P_PRESENT = {"present": 0.95, "partial": 0.3, "unsure": 0.5}
_SYLLABLES = [first + second for first in "bdkmt" for second in "aou"]


def reads(support, *evidence, matters=None, running=False, **extras):
    """One line of a script: the support, the passages that show it, and extras as kind=words."""
    return {
        "evidence": list(evidence),
        "support": support,
        "p_present": P_PRESENT.get(support, 0.05),
        "extras": [{"words": words, "kind": kind} for kind, words in extras.items()],
        "running": running,
        "matters": (0 if support == "present" else 9) if matters is None else matters,
    }


def sentences(count):
    """Return sentences that each have a word of their own, and that checks can be made from."""
    names = ("".join(parts).title() for parts in product(_SYLLABLES, repeat=3))
    return [
        f"The warden of {name} keeps {20 + at % 70} sheep on the hill."
        for at, name in enumerate(islice(names, count))
    ]


@dataclass
class Request:
    """What a model was sent. `task` is the field of an answer that tells the tasks apart."""

    text: str

    def __post_init__(self):
        lines = [json.loads(line) for line in self.text.splitlines() if line.startswith("{")]
        self.passages = {line["n"]: line["text"] for line in lines if "n" in line}
        self.claims = {line["id"]: line["text"] for line in lines if "id" in line}
        self.task = next(task for task in TASKS if f'"{task}"' in self.text)


class ScriptedModel:
    """Gives a claim the first of its lines whose evidence the request shows.

    `spoil` is given each request for verdicts and its answers by claim, and may change them or
    return a reply in their place.
    """

    def __init__(self, script=None, *, genres=None, translations=None, spoil=None):
        self.script, self.genres, self.translations = script or {}, genres or {}, translations or {}
        self.spoil = spoil or (lambda request, answers: None)
        self.requests = []

    def __call__(self, asked):
        return self.reply(f"{asked.system}\n{asked.user}")

    def asked(self, task="support"):
        return [request for request in self.requests if request.task == task]

    def times_asked(self, claim):
        return sum(claim in request.claims.values() for request in self.asked())

    def reply(self, text):
        self.requests.append(request := Request(text))
        if request.task != "support":
            known, usual = (
                (self.genres, "detail") if request.task == "genre" else (self.translations, [])
            )
            given = {key: known.get(claim, usual) for key, claim in request.claims.items()}
            return {"answers": [{"id": key, request.task: each} for key, each in given.items()]}
        answers = [
            (claim, {"id": key, **self._answer(claim, request.passages)})
            for key, claim in request.claims.items()
        ]
        return self.spoil(request, dict(answers)) or {"answers": [each for _, each in answers]}

    def as_command(self, folder):
        """Return the name of a judge that runs this script. `requests_in` tells what it got."""
        file = Path(folder) / "script.json"
        file.write_text(
            json.dumps({key: vars(self)[key] for key in ("script", "genres", "translations")})
        )
        return "command:" + shlex.join([sys.executable, "-IS", __file__, str(file)])

    def _answer(self, claim, passages):
        places = {text: n for n, text in passages.items()}
        lines = self.script.get(claim, [])
        lines = [*(lines if isinstance(lines, list) else [lines]), _by_words(claim, places)]
        line = next(line for line in lines if places.keys() >= set(line["evidence"]))
        return line | {
            "evidence": [{"n": places[text], "quote": text} for text in line["evidence"]]
        }


def requests_in(folder):
    """Return the requests that a command got."""
    lines = (Path(folder) / "requests.jsonl").read_text().splitlines()
    return [Request(json.loads(line)) for line in lines]


def _by_words(claim, passages):
    held = {_words(text): text for text in passages}
    for parts in ([claim], re.split("; |；", claim)):
        if all(_words(part) in held for part in parts):
            return reads("present", *(held[_words(part)] for part in parts))
    return reads("absent")


def _words(text):
    return tuple(sorted(re.findall(r"\w+", text.lower().replace("n't", " not"))))


if __name__ == "__main__":
    script, request = Path(sys.argv[1]), sys.stdin.buffer.read().decode()
    with script.with_name("requests.jsonl").open("a") as log:
        print(json.dumps(request), file=log)
    print(json.dumps(ScriptedModel(**json.loads(script.read_text())).reply(request)))
