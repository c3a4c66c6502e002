"""Read the reports, tables and study file of a comparison, and pool their rounds."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean

from sieve.judging.judges import open_judge
from sieve.records.errors import InputError, VerificationError
from sieve.records.exports import Export, ExportedJudge, ExportedRound, ExportedStudy, Report
from sieve.records.findings import Sizes
from sieve.records.judging import JudgeInfo
from sieve.records.rounds import CLOSED
from sieve.records.studies import Contribution, Observation, RecurringLoss, Study
from sieve.records.words import GENRES, GONE, SURVIVED, Fate
from sieve.sealing.keys import fingerprint
from sieve.studies import files, table
from sieve.studies.analysis.grid import CellKey
from sieve.studies.export import opened
from sieve.system.decoding import read_file, reading
from sieve.system.limits import MEGABYTE, check_size

_STUDY = re.compile(r"""^\s*schema\s*=\s*["']sieve\.study/""", re.MULTILINE)
_LARGEST_FILE = 64 * MEGABYTE


@dataclass(frozen=True)
class PooledEvidence:
    """Observations that may be pooled, and where they came from."""

    observations: Sequence[Observation]
    plan: ExportedStudy | None = None
    """The study that every observation belongs to, if there is one."""
    name: str | None = None
    prompts: Sequence[str] = ()
    """Those that the study has, whether or not anybody ran them."""
    contributions: Sequence[Contribution] = ()
    caveats: Sequence[str] = ()
    judges: Sequence[JudgeInfo] = ()
    sizes: Mapping[CellKey, Sizes] = field(default_factory=dict)
    losses: Sequence[RecurringLoss] = ()
    """Sizes and losses are known only of one's own trial."""


def read_evidence(paths: Sequence[Path], *, pool: bool = False) -> PooledEvidence | Study:
    """Read each file as what its content is. A study file that comes alone is returned as such."""
    exports: list[Export] = []
    rows: list[table.TableRow] = []
    studies: dict[str, Study] = {}
    for path in paths:
        with reading(path):
            check_size(str(path), path.stat().st_size, _LARGEST_FILE)
        text = read_file(path)
        if text.lstrip().startswith("{"):
            exports.append(opened(text, str(path)))
        elif path.suffix.lower() == ".toml" or _STUDY.search(text):
            study = files.read_study(path)
            studies[files.digest_of(study)] = study
        else:
            rows += table.read_rows(text, str(path))
    if len(studies) > 1:
        raise InputError("Two different study files were given.", hint="Compare one at a time.")
    given = next(iter(studies.values()), None)
    if given and not exports and not rows:
        return given
    return gather(exports, rows, given, pool=pool)


def gather(
    exports: Sequence[Export], rows: Sequence[table.TableRow], study: Study | None, *, pool: bool
) -> PooledEvidence:
    """Pool reports and rows. With the study's file, its prompts get their names back."""
    reports = _distinct(exports)
    tabled, skipped = table.gather(rows)
    plans = {each.report.study for each in reports} | ({None} if rows else set())
    if study and files.outline(study) not in plans:
        raise InputError(
            f"No report is of the study {study.name}, as its file now reads.",
            hint="Give the very file that the households joined, or leave it out.",
        )
    plan = plans.pop() if len(plans) == 1 else None
    names = _prompt_names(plan, study)
    found = [each for one in reports for each in _observed(one, names, shared=plan is not None)]
    tables = Counter(each.household for each in tabled)
    unsigned = [Contribution(household=name, statuses={"scored": n}) for name, n in tables.items()]
    caveats = list(_pooling(reports, bool(rows), pool))
    if dropped := len(exports) - len(reports):
        caveats.append(f"Reports dropped as duplicates, or as older than another: {dropped}.")
    return PooledEvidence(
        [*found, *tabled],
        plan,
        study.name if study and plan else None,
        list(names.values()),
        [*map(_contribution, reports), *unsigned],
        caveats + [f"Rows {reason}: {number}." for reason, number in skipped.items() if number],
        [*map(_identified, dict.fromkeys(e.judge for one in reports for e in one.report.rounds))],
    )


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
    # The first release exported unchanged rounds, so they say nothing of which report is later.
    rounds = [each for each in report.rounds if report.study or not _kept_all(each)]
    ended = sum(each.status in CLOSED for each in rounds)
    unverified = sum(each.unverified for each in rounds)
    return ended, len(rounds), unverified, len(report.disclosed.to_bytes())


def _kept_all(each: ExportedRound) -> bool:
    outcomes = {*each.origins, *(fate for fates in each.mesh.values() for fate in fates)}
    return each.status == "scored" and outcomes <= {"kept", "carried"}


def _identified(judge: ExportedJudge) -> JudgeInfo:
    """Return an exported judge with its error, which is known of Sieve's own judges only."""
    if judge.kind not in files.OWN_JUDGES:
        return JudgeInfo(name=judge.kind, version=judge.version)
    present = open_judge(judge.kind).info
    if present.version == judge.version:
        return present
    note = f"That was measured on another version, {present.version}, and this one's may differ."
    return present.replace(version=judge.version, error_note=note)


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
        for each in _observations(export.report, _household(export))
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


def _observations(report: Report, household: str) -> Iterator[Observation]:
    """Yield one observation for each round; in a study, one for each pass over its memories.

    A chain's links depend on each other, so they are added together. So are the starting memories,
    whose differences would pass for noise. Passes start from the same copies, and are independent.
    """
    chains: dict[tuple[str, str, int], list[ExportedRound]] = {}
    for number, each in enumerate(report.rounds, 1):
        if report.study and each.replicate and each.status != "abandoned":
            place = (each.being, each.prompt, files.pass_of(each.replicate, report.study))
            chains.setdefault(place, []).append(each)
        else:
            yield _observation([each], household, str(number), links=1)
    for (_, _, replicate), chain in chains.items():
        links = report.study.links * report.study.memories if report.study else 1
        yield _observation(chain, household, str(replicate), links).replace(successive=False)


def _observation(
    chain: Sequence[ExportedRound], household: str, label: str, links: int
) -> Observation:
    bare = Observation(
        household=household, being=chain[0].being, prompt=chain[0].prompt, round=label
    )
    if reason := _why_left_out(chain, links):
        return bare.replace(left_out=reason)
    fates = {genre: Counter[Fate]() for genre in GENRES}
    for each in chain:
        for genre, counts in each.mesh.items():
            fates[genre].update(counts)
    mesh = {
        genre: (sum(of[fate] for fate in SURVIVED), decided)
        for genre, of in fates.items()
        if (decided := sum(of[fate] for fate in (*SURVIVED, *GONE)))
    }
    names = dict.fromkeys(name for each in chain for name in each.measures)
    ratios = [each.compression for each in chain if each.compression is not None]
    return bare.replace(
        mesh=mesh,
        unjudged=sum(of["unsure"] + of["unscored"] for of in fates.values()),
        measures={
            name: fmean(each.measures[name] for each in chain if name in each.measures)
            for name in names
        },
        compression=fmean(ratios) if ratios else None,
        source_size=chain[0].source_size,
    )


def _why_left_out(chain: Sequence[ExportedRound], links: int) -> str | None:
    statuses = {each.status for each in chain}
    if any(each.compromised for each in chain):
        return "compromised"
    if any(each.unverified for each in chain):
        return "unverified"
    if ended := statuses & {"failed", "abandoned"}:
        return ended.pop()
    return None if statuses == {"scored"} and len(chain) == links else "unfinished"
