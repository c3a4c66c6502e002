"""The building blocks of reports, and how they become terminal text, HTML or Markdown.

Most of a report is `Section`s, which every format can show. Users' text reaches a terminal only
through `line` and `quotations`, which make it safe to print.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from sieve.records.findings import Quote
from sieve.reports import charts, marks, wording
from sieve.scoring.phrases import counted
from sieve.system.templates import inline_digest, render

Tone = Literal["plain", "good", "warn", "bad"]

_COLOURS: dict[Tone, str] = {"plain": "", "good": "green", "warn": "yellow", "bad": "red"}
_LONGEST_LINE = 600
_LONGEST_QUOTE = 200
_HELPERS = {"charts": charts, "counted": counted, "marks": marks, "wording": wording}
_OUTCOMES: dict[str, Tone] = {"confirmed": "good", "refuted": "bad", "compromised": "bad"}
_MARKDOWN = re.compile(r"[\\`*_\[\]<>#|~&$@]|:(?=//)|(?<=www)\.|^[-+=]")
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?=\s|$)")


@dataclass(frozen=True)
class Bullet:
    """One statement. Its label says in words whatever its tone says in colour."""

    label: str
    text: str
    detail: str = ""
    tone: Tone = "plain"


@dataclass(frozen=True)
class Section:
    """A title, some sentences, then some bullets. With neither, no format shows it."""

    title: str
    lines: Sequence[str] = ()
    entries: Sequence[Bullet] = ()
    tone: Tone = "plain"

    def __bool__(self) -> bool:
        return bool(self.lines or self.entries)

    def __rich__(self) -> Group:
        lines: list[RenderableType] = [line(each) for each in self.lines]
        if len(lines) > 1:
            lines = [labelled((Text("-", "dim"), each) for each in lines)]
        shown = titled(self.title, *lines, bullets(self.entries), tone=self.tone)
        return shown if self else Group()


class Screen:
    """A terminal report, without the spaces that would pad its lines in a pipe or a paste."""

    def __init__(self, *parts: RenderableType) -> None:
        self._parts = Group(*parts)

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for segments in console.render_lines(self._parts, options, pad=False):
            text = Text.assemble(*((each.text, each.style or "") for each in segments))
            text.rstrip()
            yield text


def line(text: str, style: str = "", *, limit: int = _LONGEST_LINE) -> Text:
    """Return text that is safe to print and cannot flood."""
    return Text(marks.clip(text, limit), style=style, overflow="fold")


def tone_of(outcome: str) -> Tone:
    """Return the tone of a hypothesis's outcome."""
    return _OUTCOMES.get(outcome, "plain")


def bullets(entries: Iterable[Bullet]) -> Table:
    """Set each bullet beside its label, with its detail below."""
    rows = []
    for entry in entries:
        text = line(entry.text)
        if entry.detail:
            text.append("\n").append(line(entry.detail, "dim"))
        rows.append((line(entry.label, _COLOURS[entry.tone], limit=24), text))
    return labelled(rows)


def numbered(items: Iterable[RenderableType]) -> Table:
    """Number the items, from 1."""
    return labelled((Text(str(number), "dim"), item) for number, item in enumerate(items, 1))


def quotations(quotes: Iterable[tuple[str, Quote]], words: Sequence[str]) -> Table:
    """Set labelled quotes above each other. Marks are «characters» too, so they survive a pipe."""
    rows = []
    for label, quote in quotes:
        text = Text(overflow="fold")
        for run in marks.mark(quote.text, words, limit=_LONGEST_QUOTE):
            text.append(*((f"«{run.text}»", "bold underline") if run.marked else (run.text, "")))
        if where := wording.place(quote):
            text.append(f"  {marks.clip(where, 120)}", "dim")
        rows.append((Text(label, "dim"), text))
    return labelled(rows)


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
    return Group(Text(), line(title, f"bold {_COLOURS[tone]}"), body)


def page(template: str, /, **values: object) -> str:
    """Render a template that extends `reports/base.html`.

    Its Content-Security-Policy admits the page's own style and script, by digest, and nothing else.
    """
    return render(template, digest=inline_digest, **_HELPERS, **values)


def markdown_page(template: str, /, **values: object) -> str:
    """Render a Markdown template, which passes users' text through `text`."""
    rendered = render(template, text=_as_markdown, **_HELPERS, **values)
    return re.sub(r"\n{3,}", "\n\n", rendered).strip() + "\n"


def _as_markdown(text: str) -> str:
    """Return one line that Markdown shows as it is written: no links, images, tags or lists."""
    return _LIST_NUMBER.sub(r"\1\\\2", _MARKDOWN.sub(r"\\\g<0>", marks.one_line(text)))
