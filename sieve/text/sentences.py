"""Where sentences end, and when two sentences are the same words."""

import re
import unicodedata
from collections.abc import Iterator

from sieve.system import limits
from sieve.text.cache import remembered

CODE_SPAN = r"(?<!`)``[^\n]{1,500}?``|`[^`]{1,500}`"

UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
"""Scripts that are written without spaces, in which each character counts as a word."""

_END = re.compile(
    rf"""(?<![.!?…])[.!?…]++["'”’»)\]]*+(?:(?<="),(?=\ "))?(?=\s)
      | (?: [。｡！？।॥؟۔։።]++ | (?<=[{UNSPACED}])(?:．|(?:[!?]++|\.)(?=[{UNSPACED}])) )
        (?:[」』”’）】》)]++(?!と|って)|(?![」』”’）】》)]))""",
    re.VERBOSE,
)
_ENCLOSED = re.compile(
    rf"""{CODE_SPAN}
      | \([^()]{{1,300}}\) | “[^“”]{{1,300}}” | «[^«»]{{1,300}}» | 「[^「」]{{1,300}}」
      | 『[^『』]{{1,300}}』 | （[^（）]{{1,300}}） | 《[^《》]{{1,300}}》
      | (?<![\w.\[])(?<!",\ )"(?=[^\s,])[^"]{{1,300}}(?<=\S)"(?!\w|,\ ")
      | (?<![\w'])'(?=\w)(?:[^']|(?<=\w)'(?=\w)){{1,300}}+(?<=\S)'(?!\w)""",
    re.VERBOSE,
)
"""Nothing ends inside these. Quoted entries of a list are not among them."""
_NEVER_LAST = re.compile(
    r"(?<![\w./-])(?:Mrs?|Ms|Mx|Dr|Prof|Sr|Sra|St|Mt|Mme|Hr|Fr|Rev|Gen|Capt|Lt|Sgt"
    r"|(?i:e\.g|i\.e|vs|cf|viz|approx|incl|excl|esp|resp|z\. ?B|d\. ?h|bzw|ggf|vgl|т\. ?е))$"
)
_SOMETIMES_LAST = re.compile(
    r"(?<![\w./-])(?:(?:[^\W\d]\.)+[^\W\d]|[^\W\d]|Ph\.D|(?i:etc|al|inc|ltd|co|corp|jr|no|nr|nos"
    r"|fig|eq|sec|ch|vol|pp|ca|est|max|min|avg|dept|ext|tel|ref|ver|hrs?|mins|ave|rd|misc|usw"
    r"|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec|mon|tues?|wed|thu|thurs|fri|sat|sun))$"
)
_GERMAN_STOPS = re.compile(
    r"""(?<![\w./-])(?:
        (?:[zZ]\.\ ?[BT]|[dD]\.\ ?h|[uUvV]\.\ ?a|[uU]\.\ ?U|[iI]\.\ ?d\.\ ?R)\.
      | (?:[oO]\.\ ?[äÄ]|u\.\ ?v\.\ ?m)(?=\.)
      | (?i:bzgl|bspw|evtl|inkl|exkl|zzgl|abzgl|ggü|sog|tägl|wöchentl|monatl)\.
      | (?:Abs|Kap|Str|[A-ZÄÖÜ][a-zäöüß]+str)\.(?=\ \d)
      | (?:Mio|Mrd|Tsd|Std)\.(?=\ (?:[a-zäöü€]|Euro|EUR))
      | (?<!I\ )(?:[Aa]m|[Ii]m|[Vv]om|[Zz]u[mr]|[Bb]eim|[Dd](?:e[mnrs]|ie|as)|[Jj]ede[mnrs]?
          | (?:[ms]?ein|ihr|unser)e[mnr])\ \d{1,3}\.(?:\d\d?\.(?=\ [a-zäöü]))?
        (?:\ (?:und|bis|oder)\ \d{1,3}\.)?(?!\ (?:The|It|We|I|D(?:er|ie|as|ann|anach))\b)
      | (?:[Aa]b|[Bb]is|[Ss]eit)\ \d\d?\.(?=\ (?:April|August|September|November))
      | \d\d?\.(?=\ (?:(?:Januar|Februar|März|Mai|Ju[nl]i|Oktober|Dezember)\b|(?:und|bis)\ \d))
    )""",
    re.VERBOSE,
)
"""The full stops of German abbreviations and ordinals, as in `z. B. am 3. Mai`."""
_GERMAN_WORD = re.compile(r"\b(?:der|das|und|ist|nicht|für|wird|sind|muss|ein|eine|vor|auf)\b")
_GERMAN_TOO = re.compile(r"\b(?:[Mm]ind|[Gg]em|[Ll]t)\.")
"""Abbreviations that could end an English sentence."""
_INITIALS = re.compile(r"(?<![\w./-])(?:[A-Z]\.)*[A-Z]$")
OPENER = re.compile(
    r"(?:The|This|That|These|Those|There|Then|It|I|We|You|He|She|They|An?|But|If|When|Do|Use"
    r"|Never|Always|No|Not|In|On|For|My|Our)\b(?!\.)"
)
_NUMBERING = re.compile(r"(?:^|[;.] )(?:\d{1,2}|[a-z]|[IVX]{1,4})$|: 1$")
_NEXT = re.compile(r"\s*(\S.{0,12})", re.DOTALL)
_PLAIN_MARKS = str.maketrans("‘’“”–—‑", "''\"\"---", "`\u200b\u00ad")
_WIDE_MARKS = str.maketrans("。、「」『』„", '.,"""""') | {
    0xFEE0 + at: at for at in range(0x21, 0x7F)
}
_HAS_UNSPACED = re.compile(f"[{UNSPACED}]")
_IDLE_SPACE = re.compile(rf" (?=[{UNSPACED}])|(?<=[{UNSPACED}]) |(?<=[{UNSPACED}][,.:;!?]) ")
_QUOTED = re.compile(r""""[^"]{0,600}"|“[^”]{0,600}”|(?<!\w)'\w.{0,600}?'(?!\w)""")


