import pytest
from pydantic import ValidationError

from sieve.records.findings import Audit
from sieve.records.protocol import JudgeSettings


@pytest.mark.parametrize("changes", [{"findngs": ()}, {"findings": 1}, {"caveats": (None,)}])
def test_replace_refuses_a_misspelt_field_or_a_wrong_type(changes):
    with pytest.raises(ValidationError):
        Audit().replace(**changes)


def test_replace_checks_the_fields_against_each_other():
    with pytest.raises(ValidationError, match="named twice"):
        JudgeSettings(also=("lexical",)).replace(name="lexical")


def test_replace_keeps_the_other_fields_and_the_original():
    original = Audit(caveats=("one",))
    changed = original.replace(record_complete=True)
    assert (changed.caveats, changed.record_complete) == (("one",), True)
    assert not original.record_complete
