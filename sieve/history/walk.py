"""One pass over a memory's versions, holding no more than two of them."""

import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from sieve.history import meaning
from sieve.history.changes import Changes, by_judge, by_words
from sieve.history.deferrals import Deferrals
from sieve.history.lives import Lives
from sieve.history.states import State
from sieve.history.steps import Steps
from sieve.judging.local.embedder import Vectors
from sieve.records.errors import InputError
from sieve.records.history import Step
from sieve.records.judging import Judge
from sieve.records.memory import Snapshot, Version
from sieve.system.console import Progress, silent


@dataclass
class Walk:
    """What is known after the versions so far."""

    last: State = field(default_factory=lambda: State(Snapshot(format="")))
    states: list[str] = field(default_factory=list)
    """The digest of each version."""
    lives: Lives = field(default_factory=Lives)
    deferrals: Deferrals = field(default_factory=Deferrals)
    _steps: Steps = field(default_factory=Steps)
    _gists: list[Vectors | None] = field(default_factory=list)
    _similarities: list[float | None] = field(default_factory=list)

    def take(self, version: Version, judge: Judge | None, embeds: bool, progress: Progress) -> None:
        """Take in the next version."""
        before = State(version.before) if version.before else self.last
        after = State(version.snapshot)
        changes = Changes()
        if self.states:
            if judge and before.claims:
                changes = by_judge(before, version, judge, progress)
            else:
                changes = by_words(before, after)
            self._steps.add(version, before, after, changes)
        if embeds:
            self._gists.append(meaning.gist(after))
            self._similarities.append(meaning.similarity(meaning.gist(before), self._gists[-1]))
        self.lives.advance(version, before, after, changes)
        self.deferrals.advance(after)
        self.states.append(after.digest)
        self.last = after

    def steps(self) -> tuple[Step, ...]:
        """Return the steps, with the similarities that could be known only at the end."""
        if not self._gists:
            return tuple(self._steps.taken)
        return tuple(
            step.replace(
                similarity=self._similarities[at],
                distant_similarity=meaning.distant_similarity(self._gists, at),
            )
            for at, step in enumerate(self._steps.taken, 1)
        )


def walk(
    versions: Iterable[Version],
    *,
    judge: Judge | None = None,
    embeds: bool = False,
    progress: Progress = silent,
) -> Walk:
    """Follow claims by their words, or by a judge; `embeds` adds similarity of meaning."""
    path = Walk()
    with _collecting_seldom():
        for number, version in enumerate(versions, 1):
            path.take(version.replace(number=number), judge, embeds, progress)
            progress("Reading versions", number, None)
    if not path.states:
        raise InputError(
            "The memory has no versions yet.", hint="Try again once it has been written or audited."
        )
    return path


@contextmanager
def _collecting_seldom() -> Iterator[None]:
    """Claims form no cycles, and looking for cycles among them takes a tenth of the time."""
    thresholds = gc.get_threshold()
    gc.set_threshold(50_000)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
