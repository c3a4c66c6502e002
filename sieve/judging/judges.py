"""Find a judge by its name."""

from importlib.metadata import entry_points
from typing import Protocol, runtime_checkable

from sieve.records.errors import InputError, UnavailableError
from sieve.records.judging import Judge

PLUG_INS = "sieve.judges"
"""The entry-point group. Each entry is called with the judge's full name, and returns a Judge."""


@runtime_checkable
class Preparable(Protocol):
    """A judge that has something to download or check before it can answer."""

    def prepare(self) -> None:
        """Get what the judge needs, or raise UnavailableError."""


def open_judge(name: str) -> Judge:
    """Return the judge of that name, without loading any model."""
    family = name.partition(":")[0]
    if name == "local":
        from sieve.judging.local.judge import LocalJudge

        return LocalJudge()
    if name == "lexical":
        from sieve.judging.lexical import LexicalJudge

        return LexicalJudge()
    if family in ("claude", "openai"):
        from sieve.judging.model import ModelJudge

        return ModelJudge(name)
    return _open_plug_in(family, name)


def ensure_available(judge: Judge) -> None:
    """Download or check what a judge needs, so that it does not fail halfway through."""
    if isinstance(judge, Preparable):
        judge.prepare()


def _open_plug_in(family: str, name: str) -> Judge:
    installed = entry_points(group=PLUG_INS)
    if family not in installed.names:
        known = ["local", "lexical", "claude[:MODEL]", "openai:MODEL", *sorted(installed.names)]
        raise InputError(f"No judge is called {name!r}.", hint=f"Choose from: {', '.join(known)}.")
    try:
        make = installed[family].load()
    except (ImportError, AttributeError) as error:
        raise UnavailableError(
            f"The plug-in judge {family!r} cannot be loaded: {error}",
            hint="Install it again, or use --judge lexical.",
        ) from error
    judge: Judge = make(name)
    return judge
