"""Study files: making one, reading one, and a household's joining it."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import tomli_w
from pydantic import ValidationError

from sieve.judging.judges import for_the_record, open_judge
from sieve.memory.read import read_memory, read_source
from sieve.memory.redact import redact
from sieve.prereg.protocols import load_protocol
from sieve.records.base import explain
from sieve.records.entries import StudyJoined
from sieve.records.errors import InputError
from sieve.records.exports import ExportedHypothesis, ExportedStudy
from sieve.records.memory import Snapshot
from sieve.records.sealed import Blob
from sieve.records.studies import Study
from sieve.sealing.seeds import new_seed
from sieve.system.decoding import read_file
from sieve.system.paths import shipped
from sieve.system.settings import LARGEST_FILE, read_toml

if TYPE_CHECKING:
    from sieve.household.household import Household

OWN_JUDGES = ("local", "lexical")
_DEFAULT_ROUNDS = 8


def digest_of(study: Study) -> str:
    """Return the study's identity. Comments, layout and fields added later leave it unchanged."""
    return hashlib.sha256(study.to_bytes(exclude_defaults=True)).hexdigest()


def prompt_pseudonyms(study: Study) -> dict[str, str]:
    """Return what reports call each prompt."""
    return {name: f"prompt-{number}" for number, name in enumerate(sorted(study.prompts), 1)}


def outline(study: Study) -> ExportedStudy:
    """Return the study's plan as an export gives it, without any text."""
    return ExportedStudy(
        digest=digest_of(study),
        prompts=len(study.prompts),
        rounds=study.rounds,
        links=study.links,
        margin=study.margin,
        common_material=study.material is not None,
        memories=study.memories,
        hypotheses=tuple(
            ExportedHypothesis(**each.model_dump(include=set(ExportedHypothesis.model_fields)))
            for each in study.protocol.hypotheses
            if each.scope == "series"
        ),
    )


def pass_of(replicate: int, plan: ExportedStudy) -> int:
    """Return which of the planned rounds a replicate is part of: each runs every memory once."""
    return (replicate - 1) // plan.memories + 1


def read_study(path: Path) -> Study:
    """Read and validate a study file."""
    if not path.is_file():
        raise InputError(
            f"There is no study file {path}.", hint=f"Make one: sieve study new {path}"
        )
    return read_toml(path, Study)


def draft(
    name: str,
    *,
    start: str | None = None,
    prompts: Sequence[Path] = (),
    memories: Sequence[str] = (),
    sources: Sequence[str] = (),
    protocol: str | None = None,
    judge: str | None = None,
    settings: Mapping[str, object] | None = None,
) -> Study:
    """Make a study with a salt of its own; what is given replaces that part of `start`."""
    fields = _start(start) | {"name": name, "salt": new_seed()}
    if prompts:
        fields["prompts"] = _prompts(prompts)
    if "prompts" not in fields:
        raise InputError(
            "A study needs prompts.",
            hint="Give --prompt FILE for each, or begin with a ready study: --from replication",
        )
    if memories:
        batches = [text_of(read_source([source])) for source in sources]
        materials = [{"memory": text_of(read_memory(m)), "sources": batches} for m in memories]
        fields["material"] = materials if len(materials) > 1 else materials[0]
        fields["links"] = max(len(batches), 1)
    elif sources:
        raise InputError("Common sources need a common memory.", hint="Add --memory PATH.")
    if protocol or "protocol" not in fields:
        fields["protocol"] = load_protocol(protocol or "default")
    fields |= {key: value for key, value in (settings or {}).items() if value is not None}
    try:
        study = Study.model_validate(fields)
    except ValidationError as error:
        raise InputError(f"The study is not valid: {explain(error)}") from error
    judged = for_the_record(study.protocol.judged_by(judge))
    for machine in judged.judge.machines:
        open_judge(machine)  # A misspelt name is refused before the file goes around.
    # The study's planned rounds are the one stopping rule.
    stopping = judged.stopping and judged.stopping.replace(rounds=max(study.rounds, 2))
    return study.replace(protocol=judged.replace(stopping=stopping))


def to_text(study: Study) -> str:
    """Write a study as TOML, spelling out the choices that those who join it should see."""
    always = study.model_dump(include={"schema_", "name", "rounds", "links", "margin"})
    fields = always | study.model_dump(mode="json", exclude_defaults=True)
    fields["protocol"].setdefault("judge", {})["name"] = study.protocol.judge.name
    text = tomli_w.dumps(fields, multiline_strings=True)
    if len(text.encode()) > LARGEST_FILE:
        raise InputError(
            f"The study would be over {LARGEST_FILE:,} bytes.", hint="Use shorter material."
        )
    return text


def text_of(snapshot: Snapshot) -> str:
    """Return a memory or a source as one redacted text."""
    return "\n\n".join(document.text.strip() for document in snapshot.documents) + "\n"


def join(household: "Household", study: Study, allowed: Collection[str] = ()) -> None:
    """Record the study in the ledger, if the keeper allows each outside model that it names."""
    if has_joined(household, study):
        return
    readers = {*study.protocol.judge.machines, study.protocol.probes.writer or OWN_JUDGES[0]}
    if outside := sorted(readers - {*OWN_JUDGES, *allowed}):
        raise InputError(
            f"This study gives the redacted memory to {', '.join(outside)}, "
            "which may be off this machine and may cost money.",
            hint="To agree, repeat each name after --allow.",
        )
    household.record(StudyJoined(digest=digest_of(study)), blobs={"study": Blob.of(study)})


def has_joined(household: "Household", study: Study) -> bool:
    """Tell whether the ledger holds this very study."""
    digest = digest_of(study)
    return any(
        StudyJoined.model_validate(signed.entry.body).digest == digest
        for signed in household.ledger.entries(kinds=[StudyJoined.KIND])
    )


def _start(name_or_file: str | None) -> dict[str, object]:
    if name_or_file is None:
        return {"rounds": _DEFAULT_ROUNDS}
    ready = {path.stem: path for path in sorted((shipped("protocols") / "studies").glob("*.toml"))}
    path = ready.get(name_or_file, Path(name_or_file))
    if not path.is_file():
        raise InputError(
            f"{name_or_file} is neither a study file nor a ready study.",
            hint=f"Ready studies: {', '.join(ready)}.",
        )
    return dict(read_toml(path, Study, defaults={"salt": new_seed()}))


def _prompts(paths: Sequence[Path]) -> dict[str, str]:
    prompts = {path.stem.replace(" ", "-"): redact(read_file(path))[0] for path in paths}
    if len(prompts) < len(paths):
        raise InputError(
            "Two prompts have the same name.", hint="Each is named after its file; rename one."
        )
    return prompts
