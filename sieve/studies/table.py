"""The plain CSV of households that measure by other means, read as people save it."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sieve.records.errors import InputError
from sieve.records.studies import Observation

COLUMNS = ("household", "being", "prompt", "round", "genre", "survived", "total")

_DELIMITERS = ",;\t|"
_LINES_ABOVE_HEADER = 50
_LONGEST_NAME = 200
_MISSING = frozenset({"", "-", "na", "n/a", "#n/a", "nan", "null", "none"})
_ERROR = re.compile(
    r"#[¡¿]?[^\W\d][\w/ .]*[!?]|#N[/.]?[ABDV]|#GETTING_DATA|##+|Err: ?\d{3}", re.IGNORECASE
)
"""What a spreadsheet shows for a formula that failed, in any of its languages."""
_TOTALS = ("total", "totals", "grand total", "sum")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_ONE_NUMBER = re.compile(r"(\D*)(\d{1,18})(?:[.,]0+)?(\D*)")


class TableRow(NamedTuple):
    """One genre of one round. Counts are None where the table left them out."""

    names: tuple[str, ...]
    counts: tuple[int, int] | None
    where: str


def read_rows(text: str, path: str) -> list[TableRow]:
    """Return a table's rows, whatever its delimiter and whatever stands above its header."""
    lines = text.split("\n")
    above, delimiter, header = _find_header(lines, path)
    places = [header.index(column) for column in COLUMNS]
    rows = []
    for line, cells in _records(lines[above + 1 :], delimiter, above + 1, path):
        where = f"{path}, line {line}"
        if _is_not_data([cell.casefold() for cell in cells if cell]):
            continue
        if len(cells) <= max(places) or any(cells[len(header) :]):
            raise InputError(
                f"{where}: {len(cells)} values, where the header has {len(header)}.",
                hint="Mend or remove the line; put quotes around a value that holds the delimiter.",
            )
        rows.append(_row([cells[place] for place in places], delimiter, where))
    if not rows:
        raise InputError(f"{path} has a header and no rows.", hint="Add a row for each genre.")
    return rows


def gather(rows: Iterable[TableRow]) -> tuple[list[Observation], dict[str, int]]:
    """Join rows into rounds, and count those passed over by reason. Names ignore letter case."""
    spellings: list[dict[str, str]] = [{} for _ in range(4)]
    rounds: dict[tuple[str, ...], dict[str, TableRow]] = {}
    duplicates = blanks = 0
    for row in rows:
        if row.counts is None:
            blanks += 1
            continue
        *names, genre = row.names
        key = tuple(
            seen.setdefault(name.casefold(), name)
            for seen, name in zip(spellings, names, strict=True)
        )
        first = rounds.setdefault(key, {}).setdefault(genre.casefold(), row)
        if first.counts != row.counts:
            raise InputError(
                f"{row.where}: this round and genre have other counts at {first.where}.",
                hint="Give each round of a being and prompt its own label, or remove one row.",
            )
        duplicates += first is not row
    cells: dict[tuple[str, ...], list[Observation]] = {}
    for (household, being, prompt, label), genres in rounds.items():
        mesh = {genre: row.counts for genre, row in genres.items() if row.counts and row.counts[1]}
        cells.setdefault((household, being, prompt), []).append(
            Observation(household=household, being=being, prompt=prompt, round=label, mesh=mesh)
        )
    skipped = {"dropped as duplicates": duplicates, "left out because a count is missing": blanks}
    return [each for cell in cells.values() for each in _in_order(cell)], skipped


