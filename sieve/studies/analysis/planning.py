"""How many rounds a two-by-two needs."""

from collections.abc import Callable
from math import sqrt

from scipy import special

from sieve.records.errors import InputError
from sieve.records.studies import Plan
from sieve.studies.analysis.effects import ALPHA

POWER = 0.8
USUAL_EFFECT, USUAL_SPREAD = 0.2, 0.12
_TESTS = 6
_EFFECTS = 3
_MOST_ROUNDS = 1000


def plan(effect: float, spread: float, margin: float) -> Plan:
    """Count the rounds a cell for a difference in level, and for showing that there is none.

    With n rounds in each of four cells, every effect has the standard error spread / sqrt(n).
    """
    if not all(0 < each <= 1 for each in (effect, spread, margin)):
        raise InputError(
            "The effect, the spread and the margin are shares of claims, above 0 and at most 1.",
            hint="For twenty points of survival, write 0.2.",
        )

    def finds(rounds: int) -> float:
        freedom = 4 * (rounds - 1)
        critical = special.stdtrit(freedom, 1 - ALPHA / _TESTS / 2)
        return 1 - _below(freedom, effect * sqrt(rounds) / spread, critical)

    def shows_shared(rounds: int) -> float:
        freedom = 4 * (rounds - 1)
        critical = special.stdtrit(freedom, 1 - ALPHA / 2)
        one = 1 - 2 * _below(freedom, margin * sqrt(rounds) / spread, critical)
        return max(one, 0) ** _EFFECTS

    return Plan(
        effect=effect,
        spread=spread,
        margin=margin,
        to_find=_fewest(finds),
        to_show_shared=_fewest(shows_shared),
    )


def _below(freedom: int, centre: float, critical: float) -> float:
    """The noncentral t distribution function, which underflows to NaN far out in its tail."""
    chance = float(special.nctdtr(freedom, centre, critical))
    return chance if chance >= 0 else 0.0


def _fewest(power: Callable[[int], float]) -> int | None:
    return next((n for n in range(2, _MOST_ROUNDS + 1) if power(n) >= POWER), None)
