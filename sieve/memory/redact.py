"""Take secrets out of text before anything is stored. Lines keep their numbers.

A secret is known by its shape, as a provider's token is, or by its name. The name may stand before
it on its line, on the line that wraps into it, at the top of its column, or in a title above it.
The more surely the name and the syntax announce a secret, the less the value must look like one.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile

from sieve.text.cache import remembered

MARK = "[REDACTED]"

_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:\s|\\n|[>\"',])*+(?:(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]*+|[\w+/=]{16,}+))*+"
    r"(?:[\s\w+/=\\>\"',]{0,80}-----END [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----)?"
)
_TOKEN = re.compile(
    r"""(?<![A-Za-z0-9_-])(?:
        sk-(?:ant|proj|or|let)-[\w-]{12,} | (?:sk|xai|m0|pplx|tvly)-(?=[\w-]{0,99}\d)
            (?=[\w-]{0,99}[A-Za-z0-9]{16})[\w-]{20,}
      | [sr]k_(?:live|test)_\w{12,} | whsec_\w{20,}
      | gh[pousr]_[A-Za-z0-9]{20,} | github_pat_\w{20,} | glpat-[\w-]{16,}
      | xox[abeoprs]-[\w-]{10,} | xapp-\d-[\w-]{10,}
      | (?:AKIA|ASIA)[A-Z0-9]{16}\b | AIza[\w-]{30,} | ya29\.[\w-]{20,} | GOCSPX-[\w-]{20,}
      | (?:hf|npm|gsk|r8|dop_v1|lsv2_pt|lin_api|ntn|shpat)_[A-Za-z0-9]{28,}\w* | pypi-AgE[\w-]{30,}
      | SG\.[\w-]{16,}\.[\w-]{16,} | AGE-SECRET-KEY-1\w{40,}
      | eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]* | (?:bot)?\d{8,10}:AA[\w-]{30,}
    )""",
    re.VERBOSE | re.ASCII,
)
_IN_ADDRESS = re.compile(
    r"""(?P<lead>://[^\s/:@]{0,99}:(?=[^\s/]{1,200}@)
          | hooks\.slack\.com/services/ | discord(?:app)?\.com/api/webhooks/)
        (?P<value>(?<=:)[^\s/]+(?=@) | [\w/-]{16,})""",
    re.VERBOSE,
)
_IN_COMMAND = re.compile(
    r"""(?: \b(?:curl|wget)\ (?:(?:(?!&&|\|).){0,500}?\ )??(?:-[a-z]{0,6}u\ ?|--(?:proxy-)?user[ =])
                ["']?[^\s:"']{0,99}:
          | \b(?:mysql|mariadb)[\w-]{0,9}\b[^|;&]{0,200}?\ -p(?:\ (?=\S*\d))?
          | \b(?:sshpass|(?:docker|podman|az)\ login|mongo\w{0,9})\b[^|;&]{0,200}?(?<!\bssh)\ -p\ ?
          | \bredis-cli\b[^|;&]{0,200}?\ -a\ | --pass(?:word|phrase)?\ (?=[^\s-]+(?:$|\ -))
          | (?i:<password>(?=[^<]*</)) )
        (?P<open>["'])?
        (?P<value>(?(open)[^"']{3,200}|[^\s"'`<]{2,200}[^\s"'`<.,;)]))""",
    re.VERBOSE,
)

_PASSWORD = r"pass(?:word|wd|phrase|code)|(?<![a-z])(?:pwd?|pin(?:\ code)?)|(?<=\w)_pass|pgpass"
_CREDENTIAL = (
    r"secret|token|credential"
    r"|(?:api|access|secret|private|auth|account|license|signing|encryption)[\ _-]?key"
)
_KEY = r"(?<=[\w?&][_.-])key|(?<=[?&])(?:key|sig|signature)|(?-i:(?<=[a-z])Key)"
_NAME = rf"(?:{_PASSWORD}|(?:{_CREDENTIAL})s?|{_KEY})"
_CLUE = re.compile(
    "pass|pw|pin(?![a-z])|secret|token|credential|key|sig=|signature=|bearer|basic|login"
)
_COMMAND_CLUE = re.compile(r" -[a-z-]|<[Pp]ass")
_CHANGE = r"(?:set|reset|changed?|updated?|rotated?)"
_ASSIGNED = re.compile(
    rf"""(?: (?P<change>\b{_CHANGE}\ (?:[\w'’-]{{1,30}}\ ){{0,3}}?)?
            (?P<name>{_NAME}|\bpass(?=\ ?[:=]))
            (?: (?P<suffix>(?-i:\d|(?:_[A-Z0-9]{{1,12}}){{1,2}}))(?==)
              | [\\"']{{0,2}},?\ [\\"']{{0,2}}(?P<pair>value)
              | \ \([^()]{{1,40}}\)
              | (?:\ (?:for|to|of|on|from)(?:\ [\w.@-]{{1,40}}){{1,4}}?) )?
            (?: [\\"'*`]{{0,3}}\ {{0,9}}(?P<sign>[:=])>?\**\ {{0,9}}
              | \ (?P<changed>(?:(?:is|was|has\ been)\ )?(?:now\ )?{_CHANGE}\ )to[ ]
              | (?(change)\ to\ |(?!))
              | \**\ (?:is|was)(?:\ now)?:?\ )
          | (?P<bare>{_NAME})\ {{1,9}}(?:\|\ {{1,30}})?
          | \b(?:Bearer|Basic)\ )
        (?P<open>\\?["'`])?
        (?P<value>(?(open)[^"'`\\\n]{{4,200}}(?=\\?["'`])|(?:(?!&\w+=)[^\s"'`]){{3,2000}}[^\s"'`&.,;:)\]*]))""",
    re.VERBOSE | re.IGNORECASE,
)
_ENDS = re.compile(r"[ .*]*(?:$|;|\| )")
_SECRET_FIELD = re.compile(rf"(?:{_NAME}|passwords|^pass|authorization|cookie)$", re.IGNORECASE)

_TITLE = re.compile(
    rf"""(?:(?!(?:no|never|not|about|of|on|for|with|without|and|or)\ )[\w.'’-]{{1,30}}\ ){{0,2}}?
        [\w.-]{{0,40}}?(?P<name>{_NAME}|\bpass|\blogin|\bkey)s?
        (?:\ (?:for|and|&)(?:\ [\w.-]{{1,30}}){{1,3}}|\ \([^()]{{1,40}}\))?""",
    re.VERBOSE | re.IGNORECASE,
)
_OPENING = re.compile(r"[\s>]*(?:(?P<heading>#{1,6})\s+|(?P<bullet>[-*+•]|\d{1,3}[.)])\s+)?")
_RULE = re.compile(r"[\s>|:+]*+[-=][\s|:+=-]*+")
_ASSIGNMENT = re.compile(r"[\w.-]+=|```|\|")
_LAST_VALUE = re.compile(
    r"""(?:^|[:=|→]\**\ +|\ [/–—-]\ )(?P<open>["'`])?
        (?P<value>(?(open)[^"'`]{4,200}|[^\s"'`|]{3,200}[^\s"'`|.,;:]))
        (?(open)["'`])[.,;]?(?:\ \([^()]*\))?[\ |]*$""",
    re.VERBOSE,
)
_NOT_THE_SECRET = re.compile(
    r"\W*(?:user(?: ?name)?|login|account|host|server|site|service|url|e-?mail|name|id|type|format"
    r"|owner|port|manager|vault|policy|rotation|status|storage|hash(?:ing)?|algorithm|note)s?\W*:"
    r"[^:/]*$",
    re.IGNORECASE,
)
_WORD = re.compile(r"""[^\s"'`|*(][^\s"'`|]{4,200}[^\s"'`|.,;:)*]""")
_CELLS = {
    "|": re.compile(r"(?:^|\|)((?:\\.|[^|])*)"),
    **{mark: re.compile(rf'(?:^|{mark})( *"(?:[^"]|"")*"|[^{mark}]*)') for mark in ",\t;"},
}
_COLUMN_NAME = re.compile(r"(?:[^\W\d][\w./-]*\d?(?: [\w()/-]+){0,2}|#)?(?<!\.)")

_REFERENCE = re.compile(
    r"""\$(?:[{(]|[A-Z_][A-Z0-9_]*(?:$|[/:}])|[\d.,]+[kKM]?$|env:
          | (?i:[a-z_]*(?:_|pass|pw|secret|token|key)[a-z_]*$))
      | [<{\[(%]+(?:[A-Za-z_\ .:,/-]*$|.*[>}\])%]s?$|[^\]]*\]\() | \{\{ | \([^)]*\) | \[REDACTED
      | ~/ | \.{0,2}/[\w.-]+/ | \w+:// | [*•]+$ | [xX.]+$ | [A-Z]+(?:_[A-Z0-9]+)+$
      | [A-Za-z_.]+[(\[] | [\w./@-]+\.[a-z]{2,4}$ | \d{4}-\d\d-\d\d | \d{1,3}(?:\.\d{1,3}){3}
      | (?i:none|null|true|false|required|optional|unknown|unchanged|changed|expired?|rotated|reset
          |blank|empty|default|something|match|string|hidden|redacted|encrypted|hashed|1password
          |bitwarden|keychain|vault|yes|n/a|tbd|todo)$""",
    re.VERBOSE,
)
_POINTER = re.compile(r"(?i:ask|see|in|same|stored|kept|not?|use[sd]?|via|from|set|the)\b")
_WORDS = re.compile(r"(?:[A-Z]?[a-z]+|[A-Z]+|\d{1,4}[a-zKM]?)(?:[ _/.,-]+|$)")
_VAGUE = ("key", "token", "tokens")
"""Columns and lists of these names mostly hold something else."""
_LONGEST_TITLE = 120
_LONGEST_WRAPPED = 400

Span = tuple[int, int]


def redact(text: str, under: Sequence[str] = ()) -> tuple[str, int]:
    """Return the text with each secret replaced by a mark, and how many there were.

    `under` are the titles or keys that the text stands under, the outermost first.
    """
    marks = text.count(MARK)
    if "PRIVATE KEY" in text:
        text = _PRIVATE_KEY.sub(lambda key: MARK + "\n" * key[0].count("\n"), text)
    lines = text.split("\n")
    if under and len(lines) == 1 and "_" in under[-1] and is_secret_field(under[-1], text.strip()):
        return MARK, 1
    outer = next(filter(None, map(_secret_named, reversed(under))), "")
    if len(lines) > 1:
        _hide_in_columns(lines)
        _hide_wrapped(lines)
    lines = list(map(_redact_line, lines))
    if outer or len(lines) > 1:
        _hide_under_titles(lines, outer)
    text = "\n".join(lines)
    return text, text.count(MARK) - marks


def is_secret_field(name: str, value: str) -> bool:
    """Tell whether a field's name gives its value away as a secret."""
    found = _SECRET_FIELD.search(name[-40:])
    if found is None:
        return False
    is_value = " " not in value or ("_" in name and not _POINTER.match(value) and value[-1] != ".")
    return _is_secret(found[0], value, certain=is_value)


@remembered
def _redact_line(line: str) -> str:
    line = _TOKEN.sub(MARK, line)
    if "/" in line:
        line = _IN_ADDRESS.sub(_hide_in_address, line)
    return _hidden(line, _named_spans(line))


def _hide_in_address(match: re.Match[str]) -> str:
    is_reference = match["value"][0] in "$<{[" and _REFERENCE.match(match["value"])
    return match[0] if is_reference else match["lead"] + MARK


def _named_spans(line: str) -> Iterator[Span]:
    """Find the secrets that a command's option or a name before them gives away."""
    if _COMMAND_CLUE.search(line):
        for given in _IN_COMMAND.finditer(line):
            if not _REFERENCE.match(given["value"]):
                yield given.span("value")
    position = 0 if _CLUE.search(line.lower()) else len(line)
    while match := _ASSIGNED.search(line, position):
        name, is_last = match["name"] or match["bare"] or "", _ENDS.match(line, match.end())
        announced = match["sign"] or match["change"] or match["changed"]
        certain = match["sign"] == "=" or bool(match["open"] or (announced and is_last))
        if _is_secret(name, match["value"], certain=certain and not match["suffix"]):
            yield match.span("value")
            position = match.end()
        else:
            # What was taken for a value may itself be the name of a secret.
            position = match.start("value")


def _hide_wrapped(lines: list[str]) -> None:
    """Hide the secrets that a line break parts from their names, or cuts in two."""
    for first, line in enumerate(lines[:-1]):
        if len(line) > _LONGEST_WRAPPED or not _may_be_wrapped(line):
            continue
        following = takewhile(_continues, lines[first + 1 : first + 3])
        joined, shifts = line.rstrip(" \\"), [0]
        length = len(joined)
        for later in following:
            words = later.lstrip(" \t>")
            shifts.append(len(joined) + 1 - (len(later) - len(words)))
            joined += " " + words.rstrip(" \\")
        if len(shifts) == 1:
            continue
        spans = [span for span in _named_spans(joined) if span[1] > length]
        for number, shift in enumerate(shifts, first):
            text = lines[number]
            left, right = len(text) - len(text.lstrip(" \t>")), len(text.rstrip(" \\"))
            own = ((max(start - shift, left), min(end - shift, right)) for start, end in spans)
            lines[number] = _hidden(text, own)


@remembered
def _may_be_wrapped(line: str) -> bool:
    is_whole = line.lstrip().startswith("#") or line.rstrip().endswith("=")
    return not is_whole and (line.endswith("\\") or bool(_CLUE.search(line.lower())))


def _continues(line: str) -> bool:
    opening = _OPENING.match(line)
    assert opening is not None
    is_fresh = opening.lastgroup or _ASSIGNMENT.match(line, opening.end())
    return not is_fresh and opening.end() < len(line)


def _hide_in_columns(lines: list[str]) -> None:
    """Hide the cells of each table or CSV column that is named for a secret."""
    done = 0
    for top, header in enumerate(lines[:-1]):
        if top < done or not (found := _secret_columns(header)):
            continue
        mark, width, columns = found
        is_ruled = bool(_RULE.fullmatch(lines[top + 1]))
        if mark == "|" and "| " in header and not is_ruled:
            continue  # A row that starts with a name, not a header.
        for number in range(top + 1 + is_ruled, len(lines)):
            cells = _cells(lines[number], mark)
            if len(cells) < (2 if is_ruled else width):
                break
            named = ((name, *cells[at]) for at, name in columns if at < len(cells))
            spans = [span for name, span, value in named if _is_secret_cell(name, value)]
            lines[number], done = _hidden(lines[number], spans), number + 1


@remembered
def _secret_columns(header: str) -> tuple[str, int, tuple[tuple[int, str], ...]] | None:
    """Return a header's delimiter, its number of cells, and which of them name which secrets."""
    if not _CLUE.search(header.lower()):
        return None
    for mark in filter(header.__contains__, _CELLS):
        names = [name for _, name in _cells(header, mark)]
        if mark == "|" or all(map(_COLUMN_NAME.fullmatch, names)):
            columns = tuple(each for each in enumerate(map(_secret_named, names)) if each[1])
            return (mark, len(names), columns) if columns else None
    return None


def _cells(line: str, mark: str) -> list[tuple[Span, str]]:
    """Return each cell's place and text, without its padding and quotes."""
    if mark == "|":  # The outer borders are optional.
        line = re.sub(r"^[\s>]*\|", lambda border: " " * len(border[0]), line.rstrip("| "))
    cells = []
    for cell in _CELLS[mark].finditer(line):
        value = cell[1].strip(" \r\"'`")
        start = cell.start(1) + cell[1].find(value)
        cells.append(((start, start + len(value)), value))
    return cells


def _is_secret_cell(name: str, value: str) -> bool:
    is_value = len(value) > 3 and not (" " in value and _POINTER.match(value))
    return _is_secret(name, value, certain=is_value and name.lower() not in _VAGUE)


def _hide_under_titles(lines: list[str], outer: str) -> None:
    """Hide the secrets listed under a heading such as `Passwords`, or under such a lead-in."""
    section, level = outer, 0
    lead_in, indent = "", 0
    for number, line in enumerate(lines):
        if not (section or lead_in or _CLUE.search(line[:_LONGEST_TITLE].lower())):
            continue
        opening = _OPENING.match(line)
        assert opening is not None
        words, depth = line[opening.end() :], len(line) - len(line.lstrip())
        is_ruled = any(map(_RULE.fullmatch, lines[number + 1 : number + 2]))
        if opening["heading"] or (is_ruled and words and "|" not in words):
            rank, lead_in = len(opening["heading"] or "##"), ""
            if rank <= level or section == outer:
                section = _secret_named(words) or outer
                level = rank
        elif words and not is_ruled:
            follows_gap = number > 1 and not opening["bullet"] and not lines[number - 1].strip()
            if depth < indent or (follows_gap and not _secret_named(lines[number - 2])):
                lead_in = ""
            if name := _secret_named(words):
                lead_in, indent = name, depth + bool(opening["bullet"])
            elif name := lead_in or section:
                lines[number] = line[: opening.end()] + _hidden(words, _listed_spans(name, words))


def _listed_spans(name: str, entry: str) -> Iterator[Span]:
    """Find the secrets in an entry of a list of them: its last value, and any word like one."""
    if _NOT_THE_SECRET.match(entry) or _RULE.fullmatch(entry) or entry.startswith("```"):
        return
    if last := _LAST_VALUE.search(entry[:_LONGEST_WRAPPED]):
        is_password = _is_password(name)
        kind = "password" if name.lower().startswith(("secret", "credential", "login")) else name
        if _is_secret(kind, last["value"], certain=is_password):
            yield last.span("value")
    for word in () if name.lower() in _VAGUE else _WORD.finditer(entry):
        is_mixed = re.search(r"[A-Za-z]\d|\d[A-Za-z]{3}", word[0])
        if is_mixed and _is_secret(name, word[0], certain=False):
            yield word.span()


def _secret_named(title: str) -> str:
    """Return the kind of secret that a title, a key or a column's name announces, if any."""
    if len(title) > _LONGEST_TITLE or not _CLUE.search(title.lower()):
        return ""
    found = _TITLE.fullmatch(re.sub(r"^[^\w|]+|[^\w)|=]+$", "", title))
    return found["name"] if found else ""


def _is_password(name: str) -> bool:
    return (
        name.lower().startswith(("_pass", "passw", "passp", "passc", "pw", "pg"))
        or name == "SECRET"
    )


def _is_secret(name: str, value: str, *, certain: bool) -> bool:
    """Tell a secret from talk about one, such as "the token is stored in $VAULT"."""
    if not value or _REFERENCE.match(value):
        return False
    if name.lower().startswith("pin"):
        return name.isupper() and value.isdigit() and 4 <= len(value) <= 8
    wordy = not _WORDS.sub("", value[:200])
    if _is_password(name):
        return certain or (len(value) >= 6 and (not wordy or any(map(str.isdigit, value))))
    if certain and value.isalpha() and len(value) >= 20:
        return True
    mixed = any(map(str.isdigit, value)) or sum(map(str.isupper, value)) > 4
    return mixed and not wordy and " " not in value and len(value) >= (8 if certain else 16)


def _hidden(line: str, spans: Iterable[Span]) -> str:
    """Replace each span by the mark; those that overlap share one."""
    kept, done = [], 0
    for start, end in sorted(span for span in spans if span[0] < span[1]):
        if start >= done:
            kept += [line[done:start], MARK]
        done = max(done, end)
    return "".join([*kept, line[done:]])
