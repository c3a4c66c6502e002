"""Find a judge by its name."""

from importlib.metadata import entry_points
from typing import Protocol, runtime_checkable

from sieve.records.judging import Judge
from sieve.system.plug_ins import find_plug_in, load_plug_in

PLUG_INS = "sieve.judges"
"""The entry-point group. Each entry is called with the judge's full name, and returns a Judge."""


@runtime_checkable
class Preparable(Protocol):
    """A judge that has something to download or check before it can answer."""

    def prepare(self) -> None:
        """Get what the judge needs, or raise UnavailableError."""


def open_judge(name: str) -> Judge:
    """Return the judge of that name, without loading any model."""
    if name == "local":
        from sieve.judging.local.judge import LocalJudge

        return LocalJudge()
    if name == "lexical":
        from sieve.judging.lexical import LexicalJudge

        return LexicalJudge()
    if name.partition(":")[0] in ("claude", "openai", "command"):
        from sieve.judging.model import ModelJudge

        return ModelJudge(name)
    built_in = ("local", "lexical", "claude[:MODEL]", "openai:MODEL")
    entry = find_plug_in("judge", name, entry_points(group=PLUG_INS), *built_in)
    judge: Judge = load_plug_in("judge", entry, name)
    return judge


def ensure_available(judge: Judge) -> None:
    """Download or check what a judge needs, so that it does not fail halfway through."""
    if isinstance(judge, Preparable):
        judge.prepare()
