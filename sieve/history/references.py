"""The files and the names in code that a claim speaks of as being there."""

import re

from sieve.text.sentences import CODE_SPAN

_EXTENSIONS = (
    "md|mdx|rst|txt|pdf|csv|tsv|json|jsonl|toml|ya?ml|ini|cfg|conf|lock|xml|html|css|sql|db|"
    "py|pyi|ipynb|rs|go|js|jsx|mjs|ts|tsx|rb|java|kt|swift|php|exs?|cpp|hpp|c|h|sh|ps1|tf|proto"
)
_FILE = re.compile(
    rf"(?<![\w./~:@*$<>{{}}\\-])(?:\./|/)?[\w.][\w./-]*\.(?:{_EXTENSIONS})(?![\w/(*]|\.\w)"
)
_FOLDER = re.compile(r"(?:\./|/)?[\w.][\w./-]*/")
_NAME = re.compile(r"(?:\w+(?:\.|::))*(\w*(?:[^\W_]_[^\W_]|[a-z][A-Z])\w*|\w{3,}(?=\())(?:\(.*\))?")
_CALL = re.compile(r"\b([^\W\d]\w{2,})\(\)")
_PRODUCT = re.compile(r"[A-Z]\w*\.js")
_PATTERN = re.compile(r"YYYY|NNN|XXX|\.\.")
_NOT_THERE = re.compile(
    r"\b(deleted|removed|renamed|dropped|no longer|used to|formerly|missing|non-?existent|"
    r"(not|n['’]t|never) (yet )?(exist|create|use|add)\w*|no \S+ (file )?exists?|"
    r"(will|to|should) (create|add|write)|e\.g\.|for example)(?!\w)|^(create|add|write)\b",
    re.IGNORECASE,
)


def references(text: str) -> tuple[list[str], list[str]]:
    """Return the files and the names; none where the claim says that they are gone or to come."""
    if _NOT_THERE.search(text):
        return [], []
    spans = [span.strip("` ") for span in re.findall(CODE_SPAN, text)]
    files = [name for name in _FILE.findall(text) if name in spans or not _PRODUCT.fullmatch(name)]
    files += filter(_FOLDER.fullmatch, spans)
    names = [found[1] for span in spans if span not in files and (found := _NAME.fullmatch(span))]
    return (
        [name for name in dict.fromkeys(files) if not _PATTERN.search(name)],
        list(dict.fromkeys(names + _CALL.findall(text))),
    )
