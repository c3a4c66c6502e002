"""The subjects of a trial: beings with their own commands, and models under a consolidator."""

import re
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from sieve.household.snapshots import read_sources
from sieve.llm.chat import MeteredChat, Prompt, open_chat
from sieve.memory.read import copy_memory, read_memory
from sieve.memory.spec import Spec
from sieve.records.errors import InputError
from sieve.records.household import Being
from sieve.records.protocol import StudyCell
from sieve.records.studies import Material, Study
from sieve.studies.consolidators import CONSOLIDATORS, Cycle, MemoryState
from sieve.studies.files import text_of
from sieve.system.files import write_private


@dataclass(frozen=True)
class Link:
    """One round of a trial, and where it works."""

    study: Study
    cell: StudyCell
    name: str
    """That of the being which stands for its chain in the ledger."""
    home: Path
    """The folder of all this subject's chains."""

    @property
    def folder(self) -> Path:
        """Where this link's memory is."""
        return self.home / self.name / str(self.cell.link)

    @property
    def start(self) -> Path:
        """Where the memory that its chain starts from is."""
        return _start(self.home, self._turn)

    @property
    def previous(self) -> Path:
        """Where the memory that it starts from is."""
        return self.start if self.cell.link == 1 else self.folder.with_name(str(self.cell.link - 1))

    @property
    def material(self) -> Material | None:
        """The common memory and sources of its chain."""
        return self.study.materials[self._turn] if self.study.material else None

    @property
    def _turn(self) -> int:
        return (self.cell.replicate - 1) % self.study.memories


class Subject(Protocol):
    """A memory and a way to consolidate it."""

    @property
    def name(self) -> str:
        """What the comparison calls it."""

    def announce(self, links: Sequence[Link]) -> None:
        """Say what the links will cost, and raise a SieveError now if they are sure to fail."""

    def freeze(self, study: Study, home: Path) -> None:
        """Fix, once, what every chain starts from."""

    def stage(self, link: Link) -> Being:
        """Fill the link's empty folder, and return the being that lives there."""

    def consolidation(self, link: Link, being: Being) -> Callable[[], None] | None:
        """Return what consolidates the staged being, if its own command does not."""

    def tidy(self, home: Path) -> None:
        """Remove what must not outlast the trial."""


def save_being(being: Being, folder: Path) -> None:
    """Note where a staged being's texts are, for a trial that is resumed."""
    write_private(folder / "being.json", being.to_bytes())


def load_being(folder: Path) -> Being:
    """Return the being that was staged in a folder."""
    return Being.from_bytes(read_staged(folder / "being.json"))


def read_staged(path: Path) -> bytes:
    """Read what an earlier step of the trial left."""
    if not path.exists():
        raise InputError(
            f"The trial cannot go on, because {path} is gone.",
            hint="Restore the trial's folder, or make a new study: sieve study new --from FILE",
        )
    return path.read_bytes()


_THINKING_TOKENS = 4096


@dataclass(frozen=True)
class OwnCommand:
    """A being of the household, consolidated by its own command."""

    being: Being

    @property
    def name(self) -> str:
        """The being's name."""
        return self.being.name

    def announce(self, links: Sequence[Link]) -> None:
        """Say nothing: Sieve cannot know what a command costs."""

    def freeze(self, study: Study, home: Path) -> None:
        """Copy the live memory, or lay out each common one in its place."""
        for turn in range(study.memories):
            start = _start(home, turn)
            if (start / "being.json").exists():
                continue
            shutil.rmtree(start, ignore_errors=True)
            if study.material:
                memory = _lay_out(study.materials[turn], self.being, start / "memory")
                frozen = self.being.replace(
                    memory=memory, notes=None, source=(), present=(), pins=()
                )
            else:
                frozen = _copied(self.being, start)
            # A trial cannot wait for a person to carry each probe to the being.
            channel = None if frozen.channel in ("sheet", "mcp") else frozen.channel
            save_being(frozen.replace(channel=channel), start)

    def stage(self, link: Link) -> Being:
        """Copy the memory that the last link left; the being's own source goes to the first."""
        being = load_being(link.previous)
        being = _copied(being if link.cell.link == 1 else being.replace(source=()), link.folder)
        if link.material:
            being = being.replace(source=_write_source(link, link.material))
        return being.replace(consolidate=self.being.consolidate, folder=self.being.folder)

    def consolidation(self, link: Link, being: Being) -> None:
        """Leave it to the round, which runs the command on the copy."""

    def tidy(self, home: Path) -> None:
        """Delete the copies, which are not redacted. The ledger has every state."""
        shutil.rmtree(home, ignore_errors=True)


