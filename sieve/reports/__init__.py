"""Reports: records written out for the terminal, as HTML and as Markdown.

Each kind of report has a module. It words its record once, mostly as the sections of `layout`,
which prints them or passes them to `templates/reports/`. Shared phrases are in `wording`.
"""
