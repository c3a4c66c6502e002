"""One request to a model about many claims: its prompt, and what of its reply can be believed."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar, get_args

from pydantic import BaseModel, Field, JsonValue, ValidationError

from sieve.llm.messages import ModelReply, Prompt
from sieve.records.judging import Assessment, Extra, Item, Verdict, unscored
from sieve.records.memory import Passage
from sieve.records.words import GENRES, SIGNATURES, Genre
from sieve.system.templates import render
from sieve.text.sentences import loose_wording

VERDICT_TOKENS, GENRE_TOKENS = 120, 20
"""What one answer may take."""
_THINKING_TOKENS = 2000
_Support = Literal["present", "partial", "contradicted", "absent", "unsure"]
_KINDS = (*SIGNATURES, "other")
_SHORTEST_QUOTE = 8
"""In bytes, so that three Chinese characters will do."""
_MALFORMED = ModelReply(status="unparsable").problem


class _Answer(BaseModel):
    id: str


class _GivenGenre(_Answer):
    genre: str


class _GivenTranslations(_Answer):
    translations: list[str]


class _CitedPassage(BaseModel):
    n: int
    quote: str


class _GivenExtra(BaseModel):
    words: str
    kind: str


class _GivenVerdict(_Answer):
    evidence: list[_CitedPassage]
    support: str
    p_present: float = Field(ge=0, le=1, strict=True)
    extras: list[_GivenExtra]
    running: bool
    matters: float = Field(ge=0, le=10, strict=True)


_A = TypeVar("_A", bound=_Answer)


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
# small model repeats itself without end. Numbers are listed because few servers bound them.
_STRING: JsonValue = {"type": "string"}
_VERDICT = _object(
    id=_STRING,
    evidence=_list(_object(n={"type": "integer"}, quote=_STRING), most=3),
    support=_choice("string", get_args(_Support)),
    p_present=_choice("number", (0.01, 0.05, *(tenth / 10 for tenth in range(1, 10)), 0.95, 0.99)),
    extras=_list(_object(words=_STRING, kind=_choice("string", _KINDS)), most=6),
    running={"type": "boolean"},
    matters=_choice("integer", range(11)),
)
_GENRE = _object(id=_STRING, genre=_choice("string", GENRES))


@dataclass(frozen=True)
class VerdictRequest:
    """Claims against one text, under the ids that the model sees."""

    items: Mapping[str, Item]
    shown: Sequence[int]
    """The positions of the passages that the model is given."""

    @property
    def prompt(self) -> Prompt:
        """The text comes first, so that a server can cache it for the next request."""
        first = next(iter(self.items.values()))
        passages = [_line(first.text.passages[at], n=at) for at in self.shown]
        claims = [_line(item.claim, id=key) for key, item in self.items.items()]
        present = _as_data(list(first.present)) if first.present else ""
        return Prompt(
            system=render("prompts/judge_system.txt"),
            shared=render("prompts/judge_text.txt", lines=passages),
            user=render("prompts/judge_claims.txt", lines=claims, present=present),
            json_schema=_object(answers=_list(_VERDICT, len(claims))),
            max_tokens=_THINKING_TOKENS + VERDICT_TOKENS * len(claims),
            temperature=0,
        )

    def read(self, reply: ModelReply) -> dict[str, Verdict]:
        """Return each item's verdict. A bad answer leaves only its own item unscored."""
        answers = _answers(reply, _GivenVerdict)
        return {
            key: self._verdict(item, answers[key])
            if key in answers
            else unscored(item.id, reply.problem or _MALFORMED)
            for key, item in self.items.items()
        }

    def _verdict(self, item: Item, answer: _GivenVerdict) -> Verdict:
        support = answer.support.lower()  # A schema does not fix the case of a choice.
        if support not in get_args(_Support):
            return unscored(item.id, _MALFORMED)
        found = (self._locate(quote, item.text.passages) for quote in answer.evidence)
        evidence = tuple(dict.fromkeys(at for at in found if at is not None))
        if not evidence and support not in ("absent", "unsure"):
            return unscored(item.id, "the model quoted no evidence that is in the text")
        return Verdict.model_validate(
            {
                "id": item.id,
                "support": "unsure" if _is_at_odds(support, answer.p_present) else support,
                "p_present": answer.p_present,
                "evidence": evidence,
                "extras": _extras(answer.extras, item.claim.text),
                "assessment": Assessment(running=answer.running, matters=answer.matters / 10),
                "searched": len(self.shown) < len(item.text.passages),
            }
        )

    def _locate(self, cited: _CitedPassage, passages: Sequence[Passage]) -> int | None:
        """Find a quote where the model says it is, or else anywhere in what the model was shown."""
        words = _quoted(cited.quote)
        for at in (cited.n, *self.shown) if cited.n in self.shown else self.shown:
            text = _quoted(passages[at].text)
            if words and words in text and len(words.encode()) >= min(_SHORTEST_QUOTE, len(text)):
                return at
        return None


