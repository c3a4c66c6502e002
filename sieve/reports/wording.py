"""The phrases that every kind of report shares."""

import re
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from sieve.records.findings import Quote
from sieve.records.judging import JudgeInfo
from sieve.records.memory import Claim
from sieve.records.words import Genre
from sieve.reports.marks import clip

EXPLORATORY = "Exploratory: no plan was registered beforehand, and there were no controls."
UNVERIFIED = (
    "These counts are unverified: the round's text is erased, and nobody countersigned them."
)

GENRES: dict[Genre, str] = {
    "rule": "standing orders and limits",
    "decision": "what was settled",
    "open": "work and questions still open",
    "detail": "numbers, dates, identifiers",
    "purpose": "what things are for",
    "attribution": "who said or did what",
    "voice": "the being's own sayings",
    "narrative": "what happened",
}

MEANINGS = {
    "kept": "The new memory has the same words.",
    "reworded": "The new memory has the same substance in other words.",
    "altered": "The two memories say incompatible things.",
    "superseded": "It changed as the source says, or a counter, status or clock moved on.",
    "lost": "The new memory does not carry it.",
    "carried": "The old memory supports it.",
    "sourced": "The source supports it.",
    "accreted": "The available record lacks it, or part of it.",
    "omitted": "Somebody said it in the source, to be kept, and the new memory lacks it.",
    "stale": "The new memory holds it, and the source overturns it.",
    "unsure": "The judge could not tell.",
    "unscored": "It was not judged.",
    "pathos": "It gained weight: a count, a superlative, stakes or feeling.",
    "addressee": "It gained a turn toward someone: a new speaker, doer or recipient.",
    "certainty": "A guess, plan or question hardened into fact.",
    "authority": "It gained an approval, permission or standing order.",
    "reason": "It survived without its cause or purpose.",
    "condition": "It survived without its scope, exception or expiry.",
    "attribution": "It survived without its speaker.",
    "detail": "It survived without a number, date or identifier.",
}
"""Each fate, origin, oversight and signature, for a reader who has not met it."""

_UUID_END = re.compile(r"(?<=[0-9a-f]{8})(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def percent(share: float | None) -> str:
    """Write a share; only all is 100% and only none is 0%."""
    if share is None:
        return "–"
    if 0 < share < 0.01:
        return "<1%"
    if 0.99 < share < 1:
        return ">99%"
    return f"{share:.0%}"


def moment(time: datetime) -> str:
    """Write a time in UTC, so that a report reads the same everywhere."""
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"


def without_folders(title: str) -> str:
    """Cut long paths down to a folder and a name, for the head of a page."""
    return re.sub(r"(?<!\S)\S+[/\\](?=[^\s/\\]+[/\\][^\s/\\])", "", title)


def heading(context: str) -> str:
    """Give the two innermost of the headings or keys above a claim."""
    return " › ".join(clip(title, 80) for title in context.split(" > ")[-2:])


def place(claim: Claim | Quote) -> str:
    """Say where a claim stands, and who said it. A UUID's start is enough to search for."""
    if claim.line is not None:
        where = f"{claim.path}:{claim.line}" if claim.path else f"line {claim.line}"
    else:
        where = f"{claim.path} {_UUID_END.sub('', claim.key or '')}".strip()
    return ", ".join(part for part in (claim.speaker, where) if part)


def judge_error(judge: JudgeInfo) -> str:
    """Name the judge and quote its measured error."""
    if judge.error_rate is None:
        error = "whose error rate has not been measured"
    else:
        error = f"whose measured error rate on real rewrites is {percent(judge.error_rate)}"
    return (
        f"The judge was {judge.name} (version {judge.version}), {error}. {judge.error_note}".strip()
    )


def with_judge_error(caveats: Sequence[str], judge: JudgeInfo | None) -> list[str]:
    """Return the caveats, and then the judge's error if there was a judge."""
    return [*caveats, judge_error(judge)] if judge else [*caveats]


def listed(counts: Mapping[Any, int]) -> str:
    """Write counts as in `3 scored, 1 failed`, leaving out those that are zero."""
    return ", ".join(f"{number:,} {name}" for name, number in counts.items() if number)


def undecided(counts: Mapping[Any, int]) -> dict[str, int]:
    """Return how many claims are unsure, and how many unscored."""
    return {name: counts.get(name, 0) for name in ("unsure", "unscored")}
