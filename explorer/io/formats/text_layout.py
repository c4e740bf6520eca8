"""How a text table is laid out: its separator, its decimal mark, and where it begins."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

from explorer.core.errors import Refusal

MISSING = ("", "na", "nan", "n/a", "#n/a", "null", "none")
GROUP_MARKS = " \u00a0\u202f'’"  # between thousands, besides the point or the comma
_NUMBER = re.compile(rf"[-+]?[.,]?\d[\d.,{GROUP_MARKS}]*([eE][-+]?\d+)?")
_SEPARATORS = "\t;|, "
_HEAD_BYTES, _FEWEST_LINES, _MOST_LINES = 500_000, 12, 400


@dataclass(frozen=True)
class Head:
    """The first lines of a table."""

    separator: str
    lines: list[bytes]  # with their ends
    rows: list[list[str]]  # one for each line
    width: int  # the usual number of fields
    rest: Iterator[bytes]

    @classmethod
    def of(cls, pieces: Iterator[bytes]) -> "Head":
        """The pieces hold whole lines."""
        lines: list[bytes] = []
        spare: list[bytes] = []
        size = 0
        while len(lines) < _FEWEST_LINES or (size < _HEAD_BYTES and len(lines) < _MOST_LINES):
            if spare:
                lines.append(spare.pop())
                size += len(lines[-1])
            elif (piece := next(pieces, None)) is None:
                break
            else:
                spare = [line for line in piece.splitlines(keepends=True)[::-1] if line.strip()]
        texts = [line.decode("utf-8-sig").rstrip("\r\n") for line in lines]
        if not texts:
            raise Refusal("The file is empty: it holds only blank lines.")
        if any("\0" in text for text in texts):
            raise Refusal("It is not UTF-8 text. If it is a table, save it as “CSV UTF-8”.")
        separator = max(_SEPARATORS, key=lambda mark: _fitness(texts[-_FEWEST_LINES:], mark))
        rows = [fields(text, separator) for text in texts]
        width = Counter(len(row) for row in rows[::-1] if filled(row) > 1).most_common(1)
        if not width:
            raise Refusal("It is not a table: its lines are not divided by tabs, commas, semicolons or spaces.")
        return cls(separator, lines, rows, width[0][0], chain([b"".join(spare[::-1])], pieces))

    @property
    def start(self) -> int:
        """The first row that is no title or comment."""

        def is_wide(row: list[str]) -> bool:
            return len(row) >= self.width - 1 and filled(row) + (not row[0]) > max(1, filled(self.rows[-1]) // 2)

        return next((number for number, row in enumerate(self.rows) if any(row) and is_wide(row)), 0)

    def header(self, row: list[str]) -> list[str]:
        """A row of headings, one for each column. R leaves out the first, above the rows' names."""
        return (
            ["", *row]
            if len(row) == self.width - 1 and self._last_is_used()
            else (row + [""] * self.width)[: self.width]
        )

    def _last_is_used(self) -> bool:
        return any(row[-1] for row in self.rows if len(row) == self.width)


def fields(line: str, separator: str) -> list[str]:
    text = line.strip(" ") if separator == " " else line
    return [field.strip() for field in next(csv.reader([text], delimiter=separator, skipinitialspace=True), [""])]


def filled(row: list[str]) -> int:
    return len(row) - row.count("")


def is_number(field: str) -> bool:
    return field.isdecimal() or bool(_NUMBER.fullmatch(field))


def decimal_mark(numbers: list[str], separator: str) -> str:
    """A mark is between thousands if it always has three digits after it, and few of the numbers have it."""
    nonzero = [number for number in numbers if number != "0"]
    long_plain = any(len(number) > 3 and number.isdecimal() for number in nonzero)
    for mark, other in (".,", ",."):
        marked = [number for number in nonzero if number.rfind(mark) > number.rfind(other)]
        grouped = all(re.fullmatch(rf"-?[1-9]\d{{0,2}}(\{mark}\d{{3}})+", number) for number in marked)
        if marked:
            return other if grouped and not long_plain and len(marked) < len(nonzero) / 2 else mark
    return "," if separator == ";" else "."


def _fitness(lines: list[str], separator: str) -> tuple[bool, int, bool, int]:
    """A separator gives most lines one width; the best gives most numbers. A space is the last resort."""
    widths = Counter(len(line.split()) - 1 if separator == " " else line.count(separator) for line in lines)
    del widths[0]
    width, agreeing = widths.most_common(1)[0] if widths else (0, 0)
    some = [field.strip(' "') for line in lines for field in line.split(separator, 200)[:200]]
    numbers = sum(is_number(field) and " " not in field for field in some)
    return agreeing > 0, numbers, separator != " ", agreeing * width
