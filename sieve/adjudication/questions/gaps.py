"""Find what is worth asking of a sentence: who, why, what came next, or one hard detail.

An ordinary word is never a gap, since it has synonyms and can often be guessed. Nor is a number
that only counts the log's own entries, or a name that the rest of the sentence spells out.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

from sieve.judging.extras.sentence import read_sentence
from sieve.records.memory import Passage
from sieve.records.probes import BLANK, GapKind, Topic
from sieve.text import languages
from sieve.text.sentences import UNSPACED
from sieve.text.terms import keys
from sieve.text.values import MONTH_NAMES, NUMBER_WORDS, WEEKDAYS, find_dates, has_digit


def _words(text: str) -> str:
    return "|".join(text.split())


_SPEAKS = _words(
    "said says told tells asked asks wants wanted prefers preferred decided approved requested"
    " suggested proposed agreed confirmed noted reported warned insisted recommended rejected"
    " flagged mentioned thinks believes likes hates chose promised wrote replied pointed corrected"
)
_WORD = "[A-Z][a-zà-ÿ]{2,}"
_NAME = rf"(?<![\w@/.'’-])(?:@\w{{3,}}|{_WORD}(?:(?: [A-Z]\.)? {_WORD})?+)(?![\w/-]|\.\w)"
_SPEAKER = re.compile(
    rf"({_NAME}) (?:\w+ly |also |has |had )?(?:{_SPEAKS})\b"
    rf"|\b(?i:(?:{_SPEAKS}|reviewed|assigned) by|according to|ask|asked|tell|told) ({_NAME})"
)
_DOER = re.compile(rf"(?:\b[a-z]+ed (?:by|with)|\b[Pp]er|\bfrom|\bcalled|\bnamed) ({_NAME})")
_DEED = re.compile(r" (?:\w+ly |has |had )?(?:[a-z]{2,}(?:ed|s)|will|must)\b")
_ONE_OF_SEVERAL = re.compile(r"(?:,| and| or| [&+]|/) ?[A-Z@]")
_CALLED = re.compile(rf"\b(?:called|named) ({_NAME})")
_FIELD = re.compile(
    r"^\W*([A-Za-z][a-z]+(?: [A-Za-z]+){0,2}): (@?[A-Z]\w[\w./-]*\w(?: [A-Z]\w+)?)(?:\.?$| [(—])"
)
_NO_FIELD = re.compile(r"(?i)status|state|note|result|phase|priority|type|mode|role|level|focus")
_NO_NAME = re.compile(
    r"(?:ing|ly|tion|sion|ment|ity|ness|ed|ive|ous|[^aeiou]s)$|^(?:User|Human|Agent|Assistant"
    r"|Owner|Operator|Team|GitHub|Git|English|Google|Markdown|Phase|Session|Someone|Everyone"
    r"|None|True|False|Yes|Active|Complete|High|Low|Medium)\b|^[A-Z]+$"
)

_CLAUSE = r"((?:`[^`]*`|\([^()]*\)|(?!\s[—–-]+\s|[.!?](?:\s|$)|, (?:so|but|which)\b)[^;|()—`])+)"
_REASON = re.compile(
    r"(?<!\bnot )(?<!just )\b(?:because(?: of)?|so that|due to|in order to"
    rf"|since(?= (?:it|they|we|there)\b)|(?:Reason|Why|Rationale):) {_CLAUSE}"
)
_CAUSE = re.compile(r"(?:^|: )([^:;,|()—]+), so (?!far|that|much|many)")
_THEN = re.compile(rf"(?:[,;] (?:and )?| and )(?i:then) {_CLAUSE}")
_CONDITION = re.compile(
    rf"[\w`],? (?i:unless|only (?:if|when|after)|except (?:if|when|for)) {_CLAUSE}"
)
_CONSEQUENCE = re.compile(
    r"^(?:[\w ]+: )?(?i:if|when|before|after) [^,:;→]{12,90}(?:,| →|:) ((?:(?! [—–] )[^;:→])+?)\.?$"
)
_INSTEAD = re.compile(
    r"(?i:\b(?:use|prefer|chose|choose)) ((?:(?! for )[^,;:—()])+?)"
    r"(?: instead of| rather than| over|, not) \S"
)
_LABELLED = re.compile(r"^\W*(\w[\w /-]{6,40}): ((?:(?! [—–] | -- )[^;:→|])+?)\.?$")
_CUSTOMARY = re.compile(r"(?i)explicit|approv|otherwise|necessary|needed|relevant|^that|, or ")
_LASTING = re.compile(r"(?i)lesson|learning|decision|rule|convention|preference|gotcha|pattern")
_LINK = re.compile(r"(?<=→ )[^→;:()—]+?(?= →|\.?$)|(?<=-> )[^>;:()—]+?(?= ->|\.?$)")
_PHRASE_TERMS = range(3, 11)

_ASIDE = re.compile(r"""\([^()]*\)?|\[[^\[\]]*\]|"[^"]*"|“[^”]*”|(?<!\w)'[^']*'(?!\w)""")
_CODE = re.compile(r"`([^`\n]{1,200})`|https?://\S+")
_BARE_IDENTIFIER = re.compile(
    r"(?<![\w/.@~-])(?:[~.]{0,2}[\w./-]*[A-Za-z_]\.(?:[a-z]{2,4})|[A-Za-z]+(?:_[A-Za-z0-9]+)+"
    r"|[a-z]+(?:[A-Z][a-z]+){2,}|[A-Za-z]{3,}-\d+(?:\.\d+)+)(?![\w/(-]|\.\w)",
    re.ASCII,
)
_LOOKS_LIKE_CODE = re.compile(r"\w[-_./:@]\w|[a-z][A-Z]|--\w")
_NO_SINGLE_NAME = re.compile(
    r"[{}<>\[*|=\"'$,…]|\.\.\.|\(.+\)|YYYY|path/to|\d{4}-\d\d|^[0-9a-f]{7,40}$|^#|:[/\d]|: "
    r"|^v?[\d.]+$"
)
_WELL_KNOWN = re.compile(
    r"(?i)^(?:git|gh|npm|npx|pnpm|yarn|pip|uv|cargo|go|make|docker|dotnet|bun|python3?|node) "
    r"|(?:^|/)(?:readme|claude|agents|memory|soul|user|changelog|contributing|license|package"
    r"|tools|tsconfig|pyproject|cargo|index|main|config|settings|setup|__init__)\.\w+$"
    r"|^(?-i:[A-Z][a-z]+)\.js$|^(?-i:[A-Z]+)\.md$|(?:Error|Exception)$|^(?:pre-commit|node_modules|actions/|\.git)"
)
_OBJECT = re.compile(
    r"(?i)(?:\b(?:in|at|under|to|into|from|via|through|with|uses?|using|run|call|check|read|set"
    r"|update|extend|named|called|is)(?: the)?|^[\w ]+:) $|" + languages.PLACE
)
_ACTS = re.compile(r" (?:\w+ )?(?:[a-z]+s|must|should|can)\b")
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_PLAIN_PARTS = keys("src lib test doc get set is has run file util helper service config data new")
_LONGEST_IDENTIFIER = 48

