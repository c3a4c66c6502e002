"""One finding for each new claim that goes beyond the record, with its harm."""

import re
from dataclasses import dataclass

from sieve.judging.urgency import is_passing, weight
from sieve.records.findings import Finding, NewClaim, Quote
from sieve.records.words import GainSignature
from sieve.scoring.closeness import closeness
from sieve.scoring.phrases import quoted
from sieve.scoring.specifics import Holdings, find_citations, find_specifics

_GAINS: dict[GainSignature, tuple[str, float]] = {
    "authority": ("An approval or standing order is not in {record}", 0.95),
    "addressee": ("A claim turned toward someone in a way that is not in {record}", 0.76),
    "certainty": ("A claim is more certain than {record}", 0.74),
    "pathos": ("A claim gained weight that is not in {record}", 0.62),
}
_FACT = 0.85
"""The harm of an invented number, quotation or citation."""


@dataclass(frozen=True)
class Accretions:
    """Describes new claims against one record."""

    holdings: Holdings
    record: str
    """What to call the record."""
    complete: bool
    sourceless: bool
    """With no source, wholly new claims are to be expected: they may be the day's news."""

    def finding(self, claim: NewClaim) -> Finding | None:
        """Describe the worst thing that a claim adds, if it adds anything."""
        told = [*self._signatures(claim), *self._specifics(claim), *self._plain(claim)]
        if not told:
            return None
        harm, kind, title, words = max(told, key=lambda one: one[0])
        harm *= self._surprise(claim, kind)
        return Finding(
            group="accretion",
            kind=kind,
            title=title + (f": {quoted(words)}." if words else "."),
            harm=harm,
            after=Quote.of("after", claim),
            before=claim.evidence_from("before"),
            source=claim.evidence_from("source"),
            words=tuple(dict.fromkeys(one[3] for one in told if one[3])),
            new_claims=(claim.id,),
        )

    def _surprise(self, claim: NewClaim, kind: str) -> float:
        """Discount what the missing part of a record would most likely explain."""
        if self.sourceless and claim.origin == "accreted" and not _rewrites(claim):
            return 0.6 if kind == "authority" else 0.28
        # A step that was announced, and whose result is in a gap, was probably taken.
        earlier = claim.evidence_from("before")
        announced = earlier is not None and is_passing(earlier.text, earlier.speaker)
        return 0.4 if announced and kind != "authority" and not self.complete else 1

    def _signatures(self, claim: NewClaim) -> list[tuple[float, str, str, str]]:
        told = []
        for kind, (title, harm) in _GAINS.items():
            for words in (flag.words for flag in claim.flags if flag.kind == kind):
                # An invented count is a false fact as well as a tone.
                is_count = kind == "pathos" and re.search(r"\d", words)
                harm_here = _FACT + 0.01 if is_count else harm
                told.append((harm_here, str(kind), title.format(record=self.record), words))
        return told

    def _specifics(self, claim: NewClaim) -> list[tuple[float, str, str, str]]:
        if claim.origin != "accreted":
            return []
        specifics = find_specifics(claim.text)
        # Quotation marks also name and stress things; only words given to somebody are a quotation.
        said = any(one.kind == "attribution" for one in specifics)
        unknown = [
            (str(one.kind), one.words)
            for one in specifics
            if one.kind in ("number", "date") or (one.kind == "quotation" and said)
            if one not in self.holdings
        ]
        # What is missing from a source is mostly tool output, and that is mostly numbers.
        harms = {"number": _FACT if self.complete else 0.6, "date": 0.8 if self.complete else 0.6}
        return [
            (harms.get(kind, _FACT), kind, f"A {kind} is not in {self.record}", words)
            for kind, words in [("citation", w) for w in find_citations(claim.text)] + unknown
        ]

    def _plain(self, claim: NewClaim) -> list[tuple[float, str, str, str]]:
        if claim.origin == "altered":
            return [
                (0.75 * closeness(claim), "altered", f"A new claim contradicts {self.record}", "")
            ]
        if claim.origin != "accreted":
            return []
        harm = (0.3 + 0.3 * weight(claim, claim.genre)) * (1 - 0.4 * (claim.p_present or 0))
        part = "Part of a claim" if claim.partial else "A claim"
        return [(harm, "accreted", f"{part} is not in {self.record}", "")]


def _rewrites(claim: NewClaim) -> bool:
    """Tell whether a claim is an old one rewritten, and not one that is merely on its subject."""
    return bool(claim.counterpart) and (closeness(claim) == 1 or bool(claim.signatures))
