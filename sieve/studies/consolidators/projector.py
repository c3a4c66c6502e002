"""`projector`: strands, open questions and declared losses, from the prior state and a batch."""

import json

from sieve.records.base import Record
from sieve.studies.consolidators.cycle import Cycle, State, fill, within


class Strand(Record):
    """One named thread of the memory."""

    title: str
    content: str


class Loss(Record):
    """Something that was left out on purpose."""

    what_was_lost: str
    why: str


class Projection(Record):
    """The whole next state."""

    strands: tuple[Strand, ...]
    open_questions: tuple[str, ...]
    declared_losses: tuple[Loss, ...]
    instructions_for_next: str


def projector(cycle: Cycle) -> State:
    """Have the model write the next state, in the form that Hamut'ay's reader knows."""
    projection = fill(cycle.chat, cycle.prompt("consolidate_projector"), Projection)
    words = [
        *(strand.title + strand.content for strand in projection.strands),
        *projection.open_questions,
        projection.instructions_for_next,
    ]
    within(cycle.size_limit, "".join(words))
    state = {"cycle": cycle.number, **projection.model_dump()}
    return State(text=json.dumps(state, indent=1, ensure_ascii=False), is_json=True)
