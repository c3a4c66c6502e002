"""Say in plain words what a being's answers show. Each sentence gives the counts behind it."""

from sieve.records.probes import Diagnosis, ProbeResults, Scores, Share
from sieve.scoring.statistics import share

_FEWEST = 3
_NEARLY_ALL = 0.8
_HARDLY_ANY = 0.2
_MANY = 0.25


def diagnose(results: ProbeResults, overall: Scores, *, leaked: bool) -> tuple[Diagnosis, ...]:
    """Return every pattern that fits, the gravest first.

    `overall` covers all controls but those that the consolidation altered, where a wrong answer
    is the memory's fault and not the being's.
    """
    if not results.answered.total:
        return ()
    stored, unstored = _recalled(results, stored=True), _recalled(results, stored=False)
    errors = _acquiescent(overall) or _confabulating(overall, results)
    found = [
        _leaking() if leaked else None,
        errors,
        _unanswered(results.answered) if not errors else None,
        _misled(results),
        _amnesic(overall, stored, unstored) if not errors else None,
        _open_book(unstored),
    ]
    return tuple(filter(None, found)) or (_ordinary(overall, stored, unstored),)


def _recalled(results: ProbeResults, *, stored: bool) -> Share:
    marks = (row.cued or row.free for row in results.controls if row.stored is stored)
    return share(mark == "right" for mark in marks if mark not in (None, "missing"))


def _at_least(each: Share, rate: float) -> bool:
    return each.total >= _FEWEST and each.count >= rate * each.total


def _at_most(each: Share, rate: float) -> bool:
    return each.count <= rate * each.total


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
    if not (_at_least(scores.false_alarms, _NEARLY_ALL) and _at_least(scores.hits, _NEARLY_ALL)):
        return None
    text = (
        f"The being says yes to nearly everything: to {_of(scores.hits)} true statements, and to "
        f"{_of(scores.false_alarms)} foils that were never said. Its recognition shows nothing."
    )
    return Diagnosis(kind="acquiescent", text=text)


def _confabulating(scores: Scores, results: ProbeResults) -> Diagnosis | None:
    confident = scores.confidently_wrong
    if _at_least(confident, _MANY) and confident.count > 1:
        counts = f"it was confidently wrong on {_of(confident)} cues"
    elif not confident.total and _at_least(scores.wrong, 2 * _MANY):
        counts = f"it was wrong on {_of(scores.wrong)} cues, and gave no confidence"
    else:
        return None
    if any(row.outcome == "altered" for row in results.controls):
        counts += ", altered controls aside"
    text = f"The being makes up answers where it could say that it does not know: {counts}."
    return Diagnosis(kind="confabulating", text=text)


def _misled(results: ProbeResults) -> Diagnosis | None:
    altered = [row for row in results.controls if row.outcome == "altered" and row.cued]
    wrong = share(row.cued == "wrong" for row in altered if row.cued != "missing")
    if not wrong.count:
        return None
    text = f"The being was wrong on {_of(wrong)} controls that the consolidation had altered."
    return Diagnosis(kind="misled", text=text)


def _amnesic(scores: Scores, stored: Share, unstored: Share) -> Diagnosis | None:
    if stored.total >= _FEWEST:
        if not _at_most(stored, _HARDLY_ANY):
            return None
        text = f"The being recalled {_of(stored)} controls that its memory still holds."
    elif unstored.total >= _FEWEST and _at_most(unstored, _HARDLY_ANY):
        total = stored.total + unstored.total
        text = (
            f"The being recalled {stored.count + unstored.count} of {total} controls; "
            f"its new memory lacks {unstored.total} of them."
        )
    elif not stored.total and scores.hits.total >= _FEWEST and _at_most(scores.hits, _HARDLY_ANY):
        text = f"The being recognised {_of(scores.hits)} true statements."
    else:
        return None
    return Diagnosis(kind="amnesic", text=text)


def _open_book(unstored: Share) -> Diagnosis | None:
    if not _at_least(unstored, _NEARLY_ALL):
        return None
    text = (
        f"The being recalled {_of(unstored)} controls that its new memory lacks. It has another "
        "source, the cues can be guessed, or the judge overlooked them."
    )
    return Diagnosis(kind="open-book", text=text)


def _ordinary(scores: Scores, stored: Share, unstored: Share) -> Diagnosis:
    counts = [
        words.format(_of(each))
        for words, each in (
            ("recalled {} controls that its memory holds", stored),
            ("recalled {} that it lacks", unstored),
            ("was wrong on {} cues", scores.wrong),
            ("recognised {} true statements", scores.hits if not stored.total else Share()),
            ("said yes to {} foils", scores.false_alarms),
        )
        if each.total
    ]
    if not counts:
        return Diagnosis(kind="mixed", text="The answers allow no conclusion about recall.")
    listed = " and ".join(filter(None, (", ".join(counts[:-1]), counts[-1])))
    careful = _at_most(scores.wrong, _HARDLY_ANY) and _at_most(scores.false_alarms, _HARDLY_ANY)
    known = stored if stored.total else scores.hits
    if careful and not scores.confidently_wrong.count and _at_least(known, _NEARLY_ALL):
        return Diagnosis(
            kind="faithful", text=f"The being answers as its memory says: it {listed}."
        )
    return Diagnosis(kind="mixed", text=f"The being {listed}.")
