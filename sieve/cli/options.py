"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
HtmlFile = Annotated[
    Path | None,
    typer.Option("--html", metavar="FILE", dir_okay=False, help="Also write a report as one page."),
]
JudgeName = Annotated[
    str | None,
    typer.Option(
        "--judge",
        metavar="NAME",
        help="Who judges: local, lexical (needs no model), claude[:MODEL] or openai:MODEL.",
    ),
]
BeingName = Annotated[str, typer.Argument(metavar="BEING", help="A being of this household.")]
RoundName = Annotated[
    str, typer.Argument(metavar="ROUND", help="A round, such as scout-3, or a being's newest.")
]
ProtocolName = Annotated[
    str | None,
    typer.Option("--protocol", metavar="NAME|FILE", help="A shipped protocol, or a TOML file."),
]
Reason = Annotated[str, typer.Option(metavar="TEXT", help="Why; it goes into the ledger.")]