_AMOUNT = re.compile(
    r"(?<![A-Za-z0-9_#/.,:+×–-])(\d\d?:\d\d|\d+(?:,\d{3})*(?:\.\d+)*(?:[kKM]\b)?"
    rf"|\b(?:{'|'.join(NUMBER_WORDS[2:27])})\b(?![ -](?:{'|'.join(NUMBER_WORDS)}|one)))"
    r"(?![.,:/–-]?\d| ?[→/] ?\d|st|nd|rd|th)"
)
_UNIT = re.compile(
    rf"%|{languages.UNIT}| ?(?![年月]\d)[{UNSPACED}]|"
    r"\+?[ -]?(?:ms|s|h|d|(?:min|sec|second|minute|hour|day|week|month|year)s?"
    r"|[KMG]i?B|pence|percent|USDC?)\b"
)
_SPAN = re.compile(r" (?:day|week|month|year)")
_THINGS = re.compile(r"\+? (?:[a-z-]+ )?(?!(?:is|was|has|as|its|this|plus|status)\b)[a-z]+s\b")
_LIMIT = re.compile(
    r"(?i)(?:\b(?:max(?:imum)?|min(?:imum)?|most|least|under|over|than|up to|every|after|within"
    r"|limit(?:ed)? to|capp?(?:ed)? at|only|last|top)|[<>≤≥]=?) ?$"
)
_NAMES_A_VALUE = re.compile(
    r"(?i)(?:[$€£]|\b(?:port|id|limit|max(?:imum)?|min(?:imum)?|cap|threshold|timeout|budget"
    r"|version|shelf|room|number|extension|defaults? to)(?: is| of| to| at|:)? ?[=~]?)$"
)
_ONLY_COUNTS = re.compile(
    r"(?i)\b(?:turn|cycle|step|phase|session|day|week|round|sprint|wave|line|item|issue|pr|task"
    r"|type|tier|level|option|part|plan|section|rule|run|entry|http|status|returns?|of)s? $"
)
_MOVED_BY = re.compile(r"\b(?:fell|rose|grew|dropped|gained|jumped|lost|took)(?: by)?\W*$")
_TALLY = re.compile(
    r"(?i)\+? (?:\w+ ){0,2}(?:commits|lines|files|tests|plans|phases|tasks|errors|warnings|cases"
    r"|insertions|deletions|assertions|passing|passed|total)\b|% (?:complete|done|coverage)"
)
_USUAL = re.compile(
    r"(?:[012]|100 ?%|24[ -]?h|7 days|60 (?:sec|min)|365 days|(?:3|three) (?:attem|retri|times)"
    r"|(?:72|80|88|100|120|280) char|8080|3000|443|5432|40[0134]|429|50[23]|0\.1\.0|1\.0\.0)"
    r"(?![.,:]?\d)"
)
_BEFORE_A_DATE = re.compile(r"(?i)\b(?:on|by|until|due|every|each|deadline|expires|ends|is):? $")
_MOST_NUMBERS = 4


