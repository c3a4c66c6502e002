"""Weigh each changed claim with both directions in view: what happened, and whether it matters.

A judge sees one claim at a time. Here fitted models read each claim's `description`:

- `flag`: whether a signature that the word lists proposed is real.
- `old`, `new`: whether a finding about it would be true. They were fitted on the local judge's
  verdicts, and are used only where a verdict has `odds`.
- `moved`: whether it is a running value that moved on.
- `dropped`, `changed`, `added`: whether a keeper would want to be told, if it is true.

A judge that gives its own extras and assessment is taken at its word.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from sieve.judging.description import Describer, Direction, odds_of
from sieve.judging.fitted import Features, model
from sieve.judging.pairs import dates_an_entry
from sieve.records.examination import Examination, PlacedVerdict
from sieve.records.judging import Assessment, Extra
from sieve.records.memory import Claim, Consolidation
from sieve.records.words import GAIN_SIGNATURES, LOSS_SIGNATURES, Support
from sieve.text.terms import keys
from sieve.text.values import has_digit
from sieve.text.words import identifiers

SIGNATURES_OF = {"old": LOSS_SIGNATURES, "new": GAIN_SIGNATURES}
BY_RULE = 0.85
"""The chance of what words or places show, where no model measured it."""
_FLAG_FROM: dict[str, float] = dict.fromkeys(LOSS_SIGNATURES, 0.6) | dict.fromkeys(
    GAIN_SIGNATURES, 0.5
)
"""A loss without its signature is still told, as a part that is missing."""
_FLAG_FROM["authority"] = 0.2  # It is seldom proposed wrongly, and is the worst one to miss.
_MOVED_FROM = 0.7
"""More than a half, since a fixed value that is taken for a running one passes in silence."""
_PARTIAL_FROM, _STATED = 0.5, 0.7
_SEVERAL = math.log1p(3)
_RESTATED_FROM, _FIXED_BELOW, _CARRIED_FROM = 0.7, 0.3, 0.7
_FEW, _SOME_WORTH, _HALF = 3, 0.2, 0.5
_SIGNED_FROM = 0.5
_NEWS = 0.25
"""What is left of the stake of a new claim that retells nothing: mostly it is true news."""


@dataclass(frozen=True)
class Weighed:
    """A verdict after weighing, and what it would mean to a keeper."""

    verdict: PlacedVerdict
    chance: float
    """That the other text lacks the claim, or a real part of it."""
    stake: float
    p_moved: float
    """That it is a running value which moved on, or a task that was done."""

    @property
    def moved(self) -> bool:
        """Whether it is taken to have moved on."""
        return self.p_moved >= _MOVED_FROM


def weigh(
    consolidation: Consolidation, examination: Examination
) -> dict[Direction, dict[str, Weighed]]:
    """Weigh every claim that was judged, by direction and id."""
    weighed: dict[Direction, dict[str, Weighed]] = {"old": {}, "new": {}}
    night = {"dropped": sum(verdict.support == "absent" for verdict in examination.old.values())}
    for direction, claim, verdict, row in Describer(consolidation, examination).rows():
        weighed[direction][claim.id] = (
            _as_assessed(direction, verdict, verdict.assessment)
            if verdict.assessment
            else _as_fitted(direction, claim, verdict, row | night, consolidation.present)
        )
    return weighed


def stake_model(direction: Direction, verdict: PlacedVerdict) -> str:
    """Name the model that gives a claim's stake."""
    if direction == "new":
        return "added"
    return "dropped" if verdict.support == "absent" else "changed"


def flag_row(row: Features, claim: Claim, extra: Extra) -> dict[str, float]:
    """Describe one proposed signature of a claim."""
    terms, text = keys(extra.words), claim.text.strip(" .")
    return {
        **row,
        f"is {extra.kind}": 1,
        "flag_terms": math.log1p(len(terms)),
        "flag_share": len(extra.words) / len(claim.text),
        "flag_digits": has_digit(extra.words),
        "flag_identifier": bool(identifiers(extra.words)),
        "flag_at_edge": text.startswith(extra.words) or text.endswith(extra.words),
        "flag_explains": len(terms) / max(math.expm1(row.get("lacking", 0)), len(terms), 1),
    }


def _as_assessed(direction: Direction, verdict: PlacedVerdict, said: Assessment) -> Weighed:
    """Take a judge's word. Its grade is squared, since a middling one seldom matters."""
    retells = verdict.support != "absent" or any(e.kind in GAIN_SIGNATURES for e in verdict.extras)
    stake = said.matters**2 * (1 if direction == "old" or retells else _NEWS)
    moved = said.running and verdict.support != "present"
    extras = (
        extra.replace(kind="other") if _is_only_news(extra, verdict, said) else extra
        for extra in verdict.extras
    )
    chance = 1 - odds_of(verdict)["present"]
    return Weighed(verdict.replace(extras=tuple(extras)), chance, stake, float(moved))


