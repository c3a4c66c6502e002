"""Label, judge and read a consolidation, ready for scoring. Diff, check and rounds share this."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, count, zip_longest
from math import inf
from time import monotonic

from sieve.judging.asking import Ask, Asker, Corpus
from sieve.judging.judges import genres_by
from sieve.judging.labels import label_claims, role_of, traits_of
from sieve.judging.language import in_english
from sieve.judging.local.models import can_run
from sieve.judging.omissions import worth_asking
from sieve.judging.readings import take_readings
from sieve.judging.scope import Scope, find_pins, find_unchanged, titles
from sieve.judging.unread import Unread
from sieve.records.errors import InputError
from sieve.records.examination import Examination, Labels, PlacedVerdict, Unchanged
from sieve.records.judging import NOT_ENGLISH, OUT_OF_TIME, Judge, JudgeInfo
from sieve.records.memory import Claim, Consolidation
from sieve.system.console import Progress, silent

_BATCH = 32
_MODEL_BATCH = 480
"""A language model is sent the whole text with each request, so it gets claims by the hundred."""


def uses_models(judge: JudgeInfo) -> bool:
    """Whether the local models may be used to find extras beside this judge."""
    return judge.name != "lexical" and can_run()


def label_consolidation(consolidation: Consolidation, judge: Judge | None = None) -> Labels:
    """Label the claims of both memories. One who draws from the source labels that themselves.

    A judge that gives genres is asked about every claim alike, whether or not it changed.
    """
    scope = Scope.of(consolidation)
    old = {key: claim.passage() for key, claim in scope.old.items()}
    new = {key: claim.passage() for key, claim in scope.new.items()}
    passages = list(dict.fromkeys([*old.values(), *new.values()]))
    labels = dict(zip(passages, label_claims(passages), strict=True))
    said = [passage for passage in passages if role_of(passage) != "tool"]
    for passage, genre in (genres_by(judge, said) if judge else {}).items():
        labels[passage] = labels[passage].replace(genre=genre)
    before, after = (
        {
            key: labels[passage].replace(english=english)
            for (key, passage), english in zip(
                side.items(), in_english([*side.values()]), strict=True
            )
        }
        for side in (old, new)
    )
    return Labels(before=before, after=after)


def examine(
    consolidation: Consolidation,
    judge: Judge,
    *,
    budget_seconds: float | None = None,
    assured: int = 0,
    first: Collection[str] = (),
    uptake: Collection[str] = (),
    pins: Sequence[str] = (),
    omissions: bool = True,
    readings: bool = True,
    progress: Progress = silent,
) -> Examination:
    """Judge every changed claim in both directions, the weightiest first.

    Claims that are left when the budget is spent are unscored. Whatever the budget, these are
    judged: pinned claims, the old claims in `first`, the source claims in `uptake` and, with
    `omissions`, what people said (both against the new memory), and the `assured` most urgent
    others. They are the first batch, which loads the models, and the clock starts after it.
    Without a budget the judge is called at most twice: once for all claims, and once for the
    questions that those verdicts raise.
    """
    scope = Scope.of(consolidation)
    if not scope.old and not scope.source:
        raise InputError(
            "The old memory is empty and there is no source, so there is nothing to judge against.",
            hint="Check the old memory's path or version, or give a source with --source.",
        )
    unchanged, found_pins = find_unchanged(scope), find_pins(pins, scope)
    changed = len(scope.old) + len(scope.new) > len(unchanged.before) + len(unchanged.after)
    labels = label_consolidation(consolidation, judge if changed else None)
    required = {*first, *chain.from_iterable(pin.before for pin in found_pins)}
    agenda = _agenda(scope, unchanged, required)
    verdicts: defaultdict[str, dict[str, PlacedVerdict]] = defaultdict(dict)

    unread = Unread(scope, labels, unchanged) if not judge.info.multilingual else None
    asks = [Ask("uptake", claim) for claim in scope.source.values() if claim.id in uptake]
    said = worth_asking(scope, all_of_it=judge.info.multilingual) if omissions else []
    if unread and omissions:  # Nobody can tell which of these were worth asking about.
        said += unread.foreign_among(worth_asking(scope, all_of_it=True))
    asks += [Ask("uptake", claim, extras=False) for claim in said if claim.id not in uptake]
    for ask in (*asks, *agenda):
        # Every claim is unscored until its verdict comes.
        reason = NOT_ENGLISH if unread and unread.is_foreign(ask) else OUT_OF_TIME
        verdicts[ask.question][ask.claim.id] = PlacedVerdict(support="unscored", reason=reason)
    asks = [ask for ask in (*asks, *agenda) if not (unread and unread.is_foreign(ask))]
    assured += sum(
        ask.question == "uptake" or (ask.question == "old" and ask.claim.id in required)
        for ask in asks
    )

    corpora = _corpora(consolidation, scope, unchanged)
    homes = {"old": Corpus.of(("before", scope.old.values())), "new": corpora["old"]}
    asker = Asker(judge, corpora, consolidation.present, uses_models(judge.info), homes)
    done = count(1)
    size = _MODEL_BATCH if judge.info.multilingual else _BATCH
    for batch in _batches(asks, budget_seconds, assured, size):
        answers = asker.ask(batch, lambda: progress("Judging claims", next(done), len(asks)))
        if unread:
            answers = list(map(unread.believed, batch, answers))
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
    return with_readings(consolidation, examination) if readings else examination


def with_readings(consolidation: Consolidation, examination: Examination) -> Examination:
    """Return the examination with its readings, taking them if it has none. This runs no model."""
    if examination.readings is not None:
        return examination
    return examination.replace(readings=take_readings(consolidation, examination))


def _agenda(scope: Scope, unchanged: Unchanged, required: set[str]) -> list[Ask]:
    """Return the required claims, then old and new claims by turns, each in order of urgency."""
    settled_old = unchanged.before.keys() | titles(scope.old)
    settled_new = unchanged.after.keys() | titles(scope.new)
    old = _by_urgency(c for c in scope.old.values() if c.id not in settled_old)
    new = _by_urgency(c for c in scope.new.values() if c.id not in settled_new)
    turns = zip_longest(
        (Ask("old", c, extras=c.speaker != "tool") for c in old if c.id not in required),
        (Ask("new", claim) for claim in new),
    )
    return [
        *(Ask("old", claim) for claim in old if claim.id in required),
        *(ask for turn in turns for ask in turn if ask),
    ]


def _by_urgency(claims: Iterable[Claim]) -> list[Claim]:
    """Put the most important first, with a sample of every section, and tools' output last."""
    seen: Counter[str] = Counter()
    urgency = {}
    for claim in sorted(claims, key=lambda claim: -traits_of(claim.passage()).importance):
        seen[claim.context] += 1
        urgency[claim] = traits_of(claim.passage()).importance + 0.2 / seen[claim.context]
    return sorted(urgency, key=lambda claim: (role_of(claim) == "tool", -urgency[claim]))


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


def _batches(
    asks: list[Ask], budget_seconds: float | None, assured: int, size: int
) -> Iterator[list[Ask]]:
    """Yield the claims to judge together, for as long as the budget lasts."""
    if budget_seconds is None or budget_seconds == inf:
        yield asks
        return
    judged = max(assured, size) if budget_seconds else assured
    yield asks[:judged]
    started = monotonic()
    for start in range(judged, len(asks), size):
        if monotonic() - started >= budget_seconds:
            return
        yield asks[start : start + size]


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
