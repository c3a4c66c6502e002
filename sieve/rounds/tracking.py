"""Follow one being's findings from audit to audit, until each is put right. There is no I/O here.

A finding waits for some claims to come back, or for some to go. The rounds' own counterparts say
what those claims are reworded to, and only a memory that the being really had closes a finding.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from sieve.audit.following import (
    Sought,
    family_of,
    line_of,
    look_for,
    plain,
    set_apart,
    slot_of,
    subject_of,
)
from sieve.records.entries import Dismissed
from sieve.records.findings import Audit, Finding, NewClaim, OldClaim, Quote
from sieve.records.memory import Claim, Snapshot
from sieve.records.rounds import OpenFinding
from sieve.records.words import GONE, SURVIVED
from sieve.scoring.phrases import quoted
from sieve.text.sentences import split_sentences, wording
from sieve.text.terms import keys
from sieve.text.words import spaced

_ID_LENGTH = 8
_NEW_FOR = timedelta(days=1)
_TAKEN_UP = 0.5
"""A memory says a thing more briefly than its source did."""
_WHOLESALE = ("empty", "skeleton", "collapse")
_MARKS = ("placeholder", "reasoning", "refusal", "error", "escaped")
_EXACTLY = 2.0
"""No rewording has such a share of a claim's terms."""


@dataclass(frozen=True)
class Audited:
    """One audit of a being: of a consolidation, or of what was appended."""

    being: str
    round: str
    time: datetime
    audit: Audit
    before: Snapshot | None = None
    after: Snapshot | None = None
    """Both are None for an append."""
    pins: tuple[str, ...] = ()
    session: str = ""
    """The transcript, if a session was compacted. Each session is a memory of its own."""


