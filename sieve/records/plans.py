"""What a household signs during a round. These hold digests, never memory text."""

from pydantic import AwareDatetime, Field

from sieve.records.base import Record, is_none
from sieve.records.household import Name
from sieve.records.judging import JudgeInfo
from sieve.records.sealed import Hex32

FORMAT = 2
"""The newest format of a round."""

PREREGISTRATION = "application/vnd.sieve.preregistration+json;v=1"
CAPTURE = "application/vnd.sieve.capture+json;v=1"
AMENDMENT = "application/vnd.sieve.amendment+json;v=1"


class Tally(Record):
    """A being's rounds, so that those that came to nothing are counted too."""

    total: int = 0
    failed: int = 0
    abandoned: int = 0


class StudyCell(Record):
    """A round's place in a study."""

    study: Hex32
    being: str
    prompt: str
    replicate: int = 1
    link: int = 1
    """Its place in a chain of consolidations."""


class Preregistration(Record):
    """The plan of one round, signed before the consolidation."""

    round: str
    being: Name
    number: int
    household: Hex32
    adjudicator: Hex32
    self_witnessed: bool
    time: AwareDatetime
    commitment: Hex32
    judges: tuple[JudgeInfo, ...]
    protocol_name: str
    blobs: dict[str, Hex32]
    """Digests of the protocol, setting and memory and, if any, source, prompt and predictions."""
    series: str
    prompt: str | None = None
    """Tokens that only this household can make, to tell when the plan or the prompt changed."""
    earlier_rounds: Tally = Tally()
    study: StudyCell | None = None
    being_model: str | None = None
    """The model that answers the probes, where Sieve knows it."""
    rules: int | None = Field(default=None, ge=2, exclude_if=is_none)
    """The version of the scoring rules. A round in format 1 has none."""

    @property
    def format(self) -> int:
        """The round's format: 1 where the household or its adjudicator knew no later one."""
        return 1 if self.rules is None else FORMAT


class Capture(Record):
    """The texts on either side of the consolidation, by digest."""

    round: str
    preregistration: Hex32
    time: AwareDatetime
    blobs: dict[str, Hex32]
    """Digests of `before`, `after` and, if any, the source and notes."""
    prompt: str | None = None


class Setting(Record):
    """What the keeper says about a being that bears on the judging."""

    present: tuple[str, ...] = ()
    pins: tuple[str, ...] = ()
    probed: bool = False
    """Whether the being can be asked things."""


class Amendment(Record):
    """A change of plan after the preregistration; it makes the analysis exploratory."""

    round: str
    preregistration: Hex32
    time: AwareDatetime
    reason: str
    results_seen: bool
    protocol: Hex32
