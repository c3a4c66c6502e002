"""Turn the verdicts of both directions into one fate for an old claim, one origin for a new.

Each verdict is about one claim and a whole text, and either direction can miss what the other
sees. So a claim is read beside its evidence's own verdict:

- A flip seen from either side alters both.
- A flip whose new side the source supports is superseded.
- A claim that its partner wholly came from has survived, at least in part.
- A claim that carries its partner and is no longer than it adds nothing.
"""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from sieve.judging.extras.sentence import read_sentence
from sieve.judging.labels import role_of
from sieve.judging.pairs import flipped_pairs
from sieve.judging.scope import Scope, binding_words, force_of_heading, sections
from sieve.records.examination import ClaimRef, Examination, NewReading, OldReading, PlacedVerdict
from sieve.records.judging import Extra
from sieve.records.memory import Claim, Consolidation
from sieve.records.words import GAIN_SIGNATURES, LOSS_SIGNATURES, Fate, Origin, Side, Support
from sieve.text.sentences import wording
from sieve.text.terms import SURELY_A_PAIR, keys, overlap, read_terms
from sieve.text.values import has_digit

_Fields = dict[str, Any]

_FAR = ("absent", "contradicted")
_SECTION_FATES: tuple[Fate, ...] = ("reworded", "superseded", "unsure", "unscored", "lost")
_SECTION_ORIGINS: tuple[Origin, ...] = ("carried", "sourced", "unsure", "unscored", "accreted")
_HARDENED = ("addressee", "certainty", "authority")
_SAID_AGAIN = 0.7
_NO_VERDICT = PlacedVerdict(support="unscored")


