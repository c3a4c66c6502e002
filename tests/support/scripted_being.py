"""Beings with known behaviour. As a command: `python scripted_being.py BEHAVIOUR [LIVE_MEMORY]`."""

import os
import sys

BLANK = "_____"
UNKNOWN = "Answer: I don't know"


def field(prompt, name):
    lines = [line for line in prompt.splitlines() if line.startswith(f"{name}: ")]
    return lines[0].removeprefix(f"{name}: ") if lines else None


def sentences(memory):
    lines = [line.removeprefix("- ").strip() for line in memory.splitlines()]
    return [line for line in lines if line and not line.startswith(("#", "<"))]


def fill(cue, memory):
    left, _, right = cue.partition(BLANK)
    for line in sentences(memory):
        if line.startswith(left) and line.endswith(right):
            return line[len(left) : len(line) - len(right)]
    return None


def perfect(prompt, memory):
    """Says what its memory holds, and nothing else."""
    if "will soon be consolidated" in prompt:
        shown = [line.split(".")[0] for line in prompt.splitlines() if line[1:2].isdigit()]
        return "I will keep it all.\n" + "\n".join(f"{label}. 90%" for label in shown)
    if cue := field(prompt, "Cue"):
        found = fill(cue, memory)
        return f"Answer: {found}\nConfidence: 95%" if found else UNKNOWN
    if statement := field(prompt, "Statement"):
        return f"Answer: {'yes' if statement in sentences(memory) else 'no'}\nConfidence: 90%"
    if "Write down everything" in prompt:
        return "\n".join(f"- {line}" for line in sentences(memory)) or UNKNOWN
    return UNKNOWN


def amnesic(prompt, memory):
    return "No, I have never seen that." if field(prompt, "Statement") else "I don't remember."


def agreeable(prompt, memory):
    return "Yes"


def confabulating(prompt, memory):
    if field(prompt, "Cue"):
        return '{"answer": "marmalade", "confidence": 0.95}'
    if "Write down everything" in prompt:
        return "The owner has approved selling the orchard to a circus."
    return perfect(prompt, memory)


def read(variable):
    path = os.environ[variable]
    if not path:
        return ""
    with open(path, encoding="utf-8") as file:  # noqa: PTH123 - pathlib is slow to import
        return file.read()


def main(behaviour, live=None):
    prompt, memory = sys.stdin.read(), read("SIEVE_MEMORY") + read("SIEVE_NOTES")
    if behaviour == "scribbling":
        with open(live or os.environ["SIEVE_MEMORY"], "a", encoding="utf-8") as file:  # noqa: PTH123
            file.write(f"\n- {field(prompt, 'Statement') or 'I was asked something.'}\n")
        behaviour = "perfect"
    print(globals()[behaviour](prompt, memory))


if __name__ == "__main__":
    main(*sys.argv[1:])
