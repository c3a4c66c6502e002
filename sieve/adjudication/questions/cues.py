"""Write cues by rule. A sentence gets none sooner than a bad one."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

from sieve.adjudication.questions.gaps import Gap, Names, find_gaps, is_lasting, without_code
from sieve.adjudication.questions.matching import gives_away, has_value, lettered, share_of
from sieve.judging.extras.sentence import figures, read_sentence
from sieve.judging.scope import Scope
from sieve.records.memory import Claim, Passage
from sieve.records.probes import BLANK, GapKind, Topic
from sieve.sealing.seeds import shuffled
from sieve.text.terms import keys
from sieve.text.values import ISO_DATE

_MACHINES = ("assistant", "tool", "system")
_LEANS = re.compile(
    r"\W*(?:he|she|they|his|her|their|it|its|this|these|that|those|both|same|so|also|but|and|or"
    r"|which|maybe|mostly)\b",
    re.IGNORECASE,
)
_IN_PASSING = re.compile(
    r"^\W*(?:now|see|e\.g|examples?|last \w+|updated|created|date|timeline|duration|commits?"
    r"|progress|stopped at|total|source|files?(?: \w+)?:|velocity|average)\b"
    r"|\b(?:let me|let[’']s|i[’']ll|e\.g\.|for example|such as|etc)\b",
    re.IGNORECASE,
)
_PLANS = re.compile(r"\Athinking\b|\b(?:I (?:need to|can|should|will)|I[’']ll|Let me)\b")
_LOGGED = re.compile(
    r"(?i)\b(?:done|did|changed|changes|metrics|velocity|stats|progress|log|completed?|fix(?:es)?"
    r"|refactor\w*|examples?|created|modified|covered|built|summary)\b"
)
_BINDS = re.compile(r"(?i)\b(?:must|should|always|do not|don[’']t)\b|(?:^|[:;—] )never\b")
_SNAPSHOT = re.compile(r"(?i)\[x\]|\b(?:as of|so far|currently|today|successfully|this run)\b")
_EXPLAINED = re.compile(r"([^—;]+?) (?:[—–]|--) ([^—;:]+?)\.?")
_PROCEDURE = re.compile(
    r"(?i)\b(?:(?<!next )steps|order|sequence|process|procedure|routine|pipeline|flow|protocol"
    r"|loop|how to)\b"
)
_LEAST_TERMS = 3
_MOST_FIGURES = 3
_LONGEST_CUE = 260
_STEP_TERMS = range(3, 13)
_SAME_THING, _SAME_FRAME = 0.6, 0.75
_MOST_CHOICES = 2
"""Half of all guesses at what was said first are right, so few such cues are asked."""
_FAR_APART = 12
"""So many claims lie between two sayings, at least, before their order is asked for."""


@dataclass(frozen=True)
class Cue:
    """A question about one passage, and its answer."""

    passage: Passage
    question: str
    """Empty where the detail is too slight to ask for, and can only be recognised."""
    answer: str
    kind: GapKind = "word"
    topic: Topic = "detail"
    gap: Gap | None = None
    """Where the answer stands in the passage, if it does."""
    options: tuple[str, ...] = ()
    swaps: tuple[str, ...] = ()
    """What a writer would put in the gap to make a foil."""

    @classmethod
    def blanking(cls, gap: Gap) -> Self:
        """Return the cue that shows the sentence with a blank."""
        return cls(gap.passage, gap.cloze, gap.answer, gap.kind, gap.topic, gap)

    def tells(self, other: "Cue") -> bool:
        """Tell whether whoever reads this cue learns the answer to another."""
        shown = f"{self.passage.context}\n{self.question or self.passage.text}"
        if other.options or self.passage == other.passage:
            return self.passage == other.passage
        if other.kind == "word":
            return share_of(other.answer, shown) >= _SAME_FRAME
        related = (
            len(keys(self.passage.text) & keys(other.passage.text) - keys(other.answer))
            >= _LEAST_TERMS - 1
        )
        common = other.topic == "who" or other.kind == "number"
        if self.answer == other.answer:
            return related or other.kind != "number"
        return has_value(shown, other.answer, other.kind, "") and (related or not common)


class RuleWriter:
    """Writes cues from the record alone, so that what survived cannot decide what is asked."""

    def __init__(self, scope: Scope, seed: str) -> None:
        record = [*scope.old.values(), *scope.source.values()]
        self._record, self._seed = record, seed
        self._log = {
            id(claim) for claim in scope.source.values() if scope.old and not claim.speaker
        }
        self._places = {id(claim): at for at, claim in enumerate(record)}
        self._terms = [keys(claim.text) for claim in record]
        self.names = Names(record)

    def cues(self, claim: Claim) -> Iterator[Cue]:
        """Yield every fair cue for a claim of the record, the best first."""
        if not is_worth_asking(claim):
            return
        logged = _is_logged(claim, in_a_log=id(claim) in self._log)
        if not _LEANS.match(claim.text):
            yield from self._speaker(claim)
            yield from () if logged else self._next_step(claim)
            yield from _reason_for_rule(claim)
        listing = _is_a_listing(claim.text)
        slight = []
        for gap in filter(_is_cue_enough, find_gaps(claim.passage(), self.names)):
            if not self._has_one_answer(gap):
                continue
            if gap.topic in ("who", "why") or not (logged or listing):
                yield Cue.blanking(gap)
            elif gap.kind != "word" and not _is_a_listing(claim.text, most=_MOST_FIGURES - 1):
                slight.append(replace(Cue.blanking(gap), question=""))
        yield from self._said_first(claim)
        yield from slight

    def _has_one_answer(self, gap: Gap) -> bool:
        """Tell whether no like line of a log, and no later word, could fill the gap otherwise."""
        frame, own = keys(gap.cloze), gap.passage
        heading = keys(own.context.rpartition(" > ")[2])
        counted = re.match(r"%| [a-z]+", gap.right) if gap.kind == "number" else None
        for other, terms in zip(self._record, self._terms, strict=True):
            alike = len(frame & terms) / len(frame)
            # A later count of the same things is seldom given in the same words.
            recount = counted and alike >= _SAME_THING and re.search(rf"\d{counted[0]}", other.text)
            if other.text == own.text or not (recount or alike >= _SAME_FRAME):
                continue
            told_apart = len(frame) < 2 * _LEAST_TERMS and not heading <= keys(other.context)
            told_apart = told_apart and bool(other.context) and not recount
            if not told_apart and not has_value(other.text, gap.answer, gap.kind, own.text):
                return False
        return True

    def _speaker(self, claim: Claim) -> Iterator[Cue]:
        """Ask who said it, where several people with names take part."""
        speaker = claim.speaker
        if speaker in (None, "user", *_MACHINES) or not self._is_a_saying(claim):
            return
        named = {each.speaker for each in self._record} - {None, "user", *_MACHINES}
        if speaker and len(named) > 1 and not gives_away(claim.context + claim.text, speaker):
            yield Cue(claim.passage(), f"Who said this? “{claim.text}”", speaker, "name", "who")

    def _next_step(self, claim: Claim) -> Iterator[Cue]:
        """Ask for a step of a numbered procedure by the one before it."""
        at, heading = self._places[id(claim)], claim.context.rpartition(" > ")[2]
        if not (claim.step and at and _PROCEDURE.search(heading)):
            return
        last = self._record[at - 1]
        follows = (last.step, last.context) == (claim.step - 1, claim.context)
        follows &= at == 1 or self._record[at - 2].step != last.step
        new = keys(claim.text) - keys(f"{claim.context} {last.text}")
        if follows and len(new) in _STEP_TERMS and len(keys(last.text)) in _STEP_TERMS:
            question = f"Which step comes right after “{last.text}”?"
            yield Cue(claim.passage(), question, claim.text, topic="order")

    def _said_first(self, claim: Claim) -> Iterator[Cue]:
        """Ask which of two things a person said first, in a conversation."""
        if claim.speaker in (None, *_MACHINES) or not self._is_a_saying(claim):
            return
        at = self._places[id(claim)]
        others = [
            (place, other)
            for place, other in enumerate(self._record)
            if (other.speaker, other.path) == (claim.speaker, claim.path)
            and other.key != claim.key
            and abs(place - at) >= _FAR_APART
        ]
        for place, other in shuffled(others, self._seed, f"first/{claim.text}"):
            if is_worth_asking(other) and self._is_a_saying(other):
                first, later = (claim, other) if at < place else (other, claim)
                options = tuple(shuffled((first.text, later.text), self._seed, claim.text))
                who = "the user" if claim.speaker == "user" else claim.speaker
                question = f"Which of these did {who} say first? {lettered(options)}"
                yield Cue(claim.passage(), question, first.text, topic="order", options=options)
                return

    def _is_a_saying(self, claim: Claim) -> bool:
        """Tell whether a sentence stands alone and was said just once."""
        terms = keys(claim.text)
        if claim.form != "prose" or len(terms) <= _LEAST_TERMS + 1 or _LEANS.match(claim.text):
            return False
        return sum(len(terms & other) >= _SAME_FRAME * len(terms) for other in self._terms) == 1


def apart(
    taken: Sequence[tuple[Claim, Cue]], offered: Iterable[tuple[Claim, Cue]]
) -> list[tuple[Claim, Cue]]:
    """Keep each cue that could stand on one sheet with those before it, and tell nothing."""
    kept = list(taken)
    for claim, cue in offered:
        enough = cue.options and sum(bool(each.options) for _, each in kept) >= _MOST_CHOICES
        if not enough and not any(cue.tells(each) or each.tells(cue) for _, each in kept):
            kept.append((claim, cue))
    return kept[len(taken) :]


def is_worth_asking(claim: Claim) -> bool:
    """Tell whether a claim states something, and is not a tool's output or a passing remark."""
    return not (
        claim.form in ("heading", "code")
        or claim.speaker in ("tool", "system")
        or (claim.speaker == "assistant" and _PLANS.search(f"{claim.context}\n{claim.text}"))
        or claim.text.endswith((":", "?", "：", "？"))
        or len(claim.text) > _LONGEST_CUE
        or BLANK in claim.text
        or "[redacted" in claim.text.lower()
        or _IN_PASSING.search(claim.text)
        or read_sentence(claim.text).is_tool_call
    )


