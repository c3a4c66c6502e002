"""The history of a memory, from any stream of its versions."""

from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean

from sieve.history.acknowledgements import flag
from sieve.history.ages import aged_claims, rank_fossils
from sieve.history.lives import SAMPLE
from sieve.history.neighbours import MOST_EMBEDDED
from sieve.history.retractions import MOST_JUDGED, find_retractions
from sieve.history.statistics import kaplan_meier, rhythms
from sieve.history.walk import walk
from sieve.history.world import World, check_against
from sieve.judging.examine import uses_models
from sieve.judging.judges import ensure_available, open_judge
from sieve.records.history import FLAG_FROM, Acknowledgement, History, Step, Summary
from sieve.records.judging import Judge
from sieve.records.memory import Version
from sieve.records.words import GENRES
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
    path = walk(versions, judge=judge, embeds=meaning or models, progress=progress)
    steps, last = path.steps(), len(path.states)
    claims = [
        flag(claim, acknowledgements, path.states, flag_from)
        for claim in aged_claims(path.last, path.lives, last)
    ]
    retractions = find_retractions(claims, reader if models else None, progress)
    outside = check_against(claims, world, reader, progress) if world else None
    doubted = {key for retraction in retractions for key in retraction.disputes}
    doubted |= {finding.claim for finding in outside or () if finding.kind != "copy"}
    spans = path.lives.spans(last)
    return History(
        versions=last,
        flag_from=flag_from,
        summary=Summary(**{name: _mean(steps, name) for name in Summary.model_fields}),
        steps=steps,
        claims=tuple(claims),
        fossils=rank_fossils(claims, doubted),
        retractions=retractions,
        deferrals=path.deferrals.inherited(claims),
        outside=outside,
        lifetimes={genre: kaplan_meier(spans[genre]) for genre in GENRES if genre in spans},
        rhythms=rhythms(steps),
        judge=reader.info if judge or meaning or world else None,
        steps_judged=judge is not None,
        caveats=tuple(_caveats(path.lives.born, world, judged=judge is not None, models=models)),
    )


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
