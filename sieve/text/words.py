"""Split a sentence into tokens or words, and know which of them negate.

A *token* is a unit as written: a path, a code span or `1,200.50` is one. A *word* is the smallest
part that can be looked up: `notes/plan.md` has three. Every other module splits text with these.
"""

import re

from sieve.text.sentences import UNSPACED, wording

BREAKS = frozenset([*",;:.!?()[]—–|→", "-", "--", "->", "=>"])
"""The tokens that end a clause."""

NEGATIONS = frozenset(
    str.split(
        "not no never none nobody nothing neither nor without cannot can't won't don't doesn't"
        " didn't isn't aren't wasn't weren't hasn't haven't hadn't shouldn't mustn't couldn't"
        " wouldn't"
    )
)
NEGATION_REACH = 3
"""A negation governs at most so many words after it."""
NEGATION = "|".join(sorted(NEGATIONS)).replace("'", "['’]")
"""A pattern for any of them."""
STANDS_FOR_NO = re.compile(
    r"\b(?:non-(?!zero)|(?<!non-)(?:zero|blocked|stopped|paused|avoid)\s)", re.IGNORECASE
)
"""Words that can be replaced by `no`, as in `zero errors`."""
MAY_NEGATE = "avoid ban forbid forbidden prohibit refuse lack fail disable off stop unable"
"""Words that may be a negation reworded: `do not push` may become `pushing is forbidden`."""
NEGATING_HEADING = re.compile(
    r"\b(never|(do )?not|don[’']?ts?|doesn[’']?t|avoid|forbidden|prohibited|banned|den(y|ied)|"
    r"disallowed|anti-?patterns?|rejected|deprecated|obsolete|retracted|myths?|cancell?ed)\b",
    re.IGNORECASE,
)
"""Words by which a heading negates the claims under it."""

_TOKEN = re.compile(
    r"""`[^`\n]{1,200}`                                         # code
    | (?<![^\s(\["']) [\w~.:-]{0,80} (?:/{1,2}[\w.~@*-]{1,80}){2,20} (?<=\w)   # a path
    | [#~$€£/]{0,2}\w+ (?: (?:[./@:]{1,3} | (?<=\d),(?=\d{3}) | -(?=\d)) \w+ )* (?:%|'t\b|'clock)?
    | (?<=\w)'(?:s|d|m|ll|re|ve)\b
    | [-=]> | -- | (?<=\s)-(?=\s) | [,;:.!?()\[\]—–|→]""",
    re.VERBOSE | re.IGNORECASE,
)
_WORD = re.compile(
    rf"\d+(?:[.:]\d+)*(?:~[a-z]+|(?!\w))|[{UNSPACED}]|[^\W_{UNSPACED}]+(?:\.\d+)*|[,;:.()—–]"
)
_UNSPACED_CHARACTER = re.compile(f"[{UNSPACED}]")
_CLAUSE_BREAK = re.compile(
    r"[;:()|—–→]|[,.]\s|\s-+>?\s|(?=\b(?:but|and|because|since|so|unless|except|if|when|until)\s)"
)
_IDENTIFIER = re.compile(r"[\w~.@:/-]*\w")
_IDENTIFIER_MARK = re.compile(r"\w[_@/]\w|[a-z]{2}\.[a-z]{2}|[a-z][A-Z]|[a-zA-Z]\d+[a-zA-Z]|^--\w")
_CONTRACTION = re.compile(r"\b(?:can|won|shan)['’]t\b|n['’]t\b", re.IGNORECASE)


def tokens(text: str) -> list[re.Match[str]]:
    """Return the tokens and breaks of a text, with their places in it."""
    return list(_TOKEN.finditer(text.replace("’", "'").replace("\\n", "  ")))


def words_and_breaks(text: str) -> list[str]:
    """Return the words and breaks of a text, with `n't` written as `not`."""
    return _WORD.findall(_CONTRACTION.sub(" not", text))


def split_words(text: str) -> list[str]:
    """Return the words of a text, in lower case."""
    return [word for word in words_and_breaks(wording(text)) if word not in BREAKS]


def count_words(text: str) -> int:
    """Return about how many words a text has. Without spaces, a word takes two characters."""
    rest, characters = _UNSPACED_CHARACTER.subn(" ", text)
    return len(rest.split()) + (characters + 1) // 2


def spaced(text: str) -> str:
    """Return the words between spaces, so that `in` finds a phrase whatever its punctuation."""
    return f" {' '.join(split_words(text))} "


def clauses(text: str) -> list[str]:
    """Split a sentence at its punctuation, and before the words that join clauses."""
    return [part.strip() for part in _CLAUSE_BREAK.split(text) if part.strip()]


def identifiers(text: str) -> list[str]:
    """Return the paths, addresses, flags, ids and names from code in a text, in lower case."""
    found = _IDENTIFIER.findall(text)
    return [name.casefold() for name in found if len(name) > 4 and _IDENTIFIER_MARK.search(name)]
