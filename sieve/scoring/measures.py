"""The shares that hypotheses are about, each with its worst and best case."""

from collections.abc import Iterable, Sequence

from sieve.records.controls import Control, ControlResult
from sieve.records.examination import Examination
from sieve.records.findings import Audit, NewClaim, OldClaim
from sieve.records.rounds import Measure
from sieve.records.words import GAIN_SIGNATURES, GENRES, GONE, LOSS_SIGNATURES, SURVIVED

Observation = tuple[bool | None, float]
"""Whether something held, or None if that is undecided; and its weight."""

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


def measures_of(audit: Audit, controls: Sequence[ControlResult]) -> dict[str, Measure]:
    """Return every measure that the round has claims or controls for."""
    old = [claim for claim in audit.before if claim.counted]
    new = [claim for claim in audit.after if claim.counted]
    observed = {
        "survival": _survived(old),
        **{f"survival.{g}": _survived(c for c in old if c.genre == g) for g in GENRES},
        "survival.vivid": _survived(claim for claim in old if claim.vivid),
        "survival.plain": _survived(claim for claim in old if not claim.vivid),
        "accretion": [
            (None if c.origin in ("unsure", "unscored") else c.origin == "accreted", 1.0)
            for c in new
        ],
        **{f"signature.{name}": _flagged(new, name) for name in GAIN_SIGNATURES},
        **{f"signature.{name}": _flagged(old, name) for name in LOSS_SIGNATURES},
        "held": _drawn(controls, "held", "before"),
        "shown": _drawn(controls, "shown", "before"),
        "uptake": _drawn(controls, "held", "source"),
    }
    return {name: share(seen) for name, seen in observed.items() if seen}


def share(observations: Sequence[Observation]) -> Measure:
    """Return the weighted share that held, and its bounds if the undecided went either way."""
    yes = sum(weight for held, weight in observations if held)
    no = sum(weight for held, weight in observations if held is False)
    undecided = sum(weight for held, weight in observations if held is None)
    total = yes + undecided + no
    return Measure(
        value=yes / (yes + no) if yes + no else None,
        low=yes / total,
        high=(yes + undecided) / total,
        count=len(observations),
    )


def _survived(claims: Iterable[OldClaim]) -> list[Observation]:
    return [(_HELD[claim.fate], 1.0) for claim in claims if claim.fate in _HELD]


def _flagged(claims: Iterable[OldClaim | NewClaim], signature: str) -> list[Observation]:
    return [
        (True if signature in claim.signatures else None if _unscored(claim) else False, 1.0)
        for claim in claims
    ]


def _unscored(claim: OldClaim | NewClaim) -> bool:
    return (claim.fate if isinstance(claim, OldClaim) else claim.origin) == "unscored"


def _drawn(results: Iterable[ControlResult], kind: str, side: str) -> list[Observation]:
    """Weigh each control by how many claims it stands for, as the draw favours rare genres."""
    return [
        (_HELD[each.outcome], 1 / each.control.inclusion)
        for each in results
        if (each.control.kind, each.control.side) == (kind, side)
        and each.outcome in _HELD
        and not each.control.exposed
    ]
