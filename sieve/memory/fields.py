"""Turn any JSON value into claims, each under its keys."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from sieve.memory.dates import DATE_FIELDS, date_of_entry, parse_date
from sieve.memory.draft import Draft, Place, role
from sieve.memory.markdown import text_pieces
from sieve.memory.prose import live, plain
from sieve.memory.redact import MARK, is_secret_field, redact
from sieve.system import limits
from sieve.system.decoding import normalize
from sieve.text.sentences import split_sentences

_BODIES = frozenset({"text", "content", "memory", "body", "value", "message", "fact", "data", ""})
_TITLES = ("title", "name", "label", "topic", "subject", "key")
_SPEAKERS = ("speaker", "role", "author", "sender")
_BOOKKEEPING = frozenset({"id", "uuid", "hash", "embedding", "vector", "updated_at", *DATE_FIELDS})
_STATED = ("date", "time", "speaker", "author", "sender")
"""These date or attribute an entry's text, and are also part of what it claims."""
_OWNER = re.compile(r"(?i)(?:entity|person|owner|user|about)(?:_?(?:name|id))?|from|to")
_NAME = re.compile(r"[^\W\d_](?:[^\W\d]|[ .'’-]){1,60}")
_ENDS = ("source", "target")
_WRITE_STAMP = re.compile(r"(?i)(?:last_?)?(?:updated?|modified|accessed)(?:_?(?:at|on|time))?")
_SENTENCE = re.compile(r"\S+ \S+ .*[.!?。][\"'”)]?$")
_LIST_OF_STRINGS = re.compile(r'\s*\[\s*"(?=[^\n]*",\s*")')
_NEXT_STRING = re.compile(r'",\s*"')
_LONGEST_FIELD = 12
_SHORTEST_VECTOR = 32


def add_value(draft: Draft, value: Any, place: Place, name: str = "", depth: int = 0) -> None:
    """Add a JSON value. `name` is the key that it stands under, which `place` does not yet hold."""
    if depth > limits.NESTING:
        raise limits.exceeded(draft.path, f"{limits.NESTING} levels of nesting")
    value = unpacked(value)
    heading = "" if name in _BODIES else name
    if isinstance(value, dict):
        _add_object(draft, value, place.under(heading), depth)
    elif isinstance(value, list):
        if len(value) < _SHORTEST_VECTOR or not all(isinstance(each, float) for each in value):
            for index, each in enumerate(value):
                inner = place._replace(key=f"{place.key or ''}[{index}]")
                add_entry(draft, each, inner, name, depth + 1)
    elif value is not None:
        _add_scalar(draft, value, place._replace(key=place.key or ""), name)


def add_entry(draft: Draft, entry: Any, place: Place, name: str = "", depth: int = 0) -> None:
    """Add one of many: its title, speaker and date go with each of its claims."""
    if not isinstance(entry, dict):
        return add_value(draft, entry, place, name, depth)
    said_by = _first_text(entry, _SPEAKERS) if _BODIES & entry.keys() else None
    date = date_of_entry(entry)
    place = place.under("" if name in _BODIES else name)._replace(
        date=date or place.date, speaker=role(entry[said_by]) if said_by else place.speaker
    )
    # An entry with a text of its own is that text; a bare record needs its id and its date.
    has_text = any(isinstance(each, str) and each.count(" ") > 1 for each in entry.values())
    skipped = {said_by, *(_BOOKKEEPING if has_text else ())}
    if title := _first_text(entry, _TITLES):
        key = f"{place.key}.{title}"
        _add_scalar(draft, entry[title], place._replace(key=key), "" if has_text else title)
        place = place.under(entry[title])
    for owner in _owners(entry, is_titled=bool(title)):
        place = place.under(owner)
    rest = {key: value for key, value in entry.items() if key not in skipped and key != title}
    # Without a title, only its text tells whose date or status a field is.
    body, opening = _opening(rest) if not title and len(entry.keys() - {"role"}) > 1 else (None, "")
    beside = place.under(opening)
    for key, value in rest.items():
        _add_object(draft, {key: value}, place if key == body else beside, depth + 1)
    for key in _STATED if "role" not in entry else ():
        if key in skipped and isinstance(entry.get(key), str | int | float):
            draft.detail(f"{key}: {entry[key]}", beside._replace(key=f"{place.key}.{key}"))
    return None


