"""Seurat objects of versions 3 to 5, SingleCellExperiments and plain matrices, as R's saveRDS writes them."""

import re
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from explorer.core.errors import Refusal
from explorer.io.choices import Choices
from explorer.io.formats.r_objects import WAY_OUT, RValue, read_rds
from explorer.io.orientation import cells_in, said
from explorer.io.source import Contents, Layer, Source, is_velocity

_NOT_EXPRESSION = re.compile(
    r"adt|hto|cite|prot|antibod|atac|peak|chromvar|activity|integrated|prediction|sketch", re.I
)


def open_rds(path: Path, choices: Choices) -> Source:
    saved = read_rds(path)
    if {"assays", "meta.data"} <= saved.slots.keys():
        return _seurat(saved)
    if {"assays", "colData"} <= saved.slots.keys():
        return _experiment(saved)
    if (values := saved.matrix()) is None:
        raise Refusal(f"It holds an R {saved.kind}, not a Seurat object, a SingleCellExperiment or a matrix. {WAY_OUT}")
    rows, columns = (pd.DataFrame(index=_names(saved.dimnames(axis), values.shape[1 - axis])) for axis in (0, 1))
    way = choices.cells_in or cells_in(rows.index, columns.index, values=values.T)
    found = (values, columns, rows) if way == "columns" else (values.T, rows, columns)
    return Source({"matrix": Layer(lambda: Contents(*found, (said(way),)))})


def _seurat(saved: RValue) -> Source:
    cells = saved["meta.data"].table(saved["meta.data"]["row.names"].vector())
    if (identity := saved.find("active.ident")) and len(identity.vector()) == len(cells):
        cells["active.ident"] = identity.vector()
    assays = saved["assays"].items()
    names = sorted(assays, key=lambda name: (bool(_NOT_EXPRESSION.search(name)), name != "RNA", name == "SCT"))
    layers = {}
    for name in names:
        stored = _split_layers(assays[name]) if "layers" in assays[name].slots else _slot_layers(assays[name])
        for layer, read in stored.items():
            layers[f"{name}/{layer}"] = Layer(partial(read, cells), secondary=name != names[0])
    spaces = {name: reduction["cell.embeddings"] for name, reduction in saved["reductions"].items().items()}
    return Source(
        layers, {name: pd.DataFrame(s.matrix().T, s.dimnames(0)).reindex(cells.index) for name, s in spaces.items()}
    )


def _slot_layers(assay: RValue) -> dict[str, Any]:
    """Up to Seurat 4, each matrix names its own cells and genes."""

    def read(matrix: RValue, cells: pd.DataFrame) -> Contents:
        genes = assay["meta.features"].table(matrix.dimnames(0))
        return _joined([(_matrix(matrix), matrix.dimnames(1), np.arange(len(genes)))], cells, genes)

    slots = [name for name in ("counts", "data", "scale.data") if name in assay.slots]
    return {name: partial(read, assay[name]) for name in slots if assay[name].dimnames(0) is not None}


def _split_layers(assay: RValue) -> dict[str, Any]:
    """Seurat 5 says in two tables which cells and genes a layer has, and may split it by sample: counts.A, counts.B."""
    stored, (has_cell, has_gene) = assay["layers"].items(), (_membership(assay[s]) for s in ("cells", "features"))

    def read(parts: list[str], cells: pd.DataFrame) -> Contents:
        used = has_gene[parts].any(axis=1).to_numpy()
        pieces = [(_matrix(stored[p]), has_cell.index[has_cell[p]], np.flatnonzero(has_gene[p][used])) for p in parts]
        return _joined(pieces, cells, assay["meta.data"].table(has_gene.index)[used])

    kinds = {
        name: found[0] if (found := re.match(r"(counts|data|scale\.data)(?=\.|$)", name)) else name for name in stored
    }
    return {
        kind: partial(read, [kind] if kind in stored else [name for name in stored if kinds[name] == kind])
        for kind in sorted(dict.fromkeys(kinds.values()), key=lambda kind: kind != "counts")
    }


def _membership(table: RValue) -> pd.DataFrame:
    return pd.DataFrame(table.matrix().T.astype(bool), table.dimnames(0), table.dimnames(1))


def _joined(pieces: list[tuple[Any, Any, np.ndarray]], cells: pd.DataFrame, genes: pd.DataFrame) -> Contents:
    """Pieces of values, with their cells' names and their genes' places, in the object's order of cells."""
    names = pd.Index(np.concatenate([piece[1] for piece in pieces]))
    if len(pieces) == 1 and names.equals(cells.index):
        return Contents(pieces[0][0], cells, genes)
    if names.has_duplicates:
        raise Refusal("Several of its layers hold the same cells. In R, keep only the gene expression counts.")
    parts = [(sparse.csr_matrix(values), places) for values, _, places in pieces]
    wide = [sparse.csr_matrix((p.data, places[p.indices], p.indptr), (p.shape[0], len(genes))) for p, places in parts]
    rows = names.get_indexer(cells.index)  # -1, a cell that no layer has, finds the empty row
    values = sparse.vstack([*wide, sparse.csr_matrix((1, len(genes)))], "csr")[rows]
    return Contents(values, cells, genes, (f"{len(pieces)} layers were joined.",) * (len(pieces) > 1))


def _experiment(saved: RValue) -> Source:
    assays = saved.find("assays", "data")
    if not assays:
        raise Refusal("It is from an old Bioconductor. In R, pass it through updateObject and save it again.")
    about_cells, about_genes = saved["colData"], saved.find("rowRanges", "elementMetadata") or saved["elementMetadata"]
    places = ("NAMES",), ("rowRanges", "partitioning", "NAMES"), ("rowRanges", "ranges", "NAMES")
    gene_names = next((found.vector() for path in places if (found := saved.find(*path))), None)
    cell_names = (found := about_cells.find("rownames")) and found.vector()

    def read(assay: RValue) -> Contents:
        values = _matrix(assay)
        cells = about_cells.table(_names(cell_names, values.shape[0]))
        if cell_names is None and "Barcode" in cells:  # as DropletUtils reads them
            cells = cells.set_index("Barcode")
        return Contents(values, cells, about_genes.table(_names(gene_names, values.shape[1])))

    layers = {name: Layer(partial(read, assay), is_velocity(name)) for name, assay in assays.items().items()}
    spaces = (found := saved.find("int_colData", "reducedDims") or saved.find("reducedDims")) and found.items()
    return Source(layers, {name: m.T for name, space in (spaces or {}).items() if (m := space.matrix()) is not None})


def _matrix(stored: RValue) -> Any:
    if (values := stored.matrix()) is None:
        raise Refusal(f"Its matrix is a {stored.kind}, whose values are kept outside this file. {WAY_OUT}")
    return values


def _names(names: Any, count: int) -> Any:
    return np.arange(1, count + 1) if names is None else names
