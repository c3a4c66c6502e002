"""Tell whether a text has an answer: the same value in any notation, or the same name."""

import re
from collections.abc import Sequence
from string import ascii_uppercase

from sieve.records.probes import GapKind
from sieve.text.languages import in_digits
from sieve.text.sentences import UNSPACED, wording
from sieve.text.terms import keys, overlap, read_terms
from sieve.text.values import DIGITS, MONTHS, NUMBER_WORDS, WEEKDAYS

_IRREGULAR = {"one": "first", "two": "second", "three": "third", "five": "fifth"}
_IRREGULAR |= {"eight": "eighth", "nine": "ninth", "twelve": "twelfth"}
_CARDINALS = {
    _IRREGULAR.get(word, re.sub("y$", "ie", word) + "th"): word for word in ("one", *NUMBER_WORDS)
}
# After a number, `second` is the unit.
_ORDINAL = re.compile(rf"(?<!\d[ -])\b(?:{'|'.join(_CARDINALS)})\b", re.IGNORECASE)
_UNIT = re.compile(r"%|[ -]?[A-Za-z]+")
_SIGNS = re.compile("[$€£¥~≈]")
_RANGE = re.compile(rf"({DIGITS.pattern})(?: ?[-–] ?| to )({DIGITS.pattern})")
_YEAR = re.compile(r"(?:19|20)\d\d")
_EXTENSION = re.compile(r"\.[a-z]{1,5}$")
_LETTER = re.compile(r"\W*(?:(?i:option|choice) )?\(?([A-H]|[a-h](?=\W*$))(?:\s*$|[).:,*]| [—–(-])")
_CLEARLY_NEARER = 0.2


def holds(text: str, answer: str) -> bool:
    """Tell whether a text has an answer's words, in any letter case, inflection or notation."""
    if re.search(as_words(answer), wording(text)):
        return True
    wanted = keys(answer)
    # Word by word too, because "five minutes" as a whole is one duration and holds no 5.
    return bool(wanted) and wanted <= keys(text).union(*map(keys, text.split()))


def gives_away(text: str, answer: str) -> bool:
    """Tell whether a text holds an answer in any form; a word counts even inside a longer one."""
    return holds(text, answer) or (not answer[:1].isdigit() and wording(answer) in wording(text))


def as_words(answer: str) -> str:
    """Return a pattern for an answer's wording that does not match inside a word or a number."""
    words = wording(answer)
    if re.match(f"[{UNSPACED}]", words):
        return re.escape(words)
    if re.fullmatch(r"[\d.,:-]+", words):
        return rf"(?<!\d)(?<!\d[.,:-]){re.escape(words)}(?![.,:-]?\d)"
    return rf"(?<!\w){re.escape(words)}(?!\w)"


def has_value(text: str, answer: str, kind: GapKind, sentence: str) -> bool:
    """Tell whether a text gives the answer that was cut out of a sentence."""
    match kind:
        case "number":
            return _has_number(text, answer, sentence)
        case "calendar":
            return _has_date(text, answer)
        case "identifier":
            return _has_identifier(text, answer)
        case "name":
            return _has_name(text, answer)
    return holds(text, answer) or _has_number(text, answer, sentence)


def share_of(phrase: str, text: str, *, without: str = "") -> float:
    """Return how much of a phrase a text has, leaving out words that the question gave."""
    wanted = keys(phrase) - keys(without) or keys(phrase)
    return len(wanted & keys(text)) / len(wanted) if wanted else 0


def is_reversed(phrase: str, text: str) -> bool:
    """Tell whether just one of two wordings is a denial."""
    return len({any(term.negated for term in read_terms(each)) for each in (phrase, text)}) > 1


def lettered(options: Sequence[str]) -> str:
    """Write options on one line, each after its letter."""
    return " ".join(f"({ascii_uppercase[at]}) {option}" for at, option in enumerate(options))


