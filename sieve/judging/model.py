"""A language model as judge: Claude, or any model behind an OpenAI-compatible server."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from sieve.judging.model_prompts import prompt_for, show_text, verdict_from, wording_digest
from sieve.llm.budget import Budget
from sieve.llm.chat import open_chat
from sieve.llm.jobs import complete_all
from sieve.llm.journal import Journal
from sieve.llm.messages import Prompt
from sieve.records.judging import Item, JudgeInfo, Text, Verdict
from sieve.records.memory import Passage
from sieve.system.paths import cache_home

_ANSWER_TOKENS = 400  # For the estimate only: the answer, and some thinking.
_MOST_PARTS = 64
_OVERLAP = 2
_SAMPLE = Passage(text="text", context="context", speaker="speaker")

_Question = tuple[int, range]
"""An item's position, and the passages of its text that the model is shown."""


class ModelJudge:
    """Asks about one claim at a time, so that no verdict depends on the other items."""

    def __init__(self, name: str, *, budget: Budget | None = None) -> None:
        self._name = name
        self._chat = open_chat(name, budget=budget)

    @cached_property
    def info(self) -> JudgeInfo:
        """The model and the prompts' digest. The server's address is no part of the version."""
        sample = Item(id="", claim=_SAMPLE, text=Text(passages=(_SAMPLE,)), present=("name",))
        return JudgeInfo(
            name=self._name,
            version=f"{self._chat.server.model}+{wording_digest(sample)}",
            multilingual=True,
            error_note="This model's error rate as a judge has not been measured.",
        )

    def prepare(self) -> None:
        """Check the key and the server before a round depends on them."""
        self._chat.prepare()

    def judge(self, items: Sequence[Item]) -> Iterator[Verdict]:
        """Yield a verdict for each item. A text too long for the model is halved until it fits."""
        questions = [(index, range(len(item.text.passages))) for index, item in enumerate(items)]
        parts = Counter(range(len(items)))
        verdicts: defaultdict[int, list[Verdict]] = defaultdict(list)
        while asking := questions:
            questions = []
            prompts = _prompts(items, asking)
            replies = complete_all(self._chat, prompts, self._journal, answer_tokens=_ANSWER_TOKENS)
            for position, reply in replies:
                index, part = asking[position]
                if reply.status == "too_long" and len(part) > 1 and parts[index] < _MOST_PARTS:
                    parts[index] += 1
                    questions += [(index, half) for half in _halves(part)]
                    continue
                verdicts[index].append(verdict_from(items[index], part, reply))
                if len(verdicts[index]) == parts[index]:
                    yield _combined(verdicts.pop(index))
            questions.sort(key=lambda question: (question[0], question[1].start))

    @cached_property
    def _journal(self) -> Journal:
        server = self._chat.server
        return Journal(cache_home() / "replies", f"{server.model}@{server.address}")


def _prompts(items: Sequence[Item], questions: Sequence[_Question]) -> list[Prompt]:
    shown: dict[tuple[int, range], str] = {}
    prompts = []
    for index, part in questions:
        item = items[index]
        if (key := (id(item.text), part)) not in shown:
            shown[key] = show_text(item.text.passages, part)
        prompts.append(prompt_for(item, shown[key]))
    return prompts


def _halves(part: range) -> tuple[range, range]:
    """Overlap a little, so that neighbours which carry a claim together stay together."""
    middle, overlap = len(part) // 2, min(_OVERLAP, len(part) // 8)
    return part[: middle + overlap], part[middle - overlap :]


def _combined(verdicts: Sequence[Verdict]) -> Verdict:
    """Say only what the parts show together: a claim is absent only if it is absent from all."""
    if len(verdicts) == 1:
        return verdicts[0]
    supports = {verdict.support for verdict in verdicts}
    if "unscored" in supports and "present" not in supports:
        return next(verdict for verdict in verdicts if verdict.support == "unscored")
    order = ("present", "contradicted", "partial", "unsure", "absent", "unscored")
    best = min(verdicts, key=lambda v: (order.index(v.support), -(v.p_present or 0), v.evidence))
    # One part's extras may stand in another part, so the annotator works them out instead.
    best = best.replace(extras=None)
    shares = {verdict.evidence[0] for verdict in verdicts if verdict.support == "partial"}
    conflicting = {"present", "contradicted"} <= supports
    may_add_up = best.support == "partial" and len(shares) > 1
    return best.replace(support="unsure", p_present=0.5) if conflicting or may_add_up else best
