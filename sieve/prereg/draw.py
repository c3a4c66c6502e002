"""The draws of controls, and of claims for people to judge: pure functions of seed and texts.

Stored rounds replay these rules, so they can never change; a better one needs a new name in
`Secret.draw`. That is also why they do not borrow the readers' idea of "the same words".

For the controls:

1. Take the claims that are whole sentences of ordinary length, each wording once.
2. Shuffle them by the seed, and label the first `CANDIDATES` by genre and as vivid or plain.
3. Share the controls evenly among these strata, so that rare genres are drawn too.

The first release's draw shares them whatever a stratum's size, so a sentence that is alone in its
stratum is nearly always drawn. The `bounded` draw limits each sentence's chance, and leaves out
what is no statement.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import chain, zip_longest
from math import floor
from typing import Literal, get_args

from sieve.records.controls import MOST_INCLUSION, Control, ControlKind, Secret
from sieve.records.examination import Examination
from sieve.records.friends import FriendAnswers
from sieve.records.judging import Label
from sieve.records.memory import Claim, Consolidation, Passage, Snapshot
from sieve.records.panels import PERSON, Assignment, Direction
from sieve.records.protocol import JudgeSettings
from sieve.records.wire import Draw, Drawn
from sieve.sealing.seeds import shuffled, token

_Side = Literal["before", "source"]
Labeller = Callable[[Mapping[str, Claim]], dict[str, Label]]
"""Labels claims under the keys that they are given by."""
CANDIDATES = 600
_LENGTHS = range(20, 401)
_SOURCE_SHARE = 3
_MOST = Fraction(str(MOST_INCLUSION))
_MOST_TIMES_EVEN = 3
"""Nor is a sentence drawn more than so many times as often as by a simple random draw."""
_METADATA = re.compile(
    r"(?i:(?:last[ _]?)?(?:updated?|modified|edited|created|generated|consolidated|compacted)"
    r"(?:[ _]?(?:at|on|by))?|date|time(?:stamp)?|version|schema|type|tags?|priority|hash|uuid"
    r"|cycle(?:[ _]\w+)?|(?:\w+_)?id)\s*:[^;]{0,60}|[a-z]+\w*Id\s*:\s*\S+"
)
_FRONT_MATTER_WORDS = 5
_Key = tuple[Direction, str]
_Strata = Sequence[Sequence[str]]


def draw_shown(secret: Secret, memory: Snapshot, label: Labeller) -> Drawn:
    """Draw the controls that the being will see, from the memory as it was registered."""
    claims = _pool_for(secret, memory.claims, without=set())
    return _stratified(secret, "shown", "before", claims, secret.rule.shown, label)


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
    old = _pool_for(secret, record["before"], without=taken)
    taken |= {words(claim.text) for claim in record["before"]}
    new = _pool_for(secret, record["source"], without=taken)

    wanted = secret.rule.held
    from_source = min(len(new), max(wanted // _SOURCE_SHARE, wanted - len(old)))
    if secret.draw:
        from_source = _bounded_source_share(wanted, len(old), len(new))
    first = _stratified(secret, "held", "before", old, wanted - from_source, label)
    second = _stratified(secret, "held", "source", new, from_source, label)
    return Drawn(
        controls=(*placed, *first.controls, *second.controls), labels=first.labels | second.labels
    )


def friend_controls(answers: FriendAnswers, consolidation: Consolidation) -> list[Control]:
    """Place the phrases that a friend held in the record."""
    record = _record(consolidation)
    return [
        _place(Control(id=name, kind="held", passage=Passage(text=phrase), given=True), record)
        for name, phrase in sorted(answers.phrases.items())
    ]


def with_friend(draw: Draw, answers: FriendAnswers | None, consolidation: Consolidation) -> Draw:
    """Add a friend's controls and their key, which were still sealed when the draw was made."""
    if answers is None:
        return draw
    controls = (*draw.drawn.controls, *friend_controls(answers, consolidation))
    return Draw(
        drawn=draw.drawn.replace(controls=controls),
        key=draw.key.replace(entries=answers.entries | draw.key.entries),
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


def is_statement(claim: Claim) -> bool:
    """Tell whether a claim asserts something: it is no heading, code, lead-in or metadata."""
    in_front_matter = claim.form == "field" and not claim.context and claim.path.endswith(".md")
    return not (
        claim.form in ("heading", "code")
        or claim.text.endswith((":", "："))
        or _METADATA.fullmatch(claim.text)
        or (in_front_matter and len(claim.text.split()) <= _FRONT_MATTER_WORDS)
    )


def withheld_from_people(
    secret: Secret, consolidation: Consolidation, examination: Examination
) -> dict[Direction, tuple[str, ...]]:
    """Return the changed claims that people are not asked about, unless they are followed."""
    sides: dict[Direction, Snapshot] = {"old": consolidation.before, "new": consolidation.after}
    withheld = {
        direction: tuple(
            claim.id
            for claim in memory.claims
            if claim.id in getattr(examination, direction) and not is_statement(claim)
        )
        for direction, memory in sides.items()
    }
    return {direction: claims for direction, claims in withheld.items() if claims and secret.draw}


def draw_assignments(
    seed: str,
    settings: JudgeSettings,
    examination: Examination,
    controls: Iterable[Control],
    withheld: Mapping[Direction, Collection[str]],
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
    unfit = {(direction, claim) for direction, claims in withheld.items() for claim in claims}
    supports = {key: each for key, each in supports.items() if key in followed or key not in unfit}
    referred: list[_Key] = []
    if settings.name == PERSON.name:
        referred = sorted(followed & supports.keys())
    elif PERSON.name in settings.referees:
        unsure = sorted(key for key, support in supports.items() if support == "unsure")
        ranked = sorted(shuffled(unsure, seed, "people/referred"), key=lambda k: k not in followed)
        referred = ranked[: settings.referrals]
    others = sorted(supports.keys() - set(referred) - unfit)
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


def _pool_for(secret: Secret, claims: Iterable[Claim], *, without: Collection[str]) -> list[Claim]:
    return pool(filter(is_statement, claims) if secret.draw else claims, without=without)


def _bounded_source_share(wanted: int, old: int, new: int) -> int:
    """Say how many controls come from the source, so that neither side gives more than it hides."""
    room_in_old, room_in_source = max(floor(old * _MOST), min(old, 1)), floor(new * _MOST)
    if wanted <= room_in_old + room_in_source:
        return min(room_in_source, max(wanted // _SOURCE_SHARE, wanted - room_in_old))
    return min(new, wanted * new // max(old + new, 1))


def _stratified(
    secret: Secret,
    kind: ControlKind,
    side: _Side,
    claims: Sequence[Claim],
    count: int,
    label: Labeller,
) -> Drawn:
    if not count or not claims:
        return Drawn()
    seed, name = secret.seed, f"{kind}/{side}"
    candidates = {f"{side}/{c.id}": c for c in shuffled(claims, seed, name)[:CANDIDATES]}
    labels = label(candidates)
    members: dict[tuple[str, bool], list[str]] = defaultdict(list)
    for key in candidates:
        members[labels[key].genre, labels[key].vivid].append(key)
    strata = [members[each] for each in shuffled(sorted(members), seed, f"{name}/turn")]

    if secret.draw:
        start = Fraction(int(token(seed, f"{name}/start"), 16), 2**96)
        chances = _bounded(strata, count, Fraction(len(candidates), len(claims)), start)
    else:
        chances = {
            key: chance * len(candidates) / len(claims)
            for key, chance in _in_turn(strata, count).items()
        }
    controls = (
        Control(
            id=token(seed, f"{kind}/{key}"),
            kind=kind,
            passage=candidates[key].passage(),
            side=side,
            claim=candidates[key].id,
            stratum=labels[key],
            inclusion=chance,
            guessable=bool(secret.draw) and chance > MOST_INCLUSION,
        )
        for key, chance in chances.items()
    )
    return Drawn(controls=tuple(controls), labels=labels)


def _bounded(strata: _Strata, count: int, labelled: Fraction, start: Fraction) -> dict[str, float]:
    """Draw by systematic sampling, and return each drawn candidate's exact chance.

    Strata get even shares, and what a small one cannot take within the bound goes to the larger.
    The chances are laid end to end, and the draw takes those that lie at `start`, `start + 1` and
    so on. `labelled` is the chance that a sentence had of being a candidate.
    """
    size = sum(map(len, strata))
    left = Fraction(min(count, size))
    even = left / size
    bound = max(even, min(_MOST / labelled, _MOST_TIMES_EVEN * even, Fraction(1)))
    chances: dict[str, float] = {}
    reached = start
    for done, stratum in enumerate(sorted(strata, key=len)):
        chance = min(left / (len(strata) - done) / len(stratum), bound)
        left -= chance * len(stratum)
        for key in stratum:
            if floor(reached + chance) > floor(reached):
                chances[key] = float(chance * labelled)
            reached += chance
    return chances


def _in_turn(strata: _Strata, count: int) -> dict[str, float]:
    """Take one from each stratum in turn, and return each one's chance among the candidates."""
    sizes = [len(stratum) for stratum in strata]
    size_of = {key: len(stratum) for stratum in strata for key in stratum}
    chosen = [key for key in chain.from_iterable(zip_longest(*strata)) if key is not None][:count]
    return {key: _expected_take(size_of[key], sizes, count) / size_of[key] for key in chosen}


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