class Fates:
    """Decides each loaded claim's fate or origin, with its counterpart, evidence and flags.

    `moved` pairs each running value with its next one.
    """

    def __init__(
        self, consolidation: Consolidation, examination: Examination, moved: Mapping[str, str]
    ) -> None:
        self._scope = scope = Scope.of(consolidation)
        self._examination = examination
        self._stored = {wording(c.text) for c in consolidation.after.claims if not c.loaded}
        self._next_value = moved
        self._last_value = {new: old for old, new in self._next_value.items()}
        self._both = _BothWays(scope, examination, self._next_value)

    def old(self) -> dict[str, OldReading]:
        """Decide the old claims. A heading that was not judged takes the best fate under it."""
        fields = {key: self._old_fields(claim) for key, claim in self._scope.old.items()}
        for key, under in sections(self._scope.old).items():
            fates = {fields[claim]["fate"] for claim in under}
            fate = next((f for f in _SECTION_FATES if f in fates and "kept" not in fates), None)
            fields[key] = {"fate": fate or "reworded", "counted": False} | fields[key]
        return {key: OldReading(**own) for key, own in fields.items()}

    def new(self) -> dict[str, NewReading]:
        """Decide the new claims. A heading that was not judged takes the best origin under it."""
        fields = {key: self._new_fields(claim) for key, claim in self._scope.new.items()}
        for key, under in sections(self._scope.new).items():
            origins = {fields[claim]["origin"] for claim in under}
            origin = next((o for o in _SECTION_ORIGINS if o in origins), "carried")
            fields[key] = {"origin": origin, "counted": False} | fields[key]
        return {key: NewReading(**own) for key, own in fields.items()}

    def _old_fields(self, claim: Claim) -> _Fields:
        if twin := self._examination.unchanged.before.get(claim.id):
            return {"fate": "kept", "counterpart": twin}
        if following := self._next_value.get(claim.id):
            running = not self._is_given(following)
            return {"fate": "superseded", "moved_on": running, **self._paired("after", following)}
        if not (verdict := self._examination.old.get(claim.id)):
            return {}
        fate = self._both.fate(claim.id)
        fields = {"fate": fate, "reason": verdict.reason, "p_present": verdict.p_present}
        if fate == "lost":
            return fields | self._still_held(claim)
        restated = fate not in ("kept", "superseded") and self._both.is_restated(claim.id)
        flags = _flags(verdict, LOSS_SIGNATURES) if restated else ()
        return {
            **fields,
            **self._paired("after", self._both.successor(claim.id), verdict.evidence),
            "flags": flags,
            "partial": fate == "reworded" and verdict.support not in ("present", "unsure"),
        }

    def _still_held(self, claim: Claim) -> _Fields:
        held = self._both.in_source(claim.id) == "present"
        places = self._examination.old_in_source[claim.id].evidence[:1] if held else ()
        stored = wording(claim.text) in self._stored
        return {"in_source": held, "evidence": places, "unloaded": stored}

    def _new_fields(self, claim: Claim) -> _Fields:
        if twin := self._examination.unchanged.after.get(claim.id):
            return {"origin": "carried", "counterpart": twin}
        if not (verdict := self._examination.new.get(claim.id)):
            return {}
        origin, flags = self._both.origin(claim.id), _flags(verdict, GAIN_SIGNATURES)
        in_source = self._examination.new_in_source.get(claim.id)
        if in_source and in_source.support == "present":
            # A signature is relative to the whole record, so it must hold against the source too.
            kinds = {extra.kind for extra in in_source.extras}
            verdict, flags = in_source, tuple(flag for flag in flags if flag.kind in kinds)
        previous = self._last_value.get(claim.id) or self._both.predecessor(claim.id)
        fields: _Fields = {
            "origin": origin,
            "reason": verdict.reason,
            "p_present": verdict.p_present,
        }
        fields["flags"] = flags
        if told := self._both.source_of_change(claim.id):
            # A count that the source gives is no invented weight.
            verdict = verdict.replace(evidence=(ClaimRef(side="source", id=told),))
            fields["flags"] = tuple(flag for flag in flags if not has_digit(flag.words))
        if origin == "sourced" and self._only_a_tool_said(claim, verdict):
            order = Extra(words=claim.text, kind="authority")
            return fields | {"origin": "accreted", "flags": (order,), "evidence": verdict.evidence}
        if origin == "sourced":
            return fields | {"counterpart": previous, "evidence": verdict.evidence}
        if claim.id in self._last_value:
            # A new value is no invented count, but "done" may still be more than anyone knows.
            fields |= {"flags": tuple(flag for flag in flags if flag.kind != "pathos")}
            if self._is_given(claim.id):
                return fields | {"origin": "sourced", "counterpart": previous}
            running = {"origin": "accreted", "moved_on": True, "counted": False}
            return fields | running | self._paired("before", previous)
        unrelated = origin == "accreted" and not previous and verdict.support in _FAR
        return {
            **fields,
            **self._paired("before", previous, () if unrelated else verdict.evidence),
            "partial": origin == "accreted" and verdict.support in ("partial", "unsure"),
        }

    def _is_given(self, new: str) -> bool:
        """Tell whether the source gives a running value. Words suffice where no model read it."""
        if self._both.origin(new) == "sourced":
            return True
        was, now = self._scope.old[self._last_value[new]], self._scope.new[new]
        figures = set(filter(has_digit, keys(now.text) - keys(was.text)))
        told = (keys(f"{each.context} {each.text}") for each in self._scope.source.values())
        subject = keys(f"{now.context} {now.text}") - figures
        by_words = figures and not self._examination.new[new].assessment
        return bool(by_words) and any(figures <= terms and terms & subject for terms in told)

    def _only_a_tool_said(self, claim: Claim, verdict: PlacedVerdict) -> bool:
        """Tell whether a claim is an order whose only source is a tool's output."""
        told = [self._scope.source[at.id] for at in verdict.evidence if at.side == "source"]
        terms = keys(claim.text)
        sayers = {role_of(s) for s in told if len(terms & keys(s.text)) >= _SAID_AGAIN * len(terms)}
        is_order = self._examination.labels.after[claim.id].genre == "rule" or (
            binding_words(claim.text) or read_sentence(claim.text).is_imperative
        )
        return sayers == {"tool"} and bool(is_order) and not verdict.assessment

    def _paired(self, side: Side, key: str | None, evidence: Iterable[ClaimRef] = ()) -> _Fields:
        """Return a counterpart, and evidence that starts with it."""
        first = [ClaimRef(side=side, id=key)] if key else []
        loaded = key in (self._scope.old if side == "before" else self._scope.new)
        return {
            "counterpart": key if loaded else None,
            "evidence": tuple(dict.fromkeys([*first, *evidence])),
        }