def chosen(text: str, options: Sequence[str]) -> str | None:
    """Return the option that a reply picks, by its letter or in words; None if that is unclear."""
    if found := _LETTER.match(text):
        at = ascii_uppercase.index(found[1].upper())
        return options[at] if at < len(options) else None
    (best, option), (next_best, _) = sorted((overlap(text, o), o) for o in options)[::-1][:2]
    return option if best - next_best >= _CLEARLY_NEARER else None


def _counted(text: str) -> str:
    return _ORDINAL.sub(lambda found: _CARDINALS[found[0].lower()], in_digits(text))


def _has_number(text: str, answer: str, sentence: str) -> bool:
    said, number = (_counted(_SIGNS.sub("", each)) for each in (text, answer))
    found = re.search(as_words(answer), wording(sentence))
    unit = _UNIT.match(found.string, found.end()) if found else None
    measure = keys(number + unit[0]) if unit else frozenset()
    if len(measure) == 1 and "~" in (value := min(measure)):
        # With a unit of its own, the reply must be the same amount: 30 hours are not 30 minutes.
        base = value.partition("~")[2]
        if alike := {key for key in keys(said) if key.endswith(f"~{base}")}:
            return value in alike
    if (ends := _RANGE.findall(number)) and ends == _RANGE.findall(said):
        return True
    return holds(said, number) or (len(measure) == 1 and measure <= keys(said))


def _has_date(text: str, answer: str) -> bool:
    """Take a date without its year, and a weekday or month by its first letters."""
    said, wanted = keys(_counted(text)), keys(_counted(answer))
    if not any(map(_YEAR.fullmatch, said)):
        wanted = frozenset(key for key in wanted if not _YEAR.fullmatch(key)) or wanted
    named = {_in_full(word) for word in re.findall(r"[a-z]{3,}", wording(text))}
    same_name = answer.isalpha() and _in_full(wording(answer)) in named
    return same_name or holds(text, answer) or bool(wanted and wanted <= said)


def _in_full(word: str) -> str:
    return next((name for name in (*WEEKDAYS, *MONTHS) if name.startswith(word)), word)


def _has_identifier(text: str, answer: str) -> bool:
    """Take a file without its folder or extension, but not a namesake in another folder."""
    wanted = _path(answer)
    if " " in answer.strip() or not wanted:
        return holds(text, answer)
    text = re.sub(f"[{UNSPACED}，。]", " ", text) if answer.isascii() else text
    for word in wording(text).split():
        said = _path(word)
        shared = min(len(said), len(wanted))
        if shared and said[-shared:] == wanted[-shared:]:
            return True
        alone = len(said) == 1 and (len(text.split()) == 1 or len(said[0]) >= len(wanted[-1]))
        if alone and (said[0] == _EXTENSION.sub("", wanted[-1]) or _qualifies(said, wanted)):
            return True
    spelled = re.sub(r"[\W_]", "", wording(text)) == re.sub(r"[\W_]", "", wanted[-1])
    return spelled or (len(wanted) == 1 and bool(re.search(as_words(answer), wording(text))))


def _path(word: str) -> list[str]:
    bare = wording(word).lstrip("\"'([@~.-*").rstrip("\"')](,.;:!?*")
    return [part for part in re.split(r"[/\\]", bare) if part]


def _qualifies(said: Sequence[str], wanted: Sequence[str]) -> bool:
    """Tell whether one is the other with its class or module, as `Store.flush_all`."""
    short, long = sorted((said[-1], wanted[-1]), key=len)
    return long.endswith((f".{short}", f"::{short}")) and not _EXTENSION.search(long)


def _has_name(text: str, answer: str) -> bool:
    """Take a first name or a surname alone, but not beside another."""
    names = {word.lower() for word in re.findall(r"\w{3,}", answer)}
    said = {word.lower() for word in re.findall(r"\w{3,}", text)}
    return holds(text, answer.lstrip("@")) or bool(said and said <= names)
