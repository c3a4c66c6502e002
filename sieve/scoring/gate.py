"""A gate turns chosen fates, origins and signatures into a failure, for CI and hooks."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from sieve.records.errors import InputError
from sieve.records.findings import Audit, Check, NewClaim, OldClaim
from sieve.records.words import FATES, GAIN_SIGNATURES, GENRES, LOSS_SIGNATURES, ORIGINS
from sieve.scoring.phrases import counted, quoted, were

_OF_OLD = tuple(word for word in (*FATES, *LOSS_SIGNATURES) if word != "kept")
_OF_NEW = tuple(word for word in (*ORIGINS, *GAIN_SIGNATURES) if word != "carried")
FOR_DIFF = tuple(dict.fromkeys((*_OF_OLD, *_OF_NEW, "omitted", "disputed", "fault")))
FOR_CHECK = (*_OF_NEW, "untraced")


class Trigger(NamedTuple):
    """A word to fail on, for claims of one genre or of any."""

    word: str
    genre: str = ""

    def __str__(self) -> str:
        return f"{self.word}:{self.genre}" if self.genre else self.word

    def watches(self, claim: OldClaim | NewClaim) -> bool:
        """Tell whether a verdict on this claim could have tripped the gate."""
        words = _OF_OLD if isinstance(claim, OldClaim) else (*_OF_NEW, "disputed")
        return self.word in words and self.genre in ("", claim.genre)


@dataclass(frozen=True)
class Gate:
    """What must not happen. A claim that nobody judged fails a gate that watches it."""

    triggers: tuple[Trigger, ...] = ()

    @classmethod
    def parse(cls, values: Iterable[str], known: Sequence[str] = FOR_DIFF) -> Self:
        """Read values such as `authority` or `lost:rule,altered`."""
        triggers = []
        for value in (part.strip().lower() for listed in values for part in listed.split(",")):
            word, colon, genre = value.partition(":")
            if word not in known:
                hint = f"Choose from: {', '.join(known)}."
                raise InputError(f"There is no gate on {value!r}.", hint=hint)
            if colon and word not in (*_OF_OLD, *_OF_NEW):
                raise InputError(f"A gate on {word!r} takes no genre.", hint=f"Use {word} alone.")
            if colon and genre not in GENRES:
                hint = f"Choose from: {', '.join(GENRES)}."
                raise InputError(f"There is no genre {genre!r}.", hint=hint)
            triggers.append(Trigger(word, genre))
        return cls(tuple(dict.fromkeys(triggers)))

    def failures(self, found: Audit | Check, *, each: bool = False) -> list[str]:
        """Return a sentence for each reason to fail, or `each` quote. A broken pin always fails."""
        failures = list(_broken_pins(found))
        for trigger in self.triggers:
            hits = _hits(trigger, found)
            if each:
                failures += [f"{trigger}: “{hit}”" for hit in hits]
            elif hits:
                failures.append(f"{trigger} ({len(hits):,}), such as {quoted(hits[0], 100)}")
        if number := self._watched(found, "unscored"):
            failures.append(f"{were(number, 'claim')} not judged, so the gate cannot pass")
        unsought = isinstance(found, Audit) and not found.omissions_sought
        if Trigger("omitted") in self.triggers and unsought:
            failures.append("the source was not searched for omissions, so the gate cannot pass")
        return failures

    def doubts(self, found: Audit | Check) -> list[str]:
        """Return what a keeper should know of a gate that passed."""
        if number := self._watched(found, "unsure"):
            return [f"The judge was unsure of {counted(number, 'claim')}; see --fail-on unsure."]
        return []

    def _watched(self, found: Audit | Check, outcome: str) -> int:
        return sum(
            _outcome(claim) == outcome and any(one.watches(claim) for one in self.triggers)
            for claim in _claims(found)
        )


def _claims(found: Audit | Check) -> list[OldClaim | NewClaim]:
    claims: Sequence[OldClaim | NewClaim]
    claims = found.claims if isinstance(found, Check) else (*found.before, *found.after)
    return [claim for claim in claims if claim.weighs]


def _outcome(claim: OldClaim | NewClaim) -> str:
    return claim.fate if isinstance(claim, OldClaim) else claim.origin


def _hits(trigger: Trigger, found: Audit | Check) -> list[str]:
    if trigger.word == "untraced" and isinstance(found, Check):
        return [trace.words for trace in found.traces if not trace.found]
    if trigger.word == "omitted":
        omissions = (each for each in found.findings if each.group == "omission" and not each.minor)
        return [each.source.text for each in omissions if each.source]
    if group := {"fault": "fault", "disputed": "dispute"}.get(trigger.word):
        own = (each for each in found.findings if each.group == group and each.kind != "unread")
        return [each.title for each in own if not (each.kind == "stale" and each.minor)]
    return [
        claim.text
        for claim in _claims(found)
        if trigger.watches(claim) and trigger.word in (_outcome(claim), *claim.signatures)
    ]


def _broken_pins(found: Audit | Check) -> Iterator[str]:
    for finding in found.findings:
        if finding.kind == "pinned":
            claim = f" {quoted(finding.before.text, 100)}" if finding.before else ""
            yield finding.title + claim
