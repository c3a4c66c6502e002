"""Read numbers, measures, times and dates: find them in a text, and give each one spelling."""

import re
from decimal import Decimal

from sieve.text.sentences import UNSPACED

MONTHS = str.split(
    "january february march april may june july august september october november december"
)
WEEKDAYS = str.split("monday tuesday wednesday thursday friday saturday sunday")
MONTH_NAMES = {name: month for month in MONTHS for name in (month, month[:3])} | {
    "sept": "september"
}
"""Each way to write a month in lower case, and its full name."""
SHORT_WEEKDAYS = str.split("mon tue tues wed thu thurs fri")
ISO_DATE = r"\d{4}-\d\d-\d\d"
DIGITS = re.compile(r"\d+(?:[.,]\d+)*")
PROBABILITY = (
    r"(?P<amount>\d{1,3}(?:[.,]\d+)?|\.\d+)(?!\d)(?: ?(?P<scale>%|percent|(?:/|out of) ?10{1,2}))?"
)

_SMALL = str.split(
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
    " fifteen sixteen seventeen eighteen nineteen"
)
_TENS = str.split("twenty thirty forty fifty sixty seventy eighty ninety")
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_VALUES = {word: n for n, word in enumerate(_SMALL)} | {
    word: 10 * n for n, word in enumerate(_TENS, 2)
}
_RANKS = {word: n for n, word in enumerate(_ORDINALS.split(), 1)}
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
NUMBER_WORDS = [word for word in (*_VALUES, *_SCALES) if word != "one"]
"""`one` is left out, being more often a pronoun than a count."""
_HALF = Decimal("0.5")
_SIGNS = {"$": "dollar", "€": "euro", "£": "pound", "¥": "yen"}
_MEASURES = {
    "second": {
        "ms millisecond": "0.001",
        "s sec second": "1",
        "min minute": "60",
        "h hr hour": "3600",
        "day": "86400",
        "wk week": "604800",
        "fortnight": "1209600",
    },
    "month": {"month": "1", "yr year": "12", "decade": "120"},
    "byte": {
        "byte": "1",
        "kb kib kilobyte": "1e3",
        "mb mib megabyte": "1e6",
        "gb gib gigabyte": "1e9",
        "tb tib terabyte": "1e12",
    },
    "metre": {
        "mm millimetre millimeter": "0.001",
        "cm centimetre centimeter": "0.01",
        "metre meter": "1",
        "km kilometre kilometer": "1000",
    },
    "gram": {"mg milligram": "0.001", "g gram": "1", "kg kilo kilogram": "1000"},
    "litre": {"ml millilitre milliliter": "0.001", "l litre liter": "1"},
    "mile": {"mile": "1"},
    "percent": {"% percent": "1"},
    "dollar": {"dollar usd": "1"},
    "euro": {"euro eur": "1"},
    "pound": {"pound gbp lb": "1"},
    "yen": {"yen": "1"},
}
_UNITS = {
    name: (base, Decimal(factor))
    for base, sizes in _MEASURES.items()
    for names, factor in sizes.items()
    for name in names.split()
}
_IDIOMS = {
    r"(?:half an|(?<!and )a half)[- ]hour\b": "30 minutes",
    r"(half past|quarter past|quarter to) one\b": r"\1 1",
    r"three[- ]quarters of an hour": "45 minutes",
    r"(?:a )?quarter of an hour": "15 minutes",
    r"an? (minute|hour|day|week|month|year) and a half": r"1.5 \1",
    r"half a (?=dozen|million|billion|day|year|minute|second|kilo|lit[er]{2}|met[er]{2})": "0.5 ",
    r"an? (?=dozen|hundred|thousand|million|billion|fortnight|decade)": "1 ",
    r"(?<=for |ter |hin )an? (?=(?:minute|hour|day|week|month|year)\b)": "1 ",
    r"(?:noon|midday)\b": "12:00",
    r"midnight\b": "0:00",
    r"twice\b": "2 times",
    r"per cent\b": "percent",
}

