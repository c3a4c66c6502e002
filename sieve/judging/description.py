"""Describe a judged claim in numbers, beside its partner's verdict, its section and the rewrite."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Literal

from sieve.judging.extras.sentence import read_sentence
from sieve.judging.fitted import model
from sieve.judging.labels import role_of, traits_of
from sieve.judging.pairs import leaps
from sieve.judging.scope import Scope, binding_words, slot_of
from sieve.judging.wording_changes import CUES, compare_words, differing_words
from sieve.records.examination import Examination, PlacedVerdict
from sieve.records.judging import Text
from sieve.records.memory import Claim, Consolidation, Passage
from sieve.text.search import WordIndex
from sieve.text.terms import keys
from sieve.text.values import DIGITS, has_digit
from sieve.text.words import clauses

Direction = Literal["old", "new"]

_SURE = 0.95
"""The chance that a judge is right where it gives no probability."""
_MANY = 6
_LACKING = ("partial", "contradicted", "absent")
_GONE = ("absent", "contradicted")
WORD_MODELS = {"old": "lost_words", "new": "gained_words"}
"""They tell from the differing words alone whether a change is one that matters."""


class Describer:
    """Describes the judged claims of one consolidation in numbers."""

    def __init__(self, consolidation: Consolidation, examination: Examination) -> None:
        self._scope = scope = Scope.of(consolidation)
        self._examination, self._present = examination, consolidation.present
        before = {claim.id: claim for claim in consolidation.before.claims}
        self._sides = {"before": before, "source": scope.source, "after": scope.new}

    def rows(self) -> Iterator[tuple[Direction, Claim, PlacedVerdict, dict[str, float]]]:
        """Yield each judged claim with its direction, its verdict and its description."""
        scope, examination = self._scope, self._examination
        yield from self._rows("old", scope.old, [*scope.new.values()], examination.old)
        record = [*self._sides["before"].values(), *scope.source.values()]
        yield from self._rows("new", scope.new, record, examination.new)

    def words(self, claim: Claim, verdict: PlacedVerdict) -> dict[str, float]:
        """Describe a claim by the words in which it differs from its evidence."""
        return differing_words(claim, self._evidence(verdict), self._present)

    def _evidence(self, verdict: PlacedVerdict) -> list[Claim]:
        return [self._sides[at.side][at.id] for at in verdict.evidence[:3]]

    def _rows(
        self,
        direction: Direction,
        claims: Mapping[str, Claim],
        text: list[Claim],
        verdicts: Mapping[str, PlacedVerdict],
    ) -> Iterator[tuple[Direction, Claim, PlacedVerdict, dict[str, float]]]:
        judged = {key: each for key, each in verdicts.items() if each.support != "unscored"}
        index = WordIndex(Text(passages=tuple(claim.passage() for claim in text if judged)))
        home = frozenset().union(*(keys(claim.text) for claim in claims.values() if judged))
        under = Counter(claim.context for claim in claims.values())
        gone = Counter(claims[key].context for key, v in judged.items() if v.support in _GONE)
        headings, slots = {claim.context for claim in text}, Counter(map(slot_of, text))
        shapes = {_shape(claim) for claim in text if judged and has_digit(claim.text)}
        renumbered = sum(_shape(claims[key]) in shapes for key in judged)
        whole = {
            "has_source": bool(self._scope.source),
            "changed": math.log1p(len(judged)),
            "figures_moved": math.log1p(min(renumbered, _MANY)),
            "share_changed": len(verdicts) / max(len(claims), 1),
            "share_gone": gone.total() / max(len(claims), 1),
            "growth": max(
                min(math.log((len(self._scope.new) + 5) / (len(self._scope.old) + 5)), 1), -2
            ),
        }
        for key, verdict in judged.items():
            claim = claims[key]
            place = {
                "section_gone": gone[claim.context] / under[claim.context],
                "section_size": math.log(under[claim.context]),
                "heading_stays": claim.context in headings,
                "slot_stays": bool(slot_of(claim)) and slots[slot_of(claim)] == 1,
            }
            row = whole | place | self._own(claim) | verdict_row(verdict, "")
            row["words_matter"] = model(WORD_MODELS[direction]).chance(self.words(claim, verdict))
            row |= {f"proposed {extra.kind}": 1 for extra in verdict.extras}
            yield (
                direction,
                claim,
                verdict,
                row | self._pair(direction, claim, verdict, index, home),
            )

    def _own(self, claim: Claim) -> dict[str, float]:
        traits = traits_of(claim.passage())
        return {
            "importance": traits.importance,
            "running": traits.running,
            f"genre {traits.genre}": traits.p_genre,
            f"form {claim.form}": 1,
            f"role {role_of(claim)}": 1,
            "binds": bool(binding_words(claim.text)),
            "orders": read_sentence(claim.text).is_imperative,
            "leads_in": claim.text.endswith(":"),
            "terms": math.log1p(len(keys(claim.text))),
            **{f"has {name}": bool(cue.search(claim.text)) for name, cue in CUES.items()},
        }

    def _pair(
        self,
        direction: Direction,
        claim: Claim,
        verdict: PlacedVerdict,
        index: WordIndex,
        home: frozenset[str],
    ) -> dict[str, float]:
        """Describe the claim against its evidence, and that evidence's own verdict."""
        if not verdict.evidence:
            return {"no_evidence": 1}
        examination, place = self._examination, verdict.evidence[0]
        evidence = self._evidence(verdict)
        old, partner = direction == "old", evidence[0]
        theirs = (examination.new if old else examination.old).get(place.id)
        held = frozenset().union(*(keys(each.text) for each in evidence))
        lacking = [c for c in clauses(claim.text) if 2 * len(keys(c) & held) < len(keys(c))]
        worth = (traits_of(Passage(text=clause)).importance for clause in lacking)
        row = compare_words(claim, evidence, index, home) | _values_row(claim, partner)
        row |= {
            "lacking_importance": max(worth, default=0),
            "partner_importance": traits_of(partner.passage()).importance,
            "partner_running": traits_of(partner.passage()).running,
            "partner_in_source": place.side == "source",
            "partner_unchanged": place.side != "source" and theirs is None,
            "same_slot": bool(slot_of(claim)) and slot_of(claim) == slot_of(partner),
            f"partner {role_of(partner)}": 1,
        }
        if (
            theirs
            and place.side != "source"
            and theirs.best("before" if old else "after") == claim.id
        ):
            row |= {"mutual": 1} | verdict_row(theirs, "partner ")
        if alone := (examination.old_in_source if old else examination.new_in_source).get(claim.id):
            row |= verdict_row(alone, "source ")
        return row