@dataclass(eq=False)
class Tracked:
    """A finding, and what would put it right."""

    finding: OpenFinding
    wanted: list[Sought] = field(default_factory=list)
    grave: tuple[str, ...] = ()
    """The ids of the wanted claims that must come back. Of the others, half will do."""
    unwanted: list[Sought] = field(default_factory=list)
    """It stands for as long as all of these do."""
    instead: Sought | None = None
    """What a changed claim has become."""
    invented: bool = False
    """Nothing is lost when the last unwanted claim goes."""
    mark: str = ""
    """The words of a fault, or of a pin."""
    copies: int = 0
    slot: str = ""
    session: str = ""
    born: int = 0
    """How many rounds had been scored before it was found."""
    raised: int = 0
    """Likewise, when it was last found."""

    @property
    def standing(self) -> list[Sought]:
        """The claims that were in the memory when it was found."""
        return [*self.unwanted, *filter(None, [self.instead])]

    @property
    def missing(self) -> list[Claim]:
        """The wanted claims that the last look did not find."""
        return [each.wordings[0] for each in self.wanted if not each.found]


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

    def take(self, step: Audited, token: Callable[[str], str]) -> list[Finding]:
        """Take in an audit. Return its findings that are dismissed, or that put another right.

        1. Close what was put right ahead of the consolidation.
        2. Follow the other findings' claims through it.
        3. Open a finding for each of its own that is neither routine nor settled.
        """
        audit = step.audit
        if step.before:
            self.see(step.before, step.session)
        own = [each for each in self.tracked if each.session == step.session]
        had = {each: each.found for one in own for each in (*one.wanted, *one.standing)}
        outdated = [one for one in own if step.before and self._follow(one, audit)]
        look_for(list(had), audit.after)
        settled, opened = list[Finding](), list[Tracked]()
        for finding in audit.findings:
            shown = named(finding, step, token)
            name = shown.id
            if name in self.dismissals or any(self._settles(o, finding, step, had) for o in own):
                settled.append(finding)
            elif finding.minor or any(_tells_of_pin(one, finding, step) for one in own):
                continue
            elif known := next((one for one in own + opened if _repeats(one, finding, name)), None):
                known.raised = self.rounds
            else:
                opened.append(_track(shown, step, self.rounds))
                _inherit(opened[-1], own, had)
        _set_apart(opened, audit.after)
        self.rounds, self.latest = self.rounds + bool(step.before), step.time
        self.tracked = [one for one in self.tracked if one not in outdated] + opened
        if step.session and step.after:
            self.see(step.after, step.session)
        return settled

    def see(self, memory: Snapshot, session: str = "") -> None:
        """Close the findings that a memory has put right."""
        own = [one for one in self.tracked if one.session == session]
        loaded = [claim for claim in memory.claims if claim.loaded]
        look_for([each for one in own for each in (*one.wanted, *one.standing)], loaded)
        for one in own:
            for each in one.standing:
                each.wordings = [plain(each.found)] if each.found else each.wordings
            if one.finding.id not in self.dismissals and not self._stands(one, memory):
                self.tracked.remove(one)

    def findings(self) -> Iterator[OpenFinding]:
        """Yield the findings as they stood at the last look, dismissed ones too."""
        for one in self.tracked:
            finding, dismissal = one.finding, self.dismissals.get(one.finding.id)
            age = self.rounds - one.born
            recent = self.latest is None or self.latest - finding.since < _NEW_FOR
            changes: dict[str, object] = {"age": max(age, 1), "new": age <= 1 and recent}
            if dismissal:
                changes |= {"dismissed": dismissal.reason, "moving": dismissal.moving}
            elif finding.group == "loss" and len(one.wanted) > 1 and (missing := one.missing):
                first = next((claim for claim in missing if claim.id in one.grave), missing[0])
                changes["old_claims"] = tuple(claim.id for claim in missing)
                changes["before"] = Quote.of("before", first)
            yield finding.model_copy(update=changes)

    def _stands(self, one: Tracked, memory: Snapshot) -> bool:
        found = [each.found for each in one.unwanted]
        match one.finding.kind if one.finding.group == "fault" else "":
            case kind if kind in _MARKS:
                return any(one.mark in document.text for document in memory.documents)
            case "pinned" if any(_holds(c, one.mark) for c in memory.claims if c.loaded):
                return False
            case "multiplied":
                return _copies(one.mark, memory.claims) >= one.copies
            case "unloaded":
                return _copies(one.mark, [c for c in memory.claims if not c.loaded]) > 0
            case "reordered":
                first, second = (claim.step if claim else None for claim in found)
                return first is not None and second is not None and first < second
        if not (one.wanted or one.unwanted):  # It speaks of its round alone.
            return self.rounds - one.raised <= 1
        missing = one.missing
        grave = any(claim.id in one.grave for claim in missing)
        return grave or 2 * len(missing) > len(one.wanted) or bool(found and all(found))

    def _follow(self, one: Tracked, audit: Audit) -> bool:
        """Learn the rewordings that a round found. Tell whether the source outdated the finding."""
        dismissal = self.dismissals.get(one.finding.id)
        watched = {each.found.id: each for each in one.standing if each.found}
        outdated = False
        for old in (claim for claim in audit.before if claim.id in watched):
            each = watched[old.id]
            new = next((claim for claim in audit.after if claim.id == old.counterpart), None)
            whole = not (old.partial or old.signatures)
            reworded = new and old.fate in SURVIVED and (whole or each.keeps_words(new))
            if new and (reworded or (dismissal and dismissal.moving)):
                each.know_as(new)
            outdated |= old.fate == "superseded" and each is one.instead and not dismissal
        if one.finding.group == "omission":
            (said,) = one.wanted
            for new in (claim for claim in audit.after if claim.origin == "sourced"):
                if (quote := new.evidence_from("source")) and quote.text == said.wordings[0].text:
                    said.know_as(new)
        return outdated and one.finding.kind != "pinned"

    def _settles(
        self, one: Tracked, finding: Finding, step: Audited, had: dict[Sought, Claim | None]
    ) -> bool:
        """Tell whether a new finding is only an earlier one put right, or a dismissed one again."""
        if finding.group == "fault" or finding.kind == "pinned":
            return one.finding.id in self.dismissals and _tells_of_pin(one, finding, step)

        def was(sought: Sequence[Sought]) -> bool:
            ids = {claim.id for each in sought if step.before and (claim := had[each])}
            return finding.group == "loss" and bool(ids) and ids >= set(finding.old_claims)

        def now(sought: Sequence[Sought]) -> bool:
            ids = {each.found.id for each in sought if each.found}
            return finding.after is not None and finding.after.id in ids

        if finding.group == "accretion" and now(one.wanted):
            return True
        if one.wanted and not one.missing and was(one.standing):
            return True
        if (dismissal := self.dismissals.get(one.finding.id)) is None:
            objected = one.unwanted[-1:]
            only_that = one.invented or finding.after is not None
            return only_that and was(objected) and not objected[0].found
        if dismissal.moving and finding.kind != "authority" and finding.group != "dispute":
            return now(one.standing) or bool(one.slot and one.slot == line_of(finding, step.audit))
        if family_of(finding) != family_of(one.finding) or not _same_words(one.finding, finding):
            return False
        if finding.group == "omission":
            return _says_the_same(one.wanted[0], finding)
        return now(one.standing) or (was(one.wanted) and family_of(finding) != "altered")


def named(finding: Finding, step: Audited, token: Callable[[str], str]) -> OpenFinding:
    """Give a finding its id, which is the same whichever round finds it."""
    name = token(_identity(finding, step))[:_ID_LENGTH]
    return OpenFinding(
        **dict(finding), id=name, being=step.being, round=step.round, since=step.time
    )


def _same_words(earlier: Finding, later: Finding) -> bool:
    ours, theirs = (keys(" ".join(each.words)) for each in (earlier, later))
    return not theirs or bool(ours & theirs)


def _says_the_same(said: Sought, finding: Finding) -> bool:
    again = Sought(said.wordings)
    look_for([again], [plain(finding.source)] if finding.source else [])
    return again.found is not None


def _repeats(one: Tracked, finding: Finding, name: str) -> bool:
    """Tell whether a finding is one that is open already, perhaps in other words."""
    if one.finding.id == name:
        return True
    if family_of(one.finding) != family_of(finding) or not _same_words(one.finding, finding):
        return False
    ids = {each.found.id for each in one.unwanted if each.found}
    return finding.group != "loss" and finding.after is not None and finding.after.id in ids


