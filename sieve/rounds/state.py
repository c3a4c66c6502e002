"""A round's state, derived from its entries, and what to do next. Nothing here does I/O.

The household asks this state machine before it writes an entry or takes a step, and `verify`
replays it, so the two cannot disagree about what a round may hold.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import IntEnum, auto
from typing import Literal, Self, TypeVar, cast

from sieve.records import entries as kinds
from sieve.records.entries import Body, Recorded, parse
from sieve.records.errors import VerificationError
from sieve.records.ledger import Entry
from sieve.records.rounds import Status
from sieve.records.wire import Step

B = TypeVar("B", bound=Body)


class Stage(IntEnum):
    """How far a round has come. It passes through these in order, or stops at `ENDED`."""

    EMPTY = auto()
    PLANNED = auto()
    REGISTERED = auto()
    CAPTURED = auto()
    HANDED_OVER = auto()
    DRAWN = auto()
    ANSWERED = auto()
    PROBED = auto()
    LOCKED = auto()
    REVEALED = auto()
    SCORED = auto()
    ENDED = auto()


@dataclass(frozen=True)
class _Rule:
    """The stages at which an entry can occur, and the stage that it leads to."""

    first: Stage
    last: Stage | None = None
    leads_to: Stage | None = None
    once: bool = False


_ENTRY_RULES: dict[type[Body], _Rule] = {
    kinds.Planned: _Rule(Stage.EMPTY, leads_to=Stage.PLANNED),
    kinds.Checkpointed: _Rule(Stage.PLANNED, Stage.REGISTERED),
    # Judging holds up nothing else, so the round may have gone on or ended meanwhile.
    kinds.AppendsJudged: _Rule(Stage.PLANNED, Stage.ENDED),
    kinds.Stamped: _Rule(Stage.REGISTERED, Stage.REVEALED),
    kinds.Unstamped: _Rule(Stage.REGISTERED, Stage.REVEALED),
    kinds.Sealed: _Rule(Stage.REGISTERED, once=True),
    kinds.Staged: _Rule(Stage.REGISTERED, once=True),
    kinds.Consolidating: _Rule(Stage.REGISTERED, once=True),
    kinds.Announced: _Rule(Stage.REGISTERED),
    kinds.SessionNamed: _Rule(Stage.REGISTERED),
    kinds.Consolidated: _Rule(Stage.REGISTERED, once=True),
    kinds.Captured: _Rule(Stage.REGISTERED, leads_to=Stage.CAPTURED),
    kinds.AnswerGiven: _Rule(Stage.DRAWN, Stage.PROBED),
    kinds.Planted: _Rule(Stage.DRAWN, once=True),
    kinds.Answered: _Rule(Stage.DRAWN, leads_to=Stage.ANSWERED),
    kinds.FriendAsked: _Rule(Stage.HANDED_OVER, once=True),
    kinds.FriendAnswered: _Rule(Stage.PROBED, once=True),
    kinds.Paused: _Rule(Stage.HANDED_OVER, Stage.PROBED),
    kinds.Compromised: _Rule(Stage.PLANNED, Stage.REVEALED),
    kinds.Amended: _Rule(Stage.REGISTERED, Stage.SCORED),
    kinds.Alarmed: _Rule(Stage.REVEALED, Stage.SCORED, once=True),
    kinds.Scored: _Rule(Stage.REVEALED, Stage.SCORED, leads_to=Stage.SCORED),
    kinds.HeldBack: _Rule(Stage.SCORED, once=True),
    kinds.Applied: _Rule(Stage.SCORED, once=True),
    kinds.Failed: _Rule(Stage.PLANNED, Stage.REGISTERED, leads_to=Stage.ENDED),
    kinds.Abandoned: _Rule(Stage.PLANNED, Stage.LOCKED, leads_to=Stage.ENDED),
    kinds.Graded: _Rule(Stage.SCORED, Stage.ENDED),
    kinds.Erased: _Rule(Stage.SCORED, Stage.ENDED),
}
_RECEIPT_RULES: dict[Step, _Rule] = {
    "register": _Rule(Stage.PLANNED, leads_to=Stage.REGISTERED),
    "capture": _Rule(Stage.CAPTURED, leads_to=Stage.HANDED_OVER),
    "draw": _Rule(Stage.HANDED_OVER, leads_to=Stage.DRAWN),
    "probe": _Rule(Stage.ANSWERED, leads_to=Stage.PROBED),
    "lock": _Rule(Stage.PROBED, leads_to=Stage.LOCKED),
    "reveal": _Rule(Stage.LOCKED, leads_to=Stage.REVEALED),
    "end": _Rule(Stage.ENDED),
}
_TEXTLESS_BLOBS = ("proof", "root", "counts")
_LONGEST_ANNOUNCED = timedelta(hours=1)
"""After this long, a consolidation that a hook announced is taken to have been called off."""


@dataclass(frozen=True)
class RoundState:
    """What a round's entries add up to. An entry that cannot occur has no effect but a fault."""

    stage: Stage = Stage.EMPTY
    faults: tuple[str, ...] = ()
    _entries: Mapping[type[Body], tuple[Recorded[Body], ...]] = field(default_factory=dict)

    @classmethod
    def of(cls, entries: Iterable[Entry]) -> "RoundState":
        """Replay a round's entries, oldest first."""
        state: RoundState = cls()
        for entry in entries:
            state = state.after(entry)
        return state

    def after(self, entry: Entry) -> Self:
        """Return the state with one more entry."""
        try:
            recorded = parse(entry)
            objection = self.objection(recorded.body)
        except ValueError:
            objection = "it is not as Sieve writes them"
        if objection:
            fault = f"Entry {entry.seq} (`{entry.kind}`) cannot occur: {objection}."
            return type(self)(self.stage, (*self.faults, fault), self._entries)
        kind, rule = type(recorded.body), _rule_for(recorded.body)
        entries = {**self._entries, kind: (*self._entries.get(kind, ()), recorded)}
        return type(self)((rule and rule.leads_to) or self.stage, self.faults, entries)

    def objection(self, body: Body) -> str | None:
        """Say why an entry cannot come next, if it cannot."""
        rule = _rule_for(body)
        if rule is None:
            return "no round has such an entry"
        if self.stage < rule.first:
            return "the round had not come so far"
        if self.stage > (rule.last or rule.first):
            closed = self.stage >= Stage.SCORED
            return f"the round was {self.status if closed else 'past that step'} already"
        if rule.once and self.has(type(body)):
            return "the round has one already"
        return self._particular_objection(body)

    def _particular_objection(self, body: Body) -> str | None:
        match body:
            case kinds.Countersigned(step=step) if self.countersigned(step):
                return "the round has one already"
            case kinds.Scored() if not self.needs_scoring:
                return "the round was scored already, and not amended since"
            case kinds.Scored() | kinds.Amended() | kinds.AppendsJudged() if self.has(kinds.Erased):
                return "the round's text was erased"
            case kinds.AppendsJudged(checkpoint=seq) if all(c.seq != seq for c in self.unjudged):
                return "that checkpoint does not await judging"
            case kinds.HeldBack() | kinds.Applied() if not self.is_unapplied:
                return "the round has no staged result that awaits it"
            case kinds.Erased(digests=digests) if not self.text_digests <= set(digests):
                return "it does not erase the round's text"
        return None

    def all(self, *wanted: type[B]) -> list[Recorded[B]]:
        """Return the entries of some kinds, oldest first."""
        found = (each for kind in wanted for each in self._entries.get(kind, ()))
        return cast("list[Recorded[B]]", sorted(found, key=lambda each: each.seq))

    def has(self, kind: type[Body]) -> bool:
        """Tell whether the round has an entry of a kind."""
        return kind in self._entries

    def last(self, *wanted: type[B]) -> Recorded[B] | None:
        """Return the newest entry of some kinds."""
        return next(reversed(self.all(*wanted)), None)

    def need(self, kind: type[B]) -> Recorded[B]:
        """Return the newest entry of a kind that the round must have by now."""
        if entry := self.last(kind):
            return entry
        raise VerificationError(f"The round has no `{kind.KIND}` entry.")

    def countersigned(self, step: Step) -> Recorded[kinds.Countersigned] | None:
        """Return the entry that holds a step's receipt and what the step released."""
        return next((e for e in self.all(kinds.Countersigned) if e.body.step == step), None)

    def amended_after(self, entry: Recorded[Body] | None) -> bool:
        """Tell whether the plan was amended later than an entry."""
        amended = self.last(kinds.Amended)
        return bool(entry and amended and amended.seq > entry.seq)

    @property
    def status(self) -> Status:
        """The stage, as reports name it."""
        if self.stage is Stage.ENDED:
            return "failed" if self.has(kinds.Failed) else "abandoned"
        return next(status for stage, status in _STATUS_FROM if self.stage >= stage)

    @property
    def is_standing(self) -> bool:
        """Whether the round still awaits its capture."""
        return self.stage < Stage.CAPTURED

    @property
    def is_open(self) -> bool:
        """Whether the round has steps left to take."""
        return self.stage < Stage.SCORED

    @property
    def is_unapplied(self) -> bool:
        """Whether the round is about a copy, whose result the live memory has not taken."""
        return self.has(kinds.Staged) and not self.has(kinds.Applied)

    @property
    def needs_scoring(self) -> bool:
        """Whether the verdicts are opened, and not scored under the present plan."""
        return self.stage is Stage.REVEALED or self.amended_after(self.last(kinds.Scored))

    @property
    def unjudged(self) -> list[Recorded[kinds.Checkpointed]]:
        """The checkpoints with appended claims that nobody has judged."""
        judged = self.last(kinds.AppendsJudged)
        done = judged.body.checkpoint if judged else 0
        return [c for c in self.all(kinds.Checkpointed) if c.seq > done and not c.body.settled]

    @property
    def judged_through(self) -> int:
        """The number of the last entry by which the memory held nothing unjudged."""
        first = next(iter(self.unjudged), None)
        return first.seq - 1 if first else self.all(kinds.Planned, kinds.Checkpointed)[-1].seq

    def has_begun(self, now: datetime) -> bool:
        """Tell whether the consolidation is known to have begun. Its source is then fixed."""
        announced = self.last(kinds.Announced)
        return any(
            map(self.has, (kinds.Consolidating, kinds.Consolidated, kinds.SessionNamed))
        ) or (announced is not None and now - announced.time < _LONGEST_ANNOUNCED)

    @property
    def ending(self) -> Recorded[kinds.Ended] | None:
        """The entry that closed a failed or abandoned round."""
        return self.last(kinds.Failed, kinds.Abandoned)

    @property
    def text_digests(self) -> set[str]:
        """The blobs that may hold text, which are those that erasing destroys."""
        return {
            digest
            for entry in self.all(*self._entries)
            for name, digest in entry.blobs.items()
            if name not in _TEXTLESS_BLOBS
        }


