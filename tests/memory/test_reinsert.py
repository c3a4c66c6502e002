import pytest
from hypothesis import given
from hypothesis import strategies as st

from sieve.memory.read import read_text
from sieve.memory.reinsert import put_back


def restored(old, new, *lost, changed=None):
    """Put back the claims that hold some words; `changed` maps old words to what took over."""
    claims = {claim.text: (claim.line, claim.text) for claim in read_text(old).claims}
    later = {claims[text]: now for text, now in (changed or {}).items()}
    wanted = {key for text, key in claims.items() if any(words in text for words in lost)}
    return put_back(old, new, wanted, later, wanted & later.keys())[0]


WHOLE = {
    "an item": ("# A\n\n- One.\n- **Lost**, see [it](x.md).\n- Two.\n", "# A\n\n- One.\n- Two.\n"),
    "the first item": ("# A\n\n- Lost.\n- Two.\n", "# A\n\n- Two.\n"),
    "a wrapped item": ("- One.\n- Lost and\n  wrapped.\n", "- One.\n"),
    "after sub-items": ("- One.\n  - Sub.\n- Lost.\n", "- One.\n  - Sub.\n"),
    "with its parent": ("- One.\n- Parent.\n  - Lost.\n", "- One.\n"),
    "a paragraph": ("One.\n\nLost.\n\nTwo.\n", "One.\n\nTwo.\n"),
    "a sentence": ("- One is here. Lost is gone. Two is here.\n", "- One is here. Two is here.\n"),
    "a first sentence": ("Lost is gone. Two is here.\n", "Two is here.\n"),
    "a bare line": ("Likes tea\nLost keys\nOwns a cat\n", "Likes tea\nOwns a cat\n"),
    "a section": (
        "# A\n\n- One.\n\n# B\n\n- Lost.\n\n# C\n\n- Two.\n",
        "# A\n\n- One.\n\n# C\n\n- Two.\n",
    ),
    "a subsection": (
        "# A\n\nOne.\n\n## B\n\n- Lost.\n\n# C\n\nTwo.\n",
        "# A\n\nOne.\n\n# C\n\nTwo.\n",
    ),
    "ahead of subsections": ("# A\n\nLost.\n\n## B\n\nOne.\n", "# A\n\n## B\n\nOne.\n"),
    "a lead-in": ("- One.\n\nNever:\n\n- Lost.\n", "- One.\n"),
    "a row": ("|a|b|\n|-|-|\n|x|1|\n|Lost|2|\n|y|3|\n", "|a|b|\n|-|-|\n|x|1|\n|y|3|\n"),
    "a table": ("One.\n\n|a|b|\n|-|-|\n|Lost|2|\n", "One.\n"),
    "a line of code": ("```sh\nmake\nLost --all\n```\n", "```sh\nmake\n```\n"),
    "code": ("One.\n\n```sh\nLost --all\n```\n", "One.\n"),
    "a field": ("---\nname: a\nnote: Lost\n---\n\nOne.\n", "---\nname: a\n---\n\nOne.\n"),
    "everything": ("# A\n\n- Lost.\n- Lost too.\n\n## B\n\nLost again.\n", ""),
}


@pytest.mark.parametrize(("old", "new"), WHOLE.values(), ids=WHOLE)
def test_a_deletion_is_undone_to_the_letter_and_only_once(old, new):
    assert restored(old, new, "Lost") == old
    assert restored(old, old, "Lost") == old


@pytest.mark.parametrize(
    ("old", "new", "result"),
    [
        (
            "# A\n- One.\n- Lost.\n",
            "# B\n  * One.\n  * News.",
            "# B\n  * One.\n  * Lost.\n  * News.",
        ),
        (
            "# A\n\n- Lost.\n- One.\n\n# B\n\n- Two.\n",
            "# B\n\n- One.\n- Two.\n",
            "# A\n\n- Lost.\n\n# B\n\n- One.\n- Two.\n",
        ),
        ("# A\n\nOne.\n\n# B\n\nLost.\n", "### A\n\nOne.", "### A\n\nOne.\n\n### B\n\nLost.\n"),
        ("- Lost is here. Trivia is too.\n- One.\n", "- One.\n", "- Lost is here.\n- One.\n"),
        ("# Never\n\n- Lost.\n", "# Do\n\n- Lost.\n", "# Never\n\n- Lost.\n\n# Do\n\n- Lost.\n"),
        ("- One. Lost.\n", "- One. 5 more.\n", "- One. Lost. 5 more.\n"),
        (
            "# A\n\n- One.\n- Lost.\n- Two.\n- Three.\n\n# C\n",
            "# B\n\n- One.\n",
            "# A\n\n- Lost.\n\n# B\n\n- One.\n",
        ),
        ("- Lost.\n- One.\n", "\ufeff- One.\r\n", "\ufeff- Lost.\r\n- One.\r\n"),
    ],
    ids=[
        "renamed",
        "merged",
        "levels",
        "only what is wanted",
        "moved",
        "between",
        "split up",
        "marked",
    ],
)
def test_a_loss_finds_its_place_in_a_text_that_has_changed(old, new, result):
    assert restored(old, new, "Lost") == result


def test_a_changed_claim_gives_way_to_its_old_words():
    old = "- Reorder it only if it sold.\n- Ferns like shade.\n"
    new = "- Moss is free. **Reorder**\n  it. Ivy climbs.\n- Ferns like shade.\n"
    result = restored(old, new, "sold", changed={"Reorder it only if it sold.": "Reorder it."})
    assert (
        result == "- Moss is free. Reorder it only if it sold. Ivy climbs.\n- Ferns like shade.\n"
    )


SHAPES = ["# {}\n", "## {}\n", "### {}\n", "- {}.", "  - {}.", "1. {}.", "\n{}.\n", "\n{}:\n"]


@given(st.lists(st.tuples(st.sampled_from(SHAPES), st.booleans()), max_size=14))
def test_whatever_is_deleted_comes_back_and_nothing_else_goes(lines):
    written = [(shape.format(f"Claim number {n}"), kept) for n, (shape, kept) in enumerate(lines)]
    old = "".join(f"{line}\n" for line, _ in written)
    new = "".join(f"{line}\n" for line, kept in written if kept)
    lost = [line.strip("\n -#").removeprefix("1. ") for line, kept in written if not kept]
    result = restored(old, new, *[text for text in lost if text.endswith(".")])
    texts = [claim.text for claim in read_text(result).claims]
    wanted = {claim.text for claim in read_text(new).claims} | {t for t in lost if t.endswith(".")}
    assert wanted <= set(texts)
    remaining = iter(result.splitlines())
    assert all(line in remaining for line in new.splitlines())
