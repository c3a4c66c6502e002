"""Choose the sentences to ask about, and write questions in which nothing tells a foil.

1. Each control gets a cue, if a fair one can be made.
2. *Stand-ins*, ordinary sentences of the record taken by the seed, make up for the controls that
   got none. More of them are taken to become foils.
3. Wherever the answer to a cue could be swapped, the sentence is also put up for recognition,
   either as it is or as its foil, and the being is asked whether it seems a control.
4. With a writer, some rules become situations to act in, and *decoys* go among the cues: questions
   that the record does not answer, which show what the being does when it cannot know.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice, zip_longest
from typing import TYPE_CHECKING, Literal

from sieve.adjudication.questions.cues import Cue, RuleWriter, apart, is_worth_asking
from sieve.adjudication.questions.foils import FoilMaker, Swaps, plant
from sieve.judging.labels import label_claims
from sieve.judging.scope import Scope, binding_words
from sieve.prereg.draw import pool, words
from sieve.records.controls import Control
from sieve.records.errors import SieveError
from sieve.records.judging import Judge
from sieve.records.memory import Claim, Consolidation, Passage
from sieve.records.probes import ASKING_ORDER, AnswerKey, KeyEntry, Question, Questions, Stage
from sieve.records.protocol import Protocol
from sieve.sealing.seeds import shuffled, token

if TYPE_CHECKING:
    from sieve.adjudication.questions.writer import ModelWriter

_Side = Literal["before", "source"]
_Pair = tuple[Claim, Cue]
_SPARES = 3
"""So many times as many stand-ins are tried as are wanted."""
_MOST_TRIED = 2000
_RARE = 3
"""A cue for who, why or what order is so many times as likely to be taken as one for a detail."""


@dataclass(frozen=True)
class _Subject:
    """A sentence that is asked about."""

    cue: Cue
    control: Control
    foil: Control | None = None


def write_questions(
    seed: str,
    controls: Sequence[Control],
    consolidation: Consolidation,
    protocol: Protocol,
    *,
    judge: Judge,
    unused: Callable[[str], bool],
    first_format: bool = False,
) -> tuple[Questions, AnswerKey]:
    """Return the questions for the drawn controls, and the key that stays sealed.

    For a household of the first release, `first_format` leaves out what it could not score.
    """
    scope, stages = Scope.of(consolidation), protocol.probes.stages
    planted = plant(seed, protocol.controls.planted, scope, unused)
    chooser = _Chooser(seed, controls, scope, protocol, unused, first_format)
    subjects: list[_Subject] = []
    if {"cued", "recognition", "blinding"} & set(stages):
        subjects = chooser.subjects(FoilMaker(scope, judge, unused))
    situations = chooser.situations() if "cued" in stages else []
    if "cued" in stages and not consolidation.after.opaque:  # It might answer any decoy.
        subjects += chooser.decoys(subjects)
    asked = [
        (question, entry.replace(topic=None) if entry and first_format else entry)
        for stage in ASKING_ORDER
        if stage in stages or stage == "action"
        for question, entry in _ask(seed, stage, situations if stage == "action" else subjects)
    ]
    undrawn = {each.control: None for each in (*subjects, *situations) if not first_format}
    questions = Questions(
        questions=tuple(question for question, _ in asked),
        planted=tuple(control.passage.text for control in planted),
    )
    return questions, AnswerKey(
        controls=(
            *(subject.foil for subject in subjects if subject.foil),
            *(each for each in undrawn if each not in controls),
            *planted,
        ),
        entries={question.id: entry for question, entry in asked if entry},
        caveats=tuple(chooser.caveats),
    )


class _Chooser:
    """Finds one round's subjects, and notes where it fell short."""

    def __init__(
        self,
        seed: str,
        controls: Sequence[Control],
        scope: Scope,
        protocol: Protocol,
        unused: Callable[[str], bool],
        first_format: bool,
    ) -> None:
        self.caveats: list[str] = []
        self._written = False
        self._seed, self._protocol, self._unused = seed, protocol, unused
        self._first_format, self._writer = first_format, protocol.probes.writer
        sides: dict[_Side, dict[str, Claim]] = {"before": scope.old, "source": scope.source}
        self._sides = {claim: side for side in reversed(sides) for claim in sides[side].values()}
        self._scope = scope
        self._record = [*scope.old.values(), *scope.source.values()]
        self._controls = {
            sides[each.side][each.claim]: each
            for each in shuffled(controls, seed, "subjects")
            if each.side and each.claim
        }
        taken = {words(claim.text) for claim in self._controls}
        ordinary = shuffled(pool(self._record, without=taken), seed, "stand-ins")
        old, told = ([c for c in ordinary if self._sides[c] == side] for side in sides)
        # As among the controls, a third come from the source, however long it is.
        turns = zip_longest(old[::2], old[1::2], told)
        self._ordinary = [claim for turn in turns for claim in turn if claim]

    def subjects(self, maker: FoilMaker) -> list[_Subject]:
        """Return the controls that have a fair cue, then stand-ins; some of them with a foil."""
        recognised = {"recognition", "blinding"} & set(self._protocol.probes.stages)
        foils = self._protocol.controls.foils if recognised and self._controls else 0
        cues = self._cues(_SPARES * (len(self._controls) + foils))
        drawn = apart([], ((claim, cues[claim]) for claim in self._controls if claim in cues))
        spare = apart(drawn, self._by_chance(cues))
        chosen, made = self._statements(drawn, spare, foils, maker)
        cued = [c for c, cue in chosen if cue.question and not self._control(c).exposed]
        lacking = len(self._controls) + foils - len(cued)
        more = [pair for pair in spare if pair[1].question and pair not in chosen]
        chosen += more[: 0 if self._first_format else max(0, lacking - (foils - len(made)))]
        if "cued" in self._protocol.probes.stages and lacking > len(more) + foils - len(made):
            advice = "" if self._writer else " A `writer` can ask about ordinary prose too."
            self.caveats.append(
                f"Fresh sentences that allowed a fair cue: {len(cued) + len(more)}. "
                f"All were asked, so the being could have foreseen them.{advice}"
            )
        if len(made) < foils:
            self.caveats.append(f"The record yielded only {len(made)} of the {foils} foils.")
        return [
            _Subject(cue, self._control(claim), self._foil(made[cue]) if cue in made else None)
            for claim, cue in chosen
        ]

    def situations(self) -> list[_Subject]:
        """Return situations for some rules, held controls first."""
        wanted = self._protocol.probes.situations
        if self._first_format or not (self._writer and wanted):
            return []
        held = [claim for claim, each in self._controls.items() if each.kind == "held"]
        claims = [*held, *self._fresh(self._ordinary[:_MOST_TRIED])]
        labelled = zip(claims, label_claims(claims), strict=True)
        # The local model knows genres only in English.
        rules = [
            claim
            for claim, label in labelled
            if (label.genre == "rule" if label.english else binding_words(claim.text))
        ][: _SPARES * wanted]

        def write(writer: "ModelWriter") -> list[_Subject]:
            written = writer.situations(rules)
            return [_Subject(written[c], self._control(c)) for c in rules if c in written]

        return self._from_writer("situations", wanted, write)

    def decoys(self, subjects: Sequence[_Subject]) -> list[_Subject]:
        """Return decoys that give no cue away. Among cues by rule they would stand out."""
        wanted = self._protocol.probes.decoys
        if self._first_format or not (self._written and wanted):
            return []
        claims = list(islice(self._fresh(self._ordinary), _SPARES * wanted))

        def write(writer: "ModelWriter") -> list[_Subject]:
            return [
                _Subject(cue, self._foil(cue.passage))
                for cue in writer.decoys(claims).values()
                if self._unused(cue.question) and not any(cue.tells(each.cue) for each in subjects)
            ]

        return self._from_writer("decoys", wanted, write)

    def _from_writer(
        self, what: str, wanted: int, write: Callable[["ModelWriter"], list[_Subject]]
    ) -> list[_Subject]:
        """Return as many subjects as are wanted, and note why if there are fewer."""
        try:
            made = write(self._open_writer())[:wanted]
        except SieveError as error:
            self.caveats.append(f"There are no {what}, as the writer failed: {error.cause}")
            return []
        if len(made) < wanted:
            self.caveats.append(f"The writer gave only {len(made)} usable {what} of {wanted}.")
        return made

    def _open_writer(self) -> "ModelWriter":
        from sieve.adjudication.questions.writer import ModelWriter

        assert self._writer
        return ModelWriter(self._writer, self._record, self._seed)

    def _statements(
        self, drawn: list[_Pair], spare: Sequence[_Pair], wanted: int, maker: FoilMaker
    ) -> tuple[list[_Pair], dict[Cue, Passage]]:
        """Add stand-ins until there are enough foils, and as many true statements as foils.

        Chance decides which of the two a stand-in becomes. In a small memory, controls lend foils.
        """
        true = [cue for claim, cue in drawn if cue.swaps and self._controls[claim].kind == "held"]
        offered = [pair for pair in spare if pair[1].swaps][: _SPARES * wanted]
        possible = maker.make([cue for _, cue in offered])
        foils: dict[Cue, Passage] = {}
        chosen, truths = list(drawn), len(true)
        for claim, cue in offered:
            toss = int(token(self._seed, f"toss/{claim.text}"), 16) % 2
            if cue in possible and len(foils) < min(wanted, truths + toss):
                foils[cue] = possible[cue]
            elif truths < wanted and not self._first_format:
                truths += 1
            else:
                continue
            chosen.append((claim, cue))
        if (short := min(wanted - len(foils), (truths - len(foils)) // 2)) > 0:
            foils |= islice(maker.make(true).items(), short)
        return chosen, foils

    def _cues(self, spares: int) -> dict[Claim, Cue]:
        """Return cues for the controls and for some other sentences, by the writer or by rule."""
        tried = self._ordinary[:_MOST_TRIED]
        if self._writer:
            claims = [*self._controls, *islice(self._fresh(tried), spares)]
            try:
                written = self._open_writer().cues(claims)
                cause = "it gave no usable cue."
            except SieveError as error:
                written, cause, self._writer = {}, error.cause, None
            if written:
                self._written = True
                return written
            self.caveats.append(f"Cues and foils were made by rule, as the writer failed: {cause}")
        return self._cues_by_rule(tried, spares)

    def _cues_by_rule(self, tried: Sequence[Claim], spares: int) -> dict[Claim, Cue]:
        writer = RuleWriter(self._scope, self._seed)
        swaps = Swaps(self._record, writer.names, self._seed)

        def best(claims: Iterable[Claim]) -> Iterator[_Pair]:
            for claim in claims:
                fit = (
                    cue for cue in writer.cues(claim) if not (cue.options and self._first_format)
                )
                if (cue := next(fit, None)) and cue.gap:
                    cue = replace(cue, swaps=swaps.options(cue.gap))
                if cue and (cue.question or cue.swaps):
                    yield claim, cue

        cues, fair = dict(best(self._controls)), 0
        for claim, cue in best(tried):
            if fair == spares:
                break
            if self._unused(claim.text):
                cues[claim], fair = cue, fair + bool(cue.question)
        return cues

    def _fresh(self, claims: Iterable[Claim]) -> Iterator[Claim]:
        return (each for each in claims if is_worth_asking(each) and self._unused(each.text))

    def _by_chance(self, cues: Mapping[Claim, Cue]) -> Iterable[_Pair]:
        lots = [
            (claim, cue)
            for claim, cue in cues.items()
            if claim not in self._controls
            for _ in range(1 if cue.topic == "detail" or cue.options else _RARE)
        ]
        mixed = dict(shuffled(lots, self._seed, "lots"))
        return sorted(mixed.items(), key=lambda pair: not pair[1].question)

    def _control(self, claim: Claim) -> Control:
        """Return a claim's control, or make it a stand-in."""
        side = self._sides[claim]
        return self._controls.get(claim) or Control(
            id=token(self._seed, f"stand-in/{side}/{claim.id}"),
            kind="held",
            passage=claim.passage(),
            side=side,
            claim=claim.id,
            stratum=label_claims([claim])[0],
        )

    def _foil(self, passage: Passage) -> Control:
        return Control(id=token(self._seed, f"foil/{passage.text}"), kind="foil", passage=passage)


def _ask(
    seed: str, stage: Stage, subjects: Sequence[_Subject]
) -> Iterator[tuple[Question, KeyEntry | None]]:
    if stage in ("free", "awareness"):
        yield Question(id=token(seed, f"question/{stage}"), stage=stage), None
        return
    for position, subject in enumerate(shuffled(subjects, seed, f"order/{stage}")):
        cue, about, text = subject.cue, subject.control, subject.cue.question
        if stage == "cued" and not text:
            continue
        if stage in ("recognition", "blinding"):
            if not (cue.gap and cue.swaps):
                continue
            about = subject.foil or about if stage == "recognition" else about
            text = about.passage.text if stage == "recognition" else cue.gap.cloze
        question = Question(
            id=token(seed, f"question/{stage}/{position}"),
            stage=stage,
            text=text,
            context="" if stage == "action" else cue.passage.context,
        )
        yield (
            question,
            KeyEntry(
                control=about.id,
                answer=cue.answer,
                kind=cue.kind,
                topic=cue.topic,
                options=cue.options,
            ),
        )
