"""CSV files as spreadsheets save them, and cells that a spreadsheet will not take for formulas."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

BOM = "\ufeff"
FORMULA_START = ("=", "+", "-", "@", "\t", "\r", "\n", "＝", "＋", "－", "＠")
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d\d?)?")


@dataclass
class Table:
    """Every row of a file, so that it can be written back as it came."""

    path: Path
    rows: list[list[str]]
    top: int  # the index of the header row
    delimiter: str
    newline: str
    bom: bool

    @property
    def header(self) -> list[str]:
        return [label(cell) for cell in self.rows[self.top]]

    def body(self) -> Iterator[tuple[str, list[str]]]:
        """Each row that holds anything, padded to the header's width, with its place."""
        header = self.header
        for number, row in enumerate(self.rows[self.top + 1 :], self.top + 2):
            if any(cell.strip() for cell in row) and [label(cell) for cell in row] != header:
                place = f"{self.path.name}, row {number}"
                if any(cell.strip() for cell in row[len(header) :]):
                    raise ValueError(f"{place} has more cells than the header has.")
                row += [""] * (len(header) - len(row))
                yield place, row

    def to_bytes(self) -> bytes:
        text = io.StringIO()
        csv.writer(text, delimiter=self.delimiter, lineterminator=self.newline).writerows(self.rows)
        return (BOM * self.bom + text.getvalue()).encode(errors="surrogateescape")


def read_table(path: Path, is_header: Callable[[list[str]], bool], expected: str) -> Table:
    """Read a file whose header is the first row whose labels satisfy `is_header`."""
    # Bytes that are not UTF-8 are carried through untouched.
    text = path.read_bytes().decode(errors="surrogateescape")
    if "\0" in text:
        raise ValueError(f"{path} is not a CSV file. In the spreadsheet, save it as “CSV UTF-8”.")
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    newline = next((ending for ending in ("\r\n", "\n", "\r") if ending in text), "\n")
    for delimiter in ",;\t":
        for top, row in enumerate(islice(_rows(text, delimiter, strict=False), 20)):
            if is_header([label(cell) for cell in row]):
                try:
                    rows = list(_rows(text, delimiter, strict=True))
                except csv.Error:
                    raise ValueError(f"{path} has a quotation mark out of place.") from None
                return Table(path, rows, top, delimiter, newline, text.startswith(BOM))
    raise ValueError(f"{path} has no header row with {expected}.")


def _rows(text: str, delimiter: str, *, strict: bool) -> Iterator[list[str]]:
    lines = io.StringIO(text.removeprefix(BOM), newline="")
    return csv.reader(lines, delimiter=delimiter, strict=strict)


def label(cell: str) -> str:
    return " ".join(cell.replace("_", " ").split()).casefold()


def number(cell: str, place: str) -> float | None:
    """A mark, with a decimal point or comma, or None for an empty cell."""
    if not (text := cell.strip()):
        return None
    if not NUMBER.fullmatch(text):
        raise ValueError(f"{place}: “{printable(text)}” is not a number.")
    return float(text.replace(",", "."))


def figure(value: float) -> str:
    """A mark as it is written.

    >>> figure(0.1 + 0.2), figure(7.0)
    ('0.3', '7')
    """
    return f"{round(value, 4) + 0:.10g}"


def printable(text: str) -> str:
    return text.encode(errors="replace").decode()


def to_csv(header: Sequence[str], rows: Iterable[Sequence[str | float | None]]) -> bytes:
    """A new file. Text is quoted, and starts with an apostrophe if it could pass for a formula."""
    text = io.StringIO()
    csv.writer(text).writerow(map(_as_text, header))
    for row in rows:
        text.write(",".join(map(_cell, row)) + "\r\n")
    content = text.getvalue()
    # Excel needs the mark to read accents, and other programs are better off without it.
    return printable(content).encode("utf-8" if content.isascii() else "utf-8-sig")


def from_text(cell: str) -> str:
    """Undo the apostrophe that `to_csv` puts before a formula."""
    guarded = cell.startswith("'") and _as_text(cell[1:]) == cell
    return cell[1:] if guarded else cell


def _cell(value: str | float | None) -> str:
    if not isinstance(value, str):
        return "" if value is None else figure(value)
    text = _as_text(value.replace("\0", ""))
    return '"' + text.replace('"', '""') + '"' if re.search(r'[",;\t\r\n]', text) else text


def _as_text(text: str) -> str:
    risky = text.lstrip(" ").startswith(FORMULA_START) and not NUMBER.fullmatch(text)
    return f"'{text}" if risky else text
