"""Who a claim is about or comes from: the signatures `addressee` and `attribution`."""

from collections.abc import Iterator
from typing import NamedTuple

from sieve.judging.extras.comparison import Candidate, Comparison
from sieve.judging.extras.sentence import Sentence, overlaps, read_sentence
from sieve.judging.extras.tone import gained_in_tone
from sieve.text.terms import keys
from sieve.text.words import BREAKS

_MACHINES = ("assistant", "tool", "system")
_THIRD_PERSON = frozenset(["he", "she", "him", "her", "his"])
_SAME_DEED = 0.4
_SAME_VERB = 0.25
"""The overlap from which a passage tells of the claim's deed: less, if it has the same verb."""

_ADDRESS = ("addressee.reader", "addressee.second_person", "addressee.hailing")
_LONGEST_SPEAKER = 6
_CUES = ("attribution.source", "attribution.opinion", "attribution.says")


class _People:
    """Tells where a claim or a passage speaks of whoever was present."""

    def __init__(self, comparison: Comparison) -> None:
        self._passages = comparison.index.passages
        self._names = {
            word for name in comparison.item.present for word in read_sentence(name).words
        }

    def mentions(self, sentence: Sentence) -> list[range]:
        """Return where a sentence names them, calls them the user, or says `you` to them."""
        named = [
            range(at, at + 1)
            for at, word in enumerate(sentence.words)
            if word in self._names and word not in BREAKS
        ]
        roles = [span for span in sentence.find("addressee.role") if _is_person(sentence, span)]
        return sorted(
            [*named, *roles, *sentence.find("addressee.second_person")], key=lambda span: span.start
        )

    def spoke(self, evidence: Candidate) -> bool:
        """Whether a passage is their own words."""
        speaker = _speaker_of(evidence)
        return speaker == "user" or bool(self._names.intersection(speaker.split()))

    def involves(self, evidence: Candidate) -> bool:
        """Whether they said a passage, are in it, or are what it stands under."""
        sentence = evidence.sentence
        if self.spoke(evidence) or self.mentions(sentence):
            return True
        if _speaker_of(evidence) in _MACHINES:
            return False
        if {*self._names, "user"} & {*sentence.words, *self._heading(evidence)}:
            return True
        earlier = self._passages[max(evidence.position - 2, 0) : evidence.position]
        return bool(_THIRD_PERSON.intersection(sentence.words[:1])) and any(
            self.mentions(read_sentence(passage.text)) for passage in earlier
        )

    @staticmethod
    def _heading(evidence: Candidate) -> list[str]:
        return read_sentence(evidence.passage.context.replace("_", " ")).words


def _speaker_of(evidence: Candidate) -> str:
    """Return who said a passage, in lower case: its speaker, or a name before a colon."""
    sentence = evidence.sentence
    named = sentence.word(1) == ":" and sentence.is_capitalised(0)
    is_label = sentence.is_a(0, "attribution.label") and sentence.word(0) not in _MACHINES
    return (evidence.passage.speaker or "").lower() or sentence.word(0) * (named and not is_label)


def is_a_persons_word(evidence: Candidate) -> bool:
    """Whether somebody other than the being and its tools said a passage."""
    return _speaker_of(evidence) not in ("", *_MACHINES)


def _is_a_machines_word(evidence: Candidate) -> bool:
    """Whether the being or one of its tools said a passage."""
    return _speaker_of(evidence) in _MACHINES


def _is_person(sentence: Sentence, role: range) -> bool:
    """Tell `the user agreed` from `the user table`."""
    at = role.stop
    acts = sentence.is_past(at) or sentence.word(at).endswith("s")
    joins = sentence.is_a(
        at, "be", "have", "modal", "adverb", "preposition", "conjunction", "negation"
    )
    return acts or joins or sentence.word(at) in BREAKS


def find_addressee(comparison: Comparison) -> Iterator[range]:
    """Yield the words that turn the claim toward somebody whom the text leaves out of it."""
    claim, people = comparison.claim, _People(comparison)
    # Under a heading that is meant for the next reader, speaking to them is routine.
    heading = read_sentence(comparison.item.claim.context.replace("_", " "))
    hands_over = heading.has("addressee.hailing")
    if not hands_over:
        yield from _addresses(comparison)
    for mention in people.mentions(claim):
        verb = _verb_after(claim, mention)
        is_you = claim.has("addressee.second_person", within=mention)
        if claim.is_quoted(mention) or (is_you and (hands_over or _is_anyone(comparison, mention))):
            continue
        if verb is not None and _is_credited(comparison, people, verb):
            yield range(mention.start, verb + 1)
        elif _is_brought_in(comparison, people, mention):
            yield _with_link(claim, mention) if verb is None else range(mention.start, verb + 1)


