"""Make the history of a memory in one pass over its versions, holding no more than two."""

import gc
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from statistics import fmean

from sieve.history.ages import SAMPLE, Deferrals, Lives, aged_claims, lifetimes, rank_fossils
from sieve.history.changes import Changes, by_judge, by_words
from sieve.history.retractions import MOST_EMBEDDED, MOST_JUDGED, find_retractions
from sieve.history.states import State, distant_similarity, gist, similarity
from sieve.history.steps import Steps, rhythms
from sieve.history.store import flag
from sieve.history.world import World, check_against
from sieve.judging.examine import uses_models
from sieve.judging.judges import ensure_available, open_judge
from sieve.judging.local.embedder import Vectors
from sieve.judging.unread import is_foreign
from sieve.records.errors import InputError
from sieve.records.history import FLAG_FROM, Acknowledgement, History, Step, Summary
from sieve.records.judging import Judge
from sieve.records.memory import Snapshot, Version
from sieve.records.words import GENRES
from sieve.scoring.caveats import not_in_english, not_read
from sieve.system.console import Progress, silent


def trace(
    versions: Iterable[Version],
    *,
    flag_from: int = FLAG_FROM,
    acknowledgements: Sequence[Acknowledgement] = (),
    world: World | None = None,
    meaning: bool = False,
    judge: Judge | None = None,
    progress: Progress = silent,
) -> History:
    """Count ages, measure steps and check the last version. By default no model is loaded.

    `meaning` adds similarity, and has the local judge look for retractions and outside copies.
    A `judge` does that looking, and audits every step too.
    """
    reader = judge or open_judge("local" if meaning else "lexical")
    ensure_available(reader)
    models = uses_models(reader.info)
    timeline = _walk(versions, judge=judge, embeds=meaning or models, progress=progress)
    steps, last = timeline.steps(), len(timeline.states)
    claims = [
        flag(claim, acknowledgements, timeline.states, flag_from)
        for claim in aged_claims(timeline.last, timeline.lives, last)
    ]
    retractions = find_retractions(claims, reader if models else None, progress)
    outside = check_against(claims, world, reader, progress) if world else None
    doubted = {key for retraction in retractions for key in retraction.disputes}
    doubted |= {finding.claim for finding in outside or () if finding.kind != "copy"}
    spans = timeline.lives.spans(last)
    return History(
        versions=last,
        flag_from=flag_from,
        summary=Summary(**{name: _mean(steps, name) for name in Summary.model_fields}),
        steps=steps,
        claims=tuple(claims),
        fossils=rank_fossils(claims, doubted),
        retractions=retractions,
        deferrals=timeline.deferrals.inherited(claims),
        outside=outside,
        lifetimes={genre: lifetimes(spans[genre]) for genre in GENRES if genre in spans},
        rhythms=rhythms(steps),
        judge=reader.info if judge or meaning or world else None,
        steps_judged=judge is not None,
        caveats=(
            *([not_in_english(timeline.unread)] if timeline.unread else ()),
            *not_read(timeline.last.snapshot),
            *_caveats(timeline.lives.born, world, judged=judge is not None, models=models),
        ),
        coverage=timeline.last.snapshot.coverage,
    )


@dataclass
class _Timeline:
    """What is known after the versions so far."""

    last: State = field(default_factory=lambda: State(Snapshot(format="")))
    states: list[str] = field(default_factory=list)
    """The digest of each version."""
    lives: Lives = field(default_factory=Lives)
    deferrals: Deferrals = field(default_factory=Deferrals)
    unread: int = 0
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
            self.unread += changes.unread
            self._steps.add(version, before, after, changes)
        if embeds:
            # The embedding model reads only English.
            was, now = (None if is_foreign(each.loaded) else gist(each) for each in (before, after))
            self._gists.append(now)
            self._similarities.append(similarity(was, now))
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
                distant_similarity=distant_similarity(self._gists, at),
            )
            for at, step in enumerate(self._steps.taken, 1)
        )


def _walk(
    versions: Iterable[Version],
    *,
    judge: Judge | None = None,
    embeds: bool = False,
    progress: Progress = silent,
) -> _Timeline:
    """Follow claims by their words, or by a judge; `embeds` adds similarity of meaning."""
    timeline = _Timeline()
    with _collecting_seldom():
        for number, version in enumerate(versions, 1):
            timeline.take(version.replace(number=number), judge, embeds, progress)
            progress("Reading versions", number, None)
    if not timeline.states:
        raise InputError(
            "The memory has no versions yet.", hint="Try again once it has been written or audited."
        )
    return timeline


@contextmanager
def _collecting_seldom() -> Iterator[None]:
    """Collect garbage seldom: claims form no cycles, and the search takes a tenth of the time."""
    thresholds = gc.get_threshold()
    gc.set_threshold(50_000)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


def _mean(steps: Sequence[Step], name: str) -> float | None:
    values = [value for step in steps if (value := getattr(step, name)) is not None]
    return fmean(values) if values else None


def _caveats(born: int, world: World | None, *, judged: bool, models: bool) -> Iterator[str]:
    if not judged:
        yield (
            "Claims were followed by their words, so a free rewording counts as a loss and a "
            "birth. --judge local follows their meaning."
        )
    if born > SAMPLE:
        yield f"Lifetimes rest on {SAMPLE:,} of the {born:,} claims ever made, drawn at random."
    if models:
        yield f"The judge read at most the {MOST_JUDGED} newest claims for retractions."
    else:
        what = "Retractions, contradictions and copies" if world else "Retractions"
        yield f"{what} were found by words alone. --meaning finds those in other words."
    if world and not world.folders:
        yield "Missing files and names are looked for only in a folder, and none was given."
    if world and world.unread:
        yield f"Unreadable outside files: {len(world.unread):,}, among them {world.unread[0]}."
    if world and models and len(world.passages) > MOST_EMBEDDED:
        yield f"Among more than {MOST_EMBEDDED:,} outside claims, only like words lead to a copy."