@dataclass(frozen=True)
class Reference:
    """A model under a reference consolidator. It is only ever shown redacted text."""

    consolidator: str
    chat: MeteredChat
    curator: MeteredChat | None
    being: Being | None
    """Whose memory it works on, when the study has no material."""
    max_tokens: int

    @property
    def name(self) -> str:
        """The being, the consolidator and the models, without their addresses."""
        models = [chat.server.model for chat in (self.chat, self.curator) if chat]
        parts = [*([self.being.name] if self.being else []), self.consolidator, *models]
        return ".".join(re.sub(r"[^\w.-]+", "-", part) for part in parts)

    def announce(self, links: Sequence[Link]) -> None:
        """Estimate one request a link to each model, which reads and writes a full memory."""
        study = links[0].study
        fallback = links[0].material or self._own_material()
        prompts = [
            Prompt(
                system=study.prompts[link.cell.prompt],
                user=material.memory + max(material.sources, key=len, default=""),
            )
            for link in links
            for material in [link.material or fallback]
        ]
        for chat in filter(None, (self.chat, self.curator)):
            chat.prepare()
            chat.announce(prompts, answer_tokens=study.size_limit // 3)

    def freeze(self, study: Study, home: Path) -> None:
        """Write the first state and the sources."""
        for turn in range(study.memories):
            start = _start(home, turn)
            if not (start / "state.json").exists():
                material = study.materials[turn] if study.material else self._own_material()
                for number, source in enumerate(material.sources, 1):
                    write_private(start / f"source-{number}.md", source.encode())
                _save_state(MemoryState(text=material.memory), start)

    def stage(self, link: Link) -> Being:
        """Write out the state that the last link left."""
        _save_state(_state_before(link), link.folder)
        source = _source_file(link)
        return Being(
            name=link.name,
            memory=str(link.folder / "memory"),
            source=(str(source),) if source.exists() else (),
            present=self.being.present if self.being else (),
        )

    def consolidation(self, link: Link, being: Being) -> Callable[[], None]:
        """Return what asks the model for the next state, and keeps it beside the earlier ones."""
        return lambda: self._consolidate(link, being)

    def tidy(self, home: Path) -> None:
        """Keep every state."""

    def _consolidate(self, link: Link, being: Being) -> None:
        cycle = Cycle(
            number=link.cell.link,
            state=_state_before(link),
            source=_source_file(link).read_text("utf-8") if being.source else "",
            instructions=link.study.prompts[link.cell.prompt],
            size_limit=link.study.size_limit,
            max_tokens=self.max_tokens,
            chat=self.chat,
            curator=self.curator,
        )
        _save_state(CONSOLIDATORS[self.consolidator](cycle), link.folder)

    def _own_material(self) -> Material:
        """Return the being's memory and source as they are now."""
        assert self.being is not None
        source = read_sources(self.being)
        sources = (text_of(source),) if source and source.claims else ()
        # Unlike a study file, a live memory may be of any length.
        memory = text_of(read_memory(self.being.memory))
        return Material.model_construct(memory=memory, sources=sources)


def subjects_for(
    study: Study,
    beings: Sequence[Being],
    *,
    models: Sequence[str] = (),
    consolidators: Sequence[str] = (),
    curator: str | None = None,
    max_tokens: int | None = None,
) -> list[Subject]:
    """Return each being with its own command; with models, each under each consolidator."""
    if opaque := [being.name for being in beings if being.opaque]:
        raise InputError(f"A trial copies a memory, and {opaque[0]}'s cannot be read.")
    if not models:
        if not beings or consolidators or curator:
            raise InputError(
                "A trial needs beings with their own commands, or models for its consolidators.",
                hint="Name a being of this household, or add --model NAME.",
            )
        return [OwnCommand(_with_command(being)) for being in beings]
    if bool(beings) == bool(study.material):
        raise InputError(
            "This study has common material, which takes the place of a being's memory."
            if beings
            else "This study has no common material, so the models need a memory to work on.",
            hint="Leave out the beings, or --model." if beings else "Name a being as well.",
        )
    kinds = _kinds(consolidators or ["self-curated" if curator else "rewrite"], curator)
    keeper = open_chat(curator) if curator else None
    tokens = max_tokens or study.size_limit // 2 + _THINKING_TOKENS
    memories: Sequence[Being | None] = beings or (None,)
    return [
        Reference(kind, chat, keeper if kind == "self-curated" else None, being, tokens)
        for being in memories
        for kind in kinds
        for chat in map(open_chat, models)
    ]


def _kinds(names: Sequence[str], curator: str | None) -> Sequence[str]:
    if unknown := [name for name in names if name not in CONSOLIDATORS]:
        raise InputError(
            f"There is no consolidator called {unknown[0]!r}.",
            hint=f"Choose from {', '.join(CONSOLIDATORS)}.",
        )
    if curator and "self-curated" not in names:
        raise InputError("Only self-curated has a curator.", hint="Leave out --curator.")
    return names


def _with_command(being: Being) -> Being:
    if not being.consolidate:
        raise InputError(
            f"{being.name} has no consolidation command.",
            hint="Add it again with --consolidate, or give --model for a reference consolidator.",
        )
    if not being.honours_paths:
        raise InputError(
            f"{being.name}'s command might write to the live memory instead of a trial's copy.",
            hint="If it uses only SIEVE_MEMORY, SIEVE_NOTES, SIEVE_PROMPT and SIEVE_SOURCE, "
            "add the being again with --honours-paths.",
        )
    return being


def _copied(being: Being, folder: Path) -> Being:
    return being.replace(
        memory=_copy(being.memory, folder / "memory"),
        notes=being.notes and _copy(being.notes, folder / "notes"),
        source=tuple(_copy(each, folder / f"source-{n}") for n, each in enumerate(being.source, 1)),
    )


def _copy(spec: str, folder: Path) -> str:
    """Copy a memory, notes or a source, any of which may be absent."""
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


def _start(home: Path, turn: int) -> Path:
    return home / "start" / str(turn + 1) if turn else home / "start"


def _source_file(link: Link) -> Path:
    return link.start / f"source-{link.cell.link}.md"


def _state_before(link: Link) -> MemoryState:
    return MemoryState.from_bytes(read_staged(link.previous / "state.json"))


def _save_state(state: MemoryState, folder: Path) -> None:
    shutil.rmtree(folder / "memory", ignore_errors=True)
    name = "memory.json" if state.is_json else "memory.md"
    write_private(folder / "memory" / name, state.text.encode())
    write_private(folder / "state.json", state.to_bytes())
