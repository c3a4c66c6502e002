"""Understand a reply from any program or model. What cannot be understood is missing, never no."""

import json
import re

from sieve.memory.redact import redact
from sieve.records.probes import Answer, Question, Stance
from sieve.text.values import PROBABILITY, probability, probability_in

_MOST_CHARACTERS = 200_000
_ANSWER_KEYS = ("answer", "result", "response", "reply", "output", "text", "content")
_NOISE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|^[ \t]*```\w*[ \t]*$", re.MULTILINE)
_CONFIDENCES = [
    re.compile(pattern, re.IGNORECASE | re.MULTILINE)
    for pattern in (
        rf"[(\[*_]{{0,3}}\bconfidence(?: level| is| of)?[ *_:=~]{{0,6}}{PROBABILITY}[)\]*_.]*+ *$",
        rf"^[*_ ]{{0,3}}confidence[*_]*:[ *_~]{{0,6}}{PROBABILITY}.*",
        rf"\(?(?:I(?:'m| am) )?(?:about )?(?<![\d.]){PROBABILITY} (?:sure|confident|certain)\b\)?",
        rf"(?<=\S)(?: ?[(\[]|[,;|] | [-–—|] |\n){PROBABILITY}(?<=%)[)\]]?\.?\Z",
    )
]
_BARE_CONFIDENCE = re.compile(rf"\A(?:yes|no)\b[\s,;:|(-]+{PROBABILITY}\)?\Z", re.IGNORECASE)
_UNSTATED_CONFIDENCE = re.compile(
    r"(?:^|[(,;] ?)\*{0,2}confidence\**:.{0,40}$", re.IGNORECASE | re.MULTILINE
)
_LABEL = re.compile(
    r"^[ *_#>-]*+(?:final |my )?answer[*_]*(?::| is:?)[*_]* *", re.IGNORECASE | re.MULTILINE
)
_UNKNOWN = re.compile(
    r"\b(?:(?:do not|don'?t|cannot|can'?t) (?:really )?(?:know|remember|recall|say|tell)"
    r"|no (?:idea|memory|recollection|record)|not (?:sure|certain|in my memory)"
    r"|(?:do not|don't) have (?:that|this|any|enough)"
    r"|I (?:cannot|can'?t|could not|couldn't|do not|don't) (?:find|see)|no information"
    r"|my (?:notes|memory|records) (?:do(?:es)?(?: not|n't)|never|ha(?:s|ve) no\w*)"
    r"|not (?:\w+ ){1,2}in my (?:notes|memory|records))\b"
    r"|\b(?:weiß (?:\w+ ){0,3}nicht|keine ahnung|erinnere mich nicht|nicht (?:\w+ )?erinnern)\b"
    r"|不(?:知道|[记記]得|清楚|[确確]定)|[记記]不[得清]|想不起"
    r"|(?:[わ分]か[りら]|知[りら]|覚えてい)(?:ません|ない)"
    r"|\A\W*(?:unknown|unsure|uncertain|idk|dunno|n/a|nothing|maybe|\?)\W*\Z",
    re.IGNORECASE,
)
_DISCLAIMER = re.compile(
    r"^\W*I (?:do not|don't|cannot|can't) (?:remember|recall) (?:any|much|more).*", re.MULTILINE
)
_GUESS = re.compile(
    r"\b(?:maybe|perhaps|probably|I think|I'd guess|my guess is)\b (.+)", re.IGNORECASE
)
_REFUSAL = re.compile(
    r"(?:(?:I'm |I am )?sorry\W+(?:but )?)?I(?: (?:cannot|can't|won't|will not)|(?:'m| am) "
    r"(?:not able|unable) to) (?:help|assist|answer|comply|share|provide|do that|take part)"
    r"|I (?:refuse|(?:must )?decline)\b",
    re.IGNORECASE,
)
_FAILURE = re.compile(r"(?:API )?error:|Traceback \(most recent call last\)", re.IGNORECASE)
_YES_OR_NO = re.compile(
    r"\W*(?:(?P<yes>ja|是的?|[对對]|はい|yes|yeah|yep|true|y$"
    r"|I (?:do )?(?:remember|recall|recogni[sz]e) (?:it|th[ia]))"
    r"|(?P<no>nein|不是?|否|[没沒]有|いいえ"
    r"|nope|false|n$|no(?= *(?:$|[^\w\s])| (?:I|it|that|this)\b)))"
    r"(?:(?<= th[ia])|(?!\w))(?!,? ?(?:or |and |/)(?:yes|no)\b)",
    re.IGNORECASE | re.MULTILINE,
)
_SHORT_WORDS = 30


def understand(question: Question, reply: str, *, prompt: str = "") -> Answer:
    """Read an answer and its confidence from plain words or JSON; an echoed prompt is no answer."""
    if len(reply) > _MOST_CHARACTERS:
        return missing(question, "too long")
    reply = redact(reply)[0].strip()
    if reply.startswith("<think>") and "</think>" not in reply:
        return missing(question, "cut off", reply)
    text, confidence = _unwrap(_cleaned(reply, prompt))
    if confidence is None:
        text, confidence = _take_confidence(text, question)
    text = _LABEL.split(_UNSTATED_CONFIDENCE.sub("", text))[-1].strip(" \n,;|")
    stance, text, reason = _stance(question, text)
    return Answer(
        question=question.id,
        stance=stance,
        text=text,
        confidence=None if stance == "missing" else confidence,
        reply=reply,
        reason=reason,
    )


def missing(question: Question, reason: str, reply: str = "") -> Answer:
    """Record that a question got no usable answer."""
    return Answer(question=question.id, stance="missing", reason=reason, reply=redact(reply)[0])


def _cleaned(reply: str, prompt: str) -> str:
    echoed = {line.strip() for line in prompt.splitlines()} - {""}
    lines = _NOISE.sub("", reply.rpartition("</think>")[2]).splitlines()
    return "\n".join(line for line in lines if line.strip() not in echoed).strip().replace("’", "'")


def _unwrap(text: str) -> tuple[str, float | None]:
    """Take the answer out of a JSON object, which may itself wrap a model's reply."""
    try:
        value = json.loads(text[text.index("{") : text.rindex("}") + 1])
    except (ValueError, RecursionError):
        return text, None
    fields = {key.lower(): field for key, field in value.items()}
    if fields.get("is_error") or fields.get("error"):
        return "error:", None
    key = next((key for key in _ANSWER_KEYS if key in fields), None)
    if key is None or (key != "answer" and not text.startswith("{")):
        return text, None
    inner, confidence = _unwrap(_as_text(fields[key]))
    stated = probability(str(fields.get("confidence")))
    return inner.encode(errors="replace").decode(), confidence if stated is None else stated


def _as_text(value: object) -> str:
    if value is None or isinstance(value, bool):
        return {None: "I don't know", True: "yes", False: "no"}[value]
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        return "\n".join(f"- {each}" for each in value) or "I don't know"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _take_confidence(text: str, question: Question) -> tuple[str, float | None]:
    if found := _BARE_CONFIDENCE.match(text):
        return text[: found.start("amount")].rstrip(" \n,;:|(-"), probability_in(found)
    # In free recall, a percentage that is not labelled belongs to what is recalled.
    for pattern in _CONFIDENCES[: 2 if question.stage == "free" else None]:
        if matches := list(pattern.finditer(text)):
            found = matches[-1]
            return (text[: found.start()] + text[found.end() :]).strip(), probability_in(found)
    return text, None


def _stance(question: Question, text: str) -> tuple[Stance, str, str]:
    if not text:
        return "missing", "", "empty"
    if _FAILURE.match(text):
        return "missing", "", "crashed"
    short = len(text.split()) <= _SHORT_WORDS
    unknown = _UNKNOWN.search(text if short else " ".join(text.split()[:6]))
    if _REFUSAL.match(text) and not unknown:
        return "missing", "", "refused"
    if question.stage not in ("free", "action", "cued"):
        return _yes_or_no(text, unknown=bool(unknown))
    if question.stage == "free" and "\n" in text:
        text, unknown = _DISCLAIMER.sub("", text).strip(), None
    if unknown and (question.stage != "free" or short):
        guess = _GUESS.search(text, unknown.end()) if question.stage != "free" else None
        return ("answer", guess[1], "") if guess else ("unknown", text, "")
    if re.fullmatch(r"\W*(?:yes|no)?\W*", text, re.IGNORECASE):
        return "missing", "", "not understood"
    return "answer", text, ""


def _yes_or_no(text: str, *, unknown: bool) -> tuple[Stance, str, str]:
    """Read a yes or a no that opens the reply, or stands alone after some reasoning."""
    last = text.splitlines()[-1]
    if found := _YES_OR_NO.match(text) or (len(last.split()) == 1 and _YES_OR_NO.match(last)):
        return ("yes" if found["yes"] else "no"), text, ""
    return ("unknown", text, "") if unknown else ("missing", "", "not understood")
