"""Run models on every core: one input a thread, which needs no padding and wastes no spinning."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

_MOST_THREADS = 8


def open_session(graph: Path) -> Any:
    """Load an ONNX graph."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    # Without this, 8-bit products overflow on x86 processors that lack VNNI.
    options.add_session_config_entry("session.x64quantprecision", "1")
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def open_tokenizer(path: Path, most_tokens: int) -> Callable[[str | tuple[str, str]], list[int]]:
    """Load a tokenizer for which `[SEP]` in a memory is plain text."""
    from tokenizers import Tokenizer, Truncation

    tokenizer = Tokenizer.from_file(str(path)).compile()
    limit = Truncation(most_tokens)
    return lambda text: (
        tokenizer.encode(text, encode_special_tokens=True, padding=None, truncation=limit).ids
    )


def in_parallel(work: Callable[[T], R], inputs: Sequence[T]) -> list[R]:
    """Apply `work` to each input, and return the results in order."""
    threads = min(len(inputs), _cores(), _MOST_THREADS)
    if threads < 2:
        return [work(each) for each in inputs]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, inputs))


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
