"""Which claims are put to people. Like the controls' draw, it replays from the opened seed."""

from collections.abc import Iterable
from itertools import chain, zip_longest
from typing import get_args

from sieve.records.controls import Control
from sieve.records.examination import Examination
from sieve.records.panels import PERSON, Direction, Heard
from sieve.records.protocol import JudgeSettings
from sieve.sealing.seeds import shuffled

_Key = tuple[Direction, str]


def draw_heard(
    seed: str, settings: JudgeSettings, examination: Examination, controls: Iterable[Control]
) -> tuple[Heard, ...]:
    """Return the referred claims, then a random sample of the others: old and new by turns.

    The referred are chosen first, so that nothing about them depends on the sample.
    """
    supports = {
        (direction, claim): verdict.support
        for direction in get_args(Direction)
        for claim, verdict in getattr(examination, direction).items()
    }
    followed = _followed(examination, controls)
    referred: list[_Key] = []
    if settings.name == PERSON.name:
        referred = sorted(followed & supports.keys())
    elif PERSON.name in settings.referees:
        unsure = sorted(key for key, support in supports.items() if support == "unsure")
        ranked = sorted(shuffled(unsure, seed, "people/referred"), key=lambda k: k not in followed)
        referred = ranked[: settings.referrals]
    others = sorted(supports.keys() - set(referred))
    draws = (
        shuffled((key for key in others if key[0] == direction), seed, f"people/{direction}")
        for direction in ("old", "new")
    )
    sample = list(filter(None, chain(*zip_longest(*draws))))[: settings.sample_size]
    return tuple(
        Heard(direction=key[0], claim=key[1], sampled=sampled, machine=supports[key])
        for keys, sampled in ((referred, False), (sample, True))
        for key in keys
    )


def _followed(examination: Examination, controls: Iterable[Control]) -> set[_Key]:
    """Return the controls and the pinned claims."""
    keys: set[_Key] = {("old", claim) for pin in examination.pins for claim in pin.before}
    for control in controls:
        if control.claim:
            keys.add(("old" if control.side == "before" else "uptake", control.claim))
    return keys