def _find_header(lines: list[str], path: str) -> tuple[int, str, list[str]]:
    nearest: list[str] = []
    for number, line in enumerate(lines[:_LINES_ABOVE_HEADER]):
        for delimiter in _DELIMITERS:
            cells = next(
                csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True), []
            )
            header = [cell.strip().casefold() for cell in cells]
            found = [column for column in COLUMNS if column in header]
            if len(found) == len(COLUMNS):
                if twice := [column for column in COLUMNS if header.count(column) > 1]:
                    raise InputError(f"{path} has two columns {twice[0]}.", hint="Remove one.")
                return number, delimiter, header
            nearest = max(nearest, found, key=len)
    missing = ", ".join(column for column in COLUMNS if column not in nearest)
    cause = f"lacks the column {missing}" if len(nearest) > 1 else "is no report, study or table"
    raise InputError(f"{path} {cause}.", hint=f"A table needs the header {','.join(COLUMNS)}.")


def _is_not_data(filled: list[str]) -> bool:
    """Tell whether a row is blank, a comment, a code fence, a repeated header or totals."""
    if not filled or {*filled} >= {*COLUMNS}:
        return True
    if len(filled) == 1 and filled[0].startswith(("#", "```")):
        return True
    return filled[0] in _TOTALS and not any(map(str.isalpha, "".join(filled[1:])))


def _records(
    lines: list[str], delimiter: str, above: int, path: str
) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO("\n".join(lines)), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            yield (
                above + reader.line_num,
                [" ".join(unicodedata.normalize("NFKC", cell).split()) for cell in cells],
            )
    except csv.Error as error:
        raise InputError(
            f"{path}, line {above + reader.line_num}: {error}.", hint="Look for an unclosed quote."
        ) from error


def _row(values: list[str], delimiter: str, where: str) -> TableRow:
    *names, genre, survived, total = values
    names.append(genre.strip(" .,:;*_`"))
    for column, name in zip(COLUMNS, names, strict=False):
        if _ERROR.fullmatch(name):
            raise InputError(
                f"{where}: the {column} is {name}, which is a spreadsheet's error.",
                hint="Mend the formula in that cell, and save the table again.",
            )
        if not 0 < len(name) <= _LONGEST_NAME:
            raise InputError(
                f"{where}: the {column} is {'too long' if name else 'empty'}.",
                hint=f"Every row names its {column}, in {_LONGEST_NAME} characters at most.",
            )
    if names[COLUMNS.index("round")].casefold() in _MISSING:
        raise InputError(f"{where}: the round is missing.", hint="Give the round's label.")
    if survived.casefold() in _MISSING or total.casefold() in _MISSING:
        return TableRow(tuple(names), None, where)
    counts = _count(survived, delimiter, where), _count(total, delimiter, where)
    if counts[0] > counts[1]:
        raise InputError(
            f"{where}: {counts[0]} survived out of a total of {counts[1]}.",
            hint="Check whether the two columns are swapped.",
        )
    return TableRow(tuple(names), counts, where)


def _count(text: str, delimiter: str, where: str) -> int:
    # Spreadsheets write semicolons where the comma is the decimal sign, and group with points.
    group = "[. '’]" if delimiter == ";" else "[, '’]"
    if match := re.fullmatch(rf"([1-9]\d{{0,2}}(?:{group}\d{{3}}){{1,3}})(?:[.,]00?)?", text):
        return int(re.sub(r"\D", "", match[1]))
    if match := re.fullmatch(r"\+?(\d{1,12})(?:[.,]0+)?", text):
        return int(match[1])
    raise InputError(
        f"{where}: {text[:40]!r} is not a count.",
        hint="survived and total are whole numbers of claims, not shares.",
    )


def _in_order(cell: list[Observation]) -> list[Observation]:
    """Sort rounds by their numbers or dates; with other labels, keep the file's order."""
    if all(_ISO_DATE.match(each.round) for each in cell):
        return sorted(cell, key=lambda each: each.round)
    parts = {each.round: match for each in cell if (match := _ONE_NUMBER.fullmatch(each.round))}
    if len(parts) == len(cell) and len({(each[1], each[3]) for each in parts.values()}) == 1:
        return sorted(cell, key=lambda each: int(parts[each.round][2]))
    return cell
