"""From what one file holds to one sample: which matrix, which features, which barcodes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from explorer.core.errors import Refusal
from explorer.core.matrix import Matrix
from explorer.core.preprocess import qc
from explorer.core.preprocess.droplets import least_counts, may_be_unfiltered
from explorer.io import genes
from explorer.io.choices import ALL_FEATURES, Choices
from explorer.io.source import MOST_DIMENSIONS, Source
from explorer.io.values import KINDS, MIXED, judge


@dataclass(frozen=True, eq=False)
class Sample:
    matrix: Matrix
    values: str
    cells: pd.DataFrame
    genes: pd.DataFrame  # as `genes.describe` gives it
    embeddings: dict[str, np.ndarray]
    finished: bool
    alternatives: dict[str, tuple[str, ...]]
    notes: tuple[str, ...]


def read_sample(source: Source, choices: Choices) -> Sample:
    name, kinds = _choose_matrix(source, choices.matrix)
    layer, values = source.layers[name], choices.values or kinds[name]
    _check_kind(values, np.isnan(layer.sample.data).any())
    contents = layer.contents
    features, name_notes = genes.describe(contents.genes, choices.gene_names)
    wanted, type_notes = genes.of_type(features, choices.features)
    matrix = layer.load(choices.fill_missing)
    if not wanted.all():
        matrix = Matrix.stack([(matrix, np.where(wanted, wanted.cumsum() - 1, -1))], wanted.sum())
    rows, droplet_notes = _real_cells(matrix, values, choices.min_counts)
    if len(rows) < matrix.cells:
        matrix = matrix.take(rows)

    place = f" from {name}" * (len(source.layers) > 1)
    judged = "You chose to take its numbers for" if choices.values else "Its numbers are"
    notes = [f"Read {matrix.cells:,} cells and {matrix.genes:,} genes{place}.", f"{judged} {KINDS[values]}."]
    if others := [f"{n} ({KINDS[kinds[n]]})" if kinds.get(n) in KINDS else n for n in source.layers if n != name]:
        notes.append(f"Not read: {', '.join(others[:12])}.")
    notes += [*contents.notes, *name_notes, *type_notes, *droplet_notes]
    notes += ["Missing values were read as zero."] * choices.fill_missing
    embeddings = {key: space[rows] for key, space in _embeddings(source, len(contents.cells)).items()}
    alternatives = {
        "matrices": tuple(source.layers),
        "gene columns": genes.name_columns(contents.genes),
        "features": (*features["type"].unique(), ALL_FEATURES),
    }
    finished = bool(embeddings.keys() - {"spatial"}) or "scaled" in kinds.values()
    cells = contents.cells.iloc[rows]
    return Sample(matrix, values, cells, features[wanted], embeddings, finished, alternatives, tuple(notes))


def _choose_matrix(source: Source, wanted: str | None) -> tuple[str, dict[str, str]]:
    """The matrix nearest to counts, and the kinds of those that were looked at."""
    layers = source.layers
    if not layers:
        raise Refusal("It holds no expression matrix: no X, no layer and no raw.")
    if wanted is not None and wanted not in layers:
        raise Refusal(f"It has no matrix {wanted!r}. It has: {', '.join(layers)}.")
    first = [wanted] if wanted else [name for name in layers if not layers[name].secondary] or list(layers)[:1]
    kinds = {name: judge(layers[name].sample) for name in first}

    def rank(name: str) -> tuple[object, ...]:
        sample, order = layers[name].sample, [*KINDS, MIXED]
        mask = sample.data.max(initial=0) <= 1 and kinds[name] == "counts"  # only zeros and ones
        return mask, order.index(kinds[name]), name != first[0], -sample.shape[1], "count" not in name.lower()

    return min(first, key=rank), kinds


def _check_kind(values: str, has_missing: bool) -> None:
    if values == "scaled":
        raise Refusal(
            f"Its values are scaled: some are negative{', and some are missing (NaN)' * int(has_missing)}. "
            "Markers cannot be scored on those. Open a file or a matrix with counts or log-normalised values."
        )
    if values == MIXED:
        raise Refusal(
            "Some of its cells hold counts and others log values, as after joining samples that were prepared "
            "differently. Join the counts of all, or open the samples as separate inputs."
        )


def _real_cells(matrix: Matrix, values: str, least: int | None) -> tuple[np.ndarray, list[str]]:
    if least is None and not (values == "counts" and may_be_unfiltered(np.diff(matrix.indptr))):
        return np.arange(matrix.cells), []
    totals = qc.measure(matrix, np.zeros(matrix.genes, bool)).total
    found = least_counts(totals) if least is None else least
    rows = np.flatnonzero(totals >= found)
    why = "It is unfiltered" if least is None else "As you chose"
    dropped = f"{matrix.cells - len(rows):,} of {matrix.cells:,} barcodes have fewer than {found:,} counts"
    return rows, [f"{why}: {dropped}, and were dropped as empty droplets."] * (len(rows) < matrix.cells)


def _embeddings(source: Source, cells: int) -> dict[str, np.ndarray]:
    """Those that place every cell."""
    usable = {}
    for name, stored in source.embeddings.items():
        space = np.asarray(stored)
        fits = space.ndim == 2 and len(space) == cells and 2 <= space.shape[1] <= MOST_DIMENSIONS
        if fits and space.dtype.kind in "fiu" and np.isfinite(space).all():
            usable[str(name)] = np.array(space, np.float32, order="C")
    return usable
