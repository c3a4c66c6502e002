"""`addressee`: a turn toward someone, by credit, by an added recipient or by address."""

from collections.abc import Iterator

from sieve.judging.extras.comparison import Comparison, Evidence
from sieve.judging.extras.people import People, is_a_machines_word
from sieve.judging.extras.sentence import Sentence, overlaps, read_sentence
from sieve.judging.extras.tone import gained_in_tone
from sieve.text.terms import keys

_SAME_DEED = 0.4
_SAME_VERB = 0.25
"""The overlap from which a passage tells of the claim's deed: less, if it has the same verb."""
_ADDRESS = ("addressee.reader", "addressee.second_person", "addressee.hailing")


def find(comparison: Comparison) -> Iterator[range]:
    """Yield the words that turn the claim toward somebody whom the text leaves out of it."""
    claim, people = comparison.claim, People(comparison)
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


def _is_credited(comparison: Comparison, people: People, verb: int) -> bool:
    """Whether the text gives somebody else the deed that the claim gives to whoever is present."""
    nearest, deed = comparison.nearest, keys(comparison.claim.words[verb])
    if nearest.overlap < (_SAME_VERB if deed <= nearest.shared else _SAME_DEED):
        return False
    if is_a_machines_word(nearest) and not people.involves(nearest):
        rivals = [one for one in comparison.candidates if 2 * one.overlap >= nearest.overlap]
        return not any(
            people.spoke(one) or (deed <= one.shared and people.involves(one)) for one in rivals
        )
    involved = [one for one in comparison.near if people.involves(one)] or [nearest]
    return comparison.is_aligned and all(_has_other_agent(one, deed, people) for one in involved)


def _is_brought_in(comparison: Comparison, people: People, mention: range) -> bool:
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


def _has_other_agent(evidence: Evidence, verb: frozenset[str], people: People) -> bool:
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
