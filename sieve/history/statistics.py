"""Survival curves, and the test that a rhythm must pass before it is shown."""

import random
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

from sieve.history.lives import Spans
from sieve.records.history import Lifetimes, Rhythm, Step

SIGNIFICANCE = 0.025
"""Two kinds of event are tested, so that together they raise a false alarm one time in twenty."""

_FEWEST_EVENTS = 5
_DRAWS = 1999


def kaplan_meier(spans: Spans) -> Lifetimes:
    """Estimate the share of claims that survive each number of steps."""
    at_risk, share = spans.total(), 1.0
    curve = {0: share}
    for steps in sorted({steps for steps, _ in spans}):
        if ended := spans[steps, True]:
            share *= 1 - ended / at_risk
            curve[steps] = share
        at_risk -= ended + spans[steps, False]
    curve[max(steps for steps, _ in spans)] = share
    return Lifetimes(
        claims=spans.total(),
        ended=sum(count for (_, ended), count in spans.items() if ended),
        median=next((steps for steps, left in curve.items() if round(left, 9) <= 0.5), None),
        curve=tuple(curve.items()),
    )


def rhythms(steps: Sequence[Step]) -> tuple[Rhythm, ...]:
    """Test the consolidations and the sheds, unless they are too few, or are most of the steps."""
    events: dict[Literal["consolidations", "sheds"], list[int]] = {
        "consolidations": [at for at, step in enumerate(steps) if step.kind == "consolidation"],
        "sheds": [at for at, step in enumerate(steps) if "shed" in step.alarms],
    }
    found = []
    for name, places in events.items():
        if _FEWEST_EVENTS <= len(places) <= (len(steps) + 1) / 2:
            p_value = evenness(places, len(steps))
            period = (places[-1] - places[0]) / (len(places) - 1)
            shown = period if p_value <= SIGNIFICANCE else None
            found.append(Rhythm(events=name, count=len(places), p_value=p_value, period=shown))
    return tuple(found)


def evenness(places: Sequence[int], length: int) -> float:
    """Return how often events placed at random are at least as evenly spaced as these.

    The statistic is Greenwood's sum of squared gaps, on a circle so that a burst is not even.
    """

    def greenwood(events: Sequence[int]) -> int:
        return sum((b - a) ** 2 for a, b in pairwise([*events, events[0] + length]))

    seen, chance = greenwood(places), random.Random(0)
    draws = (sorted(chance.sample(range(length), len(places))) for _ in range(_DRAWS))
    return (1 + sum(greenwood(draw) <= seen for draw in draws)) / (1 + _DRAWS)
