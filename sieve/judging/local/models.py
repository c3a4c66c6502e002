"""Download the local models, run them on every core, and keep their outputs between runs."""

import hashlib
import json
import os
import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar

from sieve.records.errors import UnavailableError

_FALL_BACK = "Or judge by words alone, with --judge lexical."
T = TypeVar("T")
R = TypeVar("R")
_MOST_THREADS = 8
_MOST_ROWS = 500_000
_SECONDS_TO_WAIT = 2

# Each library reads its switch once, as it is imported. Without it, ONNX Runtime at once makes a
# device id and starts an uploader, and the hub's client tells which agent is running it.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")


@dataclass(frozen=True)
class Model:
    """A published model at one revision."""

    name: str
    revision: str
    files: tuple[str, ...]

    def fetch(self) -> None:
        """Make sure that every file is on this machine."""
        for file in self.files:
            self.path(file)

    def path(self, file: str) -> Path:
        """Return one of the model's files, downloading it if need be."""
        if not can_run():
            raise UnavailableError(
                "The local models cannot run here: onnxruntime or onnx is not installed. They "
                "are left out where ONNX Runtime has no build, as on Alpine and the newest Python.",
                hint="These judges work without them: --judge lexical, claude, openai:MODEL, and "
                "in a round, person. If there is a build by now: pip install onnx onnxruntime",
            )
        if folder := os.environ.get("SIEVE_MODELS"):
            return self._in_folder(Path(folder).expanduser(), file)
        return self._from_hub(file)

    def damaged(self, error: Exception) -> UnavailableError:
        """Describe a failure to read the model's files."""
        return UnavailableError(
            f"The model {self.name} cannot be read: {error}",
            hint=f"Delete {self.path(self.files[0]).parent} and download it again. {_FALL_BACK}",
        )

    def _in_folder(self, folder: Path, file: str) -> Path:
        path = folder / self.name / file
        if not path.is_file():
            raise UnavailableError(
                f"SIEVE_MODELS is set, but {path} is not there.",
                hint=f"Get it with: hf download {self.name} {' '.join(self.files)} --revision"
                f' {self.revision} --local-dir "{folder / self.name}"\n{_FALL_BACK}',
            )
        return path

    def _from_hub(self, file: str) -> Path:
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        cached = try_to_load_from_cache(self.name, file, revision=self.revision)
        if isinstance(cached, str):
            return Path(cached)
        try:
            # The models are public, so the hub is not told who the user is.
            return Path(hf_hub_download(self.name, file, revision=self.revision, token=False))
        except Exception as error:  # The hub's client lets its transport's own errors through.
            cause = str(error).partition("\n")[0] or type(error).__name__
            raise UnavailableError(
                f"The local judge's model {self.name} cannot be downloaded: {cause}",
                hint="Try again when online, or set SIEVE_MODELS to a folder that holds the"
                f" models. {_FALL_BACK}",
            ) from error


EMBEDDING = Model(
    "Xenova/all-MiniLM-L6-v2",
    "751bff37182d3f1213fa05d7196b954e230abad9",
    ("tokenizer.json", "onnx/model_quantized.onnx"),
)
ENTAILMENT = Model(
    "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli",
    "6f5cf0a2b59cabb106aca4c287eed12e357e90eb",
    ("config.json", "tokenizer.json", "model.safetensors"),
)


def can_run() -> bool:
    """Tell whether the packages that run the models are installed, without importing them."""
    return all(map(find_spec, ("onnxruntime", "onnx")))


def open_session(graph: Path, *, full_range: bool = False) -> Any:
    """Load an ONNX graph. Weights that use the `full_range` of 8 bits need slower products."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    if full_range:  # Or they overflow on x86 processors that lack VNNI.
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


def digest(*parts: str) -> bytes:
    """Return the key for an input."""
    return hashlib.sha256(json.dumps(parts).encode()).digest()[:16]


class Cache:
    """A table on disk. When it is locked, damaged or read-only, it only misses."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def read(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        """Return the values that are stored."""
        found: dict[bytes, bytes] = {}
        with suppress(sqlite3.Error, OSError), self._open() as store:
            for key in keys:
                found.update(store.execute("SELECT key, value FROM outputs WHERE key = ?", (key,)))
        return found

    def write(self, values: Mapping[bytes, bytes]) -> None:
        """Store values, and forget the oldest when there are too many."""
        with suppress(sqlite3.Error, OSError), self._open() as store:
            store.executemany("INSERT OR REPLACE INTO outputs VALUES (?, ?)", values.items())
            store.execute(
                "DELETE FROM outputs WHERE rowid <= (SELECT max(rowid) FROM outputs) - ?",
                (_MOST_ROWS,),
            )

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._path.touch(mode=0o600)
        with closing(sqlite3.connect(self._path, timeout=_SECONDS_TO_WAIT)) as store, store:
            store.execute("CREATE TABLE IF NOT EXISTS outputs (key BLOB PRIMARY KEY, value BLOB)")
            yield store
