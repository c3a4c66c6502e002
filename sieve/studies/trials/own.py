"""A being's own command, handed a copy of its memory and the prompt."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sieve.memory.read import copy_memory
from sieve.memory.spec import Spec
from sieve.records.errors import InputError
from sieve.records.household import Being
from sieve.records.studies import Material, Study
from sieve.rounds.consolidate import run_command
from sieve.studies.trials.links import Link, load_being, save_being
from sieve.system.files import write_private


@dataclass(frozen=True)
class OwnCommand:
    """A being of the household, consolidated by its own command."""

    being: Being

    @property
    def name(self) -> str:
        """The being's name."""
        return self.being.name

    def announce(self, links: Sequence[Link]) -> None:
        """Sieve cannot know what a command costs."""

    def freeze(self, study: Study, home: Path) -> None:
        """Copy the live memory, or lay out the common one in its place."""
        start = home / "start"
        if (start / "being.json").exists():
            return
        shutil.rmtree(start, ignore_errors=True)
        if study.material:
            memory = _lay_out(study.material, self.being, start / "memory")
            frozen = self.being.replace(memory=memory, notes=None, source=(), present=(), pins=())
        else:
            frozen = _copied(self.being, start)
        # A trial cannot wait for a person to carry each probe to the being.
        channel = None if frozen.channel in ("sheet", "mcp") else frozen.channel
        save_being(frozen.replace(channel=channel), start)

    def stage(self, link: Link) -> Being:
        """Copy the memory that the last link left; the being's own source goes to the first."""
        if link.cell.link == 1:
            being = _copied(load_being(link.home / "start"), link.folder)
        else:
            being = _copied(load_being(link.previous).replace(source=()), link.folder)
        if link.study.material:
            being = being.replace(source=_write_source(link, link.study.material))
        return being.replace(consolidate=self.being.consolidate, folder=self.being.folder)

    def consolidate(self, link: Link, being: Being) -> None:
        """Run the command on the copy."""
        run_command(being, link.study.protocol.consolidation.timeout_seconds)

    def tidy(self, home: Path) -> None:
        """The copies are not redacted, and the ledger has every state."""
        shutil.rmtree(home, ignore_errors=True)


def _copied(being: Being, folder: Path) -> Being:
    return being.replace(
        memory=_copy(being.memory, folder / "memory"),
        notes=being.notes and _copy(being.notes, folder / "notes"),
        source=tuple(_copy(each, folder / f"source-{n}") for n, each in enumerate(being.source, 1)),
    )


def _copy(spec: str, folder: Path) -> str:
    """Notes and sources may be absent, and a consolidation may have deleted the memory."""
    original = Spec.parse(spec)
    if original.path.exists() or (
        not original.is_file and original.root.is_dir() and original.names()
    ):
        return copy_memory(spec, folder)
    folder.mkdir(parents=True, exist_ok=True)
    return str(replace(original, root=folder))


def _lay_out(material: Material, being: Being, folder: Path) -> str:
    """Give the command a file where it expects a file, and a folder where it expects a folder."""
    own = Spec.parse(being.memory)
    is_text = own.is_file and own.path.suffix.lower() in (".md", ".txt", "")
    if own.pattern and not is_text:
        raise InputError(
            f"The study's common memory is Markdown, and {being.name}'s is no text file or folder.",
            hint="Use a study without material, or a reference consolidator.",
        )
    write_private(folder / (own.pattern or "MEMORY.md"), material.memory.encode())
    return str(folder / own.pattern)


def _write_source(link: Link, material: Material) -> tuple[str, ...]:
    if link.cell.link > len(material.sources):
        return ()
    path = link.folder / "source.md"
    write_private(path, material.sources[link.cell.link - 1].encode())
    return (str(path),)
