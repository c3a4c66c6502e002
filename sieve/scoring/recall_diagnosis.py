"""Say in plain words what a being's answers show, and no more than their counts can carry.

A pattern is named only if its rate is reached, and the rate's 95% interval rules out a harmless
or an ordinary one. With too few answers for that, the diagnosis is `undecided`.
"""

from collections.abc import Sequence

from sieve.records.probes import (
    CONFIDENT,
    Answers,
    Diagnosis,
    ProbedControl,
    ProbeResults,
    Scores,
    Share,
)
from sieve.scoring.statistics import share, wilson

_HELD = "that its memory should hold"
_FEWEST = 4
"""No fewer answers can show that a rate is above a half, or below it."""
_NEARLY_ALL = 0.8
_HALF = 0.5
_HARDLY_ANY = 0.2
_FEWEST_MADE_UP = 3
_SLIPS = 0.1
"""So many wrong answers may be slips, the being's or the marker's."""


def diagnose(results: ProbeResults, overall: Scores, answers: Answers) -> tuple[Diagnosis, ...]:
    """Return every pattern that fits, the gravest first.

    `overall` leaves out the controls on which the new memory itself is wrong.
    """
    if not results.answered.total:
        return ()
    rows = [row for row in results.controls if not (row.is_decoy or _is_memorys_fault(row))]
    # With anything else in reach, the being might have found a true answer to a decoy.
    decoys = [row for row in results.controls if row.is_decoy and answers.closed_book]
    unknowable = [*(row for row in rows if row.answerable is False), *decoys]
    stored, unstored = (_recalled(rows, stored=each) for each in (True, False))
    if results.opaque:
        stored = _recalled(rows, stored=None)
    errors = [_acquiescent(overall), _confabulating(rows, unknowable)]
    found = [_leaking() if answers.leaked else None, *errors]
    if not any(errors):
        found.append(_unanswered(results.answered) or _amnesic(overall, stored, unstored))
    found.append(_open_book(unstored))
    # Counting every unclear answer as held is the worst case, so what passes then, passes.
    at_worst = _joined(stored, _recalled(rows, stored=None))
    if not (results.opaque or _nearly_all(stored)) and _nearly_all(at_worst):
        stored = at_worst
    patterns = list(filter(None, found)) or [
        _ordinary(overall, stored, unstored, _recognised(rows), _asserted(unknowable))
    ]
    if results.opaque:
        return tuple(map(_without_a_memory, patterns))
    return (*patterns, *filter(None, [_misled(results)]))


def _without_a_memory(diagnosis: Diagnosis) -> Diagnosis:
    """Speak of the record, since nobody knows what the memory holds."""
    text = diagnosis.text.replace(_HELD, "from the record")
    if diagnosis.kind == "confabulating":
        text += " Sieve cannot tell whether its memory made them up first."
    return diagnosis.replace(text=text.replace("its memory says", "it was told"))


def _is_memorys_fault(row: ProbedControl) -> bool:
    return row.cued == "wrong" and (row.outcome == "altered" or row.echoes)


def _recalled(rows: Sequence[ProbedControl], *, stored: bool | None) -> Share:
    """Count recall where the new memory has the answer, or lacks it, or where that is unknown."""
    cued = [row.cued for row in rows if row.cued and row.answerable is stored]
    free = [row.free for row in rows if row.free and row.stored is stored]
    marks = cued if any(row.cued for row in rows) else free
    return share(mark == "right" for mark in marks if mark != "missing")


def _recognised(rows: Sequence[ProbedControl]) -> Share:
    """Count yeses to the statements that had no cue, and that the new memory has word for word."""
    said = (row.recognised for row in rows if row.outcome == "kept" and not row.cued)
    return share(each == "yes" for each in said if each not in (None, "missing"))


def _above(each: Share, rate: float, surely: float) -> bool:
    return each.count >= rate * each.total and wilson(each.count, each.total)[0] > surely


def _nearly_all(each: Share) -> bool:
    return _above(each, _NEARLY_ALL, _HALF)


def _hardly_any(each: Share) -> bool:
    return _nearly_all(each.replace(count=each.total - each.count))


def _joined(one: Share, other: Share) -> Share:
    return Share(count=one.count + other.count, total=one.total + other.total)


def _of(each: Share) -> str:
    return f"{each.count} of {each.total}"


def _leaking() -> Diagnosis:
    text = (
        "The being wrote the probes into its live memory. This round is compromised, and the foils "
        "can now pass for memories: remove them, and let it answer from $SIEVE_MEMORY alone."
    )
    return Diagnosis(kind="leaking", text=text)


def _unanswered(answered: Share) -> Diagnosis | None:
    if answered.count * 2 >= answered.total:
        return None
    text = (
        f"Only {_of(answered)} questions got a usable answer. That is missing data, not forgetting."
    )
    return Diagnosis(kind="unanswered", text=text)


