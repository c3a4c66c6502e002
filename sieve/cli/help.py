"""`sieve --help`, with the commands grouped by what a keeper came to do."""

from typing import Any

from typer.core import TyperGroup

SECTIONS = {
    "With no set-up": "demo diff check history acknowledge pair judge",
    "Rounds": "init add run register close status report verify amend abandon",
    "Unattended": "schedule tick hook",
    "Probes and judges": "sheet mcp note adjudicator",
    "Studies": "study trial export compare",
    "Upkeep": "backup restore erase",
}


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
