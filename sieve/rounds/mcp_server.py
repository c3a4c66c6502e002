"""The MCP server: a being registers predictions and answers its probes, and can do no more."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Annotated

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import BaseModel, Field

from sieve.memory.redact import redact
from sieve.records.errors import InputError, SieveError
from sieve.records.probes import Predictions, Probability
from sieve.rounds.sheets import Desk, next_sheet

OpenDesk = Callable[[], AbstractContextManager[Desk]]
_Words = Annotated[str, Field(max_length=100_000)]

_NOTHING = "Nothing awaits you now."


class GivenAnswer(BaseModel):
    """The answer to one question."""

    number: int = Field(description="7 for Q7.")
    answer: _Words = Field(description='The words, yes or no, or "I don\'t know".')
    confidence: Probability | None = Field(default=None, description="The chance that it is right.")


class Forecast(BaseModel):
    """The chance that one sentence will survive."""

    number: int = Field(description="3 for P3.")
    probability: Probability


def make_server(open_desk: OpenDesk) -> MCPServer:
    """Serve one being's desk. It is opened for each call, so an idle server holds nothing."""
    server = MCPServer(
        "sieve",
        instructions="Sieve audits what the consolidation of your memory loses and adds. Call "
        "get_questions and answer from memory. Save no question or answer anywhere.",
        log_level="WARNING",
    )

    @server.tool()
    def get_questions() -> str:
        """Fetch what is due: probes for answer_questions, or a request for predictions."""
        with _explained(open_desk) as desk:
            return next_sheet(desk) or _NOTHING

    @server.tool()
    def answer_questions(answers: list[GivenAnswer]) -> str:
        """Hand in answers. They are final, and you are not told whether they are right."""
        replies = {each.number: each.model_dump_json() for each in answers}
        with _explained(open_desk) as desk:
            recorded = len(desk.hand_in(replies))
            more = "Call get_questions for more." if desk.questions() else "That was all."
        return f"Recorded {recorded} of {len(answers)} answers. {more}"

    @server.tool()
    def register_predictions(text: _Words, survival: list[Forecast] | None = None) -> str:
        """Say what you expect of your next consolidation, once get_questions has asked for it."""
        with _explained(open_desk) as desk:
            ids = {number: control.id for number, control in enumerate(desk.shown(), 1)}
            if strays := [each.number for each in survival or () if each.number not in ids]:
                raise InputError(f"There is no sentence P{strays[0]}.")
            chances = {ids[each.number]: each.probability for each in survival or ()}
            registered = desk.register(Predictions(text=redact(text)[0], survival=chances))
        return f"Your predictions are registered in round {registered.id}."

    return server


@contextmanager
def _explained(open_desk: OpenDesk) -> Iterator[Desk]:
    try:
        with open_desk() as desk:
            yield desk
    except SieveError as error:
        raise ToolError(str(error)) from error