def _tells_of_pin(one: Tracked, finding: Finding, step: Audited) -> bool:
    """Tell whether a pin matches nothing only because of a loss that is known."""
    pin = _pin_of(finding, step)
    return bool(pin) and one.finding.kind == "pinned" and any(_holds(c, pin) for c in one.missing)


def _identity(finding: Finding, step: Audited) -> str:
    if finding.group == "fault":
        lasting = {"pinned": finding.title, "unread": ""}
        about = [lasting.get(finding.kind, f"{step.round} {finding.title}")]
    else:
        changed = family_of(finding) == "altered" or finding.group == "dispute"
        quotes = (finding.before, finding.after) if changed else (subject_of(finding),)
        about = [wording(quote.text) for quote in quotes if quote] or [finding.title]
    return "\n".join(["finding", step.being, step.session, family_of(finding), *about])


def _track(finding: OpenFinding, step: Audited, rounds: int) -> Tracked:
    """Work out what would put a finding right."""
    audit, kind = step.audit, finding.kind
    one = Tracked(finding, session=step.session, born=rounds, raised=rounds)
    old: dict[str, OldClaim] = {claim.id: claim for claim in audit.before}
    new: dict[str, NewClaim] = {claim.id: claim for claim in audit.after}
    before = plain(old.get(finding.before.id, finding.before)) if finding.before else None
    after = plain(new.get(finding.after.id, finding.after)) if finding.after else None
    if subject := before if finding.group == "loss" else after:
        one.slot = slot_of(subject)
    if finding.group == "loss" or kind == "shed":
        claims = [old[key] for key in finding.old_claims if key in old]
        one.wanted = [Sought([plain(claim)]) for claim in claims]
        rules = (claim.id for claim in claims if claim.genre == "rule" and claim.fate in GONE)
        one.grave = tuple(dict.fromkeys([*([before.id] if before else []), *rules]))
        if after and claims and claims[0].fate != "lost":
            one.instead = Sought([after])
    elif finding.group == "omission" and finding.source:
        one.wanted = [Sought([plain(finding.source).replace(speaker=None)], least=_TAKEN_UP)]
    elif finding.group == "accretion" and after:
        one.unwanted = [Sought([after], words=finding.words[:1])]
        judged = new.get(after.id)
        one.invented = bool(judged and judged.origin == "accreted" and not judged.partial)
        if family_of(finding) == "altered" and before and _fate(before, old) in GONE:
            one.wanted = [Sought([before])]
    elif finding.group == "dispute":
        one.unwanted = [Sought([claim]) for claim in (before, after) if claim]
        one.invented = True
    else:
        _track_fault(one, after, step)
    return one


def _track_fault(one: Tracked, after: Claim | None, step: Audited) -> None:
    finding, audit = one.finding, step.audit
    if finding.kind in _WHOLESALE:
        one.wanted = [Sought([plain(c)]) for c in audit.before if c.counted and c.fate in GONE]
    elif finding.kind == "reordered":
        one.unwanted = [Sought([plain(c)]) for c in audit.after if c.id in finding.new_claims]
    elif after and finding.kind in ("garbled", "language", "truncated"):
        one.unwanted = [Sought([after], least=_EXACTLY)]
    else:
        one.mark = _pin_of(finding, step) or next(iter(finding.words), after.text if after else "")
        one.copies = _copies(one.mark, audit.after) if finding.kind == "multiplied" else 0


def _fate(claim: Claim, old: dict[str, OldClaim]) -> str:
    return old[claim.id].fate if claim.id in old else "kept"


def _inherit(one: Tracked, earlier: Sequence[Tracked], had: dict[Sought, Claim | None]) -> None:
    """Let a claim that changed twice be put right by its first wording."""
    for other in (each for each in earlier if each.instead and each.wanted):
        changed = had.get(other.instead) if other.instead else None
        for each in one.wanted:
            if changed and changed.id == each.wordings[0].id:
                each.wordings += other.wanted[0].wordings


def _set_apart(opened: Sequence[Tracked], claims: Sequence[Claim]) -> None:
    """Keep what a memory holds already from passing for a claim that came back, or that stayed."""
    set_apart([each for one in opened for each in one.wanted], claims)
    standing = [each for one in opened for each in one.standing]
    own = {wording(each.wordings[0].text) for each in standing}
    set_apart(standing, [claim for claim in claims if wording(claim.text) not in own])


def _pin_of(finding: Finding, step: Audited) -> str:
    """Return the pin of which a finding says that it matches nothing."""
    if (finding.group, finding.kind) != ("fault", "pinned"):
        return ""
    sentences = (sentence for pin in step.pins for sentence in split_sentences(pin))
    return next((each for each in sentences if quoted(each) in finding.title), "")


def _holds(claim: Claim, pin: str) -> bool:
    return spaced(pin) in spaced(f"{claim.context} {claim.text}")


def _copies(text: str, claims: Sequence[Claim]) -> int:
    return Counter(wording(claim.text) for claim in claims)[wording(text)]