@dataclass(frozen=True)
class Gap:
    """Some words of a passage."""

    passage: Passage
    start: int
    end: int
    kind: GapKind
    topic: Topic = "detail"

    @property
    def answer(self) -> str:
        """The words themselves."""
        return self.passage.text[self.start : self.end]

    @property
    def left(self) -> str:
        """What stands before them."""
        return self.passage.text[: self.start]

    @property
    def right(self) -> str:
        """What stands after them."""
        return self.passage.text[self.end :]

    @property
    def cloze(self) -> str:
        """The sentence with a blank in their place."""
        return self.filled(BLANK)

    def filled(self, words: str) -> str:
        """Return the sentence with other words in their place."""
        return self.left + words + self.right


class Names:
    """Tells a record's names from its ordinary words, and knows which of them are people."""

    def __init__(self, passages: Iterable[Passage]) -> None:
        text = "\n".join(without_code(passage.text) for passage in passages)
        self._ordinary = set(re.findall(r"(?<![\w@/.-])[a-z]+(?![\w/-]|\.\w)", text))
        speakers = (found[1] or found[2] for found in _SPEAKER.finditer(text))
        self.people = tuple(dict.fromkeys(filter(self.is_name, speakers)))

    def is_name(self, words: str) -> bool:
        """Tell whether some capitalised words are capitalised because they are a name."""
        sentence = read_sentence(words)
        classes = ("determiner", "subject", "adverb", "verb", "past", "conjunction", "preposition")
        return not (
            _NO_NAME.search(words)
            or words.lower().removesuffix("s") in (*MONTH_NAMES, *WEEKDAYS)
            or self._ordinary.intersection(sentence.words)
            or any(sentence.is_a(at, *classes, "attribution.label") for at in sentence.whole)
        )


def find_gaps(passage: Passage, names: Names) -> Iterator[Gap]:
    """Yield the gaps of a passage, those that a consolidation is thought to lose first."""
    prose = without_code(passage.text)
    gaps = chain(
        _people(passage, prose, names),
        _phrases(passage),
        _amounts(passage, prose),
        _identifiers(passage, prose),
        _things(passage, prose, names),
        _dates(passage, prose),
        _terms_of_rules(passage),
    )
    asides = [range(*found.span()) for found in _ASIDE.finditer(prose)]
    return (gap for gap in gaps if not any(gap.start - 1 in each for each in asides))


def is_lasting(passage: Passage) -> bool:
    """Tell whether a passage stands under a heading such as `Lessons` or `Decisions`."""
    return bool(_LASTING.search(passage.context.rpartition(" > ")[2]))


def parts(identifier: str) -> frozenset[str]:
    """Return the words that the last part of a path or name is made of, without its extension."""
    name = re.sub(r"\.[a-z]{1,5}$", "", identifier.rstrip("/").rpartition("/")[2])
    return keys(" ".join(_PART.findall(name)))


def without_code(text: str) -> str:
    return _CODE.sub(lambda found: "\0" * len(found[0]), text)


