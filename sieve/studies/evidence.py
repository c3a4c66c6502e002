"""What a comparison is given: reports, tables and a study file, checked and without duplicates."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sieve.records.errors import InputError, VerificationError
from sieve.records.exports import Export, ExportedRound, ExportedStudy
from sieve.records.rounds import CLOSED
from sieve.records.studies import Contribution, Observation, Study
from sieve.sealing.keys import fingerprint
from sieve.studies import files, signing, table
from sieve.studies.observations import observations_of
from sieve.system.decoding import read_file, reading
from sieve.system.limits import MEGABYTE, check_size

_STUDY = re.compile(r"""^\s*schema\s*=\s*["']sieve\.study/""", re.MULTILINE)
_LARGEST_FILE = 64 * MEGABYTE


@dataclass(frozen=True)
class Evidence:
    """Observations that may be pooled, and where they came from."""

    observations: Sequence[Observation]
    plan: ExportedStudy | None = None
    """The study that every observation belongs to, if there is one."""
    name: str | None = None
    prompts: Sequence[str] = ()
    """Those that the study has, whether or not anybody ran them."""
    contributions: Sequence[Contribution] = ()
    caveats: Sequence[str] = ()


def read_evidence(paths: Sequence[Path], *, pool: bool = False) -> Evidence:
    """Read each file as what its content is. A study file alone means this household's rounds."""
    exports: list[Export] = []
    rows: list[table.Row] = []
    studies: dict[str, Study] = {}
    for path in paths:
        with reading(path):
            check_size(str(path), path.stat().st_size, _LARGEST_FILE)
        text = read_file(path)
        if text.lstrip().startswith("{"):
            exports.append(signing.opened(text, str(path)))
        elif path.suffix.lower() == ".toml" or _STUDY.search(text):
            study = files.read_study(path)
            studies[files.digest_of(study)] = study
        else:
            rows += table.read_rows(text, str(path))
    if len(studies) > 1:
        raise InputError("Two different study files were given.", hint="Compare one at a time.")
    given = next(iter(studies.values()), None)
    if given and not exports and not rows:
        return _own(given, pool=pool)
    return gather(exports, rows, given, pool=pool)


def gather(
    exports: Sequence[Export], rows: Sequence[table.Row], study: Study | None, *, pool: bool
) -> Evidence:
    """Pool reports and rows. With the study's file, its prompts get their names back."""
    reports, tabled = _distinct(exports), table.gather(rows)
    plans = {each.report.study for each in reports} | ({None} if rows else set())
    if study and files.outline(study) not in plans:
        raise InputError(
            f"No report is of the study {study.name}, as its file now reads.",
            hint="Give the very file that the households joined, or leave it out.",
        )
    plan = plans.pop() if len(plans) == 1 else None
    names = _prompt_names(plan, study)
    found = [_observed(each, names, shared=plan is not None) for each in reports]
    observations = [*(each for group in found for each in group), *tabled.observations]
    return Evidence(
        observations,
        plan,
        study.name if study and plan else None,
        list(names.values()),
        [*(_contribution(each) for each in reports), *_unsigned(tabled.observations)],
        [*_pooling(reports, bool(rows), pool), *_dropped(len(exports) - len(reports), tabled)],
    )


def _own(study: Study, *, pool: bool) -> Evidence:
    # Imported here so that comparing files needs no ledger, and starts sooner.
    from sieve.household.household import Household
    from sieve.studies.export import Exporter

    with Household() as household:
        exporter = Exporter(household, study)
        evidence = gather([exporter.export()], [], study, pool=pool)
    names = {pseudonym: name for name, pseudonym in exporter.beings.items()}
    named = [each.replace(being=names[each.being]) for each in evidence.observations]
    return replace(evidence, observations=named)


