"""How much a stranger can take on trust about a round, as facts and in plain words."""

from typing import Literal

from sieve.records.panels import PERSON
from sieve.records.plans import Preregistration
from sieve.records.probes import Answers
from sieve.records.rounds import Assurance
from sieve.rounds.records import RoundRecords
from sieve.rounds.stamps import STATEMENTS, stamped
from sieve.sealing.keys import fingerprint

_PROBES = {
    "none": "The being was not probed: these results rest on its memory alone.",
    "closed-book": "Probes were closed-book: the being had only a copy of its memory.",
    "open-book": "Probes may have been open-book: Sieve cannot tell what else was in reach.",
}
_WEIGHTS = {
    "no": "The judge does not share the being's weights.",
    "yes": "The judge is the being's own model, and may share its blind spots.",
    "unknown": "Sieve does not know whether the judge shares the being's weights.",
}
_PEOPLE = "The keeper chose the people who judge, and Sieve cannot tell who used their links."


def assurance_of(records: RoundRecords) -> Assurance:
    """Return the facts."""
    subjects = [kind for kind in STATEMENTS if records.of(kind)]
    return Assurance(
        self_witnessed=records.plan.self_witnessed,
        time="authority" if all(stamped(records, kind) for kind in subjects) else "adjudicator",
        probes=_probes(records),
        shared_weights=_shared_weights(records.plan),
    )


def statement_for(records: RoundRecords, assurance: Assurance) -> tuple[str, ...]:
    """Return the sentences."""
    adjudicator = f"the adjudicator ({fingerprint(records.plan.adjudicator)})"
    return (
        f"Self-witnessed: the keeper or the being controls {adjudicator}, and could read or "
        "forge anything in this round."
        if assurance.self_witnessed
        else f"The keeper declares that someone else controls {adjudicator}.",
        "The adjudicator and an RFC 3161 authority witnessed the time."
        if assurance.time == "authority"
        else "The adjudicator witnessed the time, by its own clock.",
        *(
            f"The {STATEMENTS[str(entry.body['of'])]} has no stamp from the {entry.body['by']}: "
            f"{entry.body['reason']}"
            for entry in records.of("unstamped")
        ),
        "A timestamp proves that the plan existed by then, not that this consolidation was the "
        "first attempt.",
        _PROBES[assurance.probes],
        _WEIGHTS[assurance.shared_weights],
        *([_PEOPLE] if any(judge.name == PERSON.name for judge in records.plan.judges) else []),
        "Judges were blind to labels, not to content: they and the adjudicator read the redacted "
        "memory.",
    )


def _probes(records: RoundRecords) -> Literal["none", "closed-book", "open-book"]:
    if not records.of("answer"):
        return "none"
    answered = records.last("answered")
    if answered is None or records.erased:
        return "open-book"
    closed = records.read(answered.blobs["answers"], Answers).closed_book
    return "closed-book" if closed else "open-book"


def _shared_weights(plan: Preregistration) -> Literal["no", "yes", "unknown"]:
    chat_models = {judge.name for judge in plan.judges} - {"local", "lexical", PERSON.name}
    if not chat_models:
        return "no"
    return "yes" if plan.being_model in chat_models else "unknown"
