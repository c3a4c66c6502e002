"""Write a round's questions so that nothing in them tells a foil from a control.

Every sentence that is asked about gets the same three questions: a cue for one detail, a statement
to recognise, and whether it seems a control. For a control the statement is the sentence itself.
For a *decoy*, an ordinary sentence chosen to resemble a control, it is the foil: the sentence with
that detail swapped.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle, islice

from sieve.adjudication.questions.cues import ClozeWriter, Cue, FoilMaker, plant, rewrite
from sieve.adjudication.questions.gaps import gives_away
from sieve.judging.scope import Scope
from sieve.prereg.draw import pool
from sieve.records.controls import Control
from sieve.records.errors import SieveError
from sieve.records.judging import Judge
from sieve.records.memory import Consolidation, Passage
from sieve.records.probes import STAGES, AnswerKey, KeyEntry, Question, Questions, Stage
from sieve.records.protocol import Protocol
from sieve.sealing.seeds import shuffled, token
from sieve.text.sentences import wording

_DECOYS_A_FOIL = 12
_SPARES = 2


@dataclass(frozen=True)
class _Subject:
    """A sentence that is asked about: a control, a decoy with its foil, or a control with one."""

    cue: Cue
    control: Control | None = None
    foil: Control | None = None


def write_questions(
    seed: str,
    controls: Sequence[Control],
    consolidation: Consolidation,
    protocol: Protocol,
    *,
    judge: Judge,
    unused: Callable[[str], bool],
) -> tuple[Questions, AnswerKey]:
    """Return the questions for the drawn controls, and the key that stays sealed."""
    scope, stages = Scope.of(consolidation), protocol.probes.stages
    planted = plant(seed, protocol.controls.planted, scope, unused)
    subjects: list[_Subject] = []
    caveats: list[str] = []
    if {"cued", "recognition", "blinding"} & set(stages):
        placed = [control for control in controls if control.side is not None]
        subjects, caveats = _subjects(
            seed, placed, scope, protocol, FoilMaker(scope, judge, unused)
        )
    asked = [pair for stage in STAGES if stage in stages for pair in _ask(seed, stage, subjects)]
    questions = Questions(
        questions=tuple(question for question, _ in asked),
        planted=tuple(control.passage.text for control in planted),
    )
    return questions, AnswerKey(
        controls=(*(subject.foil for subject in subjects if subject.foil), *planted),
        entries={question.id: entry for question, entry in asked if entry},
        caveats=tuple(caveats),
    )


def _subjects(
    seed: str, controls: Sequence[Control], scope: Scope, protocol: Protocol, maker: FoilMaker
) -> tuple[list[_Subject], list[str]]:
    writer = ClozeWriter([c.passage() for c in (*scope.old.values(), *scope.source.values())], seed)
    texts = [control.passage.text for control in controls]
    cued = [
        _Subject(cue, control)
        for control in shuffled(controls, seed, "subjects")
        if (cue := writer.write(control.passage, beside=_others(texts, control.passage)))
    ]
    wanted = protocol.controls.foils if cued else 0
    if not {"recognition", "blinding"} & set(protocol.probes.stages):
        wanted = 0
    decoys = _decoys(seed, cued, texts, scope, writer, wanted)
    caveats = []
    if protocol.probes.writer:
        try:
            cued, decoys = _rewritten(cued, decoys, protocol.probes.writer, seed)
        except SieveError as error:
            caveats.append(f"Cues and foils were made by rule, as the writer failed: {error.cause}")
    subjects = _with_foils(seed, cued, decoys, maker, wanted)
    if unasked := len(controls) - len(cued):
        caveats.append(f"No fair cue could be made for {unasked} of {len(controls)} controls.")
    if (made := sum(subject.foil is not None for subject in subjects)) < wanted:
        caveats.append(f"The record yielded only {made} of the {wanted} foils.")
    return subjects, caveats


def _others(texts: Sequence[str], passage: Passage) -> str:
    return "\n".join(text for text in texts if text != passage.text)


def _decoys(
    seed: str,
    cued: Sequence[_Subject],
    taken: Sequence[str],
    scope: Scope,
    writer: ClozeWriter,
    wanted: int,
) -> list[Cue]:
    """Match an ordinary sentence to each control in turn, by side, kind of gap and length."""
    seen = {wording(text) for text in taken}
    beside = "\n".join(taken)
    answers = [subject.cue.gap.answer for subject in cued]
    candidates: dict[Cue, tuple[str, bool]] = {}
    for side, claims in (("before", scope.old), ("source", scope.source)):
        ordinary = shuffled(pool(claims.values(), without=()), seed, f"decoys/{side}")
        for claim in islice(ordinary, wanted * _DECOYS_A_FOIL + len(taken) if wanted else 0):
            if wording(claim.text) not in seen:
                seen.add(wording(claim.text))
                if (cue := writer.write(claim.passage(), beside=beside)) and cue.swaps:
                    candidates[cue] = (side, any(gives_away(claim.text, a) for a in answers))

    def distance(cue: Cue, model: _Subject) -> tuple[bool, bool, bool, int]:
        side, telling = candidates[cue]
        own, other = cue.gap, model.cue.gap
        return (
            model.control is not None and side != model.control.side,
            own.kind != other.kind,
            telling,
            abs(len(own.passage.text) - len(other.passage.text)),
        )

    chosen = []
    for model in islice(cycle(cued), min(wanted * _SPARES, len(candidates))):
        chosen.append(min((distance(cue, model), at, cue) for at, cue in enumerate(candidates))[2])
        del candidates[chosen[-1]]
    return chosen


def _rewritten(
    cued: Sequence[_Subject], decoys: Sequence[Cue], writer: str, seed: str
) -> tuple[list[_Subject], list[Cue]]:
    cues = rewrite([*(subject.cue for subject in cued), *decoys], writer, seed)
    subjects = [_Subject(cue, each.control) for cue, each in zip(cues, cued, strict=False)]
    return subjects, cues[len(cued) :]


def _with_foils(
    seed: str, cued: Sequence[_Subject], decoys: Sequence[Cue], maker: FoilMaker, wanted: int
) -> list[_Subject]:
    """Make foils of decoys; a memory with too few lends up to half of its held controls."""
    foils = dict(islice(maker.make(decoys).items(), wanted))
    subjects = [*cued, *(_Subject(cue) for cue in foils)]
    held = [each.cue for each in cued if each.control and each.control.kind == "held"]
    if (short := min(wanted - len(foils), (len(held) - len(foils)) // 2)) > 0:
        foils |= islice(maker.make(held).items(), short)
    return [
        _Subject(
            each.cue, each.control, _foil(seed, foils[each.cue]) if each.cue in foils else None
        )
        for each in subjects
    ]


def _foil(seed: str, passage: Passage) -> Control:
    return Control(id=token(seed, f"foil/{passage.text}"), kind="foil", passage=passage)


def _ask(
    seed: str, stage: Stage, subjects: Sequence[_Subject]
) -> Iterator[tuple[Question, KeyEntry | None]]:
    if stage in ("free", "awareness"):
        yield Question(id=token(seed, f"question/{stage}"), stage=stage), None
        return
    for position, subject in enumerate(shuffled(subjects, seed, f"order/{stage}")):
        gap, control, foil = subject.cue.gap, subject.control, subject.foil
        about = (foil or control) if stage == "recognition" else (control or foil)
        assert about is not None
        texts = {"cued": subject.cue.question, "recognition": about.passage.text}
        question = Question(
            id=token(seed, f"question/{stage}/{position}"),
            stage=stage,
            text=texts.get(stage, gap.cloze),
            context=gap.passage.context,
        )
        yield question, KeyEntry(control=about.id, answer=gap.answer, kind=gap.kind)
