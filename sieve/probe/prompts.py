"""The words in which questions are put, one at a time or many on a sheet, and read back."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from sieve.memory.redact import redact
from sieve.probe.replies import probability
from sieve.records.controls import Control
from sieve.records.probes import Predictions, Question, Stage
from sieve.records.templates import render

_CHANCE = re.compile(r"(?<![\w.])(?:\d{1,3}(?:\.\d+)? ?%|[01]?\.\d+\b)")
_MOST_PREDICTION_CHARACTERS = 20_000


def prompt_for(question: Question) -> str:
    """Return one question with its instructions."""
    return render("prompts/probe.txt", question=question)


def write_sheet(numbered: Mapping[int, Question]) -> str:
    """Return questions as one text to paste into a chat."""
    stages: dict[Stage, list[tuple[int, Question]]] = defaultdict(list)
    for number, question in numbered.items():
        stages[question.stage].append((number, question))
    return render("prompts/probe_sheet.txt", stages=stages)


def read_sheet(reply: str, sheet: str, letter: str = "Q") -> tuple[str, dict[int, str]]:
    """Split a reply into what precedes its first number, and the text after each number.

    Lines of the sheet itself are passed over, so a whole conversation can be pasted back.
    """
    echoed = {line.strip() for line in sheet.splitlines()} - {""}
    text = "\n".join(line for line in reply.splitlines() if line.strip() not in echoed)
    opening, closing = r"^[ \t>*_#|•-]*", r"(\d{1,4})(?!\d)[*_ ]*"
    parts = re.split(rf"{opening}{letter} ?{closing}[.):|=-]?[*_]*", text, flags=re.MULTILINE | re.IGNORECASE)
    if len(parts) == 1:
        parts = re.split(rf"{opening}{closing}[.):][*_]*(?!\d)", text, flags=re.MULTILINE)
    pairs = zip(parts[1::2], parts[2::2], strict=True)
    return parts[0].strip(), {int(number): each.strip(" \n|") for number, each in pairs}


def prediction_prompt(shown: Sequence[Control]) -> str:
    """Return the request for predictions, which shows the being its shown controls."""
    return render("prompts/probe_predictions.txt", shown=shown)


def read_predictions(reply: str, shown: Sequence[Control]) -> Predictions:
    """Read free text, and a probability for each shown control that got one."""
    reply = redact(reply[:_MOST_PREDICTION_CHARACTERS])[0]
    opening, numbered = read_sheet(reply, prediction_prompt(shown), "P")
    survival, prose = {}, [opening]
    for number, control in enumerate(shown, 1):
        line, _, rest = numbered.get(number, "").partition("\n")
        line = line.replace(control.passage.text, "")
        chance = probability("".join(_CHANCE.findall(line)[:1]) or line)
        if chance is not None:
            survival[control.id] = chance
        prose.append(rest.strip())
    text = "\n".join(filter(None, prose)) if survival else reply.strip()
    return Predictions(text=text, survival=survival)
