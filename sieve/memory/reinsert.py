"""Put sentences of an old Markdown text back into a later one, and change nothing else.

Both texts are read as trees of blocks: headings, paragraphs, list items, tables and code. A block
goes back after the last neighbour that survived, with whatever stood above it and is gone too.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sieve.memory.markdown import block_spans, text_pieces
from sieve.memory.prose import Piece, plain
from sieve.memory.redact import MARK, redact
from sieve.system.decoding import normalize
from sieve.text.sentences import wording
from sieve.text.terms import keys

Words = tuple[int | None, str]
"""A claim of the old text, by its line and its words."""

_LINE = re.compile(r"([^\r\n]*)(\r\n|\r|\n)|([^\r\n]+)")
_TOKEN = re.compile(r"[^\W_]+|[^\s*_]")
_STOP = re.compile(r"[.!?。][\"'”’)]*$")
_BY_LINE = ("row", "code", "field")
_BOM = "\ufeff"


@dataclass(eq=False)
class _Block:
    """Some lines, counted from 0, with what they say and what stands under them."""

    start: int
    end: int
    prefix: str = ""
    """An item's indent and marker."""
    level: int = 0
    """Of a heading."""
    pieces: list[Piece] = field(default_factory=list)
    parent: "_Block | None" = None
    children: list["_Block"] = field(default_factory=list)

    @property
    def indent(self) -> str:
        return self.prefix[: -len(self.prefix.lstrip())] if self.prefix else ""

    @property
    def last(self) -> int:
        """Where all that stands under it ends."""
        return self.children[-1].last if self.children else self.end

    @property
    def body_end(self) -> int:
        """Where it ends but for its subsections."""
        return max((each.last for each in self.children if not each.level), default=self.end)

    def walk(self) -> Iterator["_Block"]:
        for child in self.children:
            yield child
            yield from child.walk()


class _Insertion(NamedTuple):
    """The lines of one block that goes back."""

    lines: list[str]
    is_item: bool


def put_back(
    old: str,
    text: str,
    wanted: Collection[Words],
    successors: Mapping[Words, str],
    replaced: Collection[Words],
) -> tuple[str, set[Words]]:
    """Return `text` with the `wanted` claims of `old`, and those of them that were put in.

    `successors` are the later words of claims that changed. For a claim in `replaced` they give
    way to it. `old` is a stored document; `text` is as its file has it, line ends and all.
    """
    merge = _Merge(old, text.removeprefix(_BOM), wanted, successors)
    merge.replace(replaced)
    merge.place(merge.old, merge.new)
    return _BOM * text.startswith(_BOM) + merge.result(), merge.done


