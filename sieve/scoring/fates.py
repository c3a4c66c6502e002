"""Turn the verdicts of both directions into one fate for an old claim, one origin for a new."""

from dataclasses import dataclass

from sieve.records.examination import Examination, PlacedVerdict
from sieve.records.words import GAIN_SIGNATURES, LOSS_SIGNATURES, Fate, Origin, Side


def best(verdict: PlacedVerdict | None, side: Side) -> str | None:
    """Return the id of a verdict's best evidence on one side."""
    places = verdict.evidence if verdict else ()
    return next((place.id for place in places if place.side == side), None)


@dataclass(frozen=True)
class Reading:
    """What an examination's verdicts say when each is read beside its opposite."""

    examination: Examination

    def fate(self, key: str) -> Fate:
        """Return what became of a changed old claim."""
        verdict = self.examination.old[key]
        if verdict.support == "unscored":
            return "unscored"
        partner = self.new_partner(key)
        reverse = self.examination.new.get(partner or "")
        flipped = verdict.support == "contradicted" or _says(reverse, "contradicted")
        if verdict.support != "present" and self._source_replaces(key, flipped=flipped):
            return "superseded"
        if flipped and not (verdict.support == "present" and self._is_sourced(partner)):
            return "altered"
        if verdict.support in ("present", "partial"):
            return "reworded"
        if reverse and reverse.support == "present" and reverse.evidence[0].side == "before":
            return "reworded"
        return "lost" if verdict.support == "absent" else "unsure"

    def origin(self, key: str) -> Origin:
        """Return where a changed new claim came from."""
        verdict = self.examination.new[key]
        if verdict.support == "unscored":
            return "unscored"
        if self._is_sourced(key):
            return "sourced"
        reverse = self.examination.old.get(self.old_partner(key) or "")
        if verdict.support == "contradicted" or _says(reverse, "contradicted"):
            return "altered"
        if verdict.support == "present":
            return "carried"
        if any(extra.kind in GAIN_SIGNATURES for extra in verdict.extras):
            return "accreted"
        adds = any(extra.kind in (*LOSS_SIGNATURES, "other") for extra in verdict.extras)
        if _says(reverse, "present") and (verdict.support == "unsure" or not adds):
            return "carried"
        return "unsure" if verdict.support == "unsure" else "accreted"

    def new_partner(self, old: str) -> str | None:
        """Return the changed new claim that pairs with an old one: each is the other's evidence."""
        new = best(self.examination.old.get(old), "after")
        return new if new and best(self.examination.new.get(new), "before") == old else None

    def old_partner(self, new: str) -> str | None:
        """Return the changed old claim that pairs with a new one."""
        old = best(self.examination.new.get(new), "before")
        return old if old and self.new_partner(old) == new else None

    def _is_sourced(self, new: str | None) -> bool:
        verdict = self.examination.new.get(new or "")
        if verdict and verdict.support == "present":
            return not self.examination.labels.before or (
                bool(verdict.evidence) and verdict.evidence[0].side == "source"
            )
        return _says(self.examination.new_in_source.get(new or ""), "present")

    def _source_replaces(self, old: str, *, flipped: bool) -> bool:
        in_source = self.examination.old_in_source.get(old)
        successor = best(self.examination.old[old], "after")
        return self._is_sourced(successor) and (flipped or _says(in_source, "contradicted"))


def _says(verdict: PlacedVerdict | None, support: str) -> bool:
    return verdict is not None and verdict.support == support
