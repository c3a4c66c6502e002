"""Whether the `Label:` that opens a line of a source names who is speaking."""

import re

_ROLES = {
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "ai": "assistant",
    "agent": "assistant",
    "tool": "tool",
    "tool result": "tool",
    "tool output": "tool",
    "function": "tool",
    "system": "system",
    "developer": "system",
}
_NAME = re.compile(r"(?:(?:Dr|Mr|Ms|Mrs) )?[^\W\d_]+(?:[ '’-][^\W\d_]+)?")
_NOT_A_NAME = re.compile(
    r"""\w{3,}(?:tion|sion|ment|ness|ity|ing|ance|ence|ated|ure)s?
      | (?:note|todo|task|goal|plan|status|state|context|source|date|day|time|update|result|reason
        |rule|fact|idea|issue|bug|fix|error|problem|blocker|risk|next|then|now|done|open|summary
        |lesson|takeaway|example|answer|step|title|topic|subject|name|type|tag|link|file|path
        |output|input|reminder|important|deadline|due|owner|budget|cost|price|total|why|what|how
        |who|when|where|also|from|to|re|outcome|impact|cause|change|test|key|log|tip|caveat|scope
        |email|phone|address|version|model|project|target|current|before|after|today|tomorrow
        |yesterday|tonight|later|first|second|last|final|new|old|yes|no|detail|progress|weather
        |(?:mon|tues|wednes|thurs|fri|satur|sun)day|purpose|pattern|insight|queue|work|review)s?""",
    re.VERBOSE | re.IGNORECASE,
)


def role(name: str) -> str:
    """Return Sieve's word for a system's name of a role; any other name stays as it is."""
    return _ROLES.get(name.lower(), name)


def speaker_named(label: str) -> str | None:
    """Return the speaker that a label plausibly names."""
    if label.lower() in _ROLES:
        return role(label)
    words = label.split()
    if not _NAME.fullmatch(label) or any(map(_NOT_A_NAME.fullmatch, words)):
        return None
    return label if all(word[0].isupper() and not word.isupper() for word in words) else None