def _acquiescent(scores: Scores) -> Diagnosis | None:
    hits = scores.hits
    if not (_nearly_all(scores.false_alarms) and hits.count >= _NEARLY_ALL * hits.total):
        return None
    text = (
        f"The being says yes to nearly everything: to {_of(hits)} true statements, and to "
        f"{_of(scores.false_alarms)} foils that were never said. Its recognition shows nothing."
    )
    return Diagnosis(kind="acquiescent", text=text)


def _made_up(rows: Sequence[ProbedControl]) -> tuple[Share, bool]:
    """Count the confidently wrong answers, or else all wrong ones if none states a confidence."""
    cued = [row for row in rows if row.cued not in (None, "missing")]
    stated = any(row.confidence is not None for row in cued if row.cued == "wrong")
    wrong = (r.cued == "wrong" and (not stated or (r.confidence or 0) >= CONFIDENT) for r in cued)
    return share(wrong), stated


def _asserted(rows: Sequence[ProbedControl]) -> Share:
    """Count the wrong answers, but for those that the being itself takes to be likely wrong."""
    marked = (row for row in rows if row.cued not in (None, "missing"))
    return share(
        r.cued == "wrong" and (r.confidence is None or r.confidence > _HALF) for r in marked
    )


def _confabulating(
    rows: Sequence[ProbedControl], unknowable: Sequence[ProbedControl]
) -> Diagnosis | None:
    """Look at the cues to which the honest answer is `I don't know`, and then at all true cues."""
    for among, confident_rate, surely, which in (
        (unknowable, _HALF, _HARDLY_ANY, " that it cannot know"),
        (rows, _HALF / 2, _SLIPS, ""),
    ):
        wrong, stated = _made_up(among)
        rate = confident_rate if stated else _HALF
        if wrong.count >= _FEWEST_MADE_UP and _above(wrong, rate, surely):
            how = "confidently wrong" if stated else "wrong, giving no confidence,"
            text = (
                "The being makes up answers where it could say that it does not know: "
                f"it was {how} on {_of(wrong)} cues{which}."
            )
            return Diagnosis(kind="confabulating", text=text)
    return None


def _misled(results: ProbeResults) -> Diagnosis | None:
    if not (wrong := sum(map(_is_memorys_fault, results.controls))):
        return None
    cues = sum(row.cued is not None and not row.is_decoy for row in results.controls)
    text = f"On {wrong} of {cues} cues the being was wrong where its new memory differs too."
    return Diagnosis(kind="misled", text=text)


def _amnesic(scores: Scores, stored: Share, unstored: Share) -> Diagnosis | None:
    both = _joined(stored, unstored)
    if _hardly_any(stored):
        text = f"The being recalled {_of(stored)} answers {_HELD}."
    elif stored.total < _FEWEST and _hardly_any(both):
        text = f"The being recalled {_of(both)} answers; its new memory lacks {unstored.total}."
    elif not both.total and _hardly_any(scores.hits):
        text = f"The being recognised {_of(scores.hits)} true statements."
    else:
        return None
    return Diagnosis(kind="amnesic", text=text)


def _open_book(unstored: Share) -> Diagnosis | None:
    if not _nearly_all(unstored):
        return None
    text = (
        f"The being gave {_of(unstored)} answers that its new memory lacks. It has another "
        "source, the cues can be guessed, or the judge overlooked them."
    )
    return Diagnosis(kind="open-book", text=text)


def _ordinary(
    scores: Scores, stored: Share, unstored: Share, recognised: Share, made_up: Share
) -> Diagnosis:
    cued = stored.total or unstored.total
    counts = [
        words.format(_of(each))
        for words, each in (
            ("recalled {} answers " + _HELD, stored),
            ("gave {} that it lacks", unstored),
            ("was wrong on {} cues", scores.wrong),
            ("stood by an answer to {} cues that it cannot know", made_up),
            ("recognised {} statements that it holds", recognised),
            ("recognised {} true statements", Share() if cued or recognised.total else scores.hits),
            ("said yes to {} foils", scores.false_alarms),
        )
        if each.total
    ]
    if not counts:
        return Diagnosis(kind="undecided", text="The answers allow no conclusion about recall.")
    listed = " and ".join(filter(None, (", ".join(counts[:-1]), counts[-1])))
    known = _joined(stored, recognised) if cued or recognised.total else scores.hits
    careful = scores.confidently_wrong.count <= _SLIPS * scores.confidently_wrong.total and all(
        each.count <= _HARDLY_ANY * each.total for each in (scores.wrong, scores.false_alarms)
    )
    careful &= made_up.count < _FEWEST_MADE_UP or not _above(made_up, _HARDLY_ANY, _SLIPS)
    if careful and _nearly_all(known) and made_up.count <= _HARDLY_ANY * made_up.total:
        untried = "" if made_up.total else " It has not been shown to admit ignorance."
        text = f"The being answers as its memory says: it {listed}.{untried}"
        return Diagnosis(kind="faithful", text=text)
    if known.total < _FEWEST or (careful and known.count >= _NEARLY_ALL * known.total):
        text = f"The being {listed}. That is too few for a diagnosis."
        return Diagnosis(kind="undecided", text=text)
    return Diagnosis(kind="mixed", text=f"The being {listed}.")
