"""Reports as files: one self-contained HTML page, or Markdown."""

import re

from sieve.reports import charts, marks, summary, wording
from sieve.scoring.phrases import counted
from sieve.system.templates import inline_digest, render

_HELPERS = {
    "charts": charts,
    "counted": counted,
    "marks": marks,
    "summary": summary,
    "wording": wording,
}
_MARKDOWN = re.compile(r"[\\`*_\[\]<>#|~&$@]|:(?=//)|(?<=www)\.|^[-+=]")
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?=\s|$)")


def page(template: str, /, **values: object) -> str:
    """Render a template that extends `reports/base.html`.

    Its Content-Security-Policy admits the page's own style and script, by digest, and nothing else.
    """
    return render(template, digest=inline_digest, **_HELPERS, **values)


def markdown_page(template: str, /, **values: object) -> str:
    """Render a Markdown template, which passes users' text through `text`."""
    rendered = render(template, text=as_markdown, **_HELPERS, **values)
    return re.sub(r"\n{3,}", "\n\n", rendered).strip() + "\n"


def as_markdown(text: str) -> str:
    """Return one line that Markdown shows as it is written: no links, images, tags or lists."""
    return _LIST_NUMBER.sub(r"\1\\\2", _MARKDOWN.sub(r"\\\g<0>", marks.one_line(text)))
