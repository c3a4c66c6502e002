"""Build the judged claims of an audit: fate or origin, signatures, counterpart and evidence."""

from collections.abc import Iterable
from typing import Any

from sieve.judging.scope import Scope, sections
from sieve.memory.sentences import wording
from sieve.records.examination import Examination, Place, PlacedVerdict
from sieve.records.findings import NewClaim, OldClaim, Quote
from sieve.records.judging import Extra, Label
from sieve.records.memory import Claim, Consolidation
from sieve.records.words import GAIN_SIGNATURES, LOSS_SIGNATURES, Fate, Origin, Side
from sieve.scoring.counters import moved_on
from sieve.scoring.fates import Reading, best

_SECTION_FATES: tuple[Fate, ...] = ("reworded", "superseded", "unsure", "unscored", "lost")
_SECTION_ORIGINS: tuple[Origin, ...] = ("carried", "sourced", "unsure", "unscored", "accreted")


class Claims:
    """The old and new claims of one consolidation, as its examination decides them."""

    def __init__(self, consolidation: Consolidation, examination: Examination) -> None:
        self._scope = scope = Scope.of(consolidation)
        self._examination = examination
        self._reading = Reading(examination)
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
            statuses=True,
        )
        self._last_reading = {new: old for old, new in self._next_reading.items()}

    def old(self) -> list[OldClaim]:
        """Return the old claims. A heading that was not judged takes the best fate under it."""
        fields = {key: self._old_fields(claim) for key, claim in self._scope.old.items()}
        for key, under in sections(self._scope.old).items():
            fates = {fields[claim]["fate"] for claim in under}
            fate = next((f for f in _SECTION_FATES if f in fates), "reworded")
            fields[key] = {"fate": "reworded" if "kept" in fates else fate} | fields[key]
            fields[key]["counted"] = False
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
            fields[key] = {"origin": origin} | fields[key] | {"counted": False}
        labels = self._examination.labels.after
        return [
            NewClaim(**_common(claim, labels[key]), **fields[key])
            for key, claim in self._scope.new.items()
        ]

    def _old_fields(self, claim: Claim) -> dict[str, Any]:
        if twin := self._examination.unchanged.before.get(claim.id):
            return {"fate": "kept", "counterpart": twin}
        if following := self._next_reading.get(claim.id):
            evidence = self._quotes([Place(side="after", id=following)])
            return {
                "fate": "superseded",
                "counterpart": following,
                "evidence": evidence,
                "moved_on": True,
            }
        if not (verdict := self._examination.old.get(claim.id)):
            return {}
        fate = self._reading.fate(claim.id)
        if fate == "lost":
            in_source = self._examination.old_in_source.get(claim.id)
            held = in_source.evidence if in_source and in_source.support == "present" else ()
            return {
                "fate": fate,
                "p_present": verdict.p_present,
                "in_source": bool(held),
                "evidence": self._quotes(held[:1]),
                "unloaded": wording(claim.text) in self._stored,
            }
        flags = _flags(verdict, LOSS_SIGNATURES) if fate in ("reworded", "unsure") else ()
        return {
            "fate": fate,
            "counterpart": best(verdict, "after"),
            "evidence": self._quotes(verdict.evidence),
            "flags": flags,
            "signatures": tuple(dict.fromkeys(flag.kind for flag in flags)),
            "partial": fate == "reworded" and verdict.support in ("partial", "absent"),
            "reason": verdict.reason,
            "p_present": verdict.p_present,
        }

    def _new_fields(self, claim: Claim) -> dict[str, Any]:
        if twin := self._examination.unchanged.after.get(claim.id):
            return {"origin": "carried", "counterpart": twin}
        if previous := self._last_reading.get(claim.id):
            evidence = self._quotes([Place(side="before", id=previous)])
            return {"origin": "carried", "counterpart": previous, "evidence": evidence}
        if not (verdict := self._examination.new.get(claim.id)):
            return {}
        origin = self._reading.origin(claim.id)
        flags = _flags(verdict, GAIN_SIGNATURES)
        counterpart = best(verdict, "before")
        in_source = self._examination.new_in_source.get(claim.id)
        if in_source and in_source.support == "present":
            kinds = {extra.kind for extra in in_source.extras}
            verdict, flags = in_source, tuple(flag for flag in flags if flag.kind in kinds)
        unrelated = origin == "accreted" and verdict.support == "absent"
        if unrelated or origin == "sourced":
            counterpart = self._reading.old_partner(claim.id) if flags or not unrelated else None
        return {
            "origin": origin,
            "counterpart": counterpart,
            "evidence": () if unrelated and not flags else self._quotes(verdict.evidence),
            "flags": flags,
            "signatures": tuple(dict.fromkeys(flag.kind for flag in flags)),
            "partial": origin == "accreted" and not unrelated,
            "reason": verdict.reason,
            "p_present": verdict.p_present,
        }

    def _quotes(self, places: Iterable[Place]) -> tuple[Quote, ...]:
        return tuple(Quote.of(place.side, self._sides[place.side][place.id]) for place in places)


def _common(claim: Claim, label: Label) -> dict[str, Any]:
    return vars(claim) | {"genre": label.genre, "vivid": label.vivid}


def _flags(verdict: PlacedVerdict, kinds: tuple[str, ...]) -> tuple[Extra, ...]:
    return tuple(extra for extra in verdict.extras if extra.kind in kinds)
