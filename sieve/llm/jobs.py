"""Ask many prompts at once, and pay for none of them twice."""

import os
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future
from itertools import islice

from sieve.llm.budget import BATCH_SHARE, Price
from sieve.llm.chat import MeteredChat
from sieve.llm.claude import ClaudeServer
from sieve.llm.inbox import Inbox
from sieve.llm.journal import Journal, Slot
from sieve.llm.messages import ModelReply, Prompt
from sieve.records.errors import InputError
from sieve.system.workers import Workers, take_done

_BATCH_FROM = 500
_SMALLEST_BATCH = 100
_BATCH_REQUESTS = 10_000
_BATCH_BYTES = 100_000_000  # The API takes 256 MB, and escaping can double a text.
_LONGEST_POLL_SECONDS = 30

_Answers = Iterator[tuple[Slot, ModelReply]]


def complete_all(
    chat: MeteredChat, prompts: Sequence[Prompt], journal: Journal, *, answer_tokens: int
) -> Iterator[tuple[int, ModelReply]]:
    """Yield each prompt's position and reply, in any order, after saying what they will cost.

    A model that answers on a sheet or over MCP raises `AwaitingRepliesError` until all are in.
    """
    if isinstance(chat.server, Inbox):
        chat.server.require(prompts)
        journal = chat.server.journal
    positions: dict[Slot, list[int]] = {}
    for position, prompt in enumerate(prompts):
        positions.setdefault(journal.slot(prompt), []).append(position)
    job = _Requests(chat, journal, {slot: prompts[at[0]] for slot, at in positions.items()})
    for slot, reply in job.run(answer_tokens):
        for position in positions[slot]:
            yield position, reply


class _Requests:
    """Works through the pending prompts by the cheapest means first."""

    def __init__(self, chat: MeteredChat, journal: Journal, pending: dict[Slot, Prompt]) -> None:
        self._chat = chat
        self._journal = journal
        self._pending = pending

    def run(self, answer_tokens: int) -> _Answers:
        """Use the journal, then batches already paid for, new batches, and single requests."""
        server, batch_from = self._chat.server, _batch_from()
        kept = {slot: reply for slot in self._pending if (reply := self._journal.recall(slot))}
        yield from self._settled(kept)
        if isinstance(server, ClaudeServer):
            for batch, names in self._journal.batches().items():
                if slots := [slot for slot in self._pending if slot.name in names]:
                    yield from self._settled(_finished(self._collect(server, batch, slots)))
        if not self._pending:
            return
        smallest = min(batch_from, _SMALLEST_BATCH)
        batched = (
            isinstance(server, ClaudeServer)
            and len(self._pending) >= batch_from
            and len(self._affordable(list(self._pending))) >= smallest
        )
        share = BATCH_SHARE if batched else 1
        self._chat.announce(list(self._pending.values()), answer_tokens=answer_tokens, share=share)
        if batched and isinstance(server, ClaudeServer):
            yield from self._in_batches(server, smallest)
        # A text is cached only once its first request is answered, so the others wait for that.
        firsts = {prompt.prefix: slot for slot, prompt in reversed(self._pending.items())}
        leading = set(firsts.values())
        yield from self._singly([slot for slot in self._pending if slot in leading])
        yield from self._singly(list(self._pending))

    def _settled(self, replies: Mapping[Slot, ModelReply]) -> _Answers:
        for slot, reply in replies.items():
            del self._pending[slot]
            yield slot, reply

    def _singly(self, slots: Sequence[Slot]) -> _Answers:
        """Keep only a few requests going, so that a caller who stops reading stops the spending."""
        waiting, width = iter(slots), self._chat.server.concurrency
        running: set[Future[dict[Slot, ModelReply]]] = set()
        with Workers(width) as pool:
            try:
                while True:
                    for slot in islice(waiting, width - len(running)):
                        running.add(pool.submit(self._ask, slot))
                    if not running:
                        return
                    for future in take_done(running):
                        yield from self._settled(future.result())
            except KeyboardInterrupt:
                pool.stop()
                raise

    def _ask(self, slot: Slot) -> dict[Slot, ModelReply]:
        reply = self._chat.complete_with_room(self._pending[slot])
        self._journal.keep(slot, reply)
        return {slot: reply}

    def _in_batches(self, server: ClaudeServer, smallest: int) -> _Answers:
        """Send each prompt in one batch at most. What a batch fails to answer stays pending."""
        price, unsent = self._price, list(self._pending)
        while len(slots := self._affordable(unsent)) >= smallest:
            unsent = unsent[len(slots) :]
            prompts = {slot.name: self._pending[slot] for slot in slots}
            worst = sum(price.worst_case(prompt) * BATCH_SHARE for prompt in prompts.values())
            with self._chat.budget.holding(worst) as hold:
                batch = server.submit(prompts)
                hold.spent = worst  # It runs on, even if this process stops waiting.
                self._journal.note_batch(batch, prompts.keys())
                replies = self._collect(server, batch, slots)
                hold.spent = sum(price.cost(each.usage) for each in replies.values()) * BATCH_SHARE
            yield from self._settled(_finished(replies))

    def _affordable(self, slots: Sequence[Slot]) -> Sequence[Slot]:
        """Return as many as fit in one batch, and under the cap even if nothing is cached."""
        dollars, size = 0.0, 0
        for count, slot in enumerate(slots):
            dollars += self._price.worst_case(self._pending[slot]) * BATCH_SHARE
            size += self._pending[slot].size
            if dollars > self._chat.budget.left or size > _BATCH_BYTES or count == _BATCH_REQUESTS:
                return slots[:count]
        return slots

    def _collect(
        self, server: ClaudeServer, batch: str, slots: Sequence[Slot]
    ) -> dict[Slot, ModelReply]:
        self._chat.budget.say(
            f"Waiting for batch {batch}, which can take up to a day. "
            "You may stop; the same command will pick it up."
        )
        prompts, pause = {slot.name: self._pending[slot] for slot in slots}, 0.25
        while (results := server.results(batch, prompts)) is None:
            time.sleep(pause)
            pause = min(pause * 2, _LONGEST_POLL_SECONDS)
        replies = {slot: results[slot.name] for slot in slots if slot.name in results}
        for slot, reply in replies.items():
            self._journal.keep(slot, reply)
        self._journal.note_batch(batch, self._journal.batches().get(batch, set()) - prompts.keys())
        return replies

    @property
    def _price(self) -> Price:
        """The model's price; nothing for one on this machine."""
        return self._chat.price or Price(0, 0, 0)


def _finished(replies: Mapping[Slot, ModelReply]) -> dict[Slot, ModelReply]:
    """Leave out a batch's replies that need more room to think, so that they are asked singly."""
    return {slot: reply for slot, reply in replies.items() if not reply.ran_out_thinking}


def _batch_from() -> int:
    setting = os.environ.get("SIEVE_BATCH_FROM", "").strip() or str(_BATCH_FROM)
    if not setting.isdecimal() or int(setting) < 1:
        raise InputError(
            f"SIEVE_BATCH_FROM is {setting!r}, which is not a number of requests.",
            hint=f"Give a whole number from 1; the default is {_BATCH_FROM}.",
        )
    return int(setting)
