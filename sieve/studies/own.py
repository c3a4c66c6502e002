"""Read a household's own trial, with what no export holds: sizes, and the claims that were lost."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from sieve.household.household import Household
from sieve.records.findings import Audit, OldClaim, Sizes
from sieve.records.rounds import RoundSummary
from sieve.records.studies import Damage, RecurringLoss, Study
from sieve.records.words import GONE, SURVIVED
from sieve.rounds.report import report_of
from sieve.rounds.round import Round
from sieve.scoring.phrases import counted
from sieve.studies import files
from sieve.studies.analysis.grid import CellKey
from sieve.studies.evidence import PooledEvidence, gather
from sieve.studies.export import Exporter
from sieve.system.console import Progress, silent
from sieve.text.sentences import wording

_OFTEN = 0.5
"""The share of runs in which a prompt must lose a claim, and the gap that sets prompts apart."""
_DAMAGES: dict[Damage, tuple[Damage, ...]] = {"lost": ("lost",), "cut short": ("lost", "cut short")}
_FIRST_GENRES = ("rule", "decision", "open")

_Run = Sequence[RoundSummary]
"""One memory under one prompt, once: a round for each link."""


def read_own_trial(study: Study, *, pool: bool, progress: Progress = silent) -> PooledEvidence:
    """Return this household's rounds of a study, under the beings' own names."""
    with Household() as household:
        exporter = Exporter(household, study)
        evidence = gather([exporter.export()], [], study, pool=pool)
        names = {pseudonym: name for name, pseudonym in exporter.beings.items()}
        named = [each.replace(being=names[each.being]) for each in evidence.observations]
        evidence = replace(evidence, observations=named)
        runs = _analysed_runs(exporter.rounds, evidence)
        tally, erased = _Tally(sorted(study.prompts)), 0
        every = [(place.prompt, run) for place, its in runs.items() for run in its]
        for done, (prompt, run) in enumerate(every):
            progress("Reading rounds", done, len(every))
            reports = [report_of(Round(household, each.round).records) for each in run]
            if any(report.erased for report in reports):
                erased += 1
            else:
                tally.add(prompt, reports)
    return replace(
        evidence,
        sizes={place: _mean_sizes(its) for place, its in runs.items()},
        losses=tally.recurring(),
        judges=list(dict.fromkeys(each.judge for each in exporter.rounds)),
        caveats=[*evidence.caveats, *_caveats(every, erased)],
    )


class _Tally:
    """What became of each starting claim, counted over the runs of each prompt."""

    def __init__(self, prompts: Sequence[str]) -> None:
        self._prompts = prompts
        self._claims: dict[str, OldClaim] = {}
        self._outcomes: defaultdict[tuple[str, str], Counter[Damage | None]] = defaultdict(Counter)

    def add(self, prompt: str, links: Sequence[Audit]) -> None:
        """Count one run. A claim that is superseded or undecided in it is in no count."""
        steps = [
            (
                {wording(claim.text): claim for claim in link.before if claim.counted},
                {claim.id: wording(claim.text) for claim in link.after},
            )
            for link in links
        ]
        for words, claim in steps[0][0].items():
            self._claims.setdefault(words, claim)
            self._outcomes[words, prompt].update(_follow(words, steps))

    def recurring(self) -> list[RecurringLoss]:
        """Return what some prompt often loses: what sets prompts apart first, and then rules."""
        found = [loss for words in self._claims if (loss := self._loss(words))]
        return sorted(found, key=lambda e: (not e.differs, e.genre != "rule", *_rank(e)))

    def _loss(self, words: str) -> RecurringLoss | None:
        claim = self._claims[words]
        outcomes = {p: seen for p in self._prompts if (seen := self._outcomes[words, p])}
        candidates = []
        for damage, kinds in _DAMAGES.items():
            runs = {
                prompt: (sum(seen[each] for each in kinds), seen.total())
                for prompt, seen in outcomes.items()
            }
            shares = [times / total for times, total in runs.values()]
            differs = max(shares, default=0) - min(shares, default=0) >= _OFTEN
            if differs or min(shares, default=0) > _OFTEN:
                candidates.append(
                    RecurringLoss(
                        text=claim.text,
                        context=claim.context,
                        genre=claim.genre,
                        damage=damage,
                        runs=runs,
                        differs=differs,
                    )
                )
        return max(candidates, key=lambda each: each.differs, default=None)


def _follow(
    words: str, steps: Sequence[tuple[Mapping[str, OldClaim], Mapping[str, str]]]
) -> list[Damage | None]:
    """Follow a claim through a run's links; return its outcome, or nothing if it has none."""
    is_cut = False
    for old, new in steps:
        claim = old.get(words)
        if claim is None or claim.fate not in SURVIVED:
            return ["lost"] if claim and claim.fate in GONE else []
        is_cut |= claim.partial or bool(claim.signatures)
        words = new.get(claim.counterpart or "", "")
    return ["cut short" if is_cut else None]


def _rank(loss: RecurringLoss) -> tuple[bool, float]:
    shares = [times / total for times, total in loss.runs.values()]
    return loss.genre not in _FIRST_GENRES, min(shares) * loss.differs - max(shares)


def _analysed_runs(
    rounds: Sequence[RoundSummary], evidence: PooledEvidence
) -> dict[CellKey, list[_Run]]:
    """Group the rounds behind the comparison's figures, so that quotes and figures agree."""
    used = {(e.being, e.prompt, e.round) for e in evidence.observations if not e.left_out}
    runs: defaultdict[CellKey, dict[int, list[RoundSummary]]] = defaultdict(dict)
    for each in rounds:
        if (cell := each.study) and evidence.plan and each.status == "scored":
            label = str(files.pass_of(cell.replicate, evidence.plan))
            if (cell.being, cell.prompt, label) in used:
                runs[CellKey(cell.being, cell.prompt)].setdefault(cell.replicate, []).append(each)
    return {place: list(its.values()) for place, its in runs.items()}


def _mean_sizes(runs: Sequence[_Run]) -> Sizes:
    return Sizes(
        before=round(fmean(run[0].sizes.before for run in runs)),
        after=round(fmean(run[-1].sizes.after for run in runs)),
    )


def _caveats(runs: Sequence[tuple[str, _Run]], erased: int) -> Iterator[str]:
    idle = Counter(prompt for prompt, run in runs if all(each.unchanged for each in run))
    for prompt, times in idle.items():
        yield (
            f"{counted(times, 'run')} under {prompt} left the memory as it was, "
            "which counts as keeping everything."
        )
    if erased:
        yield f"The quoted losses leave out {counted(erased, 'run')} whose text is erased."
