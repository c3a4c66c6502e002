"""Where the local judge's models come from: the hub, or a folder that the user names."""

import os
from dataclasses import dataclass
from pathlib import Path

from sieve.records.errors import UnavailableError

_FALL_BACK = "Or judge by words alone, with --judge lexical."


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
            return Path(hf_hub_download(self.name, file, revision=self.revision))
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
GIST = Model(
    "MoritzLaurer/deberta-v3-xsmall-zeroshot-v1.1-all-33",
    "262ae02f29173eec1c250f90804dc7edc677dcff",
    ENTAILMENT.files,
)
