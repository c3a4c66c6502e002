"""The words in which questions are put, one at a time or many on a sheet, and read back."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache

from sieve.memory.redact import redact
from sieve.records.controls import Control
from sieve.records.probes import Predictions, Question, Stage
from sieve.system.templates import render
from sieve.text.values import probability

_CHANCE = re.compile(r"(?<![\w.])(?:\d{1,3}(?:\.\d+)? ?%|[01]?\.\d+\b)")
_OPENING, _NUMBER = r"^[ \t>*_#|•-]*", r"(\d{1,4})(?!\d)[*_ ]*"
_MOST_PREDICTION_CHARACTERS = 200_000


@lru_cache(maxsize=4096)
def prompt_for(question: Question) -> str:
    """Return one question with its instructions."""
    return render("prompts/probe.txt", question=question)


def write_sheet(numbered: Mapping[int, Question]) -> str:
    """Return questions as one text to paste into a chat."""
    stages: dict[Stage, list[tuple[int, Question]]] = defaultdict(list)
    for number, question in numbered.items():
        stages[question.stage].append((number, question))
    return render("prompts/probe_sheet.txt", stages=stages)


def read_answers(reply: str, numbered: Mapping[int, Question]) -> dict[int, str]:
    """Return what a reply to a sheet says after each question's number."""
    text = _without_sheet(reply, write_sheet(numbered))
    if any(question.stage == "free" for question in numbered.values()):
        # Free recall is alone on its sheet, and any bare numbers are the being's own list.
        opening, parts = _split(text, "Q", bare=False)
        return parts or dict.fromkeys(numbered, opening)
    return {number: part.partition("\n\n")[0] for number, part in _split(text, "Q")[1].items()}


def prediction_prompt(shown: Sequence[Control]) -> str:
    """Return the request for predictions, which shows the being its shown controls."""
    return render("prompts/probe_predictions.txt", shown=shown)


def read_predictions(reply: str, shown: Sequence[Control]) -> Predictions:
    """Read free text, and a probability for each shown control that got one."""
    text = _without_sheet(redact(reply[:_MOST_PREDICTION_CHARACTERS])[0], prediction_prompt(shown))
    opening, numbered = _split(text, "P")
    survival, prose = {}, [opening]
    for number, control in enumerate(shown, 1):
        said = numbered.get(number, "").replace(control.passage.text, "")
        line, _, rest = said.strip().partition("\n")
        chance = probability("".join(_CHANCE.findall(line)[:1]) or line)
        if chance is not None:
            survival[control.id] = chance
        prose.append(rest.strip())
    return Predictions(
        text="\n".join(filter(None, prose)) if survival else text.strip(), survival=survival
    )


def _without_sheet(reply: str, sheet: str) -> str:
    """Cut the sheet's own lines down to their numbers, so that a whole chat can be pasted back."""
    lines = (line.strip() for line in sheet.splitlines())
    echoed = {line: "".join(re.findall(r"^[PQ]\d+\.", line)) for line in lines}
    return "\n".join(echoed.get(line.strip(), line) for line in reply.splitlines())


def _split(text: str, letter: str, *, bare: bool = True) -> tuple[str, dict[int, str]]:
    """Return what precedes the first number, and what last follows each."""
    parts = re.split(
        rf"{_OPENING}{letter} ?{_NUMBER}[.):|=-]?[*_]*", text, flags=re.MULTILINE | re.IGNORECASE
    )
    if bare and len(parts) == 1:
        parts = re.split(rf"{_OPENING}{_NUMBER}[.):][*_]*(?!\d)", text, flags=re.MULTILINE)
    pairs = zip(parts[1::2], (part.strip(" \n|") for part in parts[2::2]), strict=True)
    return parts[0].strip(), {int(number): part for number, part in pairs if part}