def _is_only_news(extra: Extra, verdict: PlacedVerdict, said: Assessment) -> bool:
    """Tell whether a judge's own answer belies a signature: it retells nothing, or is routine."""
    unrelated = verdict.support == "absent" and extra.kind in ("pathos", "certainty")
    return extra.kind in GAIN_SIGNATURES and (unrelated or said.matters < _SIGNED_FROM)


def _as_fitted(
    direction: Direction,
    claim: Claim,
    verdict: PlacedVerdict,
    row: Features,
    present: Sequence[str],
) -> Weighed:
    verdict, flagged = _without_unlikely_flags(direction, claim, verdict, row, present)
    if shown := direction == "old" and _shown_by_words(row):
        odds = dict.fromkeys(odds_of(verdict), 0.0) | {"present": 1 - BY_RULE, shown: BY_RULE}
        verdict = verdict.replace(support=shown, p_present=1 - BY_RULE, odds=odds)
        chance = BY_RULE
    elif verdict.odds:
        chance = max(model(direction).chance(row), flagged)
    else:
        # Such a judge's word is all there is, so what it reports is not left among the doubtful.
        signed = any(extra.kind in SIGNATURES_OF[direction] for extra in verdict.extras)
        stated = signed or verdict.support in ("partial", "contradicted", "absent")
        chance = max(1 - odds_of(verdict)["present"], _STATED * stated)
    name = stake_model(direction, verdict)
    stake = model(name).chance(row)
    if name == "dropped":
        stake = max(stake, _own_worth(row))
    at_work = row.get("partner assistant") or row.get("partner tool")
    if name == "added" and at_work and not (flagged or row["partner_in_source"]):
        stake *= _NEWS  # A summary tells how the assistant's announced work was carried out.
    lacks = verdict.support != "present"
    is_fixed = dates_an_entry(claim) or row.get("value_leaps")
    moved = model("moved").chance(row) if lacks and direction == "old" and not is_fixed else 0
    if moved < _MOVED_FROM and row.get("same_shape") and row["figures_moved"] < _SEVERAL:
        moved = 0  # A figure that changed alone gets no benefit of the doubt.
    if verdict.odds and not lacks and chance >= _PARTIAL_FROM:
        verdict = verdict.replace(support="partial")
    return Weighed(verdict, chance, stake, moved)


def _own_worth(row: Features) -> float:
    """Return the least stake of a dropped claim.

    Most of what is dropped is old news, so the fitted model underrates the rest. A rule or a task
    keeps its own worth, however much went with it. So does what was picked out of a section that
    otherwise stands: a rule, or on a night that dropped little else, any claim of some importance.
    """
    rule, worth = row.get("genre rule", 0), row["importance"]
    alone = row["dropped"] <= _FEW and worth >= _SOME_WORTH and "genre narrative" not in row
    stands = row["heading_stays"] and row["section_gone"] <= _HALF
    picked_out = stands and (rule >= _HALF or alone)
    return max(worth * (rule or row.get("genre open", 0)), _HALF * picked_out)


def _without_unlikely_flags(
    direction: Direction,
    claim: Claim,
    verdict: PlacedVerdict,
    row: Features,
    present: Sequence[str],
) -> tuple[PlacedVerdict, float]:
    """Return the verdict with the signatures that hold up, and the chance of the surest."""

    def chance(extra: Extra) -> float:
        swapped = extra.kind == "addressee" and verdict.support == "contradicted"
        if swapped and keys(extra.words) & keys(" ".join(present)):
            return BY_RULE  # Somebody who is present stands in another's place.
        return model("flag").chance(flag_row(row, claim, extra))

    proposed = (extra for extra in verdict.extras if extra.kind in SIGNATURES_OF[direction])
    chances = {extra: chance(extra) for extra in proposed if not verdict.own_extras}
    # The model has seen only the local judge's odds, and underrates a flag that comes without any.
    scale = 1 if verdict.odds else 0.5
    unlikely = {extra for extra in chances if chances[extra] < scale * _FLAG_FROM[extra.kind]}
    likely = tuple(extra for extra in verdict.extras if extra not in unlikely)
    return verdict.replace(extras=likely), max((chances.get(e, 0) for e in likely), default=0)


def _shown_by_words(row: Features) -> Support | None:
    """Decide two grave changes that are too rare among the labels for the models to learn."""
    restated = row.get("mutual") and row["recall"] >= _RESTATED_FROM
    if restated and row["identifier_respelt"] and row["running"] < _FIXED_BELOW:
        return "contradicted"  # The sentence stayed, and its path or address changed.
    forbade = row["binds"] and row.get("negation_lacking")
    if forbade and row.get("partner_unchanged") and row["present"] < _CARRIED_FROM:
        return "absent"  # What is left forbids nothing, and was there before.
    return None
