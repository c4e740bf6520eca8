"""From a file or an AnnData to a checked data set."""

from collections import Counter
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import xxhash
from natsort import natsorted

from explorer.core.errors import Refusal
from explorer.core.grouping import Grouping
from explorer.core.preprocess.qc import MIN_CELLS, mitochondrial
from explorer.io.dataset import Dataset
from explorer.io.h5ad import from_anndata, open_h5ad
from explorer.io.source import Source
from explorer.io.values import KINDS, judge

MAX_GROUPS = 1000
_SYMBOL_COLUMNS = (
    "feature_name",
    "gene_symbols",
    "gene_symbol",
    "symbol",
    "gene_name",
    "gene_names",
    "gene_short_name",
)
# RNA velocity's layers hold parts of the counts, or quantities derived from them.
_PARTIAL = {"spliced", "unspliced", "ambiguous", "ms", "mu", "velocity", "velocity_u", "variance_velocity"}


def read_file(path: Path) -> Dataset:
    if path.is_dir() or path.suffix.lower() != ".h5ad":
        raise Refusal(f"{path.name} is not an .h5ad file. Save the data as AnnData and open that.")
    try:
        with open_h5ad(path) as source:
            return _assemble(source)
    except Refusal:
        raise
    except (OSError, KeyError, ValueError) as error:
        raise Refusal(f"{path.name} is damaged, incomplete or not an HDF5 file ({error}).") from error


def read_anndata(data: anndata.AnnData) -> Dataset:
    return _assemble(from_anndata(data, "AnnData"))


def _assemble(source: Source) -> Dataset:
    if len(source.cells) < MIN_CELLS:
        raise Refusal(f"Too few cells to cluster: {len(source.cells)}, and at least {MIN_CELLS} are needed.")
    kinds = {
        name: judge(layer.sample())
        for name, layer in source.layers.items()
        if name.removeprefix("layers/").lower() not in _PARTIAL
    }
    if not kinds:
        raise Refusal(f"{source.name} holds no expression matrix: it has no X, no layer and no raw.")
    chosen = min(kinds, key=lambda name: list(KINDS).index(kinds[name]))
    values, layer = kinds[chosen], source.layers[chosen]
    if values == "scaled":
        raise Refusal(
            f"{source.name} holds only scaled values, some negative. Counts or log-normalised values are needed."
        )
    matrix = layer.load()
    genes, gene_notes = _gene_names(layer.genes)
    mito = mitochondrial(genes)
    notes = [
        f"Read {matrix.cells:,} cells and {matrix.genes:,} genes from {chosen}, which holds {KINDS[values]}.",
        *gene_notes,
    ]
    if not mito.any():
        notes.append("No mitochondrial genes were found.")
    digest = xxhash.xxh3_128_hexdigest(f"{matrix.digest()} {values}".encode() + mito.tobytes())
    cells = source.cells.index.astype(str).to_numpy(object)
    return Dataset(source.name, matrix, values, cells, genes, mito, *_annotations(source.cells), tuple(notes), digest)


def _gene_names(table: pd.DataFrame) -> tuple[np.ndarray, list[str]]:
    names, notes = table.index.astype(str).to_numpy(object), []
    columns = {str(column).lower(): column for column in table}
    if column := next((columns[name] for name in _SYMBOL_COLUMNS if name in columns), None):
        symbols = table[column].astype(object).fillna("").astype(str).to_numpy(object)
        names = np.where(symbols == "", names, symbols)
        notes.append(f"Genes are named by the column {column}.")
    seen, taken, renamed = Counter[str](), set(names), names.copy()
    for i, name in enumerate(names):
        while seen[name] and renamed[i] in taken:
            renamed[i] = f"{name}-{seen[name]}"
            seen[name] += 1
        seen[name] = max(seen[name], 1)
        taken.add(renamed[i])
    if repeats := int((renamed != names).sum()):
        notes.append(f"{repeats:,} repeated gene names got a suffix, such as {renamed[renamed != names][0]}.")
    return renamed, notes


def _annotations(table: pd.DataFrame) -> tuple[dict[str, Grouping], dict[str, np.ndarray]]:
    """Whole numbers with few values, such as cluster or sample numbers, count as categories."""
    categories, numbers = {}, {}
    for name, column in table.items():
        distinct = column.nunique()
        if pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column):
            values = column.to_numpy(np.float64, na_value=np.nan)
            if distinct > 60 or np.any(np.nan_to_num(values) % 1):
                numbers[str(name)] = values
                continue
            column = column.astype("Int64")
        if distinct <= MAX_GROUPS:
            labels = column.astype(object).where(column.notna(), "(missing)").astype(str)
            names = natsorted(labels.unique())
            categories[str(name)] = Grouping(pd.Categorical(labels, names).codes.astype(np.int32), tuple(names))
    return categories, numbers
