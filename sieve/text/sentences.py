"""Where sentences end, and when two sentences are the same words."""

import re
import unicodedata
from collections.abc import Iterator

from sieve.system import limits
from sieve.text.cache import remembered

CODE_SPAN = r"(?<!`)``[^\n]{1,500}?``|`[^`]{1,500}`"

_END = re.compile(
    r"""(?<![.!?…])[.!?…]++["'”’»)\]]*+(?:(?<="),(?= "))?(?=\s)|[。！？।॥؟۔։።]++[」』”’）]*+"""
)
_ENCLOSED = re.compile(
    rf"""{CODE_SPAN}
      | \([^()]{{1,300}}\) | “[^“”]{{1,300}}” | «[^«»]{{1,300}}» | 「[^「」]{{1,300}}」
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
_INITIALS = re.compile(r"(?<![\w./-])(?:[A-Z]\.)*[A-Z]$")
OPENER = re.compile(
    r"(?:The|This|That|These|Those|There|Then|It|I|We|You|He|She|They|An?|But|If|When|Do|Use"
    r"|Never|Always|No|Not|In|On|For|My|Our)\b(?!\.)"
)
_NUMBERING = re.compile(r"(?:^|[;.] )(?:\d{1,2}|[a-z]|[IVX]{1,4})$|: 1$")
_NEXT = re.compile(r"\s*(\S.{0,12})", re.DOTALL)
_PLAIN_MARKS = str.maketrans("‘’“”–—‑", "''\"\"---", "`\u200b\u00ad")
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


def _ends(text: str) -> Iterator[int]:
    marks = list(_END.finditer(text))
    if not marks:
        return
    inside = bytearray(len(text) + 1)
    for span in _ENCLOSED.finditer(text):
        inside[span.start() + 1 : span.end()] = b"\1" * (len(span[0]) - 1)
    for mark in marks:
        following = _NEXT.match(text, mark.end())
        if following and not inside[mark.end()] and _is_end(text, mark, following[1]):
            yield mark.end()


def _is_end(text: str, mark: re.Match[str], following: str) -> bool:
    before = text[max(0, mark.start() - 16) : mark.start()]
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
    for gap in ("; ", ", ", " "):
        found = text.rfind(gap, (start + most) // 2, most)
        if found > 0:
            return found + len(gap) - 1
    return most


def unquoted(text: str) -> str:
    """Return what a claim says itself, without what it quotes."""
    return _QUOTED.sub(" ; ", text)
