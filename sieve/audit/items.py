"""Judge a file of claims, each against its own text; with labels, measure the judge."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Literal

from pydantic import ConfigDict, Field

from sieve.judging.unread import is_readable
from sieve.memory.read import read_text
from sieve.memory.redact import redact
from sieve.records.base import Record
from sieve.records.errors import InputError
from sieve.records.judging import (
    NO_VERDICT,
    NOT_ENGLISH,
    Item,
    Judge,
    JudgeInfo,
    Text,
    Verdict,
    unscored,
)
from sieve.records.memory import Passage
from sieve.system.console import Progress, silent
from sieve.system.decoding import read_file

_ROW_SHAPE = 'Each line is one object, such as {"id": "1", "claim": "...", "text": "..."}.'


class ItemRow(Record):
    """One line of an items file. Other fields are the user's own."""

    model_config = ConfigDict(extra="ignore", coerce_numbers_to_str=True)

    id: str
    claim: str = Field(pattern=r"\S")
    text: str
    label: Literal["present", "partial", "contradicted", "absent"] | None = None


class QuotedVerdict(Verdict):
    """A verdict, with the words of its evidence."""

    quotes: tuple[str, ...] = ()


class Accuracy(Record):
    """How a judge did on the labelled rows, leaving out those labelled `partial`."""

    items: int
    unscored: int
    """Each counts as a miss."""
    balanced: float | None
    """The mean of the shares right among present claims and among the rest; None without both."""
    unsure: float
    right_when_sure: float | None


class JudgedItems(Record):
    """What `sieve judge` prints."""

    schema_: Literal["sieve.verdicts/1"] = Field(default="sieve.verdicts/1", alias="schema")
    judge: JudgeInfo
    verdicts: tuple[QuotedVerdict, ...]
    accuracy: Accuracy | None = None


def read_rows(path: Path) -> list[ItemRow]:
    """Read an items file; an error names the line at fault."""
    rows: dict[str, ItemRow] = {}
    for number, line in enumerate(read_file(path).split("\n"), 1):
        if not line.strip():
            continue
        try:
            row = ItemRow.from_bytes(line.encode(), what=f"Line {number} of {path}")
        except InputError as error:
            raise InputError(error.cause, hint=_ROW_SHAPE) from error
        if rows.setdefault(row.id, row) is not row:
            raise InputError(
                f"Line {number} of {path} repeats the id {row.id!r}.", hint="Give each row its own."
            )
    if not rows:
        raise InputError(f"{path} holds no items.", hint=_ROW_SHAPE)
    return list(rows.values())


def to_items(rows: Sequence[ItemRow]) -> list[Item]:
    """Split each text into passages, as a memory would be; equal texts share one instance."""
    text_of = cache(_split)
    return [
        Item(id=row.id, claim=Passage(text=redact(row.claim)[0].strip()), text=text_of(row.text))
        for row in rows
    ]


def judge_rows(rows: Sequence[ItemRow], judge: Judge, progress: Progress = silent) -> JudgedItems:
    """Return a verdict for each row, in order. The judge never sees a label."""
    items = to_items(rows)
    verdicts = {item.id: unscored(item.id, NO_VERDICT) for item in items}
    by_text: dict[int, list[Item]] = {}
    for item in items:
        if judge.info.multilingual or is_readable(item):
            by_text.setdefault(id(item.text), []).append(item)
        else:
            verdicts[item.id] = unscored(item.id, NOT_ENGLISH)
    readable = [item for sharing in by_text.values() for item in sharing]
    for done, verdict in enumerate(judge.judge(readable), 1):
        verdicts[verdict.id] = verdict
        progress("Judging claims", done, len(readable))
    quoted = tuple(_quoted(verdicts[item.id], item.text) for item in items)
    return JudgedItems(
        judge=judge.info, verdicts=quoted, accuracy=measure([row.label for row in rows], quoted)
    )


def _split(text: str) -> Text:
    return Text(passages=tuple(claim.passage() for claim in read_text(text).claims))


def _quoted(verdict: Verdict, text: Text) -> QuotedVerdict:
    quotes = tuple(text.passages[at].text for at in verdict.evidence if at < len(text.passages))
    return QuotedVerdict(**dict(verdict), quotes=quotes)


def measure(labels: Sequence[str | None], verdicts: Sequence[Verdict]) -> Accuracy | None:
    """Score `present` against `absent` and `contradicted`; an unscored item is a miss."""
    scored = [
        (label == "present", verdict)
        for label, verdict in zip(labels, verdicts, strict=True)
        if label not in (None, "partial")
    ]
    if not scored:
        return None
    sides = [
        [_is_right(truth, v) for truth, v in scored if truth == side] for side in (True, False)
    ]
    sure = [_is_right(truth, verdict) for truth, verdict in scored if verdict.support != "unsure"]
    return Accuracy(
        items=len(scored),
        unscored=sum(verdict.p_present is None for _, verdict in scored),
        balanced=sum(sum(side) / len(side) for side in sides) / 2 if all(sides) else None,
        unsure=1 - len(sure) / len(scored),
        right_when_sure=sum(sure) / len(sure) if sure else None,
    )


def _is_right(truth: bool, verdict: Verdict) -> bool:
    return verdict.p_present is not None and (verdict.p_present >= 0.5) == truth
