"""A model that answers in its own time: in a chat that a sheet is pasted into, or over MCP.

Its requests wait in the journal, where its replies then go. A job of many requests stops until they
are answered, and the same command goes on from there. A single request is waited for, since a
round's cues or a trial's consolidation cannot be taken up halfway.
"""

import logging
import sys
import threading
from collections.abc import Iterable
from functools import cached_property

from sieve.llm.commands import shell_line
from sieve.llm.journal import Journal
from sieve.llm.messages import EscapedRequest, ModelReply, Prompt, Status
from sieve.llm.servers import Server
from sieve.records.errors import InputError, UnavailableError
from sieve.system.paths import cache_home
from sieve.system.processes import run_shell

_LOG = logging.getLogger("sieve.llm")
_PATIENCE_SECONDS = 3600
_ID_DIGITS = 8
_AWAIT_REMOVAL = "import os, sys, time\nwhile os.path.exists(sys.argv[1]): time.sleep(0.2)"
_one_at_a_time = threading.Lock()


class AwaitingRepliesError(UnavailableError):
    """A job cannot go on until somebody answers its requests."""


class Inbox(Server):
    """The requests that await `sheet[:LABEL]` or `mcp[:LABEL]`. A label says who answers."""

    def __init__(self, name: str) -> None:
        self._way = name.partition(":")[0]
        reader = "the chat that you paste it into" if self._way == "sheet" else "the MCP client"
        super().__init__(name, "inbox", reader)

    @cached_property
    def journal(self) -> Journal:
        """Where the requests and the replies are."""
        return Journal(cache_home() / "replies", f"{self.model}@{self.address}")

    @property
    def command(self) -> str:
        """The command that hands out the requests."""
        return f"sieve {self._way}" + (f" --judge {self.model}" if ":" in self.model else "")

    def prepare(self) -> None:
        """Do nothing: nobody need be there yet."""

    def send(self, prompt: Prompt) -> ModelReply:
        """Wait for the reply, and use it up: a trial asks the same again for each replicate."""
        slot = self.journal.slot(prompt)
        with _one_at_a_time:
            if self.journal.recall(slot) is None:
                file = self.journal.post(prompt)
                _LOG.warning(f"Waiting for a reply from {self.model}. {self._how('Meanwhile')}")
                # A child does the waiting, so that whatever ends Sieve's commands ends this too.
                waiter = shell_line([sys.executable, "-I", "-S", "-c", _AWAIT_REMOVAL, str(file)])
                run_shell(waiter, environment={}, folder=None, timeout=_PATIENCE_SECONDS)
            reply = self.journal.recall(slot)
            self.journal.forget(slot)
        if reply is None:
            raise UnavailableError(f"No reply came from {self.model}.")
        return reply

    def require(self, prompts: Iterable[Prompt]) -> None:
        """Post the prompts that have no reply, and stop if there are any."""
        journal = self.journal
        posted = [journal.post(each) for each in prompts if not journal.recall(journal.slot(each))]
        if posted:
            count = "1 request awaits" if len(posted) == 1 else f"{len(posted)} requests await"
            raise AwaitingRepliesError(
                f"{count} {self.model}.",
                hint=f"{self._how('On the machine that judges')}\n"
                "Then go on with the same command, or in a round with: sieve close BEING",
            )

    def requests(self) -> dict[str, str]:
        """Return the text of each request that awaits a reply, oldest first, by its id."""
        return {key: EscapedRequest(each.as_text()).text for key, each in self._posted().items()}

    def hand_in(self, request: str, text: str) -> ModelReply:
        """Keep the reply to a request. One in another form is refused, and can be given again."""
        prompt = self._prompt(request)
        given = ModelReply(status="ok", text=text)
        reply = EscapedRequest(prompt.as_text()).restored(given).parsed(prompt)
        required = (prompt.shape or {}).get("required")
        wanted = [str(key) for key in required] if isinstance(required, list) else []
        lacking = reply.status == "ok" and not set(wanted) <= set(reply.data or ())
        if reply.status == "unparsable" or lacking or not text.strip():
            raise InputError(
                "The reply is empty."
                if not text.strip()
                else "The reply is not in the form asked.",
                hint=f"It needs a JSON object with: {', '.join(wanted)}." if wanted else None,
            )
        self.journal.answer(self.journal.slot(prompt), reply)
        return reply

    def give_up(self, request: str, status: Status) -> None:
        """Record that a request is `too_long` for whoever answers, or was `refused`."""
        self.journal.answer(self.journal.slot(self._prompt(request)), ModelReply(status=status))

    def _posted(self) -> dict[str, Prompt]:
        return {self.journal.slot(each).name[:_ID_DIGITS]: each for each in self.journal.posted()}

    def _prompt(self, request: str) -> Prompt:
        if (prompt := self._posted().get(request.strip())) is None:
            raise InputError(
                f"No request {request!r} awaits {self.model}.",
                hint="It may have been answered already. Fetch the next one.",
            )
        return prompt

    def _how(self, lead: str) -> str:
        if self._way == "sheet":
            return f"{lead}, print each request to paste into a chat with: {self.command}"
        return f"{lead}, have the being call get_request on the MCP server: {self.command}"
