"""Step 2, where Sieve sees the consolidation from start to end."""

from collections.abc import Iterator
from contextlib import contextmanager

from sieve.probe.channels import being_environment
from sieve.records.errors import InputError, SieveError
from sieve.records.household import Being
from sieve.rounds.capture import capture, checkpoint
from sieve.rounds.ending import end
from sieve.rounds.round import Round
from sieve.system.processes import run_shell


class ConsolidationError(SieveError):
    """A consolidation did not finish. `cause` quotes no memory text; `output` may."""

    exit_status = 1

    def __init__(self, cause: str, *, output: str = "") -> None:
        super().__init__(cause)
        self.output = output


@contextmanager
def consolidating(standing: Round, being: Being) -> Iterator[None]:
    """Surround a consolidation: capture its result, or close the round as failed and re-raise."""
    with standing.household.lock(being.name):
        checkpoint(standing, being)
        standing.append("consolidating")
        try:
            yield
            standing.append("consolidated")
            _capture(standing, being)
        except ConsolidationError as error:
            end(standing, "failed", error.cause, output=error.output)
            raise
        except BaseException as error:
            if not standing.records.of("consolidated"):
                interrupted = isinstance(error, KeyboardInterrupt)
                cause = "an interrupt" if interrupted else type(error).__name__
                reason = f"The consolidation was stopped by {cause}."
                # A trial runs an abandoned round again, and never a failed one.
                in_trial = standing.records.plan.study is not None
                end(standing, "abandoned" if in_trial else "failed", reason, output=str(error))
            raise


def run_command(being: Being, timeout: float) -> None:
    """Run the being's own consolidation command."""
    assert being.consolidate is not None
    result = run_shell(
        being.consolidate,
        environment=being_environment(being) | {"SIEVE_SOURCE": "\n".join(being.source)},
        folder=being.folder,
        timeout=timeout,
    )
    if result.status is None:
        cause = (
            f"The consolidation command was stopped after {timeout:g} seconds. "
            "A protocol's consolidation.timeout_seconds sets that limit."
        )
    elif result.status:
        cause = f"The consolidation command exited with status {result.status}."
    else:
        return
    raise ConsolidationError(cause, output=result.stderr or result.stdout)


def close_if_interrupted(standing: Round) -> bool:
    """Fail a round whose consolidation Sieve never saw end. The caller holds the being's lock."""
    interrupted = standing.records.of("consolidating") and not standing.records.of("consolidated")
    if interrupted:
        end(standing, "failed", "Sieve was stopped while the consolidation ran.")
    return bool(interrupted)


def _capture(standing: Round, being: Being) -> None:
    try:
        capture(standing, being)
    except InputError as error:
        cause = "The consolidation left a memory or source that cannot be read."
        raise ConsolidationError(cause, output=error.cause) from error
