"""Follow one being's findings from audit to audit, until each is put right. There is no I/O here.

The rounds' own counterparts say what a finding's claims are reworded to. A finding is closed by the
memory as the next round found it, or as it is now.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from sieve.audit.following import Sought, family_of, line_of, look_for, plain, set_apart, subject_of
from sieve.records.entries import Dismissed
from sieve.records.findings import Finding, Quote
from sieve.records.memory import Claim, Snapshot
from sieve.records.rounds import OpenFinding
from sieve.rounds.remedies import Audited, Remedy, holds
from sieve.text.sentences import wording
from sieve.text.terms import keys

Token = Callable[[str], str]

_ID_LENGTH = 8
_NEW_FOR = timedelta(days=1)


@dataclass(eq=False)
class Tracked:
    """A finding that is open or dismissed."""

    finding: OpenFinding
    remedy: Remedy
    session: str
    born: int
    """How many rounds had been scored before it was found."""
    raised: int
    """Likewise, when it was last found."""

    def is_put_right_by(self, later: Finding) -> bool:
        """Tell whether a later finding only says that a lost claim is back."""
        remedy = self.remedy
        if later.group == "dispute":  # The claim was at odds with what stayed before it went, too.
            disputed = {each.found.id for each in remedy.standing if each.found}
            is_back = later.kind == "disputed" and _is_now(remedy.wanted, later)
            return is_back and not (disputed or self.finding.group == "omission")
        if later.group == "accretion":
            return _is_now(remedy.wanted, later)
        return bool(remedy.wanted) and not remedy.missing and _was(remedy.standing, later)

    def is_removed_by(self, later: Finding) -> bool:
        """Tell whether a later loss takes away no more than what this finding objects to."""
        objected = self.remedy.unwanted[-1:]
        if later.kind == "pinned" or not _was(objected, later):
            return False
        original = self.finding.before and wording(self.finding.before.text)
        if later.after and wording(later.after.text) == original:
            return True
        only_that = self.remedy.invented or (later.after and later.kind != "lost")
        return bool(only_that) and family_of(later) != "altered" and not objected[0].found

    def covers(self, later: Finding, step: Audited, *, moving: bool) -> bool:
        """Tell whether dismissing this finding dismissed a later one too."""
        remedy = self.remedy
        if later.group == "fault" or later.kind == "pinned":
            return self.explains_pin(later, step)
        if moving and later.kind != "authority" and later.group in ("loss", "accretion"):
            on_its_line = remedy.slot and remedy.slot == line_of(later, step.audit)
            return bool(on_its_line) or (later.kind != "lost" and _is_now(remedy.standing, later))
        if not self._is_like(later):
            return False
        if later.group == "omission":
            again = Sought(remedy.wanted[0].wordings)
            look_for([again], [plain(later.source)] if later.source else [])
            return again.found is not None
        lost_again = _was(remedy.wanted, later) and family_of(later) != "altered"
        return lost_again or (later.kind != "lost" and _is_now(remedy.standing, later))

    def is_reworded_by(self, later: Finding) -> bool:
        """Tell whether a later finding is this one again, in other words."""
        again = later.group != "loss" and _is_now(self.remedy.unwanted, later)
        return again and self._is_like(later)

    def explains_pin(self, later: Finding, step: Audited) -> bool:
        """Tell whether a pin matches nothing only because of this loss."""
        pin = step.unmatched_pin(later)
        return bool(pin) and any(holds(claim, pin) for claim in self.remedy.missing)

    def _is_like(self, later: Finding) -> bool:
        ours, theirs = (keys(" ".join(each.words)) for each in (self.finding, later))
        return family_of(later) == family_of(self.finding) and (not theirs or bool(ours & theirs))


@dataclass
class Tracker:
    """A being's findings that are open or dismissed, after some of its audits."""

    tracked: list[Tracked] = field(default_factory=list)
    dismissals: dict[str, Dismissed] = field(default_factory=dict)
    rounds: int = 0
    latest: datetime | None = None
    """When the last audited change happened."""

    def dismiss(self, dismissal: Dismissed) -> None:
        """Take in the keeper's word."""
        self.dismissals[dismissal.finding] = dismissal
        if dismissal.withdrawn:
            del self.dismissals[dismissal.finding]

    def take(self, step: Audited, token: Token, moving: Collection[str] = ()) -> list[Finding]:
        """Take in an audit. Return its findings that are dismissed, or that put another right.

        1. Close what was put right ahead of the consolidation.
        2. Follow the other findings' claims through it.
        3. Open each of its own findings that is not routine, settled or open already. A change to
           a line that is `moving` from night to night is routine.
        """
        if step.before:
            self._close(self._ahead_of(step), step.before)
        earlier = self._ahead_of(step)
        self._follow(earlier, step)
        by_id = {one.finding.id: one for one in self.tracked}
        settled, opened = list[Finding](), list[Tracked]()
        for finding in step.audit.findings:
            shown = named(finding, step, token)
            if shown.id in self.dismissals or any(self._settles(o, finding, step) for o in earlier):
                settled.append(finding)
            elif finding.minor or (moving and line_of(finding, step.audit) in moving):
                continue
            elif known := by_id.get(shown.id) or _known(shown, earlier, step):
                known.raised = self.rounds
            else:
                opened.append(by_id.setdefault(shown.id, self._open(shown, earlier, step)))
        _set_apart([one.remedy for one in opened], step.audit.after)
        self.tracked += opened
        self.rounds, self.latest = (
            self.rounds + bool(step.before),
            max(step.time, self.latest or step.time),
        )
        if step.session and step.after:
            self.see(step.after, step.session)
        return settled

    def see(self, memory: Snapshot, session: str = "") -> None:
        """Close the findings that a memory has put right."""
        self._close([one for one in self.tracked if one.session == session], memory)

    def findings(self) -> Iterator[OpenFinding]:
        """Yield the findings as they stood at the last look, dismissed ones too."""
        for one in self.tracked:
            finding, remedy, age = one.finding, one.remedy, self.rounds - one.born
            recent = self.latest is None or self.latest - finding.since < _NEW_FOR
            changes: dict[str, object] = {"age": max(age, 1), "new": age <= 1 and recent}
            now = remedy.standing[-1].found if remedy.standing else None
            if now and finding.after and wording(now.text) != wording(finding.after.text):
                changes["now"] = Quote.of("after", now)
            if dismissal := self.dismissals.get(finding.id):
                changes |= {"dismissed": dismissal.reason, "moving": dismissal.moving}
            elif finding.group == "loss" and len(remedy.wanted) > 1 and (gone := remedy.missing):
                first = min(gone, key=lambda claim: (*remedy.grave, claim.id).index(claim.id))
                changes["old_claims"] = tuple(claim.id for claim in gone)
                changes["before"] = Quote.of("before", first)
            yield finding.model_copy(update=changes)

    def _ahead_of(self, step: Audited) -> list[Tracked]:
        """Return the findings that an audit can bear on. Rounds may be scored out of order."""
        own = (
            o for o in self.tracked if o.session == step.session and o.finding.since <= step.time
        )
        if step.before:
            return list(own)
        return [one for one in own if one.remedy.wanted or one.finding.id in self.dismissals]

    def _close(self, own: Sequence[Tracked], memory: Snapshot) -> None:
        look_for(_sought(own), [claim for claim in memory.claims if claim.loaded])
        for one in own:
            for each in one.remedy.standing:
                each.wordings = [plain(each.found)] if each.found else each.wordings
            met = one.remedy.is_met(one.finding, memory)
            lapsed = met is None and self.rounds - one.raised > 1  # It spoke of its round alone.
            if (met or lapsed) and one.finding.id not in self.dismissals:
                self.tracked.remove(one)

    def _follow(self, earlier: Sequence[Tracked], step: Audited) -> None:
        for each in _sought(earlier):
            each.had = each.found if step.before else None
        for one in earlier if step.before else ():
            dismissal = self.dismissals.get(one.finding.id)
            moving = bool(dismissal and dismissal.moving)
            if one.remedy.follow(one.finding, step.audit, moving=moving) and not dismissal:
                self.tracked.remove(one)
        look_for(_sought(earlier), step.audit.after)

    def _settles(self, one: Tracked, later: Finding, step: Audited) -> bool:
        if one.is_put_right_by(later):
            return True
        if dismissal := self.dismissals.get(one.finding.id):
            return one.covers(later, step, moving=dismissal.moving)
        return one.is_removed_by(later)

    def _open(self, finding: OpenFinding, earlier: Sequence[Tracked], step: Audited) -> Tracked:
        remedy = Remedy.of(finding, step)
        for one in earlier:
            remedy.inherit(one.remedy)
        return Tracked(finding, remedy, step.session, born=self.rounds, raised=self.rounds)


