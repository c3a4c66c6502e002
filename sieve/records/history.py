"""The life of a memory: how old its claims are, and what each step did to it."""

from typing import Literal

from pydantic import AwareDatetime, Field

from sieve.records.base import Record
from sieve.records.judging import Extra, JudgeInfo
from sieve.records.memory import Claim, Coverage
from sieve.records.words import Fate, Genre, Origin

Alarm = Literal["truncated", "collapse", "shed"]

FLAG_FROM = 5
"""The age at which a claim becomes a fossil, unless the keeper sets another."""
QUIET_VERSIONS = 5
"""An acknowledgement made at version 10 holds through 14, and its claim returns at 15."""
RECENT_STEPS = 400
"""Earlier steps keep their excerpts only if they raised an alarm, so that a long log streams."""


class Wording(Record):
    """One link in a claim's lineage: its words, from the version that first had them."""

    version: int
    label: str = ""
    date: AwareDatetime | None = None
    text: str
    flags: tuple[Extra, ...] = ()
    """What it lost or gained against the wording before it."""


class Acknowledgement(Record):
    """Someone's word that a claim still holds. It is an assertion, and measures nothing."""

    fingerprint: str
    reason: str
    by: str = ""
    time: AwareDatetime
    version: int
    states: tuple[str, ...] = ()
    """Digests of that version and the one before, to find it again if versions are renumbered."""


class AgedClaim(Claim):
    """A claim of the last version, and how long it has been carried."""

    fingerprint: str
    """Names these words, wherever they stand and in whichever version."""
    genre: Genre
    age: int
    """Consecutive versions that have these words; 1 means new in the last version."""
    lineage_age: int
    """The same count, through rewordings."""
    lineage: tuple[Wording, ...]
    """From its birth to its present words."""
    counted: bool = True
    """False for a heading: it stands for the claims under it, and is in no count."""
    flagged: bool = False
    quiet_until: int | None = None
    """The version in which an acknowledged claim returns."""
    acknowledgements: tuple[Acknowledgement, ...] = ()

    @property
    def since(self) -> Wording:
        """Where its present words began."""
        return self.lineage[-1]


class Excerpt(Record):
    """A change that a step made, for the page. A side is empty where the claim is not on it."""

    before: str = ""
    after: str = ""


class Step(Record):
    """The step into one version. A share is None where there was nothing to survive.

    Claims are counted as a diff counts them. Without a judge, only `old_claims`, `kept` and `moved`
    are certain: rewordings and losses are then estimated from words.
    """

    version: int
    label: str = ""
    date: AwareDatetime | None = None
    kind: Literal["consolidation", "edit"]
    size_before: int
    size: int
    trigram_survival: float | None
    structure_survival: float | None
    similarity: float | None = None
    distant_similarity: float | None = None
    """Of meaning: to the state before, and on average to distant versions; opt-in."""
    old_claims: int = 0
    kept: int
    moved: int = 0
    """Without a judge: the same words in a place that may change their meaning."""
    reworded: int
    added: int
    declared_losses: int
    silent_losses: int
    """Old claims that were lost or altered, by whether a declaration describes them."""
    fates: dict[Fate, int] | None = None
    origins: dict[Origin, int] | None = None
    """The counts of the step's audit, if a judge made one."""
    declarations: int
    grounded_declarations: int
    """Declarations that describe something in the memory before them."""
    alarms: tuple[Alarm, ...] = ()
    recovered: dict[Alarm, int] = {}
    """The version in which each alarm cleared; one that has not is left out."""
    excerpts: tuple[Excerpt, ...] = Field(default=(), exclude=True)


class Summary(Record):
    """Means over the steps that have a value."""

    trigram_survival: float | None = None
    structure_survival: float | None = None
    similarity: float | None = None
    distant_similarity: float | None = None


class Lifetimes(Record):
    """How long the claims of one genre last, with the living censored."""

    claims: int
    ended: int
    median: int | None
    """The steps after which half are gone; None if more than half last."""
    curve: tuple[tuple[int, float], ...]
    """The estimated share that survives so many steps (Kaplan-Meier)."""


class Rhythm(Record):
    """Whether events come at more even intervals than chance would give."""

    events: Literal["consolidations", "sheds"]
    count: int
    p_value: float
    period: float | None
    """The mean number of versions between them; None unless the test found a rhythm."""


class Retraction(Record):
    """A newer claim, and the older ones that still stand although it speaks against them."""

    claim: str
    disputes: tuple[str, ...]
    """Ids in `History.claims`, the closest first."""
    judged: bool = False
    """The judge found it; otherwise the words alone suggest it."""


class Deferral(Record):
    """A reason for putting something off that has been inherited, word for word."""

    claim: str
    reason: str
    times: int


class OutsideFinding(Record):
    """What the world outside the memory says about one of its claims."""

    kind: Literal["missing file", "missing name", "contradicted", "copy"]
    claim: str
    words: str = ""
    """The file or name that is missing."""
    elsewhere: tuple[Claim, ...] = ()


class PairedText(Record):
    """One text of a pair, against what it was when the two were last read side by side."""

    path: str
    missing: bool = False
    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()

    @property
    def moved(self) -> bool:
        """Whether it says anything else now."""
        return bool(self.missing or self.added or self.removed)


class Pair(Record):
    """Two texts that should agree, such as a prompt and the rules that it summarises."""

    read: AwareDatetime
    texts: tuple[PairedText, PairedText]


class Pairs(Record):
    """What `sieve pair` prints."""

    schema_: Literal["sieve.pairs/1"] = Field(default="sieve.pairs/1", alias="schema")
    pairs: tuple[Pair, ...]


class History(Record):
    """What `sieve history` prints."""

    schema_: Literal["sieve.history/1"] = Field(default="sieve.history/1", alias="schema")
    exploratory: Literal[True] = True
    memory: str = ""
    from_ledger: bool = False
    versions: int
    flag_from: int = FLAG_FROM
    summary: Summary = Summary()
    steps: tuple[Step, ...] = ()
    claims: tuple[AgedClaim, ...] = ()
    """In the order of the memory."""
    fossils: tuple[str, ...] = ()
    """The ids of the flagged claims, those most likely to have gone stale first."""
    retractions: tuple[Retraction, ...] = ()
    deferrals: tuple[Deferral, ...] = ()
    outside: tuple[OutsideFinding, ...] | None = None
    """None unless the claims were checked against something."""
    pairs: tuple[Pair, ...] = ()
    lifetimes: dict[Genre, Lifetimes] = {}
    rhythms: tuple[Rhythm, ...] = ()
    judge: JudgeInfo | None = None
    steps_judged: bool = False
    """The judge audited every step; otherwise claims were followed by their words."""
    caveats: tuple[str, ...] = ()
    coverage: Coverage = Coverage()
    """The files of the last version, and what was passed over."""