_STATUS_FROM: tuple[tuple[Stage, Status], ...] = (
    (Stage.SCORED, "scored"),
    (Stage.PROBED, "adjudicating"),
    (Stage.ANSWERED, "probed"),
    (Stage.CAPTURED, "captured"),
    (Stage.EMPTY, "registered"),
)


def _rule_for(body: Body) -> _Rule | None:
    if isinstance(body, kinds.Countersigned):
        return _RECEIPT_RULES.get(body.step)
    return _ENTRY_RULES.get(type(body))


Action = Literal[
    "seal",
    "look",
    "judge appends",
    "hand over",
    "draw",
    "probe",
    "hand in",
    "lock",
    "reveal",
    "score",
]
_ACTION_AT: dict[Stage, Action] = {
    Stage.CAPTURED: "hand over",
    Stage.HANDED_OVER: "draw",
    Stage.DRAWN: "probe",
    Stage.ANSWERED: "hand in",
    Stage.PROBED: "lock",
    Stage.LOCKED: "reveal",
    Stage.REVEALED: "score",
}


def next_action(state: RoundState, *, by_session: bool = False) -> Action | kinds.Ended:
    """Decide an open round's next step, or that it must be closed.

    Whoever asks holds the being's lock, so a consolidation that Sieve began and did not see end,
    or a hook that did not name its session, was stopped halfway.
    """
    if not state.is_standing:
        return "judge appends" if state.unjudged else _ACTION_AT[state.stage]
    if state.all(kinds.Staged, kinds.Consolidating) and not state.has(kinds.Consolidated):
        return kinds.Failed(reason="Sieve was stopped while the consolidation ran.")
    if by_session and not state.has(kinds.SessionNamed):
        return kinds.Abandoned(reason="Its hook was stopped before the registration was complete.")
    return "look" if state.has(kinds.Sealed) else "seal"


