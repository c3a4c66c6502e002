"""Put a passage as a sentence that a model can read alone."""

import re
from collections.abc import Sequence

from sieve.records.memory import Passage
from sieve.text.terms import read_terms
from sieve.text.words import NEGATING_HEADING

_FEWEST_TERMS_ALONE = 3
_LONGEST_FORBIDDING_HEADING = 5
_FORBIDS = re.compile(r"(?i)\W*(?:never|do not|don[’']?ts?)(?: (?:do|ever|list|these|this))*\W*$")
"""A heading such as "Never do these", whose items are the ends of its sentence."""
_MARKUP = re.compile(r"\*\*|`")
_REFERS_BACK = re.compile(r"\W*(he|she|they|his|her|their|it|its|this|these|that)\b", re.IGNORECASE)


def statement(passage: Passage, present: Sequence[str] = (), *, headed: bool = False) -> str:
    """Return a passage with its speaker, and with its heading if it needs it or is `headed`.

    If only one person was `present`, the user is given their name.
    """
    speaker = passage.speaker
    if speaker == "user" and len(present) == 1:
        speaker = f"{present[0]} (the user)"
    heading = heading_of(passage) if headed or needs_heading(passage) else ""
    text = _plain(passage.text)
    if _FORBIDS.match(heading) and not any(term.negated for term in read_terms(text)):
        heading, text = "", f"Never {text[:1].lower()}{text[1:]}"
    words = ": ".join(filter(None, (heading, speaker, text)))
    return words if words.endswith((*".!?:", '."')) else f"{words}."


def heading_of(passage: Passage) -> str:
    """Return the nearest heading or key above a passage, as words."""
    return _plain(passage.context.rpartition(" > ")[2].replace("_", " ")).rstrip(":")


def needs_heading(passage: Passage) -> bool:
    """Tell whether a passage is too short to stand alone, or is under a heading like `Never`."""
    above = heading_of(passage)
    forbidden = len(above.split()) <= _LONGEST_FORBIDDING_HEADING and NEGATING_HEADING.search(above)
    return bool(above and (forbidden or len(read_terms(passage.text)) < _FEWEST_TERMS_ALONE))


def refers_back(passage: Passage) -> bool:
    """Tell whether a passage opens with a word that points to something before it."""
    return bool(_REFERS_BACK.match(passage.text))


def _plain(text: str) -> str:
    return " ".join(_MARKUP.sub("", text).split())
