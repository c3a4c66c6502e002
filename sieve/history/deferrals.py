"""Reasons for putting something off that are handed on instead of being thought again."""

import re
from collections import Counter
from collections.abc import Sequence

from sieve.history.states import State
from sieve.records.history import Deferral
from sieve.records.memory import Claim
from sieve.text.cache import remembered
from sieve.text.sentences import wording

INHERITED_FROM = 3

_PUT_OFF = re.compile(
    r"\b(defer(s|red|ring|rals?)?|postpon\w+|(put|puts|putting|hold|holding|held) (\w+ )?off|"
    r"on hold|parked|parking|shelv(ed|ing)|punt(ed|ing)|paused|pausing|deprioriti[sz]\w+|"
    r"skipp(ed|ing)|delay(ed|ing)|can wait|not (yet|now|today)|"
    r"blocked(?=:| on| by| until| because)|"
    r"(no\w*|\w+n['’]t) (\w+ ){1,6}(yet|for now)|"
    r"(for|until|to|till) (later|tomorrow|next \w+)|(do|revisit|fix|handle) (\w+ ){1,4}later)\b",
    re.IGNORECASE,
)
_REASON = re.compile(
    r"(?:\b(?:because(?: of)?|since|due to|owing to|on the grounds that|until(?! (?:later|next|"
    r"tomorrow))|waiting (?:for|on)|blocked (?:on|by))\s|\b(?:reason|why): )\s*([^;()]+)",
    re.IGNORECASE,
)
_ASIDE = re.compile(r"(?:: | [-–—]+ |—|\(|, as )([^;()]+)")
_REASON_KEY = re.compile(r"\b(reason|why|rationale)\b[^>]*$", re.IGNORECASE)


class Deferrals:
    """How many versions running have given each reason, whatever the words around it."""

    def __init__(self) -> None:
        self._reasons: dict[str, str] = {}
        self._runs: dict[str, int] = {}

    def advance(self, state: State) -> None:
        """Take in the next version."""
        self._reasons = {
            words: self._reasons[words] if words in self._reasons else reason_for_deferring(claim)
            for words, claim in state.claims.items()
        }
        given = {wording(reason) for reason in self._reasons.values() if reason}
        self._runs = {reason: self._runs.get(reason, 0) + 1 for reason in given}

    def inherited(self, claims: Sequence[Claim]) -> tuple[Deferral, ...]:
        """Return the reasons given in three versions running, or by three entries of the last."""
        giving = [(c, reason) for c in claims if (reason := self._reasons[wording(c.text)])]
        entries = Counter(wording(reason) for _, reason in giving)
        found: dict[str, Deferral] = {}
        for claim, reason in giving:
            words = wording(reason)
            if (times := max(self._runs[words], entries[words])) >= INHERITED_FROM:
                found.setdefault(words, Deferral(claim=claim.id, reason=reason, times=times))
        return tuple(sorted(found.values(), key=lambda deferral: -deferral.times))


def reason_for_deferring(claim: Claim) -> str:
    """Return the reason that a claim gives for putting something off, if it gives one."""
    context = claim.context.replace("_", " ")
    cue = _PUT_OFF.search(claim.text)
    if claim.form == "heading" or not (cue or _heads_deferrals(context)):
        return ""
    if found := _REASON.search(claim.text) or _ASIDE.search(claim.text, cue.end() if cue else 0):
        reason = found[1]
    else:
        reason = claim.text if _REASON_KEY.search(context) else ""
    return reason.strip(" .,") if len(reason.split()) > 1 else ""


@remembered
def _heads_deferrals(context: str) -> bool:
    return bool(_PUT_OFF.search(context))
