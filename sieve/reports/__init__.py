"""Records, written out for the terminal, as HTML and as Markdown."""
