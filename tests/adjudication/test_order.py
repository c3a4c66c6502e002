from itertools import product

import pytest

from sieve.adjudication.steps import STEPS, step_after
from sieve.records.errors import OrderError

ALLOWED = {
    *zip((None, *STEPS), STEPS, strict=False),
    *((last, "end") for last in STEPS[:-1]),
    *((last, "amend") for last in STEPS[1:]),
}


@pytest.mark.parametrize(
    ("last", "step"), list(product((None, *STEPS, "end"), (*STEPS, "amend", "end")))
)
def test_only_the_next_step_an_amendment_or_the_end_may_follow(last, step):
    if (last, step) in ALLOWED:
        assert step_after(last, step) == (last if step == "amend" else step)
    else:
        with pytest.raises(OrderError, match=step):
            step_after(last, step)
