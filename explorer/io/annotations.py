"""What is known of the cells: the columns that came with them, and tables that are joined by name."""

import csv
import re
from collections.abc import Callable
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from natsort import natsorted

from explorer.core.errors import Refusal
from explorer.core.grouping import Grouping
from explorer.io.dataset import Dataset
from explorer.io.failures import blamed_on
from explorer.io.formats.text_layout import MISSING, Head, decimal_mark, is_number
from explorer.io.formats.workbook import sheet_lines, sheet_names
from explorer.io.locate import format_of
from explorer.io.streams import blocks, whole_lines

MAX_GROUPS, _MOST_NUMBERED_GROUPS = 1000, 60
UNKNOWN = "(missing)"
_SAMPLES = "sample(id|name)?", "origident", "library(id)?", "channel", "batch(id)?", "(donor|patient)(id)?"
_FEWEST_IN_A_SAMPLE = 10  # on average; a plate's "sample" column names each cell


def columns_of(table: pd.DataFrame) -> tuple[dict[str, Grouping], dict[str, np.ndarray]]:
    """Categories and numbers. Whole numbers with few values, such as cluster numbers or ages, are both."""
    categories, numbers = {}, {}
    for name, column in table.items():
        if column.dtype == object:
            column = _typed(column)
        distinct = column.nunique()
        say: Callable[[Any], str] = str
        if pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column):
            values = column.to_numpy(np.float64, na_value=np.nan)
            numbers[str(name)] = values = np.where(np.isfinite(values), values, np.nan)
            if distinct > _MOST_NUMBERED_GROUPS or np.any(np.nan_to_num(values) % 1):
                continue
            say = "{:.0f}".format
        if 0 < distinct <= MAX_GROUPS:
            codes, found = pd.factorize(column, use_na_sentinel=False)
            labels = [UNKNOWN if pd.isna(label) else say(label) for label in found]
            names = natsorted(set(labels))
            categories[str(name)] = Grouping(pd.Index(names).get_indexer(labels).astype(np.int32)[codes], tuple(names))
    return categories, numbers


def sample_column(categories: dict[str, Grouping]) -> str | None:
    fitting = [name for name, g in categories.items() if 1 < len(g) <= len(g.codes) / _FEWEST_IN_A_SAMPLE]
    return next((n for form in _SAMPLES for n in fitting if re.fullmatch(form, re.sub("[^a-z]", "", n.lower()))), None)


def _typed(column: pd.Series) -> pd.Series:
    """Text that is all numbers, as numbers."""
    texts = {value: str(value) for value in column.dropna().unique()}
    given = [text for text in texts.values() if text.lower() not in MISSING and not re.fullmatch("#.*[!?]", text)]
    if not all(is_number(text) and not re.match(r"0\d", text) for text in given):
        return column.where(~column.isin(["", "NA"]))
    mark = decimal_mark(given, "")
    plain = {text: re.sub(rf"[^-+\deE{mark}]", "", text).replace(mark, ".") for text in given}
    numbers = pd.to_numeric(column.map(texts).map(plain), errors="coerce")
    return numbers if numbers.nunique() == len(given) else column  # 1.1 and 1.10 may be two clusters


def join(data: Dataset, paths: list[Path], found_beside: bool = False) -> Dataset:
    """Tables with the same columns, such as one for each sample, fill in one another's gaps.

    A table that was only `found_beside` the data, and does not fit them, is passed over with a note.
    """
    joined, notes = pd.DataFrame(index=range(len(data.cells))), []
    for path in paths:
        try:
            with blamed_on(path):
                matched, note = _match(data, read_table(path, set(data.cells)), path)
        except Refusal as refusal:
            if not found_beside:
                raise
            notes.append(f"Not joined: {refusal}")
            continue
        joined = joined.combine_first(matched)[list(dict.fromkeys([*joined, *matched]))]
        notes.append(note)
    taken = {name: f"{name} (joined)" for name in joined if name in data.categories or name in data.numbers}
    categories, numbers = columns_of(joined.rename(columns=taken).astype(object))
    categories, numbers = data.categories | categories, data.numbers | numbers
    sample = data.sample or sample_column(categories)
    return replace(data, categories=categories, numbers=numbers, sample=sample, notes=(*data.notes, *notes))


