"""Collect claims into a snapshot. Every reader writes to a `Draft`, which redacts it all."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from sieve.memory.dates import date_of_heading
from sieve.memory.markdown import text_pieces, verbatim
from sieve.memory.prose import Piece
from sieve.memory.redact import redact
from sieve.records.memory import Claim, DeclaredLoss, Document, Form, Snapshot, Unread
from sieve.system import limits
from sieve.system.decoding import normalize

_CONTEXT_CHARACTERS = 160
_CUT_OUT = re.compile(
    r"\[(?:[\w ]{0,20} )?(?:removed|omitted|truncated|elided|cleared)(?: [\w ]{0,30})?\]",
    re.IGNORECASE,
)
_EMBEDDED = re.compile(
    r"""\bdata:\w+/[\w.+-]+[;,][^\s)"'`]{64,}(?:\n[A-Za-z0-9+/=]{60,}+)*+(?:\n[\w+/]++=*(?=[)"']))?
      | (?<![A-Za-z0-9+/])(?=[A-Za-z]*+[0-9+/])[A-Za-z0-9+/]{1000,}+=*
      | (?<!\S)(?:(?![0-9a-f]++\n)[A-Za-z0-9+/]{60,}+\n){8,}+(?:[A-Za-z0-9+/]++=*$)?""",
    re.VERBOSE | re.MULTILINE,
)
"""An image or another file, encoded as text."""

_ROLES = {
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "ai": "assistant",
    "agent": "assistant",
    "tool": "tool",
    "tool result": "tool",
    "tool output": "tool",
    "function": "tool",
    "system": "system",
    "developer": "system",
}
_NAME = re.compile(r"(?:(?:Dr|Mr|Ms|Mrs) )?[^\W\d_]+(?:[ '’-][^\W\d_]+)?")
_NOT_A_NAME = re.compile(
    r"""\w{3,}(?:tion|sion|ment|ness|ity|ing|ance|ence|ated|ure)s?
      | (?:note|todo|task|goal|plan|status|state|context|source|date|day|time|update|result|reason
        |rule|fact|idea|issue|bug|fix|error|problem|blocker|risk|next|then|now|done|open|summary
        |lesson|takeaway|example|answer|step|title|topic|subject|name|type|tag|link|file|path
        |output|input|reminder|important|deadline|due|owner|budget|cost|price|total|why|what|how
        |who|when|where|also|from|to|re|outcome|impact|cause|change|test|key|log|tip|caveat|scope
        |email|phone|address|version|model|project|target|current|before|after|today|tomorrow
        |yesterday|tonight|later|first|second|last|final|new|old|yes|no|detail|progress|weather
        |(?:mon|tues|wednes|thurs|fri|satur|sun)day|purpose|pattern|insight|queue|work|review)s?""",
    re.VERBOSE | re.IGNORECASE,
)


class Place(NamedTuple):
    """Where in a memory a text stands, and what its claims inherit."""

    above: tuple[str, ...] = ()
    key: str | None = None
    """None for the file's own text, whose claims have line numbers instead."""
    speaker: str | None = None
    date: datetime | None = None
    loaded: bool = True
    handover: bool = False
    is_section: bool = False
    """Inside one section of the memory's structure, which headings in the text do not add to."""

    def under(self, title: str) -> "Place":
        """Return the place one heading further in."""
        return self._replace(above=(*self.above, title)) if title else self