def unpacked(value: Any) -> Any:
    """Return the object or array that a string holds as JSON, or else the value itself."""
    if not isinstance(value, str) or value.lstrip()[:1] not in ("{", "["):
        return value
    for text in (value, _unescaped(value).rstrip().removesuffix('"')):
        with suppress(ValueError, RecursionError):
            return json.loads(text, strict=False)
    # Models often leave a list of strings unclosed, or a quote inside it unescaped.
    opening = _LIST_OF_STRINGS.match(value)
    if not opening:
        return value
    return _NEXT_STRING.split(value[opening.end() :].rstrip(" \n]").removesuffix('"'))


def objects(value: Any) -> list[dict[str, Any]]:
    """Return the objects in what should be an array of them."""
    value = unpacked(value)
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def mapping(value: Any) -> dict[str, Any]:
    """Return what should be an object, or an empty one."""
    value = unpacked(value)
    return value if isinstance(value, dict) else {}


def string(value: Any) -> str:
    """Return what should be a string, or an empty one."""
    return value if isinstance(value, str) else ""


def _add_object(draft: Draft, value: Mapping[str, Any], place: Place, depth: int) -> None:
    for name, each in value.items():
        key = f"{place.key}.{name}" if place.key else name
        if len(key) > limits.KEY_CHARACTERS:
            raise limits.exceeded(f"A key in {draft.path}", f"{limits.KEY_CHARACTERS:,} characters")
        if "[" not in key and depth <= 1:
            draft.section(key)
        if depth and _WRITE_STAMP.fullmatch(name) and parse_date(each):
            draft.bookkeeping(f"{name}: {each}")
        else:
            inner = place._replace(key=key)
            title = _first_text(value, _TITLES) if name == "value" else None
            if title and isinstance(each, str | int) and is_secret_field(value[title], str(each)):
                inner = inner.under(value[title])
            add_value(draft, each, inner, name, depth + 1)


def _add_scalar(draft: Draft, value: object, place: Place, name: str) -> None:
    text = _unescaped(value).strip() if isinstance(value, str) else json.dumps(value)
    if not isinstance(value, bool) and is_secret_field(name, text):
        text = MARK
        draft.redactions += 1
    if name in _BODIES and isinstance(value, str):
        draft.text(text, place)
    elif not _is_short(text):
        draft.text(text, place.under(name))
    elif text:
        words = plain(draft.clean(text))
        label = f"{name}: " if name else ""
        if (standing := live(words)) == words:
            draft.claim(label + words, place)
        else:
            draft.bookkeeping(label + words)
            draft.detail(standing.strip() and label + standing, place)


def _owners(entry: Mapping[str, Any], *, is_titled: bool) -> list[str]:
    """Name whom an entry is about: its entity, the two ends of an edge, or a node's own name."""
    is_edge = entry.keys() >= set(_ENDS)
    keys = [key for key in entry if _OWNER.fullmatch(key) or (is_edge and key in _ENDS)]
    names = [string(entry[key]) for key in keys or ([] if is_titled else ["id"]) if key in entry]
    return [name for name in names if _NAME.fullmatch(name)]


def _opening(entry: Mapping[str, Any]) -> tuple[str | None, str]:
    """Return the key of an entry's text and its first sentence, redacted."""
    texts = {key: each for key, each in entry.items() if isinstance(unpacked(each), str)}
    bodies = [key for key in texts if key in _BODIES]
    for key in bodies or [key for key, text in texts.items() if text.count(" ") > 1]:
        if not is_secret_field(key, texts[key]):
            return key, next(
                (each.text for each in text_pieces(redact(normalize(texts[key]))[0])), ""
            )
    return None, ""


def _unescaped(text: str) -> str:
    """Undo the second round of escaping that models give to a string now and then."""
    if '\\"' in text and '"' not in text.replace('\\"', "").removesuffix('"'):
        text = text.replace('\\"', '"')
    return text.replace("\\n", "\n") if "\\n\\n" in text and "\n" not in text else text


def _is_short(text: str) -> bool:
    """Tell a value that means little without its key from prose that stands alone."""
    if "\n" in text or len(text) > limits.CLAIM_CHARACTERS or text.count(" ") >= _LONGEST_FIELD:
        return False
    return not _SENTENCE.match(text) and len(split_sentences(text)) <= 1


def _first_text(entry: Mapping[str, Any], names: tuple[str, ...]) -> str | None:
    return next((name for name in names if 0 < len(string(entry.get(name))) <= 300), None)
