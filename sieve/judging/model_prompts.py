"""How an item is put to a language model, and how far its answer is believed."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Literal, get_args

from pydantic import BaseModel, Field, JsonValue, ValidationError

from sieve.llm.messages import Prompt, Reply
from sieve.records.judging import Extra, Item, Verdict, unscored
from sieve.records.memory import Passage
from sieve.records.words import SIGNATURES
from sieve.system.templates import render

_Support = Literal["present", "partial", "contradicted", "absent", "unsure"]
_KINDS = (*SIGNATURES, "other")
_RULES_VERSION = 1
"""Raise this whenever the same reply could become another verdict."""
_SHORTEST_QUOTE = 8
_TYPOGRAPHY = str.maketrans("‘’“”–—", "''\"\"--", "*`")


class _Quote(BaseModel):
    n: int
    quote: str


class _Extra(BaseModel):
    words: str
    kind: str


class _Answer(BaseModel):
    evidence: list[_Quote]
    support: str
    p_present: float = Field(ge=0, le=1, strict=True)
    extras: list[_Extra]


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


def show_text(passages: Sequence[Passage], part: range) -> str:
    """Write out some passages, each under its position in the whole text."""
    return render("prompts/judge_text.txt", lines=[_line(passages[at], n=at) for at in part])


def prompt_for(item: Item, shown_text: str) -> Prompt:
    """Ask about one claim. The item's id is left out: the model has no use for it."""
    claim = _line(item.claim, present=list(item.present))
    return Prompt(
        system=render("prompts/judge_system.txt"),
        shared=shown_text,
        user=render("prompts/judge_claim.txt", claim=claim),
        json_schema=_SCHEMA,
        temperature=0,
    )


def wording_digest(sample: Item) -> str:
    """Return a digest that changes with the prompts, the schema or how replies are read."""
    prompt = prompt_for(sample, show_text(sample.text.passages, range(len(sample.text.passages))))
    return hashlib.sha256(b"%d %b" % (_RULES_VERSION, prompt.to_bytes())).hexdigest()[:12]


def verdict_from(item: Item, part: range, reply: Reply) -> Verdict:
    """Read a reply about part of the item's text, believing only quotes that are really there."""
    if reply.status != "ok":
        return unscored(item.id, reply.problem)
    try:
        answer = _Answer.model_validate(reply.data)
    except ValidationError:
        return unscored(item.id, Reply(status="unparsable").problem)
    support = answer.support.lower()  # A schema does not fix the case of a choice.
    if support not in get_args(_Support):
        return unscored(item.id, Reply(status="unparsable").problem)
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


def _locate(quote: _Quote, passages: Sequence[Passage], part: range) -> int | None:
    """Find a quote where the model says it is, or else anywhere in what the model was shown."""
    words = _plain(quote.quote)
    for at in (quote.n, *part) if quote.n in part else part:
        text = _plain(passages[at].text)
        if words and words in text and len(words) >= min(_SHORTEST_QUOTE, len(text)):
            return at
    return None


def _extras(given: Sequence[_Extra], claim: str) -> tuple[Extra, ...]:
    kept = (
        Extra.model_validate({"words": extra.words.strip(), "kind": extra.kind.lower()})
        for extra in given
        if extra.kind.lower() in _KINDS
        and (words := _plain(extra.words))
        and words in _plain(claim)
    )
    return tuple(dict.fromkeys(kept))


def _plain(text: str) -> str:
    """Drop what a faithful copy may still differ in: case, spacing, typography and end marks."""
    folded = unicodedata.normalize("NFKC", text).casefold().translate(_TYPOGRAPHY)
    return " ".join(folded.split()).strip(" .\"'") or folded.strip()
