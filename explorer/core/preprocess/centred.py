"""Sparse log values as if they were centred, scaled and freed of covariates. PCA never forms that matrix."""

from dataclasses import dataclass

import numpy as np

from explorer.core.lanes import WIDTH, load, splat, store
from explorer.core.parallel import each, kernel, run_each, spans
from explorer.core.preprocess.normalize import Rows, mean_and_variance

_CHUNKS_PER_TASK = 4
_CLIP = 10  # standard deviations, as in Seurat's ScaleData


@dataclass(frozen=True)
class Centred:
    """(X - means - covariates effects') * weights"""

    chunks: list[Rows]
    means: np.ndarray
    covariates: np.ndarray  # cells by covariates: orthonormal, with means of zero
    effects: np.ndarray  # genes by covariates
    weights: np.ndarray

    @classmethod
    def of(cls, chunks: list[Rows], genes: int, scale: float, covariates: np.ndarray | None) -> "Centred":
        """Each gene is divided by its standard deviation to the power of `scale`. The chunks are changed."""
        ends = np.cumsum([len(rows.indptr) - 1 for rows in chunks])
        cells = int(ends[-1])
        means, variance = mean_and_variance(each(lambda rows: rows.sums(genes), chunks), cells)
        if scale:  # or a gene seen in one cell would outweigh all else
            limits = (means + _CLIP * np.sqrt(variance)).astype(np.float32)
            run_each(lambda rows: np.minimum(rows.values, limits[rows.indices], out=rows.values), chunks)
            means = mean_and_variance(each(lambda rows: rows.sums(genes), chunks), cells)[0]
        basis, effects = np.empty((cells, 0)), np.empty((genes, 0))
        if covariates is not None:
            basis = _orthonormal(covariates)
            pieces = list(zip(chunks, np.split(basis, ends[:-1]), strict=True))
            effects = sum(
                each(lambda piece: piece[0].to_scipy(genes).T @ piece[1], pieces), np.zeros((genes, basis.shape[1]))
            )
        spread = np.maximum(variance - np.square(effects).sum(axis=1) / (cells - 1), 0)
        weights = np.where(spread > 1e-6 * variance + 1e-12, spread, np.inf) ** (-scale / 2)
        return cls(chunks, means, basis, effects, weights)

    def _multiply(self, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """M V and M' M V, for up to 16 vectors, in one pass."""
        block = np.zeros((len(vectors), WIDTH), np.float32)
        block[:, : vectors.shape[1]] = vectors * self.weights[:, None]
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
        if self.effects.size:
            explained = self.effects.T @ block
            scores -= self.covariates @ explained
            back -= self.effects @ explained
        return scores[:, : vectors.shape[1]], back[:, : vectors.shape[1]] * self.weights[:, None]

    def gram(self, vectors: np.ndarray) -> np.ndarray:
        return self._multiply(vectors)[1]

    def dense(self) -> np.ndarray:
        values = np.vstack([rows.to_scipy(len(self.means)).toarray() for rows in self.chunks])
        values -= self.means.astype(np.float32)
        if self.effects.size:
            values -= self.covariates.astype(np.float32) @ self.effects.T.astype(np.float32)
        values *= self.weights.astype(np.float32)
        return values

    def project(self, axes: np.ndarray) -> np.ndarray:
        return np.hstack([self._multiply(axes[:, some])[0] for some in spans(axes.shape[1], WIDTH)])


def _orthonormal(covariates: np.ndarray) -> np.ndarray:
    """Constant and repeated covariates drop out."""
    varying = covariates[:, np.ptp(covariates, axis=0) > 0]
    basis, lengths, _ = np.linalg.svd((varying - varying.mean(axis=0)) / varying.std(axis=0), full_matrices=False)
    return basis[:, lengths > 1e-6 * lengths.max(initial=0)]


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