class Draft:
    """Collects the claims of one file. The text of its document is what was written to it."""

    def __init__(self, path: str, *, is_source: bool = False) -> None:
        self.path = normalize(path)
        self.is_source = is_source
        self.gaps = False
        self.redactions = 0
        self._claims: list[Claim] = []
        self._parts: list[str] = []
        self._appendix: list[str] = []
        self._structure: list[str] = []
        self._losses: list[DeclaredLoss] = []
        self._unread: dict[Unread, None] = {}

    def clean(self, text: str, under: Sequence[str] = ()) -> str:
        """Return text that may be stored, given the titles that it stands under."""
        text, count = redact(normalize(text), under)
        self.redactions += count
        return text

    def text(self, text: str, place: Place) -> None:
        """Add Markdown or plain text, split into claims."""
        text = self.clean(text, place.above)
        self._parts.append(text)
        text = self._without_data(text)
        for piece in text_pieces(self.without_cuts(text) if self.is_source else text):
            self._add(piece, self._attributed(piece, place) if self.is_source else place)

    def code(self, text: str, place: Place) -> None:
        """Add a program's input or output, a claim a line."""
        text = self.clean(text)
        self._parts.append(text)
        for piece in verbatim(self._without_data(text), 1, "code"):
            self._add(piece, place)

    def without_cuts(self, text: str) -> str:
        """Note a gap for marks such as `[output truncated]`, and drop those alone on a line."""
        if not _CUT_OUT.search(text):
            return text
        self.gaps = True
        lines = text.split("\n")
        return "\n".join("" if _CUT_OUT.fullmatch(line.strip()) else line for line in lines)

    def claim(self, text: str, place: Place, form: Form = "field") -> str:
        """Add one claim, unsplit, and return its text as stored."""
        text = " ".join(self.clean(text, place.above).split())
        if text:
            self._parts.append(text)
            self._add(Piece(1, self._without_data(text), form), place)
        return text

    def detail(self, text: str, place: Place) -> None:
        """Add a claim that the first release did not read, at the end of the document.

        What that release stored is then how the document begins, and does not look rewritten.
        """
        if self.claim(text, place):
            self._appendix.append(self._parts.pop())

    def bookkeeping(self, text: str) -> None:
        """Add text that is in the document, but claims nothing."""
        self._parts.append(self.clean(text))

    def section(self, name: str) -> None:
        """Note a key or a table as part of the structure."""
        self._structure.append(_context((name,)))

    def declare_loss(self, text: str, why: str = "") -> None:
        """Note what the memory says it has dropped."""
        self._losses.append(DeclaredLoss(text=self.clean(text), why=self.clean(why)))

    def pass_over(self, what: str) -> None:
        """Note a part of the file that is not read."""
        self._unread[unread(self.path, f"in part: {what}")] = None

    def snapshot(self, format_name: str) -> Snapshot:
        """Return all that was added."""
        return Snapshot(
            format=format_name,
            claims=tuple(self._claims),
            documents=(Document(path=self.path, text="\n".join(self._parts + self._appendix)),),
            structure=tuple(self._structure),
            declared_losses=tuple(self._losses),
            gaps=self.gaps,
            redactions=self.redactions,
            unread=tuple(self._unread),
        )

    def _without_data(self, text: str) -> str:
        text, count = _EMBEDDED.subn(lambda found: "…" + "\n" * found[0].count("\n"), text)
        if count:
            self.pass_over("embedded images or data")
        return text

    def _attributed(self, piece: Piece, place: Place) -> Place:
        dates = filter(None, map(date_of_heading, reversed(piece.above)))
        speaker = place.speaker or (_speaker_named(piece.label) if piece.label else None)
        return place._replace(speaker=speaker, date=place.date or next(dates, None))

    def _add(self, piece: Piece, place: Place) -> None:
        if len(self._claims) >= limits.CLAIMS:
            raise limits.exceeded(self.path, f"{limits.CLAIMS:,} claims")
        if piece.form == "heading" and not place.is_section:
            self._structure.append(piece.text)
        self._claims.append(
            Claim(
                id=_claim_id(len(self._claims), self.is_source),
                text=piece.text,
                context=_context(place.above + piece.above),
                speaker=place.speaker and _name(place.speaker),
                path=self.path,
                line=piece.line if place.key is None else None,
                key=place.key and _name(place.key),
                form=piece.form,
                loaded=place.loaded,
                date=place.date if self.is_source else None,
                handover=place.handover,
                step=piece.step,
            )
        )


def merge(snapshots: Sequence[Snapshot], *, is_source: bool = False) -> Snapshot:
    """Join the snapshots of several files into one, with claim ids that are unique in it."""
    formats = {snapshot.format for snapshot in snapshots}
    instructed = [each.instructed for each in snapshots if each.instructed is not None]
    if sum(len(snapshot.claims) for snapshot in snapshots) > limits.CLAIMS:
        raise limits.exceeded("The memory", f"{limits.CLAIMS:,} claims")
    return Snapshot(
        format=formats.pop() if len(formats) == 1 else "files",
        claims=_renumbered((claim for each in snapshots for claim in each.claims), is_source),
        documents=tuple(document for each in snapshots for document in each.documents),
        structure=tuple(name for each in snapshots for name in each.structure),
        declared_losses=tuple(loss for each in snapshots for loss in each.declared_losses),
        instructed=any(instructed) if instructed else None,
        truncated=any(snapshot.truncated for snapshot in snapshots),
        gaps=any(snapshot.gaps for snapshot in snapshots),
        redactions=sum(snapshot.redactions for snapshot in snapshots),
        unread=tuple(part for each in snapshots for part in each.unread),
    )


def unread(path: str, why: str) -> Unread:
    """Say what was not read, in words that may be stored."""
    return Unread(path=_name(path), why=_name(why))


def role(name: str) -> str:
    """Return Sieve's word for a system's name of a role; any other name stays as it is."""
    return _ROLES.get(name.lower(), name)


def _renumbered(claims: Iterable[Claim], is_source: bool) -> tuple[Claim, ...]:
    named = ((claim, _claim_id(index, is_source)) for index, claim in enumerate(claims))
    return tuple(claim if claim.id == name else claim.replace(id=name) for claim, name in named)


def _claim_id(index: int, is_source: bool) -> str:
    return f"{'s' if is_source else 'c'}{index + 1}"


def _name(text: str) -> str:
    """Clean a key or a speaker, which come from the file too and may hold anything."""
    return " ".join(redact(normalize(text))[0].split())


@lru_cache(maxsize=4096)
def _context(above: tuple[str, ...]) -> str:
    titles = (_name(title).rstrip(":") for title in above)
    return " > ".join(
        title if len(title) <= _CONTEXT_CHARACTERS else title[:_CONTEXT_CHARACTERS] + "…"
        for title in titles
    )


def _speaker_named(label: str) -> str | None:
    """Return the speaker that a label plausibly names."""
    if label.lower() in _ROLES:
        return role(label)
    words = label.split()
    if not _NAME.fullmatch(label) or any(map(_NOT_A_NAME.fullmatch, words)):
        return None
    return label if all(word[0].isupper() and not word.isupper() for word in words) else None
