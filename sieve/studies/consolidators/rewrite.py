"""`rewrite`: one file, written anew under a size limit."""

from sieve.studies.consolidators.cycle import Cycle, State, within, write


def rewrite(cycle: Cycle) -> State:
    """Have the model write the whole memory again."""
    text = write(cycle.chat, cycle.prompt("consolidate_rewrite"))
    text = text.removeprefix("<memory>").removesuffix("</memory>").strip()  # Models echo the tags.
    return State(text=within(cycle.size_limit, text) + "\n")
