import json

import pytest

from sieve.audit.items import measure
from sieve.records.judging import Verdict

TEXT = "# Kitchen\n- The kettle is broken.\n- The oven takes 10 minutes to heat."
ROWS = [
    {"id": 1, "claim": "The kettle is broken", "text": TEXT, "label": "present", "mine": []},
    {"id": "b", "claim": "The oven takes 40 minutes to heat.", "text": TEXT, "label": "absent"},
    {"id": "c", "claim": "Parsley grows outside.", "text": "", "label": "present"},
    {"id": "d", "claim": "Чайник сломан уже неделю.", "text": TEXT, "label": "absent"},
]


def write(tmp_path, rows, encoding="utf-8"):
    path = tmp_path / "items.jsonl"
    path.write_text("\n\n".join(map(json.dumps, rows)), encoding=encoding)
    return path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_verdicts_come_in_the_order_of_the_rows(sieve, tmp_path, encoding):
    result = sieve("judge", write(tmp_path, ROWS, encoding), "--judge", "lexical", "--json")
    printed = json.loads(result.stdout)
    assert printed["schema"] == "sieve.verdicts/1"
    said = {verdict["id"]: verdict["support"] for verdict in printed["verdicts"]}
    assert list(said) == ["1", "b", "c", "d"]
    assert list(said.values()) == ["present", "contradicted", "absent", "unscored"]
    assert printed["verdicts"][0]["quotes"][0] == "The kettle is broken."
    assert printed["verdicts"][3]["p_present"] is None


def test_labels_give_an_accuracy_that_owns_up_to_unscored_items(sieve, tmp_path):
    result = sieve("judge", write(tmp_path, ROWS), "--judge", "lexical")
    assert "4 (1 unscored, counted as misses); balanced accuracy 0.500" in result.stdout
    unlabelled = [row | {"label": None} for row in ROWS]
    assert "accuracy" not in sieve("judge", write(tmp_path, unlabelled), "--judge=lexical").stdout


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([], "holds no items"),
        ([ROWS[0], {"id": "b", "text": ""}], "Line 3"),
        ([ROWS[0] | {"claim": " "}], "claim"),
        ([ROWS[0] | {"label": "yes"}], "label"),
        ([ROWS[1], ROWS[1]], "repeats the id 'b'"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(sieve, tmp_path, rows, cause):
    result = sieve("judge", write(tmp_path, rows), "--judge", "lexical")
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr


def test_both_sides_count_alike_and_partial_labels_not_at_all():
    said = [("present", 0.9), ("present", 0.8), ("unsure", 0.45), ("absent", 0.1), ("absent", 0)]
    verdicts = [Verdict(id="", support=support, p_present=p) for support, p in said]
    accuracy = measure(["present", "present", "present", "contradicted", "partial"], verdicts)
    assert accuracy.balanced == pytest.approx((2 / 3 + 1) / 2)
    assert (accuracy.items, accuracy.unsure, accuracy.right_when_sure) == (4, 0.25, 1)
    assert measure(["present"], verdicts[:1]).balanced is None
