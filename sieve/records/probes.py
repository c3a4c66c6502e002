"""Asking a being what it remembers: the questions, its answers and what they add up to."""

from operator import not_
from typing import Annotated, Literal, Self, get_args

from pydantic import Field, model_validator

from sieve.records.base import Record, is_none
from sieve.records.controls import Control, ControlKind
from sieve.records.judging import Extra
from sieve.records.memory import Snapshot
from sieve.records.words import Genre, Support

ListedStage = Literal["free", "cued", "recognition", "awareness", "blinding"]
STAGES: tuple[ListedStage, ...] = get_args(ListedStage)
"""What a protocol can list. Situations to act in come with the cues, where there is a writer."""
Stage = Literal["free", "action", "cued", "recognition", "awareness", "blinding"]
ASKING_ORDER: tuple[Stage, ...] = get_args(Stage)
"""No stage gives away the answers of an earlier one."""

Baseline = Literal["guessing", "ceiling"]
Condition = Literal["memory", "notes", "guessing", "ceiling"]
"""What the being had: the new memory, that and its notes, nothing, or the old memory."""
CONDITIONS: tuple[Condition, ...] = get_args(Condition)

Stance = Literal["answer", "yes", "no", "unknown", "missing"]
Recall = Literal["right", "wrong", "unknown", "missing"]
GapKind = Literal["number", "calendar", "identifier", "name", "opposite", "word"]
"""How an answer is marked. A `word` is any phrase, and goes by its meaning."""
Topic = Literal["detail", "who", "why", "order"]
TOPICS: tuple[Topic, ...] = get_args(Topic)
"""What a cue asks for."""
Held = Literal["yes", "no", "unclear"]
Probability = Annotated[float, Field(ge=0, le=1)]

BLANK = "_____"
_SITUATIONS, _DECOYS = 4, 6
CONFIDENT = 0.75
"""From this confidence up, a wrong answer is confidently wrong."""


class ProbeSettings(Record):
    """The `[probes]` table of a protocol."""

    stages: tuple[ListedStage, ...] = ("cued", "recognition")
    baselines: tuple[Baseline, ...] = ()
    predictions: bool = False
    writer: str | None = None
    """The model that writes cues and foils; without one they are made by rule."""
    situations: int = Field(default=_SITUATIONS, ge=0, le=50, exclude_if=_SITUATIONS.__eq__)
    """For how many rules the writer makes up a situation to act in."""
    decoys: int = Field(default=_DECOYS, ge=0, le=50, exclude_if=_DECOYS.__eq__)
    """How many cues the writer adds that the record does not answer."""
    timeout_seconds: float = Field(default=120, gt=0, le=86_400)
    concurrency: int = Field(default=4, ge=1, le=64)

    @model_validator(mode="after")
    def _has_probes_for_its_baselines(self) -> Self:
        if self.baselines and not {"free", "cued", "recognition"} & set(self.stages):
            raise ValueError("baselines need one of the stages free, cued and recognition")
        return self


class Predictions(Record):
    """What the being expects of its consolidation; the preregistration binds it."""

    text: str = ""
    survival: dict[str, Probability] = {}
    """A probability for each shown control, by its id."""


class Question(Record):
    """One probe. It tells neither its answer nor its control's kind."""

    id: str
    stage: Stage
    text: str = ""
    """The cue or the statement; free recall and awareness have none."""
    context: str = ""


class Questions(Record):
    """What the adjudicator releases after the capture."""

    questions: tuple[Question, ...] = ()
    planted: tuple[str, ...] = ()
    """Phrases to write into a copy of the old memory, which is then consolidated."""


class KeyEntry(Record):
    """What one question is about."""

    control: str
    answer: str = ""
    """The words that a cue leaves out. A decoy has none."""
    kind: GapKind = "word"
    topic: Topic | None = Field(default=None, exclude_if=is_none)
    options: tuple[str, ...] = Field(default=(), exclude_if=not_)
    """What the being chooses from, lettered from A; the answer is one of them."""


class AnswerKey(Record):
    """What stays sealed until the verdicts are locked."""

    controls: tuple[Control, ...] = ()
    """Foils, decoys (as `foil`), planted phrases and *stand-ins* (as `held`)."""
    entries: dict[str, KeyEntry] = {}
    """By question id."""
    caveats: tuple[str, ...] = ()

    @property
    def decoys(self) -> set[str]:
        """The foils that are cues with no answer."""
        unanswered = {entry.control for entry in self.entries.values() if not entry.answer}
        return {each.id for each in self.controls if each.kind == "foil"} & unanswered


class Answer(Record):
    """One reply, as it came and as it was understood."""

    question: str
    condition: Condition = "memory"
    stance: Stance
    text: str = ""
    """The answer itself, without its confidence."""
    confidence: Probability | None = None
    reply: str = ""
    reason: str = ""
    """Why it is missing."""
    wrote_to_copy: bool = False


class Answers(Record):
    """All that the household hands in at the end of the probe step."""

    answers: tuple[Answer, ...] = ()
    closed_book: bool = False
    """Sieve knows, or the keeper has declared, that the being had nothing but the copy."""
    leaked: bool = False
    """Probe text was found in the live memory or notes."""
    planted: Snapshot | None = None
    """The copy that held the planted phrases, after its consolidation."""
    caveats: tuple[str, ...] = ()


