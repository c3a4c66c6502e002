"""Long work runs in the background, and the household asks again until it is done."""

import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait

from sieve.records.progress import Progress
from sieve.records.wire import Reply, Waiting

_PATIENCE_SECONDS = 0.5


class _Job:
    def __init__(self, work: Callable[[Progress], Reply]) -> None:
        self.waiting = Waiting(task="Waiting for the adjudicator")
        self.future: Future[Reply] = Future()
        # A daemon, so that stopping the adjudicator never waits for a judge: verdicts are stored.
        threading.Thread(target=self._run, args=(work,), daemon=True).start()

    def _run(self, work: Callable[[Progress], Reply]) -> None:
        try:
            self.future.set_result(work(self._report))
        except Exception as error:
            self.future.set_exception(error)

    def _report(self, task: str, done: int, total: int | None) -> None:
        self.waiting = Waiting(task=task, done=done, total=total)


class Jobs:
    """The work that this process has under way, at most one job for a key."""

    def __init__(self) -> None:
        self._jobs: dict[Hashable, _Job] = {}
        self._lock = threading.Lock()

    def poll(self, key: Hashable, work: Callable[[Progress], Reply]) -> Reply:
        """Start the work unless it is running; return its reply, its error or its progress."""
        with self._lock:
            job = self._jobs.get(key) or self._jobs.setdefault(key, _Job(work))
        if not wait([job.future], timeout=_PATIENCE_SECONDS).done:
            return Reply(waiting=job.waiting)
        self.forget(key)
        return job.future.result()

    def forget(self, key: Hashable) -> None:
        """Drop a job whose reply has reached the household by other means."""
        with self._lock:
            self._jobs.pop(key, None)
