"""`attribution`: who said it."""

from collections.abc import Iterator
from typing import NamedTuple

from sieve.judging.extras.comparison import Comparison
from sieve.judging.extras.people import People
from sieve.judging.extras.sentence import Sentence
from sieve.judging.extras.tone import gained_in_tone

_LONGEST_SPEAKER = 6
_CUES = ("attribution.source", "attribution.opinion", "attribution.says")


class _Frame(NamedTuple):
    """The words that report something, and among them those that name who did."""

    span: range
    speaker: range
    is_plain: bool = True
    """False where the words have other uses too."""


def find(comparison: Comparison) -> Iterator[range]:
    """Yield the speakers without which the text carries the claim."""
    claim, people = comparison.claim, People(comparison)
    unlisted = (_Frame(gain, gain, is_plain=False) for gain in gained_in_tone(comparison, "report"))
    for frame in (*_frames(claim), *unlisted):
        if not comparison.rest_is_held(frame.span):
            continue
        if not comparison.is_cut(frame.span) and (
            not frame.is_plain or (comparison.text_has(*_CUES) and comparison.support == "present")
        ):
            continue
        if _lost_only_its_subject(comparison, frame):
            continue
        if any(mention.start in frame.speaker for mention in people.mentions(claim)):
            lost = not any(map(people.involves, comparison.near))
        else:
            lost = bool(claim.keys(frame.speaker)) and comparison.novelty(frame.speaker) > 0.5
        if lost:
            yield frame.span


def _lost_only_its_subject(comparison: Comparison, frame: _Frame) -> bool:
    """Whether the text keeps the verb in the active, as a note does: `Found that it hangs`."""
    other, verb = comparison.other, comparison.claim.word(frame.speaker.stop)
    if frame.speaker.stop not in frame.span or verb not in other.words or verb == "'s":
        return False
    return not other.is_a(other.words.index(verb) - 1, "be")


def _frames(sentence: Sentence) -> Iterator[_Frame]:
    for cue in sentence.find("attribution.source"):
        span = _until_that(sentence, sentence.onward(cue))
        is_plain = sentence.word(cue.start) not in ("from", "per", "via")
        yield _Frame(span, range(cue.stop, span.stop), is_plain)
    for cue in sentence.find("attribution.opinion"):
        speaker = _subject(sentence, cue.start)
        yield _Frame(range(speaker.start, cue.stop), speaker)
    for name in ("attribution.says", "attribution.shows"):
        for cue in sentence.find(name):
            yield _reporting(sentence, cue, is_plain=name == "attribution.says")
    if "that" in sentence.words[2:_LONGEST_SPEAKER]:
        verb = sentence.words.index("that", 2) - 1
        # The verb may have two words, as in `let slip` and `was adamant`.
        start = verb - sentence.is_a(verb - 1, "be", "verb", "past")
        if sentence.is_past(start) or sentence.word(start).endswith("s") or start < verb:
            yield _reporting(sentence, range(start, verb + 1), is_plain=False)
    for clause in sentence.clauses[1:][-1:]:
        signed = sentence.word(clause.start - 1) in ("—", "–", "-", "--", "(")
        if signed and all(sentence.written[at].istitle() for at in clause):
            yield _Frame(clause, clause, is_plain=False)
    if sentence.word(1) == ":" and sentence.text[:1].isupper() and _could_be_a_name(sentence):
        yield _Frame(range(1), range(1), is_plain=False)


def _reporting(sentence: Sentence, verb: range, *, is_plain: bool) -> _Frame:
    """Return a verb with its subject, which follows it in `says the label`."""
    if sentence.opens_clause(verb.start):
        span = sentence.onward(verb)
        return _Frame(span, range(verb.stop, span.stop), is_plain and verb.start > 0)
    speaker = _subject(sentence, verb.start)
    is_noun = sentence.is_a(verb.start - 1, "determiner", "preposition", "be", "modal")
    if is_noun or sentence.has("self", within=speaker) or sentence.word(speaker.start) == "it":
        speaker = range(0)
    stop = verb.stop + sentence.is_a(verb.stop, "object")
    return _Frame(range(speaker.start, stop), speaker, is_plain)


def _subject(sentence: Sentence, end: int) -> range:
    start = max(sentence.clause(end).start, end - _LONGEST_SPEAKER)
    joints = [at for at in range(start, end) if sentence.is_a(at, "conjunction")]
    return range(joints[-1] + 1 if joints else start, end)


def _until_that(sentence: Sentence, span: range) -> range:
    ends = (at for at in span if sentence.words[at] == "that" or sentence.is_a(at, "be"))
    return range(span.start, min(next(ends, span.stop), span.start + _LONGEST_SPEAKER + 1))


def _could_be_a_name(sentence: Sentence) -> bool:
    abstract = sentence.word(0).endswith(("tion", "ment", "ing", "ity", "ness", "ed", "ly", "ts"))
    is_label = sentence.is_a(0, "attribution.label", "verb") or sentence.written[0].isupper()
    return sentence.word(0).isalpha() and not abstract and not is_label