def split_sentences(text: str) -> list[str]:
    """Split prose into sentences, each on one line. Colons and semicolons end nothing."""
    flat = " ".join(text.split())
    return [flat[start:end] for start, end in sentence_spans(flat)]


def sentence_spans(text: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each sentence of a text whose spaces are single."""
    start = 0
    for end in [*_ends(text), len(text)]:
        while start < end:
            start += text[start] == " "
            stop = _cut(text, start, end)
            if start < stop:
                yield start, stop
            start = stop


@remembered
def wording(text: str) -> str:
    """Return a key that ignores wrapping, letter case, typography and a final full stop."""
    plain = unicodedata.normalize("NFC", text).translate(_PLAIN_MARKS).replace("**", "")
    return " ".join(plain.casefold().split()).rstrip(". ")


@remembered
def loose_wording(text: str) -> str:
    """Also ignore the width of signs, and spaces in scripts that need none.

    `wording` cannot do so, since the ids of stored findings are made from it.
    """
    return _IDLE_SPACE.sub("", wording(text.translate(_WIDE_MARKS)))


def _ends(text: str) -> Iterator[int]:
    text = _with_english_quotes(text)
    marks = list(_END.finditer(text))
    if not marks:
        return
    inside = bytearray(len(text) + 1)
    for span in _ENCLOSED.finditer(text):
        inside[span.start() + 1 : span.end()] = b"\1" * (len(span[0]) - 1)
    for pattern in (_GERMAN_STOPS, _GERMAN_TOO)[: 1 + bool(_GERMAN_WORD.search(text))]:
        for span in pattern.finditer(text):
            inside[span.start() + 1 : span.end() + 1] = b"\1" * len(span[0])
    for mark in marks:
        following = _NEXT.match(text, mark.end())
        if following and not inside[mark.end()] and _is_end(text, mark, following[1]):
            yield mark.end()


def _with_english_quotes(text: str) -> str:
    """Turn „these“ and »these« round, for German closes a quotation with what others open one."""
    if "„" in text:
        text = text.translate(str.maketrans("„“", "“”"))
    if re.match(r"[^«]*?(?<!\S)»\w[^«»]*«", text):
        text = text.translate(str.maketrans("»«", "«»"))
    return text


def _is_end(text: str, mark: re.Match[str], following: str) -> bool:
    before = text[max(0, mark.start() - 16) : mark.start()]
    if _HAS_UNSPACED.match(before[-1:]):
        return True
    if mark[0] != ".":
        return not following[0].islower() or mark[0][0] not in ".!?…"
    if _NEVER_LAST.search(before) or _NUMBERING.search(before):
        return False
    if _INITIALS.search(before):
        return bool(OPENER.match(following))
    if _SOMETIMES_LAST.search(before):
        return following[0].isupper() and ("." not in before[-3:] or not _is_name(following))
    return True


def _is_name(following: str) -> bool:
    """After "a.m." a capital can start a time zone or a weekday, and not a sentence."""
    return bool(re.match(r"[A-Z]{2,4}\b|[A-Z][a-z]+day\b|Eastern|Pacific|Central", following))


def _cut(text: str, start: int, end: int) -> int:
    most = start + limits.CLAIM_CHARACTERS
    if end <= most:
        return end
    for gap in ("; ", "；", ", ", "，", "、", " "):
        found = text.rfind(gap, (start + most) // 2, most)
        if found > 0:
            return found + len(gap.rstrip())
    return most


def unquoted(text: str) -> str:
    """Return what a claim says itself, without what it quotes."""
    return _QUOTED.sub(" ; ", text)
