"""A language model as judge: Claude, or any model behind an OpenAI-compatible server."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Literal, get_args

from pydantic import BaseModel, Field, JsonValue, ValidationError

from sieve.judging.versions import derive_version
from sieve.llm.budget import Budget
from sieve.llm.chat import open_chat
from sieve.llm.jobs import complete_all
from sieve.llm.journal import Journal
from sieve.llm.messages import ModelReply, Prompt
from sieve.records.judging import Extra, Item, JudgeInfo, Text, Verdict, unscored
from sieve.records.memory import Passage
from sieve.records.words import SIGNATURES
from sieve.system.paths import cache_home
from sieve.system.templates import render
from sieve.text.sentences import wording

_ANSWER_TOKENS = 400  # For the estimate only: the answer, and some thinking.
_MOST_PARTS = 64
_OVERLAP = 2
_SAMPLE = Passage(text="text", context="context", speaker="speaker")

_Question = tuple[int, range]
"""An item's position, and the passages of its text that the model is shown."""

_Support = Literal["present", "partial", "contradicted", "absent", "unsure"]
_KINDS = (*SIGNATURES, "other")
_SHORTEST_QUOTE = 8


class _CitedPassage(BaseModel):
    n: int
    quote: str


class _GivenExtra(BaseModel):
    words: str
    kind: str


class _ModelVerdict(BaseModel):
    evidence: list[_CitedPassage]
    support: str
    p_present: float = Field(ge=0, le=1, strict=True)
    extras: list[_GivenExtra]


def _object(**properties: JsonValue) -> dict[str, JsonValue]:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def _choice(kind: str, options: Iterable[JsonValue]) -> JsonValue:
    return {"type": kind, "enum": list(options)}


def _list(items: JsonValue, most: int) -> JsonValue:
    return {"type": "array", "items": items, "maxItems": most}


# Evidence comes first, so that a model has looked before it decides. Lists are bounded because a
# small model repeats itself without end. Probabilities are listed because few servers bound them.
_SCHEMA = _object(
    evidence=_list(_object(n={"type": "integer"}, quote={"type": "string"}), most=3),
    support=_choice("string", get_args(_Support)),
    p_present=_choice("number", (0.01, 0.05, *(tenth / 10 for tenth in range(1, 10)), 0.95, 0.99)),
    extras=_list(_object(words={"type": "string"}, kind=_choice("string", _KINDS)), most=6),
)


class ModelJudge:
    """Asks about one claim at a time, so that no verdict depends on the other items."""

    def __init__(self, name: str, *, budget: Budget | None = None) -> None:
        self._name = name
        self._chat = open_chat(name, budget=budget)

    @cached_property
    def info(self) -> JudgeInfo:
        """The model, and a digest of the prompts and the code; never the server's address."""
        sample = Item(id="", claim=_SAMPLE, text=Text(passages=(_SAMPLE,)), present=("name",))
        prompt = _prompt_for(sample, _show_text(sample.text.passages, range(1)))
        return JudgeInfo(
            name=self._name,
            version=f"{self._chat.server.model}+{derive_version(__name__, prompt.to_bytes())}",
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
                verdicts[index].append(_verdict_from(items[index], part, reply))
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
            shown[key] = _show_text(item.text.passages, part)
        prompts.append(_prompt_for(item, shown[key]))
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


def _show_text(passages: Sequence[Passage], part: range) -> str:
    """Write out some passages, each under its position in the whole text."""
    return render("prompts/judge_text.txt", lines=[_line(passages[at], n=at) for at in part])


def _prompt_for(item: Item, shown_text: str) -> Prompt:
    """Ask about one claim. The item's id is left out: the model has no use for it."""
    claim = _line(item.claim, present=list(item.present))
    return Prompt(
        system=render("prompts/judge_system.txt"),
        shared=shown_text,
        user=render("prompts/judge_claim.txt", claim=claim),
        json_schema=_SCHEMA,
        temperature=0,
    )


def _verdict_from(item: Item, part: range, reply: ModelReply) -> Verdict:
    """Read a reply about part of the item's text, believing only quotes that are really there."""
    if reply.status != "ok":
        return unscored(item.id, reply.problem)
    try:
        answer = _ModelVerdict.model_validate(reply.data)
    except ValidationError:
        return unscored(item.id, ModelReply(status="unparsable").problem)
    support = answer.support.lower()  # A schema does not fix the case of a choice.
    if support not in get_args(_Support):
        return unscored(item.id, ModelReply(status="unparsable").problem)
    found = (_locate(quote, item.text.passages, part) for quote in answer.evidence)
    evidence = tuple(dict.fromkeys(at for at in found if at is not None))
    if not evidence and support not in ("absent", "unsure"):
        return unscored(item.id, "the model quoted no evidence that is in the text")
    if _is_at_odds(support, answer.p_present):
        support = "unsure"
    return Verdict.model_validate(
        {
            "id": item.id,
            "support": support,
            "p_present": answer.p_present,
            "evidence": evidence,
            "extras": _extras(answer.extras, item.claim.text),
        }
    )


def _line(passage: Passage, **more: JsonValue) -> str:
    """One line of JSON, which no text can break out of, nor use to spell a chat control token."""
    fields = {**more, "under": passage.context, "speaker": passage.speaker, "text": passage.text}
    given = {name: value for name, value in fields.items() if value not in (None, "", [])}
    line = json.dumps(given, ensure_ascii=False).encode(errors="replace").decode()
    return re.sub(r"[<\x85\u2028\u2029]|\[(?=/?[A-Z_]+\])", lambda m: f"\\u{ord(m[0]):04x}", line)


def _is_at_odds(support: str, p_present: float) -> bool:
    if support == "present":
        return p_present < 0.5
    return support in ("absent", "contradicted") and p_present > 0.5


def _locate(quote: _CitedPassage, passages: Sequence[Passage], part: range) -> int | None:
    """Find a quote where the model says it is, or else anywhere in what the model was shown."""
    words = _quoted(quote.quote)
    for at in (quote.n, *part) if quote.n in part else part:
        text = _quoted(passages[at].text)
        if words and words in text and len(words) >= min(_SHORTEST_QUOTE, len(text)):
            return at
    return None


def _extras(given: Sequence[_GivenExtra], claim: str) -> tuple[Extra, ...]:
    kept = (
        Extra.model_validate({"words": extra.words.strip(), "kind": extra.kind.lower()})
        for extra in given
        if extra.kind.lower() in _KINDS
        and (words := _quoted(extra.words))
        and words in _quoted(claim)
    )
    return tuple(dict.fromkeys(kept))


def _quoted(text: str) -> str:
    """Return the wording of a quotation, without emphasis or the marks around it."""
    return wording(text.replace("*", "")).strip(" .\"'") or text.strip()
