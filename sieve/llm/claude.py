"""Claude, through Anthropic's SDK: single messages and Message Batches."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any

from sieve.llm import servers
from sieve.llm.messages import Prompt, Reply, Status, Usage
from sieve.records.errors import UnavailableError

if TYPE_CHECKING:
    import anthropic

DEFAULT_MODEL = "claude-sonnet-5-6"

_BOUNDS = ("minimum", "maximum", "minLength", "maxLength", "maxItems")
_STATUSES: dict[str | None, Status] = {
    "end_turn": "ok",
    "tool_use": "ok",
    "refusal": "refused",
    "schema_enforcement_failed": "unparsable",
}


class ClaudeServer:
    """A model behind the Messages API."""

    concurrency = 4

    def __init__(self, model: str) -> None:
        self.model = model
        self.address = servers.checked_address(
            os.environ.get("ANTHROPIC_BASE_URL") or "https://api.anthropic.com"
        )

    def prepare(self) -> None:
        """Check that there is a key."""
        _ = self._client

    def send(self, prompt: Prompt) -> Reply:
        """Ask once."""
        with self._explained():
            message = self._create(prompt)
            return _reply(prompt, message) if message else Reply(status="too_long")

    def submit(self, prompts: Mapping[str, Prompt]) -> str:
        """Start a batch of prompts, each under its own id, and return the batch's id."""
        requests: list[Any] = [
            {"custom_id": name, "params": self._parameters(prompt)}
            for name, prompt in prompts.items()
        ]
        with self._explained():
            return self._client.messages.batches.create(requests=requests).id

    def results(self, batch: str, prompts: Mapping[str, Prompt]) -> dict[str, Reply] | None:
        """Return a batch's replies to these prompts, or None while it runs.

        A request that failed or expired, or whose batch is gone, has no reply.
        """
        with self._explained():
            from anthropic import NotFoundError

            batches = self._client.messages.batches
            try:
                if batches.retrieve(batch).processing_status != "ended":
                    return None
                return {
                    line.custom_id: _reply(prompts[line.custom_id], line.result.message)
                    for line in batches.results(batch)
                    if line.custom_id in prompts and line.result.type == "succeeded"
                }
            except NotFoundError:
                return {}

    def _create(self, prompt: Prompt) -> "anthropic.types.Message | None":
        from anthropic import APIStatusError

        try:
            message: anthropic.types.Message = self._client.messages.create(
                **self._parameters(prompt)
            )
        except APIStatusError as error:
            if servers.is_too_long(error.status_code, error.response.text):
                return None
            raise
        return message

    @cached_property
    def _client(self) -> "anthropic.Anthropic":
        # Left to itself, the SDK would also spend from any profile that it finds on the disk.
        key = servers.read_key("ANTHROPIC_API_KEY") or None
        token = servers.read_key("ANTHROPIC_AUTH_TOKEN") or None
        if not (key or token):
            raise UnavailableError("Claude needs a key.", hint="Set ANTHROPIC_API_KEY.")
        import anthropic  # Takes seconds.

        return anthropic.Anthropic(
            api_key=key,
            auth_token=None if key else token,
            base_url=self.address,
            max_retries=servers.RETRIES,
            timeout=anthropic.Timeout(servers.TIMEOUT_SECONDS, connect=10),
            open_telemetry=False,
        )

    def _parameters(self, prompt: Prompt) -> dict[str, Any]:
        content: list[dict[str, Any]] = [{"type": "text", "text": prompt.user}]
        if prompt.shared:
            cached = {"type": "text", "text": prompt.shared, "cache_control": {"type": "ephemeral"}}
            content.insert(0, cached)
        parameters = {
            "model": self.model,
            "max_tokens": prompt.max_tokens,
            "messages": [{"role": "user", "content": content}],
        }
        if prompt.system:
            parameters["system"] = prompt.system
        if prompt.json_schema:
            shape = {"type": "json_schema", "schema": _without_bounds(prompt.json_schema)}
            parameters["output_config"] = {"format": shape}
        if tool := prompt.tool:
            described = {"name": tool.name, "description": tool.description}
            parameters["tools"] = [described | {"input_schema": tool.parameters}]
            # Models that always think refuse a forced tool call.
            parameters["tool_choice"] = {"type": "auto", "disable_parallel_tool_use": True}
        return parameters

    @contextmanager
    def _explained(self) -> Iterator[None]:
        self.prepare()
        import anthropic
        import httpx2

        try:
            yield
        except anthropic.APIStatusError as error:
            inner = error.body.get("error") if isinstance(error.body, dict) else None
            said = str(inner.get("message")) if isinstance(inner, dict) else error.message
            raise servers.rejected(
                self, error.status_code, said, key="ANTHROPIC_API_KEY"
            ) from error
        except (anthropic.APIConnectionError, httpx2.HTTPError) as error:
            raise servers.unreachable(self, error) from error
        except (anthropic.AnthropicError, AttributeError, TypeError, ValueError) as error:
            raise servers.garbled(self) from error  # The SDK does not validate what it receives.


def _without_bounds(schema: object) -> object:
    """Drop the keywords that the API refuses in a schema."""
    if isinstance(schema, list):
        return [_without_bounds(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    return {
        key: _without_bounds(value)
        for key, value in schema.items()
        if key not in _BOUNDS or isinstance(value, dict)  # Then it names a property.
    }


def _reply(prompt: Prompt, message: "anthropic.types.Message") -> Reply:
    counts, blocks = message.usage, message.content
    reply = Reply(
        status=_STATUSES.get(message.stop_reason, "truncated"),
        text="".join(block.text for block in blocks if block.type == "text"),
        usage=Usage(
            input=counts.input_tokens,
            output=counts.output_tokens,
            cache_write=counts.cache_creation_input_tokens or 0,
            cache_read=counts.cache_read_input_tokens or 0,
        ),
    )
    calls = [(block.name, json.dumps(block.input)) for block in blocks if block.type == "tool_use"]
    return reply.parsed(prompt, calls)
