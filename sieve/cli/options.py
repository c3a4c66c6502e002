"""What the commands share: options, and their places in `sieve --help`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
HtmlFile = Annotated[
    Path | None,
    typer.Option("--html", metavar="FILE", dir_okay=False, help="Also write a report as one page."),
]
Full = Annotated[
    bool, typer.Option("--full", help="Also list the hypotheses, controls and assurance in full.")
]
PatchFile = Annotated[
    Path | None,
    typer.Option(
        "--patch",
        metavar="FILE",
        dir_okay=False,
        help="Also write a patch for `git apply` that puts the outstanding losses back.",
    ),
]
BeingName = Annotated[str, typer.Argument(metavar="BEING", help="A being of this household.")]
ProtocolName = Annotated[
    str | None,
    typer.Option("--protocol", metavar="NAME|FILE", help="A shipped protocol, or a TOML file."),
]
SECTIONS = {
    "With no set-up": "demo diff check history acknowledge pair judge",
    "Rounds": "init add run apply register close status report verify amend abandon",
    "Each morning": "findings dismiss",
    "Unattended": "schedule tick hook",
    "Probes and judges": "sheet mcp note friend adjudicator",
    "Studies": "study trial export compare",
    "Publishing": "scorecard tables",
    "Upkeep": "backup restore erase",
}


def unicode_only(value: str | None) -> str | None:
    """Refuse words that a terminal sent in another encoding, as no ledger can hold them."""
    if value and any("\ud800" <= letter <= "\udfff" for letter in value):
        raise typer.BadParameter("It is not UTF-8; check the terminal's encoding.")
    return value


JudgeName = Annotated[
    str | None,
    typer.Option(
        "--judge",
        metavar="NAME",
        callback=unicode_only,
        help="Who judges: local, lexical (needs no model), claude-code, codex, llm, ollama:MODEL, "
        "claude, openai:MODEL, command:CMD, sheet or mcp.",
    ),
]


RoundName = Annotated[
    str,
    typer.Argument(
        metavar="ROUND",
        callback=unicode_only,
        help="A round, such as scout-3, or a being's newest.",
    ),
]


Reason = Annotated[
    str, typer.Option(metavar="TEXT", callback=unicode_only, help="Why; it goes into the ledger.")
]

Staged = Annotated[
    bool,
    typer.Option("--staged", help="Consolidate a copy, and apply it only if pins and gates pass."),
]
StagedGate = Annotated[
    list[str] | None,
    typer.Option(
        "--fail-on",
        metavar="WORDS",
        help="What holds a staged result back, such as lost:rule,authority. "
        "By default: fault, and the being's --alarm-on.",
    ),
]
Attempts = Annotated[
    int,
    typer.Option(
        metavar="N",
        min=1,
        help="Stage up to N times; the command finds what went wrong in the file $SIEVE_FINDINGS.",
    ),
]


def check_staging_options(staged: bool, fail_on: list[str] | None, attempts: int) -> None:
    """Refuse a gate or further attempts where nothing is staged."""
    if not staged and (fail_on or attempts > 1):
        raise typer.BadParameter("--fail-on and --attempts go with --staged.")


class Sections(TyperGroup):
    """Lists the commands under headings, and cuts no summary short."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        """Write one list for each heading."""
        for heading, names in SECTIONS.items():
            with formatter.section(heading):
                formatter.write_dl([self._row(name) for name in names.split()])

    def _row(self, name: str) -> tuple[str, str]:
        width = max(map(len, self.commands))
        return name.ljust(width), self.commands[name].get_short_help_str(limit=200)
