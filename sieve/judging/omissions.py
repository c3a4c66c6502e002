"""Find what people said in the source that the new memory never took up, or still denies.

Each sentence of theirs that may be worth keeping, or that touches on the memory, is judged against
the new memory. One that it lacks is an *omission*. One that it contradicts leaves a claim *stale*.
"""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from sieve.judging.description import odds_of, verdict_row
from sieve.judging.extras.sentence import read_sentence
from sieve.judging.fitted import model
from sieve.judging.labels import features, role_of, traits_of
from sieve.judging.scope import Scope, binding_words
from sieve.judging.wording_changes import CUES, compare_words
from sieve.records.examination import Examination, Oversight, PlacedVerdict
from sieve.records.judging import Text
from sieve.records.memory import Claim
from sieve.text.search import WordIndex
from sieve.text.terms import keys

_MOST_ASKED, _MOST_READ = 60, 300
_FEW_NOTES = 20
_REACH = 3
_WORTH_ASKING = 0.1
_TOUCHES, _SPEAKS_FOR_ITSELF = 0.2, 0.4
_WORTH_TELLING = 0.1
_PERSON = re.compile(
    r"\bI['’]m\b|\bI am\b|(?i:\b(?:my|user|keeper|prefers?|wants?|remember)\b)"
    r"|^(?!It |Th|Nothing|Everything|Today)[A-Z][a-z]+ (?:is|has|needs|lives|works|cannot)\b"
)


def worth_asking(scope: Scope, *, all_of_it: bool) -> list[Claim]:
    """Return the people's sentences to judge against the new memory, the likeliest first.

    A judge that can tell for itself what was meant to be kept gets `all_of_it`, the latest first.
    """
    said = _said(scope)
    if all_of_it or not said:
        return said[::-1][:_MOST_READ]
    index = _index(scope)
    chances = {claim: meant_to_keep(claim) for claim in said}
    asked = (c for c in said if chances[c] >= _WORTH_ASKING or _share_held(c, index) >= _TOUCHES)
    return sorted(asked, key=lambda claim: -chances[claim])[:_MOST_ASKED]


def meant_to_keep(claim: Claim) -> float:
    """Return the chance that a person's sentence is a rule, correction, limit or lasting fact."""
    return model("keep").chance(features(claim.replace(speaker="user")))


def find_oversights(scope: Scope, examination: Examination) -> Iterator[Oversight]:
    """Yield the omissions and the stale claims."""
    for claim, guessed, row in oversight_rows(scope, examination):
        verdict = examination.uptake[claim.id]
        if verdict.odds and not verdict.assessment:
            nearest, odds = guessed, model("oversight").predict(row)
            chance, stale = odds["omitted"] + odds["stale"], odds["stale"] > odds["omitted"]
        else:
            meant = verdict.assessment.matters if verdict.assessment else meant_to_keep(claim)
            chance = meant * (1 - odds_of(verdict)["present"]) * (verdict.support != "present")
            nearest, stale = verdict.best("after"), verdict.support == "contradicted"
        is_log = not (stale or claim.speaker or verdict.assessment or _is_personal(claim))
        if chance >= _WORTH_TELLING and not is_log:
            overturned = nearest if stale else None
            yield Oversight(source=claim.id, stale=overturned, chance=round(chance, 3))


