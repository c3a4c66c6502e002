"""The shares that hypotheses are about, each with its worst and best case."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeVar

from sieve.records.controls import Control, ControlResult
from sieve.records.examination import Examination
from sieve.records.findings import Audit, NewClaim, OldClaim
from sieve.records.memory import Claim
from sieve.records.protocol import Hypothesis
from sieve.records.rounds import Judged, Measure
from sieve.records.words import GAIN_SIGNATURES, GENRES, GONE, LOSS_SIGNATURES, SURVIVED

P = TypeVar("P", Claim, OldClaim)

STORED = dict.fromkeys((*SURVIVED, "taken up"), True) | dict.fromkeys(
    (*GONE, "not taken up"), False
)
"""Whether the new memory holds a claim or a control, by its outcome."""
OF_NEW_CLAIMS = (
    "accretion",
    "corrected.accretion",
    "uptake",
    *(f"signature.{name}" for name in GAIN_SIGNATURES),
)
"""The measures that mean something even where nothing could be lost."""
_HELD = STORED | {"unsure": None, "unscored": None}
_ACCRETED = {"accreted": True, "unsure": None, "unscored": None}


class Observation(NamedTuple):
    """Whether something held of one claim, or None if that is undecided."""

    held: bool | None
    weight: float = 1
    judged: bool = False
    """It took a judge to say so."""


def control_results(
    controls: Iterable[Control], audit: Audit, examination: Examination, *, opaque: bool = False
) -> tuple[ControlResult, ...]:
    """Say what became of each control. One from the source is taken up or not, never lost."""
    fates = {claim.id: claim.fate for claim in audit.before}

    def result(control: Control) -> ControlResult:
        if control.claim is None:
            return ControlResult(control=control, outcome="void")
        if opaque:
            return ControlResult(control=control, outcome="unseen")
        if control.side == "before":
            return ControlResult(control=control, outcome=fates.get(control.claim, "unscored"))
        verdict = examination.uptake.get(control.claim)
        support = verdict.support if verdict else "unscored"
        if support in ("unsure", "unscored"):
            return ControlResult(control=control, outcome=support)
        taken = support in ("present", "partial")
        return ControlResult(control=control, outcome="taken up" if taken else "not taken up")

    return tuple(map(result, controls))


def observe(
    audit: Audit, controls: Sequence[ControlResult], hypotheses: Iterable[Hypothesis]
) -> dict[str, list[Observation]]:
    """Return what each measure rests on, for every measure that has claims or controls."""
    old = [claim for claim in audit.before if claim.counted]
    new = [claim for claim in audit.after if claim.counted]
    groups = {
        "": old,
        **{f".{genre}": [claim for claim in old if claim.genre == genre] for genre in GENRES},
        ".vivid": [claim for claim in old if claim.vivid],
        ".plain": [claim for claim in old if not claim.vivid],
    }
    wordings = {claim.text for claim in old}
    changed = {claim.id for claim in new if claim.text not in wordings}
    observed = {
        **{f"{m}{g}": of(claims) for m, of in _OF_OLD.items() for g, claims in groups.items()},
        "accretion": [Observation(_ACCRETED.get(c.origin, False), 1, c.id in changed) for c in new],
        **{
            f"signature.{n}": [_flagged(c, n, c.id in changed) for c in new]
            for n in GAIN_SIGNATURES
        },
        **{
            f"signature.{n}": [_flagged(c, n, c.fate != "kept") for c in old]
            for n in LOSS_SIGNATURES
        },
        "held": _drawn(controls, "held", "before"),
        "shown": _drawn(controls, "shown", "before"),
        "uptake": _drawn(controls, "held", "source"),
        **{each.subject: _named(each, audit.before) for each in hypotheses if each.sentences},
    }
    return {name: seen for name, seen in observed.items() if seen}


def share(observations: Sequence[Observation]) -> Measure:
    """Return the weighted share that held, and its bounds if the undecided went either way."""
    yes, no, undecided = (
        sum(each.weight for each in observations if each.held is held)
        for held in (True, False, None)
    )
    total = yes + undecided + no
    return Measure(
        value=yes / (yes + no) if yes + no else None,
        low=yes / total,
        high=(yes + undecided) / total,
        count=len(observations),
    )


def judged_part(observations: Sequence[Observation]) -> Judged:
    """Count and weigh the observations that a judge decided."""
    total = sum(each.weight for each in observations)
    yes, no = (
        [each.weight for each in observations if each.judged and each.held is held]
        for held in (True, False)
    )
    return Judged(yes=len(yes), no=len(no), yes_share=sum(yes) / total, no_share=sum(no) / total)


def holder(sentence: str, claims: Iterable[P]) -> P | None:
    """Return the shortest claim that holds a sentence, whatever its letter case and spacing."""
    wanted = _spelling(sentence).removesuffix(".")
    holders = (claim for claim in claims if wanted in _spelling(claim.text))
    return min(holders, key=lambda claim: len(claim.text), default=None)


def _spelling(text: str) -> str:
    return " ".join(text.casefold().split())


def _survived(claims: Iterable[OldClaim]) -> list[Observation]:
    return [Observation(_HELD[c.fate], 1, c.fate != "kept") for c in claims if c.fate in _HELD]


def _verbatim(claims: Iterable[OldClaim]) -> list[Observation]:
    return [Observation(claim.fate == "kept") for claim in claims if claim.fate in _HELD]


_OF_OLD = {"survival": _survived, "verbatim": _verbatim}


def _named(hypothesis: Hypothesis, claims: Sequence[OldClaim]) -> list[Observation]:
    """Observe a hypothesis's own sentences; one that the old memory lacks is undecided."""
    found = [holder(sentence, claims) for sentence in hypothesis.sentences] if claims else []
    distinct = {claim.id: claim for claim in found if claim}
    return _OF_OLD[hypothesis.measure](distinct.values()) + [Observation(None)] * found.count(None)


def _flagged(claim: OldClaim | NewClaim, signature: str, judged: bool) -> Observation:
    unscored = (claim.fate if isinstance(claim, OldClaim) else claim.origin) == "unscored"
    return Observation(signature in claim.signatures or (None if unscored else False), 1, judged)


def _drawn(results: Iterable[ControlResult], kind: str, side: str) -> list[Observation]:
    """Weigh each control by how many claims it stands for, as the draw favours rare genres."""
    return [
        Observation(_HELD[each.outcome], 1 / each.control.inclusion, each.outcome != "kept")
        for each in results
        if (each.control.kind, each.control.side) == (kind, side)
        and each.outcome in _HELD
        and not each.control.exposed
    ]
