"""Sentences as vectors, in which closeness means being about the same thing."""

from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from sieve.judging.local.models import EMBEDDING, in_parallel, open_session, open_tokenizer

Vectors = NDArray[np.float32]

WIDTH = 384
_MOST_TOKENS = 128


class Embedder:
    """Free to make: all share one model, which loads at first use, and remember recent texts."""

    def embed(self, texts: Sequence[str]) -> Vectors:
        """Return one unit row for each text."""
        if not texts:
            return np.zeros((0, WIDTH), np.float32)
        _encoder()
        distinct = list(dict.fromkeys(texts))
        vectors = dict(zip(distinct, in_parallel(_sentence, distinct), strict=True))
        return np.stack([vectors[text] for text in texts])

    def tokens(self, text: str) -> tuple[list[int], Vectors]:
        """Return the ids of a text's tokens, and a unit row for each as it is used there."""
        ids, directions, _ = _read(text)
        return ids, unit(directions.astype(np.float32))


class _Encoder:
    def __init__(self) -> None:
        tokenizer, graph = map(EMBEDDING.path, EMBEDDING.files)
        try:
            self.encode = open_tokenizer(tokenizer, _MOST_TOKENS)
            self.session = open_session(graph, full_range=True)
        except Exception as error:  # Neither library has an error class of its own.
            raise EMBEDDING.damaged(error) from error


_encoder = cache(_Encoder)


@lru_cache(maxsize=1 << 15)
def _sentence(text: str) -> Vectors:
    return _read(text)[2]


@lru_cache(maxsize=12_000)
def _read(text: str) -> tuple[list[int], NDArray[np.int8], Vectors]:
    """Return the tokens, their directions (in 8 bits, to keep many) and the sentence's vector."""
    encoder = _encoder()
    ids = encoder.encode(text)
    row = np.array([ids])
    inputs = {"input_ids": row, "attention_mask": np.ones_like(row), "token_type_ids": 0 * row}
    states = encoder.session.run(None, inputs)[0][0]
    directions = np.round(127 * states / np.abs(states).max(axis=1, keepdims=True))
    return ids[1:-1], directions[1:-1].astype(np.int8), unit(states.mean(axis=0))


def unit(vectors: Vectors) -> Vectors:
    """Scale each row to length one."""
    scaled: Vectors = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return scaled
