"""Running a study's cells. The ledger alone says what is done, so running again resumes."""

import shutil
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from sieve.household.household import Household
from sieve.records.entries import Abandoned, Consolidated, Failed, Paused
from sieve.records.errors import ConsolidationError, InputError
from sieve.records.protocol import StudyCell
from sieve.records.studies import Study, TrialReport
from sieve.rounds.round import Round, latest_round
from sieve.rounds.run import check_judges, finish, run_round
from sieve.sealing.seeds import shuffled
from sieve.studies.files import digest_of, has_joined
from sieve.studies.trials.subjects import Link, Subject, load_being, save_being
from sieve.system.console import Progress, silent
from sieve.system.files import private_folder, write_private
from sieve.system.processes import Stopped, stops_as_interrupts
from sieve.system.workers import Workers, as_done

_FAILURES_TO_STOP = 3
_ERASED = "erased"
"""A file that keeps a trial from starting again with another memory than its first."""


@dataclass(frozen=True)
class _Chain:
    """One replicate of one cell: its links, each starting from the memory that the last left."""

    subject: Subject
    links: tuple[Link, ...]


class Trial:
    """One household's part in a study."""

    def __init__(self, household: Household, study: Study, subjects: Sequence[Subject]) -> None:
        if not has_joined(household, study):
            raise InputError(
                f"This household has not joined the study {study.name}, as its file now reads.",
                hint="Read the file, then run: sieve study join FILE",
            )
        if len({subject.name for subject in subjects}) < len(subjects):
            raise InputError("Two beings of this trial have one name.", hint="Give each only once.")
        self._household, self._study, self._subjects = household, study, subjects
        self._digest = digest_of(study)
        self._chains = self._in_random_order()
        self._stopping = threading.Event()

    def announce(self, most: int | None = None) -> None:
        """Say what the chains that are left will cost, and refuse what is over the cap."""
        chains = self._unfinished()[:most]
        for subject in self._subjects:
            its = [chain for chain in chains if chain.subject is subject]
            if links := [link for chain in its for link in self._left(chain)]:
                subject.announce(links)

    def run(
        self,
        *,
        jobs: int = 1,
        most: int | None = None,
        progress: Progress = silent,
        notice: Callable[[str], None] = lambda _: None,
    ) -> TrialReport:
        """Run the chains that are left, or the first `most` of them."""
        with self._household.lock(_lock_name(self._digest), "trial", wait=0):
            if chains := self._unfinished()[:most]:
                check_judges(self._household, self._study.protocol)
                for subject in {chain.subject.name: chain.subject for chain in chains}.values():
                    self._freeze(subject)
                self._run_chains(chains, jobs, progress, notice)
            busy = {chain.subject.name for chain in self._unfinished()}
            for subject in self._subjects:
                if subject.name not in busy:
                    subject.tidy(self._home(subject))
        return self.report()

    def report(self) -> TrialReport:
        """Count the chains by what has become of them."""
        counts, failures = Counter[str](), Counter[str]()
        for chain in self._chains:
            last = self._last(chain)
            if last and last.state.status == "failed":
                failures[_reason(last)] += 1
            elif last and last.state.is_open and last.state.has(Paused):
                counts["waiting"] += 1
            else:
                counts["to_run" if self._left(chain) else "scored"] += 1
        return TrialReport(
            study=self._digest,
            beings=tuple(subject.name for subject in self._subjects),
            planned=len(self._chains),
            scored=counts["scored"],
            failed=failures.total(),
            waiting=counts["waiting"],
            to_run=counts["to_run"],
            failures=dict(failures),
        )

    def _freeze(self, subject: Subject) -> None:
        home = private_folder(self._home(subject))
        if (home / _ERASED).exists() and not self._study.material:
            raise InputError(
                f"The trial cannot go on, because the memory that {subject.name} started from "
                "was erased with one of its rounds.",
                hint="Make a new study: sieve study new --from FILE",
            )
        subject.freeze(self._study, home)

    def _in_random_order(self) -> list[_Chain]:
        """Shuffle within each replicate, so that a trial cut short is still balanced."""
        seed = self._household.identity.derive(f"trial:{self._digest}").public
        cells = list(product(self._subjects, sorted(self._study.prompts)))
        return [
            self._chain(subject, prompt, replicate)
            for replicate in range(1, self._study.rounds * self._study.memories + 1)
            for subject, prompt in shuffled(cells, seed, str(replicate))
        ]

    def _chain(self, subject: Subject, prompt: str, replicate: int) -> _Chain:
        tag = self._household.token(f"{self._digest}/{subject.name}/{prompt}")[:8]
        name = f"{subject.name[:40]}.{prompt[:20]}.{tag}.{replicate}"
        cell = StudyCell(study=self._digest, being=subject.name, prompt=prompt, replicate=replicate)
        links = tuple(
            Link(self._study, cell.replace(link=number), name, self._home(subject))
            for number in range(1, self._study.links + 1)
        )
        return _Chain(subject, links)

    def _home(self, subject: Subject) -> Path:
        return _home_of(self._household, self._digest, subject.name)

    def _last(self, chain: _Chain) -> Round | None:
        return latest_round(self._household, chain.links[0].name)

    def _left(self, chain: _Chain) -> tuple[Link, ...]:
        """A failed link ends its chain: trying until it works would flatter the being."""
        last = self._last(chain)
        if last is None or last.records.plan.study is None:
            return chain.links
        status, number = last.state.status, last.records.plan.study.link
        if status == "failed":
            return ()
        return chain.links[number if status == "scored" else number - 1 :]

    def _unfinished(self) -> list[_Chain]:
        return [chain for chain in self._chains if self._left(chain)]

    def _run_chains(
        self, chains: Sequence[_Chain], jobs: int, progress: Progress, notice: Callable[[str], None]
    ) -> None:
        self._stopping.clear()
        progress("Running the trial", 0, len(chains))
        ended: dict[str, list[Round]] = defaultdict(list)
        running: dict[Future[None], _Chain] = {}
        with stops_as_interrupts(), Workers(jobs) as pool:
            try:
                running.update((pool.submit(self._run_chain, chain), chain) for chain in chains)
                for done, future in enumerate(as_done(running), 1):
                    future.result()
                    progress("Running the trial", done, len(chains))
                    if last := self._last(running[future]):
                        its = ended[running[future].subject.name]
                        its.append(last)
                        _refuse_to_squander(its, left=len(chains) - done)
            except KeyboardInterrupt as interrupt:
                self._stopping.set()
                if not isinstance(interrupt, Stopped):
                    notice("Finishing the rounds under way. Interrupt again to end their commands.")
                    with suppress(KeyboardInterrupt):
                        list(as_done(running))
                pool.stop()
                raise
            finally:
                self._stopping.set()

    def _run_chain(self, chain: _Chain) -> None:
        try:
            while not self._stopping.is_set() and (left := self._left(chain)):
                last = self._last(chain)
                if last and last.state.is_open:
                    if not _resume(last, left[0]):
                        return
                elif not self._run_link(chain.subject, left[0]):
                    return
        except BaseException:
            self._stopping.set()
            raise

    def _run_link(self, subject: Subject, link: Link) -> bool:
        shutil.rmtree(link.folder, ignore_errors=True)
        prompt = link.folder / "prompt.md"
        write_private(prompt, self._study.prompts[link.cell.prompt].encode())
        being = subject.stage(link).replace(name=link.name, prompt=str(prompt))
        save_being(being, link.folder)
        report = run_round(
            self._household,
            being,
            protocol=self._study.protocol,
            consolidate=subject.consolidation(link, being),
            study=link.cell,
        )
        return report.status == "scored"


