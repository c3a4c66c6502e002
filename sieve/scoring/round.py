"""Score a whole round from its opening. The household and the adjudicator both call this."""

from collections import Counter

from sieve.records.findings import Audit, NewClaim, OldClaim
from sieve.records.memory import Consolidation
from sieve.records.probes import Predictions
from sieve.records.protocol import Protocol
from sieve.records.rounds import Counts, RoundScores
from sieve.records.wire import Opening
from sieve.records.words import SIGNATURES
from sieve.scoring.audit import score
from sieve.scoring.measures import control_results, judged_part, observe, share
from sieve.scoring.panel import panel_measures, score_panel
from sieve.scoring.recall import probe_measures, probes_judged, score_probes

SCORING_RULES = 2
"""Raised whenever the same records would give other fates, origins, signatures, counts or
outcomes. A change of wording, or of a finding's harm, leaves it as it is."""


def score_round(
    opening: Opening, protocol: Protocol, predictions: Predictions | None = None
) -> RoundScores:
    """Score the consolidation, the controls, the probes and the panel."""
    verdicts, examination = opening.verdicts, opening.verdicts.examination
    step, opaque = opening.consolidation, opening.consolidation.after.opaque
    audit = Audit(judge=examination.judge, coverage=step.coverage)
    if not opaque:
        audit = score(step, examination)
    controls = control_results(opening.draw.drawn.controls, audit, examination, opaque=opaque)
    stand_ins = (each for each in opening.draw.key.controls if each.kind == "held")
    probes = score_probes(
        (*controls, *control_results(stand_ins, audit, examination, opaque=opaque)),
        opening.questions,
        opening.draw.key,
        opening.answers,
        verdicts.answers,
        predictions,
    )
    panel = verdicts.panel_record and score_panel(
        verdicts.panel_record, audit, examination, protocol
    )
    observed = observe(audit, controls, protocol.hypotheses)
    return RoundScores(
        judged={name: judged_part(seen) for name, seen in observed.items()}
        | (probes_judged(probes) if probes else {}),
        audit=audit,
        controls=controls,
        checks=verdicts.checks,
        panel=panel,
        probes=probes,
        counts=Counts(
            rules=SCORING_RULES,
            judge=examination.judge,
            unchanged=not opaque and step.before.same_claims(step.after),
            only_appended=not opaque and _only_appended(step),
            opaque=opaque,
            closed_book=opening.answers.closed_book,
            sizes=audit.sizes,
            survival=audit.survival,
            mesh=audit.mesh,
            origins=audit.origins,
            signatures=count_signatures(audit),
            measures={name: share(seen) for name, seen in observed.items()}
            | (probe_measures(probes) if probes else {})
            | (panel_measures(panel) if panel else {}),
        ),
    )


def count_round(opening: Opening, protocol: Protocol) -> Counts:
    """Return a round's counts alone, for the adjudicator to countersign."""
    return score_round(opening, protocol).counts


def count_signatures(audit: Audit) -> dict[str, int]:
    """Count the claims that carry each signature."""
    claims: list[OldClaim | NewClaim] = [*audit.before, *audit.after]
    flagged = Counter[str](name for each in claims if each.counted for name in each.signatures)
    return {name: flagged[name] for name in SIGNATURES if flagged[name]}


def _only_appended(step: Consolidation) -> bool:
    """Tell whether the memory grew, and holds every old claim to the letter."""
    old, new = (
        Counter((claim.text, claim.context) for claim in memory.claims if claim.loaded)
        for memory in (step.before, step.after)
    )
    return old < new
