"""Render the shipped Jinja templates. In HTML, every value is escaped."""

import base64
import hashlib
from functools import cache

import jinja2

from sieve.system.paths import shipped


@cache
def environment() -> jinja2.Environment:
    """Return the environment that reads `templates/`."""
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(shipped("templates")),
        autoescape=jinja2.select_autoescape(["html", "svg"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )


def render(name: str, /, **values: object) -> str:
    """Render one template."""
    return environment().get_template(name).render(values)


def inline_digest(inline: str) -> str:
    """Return the name by which a Content-Security-Policy admits a page's own style or script."""
    return "sha256-" + base64.b64encode(hashlib.sha256(inline.encode()).digest()).decode()
