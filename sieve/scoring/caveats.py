"""Plain sentences on what limits an audit: what was not judged, not read or not there."""

from collections import Counter
from collections.abc import Iterable, Iterator

from sieve.records.examination import Examination
from sieve.records.findings import JudgedClaim
from sieve.records.judging import NOT_ENGLISH, OUT_OF_TIME
from sieve.records.memory import Consolidation, Snapshot
from sieve.scoring.phrases import counted, were

_MOST_NAMED = 5


def unjudged(claims: Iterable[JudgedClaim]) -> Iterator[str]:
    """Count the unscored claims, by their reason. Those in another language are a finding."""
    reasons = Counter(claim.reason for claim in claims if claim.reason and claim.counted)
    del reasons[NOT_ENGLISH]
    for reason, number in reasons.most_common():
        hint = " To judge them all, use --budget inf." if reason == OUT_OF_TIME else ""
        yield f"{were(number, 'claim')} not judged: {reason}.{hint}"


def not_in_english(number: int) -> str:
    """Say how many claims a judge could not read, and which judges can."""
    return (
        f"{were(number, 'claim')} not judged: {NOT_ENGLISH}. "
        "Use a model: --judge claude-code, codex, llm, ollama:MODEL or sheet."
    )


def unsearched(examination: Examination, number: int) -> Iterator[str]:
    """Say in how many sentences of the source omissions were not looked for."""
    changed = (*examination.old.values(), *examination.new.values())
    foreign = sum(verdict.reason == NOT_ENGLISH for verdict in examination.uptake.values())
    if foreign and not any(verdict.reason == NOT_ENGLISH for verdict in changed):
        yield f"Omissions may have been missed. Of the source, {not_in_english(foreign)}"
    elif number > foreign:
        yield (
            f"Omissions were not looked for in {counted(number, 'sentence')} of the source: long "
            "notes that name no speaker, talk past the limit, or what the judge did not answer."
        )


def searched(examination: Examination) -> Iterator[str]:
    """Say how many claims a model judged without seeing the whole text."""
    sides = (
        (examination.old, examination.old_in_source),
        (examination.new, examination.new_in_source, examination.new_in_kept),
        (examination.uptake,),
    )
    claims = ({key for asked in side for key in asked if asked[key].searched} for side in sides)
    if number := sum(map(len, claims)):
        yield (
            f"{were(number, 'claim')} judged against the passages nearest in words, "
            "as the whole text was too long for the model. A loose paraphrase may have been missed."
        )


def left_out(consolidation: Consolidation, usable_source: int) -> Iterator[str]:
    """Say what of the record is missing, and what was set aside."""
    source = consolidation.source
    snapshots = consolidation.before, consolidation.after, source
    yield from not_read(*filter(None, snapshots))
    if not usable_source:
        yield "There is no source, so a claim that is not in the available record may have had one."
    elif source and source.gaps:
        yield "The source has gaps, so a claim that is not in the available record may be in them."
    if source and (later := len(source.claims) - usable_source):
        yield f"{were(later, 'source claim')} ignored, being dated after the consolidation."
    if unloaded := sum(not claim.loaded for claim in consolidation.after.claims):
        yield f"The new memory stores {counted(unloaded, 'claim')} that the being is not given."
    if secrets := sum(snapshot.redactions for snapshot in snapshots if snapshot):
        yield f"{were(secrets, 'secret')} redacted first, so a change to a secret does not show."


def not_read(*snapshots: Snapshot) -> Iterator[str]:
    """Name in one sentence what was passed over, and why; say nothing if all was read."""
    reasons: dict[str, list[str]] = {}
    for unread in dict.fromkeys(each for snapshot in snapshots for each in snapshot.unread):
        reasons.setdefault(unread.why, []).append(unread.path)
    if reasons:
        groups = (f"{_some(paths)} ({why})" for why, paths in reasons.items())
        yield f"Not read: {'; '.join(groups)}."


def _some(paths: list[str]) -> str:
    more = len(paths) - _MOST_NAMED
    return ", ".join(paths[:_MOST_NAMED]) + (f" and {more:,} more" if more > 0 else "")
