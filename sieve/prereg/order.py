"""The order of a round's steps, as a state machine with no I/O.

The adjudicator asks it before every step.
"""

from sieve.records.errors import OrderError
from sieve.records.wire import Step

STEPS: tuple[Step, ...] = ("commit", "register", "capture", "draw", "probe", "lock", "reveal")


def step_after(last: Step | None, step: Step) -> Step:
    """Return where a round stands once `step` follows `last`, or refuse it."""
    if last == "end":
        raise OrderError(f"The round has ended, so `{step}` cannot follow.")
    if step == "end" and last not in (None, "reveal"):
        return step
    if step == "amend" and last is not None and last != "commit":
        return last
    if step == _after(last):
        return step
    if last == "reveal":
        raise OrderError(f"The round is revealed, so `{step}` cannot follow.")
    raise OrderError(f"`{step}` is out of order: the round's next step is `{_after(last)}`.")


def _after(last: Step | None) -> Step | None:
    position = 0 if last is None else STEPS.index(last) + 1
    return STEPS[position] if position < len(STEPS) else None
