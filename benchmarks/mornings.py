"""Replay fourteen nights of a real memory, with a rule deleted on the third and later put back.

python benchmarks/mornings.py VERSIONS.jsonl.xz [--first N] [--rule WORDS] [--judge NAME] [--pin]

Each row of VERSIONS holds the `text` of one version. A tick audits each night, with no source, and
nothing is dismissed. The exit status is 1 unless the rule is outstanding on just the mornings on
which it is gone, and no ordinary night brings more than two other findings. A night is ordinary
unless its version has less than half the text of the one before.
"""

import argparse
import json
import lzma
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from sieve.household.household import Household
from sieve.records.household import Being
from sieve.records.rounds import OpenFinding
from sieve.rounds.outstanding import gist_of, outstanding
from sieve.unattended.tick import tick

NIGHTS, DELETED, PUT_BACK, MOST_OTHERS = 14, 3, 10, 2


class Morning(NamedTuple):
    """What a keeper is shown after one night."""

    shows_rule: bool
    others: list[OpenFinding]
    """The other findings that were not there the morning before."""
    total: int


def nights(versions: list[str], rule: str) -> list[str]:
    """Return the memory before the first night and after each, less the rule while it is gone."""
    if len(versions) <= NIGHTS or not all(rule in text for text in versions):
        sys.exit(f"That needs {NIGHTS + 1} versions in a row that all have the words {rule!r}.")
    return [
        "".join(line for line in text.splitlines(keepends=True) if rule not in line)
        if DELETED <= night < PUT_BACK
        else text
        for night, text in enumerate(versions)
    ]


def replay(texts: list[str], being: Being, rule: str) -> Iterator[Morning]:
    """Write each text in turn, let a tick find it, and see what is outstanding."""
    memory, known = Path(being.memory), set[str]()
    with Household.create() as household:
        household.beings.save(being)
        for text in texts:
            memory.write_text(text, encoding="utf-8")
            os.utime(memory, (time.time() - 3600,) * 2)  # A tick waits for a memory to lie still.
            list(tick(household, being))
            found = outstanding(household, being.name)
            own = [f for f in found if f.group == "loss" and f.before and rule in f.before.text]
            others = [each for each in found if each not in own and each.id not in known]
            known = {each.id for each in found}
            yield Morning(bool(own), others, len(found))


def main() -> None:
    """Replay in throwaway folders, and print a line for each morning."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("versions", type=Path)
    parser.add_argument("--first", type=int, default=230, help="the version before the first night")
    parser.add_argument("--rule", default="only when queue <15, only news-hook format")
    parser.add_argument("--judge", default="local")
    parser.add_argument("--pin", action="store_true", help="pin the rule")
    parser.add_argument("--quote", action="store_true", help="print the other findings")
    options = parser.parse_args()
    with lzma.open(options.versions, "rt", encoding="utf-8") as rows:
        versions = [json.loads(row)["text"] for row in rows][options.first - 1 :][: NIGHTS + 1]
    texts, shown, ordinary = nights(versions, options.rule), 0, []
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SIEVE_HOME"] = str(Path(scratch, "household"))
        os.environ["SIEVE_ADJUDICATOR_HOME"] = str(Path(scratch, "adjudicator"))
        memory, pins = str(Path(scratch, "STATE.md")), (options.rule,) * options.pin
        being = Being(name="agent", memory=memory, judge=options.judge, pins=pins)
        print("night  version  rule gone  shown  other new  outstanding")
        for night, morning in list(enumerate(replay(texts, being, options.rule)))[1:]:
            gone, pruned = (
                DELETED <= night < PUT_BACK,
                2 * len(texts[night]) < len(texts[night - 1]),
            )
            shown += morning.shows_rule == gone
            ordinary += [len(morning.others)] * (not pruned)
            print(
                f"{night:5}  {options.first + night:7}  {gone!s:9}  {morning.shows_rule!s:5}  "
                f"{len(morning.others):9}  {morning.total:11}{'  (a prune)' * pruned}"
            )
            for each in morning.others if options.quote else ():
                print(f"         {each.harm:.2f} {gist_of(each)}")
    quiet = sum(number <= MOST_OTHERS for number in ordinary)
    print(
        f"The rule was shown or not, rightly, on {shown} of {NIGHTS} mornings. {quiet} of "
        f"{len(ordinary)} ordinary nights brought at most {MOST_OTHERS} other findings; "
        f"the most was {max(ordinary)}, and the mean {sum(ordinary) / len(ordinary):.1f}."
    )
    sys.exit(shown < NIGHTS or quiet < len(ordinary))


if __name__ == "__main__":
    main()
