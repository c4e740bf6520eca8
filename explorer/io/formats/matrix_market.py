"""Matrix Market files with their two lists of names, as Cell Ranger, STARsolo, kallisto and others write them."""

import re
from contextlib import AbstractContextManager
from difflib import SequenceMatcher
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import io, sparse

from explorer.core.errors import Refusal
from explorer.io.choices import Choices
from explorer.io.limits import check_memory, check_shape
from explorer.io.orientation import cells_in, said
from explorer.io.source import Contents, Layer, Source, is_velocity
from explorer.io.streams import COMPRESSED, blocks, unpacked

_ROLES = {"cells": "barcodes?|cells?", "genes": "genes?|features?", "rows": "rows?(names)?", "columns": "cols?(names)?"}
_FILLERS = "|".join([*_ROLES.values(), "matrix|mtx|tsv|txt|csv|counts?"])
_HEADER = re.compile(
    r"|x|(\w+[_. ])?(barcodes?|cells?|genes?|features?|id|names?|symbols?|index)([_. ][a-z]+)?|bc_wells"
)
_BYTES_AN_ENTRY = 28  # as SciPy reads it, and once more in rows


def open_matrix_market(path: Path, beside: tuple[Path, ...], choices: Choices) -> Source:
    names = {file: re.sub(r"\.mtx$", "", COMPRESSED.sub("", file.name), flags=re.I) for file in (path, *beside)}
    return Source(
        {n: Layer(partial(_contents, file, choices), file != path or is_velocity(n)) for file, n in names.items()}
    )


def is_name_list(path: Path) -> bool:
    return _role(path) is not None


def name_lists(matrix: Path) -> tuple[Path, Path]:
    """The files of its cells and genes or, if they are called so, of its rows and columns."""
    files = sorted(file for file in matrix.parent.iterdir() if file.is_file() and not file.name.startswith("."))
    found = {role: [file for file in files if _role(file) == role] for role in _ROLES}

    def likeness(file: Path) -> tuple[bool, float, bool]:
        own, theirs = _without_roles(matrix), _without_roles(file)
        return own == theirs, SequenceMatcher(None, own, theirs).ratio(), "barcode" in file.name.lower()

    for first, second in (("cells", "genes"), ("rows", "columns")):
        if found[first] and found[second]:
            return max(found[first], key=likeness), max(found[second], key=likeness)
    lacking = [name for role, name in (("cells", "barcodes.tsv"), ("genes", "features.tsv")) if not found[role]]
    raise Refusal(f"It names no cells or genes itself, and there is no {' and no '.join(lacking)} beside it.")


def _words(path: Path) -> list[str]:
    return re.findall(r"[a-z]+|\d+", COMPRESSED.sub("", path.name).lower())


def _role(path: Path) -> str | None:
    """By the last telling word, as in cells_x_genes.barcodes.txt."""
    words = _words(path)
    if words and re.fullmatch("tsv|txt|csv|rows|cols", words[-1]):
        return next(
            (r for w in words[::-1] for r, said_as in _ROLES.items() if re.fullmatch(f".*({said_as})", w)), None
        )
    return None


def _without_roles(path: Path) -> str:
    return " ".join(word for word in _words(path) if not re.fullmatch(_FILLERS, word))


def _contents(path: Path, choices: Choices) -> Contents:
    with _Feed(path) as feed:
        rows, columns, entries = io.mminfo(feed)[:3]
    lists = name_lists(path)
    first, second = (_read_list(file, (rows, columns)) for file in lists)
    shape = len(first), len(second)
    if _role(lists[0]) == "rows":
        fits = [choices.cells_in or cells_in(first.index, second.index)] * (shape == (rows, columns))
        first, second = (second, first) if fits == ["columns"] else (first, second)
    else:
        fits = [way for way, size in (("columns", shape[::-1]), ("rows", shape)) if size == (rows, columns)]
        if len(fits) == 2:
            fits = [choices.cells_in or ("rows" if "cells_x_genes" in path.name else "columns")]
    if not fits:
        raise Refusal(
            f"Its header declares {rows:,} rows and {columns:,} columns, which does not match the {shape[0]:,} "
            "names in "
            f"{lists[0].name} and the {shape[1]:,} in {lists[1].name}. The three files must be of the same sample."
        )
    if choices.cells_in not in (None, fits[0]):
        raise Refusal(f"Its lists of names fit only with the cells in {fits[0]}.")
    check_shape(len(first), len(second), entries)
    check_memory(entries * _BYTES_AN_ENTRY)
    with _Feed(path) as feed:
        values = io.mmread(feed, spmatrix=True)
    values = _in_rows(values if fits[0] == "rows" else values.T)
    return Contents(values, first, _with_symbols(second, lists[1]), (said(fits[0]),))


class _Feed(AbstractContextManager["_Feed"]):
    """A file for SciPy's parser. An error that passed through its C++ could end the process, so it is raised after."""

    def __init__(self, path: Path) -> None:
        self._blocks, self._error = blocks(path), list[BaseException]()

    def read(self, _size: int = -1) -> bytes:
        try:
            return next(self._blocks, b"")
        except BaseException as error:
            self._error.append(error)
            return b""

    def __exit__(self, *_: object) -> None:
        self._blocks.close()
        if self._error:
            raise self._error[0]


def _in_rows(values: sparse.coo_matrix | np.ndarray) -> sparse.csr_matrix | np.ndarray:
    if isinstance(values, np.ndarray):
        return values
    values.data = values.data.astype(np.float32)
    if np.any(values.row[1:] < values.row[:-1]):
        return values.tocsr()
    starts = np.searchsorted(values.row, np.arange(values.shape[0] + 1, dtype=values.row.dtype))
    return sparse.csr_matrix((values.data, values.col, starts), values.shape)


def _read_list(path: Path, lengths: tuple[int, ...] = ()) -> pd.DataFrame:
    """The first column names the rows. Cell Ranger's lists have no header; those of R and pandas may."""
    with unpacked(path) as file:
        separator = "," if ".csv" in path.name.lower() else "\t"
        table = pd.read_csv(file, sep=separator, header=None, dtype=object, na_filter=False)
    if len(table) - 1 in lengths and _HEADER.fullmatch(table.iloc[0, 0].lower()):
        table = table.iloc[1:].set_axis(table.iloc[0].tolist(), axis=1)
        if table.shape[1] > 1 and table.columns[0] == "" and table.iloc[:, 0].str.isdigit().all():
            table = table.iloc[:, 1:]  # mere row numbers
    elif _role(path) != "cells":
        table = table.rename(columns={1: "symbol", 2: "feature_type"})
    names = table.iloc[:, 0]
    return table.iloc[:, 1:].set_axis(pd.Index(names.to_numpy()), axis=0).rename(columns=str)


def _with_symbols(genes: pd.DataFrame, path: Path) -> pd.DataFrame:
    """kallisto writes them to a file of their own."""
    symbols = path.with_name(path.name.replace(".genes.txt", ".genes.names.txt"))
    return genes.assign(symbol=_read_list(symbols).index) if symbols != path and symbols.exists() else genes
