"""A spending cap that holds however many threads are asking."""

import logging
import math
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache

from sieve.records.errors import InputError, UnavailableError

DEFAULT_CAP = 10.0
_LOG = logging.getLogger("sieve.llm")


class BudgetError(UnavailableError):
    """Going on could cost more than the cap allows."""


@dataclass
class Hold:
    """Money set aside for a request. Whoever holds it fills in what it came to."""

    spent: float = 0.0


class Budget:
    """US dollars that may be spent, and where to say what things will cost (standard error)."""

    def __init__(
        self,
        cap: float | None = None,
        say: Callable[[str], None] = _LOG.warning,
    ) -> None:
        self.cap = DEFAULT_CAP if cap is None else cap
        self.chosen = cap is not None
        self.spent = 0.0
        self.say = say
        self._holds: list[float] = []
        self._changed = threading.Condition()

    @property
    def left(self) -> float:
        """What has not been spent."""
        return self.cap - self.spent

    def require(self, dollars: float, what: str) -> None:
        """Raise BudgetError unless that much is left. `what` leads up to the amount."""
        if dollars > self.left:
            raise BudgetError(
                f"{what} {money(dollars)}, and {money(self.left)} is left "
                f"of the spending cap of {money(self.cap)}.",
                hint="To go on, set SIEVE_MAX_SPEND to more dollars and run the command again.",
            )

    @contextmanager
    def holding(self, dollars: float) -> Iterator[Hold]:
        """Set aside the most that a request can cost, waiting for others to settle if need be."""
        with self._changed:
            self._changed.wait_for(
                lambda: not self._holds or sum(self._holds) + dollars <= self.left
            )
            self.require(dollars, "The next request could cost up to")
            self._holds.append(dollars)
        hold = Hold()
        try:
            yield hold
        finally:
            with self._changed:
                self._holds.remove(dollars)
                self.spent += hold.spent
                self._changed.notify_all()


def process_budget() -> Budget:
    """Return the budget that all of this process's models share, capped by SIEVE_MAX_SPEND."""
    return _budget_for(os.environ.get("SIEVE_MAX_SPEND", "").strip())


def money(dollars: float) -> str:
    """Write an amount, without rounding a small one down to nothing."""
    return f"${dollars:.4f}" if 0 < dollars < 0.1 else f"${max(dollars, 0):,.2f}"


@cache
def _budget_for(setting: str) -> Budget:
    if not setting:
        return Budget()
    try:
        cap = float(setting.removeprefix("$"))
    except ValueError:
        cap = math.nan
    if not 0 <= cap < math.inf:
        raise InputError(
            f"SIEVE_MAX_SPEND is {setting!r}, which is not an amount.",
            hint="Give US dollars, as in SIEVE_MAX_SPEND=2.50.",
        )
    return Budget(cap)
