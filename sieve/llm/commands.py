"""A model behind a shell command, which reads the request and prints the reply."""

import hashlib

from sieve.llm.messages import ModelReply, Prompt
from sieve.llm.servers import Server, says_too_long
from sieve.records.errors import UnavailableError
from sieve.system.console import printable
from sieve.system.processes import run_shell

_TIMEOUT_SECONDS = 1800


class CommandServer(Server):
    """The keeper's own command line."""

    concurrency = 1  # It may load a whole model each time.

    def __init__(self, line: str) -> None:
        digest = hashlib.sha256(line.encode(errors="replace")).hexdigest()
        super().__init__(f"command-{digest[:8]}", digest)
        self._line = line

    def prepare(self) -> None:
        """Do nothing: only running the command would show whether it works."""

    def send(self, prompt: Prompt) -> ModelReply:
        """Run the command once."""
        result = run_shell(
            self._line,
            environment={},
            folder=None,
            stdin=prompt.as_text(),
            timeout=_TIMEOUT_SECONDS,
        )
        if result.status is None:
            raise UnavailableError("The model's command gave no reply in half an hour.")
        if result.status != 0:
            complaint = " ".join((result.stderr or result.stdout).split())[-300:]
            if says_too_long(complaint):
                return ModelReply(status="too_long")
            raise UnavailableError(
                f"The model's command failed (exit status {result.status}): {printable(complaint)}"
            )
        status = "truncated" if result.truncated else "ok"
        return ModelReply.model_validate({"status": status, "text": result.stdout}).parsed(prompt)