def read_table(path: Path, cells: set[str]) -> pd.DataFrame:
    """As text. A first row that holds one of `cells` is no header."""
    is_sheet = format_of(path) == "sheet"
    head = Head.of(sheet_lines(path, sheet_names(path)[0]) if is_sheet else whole_lines(blocks(path)))
    lines = chain(head.lines[head.start :], (line for piece in head.rest for line in piece.splitlines(keepends=True)))
    parsed = csv.reader((line.decode("utf-8-sig") for line in lines), delimiter=head.separator, skipinitialspace=True)
    first, *rows = [[" ".join(field.split()) for field in row] for row in parsed if "".join(row).strip()]
    if wide := next((row for row in rows if any(row[head.width :])), None):
        raise Refusal(f"The row {wide[0]} has {len(wide)} fields, but the others have {head.width}.")
    header = head.header(first)
    if not cells.isdisjoint(header):  # it has none
        header, rows = [""] * head.width, [header, *rows]
    names = [name or f"column {n}" for n, name in enumerate(header, 1)]
    table = pd.DataFrame([(row + [""] * head.width)[: head.width] for row in rows], columns=names, dtype=object)
    return table.loc[:, ~table.columns.duplicated() & (table != "").any().to_numpy()].drop_duplicates()


def _match(data: Dataset, table: pd.DataFrame, path: Path) -> tuple[pd.DataFrame, str]:
    """The table with a row for each cell. Of all ways to match its rows, the one that matches most is taken."""
    cells = pd.Series(data.cells, dtype=object)
    groups = data.categories[data.sample] if data.sample else None
    samples = pd.Series(np.array(groups.names, object)[groups.codes]) if groups else pd.Series("", cells.index, object)
    own = _sample_named(path, groups.names if groups else ())
    of_samples = [name for name in table if table[name].isin(samples.unique()).mean() > 0.5] if groups else []
    ways, ambiguous = [], False
    for spelling in (lambda names: names, _loosely):
        keys = {"cell": spelling(cells)}
        if groups:
            keys |= {"first": spelling(samples + "_" + cells), "last": spelling(cells + "_" + samples)}
        for column in (name for name in table if table[name].nunique() > len(table) / (2 * len(groups or "1"))):
            theirs = spelling(table[column])
            pairs = [(ours, theirs) for ours in keys.values()]
            pairs += [(samples + "\t" + keys["cell"], table[name] + "\t" + theirs) for name in of_samples]
            if own is not None:
                pairs.insert(0, (keys["cell"].where(samples == own, "\t" + cells.index.astype(str)), theirs))
            for ours, given in pairs:
                if (found := ours.isin(given)).any():
                    unclear = ours[found].duplicated().any() or given[given.isin(ours)].duplicated().any()
                    ambiguous |= unclear
                    ways += [] if unclear else [(found.sum(), column, ours, given)]
        if ways and max(way[0] for way in ways) >= 0.9 * min(len(table), len(cells)):
            break
    if not ways and not ambiguous:
        ways = [(samples.isin(table[n]).sum(), n, samples, table[n]) for n in of_samples if table[n].is_unique]
    if not ways:
        raise Refusal(
            "Its cell names occur more than once, in it or in the data, so its rows cannot be placed. "
            "Add a column with each cell's sample."
            if ambiguous
            else f"None of its columns holds the cells' names, such as {cells[0]}, or the samples' names."
        )
    count, column, ours, given = max(ways, key=lambda way: way[0])
    rest = table.drop(columns=column).set_axis(given)
    unused = int((~given.isin(ours)).sum())
    note = f"{path.name} was joined by {column}: {count:,} of {len(cells):,} cells matched"
    note += f", and {unused:,} of its rows matched none." if unused else "."
    return rest[~rest.index.duplicated()].reindex(ours).reset_index(drop=True), note


def _loosely(names: pd.Series) -> pd.Series:
    """R turns hyphens into points, and tools add or drop Cell Ranger's -1."""
    return (
        names.str.replace(r"(?<=[ACGT]{6})[-.]1(?![0-9A-Za-z])", "", regex=True)
        .str.replace(r"[\W_]+", "-", regex=True)
        .str.lower()
    )


def _sample_named(path: Path, samples: tuple[str, ...]) -> str | None:
    """The sample that a table's own name, or its folder's, says that it is about."""
    place = f"{path.parent.name}/{path.name}"
    named = [name for name in samples if re.search(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", place)]
    return max(named, key=len, default=None)
