"""A toy being's consolidation command. It needs no model, and so it only ever drops lines.

It keeps most lines under the headings that its prompt names, and few of the others. How well it
does varies from one run to the next, as a model's consolidations do.
"""

import os
import random
from pathlib import Path

memory = Path(os.environ["SIEVE_MEMORY"])
prompt = Path(os.environ["SIEVE_PROMPT"]).read_text("utf-8").lower()
form = random.uniform(-0.1, 0.1)

kept, chance = [], 1.0
for line in memory.read_text("utf-8").splitlines():
    if line.startswith("#"):
        chance = form + (0.9 if line.lstrip("# ").lower() in prompt else 0.3)
    if not line.startswith("-") or random.random() < chance:
        kept.append(line)
memory.write_text("\n".join(kept) + "\n", "utf-8")