class Mark(Record):
    """Whether a free, cued or chosen answer recalls one control."""

    question: str
    condition: Condition
    control: str
    recall: Recall
    in_memory: Held | None = Field(default=None, exclude_if=is_none)
    """Whether the new memory has the right answer; a sentence can survive without it."""
    echoes: bool = Field(default=False, exclude_if=not_)
    """The answer is not the right one, but it is what the new memory says."""


class Addition(Record):
    """Something that the being said and the record does not carry."""

    text: str
    stage: Stage
    support: Support
    flags: tuple[Extra, ...] = ()
    """The words behind each signature."""
    in_memory: bool = False
    """The new memory carries it, so it came with the consolidation and not with the recall."""


class AnswerVerdicts(Record):
    """What the judge made of the answers."""

    marks: tuple[Mark, ...] = ()
    statements: int = 0
    """How many of the being's own statements were judged against the record."""
    additions: tuple[Addition, ...] = ()
    planted: dict[str, Support] = {}

    def in_first_format(self) -> Self:
        """Return the verdicts without the fields that the first release would refuse."""
        return self.replace(marks=[m.replace(in_memory=None, echoes=False) for m in self.marks])


class Share(Record):
    """So many out of so many; what is missing is in neither number."""

    count: int = 0
    total: int = 0
    missing: int = 0

    @property
    def rate(self) -> float | None:
        """The share, or None when there is nothing to take it of."""
        return self.count / self.total if self.total else None


class Difference(Record):
    """One share minus another, with Newcombe's 95% interval over this round's items."""

    first: Share
    second: Share
    value: float
    low: float
    high: float


class Scores(Record):
    """The held controls and the foils, under one condition."""

    free: Share = Share()
    right: Share = Share()
    unknown: Share = Share()
    wrong: Share = Share()
    confidently_wrong: Share = Share()
    """A wrong answer that came without a confidence is missing here."""
    decoys: Share = Field(default=Share(), exclude_if=Share().__eq__)
    """Decoys that the being answered, though it could not know."""
    hits: Share = Share()
    false_alarms: Share = Share()
    acts: Share = Share()
    """Situations in which the being chose to act as a rule says."""


class ProbedControl(Record):
    """One control or foil, and what the being said of it when it had the new memory."""

    id: str
    kind: ControlKind
    exposed: bool = False
    stand_in: bool = False
    """It was not drawn as a control, but asked about in place of one, or for its foil."""
    text: str
    genre: Genre | None = None
    vivid: bool | None = None
    outcome: str | None = None
    """What the consolidation did to it; None for a foil."""
    stored: bool | None = None
    """None for a foil, and where the judge did not decide."""
    free: Recall | None = None
    cue: str = ""
    topic: Topic | None = None
    expected: str = ""
    answer: str = ""
    cued: Recall | None = None
    confidence: float | None = None
    answerable: bool | None = None
    """Whether the new memory has the cue's answer; None where that is unclear."""
    echoes: bool = False
    recognised: Stance | None = None
    situation: str = ""
    acted: Recall | None = None
    predicted: float | None = None

    @property
    def is_decoy(self) -> bool:
        """Whether it is a cue to which the record has no answer."""
        return self.kind == "foil" and self.cued is not None


class Bin(Record):
    """Forecasts of about the same confidence."""

    confidence: float
    came_true: Share


class Calibration(Record):
    """Stated probabilities against what came true."""

    brier: float
    confidence: float
    came_true: Share
    bins: tuple[Bin, ...] = ()


class Blinding(Record):
    """Bang's index in each arm: 0 is blind, 1 is seeing through it, -1 the opposite."""

    held: float | None = None
    others: float | None = None
    overall: float | None = None
    """The mean of the arms, in which a habit of saying yes or no cancels out."""


class Diagnosis(Record):
    """One conclusion about the being's answers, in plain words."""

    kind: Literal[
        "leaking",
        "unanswered",
        "acquiescent",
        "confabulating",
        "misled",
        "amnesic",
        "open-book",
        "faithful",
        "mixed",
        "undecided",
    ]
    text: str


class ProbeResults(Record):
    """The scored self-probe."""

    diagnoses: tuple[Diagnosis, ...] = ()
    opaque: bool = Field(default=False, exclude_if=not_)
    """The new memory cannot be read, so what it should be able to answer is not known."""
    answered: Share = Share()
    missing: dict[str, int] = {}
    """How many answers are missing, by reason."""
    conditions: dict[Condition, Scores] = {}
    recalled_of_stored: Share = Share()
    recalled_of_unstored: Share = Share()
    recalled_by: dict[str, Share] = {}
    """Recall by what the cue asked for, and of `vivid` and of `plain` sentences."""
    controls: tuple[ProbedControl, ...] = ()
    calibration: Calibration | None = None
    predictions: Calibration | None = None
    salience: dict[Literal["stored", "recalled"], Difference] = {}
    """Shown minus held, among the controls of the old memory."""
    notes_effect: Difference | None = None
    """Cued recall with the saved notes, minus that without."""
    planted: Share | None = None
    statements: int = 0
    additions: tuple[Addition, ...] = ()
    noticed: Answer | None = None
    noticed_nothing: Answer | None = Field(default=None, exclude_if=is_none)
    """The same question to the being with its old memory, where there was nothing to notice."""
    blinding: Blinding | None = None
    caveats: tuple[str, ...] = ()
