"""Whether one text follows from another, as an entailment model sees it."""

import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray
from safetensors import safe_open

from sieve.judging.local.models import (
    ENTAILMENT,
    Cache,
    Model,
    digest,
    in_parallel,
    open_session,
    open_tokenizer,
)
from sieve.system.paths import cache_home

TextPair = tuple[str, str]
"""A premise, and a hypothesis that may follow from it."""

ENTAILED = 0
CONTRADICTED = 2

_GRAPH_VERSION = 2
_MOST_TOKENS = 320
_WORDS = "deberta.embeddings.word_embeddings.weight"


class Entailer:
    """Free to make: all share one model, which loads for the first pair not seen before."""

    def __init__(self, model: Model = ENTAILMENT, *, exact: bool = False) -> None:
        self._model = model
        self._exact = exact

    def prepare(self) -> None:
        """Download and convert the model, unless that has been done."""
        self._model.fetch()
        _convert(self._model, self._exact)

    def entail(self, pairs: Sequence[TextPair]) -> NDArray[np.float32]:
        """Return a row for each pair: the probability of ENTAILED, then of the other labels."""
        if not pairs:
            return np.zeros((0, 3), np.float32)
        store = Cache(cache_home() / "entailment.sqlite")
        keys = [digest(_graph_name(self._model, self._exact), *pair) for pair in pairs]
        known = store.read(keys)
        if new := {key: pair for key, pair in zip(keys, pairs, strict=True) if key not in known}:
            rows = in_parallel(_network(self._model, self._exact), list(new.values()))
            fresh = {key: row.tobytes() for key, row in zip(new, rows, strict=True)}
            store.write(fresh)
            known |= fresh
        return np.stack([np.frombuffer(known[key], np.float32) for key in keys])


class _Classifier:
    def __init__(self, model: Model, exact: bool) -> None:
        model.fetch()
        graph = _convert(model, exact)
        try:
            session = open_session(graph)
        except Exception:  # A damaged graph can be made again; ONNX Runtime has no base error.
            graph.unlink(missing_ok=True)
            session = open_session(_convert(model, exact))
        self._session = session
        try:
            self._encode = open_tokenizer(model.path("tokenizer.json"), _MOST_TOKENS)
            # Half of the weights are word vectors. They stay on disk, and are read row by row.
            weights: Any = safe_open(model.path("model.safetensors"), "np")
            self._words = weights.get_slice(_WORDS)
            self._distances = _distances(json.loads(model.path("config.json").read_bytes()))
        except Exception as error:  # Nor do these libraries.
            raise model.damaged(error) from error

    def __call__(self, pair: TextPair) -> NDArray[np.float32]:
        ids = self._encode(pair)
        inputs = {
            "words": np.concatenate([self._words[at : at + 1] for at in ids], dtype=np.float32),
            "distances": self._distances[: len(ids), : len(ids)].copy(),
        }
        logits = self._session.run(None, inputs)[0][0]
        odds = np.exp(logits - logits.max())
        probabilities: NDArray[np.float32] = odds / odds.sum()
        return probabilities


_network = cache(_Classifier)


def _distances(config: dict[str, int]) -> NDArray[np.int64]:
    """Return each pair of positions' row in the model's table: exact when near, coarse when far."""
    near, reach = config["position_buckets"] // 2, config["max_position_embeddings"] - 1
    gaps = np.subtract.outer(np.arange(_MOST_TOKENS), np.arange(_MOST_TOKENS))
    beyond = np.log(np.maximum(np.abs(gaps), near) / near) / np.log(reach / near)
    coarse = np.sign(gaps) * (near + np.ceil(beyond * (near - 1)))
    return np.where(np.abs(gaps) <= near, gaps, coarse).astype(np.int64) + 2 * near


def _graph_name(model: Model, exact: bool) -> str:
    return f"{model.revision[:12]}-{'fp32' if exact else 'int8'}-{_GRAPH_VERSION}.onnx"


def _convert(model: Model, exact: bool) -> Path:
    """Return the model's graph. Of two processes, one converts and the other waits for it."""
    graph = cache_home() / "models" / _graph_name(model, exact)
    if not graph.is_file():
        graph.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(graph.with_suffix(".lock")):
            if not graph.is_file():
                draft = graph.with_suffix(".part")
                draft.write_bytes(_build(model, exact))
                draft.replace(graph)
    return graph


def _build(model: Model, exact: bool) -> bytes:
    from safetensors import SafetensorError

    from sieve.judging.local.deberta import build_graph

    try:
        config = json.loads(model.path("config.json").read_bytes())
        with safe_open(model.path("model.safetensors"), "np") as weights:
            return build_graph(
                lambda name: weights.get_tensor(name).astype(np.float32), config, exact=exact
            )
    except (SafetensorError, ValueError, KeyError) as error:
        raise model.damaged(error) from error
