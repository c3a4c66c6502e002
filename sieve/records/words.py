"""Sieve's vocabulary, as types. `docs/method.md` defines each word."""

from typing import Literal, get_args

Genre = Literal[
    "rule", "decision", "open", "detail", "purpose", "attribution", "voice", "narrative"
]
Side = Literal["before", "source", "after"]
Support = Literal["present", "partial", "contradicted", "absent", "unsure", "unscored"]
Fate = Literal["kept", "reworded", "altered", "superseded", "lost", "unsure", "unscored"]
Origin = Literal["carried", "sourced", "altered", "accreted", "unsure", "unscored"]
GainSignature = Literal["pathos", "addressee", "certainty", "authority"]
LossSignature = Literal["reason", "condition", "attribution", "detail"]
Signature = GainSignature | LossSignature

GENRES: tuple[Genre, ...] = get_args(Genre)
FATES: tuple[Fate, ...] = get_args(Fate)
SURVIVED: tuple[Fate, ...] = ("kept", "reworded")
"""The fates that survival counts for a claim."""
GONE: tuple[Fate, ...] = ("altered", "lost")
"""The fates that it counts against one. The others are in neither count."""
ORIGINS: tuple[Origin, ...] = get_args(Origin)
GAIN_SIGNATURES: tuple[GainSignature, ...] = get_args(GainSignature)
LOSS_SIGNATURES: tuple[LossSignature, ...] = get_args(LossSignature)
SIGNATURES: tuple[Signature, ...] = GAIN_SIGNATURES + LOSS_SIGNATURES
