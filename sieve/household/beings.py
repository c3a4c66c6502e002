"""The beings of a household: one TOML file each, which the keeper may edit."""

import re
from collections.abc import Iterator
from pathlib import Path

from sieve.household.snapshots import read_own, read_prompt
from sieve.judging.judges import open_judge
from sieve.memory.read import memory_files, read_memory, read_source
from sieve.memory.spec import absolute_spec
from sieve.prereg.protocols import find_protocol, load_protocol, shipped_protocols
from sieve.probe.channels import check_channel, hands_in, is_model
from sieve.records.errors import InputError
from sieve.records.household import NAME_PATTERN, Being
from sieve.scoring.gate import Gate
from sieve.system.files import private_folder, write_private
from sieve.system.settings import read_toml, to_toml
from sieve.system.urls import is_web_url


class Beings:
    """A folder of beings."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def names(self) -> list[str]:
        """Return their names, in order."""
        return sorted(path.stem for path in self._folder.glob("*.toml"))

    def __iter__(self) -> Iterator[Being]:
        return (self[name] for name in self.names())

    def __contains__(self, name: str) -> bool:
        return name in self.names()

    def __getitem__(self, name: str) -> Being:
        if name not in self:
            known = f"This household has: {', '.join(self.names())}. " if self.names() else ""
            raise InputError(
                f"There is no being called {name!r}.",
                hint=f"{known}Add one with: sieve add NAME --memory PATH",
            )
        return read_toml(self.path(name), Being, defaults={"name": name}).replace(name=name)

    def path(self, name: str) -> Path:
        """Return the file that describes a being."""
        return self._folder / f"{name}.toml"

    def save(self, being: Being) -> None:
        """Write a being's file."""
        private_folder(self._folder)
        write_private(self.path(being.name), to_toml(being))


def check_name(name: str) -> str:
    """Return a being's name, if it is fit for file names and command lines."""
    if not re.fullmatch(NAME_PATTERN, name):
        raise InputError(
            f"{name!r} cannot be a being's name.",
            hint="Use up to 80 letters and digits, with dots, dashes or underscores between them.",
        )
    return name


def check_authority(url: str) -> None:
    """Refuse what cannot be a timestamp authority's address. Nothing is sent to it."""
    if not is_web_url(url):
        raise InputError(
            f"{url!r} is not the address of a timestamp authority.",
            hint="Give an http or https URL; `sieve init --help` names a public one.",
        )


def settle(being: Being) -> Being:
    """Make a being's paths absolute, and try them now, so that no round fails on a typo."""
    shipped = being.protocol in shipped_protocols()
    being = being.replace(
        memory=being.memory and absolute_spec(being.memory),
        source=tuple(map(absolute_spec, being.source)),
        notes=being.notes and absolute_spec(being.notes),
        prompt=being.prompt and str(Path(being.prompt).expanduser().absolute()),
        consolidate=being.consolidate or None,
        ask=being.ask or None,
        alarm_on=tuple(map(str, Gate.parse(being.alarm_on).triggers)),
        folder=str(Path(being.folder or ".").absolute()),
        protocol=being.protocol if shipped else str(find_protocol(being.protocol).absolute()),
    )
    (_check_opaque if being.opaque else _check_sessions if being.sessions else _check_memory)(being)
    read_source(being.source)
    read_prompt(being)
    for name in load_protocol(being.protocol).judged_by(being.judge).judge.machines:
        open_judge(name)
    check_channel(being)
    _check_alarm(being)
    return being


def _check_memory(being: Being) -> None:
    read_own(being)
    _check_apart(being)


def _check_opaque(being: Being) -> None:
    name = "A being whose memory cannot be read"
    if being.memory or being.honours_paths or being.pins:
        raise InputError(
            f"{name} has no memory to name, to copy or to pin.",
            hint="Leave out --memory, --preset, --honours-paths and --pin. Give its earlier "
            "context as --source. An encrypted Codex compaction needs no --opaque.",
        )
    if not being.source:
        raise InputError(f"{name} is asked about what it was told.", hint="Give that as --source.")
    if not (being.ask or being.channel) or is_model(being):
        raise InputError(
            f"{name} can only be probed, and must answer for itself.",
            hint="Give --ask, or --channel with sheet, mcp or a plug-in.",
        )


def _check_sessions(being: Being) -> None:
    if not Path(being.memory).is_dir():
        raise InputError(f"{being.memory} is not a folder of sessions.", hint="Check the path.")
    if being.consolidate:
        raise InputError(
            "Sessions are compacted by their agent, not by a command.",
            hint="Leave out --consolidate.",
        )
    if hands_in(being):
        raise InputError(
            f"Answers that come by {being.channel} could be from any session.",
            hint="Leave out --channel, or name a model.",
        )


def _check_alarm(being: Being) -> None:
    if being.alarm_on and not being.alarm:
        raise InputError("There is no alarm to sound.", hint="Give its command with --alarm.")


def _check_apart(being: Being) -> None:
    """Refuse a source that takes in the memory: the new memory would vouch for itself."""
    memory = {path.resolve() for path in memory_files(being.memory)}
    for spec in being.source:
        try:
            shared = memory & {path.resolve() for path in memory_files(spec)}
        except InputError:
            continue
        if shared and not holds_both(spec, being.memory):
            raise InputError(
                f"The source {spec} includes {min(shared)}, which is part of the memory, so "
                "whatever a consolidation made up would look sourced.",
                hint="Name the source's own files or folder, or use a glob.",
            )


def holds_both(source: str, memory: str) -> bool:
    """Tell whether one log or database holds both a memory and its source, kept apart."""
    file = source.partition("::")[0]
    if file != memory.partition("::")[0] or not Path(file).is_file():
        return False
    return read_source([source]).documents != read_memory(memory).documents
