"""Errors that explain themselves: each names its cause and, where there is one, the next step."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sieve.records.memory import Consolidation


class SieveError(Exception):
    """The base of every error that Sieve raises on purpose."""

    exit_status = 2

    def __init__(self, cause: str, *, hint: str | None = None) -> None:
        super().__init__(cause)
        self.cause = cause
        self.hint = hint

    def __str__(self) -> str:
        return f"{self.cause}\n{self.hint}" if self.hint else self.cause


class InputError(SieveError):
    """A file, argument or message cannot be used as it is."""


class OpaqueError(InputError):
    """A memory is encrypted by its provider, so trying again will not make it readable."""

    readable: "Consolidation | None" = None
    """What can be read on either side of the compaction, for a round of probes alone."""


class UnavailableError(SieveError):
    """A model, server or optional package cannot be had now; trying again may work."""


class JudgeChangedError(UnavailableError):
    """A judge is no longer at the version that its round registered."""


class ConsolidationError(SieveError):
    """A consolidation did not finish. `cause` quotes no memory text; `output` may."""

    exit_status = 1

    def __init__(self, cause: str, *, output: str = "") -> None:
        super().__init__(cause)
        self.output = output


class OrderError(SieveError):
    """A step of a round was asked for out of order."""


class VerificationError(SieveError):
    """A signature, digest, commitment or chain does not check out."""

    exit_status = 1


def missing_extra(extra: str, purpose: str) -> UnavailableError:
    """Describe an optional dependency that is not installed."""
    return UnavailableError(
        f"{purpose} needs Sieve's `{extra}` extra, which is not installed.",
        hint=f"In Sieve's checkout, run: pip install '.[{extra}]'",
    )
