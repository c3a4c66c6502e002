"""Paid replies, running batches and open requests, kept for a week so that a crash costs nothing.

Each reply is encrypted under a key derived from its whole prompt. Only someone who already has
the text can find the reply or read it, so erasing the text also puts the reply out of reach.
A request that awaits a sheet or an MCP client must be readable, and is deleted once it is answered.
"""

import hashlib
import hmac
import json
import secrets
import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305

from sieve.llm.messages import ModelReply, Prompt
from sieve.system.files import private_folder, write_private

_KEEP_SECONDS = 7 * 24 * 3600
_NONCE_BYTES = 12


@dataclass(frozen=True)
class Slot:
    """Where the reply to one prompt is kept, and the key to it."""

    name: str
    key: bytes = field(repr=False)


class Journal:
    """The replies of one model at one address. Processes may share the folder."""

    def __init__(self, folder: Path, model: str) -> None:
        self._folder = private_folder(folder)
        self._model = model
        for file in folder.iterdir():
            with suppress(FileNotFoundError):
                if time.time() - file.stat().st_mtime > _KEEP_SECONDS:
                    file.unlink()

    def slot(self, prompt: Prompt) -> Slot:
        """Return the slot that this prompt, and no other, has."""
        secret = hashlib.sha256(f"{self._model}\n{prompt.model_dump_json()}".encode()).digest()
        name, key = (hmac.digest(secret, use, "sha256") for use in (b"name", b"key"))
        return Slot(name.hex(), key)

    def recall(self, slot: Slot) -> ModelReply | None:
        """Return the reply kept in a slot, if there is a whole one."""
        try:
            data = (self._folder / slot.name).read_bytes()
            nonce, sealed = data[:_NONCE_BYTES], data[_NONCE_BYTES:]
            return ModelReply.model_validate_json(
                ChaCha20Poly1305(slot.key).decrypt(nonce, sealed, None)
            )
        except (OSError, InvalidTag, ValueError):
            return None

    def keep(self, slot: Slot, reply: ModelReply) -> None:
        """Keep a usable reply. Any other is asked for again by the next run."""
        if reply.status == "ok":
            self._write(slot, reply)

    def post(self, prompt: Prompt) -> Path:
        """Leave a request for someone to answer, and return the file that lasts until they do."""
        file = self._request_file(self.slot(prompt))
        if not file.exists():
            write_private(file, prompt.model_dump_json().encode())
        return file

    def posted(self) -> list[Prompt]:
        """Return this model's open requests, oldest first."""
        found = []
        for file in self._folder.glob("*.request"):
            with suppress(OSError, ValueError):
                prompt = Prompt.model_validate_json(file.read_bytes())
                if file == self._request_file(self.slot(prompt)):
                    found.append((file.stat().st_mtime_ns, file.name, prompt))
        return [prompt for *_, prompt in sorted(found)]

    def answer(self, slot: Slot, reply: ModelReply) -> None:
        """Close a request. Even an unusable reply is kept, or the job would never get past it."""
        self._write(slot, reply)
        self._request_file(slot).unlink(missing_ok=True)

    def forget(self, slot: Slot) -> None:
        """Delete a slot's reply and its request."""
        for file in (self._folder / slot.name, self._request_file(slot)):
            file.unlink(missing_ok=True)

    def batches(self) -> dict[str, set[str]]:
        """Return the batches that were started, with the slots that still await each."""
        found = {}
        for file in self._folder.glob("*.batch"):
            with suppress(OSError, ValueError):
                batch, *names = json.loads(file.read_bytes())
                found[batch] = set(names)
        return found

    def note_batch(self, batch: str, awaiting: Collection[str]) -> None:
        """Record which slots await a batch; with none, forget it."""
        name = f"{hashlib.sha256(batch.encode()).hexdigest()}.batch"
        if awaiting:
            write_private(self._folder / name, json.dumps([batch, *awaiting]).encode())
        else:
            (self._folder / name).unlink(missing_ok=True)

    def _write(self, slot: Slot, reply: ModelReply) -> None:
        nonce = secrets.token_bytes(_NONCE_BYTES)
        sealed = ChaCha20Poly1305(slot.key).encrypt(nonce, reply.model_dump_json().encode(), None)
        write_private(self._folder / slot.name, nonce + sealed)

    def _request_file(self, slot: Slot) -> Path:
        return self._folder / f"{slot.name}.request"