def only_waits(open_rounds: Sequence[RoundState], *, by_session: bool) -> bool:
    """Tell whether a being's open rounds have nothing to do until its files change."""
    if by_session or len(open_rounds) != 1:
        return by_session and not open_rounds
    (state,) = open_rounds
    return next_action(state) == "look" and not (state.unjudged or state.has(kinds.Consolidated))


def stranded(state: RoundState) -> kinds.Abandoned | None:
    """Decide what becomes of a round whose adjudicator is gone. Once revealed, it needs none."""
    reason = "The adjudicator that the round was registered with is gone."
    return kinds.Abandoned(reason=reason) if state.stage < Stage.REVEALED else None


Change = Literal["appended", "rewritten", "unfinished", "unreadable", "opaque"]
"""What a look at the memory shows. An unchanged one counts as `appended`; an `unfinished` one
may still be being written; an `opaque` one, unlike an `unreadable` one, can never be read."""


def after_looking(
    state: RoundState, change: Change, *, over: bool = False, obsolete: str | None = None
) -> Literal["capture", "checkpoint", "wait"] | kinds.Ended:
    """Decide whether a sealed round's consolidation has happened, and what follows.

    `over` is the keeper's word that it has. `obsolete` says why the round is no use any longer,
    should it not have.
    """
    seen_to_end = state.has(kinds.Consolidated)
    if change == "opaque":
        return kinds.Failed(
            reason="The consolidation is opaque or unreadable, so nothing was judged."
        )
    if change == "unreadable" and seen_to_end:
        return kinds.Failed(reason="The consolidation left a memory or source that cannot be read.")
    if change == "rewritten" or (change == "appended" and (over or seen_to_end)):
        return "capture"
    if obsolete and change != "unreadable":
        return kinds.Abandoned(reason=obsolete)
    return "checkpoint" if change == "appended" else "wait"
