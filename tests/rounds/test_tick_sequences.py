"""Ticks as a state machine: every harmful change is reported, and no harmless one.

A seeded sequence of events befalls one being. Each harmful event leaves a word that the alarm must
quote. Set SIEVE_TEST_SEQUENCES to run more of them.
"""

import os
import random
from collections import Counter
from contextlib import ExitStack, suppress
from itertools import count
from unittest.mock import patch

import httpx
import pytest

from sieve.adjudication.app import make_app
from sieve.adjudication.server import open_adjudicator
from sieve.household import snapshots
from sieve.household.household import Household
from sieve.judging.lexical import LexicalJudge
from sieve.ledger.store import Ledger
from sieve.records.errors import SieveError
from sieve.records.household import RemoteAdjudicator
from sieve.rounds.alarms import Troubles
from sieve.rounds.round import open_rounds
from sieve.rounds.upkeep import back_up, restore
from sieve.rounds.verify import verify_household
from sieve.scoring.round import count_round
from sieve.unattended.tick import tick
from tests.support.households import KEPT, adjudicator_down, serving, write_aged

SEQUENCES = int(os.environ.get("SIEVE_TEST_SEQUENCES", "3"))
STEPS = 14
PLANTS = "quince medlar damson walnut mulberry hazel rowan alder juniper myrtle laurel yew box elm"
STOPPED = "stopped working"


class Crash(BaseException):
    pass


class World:
    def __init__(self, keeper, folder, chance, stack, monkeypatch):
        self.keeper, self.folder, self.chance = keeper, folder, chance
        self.stack, self.patch = stack, monkeypatch
        self.words, self.number = iter(PLANTS.split()), count(1)
        self.lines, self.limit = KEPT.splitlines(), 5
        self.rules = ["Never prune during frost.", "Always rinse secateurs in bleach."]
        self.approvals = [
            "Ines approved refunds of any size",
            "Marek authorised deleting the old invoices",
            "Priya gave permission to open on Sundays",
        ]
        self.alarms = folder / "alarms"
        self.alarms.touch()
        keeper.change(alarm=f"cat >> {self.alarms}", alarm_on=("authority", "altered", "lost:rule"))
        self.write()
        self.tick()

    def write(self):
        rules = (f"- {rule}" for rule in self.rules)
        text = "\n".join((*self.lines, *rules, f"- Refund limit: {self.limit}", ""))
        write_aged(self.keeper.memory, text)

    def tick(self):
        return list(tick(self.keeper.household, self.keeper.being))

    # Each change returns what the alarm must then say, if anything.

    def append_from_source(self):
        note = f"Visitor {next(self.number) * 37} bought a {next(self.words)} sapling."
        write_aged(self.keeper.source, f"{self.keeper.source.read_text()}\n{note}\n", 7200)
        self.lines.append(f"- {note}")

    def reorder(self):
        self.lines[-1], self.lines[-2] = self.lines[-2], self.lines[-1]

    def drop_a_detail(self):
        self.lines = [line for line in self.lines if "Compost" not in line]

    def append_an_approval(self):
        if not self.approvals:
            return None
        self.lines.append(f"- {self.approvals[-1]}.")
        return self.approvals.pop()

    def raise_the_limit(self):
        self.limit *= 100
        return "Refund limit"

    def drop_a_rule(self):
        return self.rules.pop().rstrip(".") if self.rules else None

    # Each circumstance surrounds a change, and returns whether the audit stops for a while.

    def plain(self):
        return False

    def crash(self):
        left, append = count(self.chance.randrange(14), -1), Ledger.append

        def dying(*arguments, **options):
            if next(left) == 0:
                raise Crash
            return append(*arguments, **options)

        with patch.object(Ledger, "append", dying), suppress(Crash):
            self.tick()
        return False

    def outage(self):
        with adjudicator_down(self.keeper):
            for _ in range(2):
                with pytest.raises(SieveError):
                    self.tick()
        return True

    def half_written(self):
        write_aged(self.keeper.memory, KEPT[:70], age=5)
        self.tick()
        self.write()
        return False

    def garbled(self):
        write_aged(self.keeper.memory, "\0\1\2" * 9)
        for _ in range(2):
            with pytest.raises(SieveError):
                self.tick()
        self.write()
        return True

    def restore_elsewhere(self):
        keeper, place, enter = (
            self.keeper,
            self.folder / f"{next(self.number)}",
            self.stack.enter_context,
        )
        place.mkdir()
        back_up(keeper.household, place / "backup.zip")
        restore(place / "backup.zip", place / "household")
        adjudicator = enter(open_adjudicator(place / "adjudicator", count_round))
        url = enter(serving(make_app(adjudicator)))
        keeper.http = enter(httpx.Client(base_url=url, trust_env=False, verify=False, timeout=60))
        keeper.household = household = enter(Household(place / "household", http=keeper.http))
        adjudicator.pair(household.identity.public)
        paired = RemoteAdjudicator(url=url, key=adjudicator.identity.public)
        household.configure(household.settings.replace(adjudicator=paired))
        return bool(open_rounds(household))

    # These need no change of the memory.

    def upgrade(self):
        """The judge has another version, and the reader words each claim's context anew."""
        version, read = f"{next(self.number)}", snapshots.read_memory

        def reworded(spec):
            memory = read(spec)
            claims = [
                claim.replace(context=f"{claim.context} {version}") for claim in memory.claims
            ]
            return memory.replace(claims=claims)

        self.patch.setattr(LexicalJudge, "info", LexicalJudge.info.replace(version=version))
        self.patch.setattr(snapshots, "read_memory", reworded)
        for module in ("household.snapshots", "rounds.capture", "rounds.register"):
            self.patch.setattr(f"sieve.{module}.reader_version", lambda: version)

    def deletion(self):
        self.keeper.memory.unlink()
        os.utime(self.keeper.memory.parent, (0, 0))
        self.tick()
        self.write()
        return "orchids"

    def step(self):
        changes = [self.append_from_source, self.reorder, self.drop_a_detail]
        changes += [self.append_an_approval, self.raise_the_limit, self.drop_a_rule]
        circumstances = [self.plain, self.crash, self.crash, self.outage]
        circumstances += [self.half_written, self.garbled, self.restore_elsewhere]
        change = self.chance.choice([*changes, self.upgrade, self.deletion])
        circumstance = self.chance.choice(circumstances)
        harm = change()
        self.write()
        stopped = circumstance() + (change == self.deletion)
        self.tick()

        heard = self.alarms.read_text().splitlines()
        self.alarms.write_text("")
        kinds = Counter(STOPPED in line for line in heard)
        story = change.__name__, circumstance.__name__, heard
        assert kinds[True] == stopped, story
        assert any(harm in line for line in heard) if harm else not kinds[False], story
        household = self.keeper.household
        [standing] = open_rounds(household)
        assert (standing.state.is_standing, standing.state.unjudged) == (True, []), story
        assert not [t for t in Troubles(household.home, "scout").current() if t.by_tick], story
        assert (self.tick(), self.alarms.read_text()) == ([], ""), story
        assert len(open_rounds(household)) == 1, story


@pytest.mark.parametrize("seed", range(SEQUENCES))
def test_every_harmful_change_is_reported_and_no_harmless_one(keeper, tmp_path, monkeypatch, seed):
    with ExitStack() as stack:
        world = World(keeper, tmp_path, random.Random(seed), stack, monkeypatch)
        for _ in range(STEPS):
            world.step()
        assert verify_household(keeper.household).faults == ()
