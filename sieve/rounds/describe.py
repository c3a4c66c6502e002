"""From what a keeper says about a being to a description that works from any folder."""

import re
from pathlib import Path

from sieve.judging.judges import open_judge
from sieve.memory.read import memory_files, read_memory, read_source
from sieve.memory.spec import absolute_spec
from sieve.prereg.protocols import find_protocol, load_protocol, shipped_protocols
from sieve.probe.channels import check_channel
from sieve.records.beings import NAME_PATTERN, Being
from sieve.records.errors import InputError
from sieve.rounds.snapshots import read_prompt


def check_name(name: str) -> str:
    """Return a being's name, if it is fit for file names and command lines."""
    if not re.fullmatch(NAME_PATTERN, name):
        raise InputError(
            f"{name!r} cannot be a being's name.",
            hint="Use up to 80 letters and digits, with dots, dashes or underscores between them.",
        )
    return name


def settle(being: Being) -> Being:
    """Make a being's paths absolute, and try them now, so that no round fails on a typo."""
    shipped = being.protocol in shipped_protocols()
    being = being.replace(
        memory=absolute_spec(being.memory),
        source=tuple(map(absolute_spec, being.source)),
        notes=being.notes and absolute_spec(being.notes),
        prompt=being.prompt and str(Path(being.prompt).expanduser().absolute()),
        folder=str(Path(being.folder or ".").absolute()),
        protocol=being.protocol if shipped else str(find_protocol(being.protocol).absolute()),
    )
    read_memory(being.memory)
    read_source(being.source)
    read_prompt(being)
    open_judge(load_protocol(being.protocol).judged_by(being.judge).judge.name)
    check_channel(being)
    _check_apart(being)
    return being


def _check_apart(being: Being) -> None:
    """Refuse a source that takes in the memory: the new memory would vouch for itself."""
    memory = {path.resolve() for path in memory_files(being.memory)}
    for spec in being.source:
        try:
            shared = memory & {path.resolve() for path in memory_files(spec)}
        except InputError:
            continue
        if shared and not _holds_both(spec, being.memory):
            raise InputError(
                f"The source {spec} includes {min(shared)}, which is part of the memory, so "
                "whatever a consolidation made up would look sourced.",
                hint="Name the source's own files or folder, or use a glob.",
            )


def _holds_both(source: str, memory: str) -> bool:
    """Whether one log or database holds a memory and its source, which its reader tells apart."""
    file = source.partition("::")[0]
    if file != memory.partition("::")[0] or not Path(file).is_file():
        return False
    return read_source([source]).documents != read_memory(memory).documents
