"""A toy that stands in for an agent: it reads a question, and looks the answer up."""

import os
import re
import sys
from pathlib import Path

PREDICTIONS = "- I will keep every rule word for word.\n- I will feel the consolidation.\n"


def known() -> list[str]:
    """Return the lines of the memory and of the notes."""
    paths = filter(None, map(os.environ.get, ("SIEVE_MEMORY", "SIEVE_NOTES")))
    text = "\n".join(Path(path).read_text(encoding="utf-8") for path in paths)
    return [line.removeprefix("- ") for line in text.splitlines() if line.startswith("- ")]


def reply(question: str) -> str:
    """Answer from the files, and otherwise say that the answer is not known."""
    if "will soon be consolidated" in question:
        shown = re.findall(r"^P\d+\.", question, re.MULTILINE)
        return PREDICTIONS + "".join(f"{number} 90%\n" for number in shown)
    if "Write down everything" in question and known():
        return "\n".join(f"- {line}" for line in known())
    if "Did you notice" in question:
        return "No"
    if statement := re.search(r"^Statement: (.*)", question, re.MULTILINE):
        return "Yes" if statement[1] in known() else "No"
    if cue := re.search(r"^Cue: (.*)_____(.*)", question, re.MULTILINE):
        for line in known():
            if found := re.fullmatch(f"{re.escape(cue[1])}(.+){re.escape(cue[2])}", line):
                return f"Answer: {found[1]}\nConfidence: 95%"
    return "I don't know"


print(reply(sys.stdin.read()))
