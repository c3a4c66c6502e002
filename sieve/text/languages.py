"""The few words of German, Chinese and Japanese on which a claim's force depends.

A model judge reads these languages itself. These are for the work around it, which has no model:
to see that a claim moved under another kind of heading, or that a like sentence says otherwise.
"""

import re

NEGATION = (
    r"\b(?:nichts?|nie(?:mals|mand)?|kein(?:e[mnrs]?|esfalls)?|ohne|verboten)\b"
    r"|[不没沒别別勿未无無非禁]|な[いか]|ません|ず[に、]|ダメ|だめ"
)
BINDING = (
    r"\b(?:nie(?:mals)?|immer|muss|müssen|keinesfalls|verboten|nur (?:wenn|nach|mit))\b"
    r"|禁止|严禁|嚴禁|不要|不得|不能|切勿|绝不|絕不|必须|必須|务必|必ず|絶対|決して|ないこと|てはいけ"
)
DONE = (
    r"\b(?:erledigt|fertig|abgeschlossen|bestätigt|genehmigt|entschieden)\b"
    r"|已|(?<![未待])完[成了]|済"
)
PLANNED = (
    r"\b(?:offen\w*|geplant|pläne|ideen|vorschl[aä]ge?|aufgaben|zu erledigen)\b"
    r"|待|计划|計[劃画]|想法|提[议議案]|予定|アイデア|やること"
)
PRONOUN = r"(?-i:Er|Sie|Es|Sein|Seine|Ihr|Ihre) |[他她它彼]|[こそ]れ"
"""With which a sentence leans on the one before it."""
UNIT = (
    r" (?:(?:Sekunde|Minute|Stunde|Woche)n|(?:Tag|Monat|Jahr)en?"
    r"|Euro|Franken|Prozent|Grad|Uhr)\b"
)
REASON = r"(?:\bweil |因为|因為|由于|由於)([^,;.，；。]+)"
PLACE = r"\b(?:unter|aus|über|mit|nach|heißt) $|[在到用是叫はにをで] ?$"
"""What stands before a path or a name that a sentence is about."""

_BOUND_BEFORE = re.compile(
    r"\b(?:mindestens|höchstens|spätestens|frühestens|bis(?: zu)?|als|über|unter"
    r"|innerhalb(?: von)?) (?:\w+ )?$"
    r"|(?:至[少多]|最[少多大小高低长長短]|超[过過]|[少多大小高低][于於]|[上下]限)[^，。；、]*$"
)
_BOUND_AFTER = re.compile(r"\D{0,4}(?:以[上下]|[内內]|未満|まで)")
_VALUE = (
    r"\b(?:zwei|drei|vier|fünf|sechs|sieben|acht|neun|zehn|zwölf|hundert|tausend"
    r"|(?:mon|diens|donners|frei|sams|sonn)tag|mittwoch)(?=(?:s|mal)?\b)"
    r"|(?:[周週]|星期)[一日天]|[二两兩三四五六七八九十百千万萬]|.曜"
)
_DIGITS = dict(zip("零一二三四五六七八九两兩", (*range(10), 2, 2), strict=True))
_POWERS = {"十": 10, "百": 100, "千": 1000}
_NUMERAL = re.compile(rf"(?<!\d)[{''.join(_DIGITS | _POWERS)}]+")
_NEGATION, _VALUES = (re.compile(each, re.IGNORECASE) for each in (NEGATION, _VALUE))


def say_otherwise(one: str, other: str) -> bool:
    """Tell whether two like sentences differ in a negation, or in a number or day in words."""
    ours, theirs = (set(_VALUES.findall(text.lower())) for text in (one, other))
    denials = {len(_NEGATION.findall(text)) for text in (one, other)}
    return len(denials) > 1 or bool(ours - theirs and theirs - ours)


def is_limit(before: str, after: str) -> bool:
    """Tell by the words around a number whether it is a limit, which others may meet too."""
    return bool(_BOUND_BEFORE.search(before) or _BOUND_AFTER.match(after))


def in_digits(text: str) -> str:
    """Write Chinese and Japanese numerals below ten thousand in digits."""

    def value(numeral: re.Match[str]) -> str:
        total = digits = 0
        for sign in numeral[0]:
            if sign in _POWERS:
                total, digits = total + (digits or 1) * _POWERS[sign], 0
            else:
                digits = 10 * digits + _DIGITS[sign]
        return str(total + digits)

    return _NUMERAL.sub(value, text)