def named(finding: Finding, step: Audited, token: Token) -> OpenFinding:
    """Give a finding its id, which is the same whichever round finds it.

    Stored dismissals name it, so what goes into it must not change.
    """
    if finding.group == "fault":
        lasting = {"pinned": step.unmatched_pin(finding), "unread": ""}
        about = [lasting.get(finding.kind, step.round)]
    else:
        changed = family_of(finding) == "altered" or finding.group == "dispute"
        quotes = (finding.before, finding.after) if changed else (subject_of(finding),)
        about = [wording(quote.text) for quote in quotes if quote] or [step.round]
    name = token("\n".join(["finding", step.being, step.session, family_of(finding), *about]))
    place = {"being": step.being, "round": step.round, "since": step.time}
    return OpenFinding.model_validate(dict(finding) | place | {"id": name[:_ID_LENGTH]})


def _known(later: Finding, earlier: Sequence[Tracked], step: Audited) -> Tracked | None:
    same = (one for one in earlier if one.is_reworded_by(later) or one.explains_pin(later, step))
    return next(same, None)


def _sought(tracked: Sequence[Tracked]) -> list[Sought]:
    return [each for one in tracked for each in (*one.remedy.wanted, *one.remedy.standing)]


def _was(sought: Sequence[Sought], later: Finding) -> bool:
    """Tell whether a finding is the loss of some of these claims, and of no other."""
    ids = {each.had.id for each in sought if each.had}
    return later.group == "loss" and bool(ids) and ids >= set(later.old_claims)


def _is_now(sought: Sequence[Sought], later: Finding) -> bool:
    """Tell whether a finding quotes one of these claims from the new memory."""
    ids = {each.found.id for each in sought if each.found}
    return later.after is not None and later.after.id in ids


def _set_apart(opened: Sequence[Remedy], claims: Sequence[Claim]) -> None:
    """Keep what a memory holds already from passing for a claim that came back, or that stayed."""
    set_apart([each for remedy in opened for each in remedy.wanted], claims)
    standing = [each for remedy in opened for each in remedy.standing]
    own = {wording(each.wordings[0].text) for each in standing}
    set_apart(standing, [claim for claim in claims if wording(claim.text) not in own])
