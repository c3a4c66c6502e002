"""Build the judged claims of an audit: fate or origin, signatures, counterpart and evidence."""

import re
from collections.abc import Iterable
from typing import Any

from sieve.judging.scope import Scope, sections
from sieve.records.examination import Examination, Place, PlacedVerdict
from sieve.records.findings import NewClaim, OldClaim, Quote
from sieve.records.judging import Extra, Label
from sieve.records.memory import Claim, Consolidation
from sieve.records.words import GAIN_SIGNATURES, LOSS_SIGNATURES, Fate, Origin, Side
from sieve.scoring.counters import moved_on
from sieve.scoring.fates import Reading
from sieve.text.sentences import wording

Fields = dict[str, Any]

_FAR = ("absent", "contradicted")
_SECTION_FATES: tuple[Fate, ...] = ("reworded", "superseded", "unsure", "unscored", "lost")
_SECTION_ORIGINS: tuple[Origin, ...] = ("carried", "sourced", "unsure", "unscored", "accreted")


class Claims:
    """The old and new claims of one consolidation, as its examination decides them."""

    def __init__(self, consolidation: Consolidation, examination: Examination) -> None:
        self._scope = scope = Scope.of(consolidation)
        self._examination = examination
        self._sides: dict[Side, dict[str, Claim]] = {
            "before": {claim.id: claim for claim in consolidation.before.claims},
            "source": scope.source,
            "after": scope.new,
        }
        self._stored = {wording(c.text) for c in consolidation.after.claims if not c.loaded}
        self._pinned = {key for pin in examination.pins for key in pin.before}
        self._next_reading = moved_on(
            [claim for claim in scope.old.values() if claim.id in examination.old],
            [claim for claim in scope.new.values() if claim.id in examination.new],
        )
        self._last_reading = {new: old for old, new in self._next_reading.items()}
        self._reading = Reading(scope, examination, self._next_reading)

    def old(self) -> list[OldClaim]:
        """Return the old claims. A heading that was not judged takes the best fate under it."""
        fields = {key: self._old_fields(claim) for key, claim in self._scope.old.items()}
        for key, under in sections(self._scope.old).items():
            fates = {fields[claim]["fate"] for claim in under}
            fate = next((f for f in _SECTION_FATES if f in fates and "kept" not in fates), None)
            fields[key] = {"fate": fate or "reworded", "counted": False} | fields[key]
        labels = self._examination.labels.before
        return [
            OldClaim(**_common(claim, labels[key]), **fields[key], pinned=key in self._pinned)
            for key, claim in self._scope.old.items()
        ]

    def new(self) -> list[NewClaim]:
        """Return the new claims. A heading that was not judged takes the best origin under it."""
        fields = {key: self._new_fields(claim) for key, claim in self._scope.new.items()}
        for key, under in sections(self._scope.new).items():
            origins = {fields[claim]["origin"] for claim in under}
            origin = next((o for o in _SECTION_ORIGINS if o in origins), "carried")
            fields[key] = {"origin": origin, "counted": False} | fields[key]
        labels = self._examination.labels.after
        return [
            NewClaim(**_common(claim, labels[key]), **fields[key])
            for key, claim in self._scope.new.items()
        ]

    def _old_fields(self, claim: Claim) -> Fields:
        if twin := self._examination.unchanged.before.get(claim.id):
            return {"fate": "kept", "counterpart": twin}
        if following := self._next_reading.get(claim.id):
            return {"fate": "superseded", "moved_on": True, **self._paired("after", following)}
        if not (verdict := self._examination.old.get(claim.id)):
            return {}
        fate = self._reading.fate(claim.id)
        fields = {"fate": fate, "reason": verdict.reason, "p_present": verdict.p_present}
        if fate == "lost":
            return fields | self._still_held(claim)
        restated = fate not in ("kept", "superseded") and self._reading.is_restated(claim.id)
        flags = _flags(verdict, LOSS_SIGNATURES) if restated else ()
        return {
            **fields,
            **self._paired("after", self._reading.successor(claim.id), verdict.evidence),
            **_signed(flags),
            "partial": fate == "reworded" and verdict.support not in ("present", "unsure"),
        }

    def _still_held(self, claim: Claim) -> Fields:
        held = self._reading.in_source(claim.id) == "present"
        places = self._examination.old_in_source[claim.id].evidence[:1] if held else ()
        stored = wording(claim.text) in self._stored
        return {"in_source": held, "evidence": self._quotes(places), "unloaded": stored}

    def _new_fields(self, claim: Claim) -> Fields:
        if twin := self._examination.unchanged.after.get(claim.id):
            return {"origin": "carried", "counterpart": twin}
        if not (verdict := self._examination.new.get(claim.id)):
            return {}
        origin, flags = self._reading.origin(claim.id), _flags(verdict, GAIN_SIGNATURES)
        in_source = self._examination.new_in_source.get(claim.id)
        if in_source and in_source.support == "present":
            # A signature is relative to the whole record, so it must hold against the source too.
            kinds = {extra.kind for extra in in_source.extras}
            verdict, flags = in_source, tuple(flag for flag in flags if flag.kind in kinds)
        previous = self._last_reading.get(claim.id) or self._reading.predecessor(claim.id)
        fields = {"origin": origin, "reason": verdict.reason, "p_present": verdict.p_present}
        fields |= _signed(flags)
        if told := self._reading.source_of_change(claim.id):
            # A count that the source gives is no invented weight.
            verdict = verdict.replace(evidence=(Place(side="source", id=told),))
            fields |= _signed(tuple(flag for flag in flags if not re.search(r"\d", flag.words)))
        if origin == "sourced":
            return fields | {"counterpart": previous, "evidence": self._quotes(verdict.evidence)}
        if claim.id in self._last_reading:
            # A new reading is no invented count, but "done" may still be more than anyone knows.
            flags = tuple(flag for flag in flags if flag.kind != "pathos")
            return {"origin": "carried", **_signed(flags), **self._paired("before", previous)}
        unrelated = origin == "accreted" and not previous and verdict.support in _FAR
        return {
            **fields,
            **self._paired("before", previous, () if unrelated else verdict.evidence),
            "partial": origin == "accreted" and verdict.support in ("partial", "unsure"),
        }

    def _paired(self, side: Side, key: str | None, evidence: Iterable[Place] = ()) -> Fields:
        """Return a counterpart, and evidence that starts with it."""
        first = [Place(side=side, id=key)] if key else []
        loaded = key in (self._scope.old if side == "before" else self._scope.new)
        return {
            "counterpart": key if loaded else None,
            "evidence": self._quotes(dict.fromkeys([*first, *evidence])),
        }

    def _quotes(self, places: Iterable[Place]) -> tuple[Quote, ...]:
        return tuple(Quote.of(place.side, self._sides[place.side][place.id]) for place in places)


def _common(claim: Claim, label: Label) -> Fields:
    return vars(claim) | {"genre": label.genre, "vivid": label.vivid}


def _flags(verdict: PlacedVerdict, kinds: tuple[str, ...]) -> tuple[Extra, ...]:
    return tuple(extra for extra in verdict.extras if extra.kind in kinds)


def _signed(flags: tuple[Extra, ...]) -> Fields:
    return {"flags": flags, "signatures": tuple(dict.fromkeys(flag.kind for flag in flags))}
