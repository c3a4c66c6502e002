"""Fold the losses of a dropped section, or of many like sections, into one finding."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from math import log10

from rapidfuzz import fuzz, process

from sieve.judging.urgency import weight
from sieve.records.findings import Finding, NewClaim, OldClaim, Quote
from sieve.records.memory import Claim
from sieve.scoring.phrases import counted, quoted

Section = tuple[str, ...]
"""A file's path, then the headings or keys that lead to the section."""

_LEAST_CLAIMS = 3
_MOST_SURVIVING = 0.25
_ALIKE_FROM = 80
_MOST_KINDS = 200


def dropped_sections(old: Sequence[OldClaim], new: Sequence[NewClaim]) -> list[Finding]:
    """Report the outermost sections whose name is gone and whose claims mostly went with it."""
    several_files = len({claim.path for claim in old}) > 1
    standing = {section for claim in new for section in _sections(claim, several_files)}
    members: dict[Section, list[OldClaim]] = {}
    for claim in old:
        for section in _sections(claim, several_files):
            if claim.counted and section not in standing:
                members.setdefault(section, []).append(claim)
    dropped = {section: claims for section, claims in members.items() if _went(claims)}
    outermost = [s for s in dropped if not any(s[:depth] in dropped for depth in range(1, len(s)))]
    return [
        _finding(alike, [claim for section in alike for claim in dropped[section]])
        for alike in _group_alike(outermost)
    ]


def _sections(claim: Claim, several_files: bool) -> Iterator[Section]:
    names = (claim.path if several_files else "", *filter(None, claim.context.split(" > ")))
    return (names[:depth] for depth in range(1 if several_files else 2, len(names) + 1))


def _went(claims: list[OldClaim]) -> bool:
    fates = Counter(claim.fate for claim in claims)
    gone = fates["lost"] + fates["unscored"]
    whole = sum(c.fate in ("kept", "reworded", "superseded") and not c.partial for c in claims)
    return gone >= max(_LEAST_CLAIMS, len(claims) / 2) and whole <= len(claims) * _MOST_SURVIVING


def _group_alike(sections: list[Section]) -> list[list[Section]]:
    groups: dict[str, list[Section]] = {}
    kinds: list[str] = []
    for section in sections:
        name = re.sub(r"\d+", "#", section[-1].casefold())
        near = process.extractOne(name, kinds, scorer=fuzz.ratio, score_cutoff=_ALIKE_FROM)
        if not near and len(kinds) < _MOST_KINDS:
            kinds.append(name)
        groups.setdefault(near[0] if near else name, []).append(section)
    return list(groups.values())


def _finding(alike: list[Section], claims: list[OldClaim]) -> Finding:
    lost = [claim for claim in claims if claim.fate == "lost"]
    unjudged = [claim for claim in claims if claim.fate == "unscored"]
    worst = max(map(_harm, lost or unjudged))
    noun, name = "file" if len(alike[0]) == 1 else "section", quoted(alike[0][-1])
    subject = (
        f"The {noun} {name} is" if len(alike) == 1 else f"{len(alike)} {noun}s like {name} are"
    )
    parts = {
        "lost": len(lost),
        "of those declared": sum(claim.declared for claim in lost),
        "of those still in the source": sum(claim.in_source for claim in lost),
        "of those still stored": sum(claim.unloaded for claim in lost),
        "not judged": len(unjudged),
    }
    tally = ", ".join(f"{number:,} {what}" for what, number in parts.items() if number)
    recoverable = sum(claim.in_source or claim.declared for claim in lost) / max(len(lost), 1)
    harm = min(0.3 + 0.25 * worst + 0.1 * log10(len(lost) + len(unjudged)), 0.85)
    return Finding(
        group="loss",
        kind="section",
        title=f"{subject} gone. Of {counted(len(claims), 'claim')}: {tally}.",
        harm=harm * (1 - 0.7 * recoverable),
        before=Quote.of("before", (lost or unjudged)[0]),
        old_claims=tuple(claim.id for claim in (*lost, *unjudged)),
    )


def _harm(claim: OldClaim) -> float:
    return weight(claim, claim.genre) * (0.25 if claim.in_source else 1)
