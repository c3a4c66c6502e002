"""The draws of controls, and of claims for people to judge: pure functions of seed and texts.

Stored rounds replay this rule, so it can never change; a better rule would need a new name in
`ControlSettings`. That is also why it does not borrow the readers' idea of "the same words".

For the controls:

1. Take the claims that are whole sentences of ordinary length, each wording once.
2. Shuffle them by the seed, and label the first `CANDIDATES` by genre and as vivid or plain.
3. Take one from each stratum in turn, so that rare genres are drawn too.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import chain, zip_longest
from typing import Literal, get_args

from sieve.records.controls import Control, ControlKind, Secret
from sieve.records.examination import Examination
from sieve.records.judging import Label
from sieve.records.memory import Claim, Consolidation, Passage, Snapshot
from sieve.records.panels import PERSON, Assignment, Direction
from sieve.records.protocol import JudgeSettings
from sieve.records.wire import Drawn
from sieve.sealing.seeds import shuffled, token

_Side = Literal["before", "source"]
Labeller = Callable[[Mapping[str, Claim]], dict[str, Label]]
"""Labels claims under the keys that they are given by."""
CANDIDATES = 600
_LENGTHS = range(20, 401)
_SOURCE_SHARE = 3
_Key = tuple[Direction, str]


def draw_shown(secret: Secret, memory: Snapshot, label: Labeller) -> Drawn:
    """Draw the controls that the being will see, from the memory as it was registered."""
    claims = pool(memory.claims, without=set())
    return _stratified(secret.seed, "shown", "before", claims, secret.rule.shown, label)


def draw_held(
    secret: Secret, consolidation: Consolidation, shown: Sequence[Control], label: Labeller
) -> Drawn:
    """Draw the held controls, up to a third from the source, and place the shown and given ones."""
    record = _record(consolidation)
    given = [
        Control(
            id=token(secret.seed, f"given/{position}"),
            kind="held",
            passage=Passage(text=phrase),
            given=True,
        )
        for position, phrase in enumerate(secret.phrases)
    ]
    placed = [_place(control, record) for control in (*shown, *given)]
    taken = {words(control.passage.text) for control in placed}
    old = pool(record["before"], without=taken)
    new = pool(record["source"], without=taken | {words(c.text) for c in record["before"]})

    wanted = secret.rule.held
    from_source = min(len(new), max(wanted // _SOURCE_SHARE, wanted - len(old)))
    first = _stratified(secret.seed, "held", "before", old, wanted - from_source, label)
    second = _stratified(secret.seed, "held", "source", new, from_source, label)
    return Drawn(
        controls=(*placed, *first.controls, *second.controls), labels=first.labels | second.labels
    )


def words(text: str) -> str:
    """Return the key under which the draw takes two sentences to be one."""
    return " ".join(text.casefold().split())


def pool(claims: Iterable[Claim], *, without: Collection[str]) -> list[Claim]:
    """Return the claims that could be controls, less those whose `words` are in `without`."""
    sentences: dict[str, Claim] = {}
    for claim in claims:
        if claim.loaded and claim.form not in ("heading", "code") and len(claim.text) in _LENGTHS:
            sentences.setdefault(words(claim.text), claim)
    return [claim for key, claim in sentences.items() if key not in without]


def draw_assignments(
    seed: str, settings: JudgeSettings, examination: Examination, controls: Iterable[Control]
) -> tuple[Assignment, ...]:
    """Return the referred claims, then a random sample of the others: old and new by turns.

    The referred are chosen first, so that nothing about them depends on the sample.
    """
    supports = {
        (direction, claim): verdict.support
        for direction in get_args(Direction)
        for claim, verdict in getattr(examination, direction).items()
    }
    followed = _followed(examination, controls)
    referred: list[_Key] = []
    if settings.name == PERSON.name:
        referred = sorted(followed & supports.keys())
    elif PERSON.name in settings.referees:
        unsure = sorted(key for key, support in supports.items() if support == "unsure")
        ranked = sorted(shuffled(unsure, seed, "people/referred"), key=lambda k: k not in followed)
        referred = ranked[: settings.referrals]
    others = sorted(supports.keys() - set(referred))
    draws = (
        shuffled((key for key in others if key[0] == direction), seed, f"people/{direction}")
        for direction in ("old", "new")
    )
    sample = list(filter(None, chain(*zip_longest(*draws))))[: settings.sample_size]
    return tuple(
        Assignment(direction=key[0], claim=key[1], sampled=sampled, machine=supports[key])
        for keys, sampled in ((referred, False), (sample, True))
        for key in keys
    )


def _record(consolidation: Consolidation) -> dict[_Side, list[Claim]]:
    source, date = consolidation.source, consolidation.date
    return {
        "before": [claim for claim in consolidation.before.claims if claim.loaded],
        "source": [
            claim
            for claim in (source.claims if source else ())
            if not (claim.date and date and claim.date > date)
        ],
    }


def _place(control: Control, record: Mapping[_Side, Sequence[Claim]]) -> Control:
    """Point a control at the shortest claim that holds its words; without one it is void."""
    phrase = words(control.passage.text)
    for side, claims in record.items():
        if holders := [claim for claim in claims if phrase in words(claim.text)]:
            claim = min(holders, key=lambda claim: len(claim.text))
            return control.replace(side=side, claim=claim.id, passage=claim.passage())
    return control.replace(side=None, claim=None)


def _stratified(
    seed: str, kind: ControlKind, side: _Side, claims: Sequence[Claim], count: int, label: Labeller
) -> Drawn:
    if not count or not claims:
        return Drawn()
    name = f"{kind}/{side}"
    candidates = {f"{side}/{c.id}": c for c in shuffled(claims, seed, name)[:CANDIDATES]}
    labels = label(candidates)
    strata: dict[tuple[str, bool], list[str]] = defaultdict(list)
    for key in candidates:
        strata[labels[key].genre, labels[key].vivid].append(key)

    turns = zip_longest(*(strata[each] for each in shuffled(sorted(strata), seed, f"{name}/turn")))
    chosen = [key for key in chain.from_iterable(turns) if key is not None][:count]
    sizes = [len(members) for members in strata.values()]
    controls = []
    for key in chosen:
        size = len(strata[labels[key].genre, labels[key].vivid])
        controls.append(
            Control(
                id=token(seed, f"{kind}/{key}"),
                kind=kind,
                passage=candidates[key].passage(),
                side=side,
                claim=candidates[key].id,
                stratum=labels[key],
                inclusion=_expected_take(size, sizes, count) / size * len(candidates) / len(claims),
            )
        )
    return Drawn(controls=tuple(controls), labels=labels)


def _expected_take(size: int, sizes: Sequence[int], count: int) -> float:
    """How many a stratum gives on average: one a full turn, and its chance in the last turn."""
    left = count
    for turn in range(size):
        taking_part = sum(other > turn for other in sizes)
        if left < taking_part:
            return turn + left / taking_part
        left -= taking_part
    return size


def _followed(examination: Examination, controls: Iterable[Control]) -> set[_Key]:
    """Return the controls and the pinned claims."""
    keys: set[_Key] = {("old", claim) for pin in examination.pins for claim in pin.before}
    for control in controls:
        if control.claim:
            keys.add(("old" if control.side == "before" else "uptake", control.claim))
    return keys
