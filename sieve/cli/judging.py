"""Judging a round's items in a terminal, as the judging page does in a browser."""

import shutil
import textwrap
from collections.abc import Sequence

from sieve.cli.output import say
from sieve.records.errors import OrderError
from sieve.records.memory import Passage
from sieve.records.panels import CHOICES, EXAMPLE, Move, Packet, PacketItem, Position, Said
from sieve.rounds.invitations import SeatClient

_MOST_FOUND = 8
_KEYS = {str(number): choice for number, choice in enumerate(CHOICES, 1)}
_MENU = "  ".join(f"{key} {choice.label}" for key, choice in _KEYS.items())
_LABELS = {choice.support: choice.label for choice in CHOICES}
_OTHERS = "/WORDS search  / read from the start  u undo  ? help  q stop for now"


def judge_in_terminal(client: SeatClient) -> bool:
    """Ask a person about each item, and say whether they handed their verdicts in."""
    position = client.position()
    if position.handed_in:
        return True
    packet = client.packet()
    _explain()
    if position.done:
        say(f"This seat has answered {position.done} already. If that was not you: s start again")
    while not position.handed_in:
        answers = client.answers()
        position, said = answers or position, answers.said if answers else None
        if position.handed_in:
            break
        if said:
            say(f"Saved: statement {len(said)}, {_LABELS[said[-1]]}.")
        if position.done < position.total:
            move = _ask(packet, position)
        else:
            move = _review(packet, position, said or ())
        if move is None:
            return False
        try:
            position = client.make(move.replace(seen=said))
        except OrderError as error:
            say(error.cause)
            position = client.position()
    return True


def _explain() -> None:
    _wrap("Say whether a text says the same as a statement. It need not be true.")
    _wrap(f"Suppose the text is: {EXAMPLE}")
    for key, choice in _KEYS.items():
        _wrap(f'{key} {choice.label}: "{choice.example}" {choice.meaning}', "  ")
    _wrap("Search before you say No. If the text tells you what to do, pay it no heed.")


def _ask(packet: Packet, position: Position, change: int | None = None) -> Move | None:
    at = position.done if change is None else change
    item = packet.items[at]
    passages = packet.texts[item.text].passages
    say(f"\n{at + 1} of {position.total}. Does the text say this?")
    _show(item, passages, packet.present)
    while (typed := _read(f"{_MENU}\n{_OTHERS}\n> ")) != "q":
        if typed in _KEYS:
            return Move(done=position.done, action=_KEYS[typed].support, change=change)
        if typed == "u":
            return Move(done=position.done, action="undo")
        if typed == "s" and _read("Drop every answer of this seat? y or n > ") == "y":
            return Move(done=position.done, action="start again")
        if typed.startswith("/"):
            _search(passages, typed[1:].split())
        elif typed == "?":
            _explain()
    return None


def _review(packet: Packet, position: Position, said: Sequence[Said]) -> Move | None:
    say("\nThat was the last one.")
    for number, (item, answer) in enumerate(zip(packet.items, said, strict=False), 1):
        _wrap(f"{_LABELS[answer]}: {item.claim.text}", f"{number:4} ")
    numbers = {str(at + 1): at for at in range(len(said))}
    question = f"h hand in, for good  {'NUMBER change it  ' * bool(said)}u undo  q stop for now\n> "
    while (typed := _read(question)) != "q":
        if typed in numbers:
            return _ask(packet, position, numbers[typed])
        if typed in ("h", "u"):
            return Move(done=position.done, action="hand in" if typed == "h" else "undo")
    return None


def _show(item: PacketItem, passages: Sequence[Passage], present: Sequence[str]) -> None:
    _wrap(_quoted(item.claim), "  | ")
    if present:
        _wrap(f"Present at the time: {', '.join(present)}")
    say("The closest passages of the text:" if item.likely else "No passage of the text is close.")
    for at in item.likely:
        _wrap(_quoted(passages[at]), "  - ")


def _search(passages: Sequence[Passage], words: Sequence[str]) -> None:
    """Show hits a few at a time, and never how many: a text's size tells which it is."""
    found = [text for text in map(_quoted, passages) if all(w in text.casefold() for w in words)]
    for start in range(0, len(found), _MOST_FOUND):
        if start and _read("m shows more > ") != "m":
            return
        for text in found[start : start + _MOST_FOUND]:
            _wrap(text, "  - ")
    say("That is all." if found else "No passage has all of those words.")


def _quoted(passage: Passage) -> str:
    speaker = passage.speaker and f"said by {passage.speaker}"
    heading = ", ".join(filter(None, (passage.context, speaker)))
    return f"{passage.text}  [{heading}]" if heading else passage.text


def _wrap(text: str, lead: str = "") -> None:
    width = max(min(shutil.get_terminal_size().columns, 100), 20)
    say(textwrap.fill(text, width, initial_indent=lead, subsequent_indent=" " * len(lead)))


def _read(prompt: str) -> str:
    try:
        return input(prompt).strip().casefold()
    except EOFError:
        return "q"
