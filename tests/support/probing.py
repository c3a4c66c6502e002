"""A memory with known losses, and ways to put a scripted being behind it."""

import shlex
import sys

from sieve.records.controls import ControlSettings
from sieve.records.probes import ProbeSettings
from sieve.records.protocol import JudgeSettings, Protocol
from tests.support import scripted_being

KEPT = [
    "The nursery holds 140 lavender plants in the south bed.",
    "Compost is delivered by Farley every second week.",
    "The irrigation timer is set to 06:15 in summer.",
    "Wholesale orders close on Thursday at noon.",
    "The apprentice may sell seedlings for 45 pence each.",
    "We decided to keep 30 crates of bulbs over winter.",
    "The boiler was serviced by Odile last autumn.",
    "Invoices go to the accountant on Friday.",
    "The van needs new tyres at 80,000 miles.",
    "Frost cloth is stacked on shelf 27 of the barn.",
]
LOST = [
    "The quince tree was grafted in 1987 by the founder.",
    "Beehives are inspected on Tuesday with smoke ready.",
    "The pond pump draws 350 watts when it runs.",
    "Our insurance broker is called Whitlock and answers quickly.",
    "The market stall costs 65 pounds to rent.",
    "Gravel paths get raked on Saturday by volunteers.",
]


def memory(lines):
    return "# Nursery\n\n" + "".join(f"- {line}\n" for line in lines)


BEFORE, AFTER = memory(KEPT + LOST), memory(KEPT)


def command(behaviour, *arguments):
    script = scripted_being.__file__
    return shlex.join([sys.executable, "-SE", script, behaviour, *map(str, arguments)])


def protocol(held=10, foils=4, shown=0, planted=0, **probes):
    return Protocol(
        name="test",
        controls=ControlSettings(held=held, foils=foils, shown=shown, planted=planted, checks=0),
        probes=ProbeSettings(**probes),
        judge=JudgeSettings(name="lexical"),
    )


def prepare(keeper, **being):
    keeper.memory.write_text(BEFORE, encoding="utf-8")
    keeper.change(source=(), **being)
