import pytest

from sieve.history.world import World, references
from sieve.records.errors import InputError
from sieve.system.console import silent
from tests.support.histories import bullets, history_of, texts


@pytest.fixture
def check(tmp_path):
    def run(claims, files, against=tmp_path, **options):
        for name, text in {"MEMORY.md": bullets(*claims), **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text, encoding="utf-8")
        world = World.read([against], str(tmp_path / "MEMORY.md"), silent)
        history = history_of(bullets(*claims), bullets(*claims), world=world, **options)
        return [
            (
                each.kind,
                each.words or texts(history, [each.claim])[0],
                [p.text for p in each.elsewhere],
            )
            for each in history.outside
        ]

    return run


@pytest.mark.parametrize(
    ("text", "files", "names"),
    [
        ("See docs/plan.md, then run `./go.sh`.", ["docs/plan.md", "./go.sh"], []),
        ("Call `yard.count_crates(n)` or weigh() in `lib/`.", ["lib/"], ["count_crates", "weigh"]),
        ("Built on Node.js; see https://example.org/a/b.html and `git status`.", [], []),
        ("Logs are notes/YYYY-MM-DD.md, src/*.py and ~/other/x.md.", [], []),
        ("We deleted old.py and `old_name`.", [], []),
    ],
)
def test_references(text, files, names):
    assert references(text) == (files, names)


def test_files_and_names_that_are_gone(check):
    claims = ["Weights are in crates.py, by `weigh_crate`.", "Prices: prices.csv, by `set_price`."]
    assert check(claims, {"yard/crates.py": "def weigh_crate(): ..."}) == [
        ("missing file", "prices.csv", []),
        ("missing name", "set_price", []),
    ]


def test_a_file_beside_the_memory_is_not_missing(check, tmp_path):
    files = {"ideas.md": "More hives.", "project/a.py": ""}
    long = "x" * 300 + ".md"
    found = check([f"See ideas.md and {long}"], files, tmp_path / "project")
    assert found == [("missing file", long, [])]


def test_shared_words_and_a_negation_are_no_contradiction(check):
    files = {"a.md": "Ines never lets the geese near the cider press."}
    assert check(["Ines cleans the cider press."], files) == []


def test_one_file_cannot_show_that_another_is_missing(check, tmp_path):
    assert check(["Prices: prices.csv."], {"a.md": "Hello."}, tmp_path / "a.md") == []


def test_every_copy_and_contradiction_is_found_and_the_memory_is_no_copy_of_itself(check):
    claim, other = "The cold store holds 40 crates.", "Our cold store can hold 40 crates."
    files = {
        "a.md": claim,
        "b.md": f"{other}\n\n{claim}",
        "c.txt": "The cold store holds 65 crates.",
    }
    assert check([claim], files) == [
        ("contradicted", claim, [files["c.txt"]]),
        ("copy", claim, [claim, claim, other]),
    ]


@pytest.mark.model
def test_meaning_finds_a_copy_in_other_words(check):
    claim, copy = "Ines purchased a new tractor.", "A brand-new tractor was bought by Ines."
    files = {"a.md": bullets(copy, "The geese sleep in the barn.")}
    assert check([claim], files, meaning=True) == [("copy", claim, [copy])]


@pytest.mark.parametrize("name", ["", "absent"])
def test_nothing_to_check_against_is_an_error(tmp_path, name):
    with pytest.raises(InputError):
        World.read([tmp_path / name], "MEMORY.md", silent)
