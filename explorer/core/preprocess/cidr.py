"""Principal coordinates of CIDR's distance (Lin, Troup and Ho 2017), in which a zero may be a dropout."""

import numpy as np
from scipy import sparse

from explorer.core.preprocess.normalize import Expression

_LANDMARKS = 1500


def dropout_limit(values: sparse.csr_matrix) -> float:
    """The level at which a gene is missed in half of the cells, from a logistic curve through all genes."""
    from scipy.optimize import least_squares
    from scipy.special import expit

    seen = values.getnnz(axis=0)
    level, missed = values.sum(axis=0).A1[seen > 0] / seen[seen > 0], 1 - seen[seen > 0] / values.shape[0]
    if not missed.any():
        return 0
    fit = least_squares(lambda own: expit(own[0] * (own[1] - level)) - missed, [1.0, float(np.median(level))])
    return float(np.clip(fit.x[1], 0, level.max()))


def squared_distances(cells: sparse.csr_matrix, others: sparse.csr_matrix, limit: float) -> np.ndarray:
    """A gene counts unless one cell lacks it and the other has at most the limit."""
    (own, own_high), (theirs, their_high) = _terms(cells, limit, False), _terms(others, limit, True)
    return np.maximum(own_high[:, None] + their_high + own @ theirs.T.toarray(), 0)


def _terms(values: sparse.csr_matrix, limit: float, mirrored: bool) -> tuple[sparse.csr_matrix, np.ndarray]:
    """The distance is the two cells' sums of high squares, plus the product of one's terms and the other's mirror."""
    seen, low = values.copy(), values.copy()
    seen.data[:], low.data[:] = 1, np.where(values.data <= limit, values.data**2, 0)
    terms = sparse.hstack([-2 * values, seen, low] if mirrored else [values, low, seen], format="csr")
    return terms, values.power(2).sum(axis=1).A1 - low.sum(axis=1).A1


def coordinates(expression: Expression, genes: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Found among some cells. All are then placed by their distances to those, which is one sparse product."""
    from scipy.linalg import eigh

    chosen = np.sort(np.random.default_rng(seed).permutation(expression.cells)[:_LANDMARKS])
    some = expression.take(chosen).read(slice(None), genes).to_scipy(len(genes)).astype(np.float64)
    squares = squared_distances(some, some, limit := dropout_limit(some))
    centred = -(squares - squares.mean(axis=0) - squares.mean(axis=1, keepdims=True) + squares.mean()) / 2
    sizes, vectors = eigh(centred, subset_by_index=(len(chosen) - min(count, len(chosen) - 1), len(chosen) - 1))
    real = sizes[::-1] > 1e-9 * max(sizes[-1], 1e-30)
    axes = -(vectors - vectors.mean(axis=0))[:, ::-1] * real / (2 * np.sqrt(np.where(real, sizes[::-1], 1)))
    through = _terms(some, limit, True)[0].T @ axes
    scores = np.vstack(
        list(expression.each(lambda rows: _terms(rows.to_scipy(len(genes)), limit, False)[0] @ through, genes))
    )
    return (scores - scores.mean(axis=0)).astype(np.float32)
