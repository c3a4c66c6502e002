"""The pieces of a terminal report. Users' text reaches the screen only through these."""

from collections.abc import Iterable

from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from sieve.reports.marks import clip, mark
from sieve.reports.sections import Section, Tone

TONES: dict[Tone, str] = {"plain": "", "good": "green", "warn": "yellow", "bad": "red"}
_LONGEST_LINE = 600
_LONGEST_QUOTE = 200


class Report:
    """A whole report, without the spaces that would pad its lines in a pipe or a paste."""

    def __init__(self, *parts: RenderableType) -> None:
        self._parts = Group(*parts)

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for segments in console.render_lines(self._parts, options, pad=False):
            text = Text.assemble(*((each.text, each.style or "") for each in segments))
            text.rstrip()
            yield text


def line(text: str, style: str = "", *, limit: int = _LONGEST_LINE) -> Text:
    """Return text that is safe to print and cannot flood."""
    return Text(clip(text, limit), style=style, overflow="fold")


def quote(text: str, words: Iterable[str] = (), *, where: str = "") -> Text:
    """Return a quote and its place. Marks are «characters» too, so they survive a pipe."""
    quoted = Text(overflow="fold")
    for run in mark(text, words, limit=_LONGEST_QUOTE):
        quoted.append(*((f"«{run.text}»", "bold underline") if run.marked else (run.text, "")))
    return quoted.append(f"  {clip(where, 120)}", "dim") if where else quoted


def labelled(rows: Iterable[tuple[RenderableType, RenderableType]]) -> Table:
    """Set each text beside its label, wrapping under itself."""
    table = Table.grid(padding=(0, 2, 0, 0))
    table.add_column(no_wrap=True)
    table.add_column(overflow="fold")
    for row in rows:
        table.add_row(*row)
    return table


def titled(title: str, *parts: RenderableType, tone: Tone = "plain") -> Group:
    """Return a heading, with its parts indented below it."""
    body = Padding(Group(*parts), (0, 0, 0, 2), expand=False)
    return Group(Text(), line(title, f"bold {TONES[tone]}"), body)


def sections(*contents: Section) -> list[RenderableType]:
    """Return the sections that have something to say."""
    return [_section(content) for content in contents if content]


def _section(content: Section) -> Group:
    rows = []
    for entry in content.entries:
        text = line(entry.text)
        if entry.detail:
            text.append("\n").append(line(entry.detail, "dim"))
        rows.append((line(entry.label, TONES[entry.tone], limit=24), text))
    lines: list[RenderableType] = [line(each) for each in content.lines]
    if len(lines) > 1:
        lines = [labelled((Text("-", "dim"), each) for each in lines)]
    return titled(content.title, *lines, labelled(rows), tone=content.tone)