def _distinct(exports: Sequence[Export]) -> list[Export]:
    """Keep each household's latest report of a study, and drop copies signed anew."""
    latest = {export.key: export for export in sorted(exports, key=_progress)}
    kept = {export.report.to_bytes(): export for _, export in sorted(latest.items())}
    owners: dict[str, str] = {}
    for export in kept.values():
        for being in {each.being for each in export.report.rounds}:
            if owners.setdefault(being, export.key) != export.key:
                raise VerificationError(
                    f"The keys {fingerprint(owners[being])} and {fingerprint(export.key)} both "
                    f"report on {being}, so one of the two reports is a changed copy.",
                    hint="Ask the household which key is its own, and leave out the other report.",
                )
    return list(kept.values())


def _progress(export: Export) -> tuple[int, ...]:
    """Order one household's reports, which carry no date, by what only ever grows."""
    report = export.report
    ended = sum(each.status in CLOSED for each in report.rounds)
    unverified = sum(each.unverified for each in report.rounds)
    return len(report.rounds), ended, unverified, len(report.disclosed.to_bytes())


def _household(export: Export) -> str:
    return f"household-{export.key[:6]}"


def _prompt_names(plan: ExportedStudy | None, study: Study | None) -> dict[str, str]:
    if plan and study:
        return {pseudonym: name for name, pseudonym in files.prompt_pseudonyms(study).items()}
    return {f"prompt-{n + 1}": f"prompt-{n + 1}" for n in range(plan.prompts if plan else 0)}


def _observed(export: Export, names: dict[str, str], *, shared: bool) -> list[Observation]:
    study = export.report.study
    # One study's first prompt is not another's.
    suffix = f" of study {study.digest[:6]}" if study and not shared else ""
    return [
        each.replace(prompt=names.get(each.prompt, each.prompt) + suffix)
        for each in observations_of(export.report, _household(export))
    ]


def _pooling(reports: Sequence[Export], has_table: bool, pool: bool) -> Iterator[str]:
    bases = {
        (export.report.study, each.protocol, _judge(each))
        for export in reports
        for each in export.report.rounds
        if each.status == "scored"
    }
    if len(bases) + has_table < 2:
        return
    kinds = sorted(
        f"{f'study {study.digest[:12]}, ' if study else ''}protocol {protocol}, judge {judge}"
        for study, protocol, judge in bases
    )
    listed = "; ".join([*kinds[:6], *(["a table measured by other means"] if has_table else [])])
    if not pool:
        raise InputError(
            f"These rounds differ in their study, protocol or judge: {listed}.",
            hint="Compare each kind apart, or add --pool to compare them all the same.",
        )
    yield f"Unlike rounds were pooled, so a difference may be one of method: {listed}."


def _dropped(reports: int, tabled: table.Table) -> Iterator[str]:
    if reports:
        yield f"Reports dropped as duplicates, or as older than another: {reports}."
    if tabled.duplicates:
        yield f"Rows dropped as duplicates: {tabled.duplicates}."
    if tabled.blanks:
        yield f"Rows left out because a count is missing: {tabled.blanks}."


def _judge(each: ExportedRound) -> str:
    return f"{each.judge.kind} {each.judge.version}"


def _contribution(export: Export) -> Contribution:
    report = export.report
    said = (phrase for each in report.rounds for phrase in _assurance(each))
    return Contribution(
        household=_household(export),
        key=fingerprint(export.key),
        statuses=dict(Counter(each.status for each in report.rounds)),
        judges=tuple(dict.fromkeys(map(_judge, report.rounds))),
        assurance=tuple(dict.fromkeys(said)),
        disclosed=report.disclosed,
    )


def _assurance(each: ExportedRound) -> Iterator[str]:
    assurance = each.assurance
    yield "self-witnessed" if assurance.self_witnessed else "witnessed by another"
    yield f"timed by the {assurance.time}"
    yield "not probed" if assurance.probes == "none" else f"probed {assurance.probes}"
    if assurance.shared_weights != "no":
        verb = "shares" if assurance.shared_weights == "yes" else "may share"
        yield f"the judge {verb} the being's weights"
    if each.amended:
        yield "amended, and so exploratory"


def _unsigned(observations: Sequence[Observation]) -> list[Contribution]:
    rounds = Counter(each.household for each in observations)
    return [Contribution(household=name, statuses={"scored": n}) for name, n in rounds.items()]
