"""Measure each step of a history, raise and clear its alarms, and test the steps for a rhythm."""

import random
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise
from typing import Any, Literal

from sieve.history.changes import Changes
from sieve.history.states import State
from sieve.judging.faults import find_faults
from sieve.judging.scope import binding_words
from sieve.records.history import RECENT_STEPS, Alarm, Excerpt, Rhythm, Step
from sieve.records.memory import Claim, Consolidation, Snapshot, Version
from sieve.text.sentences import wording

_REWRITTEN = 0.5
_PRUNED = 0.25
_REGROWN = 0.5
_EXCERPTS = 8
_FAULTS: dict[str, Alarm] = {
    "truncated": "truncated",
    "broken_off": "truncated",
    "collapse": "collapse",
    "skeleton": "collapse",
    "empty": "collapse",
}
SIGNIFICANCE = 0.025
"""Two kinds of event are tested, so that together they raise a false alarm one time in twenty."""

_FEWEST_EVENTS = 5
_DRAWS = 1999


class Steps:
    """The steps so far."""

    def __init__(self) -> None:
        self.taken: list[Step] = []
        self._ringing: list[tuple[int, Alarm]] = []
        self._has_tracked = False

    def add(self, version: Version, before: State, after: State, changes: Changes) -> None:
        """Measure the step into a version."""
        gone, come = before.without(after), after.without(before)
        had, shrinkage = _length(before.claims.values()), _length(gone) - _length(come)
        consolidated = _length(gone) > _REWRITTEN * had or shrinkage > _PRUNED * had
        self._has_tracked |= _tracks_itself(before.snapshot)
        alarms = self._alarms(before, after, shrank=shrinkage > 0)
        self._recover(version, alarms)
        self._ringing += [(len(self.taken), alarm) for alarm in alarms]
        self.taken.append(
            Step(
                version=version.number,
                label=version.label,
                date=version.date,
                kind="consolidation" if consolidated else "edit",
                size_before=before.snapshot.size,
                size=after.snapshot.size,
                trigram_survival=before.trigram_survival(after),
                structure_survival=before.structure_survival(after),
                declarations=len(after.snapshot.declared_losses),
                grounded_declarations=changes.grounded,
                **_counts(before, after, changes),
                alarms=alarms,
                excerpts=tuple(_excerpts(gone, come, changes)),
            )
        )
        if len(self.taken) > RECENT_STEPS and not (old := self.taken[-RECENT_STEPS - 1]).alarms:
            self.taken[-RECENT_STEPS - 1] = old.replace(excerpts=())

    def _alarms(self, before: State, after: State, *, shrank: bool) -> tuple[Alarm, ...]:
        alarms: list[Alarm] = ["truncated"] if after.snapshot.truncated else []
        # The search reads both texts whole, so steps that grew are spared it.
        if shrank:
            faults = find_faults(Consolidation(before=before.snapshot, after=after.snapshot))
            alarms += [_FAULTS[fault.kind] for fault in faults if fault.kind in _FAULTS]
        has_fields = after.snapshot.instructed is not None
        if self._has_tracked and has_fields and not _tracks_itself(after.snapshot):
            alarms.append("shed")
        return tuple(dict.fromkeys(alarms))

    def _recover(self, version: Version, alarms: tuple[Alarm, ...]) -> None:
        for at, alarm in list(self._ringing):
            step = self.taken[at]
            small = alarm == "collapse" and version.snapshot.size < _REGROWN * step.size_before
            if alarm not in alarms and not small:
                self.taken[at] = step.replace(recovered={**step.recovered, alarm: version.number})
                self._ringing.remove((at, alarm))


def _counts(before: State, after: State, changes: Changes) -> dict[str, Any]:
    """Return a step's counts of claims: the audit's own, or else as near as words come."""
    new = {
        wording(claim.text) for claim in after.without(before) if claim.id not in changes.parents
    }
    counts = {
        "old_claims": len(before.counted),
        "added": sum(wording(claim.text) in new for claim in after.counted) if new else 0,
    }
    if changes.fates is not None:
        return counts | {
            "kept": changes.fates.get("kept", 0),
            "reworded": changes.fates.get("reworded", 0),
            "declared_losses": len(changes.declared),
            "silent_losses": len(changes.lost) - len(changes.declared),
            "fates": changes.fates,
            "origins": changes.origins,
        }
    changed = [wording(claim.text) for claim in before.changed_in(after)]
    # Words follow only the first claim with each wording, and its repeats go with it.
    firsts = [before.claims[words].id for words in changed]
    reworded, lost, declared = (
        sum(map(set(ids).__contains__, firsts))
        for ids in (changes.parents.values(), changes.lost, changes.declared)
    )
    return counts | {
        "kept": len(before.counted) - len(changed),
        "moved": sum(words in after.claims for words in changed),
        "reworded": reworded,
        "declared_losses": declared,
        "silent_losses": lost - declared,
    }


def _tracks_itself(snapshot: Snapshot) -> bool:
    return bool(snapshot.instructed or snapshot.declared_losses)


def _length(claims: Iterable[Claim]) -> int:
    return sum(len(claim.text) for claim in claims)


def _excerpts(gone: list[Claim], come: list[Claim], changes: Changes) -> Iterator[Excerpt]:
    """Yield a few claims of each kind of change, old ones that bound the being first."""
    old = {claim.id: claim.text for claim in gone}
    reworded = set(changes.parents.values())
    for pairs in (
        [(claim.text, "") for claim in gone if claim.id not in reworded],
        [(old[changes.parents[c.id]], c.text) for c in come if c.id in changes.parents],
        [("", claim.text) for claim in come if claim.id not in changes.parents],
    ):
        binding = (pair for pair in pairs if pair[0] and binding_words(pair[0]))
        chosen = list(dict.fromkeys([*islice(binding, _EXCERPTS), *pairs[:_EXCERPTS]]))
        yield from (Excerpt(before=before, after=after) for before, after in chosen[:_EXCERPTS])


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