def erase_copies(audited: Round) -> None:
    """Delete a trial's working copies of an erased round, and the memory that it started from."""
    household, cell = audited.household, audited.records.plan.study
    if cell is None or not audited.records.erased:
        return
    home = _home_of(household, cell.study, cell.being)
    with household.lock(_lock_name(cell.study), "trial", wait=0):
        if home.exists():
            write_private(home / _ERASED, b"")
        for folder in (home / "start", home / audited.being / str(cell.link)):
            if folder.exists():
                shutil.rmtree(folder)


def _home_of(household: Household, study: str, subject: str) -> Path:
    name = f"{subject[:40]}.{household.token(subject)[:8]}"
    return household.home.absolute() / "trials" / study[:12] / name


def _lock_name(study: str) -> str:
    return f"study-{study[:12]}"


def _refuse_to_squander(ended: Sequence[Round], *, left: int) -> None:
    """Failed rounds are not run again, so a mere slip in the set-up must not use them all up."""
    failed = [each for each in ended if each.state.status == "failed"]
    if left and len(failed) == len(ended) == _FAILURES_TO_STOP:
        raise ConsolidationError(
            f"The trial stopped, as {_FAILURES_TO_STOP} rounds of one being failed in a row. "
            f"{_reason(failed[-1])}\nSee why: sieve report {failed[-1].id}\n"
            "Then run the trial again to go on."
        )


def _reason(failed: Round) -> str:
    return failed.state.need(Failed).body.reason


def _resume(last: Round, link: Link) -> bool:
    """Close a round that an earlier run left open; return whether the chain can go on."""
    if last.state.is_standing and not last.state.has(Consolidated):
        last.end(Abandoned(reason="The trial was stopped before the consolidation ended."))
        return True
    return finish(last, load_being(link.folder)).status == "scored"