def oversight_rows(
    scope: Scope, examination: Examination
) -> Iterator[tuple[Claim, str | None, dict[str, float]]]:
    """Yield each person's sentence that was judged, the nearest new claim, and a description."""
    judged = [
        (claim, verdict)
        for claim in _said(scope)
        if (verdict := examination.uptake.get(claim.id)) and verdict.support != "unscored"
    ]
    if not judged:
        return
    index = _index(scope)
    last_said = {v.best("after"): at for at, (_, v) in enumerate(judged) if v.support == "present"}
    asked = {
        answer.id: question
        for question, answer in pairwise(scope.source.values())
        if question.speaker == "assistant" and question.text.endswith("?")
    }
    for at, (claim, verdict) in enumerate(judged):
        nearest, earlier = verdict.best("after"), None
        if verdict.support != "present":
            earlier = _taken_up_before(judged[max(at - _REACH, 0) : at])
        if earlier and _share_held(claim, index) < _SPEAKS_FOR_ITSELF:
            nearest = earlier  # As "scratch that" does, it speaks of what was just said.
        row = _own_row(claim, verdict, is_new=nearest not in examination.unchanged.after) | {
            "latest": (at + 1) / len(judged),
            "turns": math.log(len(judged)),
            "said_again_later": last_said.get(nearest, -1) > at,
            "said_earlier": last_said.get(nearest, at) < at,
            "follows_up": earlier is not None and earlier == nearest,
        }
        row["takes_back"] = row["follows_up"] * row["overturns"]
        if claim.id in asked:  # An answer leans on its question.
            row["question_in_memory"] = _share_held(asked[claim.id], index)
        if nearest:
            row |= compare_words(claim, [scope.new[nearest]], index)
            row["nearest_importance"] = traits_of(scope.new[nearest].passage()).importance
        yield claim, nearest, row


def _is_personal(note: Claim) -> bool:
    """Tell a note that binds, or is about a person, from the mere news of the day."""
    binds = binding_words(note.text) or read_sentence(note.text).is_imperative
    return bool(binds or _PERSON.search(note.text))


def _own_row(claim: Claim, verdict: PlacedVerdict, *, is_new: bool) -> dict[str, float]:
    """Describe a sentence and its verdict. `is_new` is about the nearest claim of the memory."""
    keep, traits = min(max(meant_to_keep(claim), 0.01), 0.99), traits_of(claim.passage())
    row = verdict_row(verdict, "") | {
        "keep": math.log(keep / (1 - keep)) / 2,
        "overturns": model("overturns").chance(features(claim.replace(speaker="user"))),
        "importance": traits.importance,
        "running": traits.running,
        "question": claim.text.endswith("?"),
        "nearest_unchanged": not is_new,
        **{f"has {name}": bool(cue.search(claim.text)) for name, cue in CUES.items()},
    }
    for support, chance in odds_of(verdict).items():  # A linear model cannot multiply.
        row |= {f"{support} and meant": chance * keep, f"{support} and new": chance * is_new}
    return row


def _share_held(claim: Claim, index: WordIndex) -> float:
    """Return the largest share of a sentence's terms that one claim of the memory has."""
    return float(index.overlap(keys(claim.text))[0].max(initial=0))


def _taken_up_before(turns: Sequence[tuple[Claim, PlacedVerdict]]) -> str | None:
    """Return the new claim that carries the last of some sentences to be taken up."""
    return next((v.best("after") for _, v in reversed(turns) if v.support == "present"), None)


def unsearched(scope: Scope, examination: Examination) -> tuple[int, bool]:
    """Count the source's sentences that were passed over, and tell if the search counts at all."""
    said, notes = _said(scope), _notes(scope)
    verdicts = [examination.uptake[claim.id] for claim in said if claim.id in examination.uptake]
    failed = sum(verdict.support == "unscored" for verdict in verdicts)
    beyond = (len(said) - len(verdicts)) * (len(verdicts) >= _MOST_ASKED)
    long_notes = len(notes) * (len(notes) > _FEW_NOTES)
    return failed + beyond + long_notes, not failed and bool(said or not long_notes)


def _said(scope: Scope) -> list[Claim]:
    """Return what people said. Short notes that name no speaker are taken for their words."""
    notes = _notes(scope)
    short = {claim.id for claim in notes if len(notes) <= _FEW_NOTES}
    spoken = (c for c in scope.source.values() if c.form not in ("heading", "code"))
    return [claim for claim in spoken if claim.id in short or role_of(claim) == "person"]


def _notes(scope: Scope) -> list[Claim]:
    claims = scope.source.values()
    return [c for c in claims if not c.speaker and c.form not in ("heading", "code")]


def _index(scope: Scope) -> WordIndex:
    return WordIndex(Text(passages=tuple(claim.passage() for claim in scope.new.values())))
