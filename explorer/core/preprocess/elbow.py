"""How many components stand out from noise: JackStraw's question, answered by a sign-flip permutation test.

Shuffling a gene across cells would also even out the noise, which is greater in shallow cells and in the cells that
express the gene; most components of real data then pass. Flipping signs breaks the correlations and nothing else.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from explorer.core.parallel import each, spans
from explorer.core.preprocess.normalize import Expression
from explorer.core.preprocess.pca import Pca, leading_axes

_MOST_VALUES = 20_000_000  # the residuals are dense, so large data are sampled
_SHOWN = 50
_MARGIN = 1.2  # a component only just above the noise is mostly noise itself
_ROUNDS = 8


@dataclass(frozen=True, eq=False)
class Elbow:
    shares: np.ndarray  # of the variable genes' variance, for each component
    noise: float  # the share that a component must reach
    above_noise: int
    cells: int

    @property
    def suggested(self) -> int:
        return max(2, self.above_noise)


def elbow(
    pca: Pca, expression: Expression, genes: np.ndarray, seed: int, covariates: np.ndarray | None = None
) -> Elbow:
    """Strong markers alone would give permuted data large components, so those accepted so far are taken out first."""
    rng = np.random.default_rng(seed)
    cells = np.sort(rng.permutation(expression.cells)[: _MOST_VALUES // len(genes)])
    real = pca.prepare(expression.take(cells), genes, None if covariates is None else covariates[cells])
    sums, axes = leading_axes(real.gram, len(genes), min(max(_SHOWN, pca.pcs), len(cells) - 1, len(genes)), rng)
    left, accepted, axes = real.dense(), 0, axes.astype(np.float32)
    total = np.einsum("ij,ij->", left, left, dtype=np.float64)
    for _ in range(_ROUNDS):
        left *= (signs := rng.integers(2, size=left.shape, dtype=np.int8) * np.int8(2) - np.int8(1))
        largest = leading_axes(partial(_gram, left), len(genes), 1, rng)[0][0]
        left *= signs
        freedom = (1 - accepted / (len(cells) - 1)) * (1 - accepted / len(genes))  # components take some noise along
        noise = _MARGIN * largest / freedom
        if (above := int((sums > noise).sum())) <= accepted or above == len(sums):
            break
        left -= left @ axes[:, accepted:above] @ axes[:, accepted:above].T
        accepted = above
    return Elbow(sums / total, float(noise / total), above, len(cells))


def _gram(matrix: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    narrow = vectors.astype(np.float32)
    parts = each(lambda rows: matrix[rows].T @ (matrix[rows] @ narrow), spans(len(matrix), 1000))
    return sum(parts, np.zeros(vectors.shape))