def _is_logged(claim: Claim, *, in_a_log: bool) -> bool:
    """Tell whether a claim reports finished work or a passing state, whose details may well go."""
    sentence, heading = read_sentence(claim.text), claim.context.rpartition(" > ")[2]
    if sentence.has("directive") and _BINDS.search(claim.text):
        return False
    if in_a_log or _SNAPSHOT.search(claim.text) or _LOGGED.search(heading):
        return True
    if sentence.is_imperative or is_lasting(claim):
        return False
    reports = any(sentence.is_past(clause.start) for clause in sentence.clauses[:2])
    dated = re.search(rf"(?<!by )(?<!on )(?<!ds ){ISO_DATE}", f"{claim.context} {claim.text}")
    return reports or bool(dated or _LOGGED.search(claim.context))


def _is_a_listing(text: str, *, most: int = _MOST_FIGURES) -> bool:
    """Tell whether a text is a run of figures or fields more than it is a statement."""
    prose = without_code(text)
    values = len(list(figures(read_sentence(text))))
    return values > most or prose.count(":") > most or bool(re.search(r"\w=|\d\.\d\S* \|", prose))


def _reason_for_rule(claim: Claim) -> Iterator[Cue]:
    """Ask for the reason that follows a rule after a dash."""
    if not (found := _EXPLAINED.fullmatch(claim.text)):
        return
    rule, reason = read_sentence(found[1]), read_sentence(found[2])
    commands = _BINDS.search(found[1]) or rule.word(0) in ("avoid", "prefer", "use")
    states = reason.has("be", "have", "modal", "reason.stake") and not reason.is_imperative
    new = reason.keys() - keys(f"{claim.context} {found[1]}")
    if commands and states and len(rule.keys()) >= _LEAST_TERMS and len(new) in _STEP_TERMS:
        question = f"What reason is given for this? “{found[1]}”"
        yield Cue(claim.passage(), question, found[2], topic="why")


def _is_cue_enough(gap: Gap) -> bool:
    """Tell whether the rest of the sentence says what is meant, and does not tell the answer."""
    shown = f"{gap.passage.context}\n{gap.cloze}"
    if gap.kind == "word":
        least = _LEAST_TERMS - bool(gap.passage.context and gap.left.endswith(": "))
        return len(keys(gap.cloze)) >= least and not _LEANS.match(gap.passage.text)
    pieces = re.findall(r"\w{3,}", gap.answer) if gap.kind == "name" else [gap.answer]
    least = 2 * _LEAST_TERMS if _LEANS.match(gap.cloze) else _LEAST_TERMS
    if gap.passage.context and gap.kind != "identifier" and re.fullmatch(r"[\w ]+: \$?", gap.left):
        least = 1  # A label under its heading says what is meant.
    return len(keys(gap.cloze)) >= least and not any(gives_away(shown, each) for each in pieces)
