"""Find a judge by its name."""

import typing
from collections.abc import Sequence
from importlib.metadata import entry_points

from sieve.records.judging import Judge
from sieve.records.memory import Passage
from sieve.records.protocol import Protocol
from sieve.records.words import Genre
from sieve.system.plug_ins import find_plug_in, load_plug_in

PLUG_INS = "sieve.judges"
"""The entry-point group. Each entry is called with the judge's full name, and returns a Judge."""


@typing.runtime_checkable
class Preparable(typing.Protocol):
    """A judge that has something to download or check before it can answer."""

    def prepare(self) -> None:
        """Get what the judge needs, or raise UnavailableError."""


@typing.runtime_checkable
class Labeller(typing.Protocol):
    """A judge that can also tell a claim's genre."""

    def genres(self, claims: Sequence[Passage]) -> dict[Passage, Genre]:
        """Return the genres of as many of the claims as it can."""


def genres_by(judge: Judge, claims: Sequence[Passage]) -> dict[Passage, Genre]:
    """Return the genres that a judge gives, if it gives any."""
    return judge.genres(claims) if isinstance(judge, Labeller) else {}


def open_judge(name: str) -> Judge:
    """Return the judge of that name, without loading any model."""
    if name == "local":
        from sieve.judging.local.judge import LocalJudge

        return LocalJudge()
    if name == "lexical":
        from sieve.judging.lexical import LexicalJudge

        return LexicalJudge()
    from sieve.llm.names import FORMS, is_model, recorded_name

    if is_model(name):
        from sieve.judging.model.judge import ModelJudge

        return ModelJudge(recorded_name(name))
    built_in = ("local", "lexical", *FORMS)
    entry = find_plug_in("judge", name, entry_points(group=PLUG_INS), *built_in)
    judge: Judge = load_plug_in("judge", entry, name)
    return judge


def for_the_record(protocol: Protocol) -> Protocol:
    """Return a protocol that is fit for a ledger: it names each command by a digest."""
    judge, writer = protocol.judge, protocol.probes.writer
    if not any(name.startswith("command:") for name in (*judge.names, writer or "")):
        return protocol
    from sieve.llm.names import saved_name

    judge = judge.replace(
        name=saved_name(judge.name),
        also=tuple(map(saved_name, judge.also)),
        referees=tuple(map(saved_name, judge.referees)),
    )
    probes = protocol.probes.replace(writer=writer and saved_name(writer))
    return protocol.replace(judge=judge, probes=probes)


def ensure_available(judge: Judge) -> None:
    """Download or check what a judge needs, so that it does not fail halfway through."""
    if isinstance(judge, Preparable):
        judge.prepare()
