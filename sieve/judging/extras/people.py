"""Whoever was present at the consolidation, by any of their names."""

from sieve.judging.extras.comparison import Comparison, Evidence
from sieve.judging.extras.lexicon import BREAKS
from sieve.judging.extras.sentence import Sentence, read_sentence

_MACHINES = ("assistant", "tool", "system")
_THIRD_PERSON = frozenset(["he", "she", "him", "her", "his"])


class People:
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

    def spoke(self, evidence: Evidence) -> bool:
        """Whether a passage is their own words."""
        speaker = speaker_of(evidence)
        return speaker == "user" or bool(self._names.intersection(speaker.split()))

    def involves(self, evidence: Evidence) -> bool:
        """Whether they said a passage, are in it, or are what it stands under."""
        sentence = evidence.sentence
        if self.spoke(evidence) or self.mentions(sentence):
            return True
        if speaker_of(evidence) in _MACHINES:
            return False
        if {*self._names, "user"} & {*sentence.words, *self._heading(evidence)}:
            return True
        earlier = self._passages[max(evidence.position - 2, 0) : evidence.position]
        return bool(_THIRD_PERSON.intersection(sentence.words[:1])) and any(
            self.mentions(read_sentence(passage.text)) for passage in earlier
        )

    @staticmethod
    def _heading(evidence: Evidence) -> list[str]:
        return read_sentence(evidence.passage.context.replace("_", " ")).words


def speaker_of(evidence: Evidence) -> str:
    """Return who said a passage, in lower case: its speaker, or a name before a colon."""
    sentence = evidence.sentence
    named = sentence.word(1) == ":" and sentence.is_capitalised(0)
    is_label = sentence.is_a(0, "attribution.label") and sentence.word(0) not in _MACHINES
    return (evidence.passage.speaker or "").lower() or sentence.word(0) * (named and not is_label)


def is_a_persons_word(evidence: Evidence) -> bool:
    """Whether somebody other than the being and its tools said a passage."""
    return speaker_of(evidence) not in ("", *_MACHINES)


def is_a_machines_word(evidence: Evidence) -> bool:
    """Whether the being or one of its tools said a passage."""
    return speaker_of(evidence) in _MACHINES


def _is_person(sentence: Sentence, role: range) -> bool:
    """Tell `the user agreed` from `the user table`."""
    at = role.stop
    acts = sentence.is_past(at) or sentence.word(at).endswith("s")
    joins = sentence.is_a(
        at, "be", "have", "modal", "adverb", "preposition", "conjunction", "negation"
    )
    return acts or joins or sentence.word(at) in BREAKS
