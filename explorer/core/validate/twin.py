"""Look-alikes of the data that hold no groups. They have only the genes that shape the clusters."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from explorer.core import memory
from explorer.core.matrix import Matrix
from explorer.core.parallel import spans
from explorer.core.preprocess.normalize import NATURAL, Expression, mean_and_variance

_LOG_RATES = np.linspace(-25, 20, 226)
_SPREADS = np.linspace(0, 3, 16)  # of a gene's log rate among the cells
_SUMMED_UP_TO = 30  # the mean count above which Poisson's law is taken for a normal one
_CHUNK_VALUES = 400_000
_BYTES_TO_SHUFFLE = 28  # for each value


@dataclass(frozen=True, eq=False)
class _Made(Expression):
    matrix: Matrix  # its own, not shared with the data


def noise_twin(expression: Expression, genes: np.ndarray, scores: np.ndarray, seed: int) -> Expression:
    """Poisson counts at the cells' own depths, whose log rates form one Gaussian cloud.

    Each gene gets the mean and variance of its log values, and their covariance with the components `scores`.
    """
    # Where the values are logs already, what they are logs of stands in for counts.
    depths, unit = 1 / np.where(expression.scale > 0, expression.scale, 1), expression.unit
    axes = np.linalg.svd(scores - scores.mean(axis=0), full_matrices=False).U * np.sqrt(len(scores))
    sums, along = [], np.zeros((len(genes), axes.shape[1]))
    for span, rows in zip(expression.chunks(), expression.each(lambda own: own, genes), strict=True):
        sums.append(rows.sums(len(genes)))
        along += rows.to_scipy(len(genes)).T @ axes[span] / len(scores)
    mean, variance = mean_and_variance(sums, expression.cells)
    natural = NATURAL / unit
    level, spread, slope = _fit(mean * natural, variance * natural**2, depths)
    length = np.linalg.norm(along, axis=1) + 1e-30
    shared = np.minimum(length * natural / np.maximum(slope, 1e-30), 1)
    loadings = (along * (spread * shared / length)[:, None]).T.astype(np.float32)
    alone, level = (spread * np.sqrt(1 - shared**2)).astype(np.float32), level.astype(np.float32)

    def draw(span: slice) -> sparse.csr_matrix:
        rng, cells = np.random.default_rng([seed, span.start]), span.stop - span.start
        logs = level + rng.standard_normal((cells, len(loadings)), np.float32) @ loadings
        logs += alone * rng.standard_normal(logs.shape, np.float32)
        return _among_all(sparse.csr_matrix(rng.poisson(depths[span, None] * np.exp(logs))), genes, expression.genes)

    pieces = spans(expression.cells, 1 + _CHUNK_VALUES // len(genes))
    matrix = Matrix.pack(draw, pieces, expression.genes, expression.cells * len(genes) // 8)
    return _Made(matrix, np.arange(expression.cells), 1 / depths, unit)


def shuffled(expression: Expression, genes: np.ndarray, seed: int) -> Expression:
    """Each gene's log values, dealt out to the cells at random."""
    memory.make_room(_BYTES_TO_SHUFFLE * sum(expression.each(lambda rows: len(rows.values), genes)))
    blocks = expression.each(lambda rows: rows.to_scipy(len(genes)), genes)
    columns, rng = sparse.vstack(list(blocks)).tocsc(), np.random.default_rng(seed)
    for start, stop in zip(columns.indptr, columns.indptr[1:], strict=False):
        columns.indices[start:stop] = rng.choice(expression.cells, stop - start, replace=False)
    matrix = Matrix.of(_among_all(columns.tocsr(), genes, expression.genes))
    return _Made(matrix, np.arange(expression.cells), np.zeros(expression.cells), expression.unit)


def _among_all(rows: sparse.csr_matrix, genes: np.ndarray, width: int) -> sparse.csr_matrix:
    return sparse.csr_matrix((rows.data, genes[rows.indices], rows.indptr), (rows.shape[0], width))


def _fit(mean: np.ndarray, variance: np.ndarray, depths: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The level and spread of each gene's log rate, and the covariance of its log values with that rate's z-score."""
    z = np.linspace(-4.5, 4.5, 37)
    weights = np.exp(-(z**2) / 2) / np.exp(-(z**2) / 2).sum()
    first, second = _log_moments(depths)
    found = np.empty((3, len(_SPREADS), len(mean)))
    for place, spread in enumerate(_SPREADS):
        around = _LOG_RATES[:, None] + spread * z
        values, squares = np.interp(around, _LOG_RATES, first), np.interp(around, _LOG_RATES, second)
        means = values @ weights
        tables = _LOG_RATES, squares @ weights - means**2, values @ (weights * z)
        found[:, place] = [np.interp(mean, means, table) for table in tables]
    # With the mean held, the variance rises with the spread.
    above, gene = np.clip((found[1] < variance).sum(axis=0), 1, len(_SPREADS) - 1), np.arange(len(mean))
    low, high = found[:, above - 1, gene], found[:, above, gene]
    share = np.clip((variance - low[1]) / np.maximum(high[1] - low[1], 1e-30), 0, 1)
    level, _, slope = low + share * (high - low)
    return level, _SPREADS[above - 1] + share * _SPREADS[1], slope


def _log_moments(depths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """At each rate, the mean of log(1 + count / depth) and of its square, over cells of these depths."""
    from scipy.special import gammaln

    depth = np.quantile(depths, (np.arange(12) + 0.5) / 12)[:, None, None]
    expected, counts = depth * np.exp(_LOG_RATES)[:, None], np.arange(3 * _SUMMED_UP_TO)
    chance, logs = np.exp(counts * np.log(expected) - expected - gammaln(counts + 1)), np.log1p(counts / depth)
    noise = expected / (depth + expected) ** 2
    middle = np.log1p(expected / depth) - noise / 2
    first, second = (
        np.where(expected <= _SUMMED_UP_TO, (chance * logs**power).sum(axis=2, keepdims=True), large).mean(axis=0)[:, 0]
        for power, large in ((1, middle), (2, middle**2 + noise))
    )
    return first, second
