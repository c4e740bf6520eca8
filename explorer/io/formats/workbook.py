"""A workbook's sheets as lines of text, so that they are read like any other table."""

import csv
import datetime
import io
import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from python_calamine import CalamineWorkbook

from explorer.core.progress import report
from explorer.io.limits import check_memory

_ROWS_AT_ONCE = 200


def sheet_names(path: Path) -> list[str]:
    """The largest first."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as zipped:
            check_memory(2 * sum(member.file_size for member in zipped.infolist()))
    with CalamineWorkbook.from_path(path) as book:
        if len(book.sheet_names) == 1:
            return book.sheet_names
        sheets = ((name, book.get_sheet_by_name(name)) for name in book.sheet_names)
        sizes = {name: sheet.height * sheet.width for name, sheet in sheets}
    return sorted(sizes, key=lambda name: -sizes[name])


def sheet_lines(path: Path, name: str) -> Iterator[bytes]:
    with CalamineWorkbook.from_path(path) as book:
        sheet = book.get_sheet_by_name(name)
    rows, done = sheet.iter_rows() if sheet.height else iter(()), 0
    while some := list(islice(rows, _ROWS_AT_ONCE)):
        text = io.StringIO()
        csv.writer(text, delimiter="\t").writerows([0 if field == 0 else _text(field) for field in row] for row in some)
        report(min(1, (done := done + len(some)) / sheet.height))
        yield text.getvalue().encode()


def _text(field: Any) -> Any:
    if isinstance(field, float):  # an exponent cannot be taken for thousands
        return int(field) if field.is_integer() else f"{field!r}{'' if 'e' in repr(field) else 'e0'}"
    if isinstance(field, datetime.date):
        return f"{field:%Y-%m-%d}"
    return " ".join(field.split()) if isinstance(field, str) else field