_NUMBER = r"(?<![\w.:~])(\d{1,15}(?:\.\d{1,15})?)"
_MONTH = "|".join(MONTH_NAMES)
_SPELLED = "|".join([*_VALUES, *_SCALES])
_UNIT = "|".join(sorted(_UNITS, key=len, reverse=True))

_NUMERIC_DATE = rf"{ISO_DATE}|\d\d?[/.]\d\d?[/.]\d{{4}}"
_NAMED_MONTH = "|".join(name.title() + r"\.?" * (name not in MONTHS) for name in MONTH_NAMES)
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DATE = re.compile(
    rf"\b(?:{_NUMERIC_DATE}|{_DAY} (?:of )?(?:{_NAMED_MONTH})(?:,? \d{{4}})?|"
    rf"(?:{_NAMED_MONTH}) (?:{_DAY}(?:,? \d{{4}})?|\d{{4}})|(?:{'|'.join(WEEKDAYS).title()})s?|"
    rf"(?<=[a-z] )(?:{'|'.join(MONTHS).title()}))(?!\w)"
)
_COUNT = "|".join(f"{word}(?:-one)?" if word in _TENS else word for word in NUMBER_WORDS)
_AMOUNT = re.compile(
    rf"(?<![\w.])(?:[$€£¥]?v?\d+(?:[.,:]\d+)*(?:%|[a-z]{{1,2}}\b)?|(?:{_COUNT})\b)"
    rf"(?:[ -](?:{_COUNT})\b){{0,6}}(?!\w)(?P<unit>[ -][a-z]+)?",
    re.IGNORECASE,
)
_NUMERAL = re.compile(r"[~$€£]{0,2}\d[\d,.:/-]*(?:%|[a-z]{1,3})?")


def normalise(text: str) -> str:
    """Rewrite values: `half an hour` and `30 min` both become `1800~second`."""
    for idiom, plain in _IDIOM_PATTERNS:
        text = idiom.sub(plain, text)
    for pattern, rewrite in _STEPS:
        text = pattern.sub(rewrite, text)
    return text


def find_dates(text: str) -> list[str]:
    """Return the dates in a text, as they are written."""
    return _DATE.findall(text)


def find_numbers(text: str) -> list[tuple[str, str]]:
    """Return each number outside a date as it is written, alone and with the word after it."""
    found = _AMOUNT.finditer(re.sub(f"[{UNSPACED}]+", " ; ", _DATE.sub(" ; ", text)))
    return [(one[0].removesuffix(one["unit"] or ""), one[0]) for one in found]


def is_numeral(token: str) -> bool:
    """Tell whether a token in lower case is an amount, a time or a date in digits."""
    return bool(_NUMERAL.fullmatch(token))


def is_numeric_date(token: str) -> bool:
    """Tell whether a token starts with a date in digits."""
    return bool(re.match(_NUMERIC_DATE, token))


def probability(text: str) -> float | None:
    """Read `80%`, `80`, `0.8` or `8/10`."""
    found = re.fullmatch(PROBABILITY, text.strip())
    return probability_in(found) if found else None


def probability_in(found: re.Match[str]) -> float | None:
    """Return the value of a match whose pattern holds `PROBABILITY`, unless it is above one."""
    amount, scale = float(found["amount"].replace(",", ".")), found["scale"]
    out_of = (10 if scale.endswith("10") else 100) if scale else (1 if amount <= 1 else 100)
    return amount / out_of if amount <= out_of else None


def has_digit(text: str) -> bool:
    """Tell whether a text has a digit."""
    return any(map(str.isdecimal, text))


def _plain(value: Decimal) -> str:
    return format(value.normalize(), "f")


def _spelled(match: re.Match[str]) -> str:
    words = re.split(r"[ -]+", match[0].lower())
    if words == ["one"] and not _FOLLOWING_UNIT.match(match.string, match.end()):
        return match[0]  # More often a pronoun than a count.
    total = group = 0
    for word in words:
        if word in _VALUES:
            group += _VALUES[word]
        elif _SCALES.get(word, 0) >= 1000:
            total, group = total + (group or 1) * _SCALES[word], 0
        elif word in _SCALES:
            group = (group or 1) * _SCALES[word]
    return str(total + group)