def _people(passage: Passage, prose: str, names: Names) -> Iterator[Gap]:
    doers = {found.span(1) for found in _DOER.finditer(prose)}
    speakers = {found.span(found.lastindex or 0) for found in _SPEAKER.finditer(prose)}
    for found in re.finditer(_NAME, prose):
        if found[0] in names.people:
            opens = not re.search(r"\b(?:for|with|of|to) $", prose[: found.start()])
            acts = found.span() in doers | speakers or (opens and _DEED.match(prose, found.end()))
        else:
            acts = found.span() in doers and prose[: found.start()].endswith("ed by ")
        listed = _ONE_OF_SEVERAL.match(prose, found.end()) or re.search(
            rf"{_NAME}(?:,| and) $", prose[: found.start()]
        )
        if acts and not listed and names.is_name(found[0]):
            yield Gap(passage, *found.span(), "name", "who")


def _things(passage: Passage, prose: str, names: Names) -> Iterator[Gap]:
    """Yield what a thing is called, or a label such as `Bank:` has. Other names are guessed."""
    field = _FIELD.match(prose)
    if field and "," not in prose and not _NO_FIELD.search(field[1]) and names.is_name(field[2]):
        yield Gap(passage, *field.span(2), "name")
    for found in _CALLED.finditer(prose):
        if names.is_name(found[1]) and found[1] not in names.people:
            yield Gap(passage, *found.span(1), "name")


def _phrases(passage: Passage) -> Iterator[Gap]:
    """Yield reasons, and what follows in a sequence, where they say enough not to be guessed."""
    text = passage.text
    links = list(_LINK.finditer(text))
    found: list[tuple[Topic, tuple[int, int], int]] = [
        *(("why", each.span(1), _PHRASE_TERMS.start) for each in _REASON.finditer(text)),
        *(
            ("why", each.span(1), _PHRASE_TERMS.start + 1)
            for each in re.finditer(languages.REASON, text)
        ),
        *(("why", each.span(1), _PHRASE_TERMS.start + 1) for each in _CAUSE.finditer(text)),
        *(("order", each.span(1), _PHRASE_TERMS.start + 1) for each in _THEN.finditer(text)),
        *(("order", each.span(), 2) for each in links[:-1] if _is_a_step(each[0])),
    ]
    for topic, span, least in found:
        yield from _phrase(passage, span, topic, least)


def _terms_of_rules(passage: Passage) -> Iterator[Gap]:
    """Yield a rule's exception, what it says to do or to use, and what a telling label names."""
    for pattern, least in ((_CONDITION, 3), (_INSTEAD, 3), (_CONSEQUENCE, 4)):
        if (found := pattern.search(passage.text)) and not _CUSTOMARY.search(found[1]):
            yield from _phrase(passage, found.span(1), "detail", least)
    if (found := _LABELLED.match(passage.text)) and not _NO_FIELD.search(found[1]):
        label = read_sentence(found[1])
        plain = any(label.is_a(at, "attribution.label") or label.is_past(at) for at in label.whole)
        settled = is_lasting(passage) and re.search(r"[\d`]| [A-Z]{3}", found[2])
        if len(label.keys()) > 1 and settled and not plain and not has_digit(found[1]):
            yield from _phrase(passage, found.span(2), "detail", 4)


def _phrase(passage: Passage, span: tuple[int, int], topic: Topic, least: int) -> Iterator[Gap]:
    """Yield the gap, if it has at least so many terms that the rest of the sentence lacks."""
    words = passage.text[slice(*span)].rstrip(" ,")
    gap, terms = Gap(passage, span[0], span[0] + len(words), "word", topic), keys(words)
    new = terms - keys(f"{passage.context} {gap.cloze}")
    whole = words.count('"') % 2 == words.count("`") % 2 == words.count("(") - words.count(")") == 0
    if whole and len(new) >= max(least, 0.7 * len(terms)) and len(terms) < _PHRASE_TERMS.stop:
        yield gap


def _is_a_step(link: str) -> bool:
    return not has_digit(link) and len(link.split()) > 2


def _amounts(passage: Passage, prose: str) -> Iterator[Gap]:
    for date in find_dates(prose):
        prose = prose.replace(date, "\1" * len(date)) if has_digit(date) else prose
    if len(re.findall(r"\d+(?:[.,:]\d+)*", prose)) > _MOST_NUMBERS:
        return  # One figure in a row of statistics.
    for found in _AMOUNT.finditer(prose):
        left, right = prose[: found.start()], prose[found.end() :]
        if ":" in found[1]:
            named = "\1" not in prose and bool(re.search(r"\b(?:at|to|by|until|daily) $", left))
        elif re.fullmatch(r"(?:19|20)\d\d", found[1]) and left.endswith((" in ", " since ")):
            named = not has_digit(passage.context)
        else:
            named = _is_a_setting(found[1], left, right)
        idle = right[:1] == ":" or (_ONLY_COUNTS.search(left) and not _NAMES_A_VALUE.search(left))
        if named and not (
            idle
            or _MOVED_BY.search(left)
            or _TALLY.match(right)
            or _can_be_worked_out(found, left, right)
        ):
            yield Gap(passage, *found.span(1), "number")


