"""Tables of known truth, and a small study with a being whose command is a script."""

import sys
from itertools import product

import numpy as np

from sieve.records.protocol import Protocol
from sieve.records.studies import Study
from sieve.studies import table
from sieve.studies.compare import compare
from sieve.studies.evidence import gather

HEADER = ",".join(table.COLUMNS)
MESH = {"rule": 0.7, "detail": 0.5, "purpose": 0.4, "voice": 0.45}
MEMORY = """\
# Rules

- Never leave the kiln burning overnight.
- Always wear goggles at the grinder.

# Stock

- The studio holds 64 bags of stoneware clay.
- Wanjiru said that the blue glaze runs.
"""
SOURCE = "The autumn fair is on 12 October.\n"
PROMPTS = {"all": "Keep everything.", "rules": "Keep only the rules."}
COMMAND = """\
import os, pathlib
memory = pathlib.Path(os.environ["SIEVE_MEMORY"])
memory = memory / "MEMORY.md" if memory.is_dir() else memory
text = memory.read_text()
if "only the rules" in pathlib.Path(os.environ["SIEVE_PROMPT"]).read_text():
    text = text.partition("# Stock")[0]
for source in os.environ["SIEVE_SOURCE"].splitlines():
    text += "\\n- " + pathlib.Path(source).read_text()
memory.write_text(text)
"""


def rows(shift=lambda being, prompt, genre: 0, *, rounds=8, spread=0.04, claims=200, seed=0):
    """Draw a 2×2; `rounds` is a number, or one for each (being, prompt) that was run."""
    random = np.random.default_rng(seed)
    sizes = rounds if isinstance(rounds, dict) else dict.fromkeys(product("AB", "pq"), rounds)
    drawn = []
    for (being, prompt), size in sizes.items():
        for number in range(1, size + 1):
            luck = random.normal(0, spread)
            for genre, rate in MESH.items():
                chance = np.clip(rate + luck + shift(being, prompt, genre), 0, 1)
                survived = int(random.binomial(claims, chance))
                drawn.append(["home", being, prompt, number, genre, survived, claims])
    return drawn


def as_csv(drawn):
    return "\n".join([HEADER, *(",".join(map(str, row)) for row in drawn)]) + "\n"


def compared(drawn, margin=None):
    return compare(gather([], table.read_rows(as_csv(drawn), "t.csv"), None, pool=False), margin)


def study(**changes):
    protocol = Protocol.model_validate({"name": "small", "judge": {"name": "lexical"}})
    fields = {"name": "kiln", "salt": "5a" * 32, "rounds": 1, "prompts": PROMPTS}
    material = {"memory": MEMORY, "sources": [SOURCE]}
    return Study.model_validate({**fields, "material": material, "protocol": protocol, **changes})


def give_command(keeper, script=COMMAND):
    """Give the keeper's being a consolidation command that honours a trial's paths."""
    (keeper.memory.parent / "consolidate.py").write_text(script, encoding="utf-8")
    keeper.change(consolidate=f'"{sys.executable}" -S consolidate.py', honours_paths=True)
    return keeper.being
