"""Principal components by block Lanczos iteration, straight on the sparse rows."""

from dataclasses import dataclass

import numpy as np

from explorer.core.declare import Step, clamp, setting
from explorer.core.lanes import WIDTH, load, splat, store
from explorer.core.parallel import each, kernel, spans
from explorer.core.preprocess.normalize import Expression, Rows
from explorer.core.progress import report

# Stop once two more blocks raise no wanted component's variance by this share.
_TOLERANCE = 2e-3
_CHUNKS_PER_TASK = 4


@dataclass(frozen=True, eq=False)
class Components:
    scores: np.ndarray  # cells by components, float32
    variance: np.ndarray
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Pca(Step):
    name = "pca"
    label = "Computing principal components"

    pcs: int = setting(
        int, 30, "Principal components", "More components keep finer differences between cells, and more noise.",
        bounds=(2, 500), slider=(2, 100),
    )  # fmt: skip

    def run(self, expression: Expression, genes: np.ndarray, means: np.ndarray, seed: int) -> Components:
        count, notes = clamp("The number of components", self.pcs, min(expression.cells - 1, len(genes)))
        centred = _Centred(list(expression.each(lambda rows: rows, genes)), means)
        variance, axes = _leading_axes(centred, count, np.random.default_rng(seed))
        axes *= np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(count)])
        scores = np.hstack([centred.multiply(axes[:, s])[0] for s in spans(count, WIDTH)])
        return Components(scores, variance / (expression.cells - 1), notes)


@dataclass(frozen=True)
class _Centred:
    """A sparse matrix X less its column means, never formed."""

    chunks: list[Rows]
    means: np.ndarray

    def multiply(self, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """X V and X' X V, for up to 16 vectors, in one pass."""
        block = np.zeros((len(vectors), WIDTH), np.float32)
        block[:, : vectors.shape[1]] = vectors
        shift = (self.means @ block).astype(np.float32)

        def task(span: slice) -> tuple[np.ndarray, np.ndarray]:
            back = np.zeros_like(block)
            scores = [np.empty((len(rows.indptr) - 1, WIDTH), np.float32) for rows in self.chunks[span]]
            for rows, out in zip(self.chunks[span], scores, strict=True):
                _there_and_back(*rows, block, shift, out, back)
            return np.vstack(scores), back

        parts = list(each(task, spans(len(self.chunks), _CHUNKS_PER_TASK)))
        scores = np.vstack([part[0] for part in parts])
        back = -np.outer(self.means, scores.sum(axis=0, dtype=np.float64))
        for part in parts:
            back += part[1]
        return scores[:, : vectors.shape[1]], back[:, : vectors.shape[1]]


@kernel
def _there_and_back(
    indptr: np.ndarray, genes: np.ndarray, values: np.ndarray,
    block: np.ndarray, shift: np.ndarray, scores: np.ndarray, back: np.ndarray,
) -> None:  # fmt: skip
    for row in range(len(scores)):
        score = splat(np.float32(0)) - load(shift, 0)
        for e in range(indptr[row], indptr[row + 1]):
            score = score + splat(values[e]) * load(block, genes[e] * WIDTH)
        store(scores, row * WIDTH, score)
        for e in range(indptr[row], indptr[row + 1]):
            store(back, genes[e] * WIDTH, load(back, genes[e] * WIDTH) + splat(values[e]) * score)


def _leading_axes(centred: _Centred, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The largest eigenvalues of X' X and their vectors, from a growing Krylov space."""
    genes = len(centred.means)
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
        image = centred.multiply(block)[1]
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
