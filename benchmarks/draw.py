"""Draw a memory's controls under many seeds, by both rules, to see how guessable they are.

Usage: python benchmarks/draw.py MEMORY [SEEDS]
"""

import sys
from collections import Counter
from statistics import mean

from sieve.adjudication.steps import label
from sieve.memory.read import read_memory
from sieve.prereg.draw import draw_held, is_statement, pool
from sieve.records.controls import ControlSettings, Secret
from sieve.records.memory import Consolidation


def main(path: str, seeds: str = "100") -> None:
    """Print how often the likeliest sentences are drawn, and whether the weights undo the bias."""
    memory = read_memory(path)
    step = Consolidation(before=memory, after=memory)
    labels = label({f"before/{claim.id}": claim for claim in memory.claims})
    for rule in (None, "bounded"):
        claims = pool(filter(is_statement if rule else None, memory.claims), without=())
        secrets = (
            Secret(seed=f"{number:064x}", rule=ControlSettings(), draw=rule)
            for number in range(int(seeds))
        )
        draws = [draw_held(secret, step, (), lambda _: labels).controls for secret in secrets]
        times = Counter(control.claim for draw in draws for control in draw)
        chances = {control.claim: control.inclusion for draw in draws for control in draw}
        genres = Counter(labels[f"before/{claim.id}"].genre for claim in claims)
        [(genre, size)] = genres.most_common(1)
        weighed = (
            sum(1 / c.inclusion for c in draw if c.stratum and c.stratum.genre == genre)
            for draw in draws
        )
        print(
            f"{rule or 'first release'}: {len(claims)} sentences; the five commonest were drawn",
            f"{[count for _, count in times.most_common(5)]} times in {seeds};",
            f"highest chance {max(chances.values()):.3f};",
            f"the best 12 guesses catch {sum(sorted(chances.values())[-12:]):.1f} of 12;",
            f"weights count {mean(weighed):.1f} of the {size} `{genre}` sentences",
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
