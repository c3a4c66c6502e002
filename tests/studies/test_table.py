"""The plain CSV, as people save it."""

import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sieve.records.errors import InputError
from sieve.reports import compare as report
from sieve.studies import table
from sieve.studies.compare import compare
from sieve.studies.evidence import gather, read_evidence
from tests.support.studies import HEADER

BODY = "home,Zoë,terse,1,rule,1200,1500\nhome,Zoë,terse,1,voice,3,4\nhome,Zoë,terse,2,rule,7,9\n"
CLEAN = f"{HEADER}\n{BODY}"
SAVED = {
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "Windows-1252": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "decomposed": unicodedata.normalize("NFD", CLEAN).encode(),
    "semicolons": CLEAN.replace(",", ";").replace("1200", "1.200").replace(";9", ";9,0").encode(),
    "title": f'sep=,\n"Our rounds; being, prompt",,\n\n{CLEAN}'.encode(),
    "letter case": f"{HEADER.upper()}\n{BODY}".replace(
        "home,Zoë,terse,2,rule", "HOME,ZOË,Terse,2,Rule"
    ).encode(),
    "blank rows": CLEAN.replace("\n", "\n\n,,,,,,\n").encode(),
    "spaces and quotes": CLEAN.replace(",", " , ").replace("1500", '"1,500"').encode(),
    "more columns": "".join(f"note,{line},x\n" for line in CLEAN.splitlines()).encode(),
    "two pasted together": (CLEAN + CLEAN).encode(),
    "a row of totals": f"{CLEAN}Total,,,,,1210,1513\n".encode(),
    "a count left blank": f"{CLEAN}home,Zoë,terse,2,voice,,5\n".encode(),
    "full-width digits": CLEAN.replace("1,voice", "１,voice").encode(),
}


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_same_rounds(way, tmp_path):
    (tmp_path / "t.csv").write_bytes(SAVED[way])
    read = read_evidence([tmp_path / "t.csv"]).observations
    assert [(each.household, each.being, each.prompt, each.round, each.mesh) for each in read] == [
        ("home", "Zoë", "terse", "1", {"rule": (1200, 1500), "voice": (3, 4)}),
        ("home", "Zoë", "terse", "2", {"rule": (7, 9)}),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is no report, study or table"),
        (HEADER, "no rows"),
        (CLEAN.replace(",total", ""), "lacks the column total"),
        (CLEAN.replace(",total", ",total,Total"), "two columns total"),
        (CLEAN + "home,a,p,1,rule,5,4", "line 5: 5 survived out of a total of 4"),
        (CLEAN + "home,a,p,1,rule,0.5,1", "'0.5' is not a count"),
        (CLEAN + "home,a,p,1,rule,1.234,5000", "'1.234' is not a count"),
        (CLEAN + "home,a,p,1,rule,-1,4", "'-1' is not a count"),
        (CLEAN + "home,a,p,1,rule,1,200,1,500", "9 values"),
        (CLEAN + "home,,p,1,rule,1,4", "the being is empty"),
        (CLEAN + "home,a,p,NA,rule,1,4", "the round is missing"),
        (CLEAN + "home,Zoë,terse,2,rule,8,9", "other counts at t.csv, line 4"),
    ],
)
def test_a_fault_is_named(text, cause):
    with pytest.raises(InputError, match=cause):
        table.gather(table.read_rows(text, "t.csv"))


NAMES = st.sampled_from(["a", "b"]) | st.text(max_size=3)
COUNTS = st.tuples(st.integers(0, 3), st.integers(3, 10**9))


@given(
    st.lists(
        st.tuples(*[st.sampled_from("ab")] * 3, st.integers(1, 4), NAMES, COUNTS),
        max_size=25,
        unique_by=lambda row: row[:5],
    )
)
def test_any_table_is_compared_or_refused(drawn):
    lines = [",".join(map(str, [*row[:5], *row[5]])) for row in drawn]
    try:
        comparison = compare(
            gather([], table.read_rows("\n".join([HEADER, *lines]), "t"), None, pool=False)
        )
    except InputError:
        return
    assert all(0 <= cell.level.value <= 1 for cell in comparison.cells if cell.level)
    assert comparison.verdict in report.markdown(comparison)


@pytest.mark.parametrize("error", ["#DIV/0!", "#REF!", "#NAME?", "#WERT!", "#NV", "###", "Err:502"])
@pytest.mark.parametrize("row", ["h,b,p,{},rule,1,2", "{},b,p,1,rule,1,2", "h,b,p,1,{},1,2"])
def test_a_spreadsheets_error_is_no_name(row, error):
    header = "household,being,prompt,round,genre,survived,total\n"
    with pytest.raises(InputError, match=r"line 2: .* a spreadsheet's error"):
        table.read_rows(header + row.format(error), "t.csv")
    assert "#3" in table.read_rows(header + row.format("#3"), "t.csv")[0].names
