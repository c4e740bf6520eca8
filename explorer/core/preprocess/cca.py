"""Seurat 2's alignment of samples by canonical correlation."""

from dataclasses import dataclass

import numpy as np

from explorer.core.declare import Step, setting
from explorer.core.errors import Refusal
from explorer.core.grouping import Grouping
from explorer.core.preprocess.harmony import CAUTION
from explorer.core.preprocess.pca import Components

_MOST_COMPONENTS, _MOST_SIZE, _FEWEST_CELLS = 20, 4000, 10  # the size is batches times components
_MATCHED = 0.025, 0.975  # quantiles


@dataclass(frozen=True)
class Correction(Step):
    name = "correction"
    label = "Correcting batches"
    citation = "Butler et al. 2018, Nature Biotechnology 36:411"

    correction: str = setting(
        str, "harmony", "Correct with", "CCA keeps what the batches share, and so needs the same cell types in all.",
        choices={"harmony": "Harmony", "cca": "CCA (Seurat 2)"},
    )  # fmt: skip


def align(pcs: Components, batches: Grouping, name: str) -> Components:
    """Weights for each batch's cells whose gene profiles agree most between batches, summed over all pairs."""
    from scipy.linalg import eigh

    if len(batches) < 2:
        raise Refusal(f"All cells have the same {name}, so there is nothing to correct.")
    if batches.sizes.min() < _FEWEST_CELLS or len(batches) * pcs.scores.shape[1] > _MOST_SIZE:
        most = _MOST_SIZE // pcs.scores.shape[1]
        raise Refusal(f"CCA takes up to {most} batches, of {_FEWEST_CELLS} cells or more each. Harmony takes any.")
    members = batches.members()
    # In an orthonormal basis of each batch's cells, the problem is only as large as the components.
    bases, parts = zip(*(np.linalg.qr(_centred(pcs.scores[own]) / np.sqrt(len(own))) for own in members), strict=True)
    batch_of, stacked = np.repeat(range(len(parts)), list(map(len, parts))), np.vstack(parts)
    between = stacked @ stacked.T * (batch_of != batch_of[:, None])
    count = min(_MOST_COMPONENTS, *map(len, parts))
    shared, weights = (
        own[..., ::-1] for own in eigh(between, subset_by_index=(len(between) - count, len(between) - 1))
    )
    aligned = np.empty((len(pcs.scores), count), np.float32)
    for batch, (cells, basis) in enumerate(zip(members, bases, strict=True)):
        own = basis @ weights[batch_of == batch]
        low, high = np.quantile(own, _MATCHED, axis=0)
        aligned[cells] = (own - (low + high) / 2) / np.maximum(high - low, 1e-12)
    aligned *= np.sqrt(np.maximum(shared, 0)) / np.maximum(aligned.std(axis=0), 1e-12)
    note = f"Corrected for {name} with CCA; markers use uncorrected values. {CAUTION}"
    return Components(aligned, (*pcs.notes, note))


def _centred(points: np.ndarray) -> np.ndarray:
    return points - points.mean(axis=0, dtype=np.float64)
