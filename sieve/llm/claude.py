"""A client of Anthropic's Messages API and its batches. The SDK is imported on first use."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any

from sieve.llm import servers
from sieve.llm.messages import ModelReply, Prompt, Status, Usage
from sieve.llm.servers import TIMEOUT_SECONDS, ErrorReply, WebServer, error_in, read_key
from sieve.records.errors import UnavailableError

if TYPE_CHECKING:
    import anthropic

DEFAULT_MODEL = "claude-sonnet-5-6"

_BOUNDS = ("minimum", "maximum", "minLength", "maxLength", "maxItems")
_STOP_REASONS: dict[str | None, Status] = {
    "end_turn": "ok",
    "tool_use": "ok",
    "refusal": "refused",
    "schema_enforcement_failed": "unparsable",
}


class ClaudeServer(WebServer):
    """A model behind the Messages API."""

    key_hint = "ANTHROPIC_API_KEY"

    def __init__(self, model: str) -> None:
        super().__init__(model, os.environ.get("ANTHROPIC_BASE_URL") or "https://api.anthropic.com")
        self._takes_schemas = True

    def prepare(self) -> None:
        """Check that there is a key."""
        _ = self._client

    def send(self, prompt: Prompt) -> ModelReply:
        """Ask once."""
        parameters = self._parameters(prompt)
        with self._explained():
            result = self._create(parameters)
            if not isinstance(result, ErrorReply):
                return _reply_from(prompt, result)
        if result.is_too_long:
            return ModelReply(status="too_long")
        if result.is_about_format and "output_config" in parameters:
            self._takes_schemas = False
            return self.send(prompt)
        raise self._rejection(result)

    def submit(self, prompts: Mapping[str, Prompt]) -> str:
        """Start a batch of prompts, each under its own id, and return the batch's id."""
        requests: list[Any] = [
            {"custom_id": name, "params": self._parameters(prompt)}
            for name, prompt in prompts.items()
        ]
        with self._explained():
            return self._client.messages.batches.create(requests=requests).id

    def results(self, batch: str, prompts: Mapping[str, Prompt]) -> dict[str, ModelReply] | None:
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
                    line.custom_id: _reply_from(prompts[line.custom_id], line.result.message)
                    for line in batches.results(batch)
                    if line.custom_id in prompts and line.result.type == "succeeded"
                }
            except NotFoundError:
                return {}

    def _create(self, parameters: dict[str, Any]) -> "anthropic.types.Message | ErrorReply":
        from anthropic import APIStatusError

        try:
            message: anthropic.types.Message = self._client.messages.create(**parameters)
        except APIStatusError as error:
            return _error_reply(error)
        return error_in(200, {"error": getattr(message, "error", None)}) or message

    @cached_property
    def _client(self) -> "anthropic.Anthropic":
        # Left to itself, the SDK would also spend from any profile that it finds on the disk.
        key = read_key("ANTHROPIC_API_KEY") or None
        token = read_key("ANTHROPIC_AUTH_TOKEN") or None
        if not (key or token):
            raise UnavailableError("Claude needs a key.", hint="Set ANTHROPIC_API_KEY.")
        import anthropic  # Takes seconds.

        return anthropic.Anthropic(
            api_key=key,
            auth_token=None if key else token,
            base_url=self.address,
            max_retries=servers.RETRIES,
            timeout=anthropic.Timeout(TIMEOUT_SECONDS, connect=10),
            open_telemetry=False,
        )

    def _parameters(self, prompt: Prompt) -> dict[str, Any]:
        content: list[dict[str, Any]] = [{"type": "text", "text": prompt.user}]
        if prompt.shared:
            content.insert(0, _cached(prompt.shared))
        parameters = {
            "model": self.model,
            "max_tokens": prompt.max_tokens,
            "messages": [{"role": "user", "content": content}],
        }
        if system := prompt.system if self._takes_schemas else prompt.system_with_shape():
            parameters["system"] = [_cached(system)] if prompt.has_long_system else system
        if prompt.json_schema and self._takes_schemas:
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
            raise self._rejection(_error_reply(error)) from error
        except (anthropic.APIConnectionError, httpx2.HTTPError) as error:
            raise self._unreachable(error) from error
        except (anthropic.AnthropicError, AttributeError, TypeError, ValueError) as error:
            raise self._garbled() from error  # The SDK does not validate replies.


def _cached(text: str) -> dict[str, Any]:
    return {"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}


def _error_reply(error: "anthropic.APIStatusError") -> ErrorReply:
    return error_in(error.status_code, error.body) or ErrorReply(error.status_code, error.message)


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


def _reply_from(prompt: Prompt, message: "anthropic.types.Message") -> ModelReply:
    counts, blocks = message.usage, message.content
    reply = ModelReply(
        status=_STOP_REASONS.get(message.stop_reason, "truncated"),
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
