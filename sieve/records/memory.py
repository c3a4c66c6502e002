"""A memory at one moment, and the step from one moment to the next."""

from operator import not_
from typing import Literal

from pydantic import AwareDatetime, Field

from sieve.records.base import Record, is_none

Form = Literal["prose", "heading", "row", "field", "code"]
BACKUP = "a backup"
"""Why a copy that lies beside a memory is not read."""


class Passage(Record):
    """Words with enough context to stand alone, and nothing that says where they are from."""

    text: str
    context: str = ""
    """The headings or keys above the text, outermost first, joined by ` > `."""
    speaker: str | None = None
    """Who said it, in a conversation: a name, `user`, `assistant` or `tool`."""


class Claim(Passage):
    """One assertion and its place."""

    id: str
    """Unique within a snapshot."""
    path: str = ""
    line: int | None = None
    """Counts from 1 in text files, and is None elsewhere."""
    key: str | None = None
    """The place in JSON or in a database."""
    form: Form = "prose"
    loaded: bool = True
    """False where the system still stores the claim but no longer gives it to the being."""
    date: AwareDatetime | None = None
    """When a source entry was written, if it says."""
    handover: bool = False
    """In a field that the system keeps for its next cycle: instructions and open questions."""
    step: int | None = Field(default=None, exclude_if=is_none)
    """The position of its item in a numbered list."""

    def passage(self) -> Passage:
        """Return the claim as a judge may see it."""
        return Passage(text=self.text, context=self.context, speaker=self.speaker)


class Document(Record):
    """The redacted text of one file or table of a memory."""

    path: str
    text: str


class DeclaredLoss(Record):
    """Something that a memory says it has dropped."""

    text: str
    why: str = ""


class Unread(Record):
    """A file or folder that was passed over, or a file of which a part was."""

    path: str
    why: str


class Coverage(Record):
    """What was read of one memory or source, and what was not."""

    read: tuple[str, ...] = ()
    unread: tuple[Unread, ...] = ()


class Snapshot(Record):
    """A memory, or a source, at one moment. Secrets are already redacted."""

    format: str
    claims: tuple[Claim, ...] = ()
    documents: tuple[Document, ...] = ()
    structure: tuple[str, ...] = ()
    """Headings, strand titles or keys."""
    declared_losses: tuple[DeclaredLoss, ...] = ()
    instructed: bool | None = None
    """Whether the instructions for the next cycle are filled in; None without such a field."""
    truncated: bool = False
    """The system itself reports that its output was cut off."""
    gaps: bool = False
    """Parts are known to be missing, such as tool results cut out of a transcript."""
    redactions: int = 0
    unread: tuple[Unread, ...] = Field(default=(), exclude_if=not_)
    opaque: bool = Field(default=False, exclude_if=not_)
    """The being remembers more than can be read; the claims, if any, are the part that can."""

    @property
    def coverage(self) -> Coverage:
        """The files that were read, and what was passed over."""
        return Coverage(read=tuple(each.path for each in self.documents), unread=self.unread)

    @property
    def size(self) -> int:
        """The number of characters in the memory."""
        return sum(len(document.text) for document in self.documents)

    def same_claims(self, other: "Snapshot") -> bool:
        """Tell whether two snapshots give the being the same claims."""
        ours, theirs = ([(c.text, c.context, c.loaded) for c in s.claims] for s in (self, other))
        return ours == theirs

    def in_first_format(self) -> "Snapshot":
        """Return the snapshot without the fields that the first release would refuse."""
        claims = (
            claim if claim.step is None else claim.replace(step=None) for claim in self.claims
        )
        return self.replace(claims=tuple(claims), unread=(), opaque=False)


class Consolidation(Record):
    """What an audit looks at. The old memory and the source together are the *record*."""

    before: Snapshot
    after: Snapshot
    source: Snapshot | None = None
    present: tuple[str, ...] = ()
    """Who was there when the memory was consolidated."""
    date: AwareDatetime | None = None
    """When it happened; source entries dated later are ignored."""
    moving: tuple[str, ...] = ()
    """The slots that the memory's history shows to change from step to step."""

    @property
    def judged(self) -> "Consolidation":
        """The texts whose claims get fates and origins: none, where the new memory is opaque."""
        nothing = Snapshot(format=self.after.format)
        return Consolidation(before=nothing, after=nothing) if self.after.opaque else self

    @property
    def coverage(self) -> dict[str, Coverage]:
        """What was read on each side that there is."""
        sides = {"before": self.before, "after": self.after, "source": self.source}
        return {side: snapshot.coverage for side, snapshot in sides.items() if snapshot}


class Version(Record):
    """One state in a memory's history."""

    number: int
    """Counts from 1."""
    snapshot: Snapshot
    label: str = ""
    """What the system calls it: a commit, a cycle, a file name."""
    date: AwareDatetime | None = None
    source: Snapshot | None = None
    """What the step into this version was given, where the history keeps that."""
    before: Snapshot | None = None
    """What that step started from, where it is not the previous version: a grown context."""
