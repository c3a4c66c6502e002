"""What an agent loads of its files: those that `CLAUDE.md` brings in, and each system's caps.

A system is told by where its folder lies, or by the files that it always keeps there.
"""

import os
import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import accumulate
from pathlib import Path

from sieve.memory.markdown import FRONT_MATTER
from sieve.memory.names import holds_credentials
from sieve.memory.prose import live, plain
from sieve.records.errors import InputError
from sieve.records.memory import Claim, Snapshot
from sieve.system.decoding import read_file
from sieve.text.sentences import CODE_SPAN

INSTRUCTIONS = "CLAUDE.md"

_IMPORT = re.compile(
    rf"(?s:^[ \t]*(```|~~~).*?^[ \t]*\1)|{CODE_SPAN}|(?<!\S)@((?:\\ |[^\s#,{{}}])+)", re.MULTILINE
)
_HOPS = 4

_AUTO_MEMORY_LINES = 200
_AUTO_MEMORY_BYTES = 25_000
_BLOCK_COMMENT = re.compile(r"^[ \t]*<!--(?s:(?!<!--|-->).)*+-->[ \t]*$", re.MULTILINE)

_OPENCLAW = (".openclaw", "workspace")
_OPENCLAW_ORDER = ("AGENTS.md", "SOUL.md", "IDENTITY.md", "USER.md", "BOOTSTRAP.md", "MEMORY.md")
_OPENCLAW_FILE, _OPENCLAW_USER, _OPENCLAW_ALL = 20_000, 4_000, 60_000
_OPENCLAW_NOTICE = 111
"""About the length of what OpenClaw puts in place of the middle."""

_LETTA = (".letta", "agents", "agent", "memory")
_LETTA_FOLDER = re.compile(r"/\.letta/(?:agents|.+/memfs)/[^/]+/memory$")


def brought_in(root: Path, name: str) -> list[str]:
    """List what Claude Code loads with a `CLAUDE.md`: its rules, and the imports of them all."""
    patterns = companions(root)
    beside = [path.relative_to(root).as_posix() for each in patterns for path in root.glob(each)]
    found = dict.fromkeys([name, *beside])
    newest = list(found)
    for _ in range(_HOPS):
        newest = [each for file in newest for each in _imports(root, file) if each not in found]
        found |= dict.fromkeys(newest)
    return list(found)


def companions(root: Path) -> list[str]:
    """Return the globs of the files that load beside a folder's `CLAUDE.md`."""
    if root.absolute().name == ".claude":
        return ["rules/**/*.md"]
    return ["CLAUDE.local.md", ".claude/CLAUDE.md", ".claude/rules/**/*.md"]


def telling_folders(root: Path) -> tuple[str, ...]:
    """Return the folders in which a copy of a memory is taken for the same system's."""
    path = root.resolve()
    tail = path.parts[-3:]
    # Claude Code names a project's folder after its absolute path, with dashes.
    if tail[::2] == ("projects", "memory") and re.match(r"-|[A-Za-z]--", tail[1]):
        return tail
    if _LETTA_FOLDER.search(path.as_posix()) or any(path.glob("system/persona*")):
        return _LETTA
    is_usual = path.parent.name.startswith(_OPENCLAW[0]) and path.name.startswith(_OPENCLAW[1])
    if is_usual or all(os.path.lexists(path / name) for name in _OPENCLAW_ORDER[:2]):
        return _OPENCLAW
    return (".claude",) if root.absolute().name == ".claude" else ()


def as_loaded(snapshot: Snapshot, root: Path, only: str | None = None) -> Snapshot:
    """Mark the claims that the system does not load. `only` names a memory that is one file."""
    system = telling_folders(root)
    texts = {document.path: document.text for document in snapshot.documents}
    tests: dict[str, Callable[[Claim], bool]] = {}
    for path, text in texts.items():
        name = only or path
        if system == _LETTA and not only and not name.startswith("system/"):
            tests[path] = lambda _: False
        elif system == _OPENCLAW and name in _OPENCLAW_ORDER[1:]:
            tests[path] = _within_caps(text, _openclaw_budget(root, name))
        elif system[:1] == ("projects",) and name == "MEMORY.md":
            tests[path] = _within_index(text)
    if not tests:
        return snapshot
    claims = (
        claim.replace(loaded=False)
        if claim.path in tests and not tests[claim.path](claim)
        else claim
        for claim in snapshot.claims
    )
    return snapshot.replace(claims=tuple(claims))


def is_outside(name: str) -> bool:
    """Tell whether an import leaves the memory's folder."""
    return name.startswith(("../", "~")) or Path(name).is_absolute()


def _imports(root: Path, name: str) -> Iterator[str]:
    if is_outside(name) or holds_credentials(name):
        return
    for _, written in _IMPORT.findall(live(_text(root / name))):
        for target in _spellings(written.replace("\\ ", " ")):
            path = os.path.abspath((root / name).parent / os.path.expanduser(target))  # noqa: PTH100, PTH111
            if os.path.isfile(path):  # noqa: PTH113 - Path's raises on a name that is too long
                inner = Path(os.path.relpath(path, root)).as_posix()
                yield target if is_outside(inner) and is_outside(target) else inner
                break


def _spellings(written: str) -> Iterable[str]:
    return filter(None, (written, written.rstrip(".;:!?)*")))


def _text(path: Path) -> str:
    with suppress(InputError):
        if path.is_file():
            return read_file(path)
    return ""


def _within_index(text: str) -> Callable[[Claim], bool]:
    """Test for the start of auto-memory's index. Front matter and block comments take no room."""
    free: set[int] = set()
    for found in filter(None, (FRONT_MATTER.match(text), *_BLOCK_COMMENT.finditer(text))):
        first = text.count("\n", 0, found.start()) + 1
        free.update(range(first, first + found[0].count("\n") + 1))
    lines = [each for each in enumerate(text.split("\n"), 1) if each[0] not in free]
    ends = list(accumulate(len(line.encode()) + 1 for _, line in lines[:_AUTO_MEMORY_LINES]))
    fitting = bisect_right(ends, _AUTO_MEMORY_BYTES)
    return lambda claim: fitting == len(lines) or (claim.line or 0) < lines[fitting][0]


def _openclaw_budget(root: Path, name: str) -> int:
    left = _OPENCLAW_ALL
    for each in _OPENCLAW_ORDER:
        cap = min(left, _OPENCLAW_USER if each == "USER.md" else _OPENCLAW_FILE)
        if each == name:
            break
        left -= min(cap, len(_text(root / each).rstrip()))
    return cap


def _within_caps(text: str, budget: int) -> Callable[[Claim], bool]:
    """Test for what OpenClaw keeps of a long file: three quarters from its start, and its end."""
    text = text.rstrip()
    if len(text) <= budget:
        return lambda _: True
    room = max(0, budget - _OPENCLAW_NOTICE)
    head, tail = text[: room * 3 // 4], text[len(text) - room // 4 :]
    first, last = head.count("\n") + 1, text.count("\n") - tail.count("\n") + 1
    rest = " ".join(plain(head.rpartition("\n")[2] + " … " + tail.partition("\n")[0]).split())
    return lambda claim: (
        not first <= (claim.line or 0) <= last
        or (claim.line in (first, last) and claim.text in rest)
    )