def verdict_row(verdict: PlacedVerdict, whose: str) -> dict[str, float]:
    """Describe a verdict, under names that start with `whose`."""
    return {f"{whose}{support}": chance for support, chance in odds_of(verdict).items()}


def odds_of(verdict: PlacedVerdict) -> dict[str, float]:
    """Return the chance of each kind of support: as the judge measured it, or as it implies."""
    if verdict.odds:
        return dict.fromkeys(("present", *_LACKING), 0.0) | verdict.odds
    stated = _SURE if verdict.support == "present" else 1 - _SURE
    whole = stated if verdict.p_present is None else verdict.p_present
    rest = verdict.support if verdict.support in _LACKING else "partial"
    return dict.fromkeys(_LACKING, 0.0) | {rest: 1 - whole, "present": whole}


def _values_row(claim: Claim, partner: Claim) -> dict[str, float]:
    """Describe a pair that differs in its numbers alone. A counter seldom leaps."""
    if _shape(claim) != _shape(partner):
        return {}
    pairs = zip(DIGITS.findall(claim.text), DIGITS.findall(partner.text), strict=True)
    changed = [(one, other) for one, other in pairs if one != other]
    return {
        "same_shape": 1,
        "values_changed": math.log1p(len(changed)),
        "value_leaps": leaps(claim, partner),
        "value_steps": any(_steps(*pair) for pair in changed),
    }


def _shape(claim: Claim) -> tuple[str, ...]:
    return tuple(DIGITS.split(claim.text))


def _steps(one: str, other: str) -> bool:
    return one.isdecimal() and other.isdecimal() and abs(int(one[-9:]) - int(other[-9:])) == 1