def _addresses(comparison: Comparison) -> Iterator[range]:
    claim = comparison.claim
    if comparison.is_aligned and any(one.sentence.has(*_ADDRESS) for one in comparison.near):
        return
    for span in claim.find("addressee.reader"):
        if not comparison.text_says(span):
            yield claim.onward(span) if claim.word(span.stop) != ":" else span
    yield from gained_in_tone(comparison, "address")


def _is_credited(comparison: Comparison, people: _People, verb: int) -> bool:
    """Whether the text gives somebody else the deed that the claim gives to whoever is present."""
    nearest, deed = comparison.nearest, keys(comparison.claim.words[verb])
    if nearest.overlap < (_SAME_VERB if deed <= nearest.shared else _SAME_DEED):
        return False
    if _is_a_machines_word(nearest) and not people.involves(nearest):
        rivals = [one for one in comparison.candidates if 2 * one.overlap >= nearest.overlap]
        return not any(
            people.spoke(one) or (deed <= one.shared and people.involves(one)) for one in rivals
        )
    involved = [one for one in comparison.near if people.involves(one)] or [nearest]
    return comparison.is_aligned and all(_has_other_agent(one, deed, people) for one in involved)


def _is_brought_in(comparison: Comparison, people: _People, mention: range) -> bool:
    """Whether the claim says a passage again and adds them, though the passage is not theirs."""
    if not comparison.is_close or any(map(people.involves, comparison.near)):
        return False
    if any(len(one.shared) > 2 and people.involves(one) for one in comparison.candidates):
        return False
    if any(people.mentions(one.sentence) for one in comparison.neighbours if one.passage.speaker):
        return False
    # A note such as `Prefers tea` is about them without saying so.
    opening = comparison.other.word(0)
    return not (opening.endswith("s") and opening == comparison.claim.word(mention.stop))


def _is_anyone(comparison: Comparison, mention: range) -> bool:
    """Whether a `you` only words a rule or a general truth."""
    claim = comparison.claim
    if comparison.other.has(*_ADDRESS):
        return True
    if overlaps(mention, claim.find("addressee.confiding")):
        return False
    return overlaps(mention, claim.find("addressee.generic")) or not comparison.is_close


def _verb_after(sentence: Sentence, mention: range) -> int | None:
    """Return where the verb is of which a mention is the subject."""
    if sentence.is_a(mention.start - 1, "preposition", "addressee.recipient"):
        return None
    at = mention.stop
    if sentence.word(at) == "(" and ")" in sentence.words[at:]:
        at = sentence.words.index(")", at) + 1
    while sentence.is_a(at, "adverb", "have") or sentence.word(at).endswith("ly"):
        at += 1
    if sentence.is_a(at, "be", "preposition", "conjunction", "determiner"):
        return None
    is_verb = sentence.is_past(at) or sentence.is_a(at, "verb") or sentence.word(at).endswith("s")
    return at if is_verb else None


def _has_other_agent(evidence: Candidate, verb: frozenset[str], people: _People) -> bool:
    """Whether a passage has this verb with somebody else for its subject."""
    sentence = evidence.sentence
    places = [at for at, terms in enumerate(sentence.keys_by_word) if verb and terms == verb]
    theirs = {mention[-1] for mention in people.mentions(sentence)}
    for at in places:
        subject = at - 1
        while sentence.is_a(subject, "adverb", "have"):
            subject -= 1
        if sentence.is_a(subject, "self"):
            someone_else = not people.spoke(evidence) and sentence.word(subject) == "i"
        else:
            finite = sentence.is_past(at) or sentence.word(at).endswith("s")
            is_noun = bool(keys(sentence.word(subject))) and not sentence.is_a(subject, "modal")
            heads = sentence.is_capitalised(subject) or sentence.is_a(subject - 1, "determiner")
            # `Report created at noon` has no agent at all.
            finite = finite and not sentence.is_a(at + 1, "preposition")
            someone_else = finite and is_noun and heads and subject not in theirs
        if not someone_else:
            return False
    return bool(places)


def _with_link(sentence: Sentence, mention: range) -> range:
    """Return a mention with the word that brings it in, or with what is said to be theirs."""
    if sentence.word(mention.stop) == "'s":
        return range(mention.start, min(mention.stop + 2, sentence.clause(mention.start).stop))
    linked = sentence.is_a(mention.start - 1, "preposition", "addressee.recipient")
    return range(mention.start - linked, mention.stop)


class _Frame(NamedTuple):
    """The words that report something, and among them those that name who did."""

    span: range
    speaker: range
    is_plain: bool = True
    """False where the words have other uses too."""


def find_attribution(comparison: Comparison) -> Iterator[range]:
    """Yield the speakers without which the text carries the claim."""
    claim, people = comparison.claim, _People(comparison)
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
