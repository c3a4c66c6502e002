"""A model under one of the reference consolidators."""

import re
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from sieve.household.snapshots import read_sources
from sieve.llm.chat import MeteredChat, Prompt
from sieve.memory.read import read_memory
from sieve.records.household import Being
from sieve.records.studies import Material, Study
from sieve.studies.consolidators.curated import self_curated
from sieve.studies.consolidators.cycle import Cycle, State
from sieve.studies.consolidators.fold import fold
from sieve.studies.consolidators.projector import projector
from sieve.studies.consolidators.rewrite import rewrite
from sieve.studies.files import text_of
from sieve.studies.trials.links import Link, read_staged
from sieve.system.files import write_private

CONSOLIDATORS: Mapping[str, Callable[[Cycle], State]] = {
    "rewrite": rewrite,
    "fold": fold,
    "projector": projector,
    "self-curated": self_curated,
}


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
        material = self._material(study)
        given = material.memory + max(material.sources, key=len, default="")
        prompts = [Prompt(system=study.prompts[link.cell.prompt], user=given) for link in links]
        for chat in filter(None, (self.chat, self.curator)):
            chat.prepare()
            chat.announce(prompts, answer_tokens=study.size_limit // 3)

    def freeze(self, study: Study, home: Path) -> None:
        """Write the first state and the sources."""
        if not (home / "start" / "state.json").exists():
            material = self._material(study)
            for number, source in enumerate(material.sources, 1):
                write_private(home / "start" / f"source-{number}.md", source.encode())
            _save_state(State(text=material.memory), home / "start")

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

    def consolidate(self, link: Link, being: Being) -> None:
        """Ask the model for the next state, and keep it beside all the earlier ones."""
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

    def tidy(self, home: Path) -> None:
        """Every state is kept."""

    def _material(self, study: Study) -> Material:
        """Return the common material, or else the being's memory and source as they are now."""
        if study.material:
            return study.material
        assert self.being is not None
        source = read_sources(self.being)
        sources = (text_of(source),) if source and source.claims else ()
        # Unlike a study file, a live memory may be of any length.
        memory = text_of(read_memory(self.being.memory))
        return Material.model_construct(memory=memory, sources=sources)


def _source_file(link: Link) -> Path:
    return link.home / "start" / f"source-{link.cell.link}.md"


def _state_before(link: Link) -> State:
    folder = link.home / "start" if link.cell.link == 1 else link.previous
    return State.from_bytes(read_staged(folder / "state.json"))


def _save_state(state: State, folder: Path) -> None:
    shutil.rmtree(folder / "memory", ignore_errors=True)
    name = "memory.json" if state.is_json else "memory.md"
    write_private(folder / "memory" / name, state.text.encode())
    write_private(folder / "state.json", state.to_bytes())