def _scaled(match: re.Match[str]) -> str:
    scale = {"k": 10**3, "M": 10**6, "bn": 10**9, "K": 10**3}.get(match[2])
    return _plain(Decimal(match[1]) * (scale or _SCALES[match[2].strip().lower()]))


def _iso_date(match: re.Match[str]) -> str:
    return f"{int(match[3])} {MONTHS[int(match[2]) - 1].title()} {match[1]} "


def _month(match: re.Match[str]) -> str:
    return MONTH_NAMES.get(match[1].lower(), match[1]).title()


def _spoken_time(match: re.Match[str]) -> str:
    offset = {"half past": 30, "quarter past": 15, "quarter to": -15}[match[1].lower()]
    hour, minute = divmod(60 * int(match[2]) + offset, 60)
    return f"{hour or 12}:{minute}"


def _clock(match: re.Match[str]) -> str:
    afternoon = re.search(r"^p|noon|evening|night", match[3].lower())
    return f"{int(match[1]) % 12 + 12 * bool(afternoon)}:{match[2] or '00'}"


def _measure(match: re.Match[str]) -> str:
    base, factor = _UNITS[match[2].lower()]
    if match[2] == "s" and re.fullmatch(r"(?:1\d|20)\d0", match[1]):
        return match[1]  # A decade, such as the 1960s.
    return f"{_plain(Decimal(match[1]) * factor)}~{base}"


_FOLLOWING_UNIT = re.compile(rf"[ -](?:{_UNIT}|o'clock|[ap]m)\b", re.IGNORECASE)
_IDIOM_PATTERNS = [
    (re.compile(rf"\b(?:{idiom})", re.IGNORECASE), plain) for idiom, plain in _IDIOMS.items()
]
_STEPS = [
    (re.compile(r"(?<=\d),(?=\d{3}\b)"), lambda _: ""),
    (re.compile(rf"{_NUMBER}([kKM]|bn| (?:{'|'.join(_SCALES)}))\b"), _scaled),
    (
        re.compile(
            rf"\b(?:{_SPELLED})(?:(?:[ -]|(?<=hundred) and )(?:{_SPELLED})){{0,8}}\b", re.IGNORECASE
        ),
        _spelled,
    ),
    (re.compile(rf"{_NUMBER} and a half\b"), lambda match: _plain(Decimal(match[1]) + _HALF)),
    (re.compile(r"\b(half past|quarter past|quarter to) (\d\d?)\b", re.IGNORECASE), _spoken_time),
    (re.compile(r"\b(\d{4})-(0[1-9]|1[0-2])-(\d\d)(?:T|\b)"), _iso_date),
    (re.compile(rf"\b(?=[A-Z])((?i:{_MONTH}))\b\.?(?= \d)"), _month),
    (re.compile(rf"(?<=\d )(?=[A-Z])((?i:{_MONTH}))\b"), _month),
    (
        re.compile(
            rf"\b({'|'.join(_RANKS)})(?= of (?:{_MONTH}|(?:each|every|the) month)\b)", re.IGNORECASE
        ),
        lambda match: str(_RANKS[match[1].lower()]),
    ),
    (re.compile(r"(?<=\d)(?:st|nd|rd|th)\b"), lambda _: ""),
    (
        re.compile(
            r"\b(\d\d?)(?:[:.](\d\d))?(?: o'clock)? ?"
            r"([ap]\.m\b\.?|[ap]m\b|in the (?:morning|afternoon|evening)|at night)",
            re.IGNORECASE,
        ),
        _clock,
    ),
    (re.compile(r"\b0(?=\d:\d\d)"), lambda _: ""),
    (re.compile(r"([$€£¥]) ?(\d+(?:\.\d+)?)"), lambda match: f"{match[2]} {_SIGNS[match[1]]}"),
    (re.compile(rf"{_NUMBER}[ -]?({_UNIT})s?(?!\w)", re.IGNORECASE), _measure),
]
