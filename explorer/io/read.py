"""From files, or from AnnData, to a checked data set."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from explorer.core.errors import Refusal
from explorer.core.preprocess.gene_sets import spike_ins
from explorer.core.preprocess.qc import MIN_CELLS
from explorer.io import annotations
from explorer.io.archive import Unpacker
from explorer.io.choices import Choices
from explorer.io.combine import SAMPLE, combine
from explorer.io.dataset import Dataset
from explorer.io.failures import blamed_on
from explorer.io.genes import distinct
from explorer.io.limits import check_analysis
from explorer.io.locate import Input, locate
from explorer.io.sample import Sample, read_sample
from explorer.io.source import Source

_FEWEST_GENES = 3  # in a typical cell


def read_files(paths: Sequence[Path], choices: Choices) -> Dataset:
    with ExitStack() as cleanup:
        found = locate(paths, Unpacker(cleanup))
        data = _assemble({item.name: read_input(item, choices) for item in found.inputs}, choices, found.notes)
        return annotations.join(data, found.annotations, found_beside=True) if found.annotations else data


def read_anndata(objects: dict[str, Any], choices: Choices) -> Dataset:
    from explorer.io.formats.annotated import from_anndata

    return _assemble({name: read_sample(from_anndata(data), choices) for name, data in objects.items()}, choices, [])


def read_input(item: Input, choices: Choices) -> Sample:
    # anndata warns of old layouts and of repeated names, and both are dealt with.
    with blamed_on(item.path), warnings.catch_warnings(action="ignore"), _opened(item, choices) as source:
        return read_sample(source, choices)


@contextmanager
def _opened(item: Input, choices: Choices) -> Iterator[Source]:
    """Each reader's library is imported only when it is needed."""
    match item.format:
        case "hdf5":
            from explorer.io.formats.hdf5 import open_hdf5

            with open_hdf5(item.path) as source:
                yield source
        case "zarr":
            from explorer.io.formats.annotated import from_zarr

            yield from_zarr(item.path)
        case "mtx":
            from explorer.io.formats.matrix_market import open_matrix_market

            yield open_matrix_market(item.path, item.beside, choices)
        case "rds":
            from explorer.io.formats.rds import open_rds

            yield open_rds(item.path, choices)
        case _:
            from explorer.io.formats.table import open_table, open_workbook

            yield (open_workbook if item.format == "sheet" else open_table)(item.path, choices)


def _assemble(samples: dict[str, Sample], choices: Choices, notes: list[str]) -> Dataset:
    several = len(samples) > 1
    name = f"{len(samples)} samples" if several else next(iter(samples))
    whole = combine(samples, choices.shared_genes) if several else samples[name]
    matrix, notes = whole.matrix, [*whole.notes, *notes]
    _check_usable(name, whole)
    check_analysis(matrix.cells, len(matrix.data))

    given = whole.genes["name"].to_numpy(object)
    genes, mito, spikes = distinct(given), whole.genes["mitochondrial"].to_numpy(bool), spike_ins(given)
    if len(renamed := genes[genes != given]):
        notes.append(f"{len(renamed):,} repeated gene names got a suffix, such as {renamed[0]}.")
    notes.append(f"Mitochondrial genes: {mito.sum()}." if mito.any() else "No mitochondrial genes were found.")
    if spikes.any():
        notes.append(f"{spikes.sum()} genes are ERCC spike-ins, and do not shape the clusters.")
    comparable = ~spikes & np.asarray(whole.genes.get("everywhere", True))
    cells = whole.cells.index.astype(str).to_numpy(object)
    if repeats := len(cells) - len(set(cells.tolist())):
        notes.append(f"{repeats:,} cell names occur again; these are kept as distinct cells under the same names.")
    categories, numbers = annotations.columns_of(whole.cells)
    sample = SAMPLE if several and SAMPLE in categories else annotations.sample_column(categories)
    if sample and not several:
        notes.append(f"The annotation {sample} divides the cells into {len(categories[sample])} samples.")
    if whole.finished:
        notes.append("It carries a finished analysis, so its cells are not filtered again unless you ask (--qc).")
    if whole.embeddings:
        notes.append(f"These can be reused: {', '.join(whole.embeddings)}.")
    values = matrix.digest()
    content = f"{values} {whole.values}".encode() + mito.tobytes() + comparable.tobytes()
    fingerprint = xxhash.xxh3_64_hexdigest("\n".join([values, *cells]).encode())
    return Dataset(
        name, matrix, whole.values, cells, genes, mito, comparable, categories, numbers,
        sample,
        whole.embeddings, whole.finished, whole.alternatives, tuple(notes), xxhash.xxh3_128_hexdigest(content),
        fingerprint,
    )  # fmt: skip


def _check_usable(name: str, whole: Sample) -> None:
    matrix, detected = whole.matrix, np.diff(whole.matrix.indptr)
    read = f"{name} has {matrix.cells:,} cell{'s' * (matrix.cells != 1)} and {matrix.genes:,} genes"
    if matrix.cells < MIN_CELLS:
        raise Refusal(f"{read}: too few cells to cluster. At least {MIN_CELLS} are needed.")
    if not detected.any():
        raise Refusal(f"{read}, but all values are zero. Check how it was saved, or choose another matrix.")
    if (typical := np.median(detected[detected > 0])) < _FEWEST_GENES or np.count_nonzero(detected) < MIN_CELLS:
        raise Refusal(
            f"{read}, but is too sparse to cluster: {np.count_nonzero(detected):,} cells have any counts, "
            f"typically of {typical:.0f} gene{'s' * int(typical >= 1.5)}. Open the whole matrix."
        )