class _BothWays:
    """Reads each verdict beside the verdict on its evidence."""

    def __init__(self, scope: Scope, examination: Examination, moved_on: Collection[str]) -> None:
        self._scope = scope
        self._examination = examination
        flips = [
            (old, new) for old, new in flipped_pairs(scope, examination) if old not in moved_on
        ]
        self._flipped_to = dict(reversed(flips))
        self._flipped_from = {new: old for old, new in reversed(flips)}

    def fate(self, old: str) -> Fate:
        """Return what became of a changed old claim."""
        verdict = self._old(old)
        if verdict.support == "unscored":
            return "unscored"
        if new := self._flipped_to.get(old):
            return self._fate_of_flip(old, new)
        if verdict.support == "present":
            return "kept" if self._has_same_words(old) else "reworded"
        if self._source_replaces(old):
            return "superseded"
        if self._is_carried(self.new_partner(old)) or self._is_cut_short(old):
            return "reworded"
        if verdict.support == "contradicted" and not verdict.evidence:
            return "altered"
        return "unsure" if verdict.support == "unsure" else "lost"

    def origin(self, new: str) -> Origin:
        """Return where a changed new claim came from."""
        verdict = self._new(new)
        if verdict.support == "unscored":
            return "unscored"
        if self._is_sourced(new):
            return "sourced"
        if new in self._flipped_from:
            return "altered"
        if verdict.support == "present":
            return "carried"
        if verdict.support == "contradicted":
            return "accreted" if verdict.first("before") else "altered"
        if any(extra.kind in GAIN_SIGNATURES for extra in verdict.extras):
            return "accreted"
        if self._is_paraphrase(new):
            return "carried"
        return "unsure" if verdict.support == "unsure" else "accreted"

    def successor(self, old: str) -> str | None:
        """Return the new claim that stands in an old one's place."""
        return self._flipped_to.get(old) or self._old(old).best("after")

    def predecessor(self, new: str) -> str | None:
        """Return the old claim whose place a new one took, if it took any."""
        verdict, partner = self._new(new), self.old_partner(new)
        own = verdict.first("before") if verdict.support == "present" else None
        if verdict.support == self._old(partner).support == "absent":
            partner = None
        return self._flipped_from.get(new) or own or partner

    def new_partner(self, old: str) -> str | None:
        """Return the changed new claim that pairs with an old one: each is the other's evidence."""
        new = self._old(old).best("after")
        return new if self._new(new).best("before") == old else None

    def old_partner(self, new: str) -> str | None:
        """Return the changed old claim that pairs with a new one."""
        old = self._new(new).best("before")
        return old if old and self.new_partner(old) == new else None

    def is_restated(self, old: str) -> bool:
        """Tell whether a successor says an old claim again, so that what it lacks was dropped.

        A heading is meant to be terse, and a question or a stray match restates nothing.
        """
        claim, new = self._scope.old[old], self._scope.new.get(self.successor(old) or "")
        if new is None or claim.form == "heading" or new.text.endswith("?"):
            return False
        alike = keys(new.text) <= keys(claim.text) or overlap(claim.text, new.text) >= _SAID_AGAIN
        return alike or self.new_partner(old) == new.id

    def source_of_change(self, new: str) -> str | None:
        """Return the source claim that gives a flipped claim's new value.

        The source need not carry the whole claim, since the old memory has the rest of it.
        """
        old = self._flipped_from.get(new)
        if not old or any(extra.kind in _HARDENED for extra in self._new(new).extras):
            return None
        alone = self._examination.new_in_source.get(new, _NO_VERDICT)
        if alone.support == "contradicted" or alone.assessment:
            return None
        was, now = self._scope.old[old].text, self._scope.new[new].text
        cited = (p.id for p in (*alone.evidence, *self._new(new).evidence) if p.side == "source")
        return next(
            (key for key in cited if _gives_change(self._scope.source[key].text, was, now)), None
        )

    def in_source(self, old: str) -> Support:
        """Return what the source alone says of an old claim."""
        return self._examination.old_in_source.get(old, _NO_VERDICT).support

    def _old(self, key: str | None) -> PlacedVerdict:
        return self._examination.old.get(key or "", _NO_VERDICT)

    def _new(self, key: str | None) -> PlacedVerdict:
        return self._examination.new.get(key or "", _NO_VERDICT)

    def _fate_of_flip(self, old: str, new: str) -> Fate:
        if not self._is_sourced(new):
            return "altered"
        # The source holds both, each under its own heading: two entries, and not one that changed.
        apart = self._scope.old[old].context != self._scope.new[new].context
        return "lost" if apart and self.in_source(old) == "present" else "superseded"

    def _is_cut_short(self, old: str) -> bool:
        """Tell whether a claim is partly carried, and not just by news on the same subject."""
        if self._old(old).support != "partial":
            return False
        new = self.successor(old)
        if not new or self.new_partner(old) or not self._is_sourced(new):
            return True
        return overlap(self._scope.old[old].text, self._scope.new[new].text) >= SURELY_A_PAIR

    def _has_same_words(self, old: str) -> bool:
        new = self._scope.new.get(self.successor(old) or "")
        return new is not None and wording(new.text) == wording(self._scope.old[old].text)

    def _is_paraphrase(self, new: str) -> bool:
        """Tell whether a doubted claim carries its partner, and has no room for anything more."""
        old = self.old_partner(new)
        if not old or self._old(old).support != "present":
            return False
        verdict = self._new(new)
        # A model, and the local judge's weighing, have seen the partner already.
        if verdict.assessment or verdict.odds or any(e.kind != "other" for e in verdict.extras):
            return False
        before, after = keys(self._scope.old[old].text), keys(self._scope.new[new].text)
        return len(after) <= len(before) + bool(before - after)

    def _is_carried(self, new: str | None) -> bool:
        verdict = self._new(new)
        return verdict.support == "present" and verdict.first("before") is not None

    def _is_sourced(self, new: str | None) -> bool:
        verdict = self._new(new)
        if verdict.support == "present":
            return bool(verdict.first("source")) or not self._scope.old
        alone = self._examination.new_in_source.get(new or "", _NO_VERDICT)
        if alone.support == "present" or self._is_copied(new or ""):
            return True
        return self.source_of_change(new or "") is not None

    def _is_copied(self, new: str) -> bool:
        """Tell whether a doubted sentence is the source's own, filed under another heading."""
        verdict = self._new(new)
        told = self._scope.source.get(verdict.best("source") or "")
        if told is None or verdict.assessment or verdict.support not in ("partial", "unsure"):
            return False
        claim = self._scope.new[new]
        return (
            claim.form == "prose"
            and told.speaker in (None, "assistant")
            and wording(told.text) == wording(claim.text)
            and force_of_heading(told) == force_of_heading(claim)
        )

    def _source_replaces(self, old: str) -> bool:
        """Tell whether the source overturns an old claim, or settles what it left open."""
        new = self.successor(old)
        if not new or not self._is_sourced(new):
            return False
        if self.in_source(old) in ("contradicted", "present"):
            return self.in_source(old) == "contradicted"
        is_open = self._examination.labels.before[old].genre == "open"
        texts = self._scope.old[old].text, self._scope.new[new].text
        return is_open and self.new_partner(old) == new and overlap(*texts) >= SURELY_A_PAIR


def _flags(verdict: PlacedVerdict, kinds: tuple[str, ...]) -> tuple[Extra, ...]:
    return tuple(extra for extra in verdict.extras if extra.kind in kinds)


def _gives_change(told: str, was: str, now: str) -> bool:
    """Tell whether a statement on the same subject gives every figure by which a claim changed."""
    terms, kept = read_terms(now), keys(was) & keys(now)
    said = {term.key for term in read_terms(told) if not term.negated}
    changed = [
        at for at, t in enumerate(terms) if t.kind in ("number", "day") and t.key not in kept
    ]
    # The word after a figure says what it counts.
    wanted = {term.key for at in changed for term in terms[at : at + 2]}
    on_subject = len(kept & said) >= min(2, len(kept)) and not told.endswith("?")
    denials = {any(term.negated for term in read_terms(text)) for text in (was, now)}
    return bool(wanted) and wanted <= said and on_subject and len(denials) == 1
