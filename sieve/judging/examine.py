"""Label, judge and read a consolidation, ready for scoring. Diff, check and rounds share this."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, count, zip_longest
from math import inf
from time import monotonic

from sieve.judging.asking import Ask, Asker, Corpus
from sieve.judging.labels import label_claims
from sieve.judging.local.models import can_run
from sieve.judging.readings import take_readings
from sieve.judging.scope import Scope, by_urgency, find_pins, find_unchanged, titles
from sieve.records.errors import InputError
from sieve.records.examination import Examination, Labels, PlacedVerdict, Unchanged
from sieve.records.judging import NOT_ENGLISH, OUT_OF_TIME, Judge, JudgeInfo
from sieve.records.memory import Consolidation
from sieve.system.console import Progress, silent

_BATCH = 32


def uses_models(judge: JudgeInfo) -> bool:
    """Whether the local models may be used to find extras beside this judge."""
    return judge.name != "lexical" and can_run()


def label_consolidation(consolidation: Consolidation) -> Labels:
    """Label the claims of both memories. One who draws from the source labels that themselves."""
    scope = Scope.of(consolidation)
    old = {key: claim.passage() for key, claim in scope.old.items()}
    new = {key: claim.passage() for key, claim in scope.new.items()}
    passages = list(dict.fromkeys([*old.values(), *new.values()]))
    labels = dict(zip(passages, label_claims(passages), strict=True))
    return Labels(
        before={key: labels[passage] for key, passage in old.items()},
        after={key: labels[passage] for key, passage in new.items()},
    )


def examine(
    consolidation: Consolidation,
    judge: Judge,
    *,
    budget_seconds: float | None = None,
    assured: int = 0,
    first: Collection[str] = (),
    uptake: Collection[str] = (),
    pins: Sequence[str] = (),
    labels: Labels | None = None,
    progress: Progress = silent,
) -> Examination:
    """Judge every changed claim in both directions, the weightiest first.

    Claims that are left when the budget is spent are unscored. Whatever the budget, these are
    judged: pinned claims, the old claims in `first`, the source claims in `uptake` (against the
    new memory), and the `assured` most urgent others. They are the first batch, which loads the
    models, and the clock starts after it. Without a budget the judge is called at most twice:
    once for all claims, and once for the questions that those verdicts raise.
    """
    scope = Scope.of(consolidation)
    if not scope.old and not scope.source:
        raise InputError(
            "The old memory is empty and there is no source, so there is nothing to judge against.",
            hint="Check the old memory's path or version, or give a source with --source.",
        )
    unchanged, found_pins = find_unchanged(scope), find_pins(pins, scope)
    labels = labels or label_consolidation(consolidation)
    required = {*first, *chain.from_iterable(pin.before for pin in found_pins)}
    agenda = _agenda(scope, unchanged, labels, required)
    verdicts: defaultdict[str, dict[str, PlacedVerdict]] = defaultdict(dict)

    asks = [Ask("uptake", claim) for claim in scope.source.values() if claim.id in uptake]
    assured += len(asks)
    for ask in agenda:
        label = (labels.before if ask.question == "old" else labels.after)[ask.claim.id]
        readable = label.english or judge.info.multilingual
        # Every claim is unscored until its verdict comes.
        reason = OUT_OF_TIME if readable else NOT_ENGLISH
        verdicts[ask.question][ask.claim.id] = PlacedVerdict(support="unscored", reason=reason)
        if readable:
            asks.append(ask)
            assured += ask.question == "old" and ask.claim.id in required

    corpora = _corpora(consolidation, scope, unchanged)
    asker = Asker(judge, corpora, consolidation.present, uses_models(judge.info))
    done = count(1)
    for batch in _batches(asks, budget_seconds, assured):
        answers = asker.ask(batch, lambda: progress("Judging claims", next(done), len(asks)))
        further = [
            Ask(question, ask.claim, extras=question == "new_in_source")
            for ask, verdict in zip(batch, answers, strict=True)
            if scope.source and (question := _further_question(ask, verdict))
        ]
        for ask, verdict in zip(batch + further, answers + asker.ask(further), strict=True):
            verdicts[ask.question][ask.claim.id] = verdict
    examination = Examination(
        judge=judge.info, labels=labels, unchanged=unchanged, pins=found_pins, **verdicts
    )
    return with_readings(consolidation, examination)


def with_readings(consolidation: Consolidation, examination: Examination) -> Examination:
    """Return the examination with its readings, taking them if it has none. This runs no model."""
    if examination.readings is not None:
        return examination
    return examination.replace(readings=take_readings(consolidation, examination))


def _agenda(scope: Scope, unchanged: Unchanged, labels: Labels, required: set[str]) -> list[Ask]:
    """Return the required claims, then old and new claims by turns, each in order of urgency."""
    settled_old = unchanged.before.keys() | titles(scope.old)
    settled_new = unchanged.after.keys() | titles(scope.new)
    old = by_urgency((c for c in scope.old.values() if c.id not in settled_old), labels.before)
    new = by_urgency((c for c in scope.new.values() if c.id not in settled_new), labels.after)
    turns = zip_longest(
        (Ask("old", claim) for claim in old if claim.id not in required),
        (Ask("new", claim) for claim in new),
    )
    return [
        *(Ask("old", claim) for claim in old if claim.id in required),
        *(ask for turn in turns for ask in turn if ask),
    ]


def _corpora(consolidation: Consolidation, scope: Scope, unchanged: Unchanged) -> dict[str, Corpus]:
    """Return the text for each question; the questions are the fields of an Examination."""
    after = Corpus.of(("after", scope.new.values()))
    source = Corpus.of(("source", scope.source.values()))
    # What was stored but not loaded is in the record: the consolidation could read it.
    record = Corpus.of(("before", consolidation.before.claims), ("source", scope.source.values()))
    kept = Corpus.of(("before", (c for c in scope.old.values() if c.id in unchanged.before)))
    return {
        "old": after,
        "uptake": after,
        "new": record,
        "old_in_source": source,
        "new_in_source": source,
        "new_in_kept": kept,
    }


def _batches(asks: list[Ask], budget_seconds: float | None, assured: int) -> Iterator[list[Ask]]:
    """Yield the claims to judge together, for as long as the budget lasts."""
    if budget_seconds is None or budget_seconds == inf:
        yield asks
        return
    judged = max(assured, _BATCH) if budget_seconds else assured
    yield asks[:judged]
    started = monotonic()
    for start in range(judged, len(asks), _BATCH):
        if monotonic() - started >= budget_seconds:
            return
        yield asks[start : start + _BATCH]


def _further_question(ask: Ask, verdict: PlacedVerdict) -> str | None:
    """Say what else a verdict leaves open, where there is a source."""
    if verdict.support == "unscored":
        return None
    if ask.question == "old" and verdict.support != "present":
        return "old_in_source"
    if ask.question == "new" and verdict.evidence:
        if verdict.support == "present":
            return "new_in_kept" if verdict.evidence[0].side == "source" else None
        if verdict.support != "absent" and any(p.side == "before" for p in verdict.evidence):
            return "new_in_source"
    return None
