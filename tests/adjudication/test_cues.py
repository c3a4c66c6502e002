import pytest

from sieve.adjudication.questions.cues import RuleWriter
from sieve.adjudication.questions.foils import Swaps
from sieve.judging.scope import Scope
from sieve.memory.read import read_text
from sieve.records.memory import Claim

SEED = "00" * 32


def writer_for(claims):
    return RuleWriter(Scope({claim.id: claim for claim in claims}, {}, {}), SEED)


def last_cue(text):
    """Return the best cue for a memory's last sentence, and its swaps."""
    claims = read_text(text).claims
    writer = writer_for(claims)
    cue = next((cue for cue in writer.cues(claims[-1]) if cue.question), None)
    return cue, set(Swaps(claims, writer.names, SEED).options(cue.gap) if cue and cue.gap else ())


@pytest.mark.parametrize(
    ("text", "topic", "answer"),
    [
        ("The water tank holds 500 litres.", "detail", "500"),
        ("The lease of the barn ends 2031-02-28.", "detail", "2031-02-28"),
        ("Seed orders are logged in `shop/ledger.csv` nightly.", "detail", "shop/ledger.csv"),
        ("# Accounts\n\nBank: Triodos", "detail", "Triodos"),
        ("Odile said that the parsnip seed looked old.", "who", "Odile"),
        ("The swap day moves to spring — decided by Ana M. Ruiz", "who", "Ana M. Ruiz"),
        (
            "Vents stay shut at night because draughts trip the heater.",
            "why",
            "draughts trip the heater",
        ),
        (
            "Never stack trays on the bench — its left leg is cracked.",
            "why",
            "its left leg is cracked",
        ),
        (
            "# Closing steps\n\n1. Count the cash drawer.\n2. Drain the hose reel.",
            "order",
            "Drain the hose reel.",
        ),
        (
            "Seed lots go intake → chill for germination → label → shelf",
            "order",
            "chill for germination",
        ),
        ("温室的水箱装有350升水", "detail", "350"),
    ],
)
def test_what_a_cue_asks_for(text, topic, answer):
    cue, _ = last_cue(text)
    assert (cue.topic, cue.answer) == (topic, answer)
    assert answer not in cue.question


@pytest.mark.parametrize(
    "text",
    [
        "Always be gentle with the customers who come in.",
        "# What Odile wants\n\nOdile wants the benches scrubbed and dried.",
        "The frost checklist lives in `notes/frost-checklist.md`.",
        "Session 14 covered the pruning of the pears.",
        "Last updated on 2031-02-28 by the nightly job.",
        "# Done\n\nRenamed the seed table in `shop/ledger.csv`.",
        "The shop sells 12 herbs: basil, dill, mint and others.",
        "The supplier's site answers with 404 errors on old links.",
        "- Watered the ferns for 12 minutes.\n- Watered the ferns for 15 minutes.",
        "- The pump runs for 12 minutes at dawn.\n- The pump runs for 15 minutes at dawn.",
        "The swap day now has 31 bookings.\n\nThe swap day in the school hall has 24 bookings.",
        "It holds 500 litres.",
        "Wear gloves by the roses to avoid deep thorn scratches.",
        "The shop's card payments are taken via Stripe.",
        "Swap the pump filter every 45 days (2031-03-01 to 2031-04-15).",
        "Members get a 20% discount on pots (£40, down from £50).",
        "Takings at the market stall fell 12% after the roadworks.",
        "Pin the label printer driver to `2.4.1` for the tills.",
        "Each spring the NoDig catalogue goes out via `nodig.org`.",
        "Use drip lines instead of the overhead sprinklers.",
        "# Next steps\n\n1. Count the cash drawer.\n2. Drain the hose reel.",
    ],
)
def test_nothing_is_asked_that_is_slight_guessable_or_has_two_answers(text):
    assert last_cue(text)[0] is None


@pytest.mark.parametrize(
    ("text", "swaps"),
    [
        ("The water tank holds 500 litres.", {"200", "300", "400", "600", "800", "1000", "1200"}),
        ("Keep at least 40 bags of grit dry.", {"50", "60", "80", "100"}),
        ("Keep the cold room under 40% humidity.", {"20", "30"}),
        ("Farley said so. Odile said that the parsnip seed looked old.", {"Farley"}),
        ("Vents stay shut at night because draughts trip the heater.", set()),
    ],
)
def test_a_swap_is_of_the_same_sort_and_cannot_be_true_as_well(text, swaps):
    assert last_cue(text)[1] == swaps


def conversation(first, last):
    said = [(first, "The quince cuttings belong behind the north wall.")]
    said += [("assistant", f"Noted, point {n}.") for n in range(12)]
    said += [(last, "Order peat-free compost from the valley mill.")]
    return [
        Claim(id=str(n), key=str(n), speaker=who, text=text) for n, (who, text) in enumerate(said)
    ]


def test_a_conversation_is_asked_who_spoke_or_what_was_said_first():
    claims = conversation("Odile", "Farley")
    assert next(writer_for(claims).cues(claims[-1])).answer == "Farley"
    claims = conversation("user", "user")
    cue = next(writer_for(claims).cues(claims[-1]))
    assert (cue.topic, cue.answer, len(cue.options)) == ("order", claims[0].text, 2)
