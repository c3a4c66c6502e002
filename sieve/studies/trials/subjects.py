"""From what the keeper names to the beings of a trial."""

from collections.abc import Sequence

from sieve.llm.chat import open_chat
from sieve.records.errors import InputError
from sieve.records.household import Being
from sieve.records.studies import Study
from sieve.studies.trials.links import Subject
from sieve.studies.trials.own import OwnCommand
from sieve.studies.trials.reference import CONSOLIDATORS, Reference

_THINKING_TOKENS = 4096


def subjects_for(
    study: Study,
    beings: Sequence[Being],
    *,
    models: Sequence[str] = (),
    consolidators: Sequence[str] = (),
    curator: str | None = None,
    max_tokens: int | None = None,
) -> list[Subject]:
    """Return each being with its own command; with models, each under each consolidator."""
    if not models:
        if not beings or consolidators or curator:
            raise InputError(
                "A trial needs beings with their own commands, or models for its consolidators.",
                hint="Name a being of this household, or add --model NAME.",
            )
        return [OwnCommand(_with_command(being)) for being in beings]
    if bool(beings) == bool(study.material):
        raise InputError(
            "This study has common material, which takes the place of a being's memory."
            if beings
            else "This study has no common material, so the models need a memory to work on.",
            hint="Leave out the beings, or --model." if beings else "Name a being as well.",
        )
    kinds = _kinds(consolidators or ["self-curated" if curator else "rewrite"], curator)
    keeper = open_chat(curator) if curator else None
    tokens = max_tokens or study.size_limit // 2 + _THINKING_TOKENS
    memories: Sequence[Being | None] = beings or (None,)
    return [
        Reference(kind, chat, keeper if kind == "self-curated" else None, being, tokens)
        for being in memories
        for kind in kinds
        for chat in map(open_chat, models)
    ]


def _kinds(names: Sequence[str], curator: str | None) -> Sequence[str]:
    if unknown := [name for name in names if name not in CONSOLIDATORS]:
        raise InputError(
            f"There is no consolidator called {unknown[0]!r}.",
            hint=f"Choose from {', '.join(CONSOLIDATORS)}.",
        )
    if curator and "self-curated" not in names:
        raise InputError("Only self-curated has a curator.", hint="Leave out --curator.")
    return names


def _with_command(being: Being) -> Being:
    if not being.consolidate:
        raise InputError(
            f"{being.name} has no consolidation command.",
            hint="Add it again with --consolidate, or give --model for a reference consolidator.",
        )
    if not being.honours_paths:
        raise InputError(
            f"{being.name}'s command might write to the live memory instead of a trial's copy.",
            hint="If it uses only SIEVE_MEMORY, SIEVE_NOTES, SIEVE_PROMPT and SIEVE_SOURCE, "
            "add the being again with --honours-paths.",
        )
    return being