class _Merge:
    """Two trees, what is known to be the same in both, and the edits so far."""

    def __init__(
        self, old: str, text: str, wanted: Collection[Words], successors: Mapping[Words, str]
    ) -> None:
        found = _LINE.findall(text)
        self._old_lines, self._ends = old.split("\n"), [end for _, end, _ in found]
        self._lines: list[str | None] = [line or last for line, _, last in found]
        self.old, self.new = _tree(old), _tree(redact(normalize(text))[0])
        self.done: set[Words] = set()
        self._inserted: dict[int, list[tuple[int, list[_Insertion]]]] = defaultdict(list)
        self._now: dict[Piece, tuple[_Block, Piece]] = {}
        self._wanted: set[Piece] = set()
        self._match(wanted, successors)

    def replace(self, replaced: Collection[Words]) -> None:
        """Write claims over what they have become."""
        for block in self.old.walk():
            for piece in block.pieces:
                if piece in self._wanted and piece in self._now and piece[:2] in replaced:
                    self._overwrite(block, piece)

    def place(self, old: _Block, new: _Block) -> None:
        """Put back what is wanted under an old block, given its twin."""
        self._mend(old, new)
        body = [each for each in new.children if not each.level]
        sections = [each for each in new.children if each.level]
        cursor, neighbour = (body[0].start, body[0]) if body else (self._gap_after(new), None)
        body_end = section_cursor = max(new.body_end, cursor)
        for child in old.children:
            if twin := self._twin(child, new):
                self.place(child, twin)
                if twin.parent is new and twin.level:
                    section_cursor = twin.last
                elif twin.parent is new:
                    cursor, neighbour = twin.last, twin
            elif child.level:
                level = sections[0].level if sections else max(child.level, new.level + 1)
                self._insert(section_cursor, 7 - level, self._written(child, level - child.level))
            else:
                prefix = _prefix_among(child, neighbour, new)
                # A lead-in would take the items that follow it for its own.
                leads = not child.prefix and child.pieces[-1].text.endswith((":", "："))
                at, order = (body_end, 0) if leads else (cursor, -1 - len(prefix))
                self._insert(at, order, self._written(child, 0, prefix))

    def result(self) -> str:
        """Return the later text with the edits, in its own line ends."""
        usual = Counter(filter(None, self._ends)).most_common(1)
        eol = usual[0][0] if usual else "\n"
        items = {n for each in self.new.walk() if each.prefix for n in range(each.start, each.end)}
        out: list[str] = []
        for number, (line, end) in enumerate(
            zip([*self._lines, None], [*self._ends, ""], strict=True)
        ):
            groups = sorted(self._inserted.get(number, ()), key=lambda group: group[0])
            after_item = number - 1 in items
            for each in (each for _, group in groups for each in group):
                if out and not out[-1].endswith(("\n", "\r")):
                    out[-1] += eol
                if out and out[-1].strip() and not (each.is_item and after_item):
                    out.append(eol)
                out += [one + eol for one in each.lines]
                after_item = each.is_item
            if groups and line and line.strip() and not (after_item and number in items):
                out.append(eol)
            if line is not None:
                out.append(line.replace("\n", end or eol) + end)
        return "".join(out)

    def _match(self, wanted: Collection[Words], successors: Mapping[Words, str]) -> None:
        """Find where each old piece is now. A wanted one that is in its place is wanted no more."""
        places = defaultdict(list)
        for block in self.new.walk():
            for piece in block.pieces:
                places[wording(piece.text)].append((block, piece))
        pieces = [piece for block in self.old.walk() for piece in block.pieces]
        copies = Counter(wording(piece.text) for piece in pieces)
        for piece in pieces:
            own, later = wording(piece.text), wording(successors.get(piece[:2], ""))
            same = [each for each in places[own] if each[1].above == piece.above]
            changed = places[later] if later and later != own else []
            found = same or sorted(changed, key=lambda each: each[1].above != piece.above)
            if piece[:2] in wanted and not same:
                self._wanted |= {piece} if MARK not in piece.text else set()
            elif not found and copies[own] == len(places[own]) == 1:
                found = places[own]
            if found:
                self._now[piece] = found[0]

    def _gap_after(self, block: _Block) -> int:
        """Return the line after a block, or the middle of the gap that a deletion left there."""
        following = self._lines[block.end : block.end + 2]
        return block.end + (block.level > 0 and following in ([""], ["", ""]))

    def _twin(self, block: _Block, under: _Block) -> _Block | None:
        """Find what a block has become. If it moved away, what it lost goes back without it."""
        found = [self._now[piece][0] for piece in block.pieces if piece in self._now]
        if block.level:
            return next((each for each in found if each.level), None) or self._renamed(block)
        found = [each for each in found if not each.level]
        is_whole = self._wanted.isdisjoint(block.pieces)
        return next(
            (e for e in found if e.parent is under), found[0] if found and is_whole else None
        )

    def _renamed(self, heading: _Block) -> _Block | None:
        """Find the new heading that has a good part of an old one's content, or a like title."""
        named = {wording(each.pieces[0].text) for each in self.old.walk() if each.level}
        votes = Counter(
            parent
            for child in heading.children
            if (twin := next((self._now[p][0] for p in child.pieces if p in self._now), None))
            and (parent := twin.parent)
            and (_is_new(parent, named) if parent.level else twin.level)
        )
        for best, count in votes.most_common(1):
            if 3 * count >= len(heading.children):
                return best
        if self.old.children != [heading] or len(self.new.children) != 1:
            return None
        (title,) = self.new.children
        is_alike = keys(title.pieces[0].text) & keys(heading.pieces[0].text)
        return title if title.level and is_alike and _is_new(title, named) else None

    def _overwrite(self, block: _Block, piece: Piece) -> None:
        home, later = self._now[piece]
        if piece.form in _BY_LINE and later.form == piece.form:
            self._lines[later.line - 1] = self._as_written(piece)
        elif not self._edit(home, later, piece.text, lambda _: self._words(block, piece)):
            if len(home.pieces) > 1 or home.level or later.form in _BY_LINE:
                return
            lines = [home.prefix + self._words(block, piece)]
            self._lines[home.start : home.end] = lines + [None] * (home.end - home.start - 1)
        self._now[piece] = home, later._replace(text=piece.text)
        self._finish([piece])

    def _mend(self, old: _Block, new: _Block) -> None:
        """Put back sentences, rows or lines of a block whose rest survived."""
        for at, piece in enumerate(old.pieces):
            if piece in self._wanted and not self._join(old, at, new):
                alone = self._part(old, [piece], new.prefix)
                self._insert(new.last if new.prefix else new.end, -1 - len(new.prefix), alone)

    def _join(self, old: _Block, at: int, new: _Block) -> bool:
        """Put a piece after the one that it followed, or else before the one that followed it."""
        piece = old.pieces[at]
        for others, is_after in ((old.pieces[:at][::-1], True), (old.pieces[at + 1 :], False)):
            there = (self._now[each] for each in others if each in self._now)
            mate = next((found for block, found in there if block is new), None)
            if mate and mate.form == piece.form and self._attach(old, piece, new, mate, is_after):
                self._now[piece] = new, piece._replace(line=mate.line)
                self._finish([piece])
                return True
        return False

    def _attach(self, old: _Block, piece: Piece, new: _Block, mate: Piece, is_after: bool) -> bool:
        if piece.form in _BY_LINE:
            if (line := self._lines[mate.line - 1]) is None:
                return False
            *earlier, last = line.split("\n")
            own = self._as_written(piece)
            lines = [*earlier, last, own] if is_after else [own, *earlier, last]
            self._lines[mate.line - 1] = "\n".join(lines)
            return True
        own_line = self._is_alone(old, piece) and not new.prefix
        if new.level or not (own_line or _STOP.search((mate if is_after else piece).text)):
            return False
        gap, words = "\n" if own_line else " ", self._words(old, piece)
        return self._edit(
            new, mate, piece.text, lambda was: gap.join((was, words) if is_after else (words, was))
        )

    def _edit(self, block: _Block, piece: Piece, added: str, change: Callable[[str], str]) -> bool:
        """Add words at a sentence or in its place, through line breaks and emphasis."""
        text = "\n".join(each for each in self._lines[block.start : block.end] if each is not None)
        words = r"[\s*_>]*".join(map(re.escape, _TOKEN.findall(piece.text)))
        found = re.compile(rf"(?<!\w)[*_]*{words}[*_]*(?!\w)").search(text, len(block.prefix))
        if found is None:
            return False
        edited = text[: found.start()] + change(found[0]) + text[found.end() :]
        had, has = ({each.text for each in text_pieces(one)} for one in (text, edited))
        if had - has - {piece.text} or added not in has:
            return False  # It would run on into another sentence.
        # The last line keeps its place, and so its own line end or lack of one.
        self._lines[block.start : block.end] = [*[None] * (block.end - block.start - 1), edited]
        return True

    def _written(self, block: _Block, shift: int, prefix: str | None = None) -> list[_Insertion]:
        """Write what is wanted of a block that has no twin, and of all under it."""
        prefix = block.prefix if prefix is None else prefix
        under = []
        for child in block.children:
            if child.level and (twin := self._twin(child, self.new)):
                self.place(child, twin)
            else:
                inner = " " * len(prefix) + child.prefix.lstrip() if child.prefix else ""
                under += self._written(child, shift, inner)
        title = block.pieces[0 if block.prefix or block.level else -1]
        chosen = [
            each for each in block.pieces if each in self._wanted or (under and each is title)
        ]
        if not chosen or title.form == "field":
            return []
        if not block.level:
            return self._part(block, chosen, prefix) + under
        self._finish([title])
        raw = self._old_lines[block.start].lstrip()
        heading = f"{'#' * min(block.level + shift, 6)} {raw.lstrip('#').lstrip()}"
        rest = [each for each in chosen if each is not title]
        return [
            _Insertion([heading], False),
            *(self._part(block, rest, "") if rest else []),
            *under,
        ]

    def _part(self, block: _Block, chosen: Sequence[Piece], prefix: str) -> list[_Insertion]:
        """Write some pieces of a block: in its own lines, if the others can be left out whole."""
        self._finish(chosen)
        others = [piece for piece in block.pieces if piece not in chosen]
        left_out = {piece.line - 1 for piece in others}
        lines = [self._old_lines[n] for n in range(block.start, block.end) if n not in left_out]
        is_clean = all(self._is_alone(block, each) for each in others) and not block.level
        if not is_clean or MARK in "".join(lines) or (block.prefix and block.start in left_out):
            lines = [block.prefix + " ".join(piece.text for piece in chosen)]
        first, *rest = lines
        hanging = [" " * len(prefix) + line.removeprefix(" " * len(block.prefix)) for line in rest]
        return [_Insertion([prefix + first[len(block.prefix) :], *hanging], bool(prefix))]

    def _words(self, block: _Block, piece: Piece) -> str:
        """Return a sentence with its own emphasis and links, if it had a line to itself."""
        if block.level or not self._is_alone(block, piece):
            return piece.text
        line = self._as_written(piece)
        return line[len(block.prefix) if piece.line - 1 == block.start else 0 :].strip()

    def _as_written(self, piece: Piece) -> str:
        return self._old_lines[piece.line - 1]

    def _is_alone(self, block: _Block, piece: Piece) -> bool:
        line = self._as_written(piece)[len(block.prefix) if piece.line - 1 == block.start else 0 :]
        return piece.form in _BY_LINE or plain(line).split() == piece.text.split()

    def _insert(self, at: int, order: int, blocks: list[_Insertion]) -> None:
        """Insert ahead of a line. Of several there, the innermost has the lowest `order`."""
        if blocks:
            self._inserted[at].append((order, blocks))

    def _finish(self, pieces: Sequence[Piece]) -> None:
        self.done |= {piece[:2] for piece in pieces if piece in self._wanted}
        self._wanted.difference_update(pieces)


