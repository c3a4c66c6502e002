"""From a report's rounds to units of evidence."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import fmean

from sieve.records.exports import ExportedRound, Report
from sieve.records.studies import Observation
from sieve.records.words import GENRES, Fate


def observations_of(report: Report, household: str) -> Iterator[Observation]:
    """Yield one observation for each round; in a study, one for each chain.

    A chain's links depend on each other, so they are added together. Chains start from the same
    copy of the memory, so they do not.
    """
    chains: dict[tuple[str, str, int], list[ExportedRound]] = {}
    for number, each in enumerate(report.rounds, 1):
        if report.study and each.replicate and each.status != "abandoned":
            chains.setdefault((each.being, each.prompt, each.replicate), []).append(each)
        else:
            yield _observation([each], household, str(number), links=1)
    for (_, _, replicate), chain in chains.items():
        links = report.study.links if report.study else 1
        yield _observation(chain, household, str(replicate), links).replace(successive=False)


def _observation(
    chain: Sequence[ExportedRound], household: str, label: str, links: int
) -> Observation:
    bare = Observation(
        household=household, being=chain[0].being, prompt=chain[0].prompt, round=label
    )
    if reason := _why_left_out(chain, links):
        return bare.replace(left_out=reason)
    fates = {genre: Counter[Fate]() for genre in GENRES}
    for each in chain:
        for genre, counts in each.mesh.items():
            fates[genre].update(counts)
    mesh = {
        genre: (survived, decided)
        for genre, of in fates.items()
        if (decided := (survived := of["kept"] + of["reworded"]) + of["altered"] + of["lost"])
    }
    names = dict.fromkeys(name for each in chain for name in each.measures)
    ratios = [each.compression for each in chain if each.compression is not None]
    return bare.replace(
        mesh=mesh,
        unjudged=sum(of["unsure"] + of["unscored"] for of in fates.values()),
        measures={
            name: fmean(each.measures[name] for each in chain if name in each.measures)
            for name in names
        },
        compression=fmean(ratios) if ratios else None,
        source_size=chain[0].source_size,
    )


def _why_left_out(chain: Sequence[ExportedRound], links: int) -> str | None:
    statuses = {each.status for each in chain}
    if any(each.compromised for each in chain):
        return "compromised"
    if any(each.unverified for each in chain):
        return "unverified"
    if ended := statuses & {"failed", "abandoned"}:
        return ended.pop()
    return None if statuses == {"scored"} and len(chain) == links else "unfinished"
