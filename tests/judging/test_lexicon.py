"""The notation of word classes, and the sentences that they are found in."""

import re
from pathlib import Path

import pytest

from sieve.judging import extras
from sieve.judging.extras.sentence import Sentence, _classes


@pytest.mark.parametrize(
    ("text", "name", "found"),
    [
        ("They planned it, and she plans more.", "certainty.intent", ["planned", "plans"]),
        ("The plane is a planet.", "certainty.intent", []),
        ("She signed the form off.", "authority.grant", ["signed the form off"]),
        ("She signed, then drove off.", "authority.grant", []),
        ("Dear Bo, the rent is dear.", "addressee.reader", ["Dear"]),
        ("It’s cleared for use.", "authority.grant", ["’s cleared for"]),
    ],
)
def test_notation(text, name, found):
    sentence = Sentence(text)
    assert [sentence.quote(span) for span in sentence.find(name)] == found


@pytest.mark.parametrize(
    ("text", "imperative"),
    [
        ("Water the beans.", True),
        ("Check that the tap is off.", True),
        ("If it rains, close windows.", True),
        ("Water bills are high.", False),
        ("Support for the tablet was dropped.", False),
    ],
)
def test_imperatives(text, imperative):
    assert Sentence(text).is_imperative is imperative


def test_the_classes_in_the_code_are_the_classes_in_the_files():
    folder = Path(extras.__file__).parent
    modules = [*folder.glob("*.py"), folder.parent / "labels.py", folder.parent / "language.py"]
    code = "".join(module.read_text(encoding="utf-8") for module in modules)
    stems = "|".join(file.stem for file in (folder / "classes").iterdir())
    named = set(re.findall(rf"""(?<=[" ])(?:{stems})\.(?!find|toml|under_)[a-z_]+(?=[" ])""", code))
    defined = {name for name in _classes() if "." in name and ".under_" not in name}
    assert named == defined
