"""Users' text, made safe to show in a terminal."""

import re

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Spell out escape codes and direction overrides, so that they show instead of acting."""
    return _CONTROLS.sub(lambda match: match[0].encode("unicode_escape").decode(), text)
