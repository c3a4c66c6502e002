"""Long work runs in the background, and the household asks again until it is done."""

import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from dataclasses import dataclass, field

from sieve.records.wire import StepReply, Waiting
from sieve.system.console import Progress

_PATIENCE_SECONDS = 0.5
_AT_ONCE = 8
"""On PostgreSQL each running job holds one of the process's fifteen connections."""


@dataclass
class _Job:
    waiting: Waiting = field(default_factory=lambda: Waiting(task="Waiting for the adjudicator"))
    future: Future[StepReply] = field(default_factory=Future)

    def report(self, task: str, done: int, total: int | None) -> None:
        self.waiting = Waiting(task=task, done=done, total=total)


class Jobs:
    """The work that this process has under way, at most one job for a key.

    Work stores its own result, so a job is kept only until it succeeds or its error is told.
    """

    def __init__(self) -> None:
        self._jobs: dict[Hashable, _Job] = {}
        self._lock = threading.Lock()
        self._turns = threading.Semaphore(_AT_ONCE)

    def poll(self, key: Hashable, work: Callable[[Progress], StepReply]) -> StepReply:
        """Start the work unless it is running; return its reply, its error or its progress."""
        with self._lock:
            if (job := self._jobs.get(key)) is None:
                job = self._jobs[key] = _Job()
                # A daemon, so that stopping never waits for a judge: verdicts are stored.
                threading.Thread(target=self._run, args=(key, job, work), daemon=True).start()
        if not wait([job.future], timeout=_PATIENCE_SECONDS).done:
            return StepReply(waiting=job.waiting)
        self._forget(key, job)
        return job.future.result()

    def _run(self, key: Hashable, job: _Job, work: Callable[[Progress], StepReply]) -> None:
        try:
            with self._turns:
                job.future.set_result(work(job.report))
        except Exception as error:
            job.future.set_exception(error)
        else:
            self._forget(key, job)

    def _forget(self, key: Hashable, job: _Job) -> None:
        with self._lock:
            if self._jobs.get(key) is job:
                del self._jobs[key]
