"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer


def unicode_only(value: str | None) -> str | None:
    """Refuse words that a terminal sent in another encoding, as no ledger can hold them."""
    if value and any("\ud800" <= letter <= "\udfff" for letter in value):
        raise typer.BadParameter("It is not UTF-8; check the terminal's encoding.")
    return value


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
        callback=unicode_only,
        help="Who judges: local, lexical (needs no model), claude[:MODEL] or openai:MODEL.",
    ),
]
BeingName = Annotated[str, typer.Argument(metavar="BEING", help="A being of this household.")]
RoundName = Annotated[
    str,
    typer.Argument(
        metavar="ROUND",
        callback=unicode_only,
        help="A round, such as scout-3, or a being's newest.",
    ),
]
ProtocolName = Annotated[
    str | None,
    typer.Option("--protocol", metavar="NAME|FILE", help="A shipped protocol, or a TOML file."),
]
Reason = Annotated[
    str, typer.Option(metavar="TEXT", callback=unicode_only, help="Why; it goes into the ledger.")
]
