"""From a household's rounds to a signed report that is safe to publish, and reading one back."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any, cast, get_args

import rfc8785
from pydantic import ValidationError

from sieve.household.household import Household
from sieve.memory.redact import redact
from sieve.prereg.protocols import load_protocol
from sieve.records.base import explain
from sieve.records.errors import InputError, VerificationError
from sieve.records.exports import (
    EXPORT,
    VERSION_PATTERN,
    Disclosed,
    Export,
    ExportedJudge,
    ExportedRound,
    JudgeKind,
    Report,
    SourceSize,
    Specimen,
)
from sieve.records.findings import Sizes
from sieve.records.judging import JudgeInfo
from sieve.records.protocol import FIRST_MEASURES
from sieve.records.rounds import RoundSummary
from sieve.records.sealed import Envelope, EnvelopeSignature, to_base64
from sieve.records.studies import Study
from sieve.records.words import SIGNATURES
from sieve.rounds.overview import summaries
from sieve.rounds.report import report_of
from sieve.rounds.round import Round
from sieve.sealing.envelopes import open_envelope, sign
from sieve.sealing.keys import Identity
from sieve.sealing.seeds import token
from sieve.studies import files

_SIZES: tuple[tuple[int, SourceSize], ...] = (
    (10**6, "over 1M"),
    (10**5, "100k to 1M"),
    (10**4, "10k to 100k"),
    (10**3, "1k to 10k"),
    (1, "under 1k"),
)


class Exporter:
    """A household's rounds of one study, or outside any, under that study's key and pseudonyms."""

    def __init__(self, household: Household, study: Study | None) -> None:
        self._household, self._study = household, study
        digest = files.digest_of(study) if study else None
        self._key = household.identity.derive(f"export:{digest}")
        self._secret = self._key.derive("pseudonyms").public
        its = [each for each in summaries(household) if (each.study and each.study.study) == digest]
        self.rounds = [each for each in its if not _is_idle(each)]
        self.unchanged = len(its) - len(self.rounds)
        """How many rounds are left out because nothing was consolidated in them."""
        if not self.rounds and study:
            raise InputError(
                f"This household has no rounds of the study {study.name}, as its file now reads.",
                hint="Run them with: sieve trial",
            )
        if not self.rounds:
            raise InputError(
                "This household has no rounds outside a study"
                + (" that changed a memory." if its else "."),
                hint="Name the study's file, or run a round: sieve run BEING",
            )
        self._protocols: dict[str, str] = {}
        # The first release refuses a report with a measure that it does not know.
        bets = study.protocol.hypotheses if study else ()
        self._measures = {
            *FIRST_MEASURES,
            *(n for each in bets for n in (each.measure, each.minus)),
        }

    @property
    def beings(self) -> dict[str, str]:
        """Each being's pseudonym, by its name. This never leaves the household."""
        return {_being_of(each): self._being(each) for each in self.rounds}

    def export(
        self,
        *,
        prompts: bool = False,
        families: Mapping[str, str] | None = None,
        specimens: Sequence[str] = (),
    ) -> Export:
        """Sign the report, with whatever text the keeper asks to add."""
        try:
            report = Report(
                study=files.outline(self._study) if self._study else None,
                rounds=tuple(map(self._round, self.rounds)),
                disclosed=Disclosed(
                    prompts=self._prompt_texts() if prompts else {},
                    families=self._families(families or {}),
                    specimens=tuple(map(self._specimen, specimens)),
                ),
            )
        except ValidationError as error:
            raise InputError(f"The report cannot be made: {explain(error)}") from error
        return signed(report, self._key)

    def _round(self, summary: RoundSummary) -> ExportedRound:
        return ExportedRound(
            being=self._being(summary),
            prompt=self._prompt(summary),
            replicate=summary.study.replicate if summary.study else None,
            link=summary.study.link if summary.study else None,
            status=summary.status,
            compromised=summary.compromised,
            unverified=summary.unverified,
            amended=summary.exploratory,
            protocol=self._protocol(summary),
            judge=self._judge(summary.judge),
            assurance=summary.assurance,
            mesh={genre: survival.fates for genre, survival in summary.mesh.items()},
            origins=summary.origins,
            signatures={
                name: summary.signatures[name] for name in SIGNATURES if name in summary.signatures
            },
            measures={
                name: round(measure.value, 4)
                for name, measure in summary.measures.items()
                if name in self._measures and measure.value is not None
            },
            compression=_compression(summary.sizes),
            source_size=next(
                (name for least, name in _SIZES if (summary.sizes.source or 0) >= least), "none"
            ),
        )

    def _token(self, label: str, length: int) -> str:
        return token(self._secret, label)[:length]

    def _being(self, summary: RoundSummary) -> str:
        return f"being-{self._token(f'being:{_being_of(summary)}', 8)}"

    def _prompt(self, summary: RoundSummary) -> str:
        if self._study and summary.study:
            return files.prompt_pseudonyms(self._study)[summary.study.prompt]
        # Beings whose prompts Sieve was not shown cannot be said to share one.
        return f"prompt-{self._token(f'prompt:{summary.prompt or summary.being}', 8)}"

    def _protocol(self, summary: RoundSummary) -> str:
        if summary.exploratory:
            return self._token(f"amended:{summary.series}", 12)
        if summary.study:
            return "study"
        if summary.series not in self._protocols:
            own = self._token(f"protocol:{summary.series}", 12)
            self._protocols[summary.series] = "default" if self._is_default(summary) else own
        return self._protocols[summary.series]

    def _is_default(self, summary: RoundSummary) -> bool:
        records = Round(self._household, summary.round).records
        if records.erased:
            return False
        return records.protocol == load_protocol("default").judged_by(records.protocol.judge.name)

    def _judge(self, judge: JudgeInfo) -> ExportedJudge:
        """A model's name or address is the keeper's own business, and so only a token leaves."""
        family = judge.name.partition(":")[0]
        kind = cast("JudgeKind", family if family in get_args(JudgeKind) else "other")
        if judge.name in files.OWN_JUDGES and re.fullmatch(VERSION_PATTERN, judge.version):
            return ExportedJudge(kind=kind, version=judge.version)
        secret = self._study.salt if self._study else self._secret
        return ExportedJudge(kind=kind, version=token(secret, f"{family}:{judge.version}")[:12])

    def _prompt_texts(self) -> dict[str, str]:
        if self._study:
            names = files.prompt_pseudonyms(self._study)
            return {names[name]: redact(text)[0] for name, text in self._study.prompts.items()}
        texts = {}
        for summary in {each.prompt: each for each in self.rounds if each.prompt}.values():
            digest = Round(self._household, summary.round).records.plan.blobs["prompt"]
            if blob := self._household.ledger.blob(digest):
                texts[self._prompt(summary)] = blob.data.decode()
        return texts

    def _families(self, families: Mapping[str, str]) -> dict[str, str]:
        beings = self.beings
        if unknown := sorted(families.keys() - beings.keys()):
            raise InputError(
                f"No being called {unknown[0]!r} is in this report.",
                hint=f"It has: {', '.join(beings)}.",
            )
        return {beings[name]: redact(family)[0] for name, family in families.items()}

    def _specimen(self, choice: str) -> Specimen:
        name, _, place = choice.rpartition(":")
        summary = next((each for each in self.rounds if each.round == name), None)
        findings = report_of(Round(self._household, name).records).findings if summary else ()
        if summary is None or place not in map(str, range(1, len(findings) + 1)):
            raise InputError(
                f"{choice!r} names no finding of a round in this report.",
                hint="Write ROUND:N for the Nth of the findings in: sieve report ROUND --json",
            )
        finding = findings[int(place) - 1]
        return Specimen(
            being=self._being(summary),
            prompt=self._prompt(summary),
            kind=finding.kind,
            before=finding.before.text if finding.before else None,
            after=finding.after.text if finding.after else None,
        )