def _tree(text: str) -> _Block:
    """Read a text as blocks under a root, which ends where the first of them may go."""
    lines, pieces = text.split("\n"), defaultdict(list)
    for piece in text_pieces(text):
        pieces[piece.line - 1].append(piece)
    root = _Block(0, 0)
    above = [root]
    for start, end, marker in block_spans(text):
        if not (own := [piece for number in range(start, end) for piece in pieces[number]]):
            continue
        prefix = re.match(rf".*?{re.escape(marker)}\s*", lines[start]) if marker else None
        block = _Block(start, end, prefix[0] if prefix else "", pieces=own)
        if own[0].form == "heading" and not marker:
            words = lines[start].lstrip()
            underlined = 1 if "=" in "".join(lines[start + 1 : start + 2])[:1] else 2
            block.level = len(words) - len(words.lstrip("#")) or underlined
        while len(above) > 1 and not _stands_under(block, above[-1]):
            above.pop()
        block.parent = above[-1]
        block.parent.children.append(block)
        above.append(block)
    return root


def _is_new(heading: _Block, known: Collection[str]) -> bool:
    return wording(heading.pieces[0].text) not in known


def _stands_under(block: _Block, other: _Block) -> bool:
    inner, outer = block.pieces[0].above, other.pieces[0].above
    return len(inner) > len(outer) and inner[: len(outer)] == outer


def _prefix_among(block: _Block, neighbour: _Block | None, parent: _Block) -> str:
    """Give an item the indent of its new neighbours, and their bullet."""
    if not block.prefix:
        return ""
    own = block.prefix.lstrip()
    if not (neighbour and neighbour.prefix):
        return " " * len(parent.prefix) + own
    is_numbered = any(each.lstrip()[0].isdigit() for each in (own, neighbour.prefix))
    return neighbour.indent + own if is_numbered else neighbour.prefix
