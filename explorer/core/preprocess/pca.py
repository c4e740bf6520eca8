"""Principal components by block Lanczos iteration, straight on the sparse rows."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from explorer.core.declare import Step, clamp, setting
from explorer.core.lanes import WIDTH
from explorer.core.preprocess.centred import Centred
from explorer.core.preprocess.normalize import Expression
from explorer.core.progress import report

# Stop once two more blocks raise no wanted component's variance by this share.
_TOLERANCE = 2e-3
_POWERS = {"none": 0, "half": 0.5, "unit": 1}


@dataclass(frozen=True, eq=False)
class Components:
    scores: np.ndarray  # cells by components, float32
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Pca(Step):
    name = "pca"
    label = "Computing principal components"

    pcs: int = setting(
        int, 25, "Principal components", "More components keep finer differences between cells, and more noise.",
        bounds=(2, 500), slider=(2, 100),
    )  # fmt: skip
    scale: str = setting(
        str, "half", "Scale genes", "Scaling lets weak genes count for more: it finds more types, and more noise.",
        choices={"none": "Not at all", "half": "Halfway (Pareto)", "unit": "To unit variance (Seurat)"},
    )  # fmt: skip
    regress: tuple[str, ...] = setting(
        tuple, (), "Regress out",
        "Take the linear effect of cycle, depth, mito or a numeric annotation out of the map and the clusters.",
        among="covariates",
    )  # fmt: skip

    def prepare(self, expression: Expression, genes: np.ndarray, covariates: np.ndarray | None) -> Centred:
        return Centred.of(list(expression.each(lambda rows: rows, genes)), len(genes), _POWERS[self.scale], covariates)

    def run(
        self, expression: Expression, genes: np.ndarray, seed: int, covariates: np.ndarray | None = None
    ) -> Components:
        count, notes = clamp("The number of components", self.pcs, min(expression.cells - 1, len(genes)))
        centred = self.prepare(expression, genes, covariates)
        axes = leading_axes(centred.gram, len(genes), count, np.random.default_rng(seed))[1]
        axes *= np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(count)])
        return Components(centred.project(axes), notes)


def leading_axes(
    gram: Callable[[np.ndarray], np.ndarray], genes: int, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The largest eigenvalues of X' X and their vectors, from a growing Krylov space. `gram` multiplies by it."""
    basis, projected = np.empty((genes, 0)), np.empty((0, 0))
    image = rng.normal(size=(genes, WIDTH))
    last: np.ndarray = np.zeros(count)
    for step in range(genes):
        block = image[:, : genes - basis.shape[1]]
        # A trace of noise supplies new directions once the data's own are used up.
        block = block / (np.linalg.norm(block, axis=0) + 1e-30) + 1e-9 * rng.normal(size=block.shape)
        for _ in range(2):
            block = np.linalg.qr(block - basis @ (basis.T @ block)).Q
        basis = np.hstack([basis, block])
        image = gram(block)
        projected = np.vstack([np.pad(projected, [(0, 0), (0, block.shape[1])]), image.T @ basis])
        report(1 - 0.85**step)
        if basis.shape[1] == genes:
            break
        if basis.shape[1] >= count and step % 2:
            values = np.linalg.eigvalsh(projected)[::-1][:count]
            if np.all(values - last <= _TOLERANCE * values + 1e-6 * values[0]):
                break
            last = values
    values, vectors = np.linalg.eigh(projected)
    return np.maximum(values[::-1][:count], 0), basis @ vectors[:, ::-1][:, :count]