def signed(report: Report, key: Identity) -> Export:
    """Sign a report."""
    signature = sign(report, key, EXPORT).signatures[0]
    return Export(key=signature.keyid, signature=signature.sig, report=report)


def opened(text: str, path: str) -> Export:
    """Return the report in a file, if it keeps to the schema and its signature holds."""
    try:
        table = json.loads(text, object_pairs_hook=_unambiguous)
        # The file's own fields are what was signed, whatever defaults this version would add.
        payload = rfc8785.dumps(table.get("report"))
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path} is not a report: its JSON is damaged.", hint="Ask for it to be sent again."
        ) from error
    if table.get("schema") != "sieve.export/1":
        raise InputError(
            f"{path} is not a report that this version of Sieve can read.",
            hint="Reports are written by: sieve export",
        )
    export = Export.from_bytes(text.encode(), what=path)
    envelope = Envelope(
        payload=to_base64(payload),
        payload_type=EXPORT,
        signatures=(EnvelopeSignature(keyid=export.key, sig=export.signature),),
    )
    try:
        return export.replace(report=open_envelope(envelope, Report, EXPORT, signer=export.key))
    except VerificationError as error:
        raise VerificationError(
            f"{path} is not what its household signed.", hint="Ask for it to be exported again."
        ) from error


def to_text(export: Export) -> str:
    """Write a report in ASCII, which no editor, encoding or normal form can change."""
    return json.dumps(export.model_dump(mode="json"), indent=1) + "\n"


def json_schema() -> str:
    """Return the published schema of a report."""
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return json.dumps(schema | Export.model_json_schema(), indent=2) + "\n"


def _is_idle(summary: RoundSummary) -> bool:
    """Tell a night without a change. In a study, changing nothing is a result of the prompt."""
    return summary.unchanged and not (summary.study or summary.compromised or summary.unverified)


def _being_of(summary: RoundSummary) -> str:
    return summary.study.being if summary.study else summary.being


def _compression(sizes: Sizes) -> float | None:
    """Two digits, since an exact ratio would give the exact sizes away."""
    given = sizes.before + (sizes.source or 0)
    return float(f"{sizes.after / given:.2g}") if given else None


def _unambiguous(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table = dict(pairs)
    if len(table) < len(pairs):
        raise ValueError("a key is repeated")
    return table
