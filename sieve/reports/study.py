"""What the terminal says of a study, a trial and an export."""

import shlex
from collections import Counter
from collections.abc import Mapping

from sieve.records.exports import Export
from sieve.records.studies import RoundsNeeded, Study, TrialReport
from sieve.reports.layout import Bullet, Screen, Section, labelled, line
from sieve.reports.wording import listed
from sieve.scoring.phrases import counted
from sieve.studies.analysis.effects import USUAL_EFFECT, USUAL_SPREAD, plan
from sieve.studies.files import digest_of


def summary(study: Study) -> Screen:
    """Show what a household agrees to by joining."""
    chained = f", each a chain of {study.links} consolidations" if study.links > 1 else ""
    material = "Each being's own memory."
    if study.material:
        material = " ".join(
            f"A common memory of {counted(len(each.memory), 'character')}, "
            f"and {counted(len(each.sources), 'source')}."
            for each in study.materials
        )
    each_memory = f", from each of {study.memories} memories" if study.memories > 1 else ""
    needed = plan(USUAL_EFFECT, USUAL_SPREAD, study.margin)
    rows = {
        "question": study.question,
        "digest": digest_of(study),
        "prompts": ", ".join(study.prompts),
        "material": material,
        "rounds": f"{study.rounds} for each being under each prompt{each_memory}{chained}.",
        "protocol": f"{study.protocol.name}, judged by {', '.join(study.protocol.judge.names)}.",
        "margin": f"{study.margin:g}",
        "power": f"A difference of {needed.effect:g} takes about {needed.to_find} rounds a cell. "
        "For other sizes: sieve study power",
    }
    table = labelled((line(label, "dim"), line(text)) for label, text in rows.items() if text)
    return Screen(line(f"Study {study.name}", "bold"), table)


def rounds_needed(needed: RoundsNeeded) -> Screen:
    """Show how many rounds each cell needs."""

    def rounds(number: int | None) -> str:
        return f"{number} rounds a cell" if number else "over 1,000 rounds a cell"

    return Screen(
        line(f"In a 2×2 whose rounds vary by {needed.spread:g}, for an 80% chance:"),
        line(f"{rounds(needed.to_find)} find a difference in level of {needed.effect:g};"),
        line(f"{rounds(needed.to_show_shared)} show the level shared within {needed.margin:g}."),
        line("Shape needs more where a genre has few claims.", "dim"),
    )


def trial_so_far(report: TrialReport, study: Study, file: str) -> Screen:
    """Show how far a trial has come, and the next step."""
    counts = {
        "scored": report.scored,
        "failed": report.failed,
        "waiting for a judge": report.waiting,
        "still to run": report.to_run,
    }
    planned = counted(report.planned, "run" if study.links * study.memories > 1 else "round")
    failures = tuple(Bullet(f"{n} ×", why, tone="bad") for why, n in report.failures.items())
    file = shlex.quote(file)
    step = f"To see the result: sieve compare {file}. To share it: sieve export {file} --out FILE"
    return Screen(
        line(f"{planned} of {', '.join(report.beings)}: {listed(counts)}.", "bold"),
        Section("Failures", entries=failures[:10]),
        line("Run the same command again to go on." if report.to_run or report.waiting else step),
    )


def what_leaves(export: Export, beings: Mapping[str, str], unchanged: int = 0) -> Screen:
    """Show the keeper all the text that is in a report, whole, and whose pseudonyms it uses."""
    report, disclosed = export.report, export.report.disclosed
    statuses = Counter(each.status for each in report.rounds)
    rounds = counted(len(report.rounds), "round")
    unverified = sum(each.unverified for each in report.rounds)
    marked = f" Marked as unverified: {unverified}." if unverified else ""
    marked += f" Left out as unchanged: {unchanged:,}." if unchanged else ""
    texts = [
        *disclosed.prompts.items(),
        *disclosed.families.items(),
        *(
            (f"{each.kind}, {side}", text)
            for each in disclosed.specimens
            for side, text in (("before", each.before), ("after", each.after))
            if text
        ),
    ]
    return Screen(
        line(f"The report counts {rounds}: {listed(statuses)}.{marked}", "bold"),
        line("It is plain JSON, and nothing leaves but what you can read in it."),
        line("Besides counts and rates, it holds this text:" if texts else "It holds no text."),
        labelled(
            (line(label, "yellow"), line(text, limit=8 * len(text) + 1)) for label, text in texts
        ),
        line("For you alone, its pseudonyms:"),
        labelled((line(pseudonym, "dim"), line(name)) for name, pseudonym in beings.items()),
    )
