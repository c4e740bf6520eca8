"""Expression tables, as text or in a workbook. They are read in pieces, and never held as a dense matrix."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from explorer.core.errors import Refusal
from explorer.core.parallel import each
from explorer.io.choices import Choices
from explorer.io.formats.text_fields import Columns
from explorer.io.formats.text_layout import MISSING, Head, decimal_mark, filled, is_number
from explorer.io.formats.workbook import sheet_lines, sheet_names
from explorer.io.limits import check_memory, check_shape
from explorer.io.orientation import cells_in, said
from explorer.io.source import Contents, Layer, Source
from explorer.io.streams import blocks, whole_lines

# Headings of numbers that describe a gene or a cell, and are not its expression.
_DESCRIPTIVE = re.compile(
    r"((gene|cell|entrez|feature|sample)[\W_]*)*(id|index|length|entrez|(name|symbol|gene|cell|barcode)s?)|"
    r"sample|chr(om(osome)?)?|start|end|strand|(assigned_|seurat_)?clusters?|leiden|louvain|labels?|batch|plate|group|"
    r"n_?(counts?|genes?|umis?|feature)(_rna)?|(percent|pct)[._ ][a-z].*|(umap|t-?sne)[\W_]?[12]|unnamed: \d+|",
    re.IGNORECASE,
)
_SUMS = re.compile(r"(grand )?(total|sum)s?([._ ][a-z]+)?", re.IGNORECASE)
_BYTES_AN_ENTRY = 24


def open_table(path: Path, choices: Choices) -> Source:
    return Source({"table": Layer(lambda: _contents(whole_lines(blocks(path)), choices))})


def open_workbook(path: Path, choices: Choices) -> Source:
    def read(sheet: str) -> Contents:
        return _contents(sheet_lines(path, sheet), choices)

    return Source({name: Layer(partial(read, name), bool(place)) for place, name in enumerate(sheet_names(path))})


def _contents(pieces: Iterator[bytes], choices: Choices) -> Contents:
    head = Head.of(pieces)
    first = _first_data_row(head)
    headings = [head.header(row) for row in head.rows[head.start : first] if filled(row) > head.width // 2]
    columns = _columns(head, first, headings)
    body = chain([b"".join(head.lines[first:]).removeprefix(b"\xef\xbb\xbf")], head.rest)
    parts, rows, entries = [], 0, 0
    for part in each(columns.parse, body):
        parts.append(part)
        rows, entries = rows + part.values.shape[0], entries + part.values.nnz
        check_shape(*sorted([rows, head.width], reverse=True))
        check_memory(entries * _BYTES_AN_ENTRY)
    values = sparse.vstack([part.values for part in parts], "csr")
    names = np.array(columns.names, object)
    down, corner = _names_down(np.vstack([part.texts for part in parts]), names[~columns.numeric])
    others = {row[0] or f"row {n}": row for n, row in enumerate(headings, 1) if row is not columns.names}
    across = pd.DataFrame(others, index=names, dtype=object)[columns.numeric]

    notes = []
    if skipped := sum(map(any, head.rows[:first])) - len(headings) + sum(part.remarks for part in parts):
        notes.append(f"{skipped:,} lines of titles or remarks were passed over.")
    if (sums := np.array([bool(_SUMS.fullmatch(name)) for name in down.index])).any():
        notes.append(f"The row {down.index[sums][0]} is a sum, and was left out.")
        values, down = values[~sums], down[~sums]
    if described := [name for name in down if name]:
        notes.append(f"These columns were read as descriptions, not as expression: {', '.join(described[:12])}.")
    way = choices.cells_in or cells_in(down.index, across.index, corner, values)
    return Contents(*((values, down, across) if way == "rows" else (values.T, across, down)), (said(way), *notes))


def _first_data_row(head: Head) -> int:
    for number, row in enumerate(head.rows[head.start :], head.start):
        given = [field for field in row[1:2000] if field.lower() not in MISSING]
        numbered = number == head.start and len(set(row[1:])) == len(row) - 1 > 4 and all(map(str.isdecimal, given))
        if len(given) > 1 and sum(map(is_number, given)) > len(given) / 2 and not numbered:
            return number
    raise Refusal(
        "It holds no matrix of numbers. If it describes the cells, add it as an annotation table (--annotations)."
    )


def _columns(head: Head, first: int, headings: list[list[str]]) -> Columns:
    """Of several rows of headings, the one with most distinct words names the columns."""
    names = max(headings, key=lambda row: len(set(row)), default=[str(n) for n in range(1, head.width + 1)])
    rows = [row for row in head.rows[first:] if len(row) == head.width and filled(row) > 1]
    words = {field for field in set(chain(*rows)) if not is_number(field) and field.lower() not in MISSING}
    numeric = np.array([not (_DESCRIPTIVE.fullmatch(name) or _SUMS.fullmatch(name)) for name in names])
    for number, column in enumerate(zip(*rows, strict=True)):
        if not words.isdisjoint(column):  # a stray word among numbers is an error, to be named later
            numeric[number] &= sum(field in words for field in column) <= sum(map(is_number, column))
        elif not names[number] and number and any(column) and numeric[:number].any():
            raise Refusal(f"Its column {number + 1:,} has numbers but no heading. Name it, or delete it.")
    if not numeric.any() or not rows:
        raise Refusal("It holds no matrix of numbers under its headings.")
    numbers = [field for row in rows for field in np.array(row, object)[numeric] if field != "0" and is_number(field)]
    return Columns(head.separator, decimal_mark(numbers, head.separator), names, numeric)


def _names_down(texts: np.ndarray, headings: np.ndarray) -> tuple[pd.DataFrame, str]:
    """The text columns, named by the first that holds names and not mere row numbers; and that one's heading."""
    table = pd.DataFrame(texts, columns=[name or f"column {n}" for n, name in enumerate(headings, 1)], dtype=object)
    table = table.loc[:, ~table.columns.duplicated() & (table != "").any()]
    distinct = [name for name in table if table[name].nunique() > len(table) / 2 and not _SUMS.fullmatch(name)]
    key = next(
        (name for name in distinct if not table[name].str.fullmatch(r"[-\d.,]*").all()), next(iter(distinct), None)
    )
    if key is None:
        return table.set_axis([str(number + 1) for number in range(len(table))]), ""
    return table.set_index(key).rename_axis(None), key
