"""Small pieces of the sentences in which findings, caveats and reports are written."""


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """Return `1 claim` or `1,600 claims`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def were(number: int, noun: str) -> str:
    """Return `1 claim was` or `2 claims were`."""
    return f"{counted(number, noun)} {'was' if number == 1 else 'were'}"


def quoted(words: str, most: int = 60) -> str:
    """Put words in quotation marks, on one line, cut at a word if they are long."""
    words = " ".join(words.split()).strip('"“”')
    if len(words) > most:
        words = words[:most].rsplit(" ", 1)[0] + "…"
    return f"“{words}”"