def genre_prompt(claims: Mapping[str, Passage]) -> Prompt:
    """Ask for the genre of some claims, under the ids that the model sees."""
    return Prompt(
        system=render("prompts/judge_genres.txt"),
        user="\n".join(_line(claim, id=key) for key, claim in claims.items()),
        json_schema=_object(answers=_list(_GENRE, len(claims))),
        max_tokens=_THINKING_TOKENS + GENRE_TOKENS * len(claims),
        temperature=0,
    )


def read_genres(reply: ModelReply) -> dict[str, Genre]:
    """Return the genres that a reply gives, by id."""
    answers = _answers(reply, _GivenGenre).items()
    return {key: genre for key, said in answers for genre in GENRES if genre == said.genre.lower()}


def translation_prompt(claims: Mapping[str, Passage], samples: Sequence[str]) -> Prompt:
    """Ask for some claims in the language of each sample."""
    lines = [_as_data({"sample": sample}) for sample in samples]
    answer = _object(id=_STRING, translations=_list(_STRING, len(samples)))
    return Prompt(
        system=render("prompts/judge_translations.txt"),
        user="\n".join(lines + [_line(claim, id=key) for key, claim in claims.items()]),
        json_schema=_object(answers=_list(answer, len(claims))),
        max_tokens=_THINKING_TOKENS + VERDICT_TOKENS * len(claims) * len(samples),
        temperature=0,
    )


def read_translations(reply: ModelReply) -> dict[str, list[str]]:
    """Return the translations that a reply gives, by id."""
    answers = _answers(reply, _GivenTranslations).items()
    return {key: list(filter(str.strip, said.translations)) for key, said in answers}


def _answers(reply: ModelReply, kind: type[_A]) -> dict[str, _A]:
    """Return the answers that are well formed, and the only ones under their id."""
    given = (reply.data or {}).get("answers") if reply.status == "ok" else None
    entries = [each for each in given if isinstance(each, dict)] if isinstance(given, list) else []
    times = Counter(str(entry.get("id")) for entry in entries)
    answers = {}
    for entry in entries:
        try:
            answer = kind.model_validate(entry)
        except ValidationError:
            continue
        if times[answer.id] == 1:
            answers[answer.id] = answer
    return answers


def _line(passage: Passage, **more: JsonValue) -> str:
    fields = {**more, "under": passage.context, "speaker": passage.speaker, "text": passage.text}
    return _as_data({name: value for name, value in fields.items() if value not in (None, "")})


def _as_data(value: object) -> str:
    """Write one line of JSON, which no text can break out of, nor use to spell a control token."""
    line = json.dumps(value, ensure_ascii=False).encode(errors="replace").decode()
    return re.sub(r"[<\x85\u2028\u2029]|\[(?=/?[A-Z_]+\])", lambda m: f"\\u{ord(m[0]):04x}", line)


def _is_at_odds(support: str, p_present: float) -> bool:
    if support == "present":
        return p_present < 0.5
    return support in ("absent", "contradicted") and p_present > 0.5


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
    return loose_wording(text.replace("*", "")).strip(" .\"'") or text.strip()
