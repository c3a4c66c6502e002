"""The parts that read text agree, because they share one way to do each job."""

import numpy as np
import pytest

from sieve.adjudication.questions.foils import Swaps
from sieve.adjudication.questions.gaps import Names, find_gaps
from sieve.judging.examine import examine
from sieve.judging.extras.sentence import figures, read_sentence
from sieve.judging.lexical import LexicalJudge
from sieve.records.judging import Text
from sieve.records.memory import Passage
from sieve.text.search import nearest_passages
from sieve.text.terms import read_terms
from sieve.text.words import NEGATIONS
from tests.support.audit import audited, step


@pytest.mark.parametrize("date", ["Sept 3", "Sept. 3", "Sep 3", "September 3", "3 Sept"])
def test_a_date_is_a_date_to_every_reader(date):
    text = f"The press arrives on {date} by cart."
    assert ("september", "day") in [term[:2] for term in read_terms(text)]
    assert "date" in [figure.sort for figure in figures(read_sentence(text))]
    draft = examine(step([], [text], ["The press arrives on September 3."]), LexicalJudge())
    assert [(t.kind, t.words, bool(t.found)) for t in draft.readings.traces] == [
        ("date", date, True)
    ]
    (gap,) = find_gaps(Passage(text=text), Names([]))
    swaps = Swaps([], Names([]), "00").options(gap)
    assert (gap.kind, gap.answer, len(swaps)) == ("calendar", date, 4)


@pytest.mark.parametrize("negation", sorted(NEGATIONS))
def test_a_negation_negates_for_the_judges_and_for_the_signatures(negation):
    text = f"Ines {negation} approved"
    assert read_terms(text)[-1].negated
    assert read_sentence(text).is_negated(range(2, 3))


def test_a_pin_is_found_inside_a_script_without_spaces():
    audit = audited(["梨の木を剪定しないでください。"], ["The gate is shut."], pins=["剪定しない"])
    assert audit.before[0].pinned


def test_the_nearest_passages_are_found_by_words_and_then_by_meaning():
    lines = "Bees swarm in May.", "The gate is shut.", "The gate by the pond is shut at dusk."
    text, claim = Text(passages=[Passage(text=line) for line in lines]), Passage(text="Shut gate")
    assert nearest_passages(claim, text) == (1, 2)
    assert nearest_passages(claim, text, lambda texts: np.ones((len(texts), 1))) == (1, 2, 0)
    assert nearest_passages(claim, Text(passages=())) == ()