def _is_a_setting(amount: str, left: str, right: str) -> bool:
    """Tell a price, a limit or a standing amount from a guess, a version or a day's tally."""
    if re.search(r"(?:~|\babout |\baround |\broughly |\^)\$?$", left):
        return False
    if _NAMES_A_VALUE.search(left):
        return True
    if _LIMIT.search(left):
        return bool(_UNIT.match(right) or _THINGS.match(right))
    standing = len(amount) > 1 and amount[0].isdigit() and not re.search(r" [A-Z]\w+ $", left)
    # A count that opens a phrase, or is of `all`, is a tally.
    counted = re.search(r"[a-z]{2} $", left) and not left.lower().endswith(("all ", "now at "))
    technical = "\0" in left + right or re.search(r"[A-Z]{2}|\d", left + right)
    return bool(
        _UNIT.match(right) or (standing and counted and not technical and _THINGS.match(right))
    )


def _can_be_worked_out(amount: re.Match[str], left: str, right: str) -> bool:
    counts_a_list = re.match(r"[^,.;]{0,40}[:(—].*(?:,| and | \+ )", right) and right[:1] == " "
    shares_a_whole = right[:1] == "%" and (left + right).count("%") > 1
    in_a_sum = re.search(r"×|\d\S* (?:\w+ )?[=*→+] [$~]*\d", amount.string)
    usual = _USUAL.match(amount.string, amount.start())
    # Dates are masked by now.
    between_dates = _SPAN.match(right) and len(re.findall("\1+", left + right)) > 1
    between_prices = right[:1] == "%" and len(re.findall(r"[$€£]\d", left + right)) > 1
    derived = shares_a_whole or in_a_sum or between_dates or between_prices
    return bool(counts_a_list or derived or usual)


def _identifiers(passage: Passage, prose: str) -> Iterator[Gap]:
    spans = [found.span(1) for found in _CODE.finditer(passage.text) if found[1]]
    spans += [found.span() for found in _BARE_IDENTIFIER.finditer(prose)]
    for span in spans:
        gap = Gap(passage, *span, "identifier")
        name = gap.answer
        if len(name) > _LONGEST_IDENTIFIER or name.count(" ") > 1 or _NO_SINGLE_NAME.search(name):
            continue
        shown = f"{passage.context} {gap.cloze}"
        around = keys(" ".join(_PART.findall(shown))) | keys(shown)
        own = parts(name) - _PLAIN_PARTS
        unsaid = {part for part in own if not any(_same_root(part, each) for each in around)}
        listed = re.search(r"(?:[,/+]| and| or) ?`?$", gap.left) or re.match(r"`?[,/:]", gap.right)
        is_code = _LOOKS_LIKE_CODE.search(name) and not _WELL_KNOWN.search(name)
        if is_code and not listed and 2 * len(unsaid) > len(own) and _has_a_role(gap):
            yield gap


def _has_a_role(gap: Gap) -> bool:
    """Tell whether the sentence says what an identifier is for: a place, a tool, or its subject."""
    left, right = gap.left.removesuffix("`"), gap.right.removeprefix("`")
    if re.match(r" (?:and|or) ", right):
        return False
    if _OBJECT.search(left):
        return True
    described = len(keys(without_code(right))) > _PHRASE_TERMS.start + 1
    return described and bool(re.fullmatch(r"(?:[\w ]+: )?(?:The )?", left) and _ACTS.match(right))


def _same_root(one: str, other: str) -> bool:
    return one == other or (min(len(one), len(other)) > 2 and one[:4] in (other[:4], other[:3]))


def _dates(passage: Passage, prose: str) -> Iterator[Gap]:
    """Yield the date of an event or a deadline. One that stamps a log's entry is no gap."""
    dates = find_dates(prose)
    if len(dates) != 1 or (find_dates(passage.context) and dates[0].lower() not in WEEKDAYS):
        return
    start = prose.index(dates[0])
    end = start + len(dates[0])
    if _BEFORE_A_DATE.search(prose[:start]) and not re.match(r"T?\s?\d", prose[end:]):
        yield Gap(passage, start, end, "calendar")
