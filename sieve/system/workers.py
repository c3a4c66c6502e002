"""Threads that run shell commands. An interrupt reaches neither, so they must be stopped."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Any, TypeVar

from sieve.system.processes import WAKE_SECONDS, Stopped, end_running_commands

T = TypeVar("T")


class Workers(ThreadPoolExecutor):
    """A pool whose threads say when they are busy.

    Futures cannot tell that: an interrupt inside `submit` leaves work whose future nobody holds.
    """

    def __init__(self, count: int) -> None:
        super().__init__(count)
        self._busy: set[int] = set()
        self._stopped = False

    def submit(self, work: Callable[..., T], /, *arguments: Any, **options: Any) -> Future[T]:
        """Have a thread call a function, unless the pool is stopped first."""

        def tracked() -> T:
            self._busy.add(threading.get_ident())
            try:
                if self._stopped:
                    raise Stopped
                return work(*arguments, **options)
            finally:
                self._busy.discard(threading.get_ident())

        return super().submit(tracked)

    def stop(self, *, patience: float = float("inf")) -> None:
        """Drop the work that has not begun, and end commands until the rest is done."""
        self._stopped = True
        self.shutdown(wait=False, cancel_futures=True)
        end_running_commands(until=lambda: not self._busy, patience=patience)


def take_done(running: set[Future[T]]) -> set[Future[T]]:
    """Wait, open to interrupts, until some futures of a set are done. Remove and return those."""
    done: set[Future[T]] = set()
    while running and not done:
        done = wait(running, WAKE_SECONDS, FIRST_COMPLETED).done
    running -= done
    return done


def as_done(futures: Iterable[Future[T]]) -> Iterator[Future[T]]:
    """Yield each future when it is done, like `as_completed`, but open to interrupts."""
    running = set(futures)
    while running:
        yield from take_done(running)
