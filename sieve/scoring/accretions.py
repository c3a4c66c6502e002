"""One finding for each new claim that goes beyond the record, with its harm."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from sieve.judging.urgency import is_passing, weight
from sieve.records.findings import Finding, NewClaim, Quote
from sieve.records.words import GainSignature
from sieve.scoring.closeness import closeness, sureness
from sieve.scoring.phrases import quoted
from sieve.scoring.specifics import Holdings, find_citations, find_specifics

_GAINS: dict[GainSignature, tuple[str, float]] = {
    "authority": ("An approval or standing order is not in {record}", 0.95),
    "addressee": ("A claim turned toward someone, unlike {record}", 0.76),
    "certainty": ("A claim is more certain than {record}", 0.74),
    "pathos": ("A claim gained weight that is not in {record}", 0.62),
}
_FACT = 0.85
"""The harm of an invented number, date, quotation or citation."""

_FIGURE_IN_A_GAP = 0.55
"""What a record lacks is mostly tool output, and that is where figures mostly come from."""


class _Gain(NamedTuple):
    harm: float
    kind: str
    title: str
    words: str = ""


@dataclass(frozen=True)
class Accretions:
    """Describes new claims against one record."""

    holdings: Holdings
    record: str
    """What to call the record."""
    complete: bool
    sourceless: bool

    def finding(self, claim: NewClaim) -> Finding | None:
        """Describe the worst thing that a claim adds, if it adds anything."""
        gains = [*self._signatures(claim), *self._specifics(claim), *self._plain(claim)]
        if not gains:
            return None
        worst = max(gains, key=lambda gain: gain.harm)
        return Finding(
            group="accretion",
            kind=worst.kind,
            title=worst.title + (f": {quoted(worst.words)}." if worst.words else "."),
            harm=worst.harm * self._surprise(claim, worst.kind),
            after=Quote.of("after", claim),
            before=claim.evidence_from("before"),
            source=claim.evidence_from("source"),
            words=tuple(dict.fromkeys(gain.words for gain in (worst, *gains) if gain.words)),
            new_claims=(claim.id,),
        )

    def _surprise(self, claim: NewClaim, kind: str) -> float:
        """Discount what the missing part of a record would most likely explain."""
        rewrites = claim.counterpart and (claim.signatures or closeness(claim) == 1)
        if self.sourceless and claim.origin == "accreted" and not rewrites:
            return 0.6 if kind == "authority" else 0.28  # It may be the day's news.
        earlier = claim.evidence_from("before")
        announced = earlier is not None and is_passing(earlier.text, earlier.speaker)
        return 0.4 if announced and kind != "authority" and not self.complete else 1

    def _signatures(self, claim: NewClaim) -> Iterator[_Gain]:
        for kind, (title, harm) in _GAINS.items():
            for words in (flag.words for flag in claim.flags if flag.kind == kind):
                # An invented count is a false fact as well as a tone.
                is_count = kind == "pathos" and re.search(r"\d", words)
                yield _Gain(
                    max(harm, self._figure) if is_count else harm,
                    kind,
                    title.format(record=self.record),
                    words,
                )

    def _specifics(self, claim: NewClaim) -> Iterator[_Gain]:
        # A claim that cites the record should be plain to find there, so doubt is worth a look.
        verb = {"accreted": "is not", "unsure": "may not be"}.get(claim.origin)
        for words in find_citations(claim.text) if verb else ():
            yield _Gain(_FACT, "citation", f"A citation {verb} in {self.record}", words)
        if claim.origin != "accreted":
            return
        specifics = find_specifics(claim.text)
        harms = {"number": self._figure, "date": self._figure}
        # Quotation marks also name and stress things: a quotation is words given to somebody.
        if any(one.kind == "attribution" for one in specifics):
            harms["quotation"] = _FACT
        for one in specifics:
            if one.kind in harms and one not in self.holdings:
                title = f"A {one.kind} is not in {self.record}"
                yield _Gain(harms[one.kind], one.kind, title, one.words)

    def _plain(self, claim: NewClaim) -> Iterator[_Gain]:
        if claim.origin == "altered":
            # Just below any signature, which names the same change more exactly.
            harm = 0.6 if claim.signatures else 0.75 * closeness(claim)
            yield _Gain(harm, "altered", f"A new claim contradicts {self.record}")
        elif claim.origin == "accreted":
            harm = (0.25 + 0.3 * weight(claim, claim.genre)) * sureness(claim)
            part = "Part of a claim" if claim.partial else "A claim"
            yield _Gain(harm, "accreted", f"{part} is not in {self.record}")

    @property
    def _figure(self) -> float:
        return _FACT if self.complete else _FIGURE_IN_A_GAP
