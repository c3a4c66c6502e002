"""Take secrets out of text before anything is stored. Lines keep their numbers."""

import re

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
_PASSWORD = r"pass(?:word|wd|phrase|code)"
_NAME = (
    rf"(?:{_PASSWORD}|secret|token|credentials?"
    r"|(?:api|access|secret|private|auth|account|license|signing|encryption)[ _-]?key)"
)
_SECRET_NAME = re.compile(rf"(?:{_NAME}|authorization|cookie)$", re.IGNORECASE)
_ASSIGNED = re.compile(
    rf"""(?P<lead>(?P<name>{_NAME})
            (?: (?:\ (?:for|to|of|on)(?:\ [\w.@-]{{1,40}}){{1,4}}?)?
                (?: [\\"'*`]{{0,3}}\ {{0,9}}(?P<sign>[:=])>?\**\ {{0,9}}
                  | \ (?:is|was)(?:\ now)?:?\  )
              | \ {{1,9}}(?:\|\ {{1,30}})? )
          | \b(?:Bearer|Basic)\ )
        (?P<open>\\?["'`])?
        (?P<value>(?(open)[^"'`\\\n]{{4,200}}(?=\\?["'`])|(?:(?!&\w+=)[^\s"'`]){{3,2000}}[^\s"'`&.,;:)\]*]))""",
    re.VERBOSE | re.IGNORECASE,
)
_CLUE = re.compile("pass|secret|token|credential|key|bearer|basic")
_REFERENCE = re.compile(
    r"[$<{\[(%~]|\.{0,2}/[\w.-]+/|\w+://|\*+$|[xX.]+$|[A-Z]+(?:_[A-Z0-9]+)+$"
    r"|[A-Za-z_.]+[(\[]|[\w./-]+\.[a-z]{2,4}$|\d{4}-\d\d-\d\d"
    r"|(?i:none|null|true|false|required|optional|unknown|unchanged|changed|expired|rotated|reset)$"
)
_WORDS = re.compile(r"(?:[A-Z]?[a-z]+|[A-Z]+|\d{1,4}[a-zKM]?)(?:[ _/.,-]+|$)")


def redact(text: str) -> tuple[str, int]:
    """Return the text with each secret replaced by a mark, and how many there were."""
    count = 0
    if "PRIVATE KEY" in text:
        text, count = _PRIVATE_KEY.subn(lambda key: MARK + "\n" * key[0].count("\n"), text)
    lines, counts = zip(*map(_redact_line, text.split("\n")), strict=True)
    return "\n".join(lines), count + sum(counts)


def is_secret_field(name: str, value: str) -> bool:
    """Tell whether a field's name gives its value away as a secret."""
    found = _SECRET_NAME.search(name[-40:])
    return found is not None and _is_secret(found[0], value, certain=len(value.split()) == 1)


@remembered
def _redact_line(line: str) -> tuple[str, int]:
    redacted = _TOKEN.sub(MARK, line)
    if "/" in redacted:
        redacted = _IN_ADDRESS.sub(_hide_in_address, redacted)
    if _CLUE.search(redacted.lower()):
        redacted = _hide_assigned(redacted)
    return redacted, redacted.count(MARK) - line.count(MARK)


def _hide_in_address(match: re.Match[str]) -> str:
    return match[0] if match["value"][0] in "$<{[" else match["lead"] + MARK


def _hide_assigned(line: str) -> str:
    kept, done, position = [], 0, 0
    while match := _ASSIGNED.search(line, position):
        certain = match["sign"] == "=" or bool(match["open"])
        alone = match["sign"] and not line[match.end() : match.end() + 9].strip(" .")
        if _is_secret(match["name"] or "", match["value"], certain=certain or bool(alone)):
            kept += [line[done : match.start("value")], MARK]
            done = position = match.end()
        else:
            # What was taken for a value may itself be the name of a secret.
            position = match.start("value")
    return "".join([*kept, line[done:]])


def _is_secret(name: str, value: str, *, certain: bool) -> bool:
    """Tell a secret from talk about one, such as "the token is stored in $VAULT"."""
    if not value or _REFERENCE.match(value):
        return False
    wordy = not _WORDS.sub("", value[:200])
    if re.fullmatch(_PASSWORD, name, re.IGNORECASE):
        return certain or (len(value) >= 6 and (not wordy or any(map(str.isdigit, value))))
    mixed = any(map(str.isdigit, value)) or sum(map(str.isupper, value)) > 4
    return mixed and not wordy and " " not in value and len(value) >= (8 if certain else 16)
