"""Genes that vary more than others of their abundance."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from explorer.core.declare import Step, setting
from explorer.core.errors import Refusal
from explorer.core.grouping import Grouping
from explorer.core.markers.gene_index import GeneIndex
from explorer.core.parallel import each
from explorer.core.preprocess.normalize import Expression, Rows, mean_and_variance
from explorer.core.preprocess.trend import MIN_FITTED, lowess, variance_trend

_FULL_SAMPLE = 100  # cells; smaller samples count for less
_LEAST_BIOLOGICAL_CV2 = 0.25
_GINI_SPAN, _GINI_CELLS = 0.9, 3


@dataclass(frozen=True, eq=False)
class GeneScores:
    """Each gene's variation against its abundance. NaN is the score of a gene that cannot be chosen."""

    abundance: np.ndarray
    variation: np.ndarray
    expected: np.ndarray
    score: np.ndarray
    axes: tuple[str, str]  # what the first two are


@dataclass(frozen=True)
class VariableGenes(Step):
    name = "genes"
    label = "Finding variable genes"
    citation = "Lun, McCarthy and Marioni 2016, F1000Research 5:2122"

    variation: str = setting(
        str, "trend", "Genes chosen by", "How variation is judged; the Gini index favours genes of rare cells.",
        choices={"trend": "Variance trend (scran)", "cv2": "CV² (Brennecke)", "gini": "Gini index",
                 "dispersion": "Dispersion (scanpy)", "vst": "vst (Seurat)"},
    )  # fmt: skip
    genes: int = setting(
        int, 2000, "Variable genes", "How many of the most variable genes the clustering looks at.",
        bounds=(10, 20_000), slider=(250, 6000, 250),
    )  # fmt: skip

    def run(self, scores: GeneScores, allowed: np.ndarray | bool = True) -> np.ndarray:
        varying = np.flatnonzero(~np.isnan(scores.score) & allowed)
        if len(varying) < 3:
            raise Refusal(f"The data are too sparse to cluster: only {len(varying)} genes differ between cells.")
        return np.sort(varying[np.argsort(-scores.score[varying], kind="stable")[: self.genes]])


def gene_moments(
    expression: Expression, of: Callable[[Rows], np.ndarray] | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The mean and variance of the values, or `of` something else that is zero where they are."""
    sums = expression.each(lambda rows: (rows._replace(values=of(rows)) if of else rows).sums(expression.genes))
    return mean_and_variance(sums, expression.cells)


def by_trend(expression: Expression, samples: Grouping | None = None) -> GeneScores:
    """scran's modelGeneVar. Fitted within each sample, it passes over genes that only differ between them."""
    parts = [expression.take(cells) for cells in samples.members() if len(cells) > 2] if samples else []
    fits, weights = [], []
    for part in parts or [expression]:
        mean, variance = gene_moments(part)
        fits.append((mean, variance, variance_trend(mean, variance)))
        weights.append(min(part.cells, _FULL_SAMPLE))
    mean, variance, expected = np.average(fits, axis=0, weights=weights)
    score = np.where(variance > 1e-8, variance - expected, np.nan)
    return GeneScores(mean, variance, expected, score, ("Mean log expression", "Variance"))


def by_cv2(expression: Expression) -> GeneScores:
    """Brennecke et al. 2013, Nature Methods 10:1093: ranked by the statistic of their test."""
    from scipy.optimize import nnls

    mean, variance = gene_moments(expression, lambda rows: expression.unlogged(rows.values))
    mean[variance <= 1e-12] = np.nan
    cv2 = variance / mean**2
    noisy = mean[cv2 > 0.3]
    fitted = mean >= (np.quantile(noisy, 0.8) if len(noisy) else 0)
    a0, a1 = 0.0, float(np.nanmedian(cv2 * mean)) if fitted.any() else 1
    for _ in range(20 * fitted.any()):  # a gamma regression of CV² on 1 / mean, by reweighted least squares
        design = np.column_stack([np.ones(fitted.sum()), 1 / mean[fitted]])
        expected = design @ (a0, a1)
        excess = cv2[fitted] / expected
        usual = excess <= 2 * np.median(excess)  # with no spike-ins to fit, markers would pull the line up
        a0, a1 = nnls((design / expected[:, None])[usual], excess[usual])[0]
    score = cv2 / (a1 / mean + a0 + _LEAST_BIOLOGICAL_CV2 * (1 + a0))
    return GeneScores(np.log10(mean), np.log10(cv2), np.log10(a0 + a1 / mean), score, ("log10 mean", "log10 CV²"))


def by_dispersion(expression: Expression) -> GeneScores:
    """scanpy's default: log(variance / mean), standardised within 20 bins of the mean."""
    mean, variance = gene_moments(expression, lambda rows: expression.unlogged(rows.values))
    level, dispersion = np.log1p(mean), np.log(np.where(variance > 1e-12, variance, np.nan) / np.maximum(mean, 1e-12))
    bins, expected, score = np.minimum(20 * level / level.max(), 19).astype(int), np.zeros_like(mean), dispersion.copy()
    for own in (own for number in range(20) if len(own := np.flatnonzero((bins == number) & ~np.isnan(dispersion)))):
        expected[own] = dispersion[own].mean()
        score[own] = (dispersion - expected)[own] / (dispersion[own].std(ddof=1) or 1) if len(own) > 1 else 1
    return GeneScores(level, dispersion, expected, score, ("log(1 + mean)", "log dispersion"))


def by_vst(expression: Expression) -> GeneScores:
    """Seurat's default: the variance of the values as read, standardised by the trend and capped."""
    raw = replace(expression, scale=np.zeros(expression.cells))
    mean, variance = gene_moments(raw)
    x, y = (np.log10(np.where(variance > 1e-12, values, np.nan)) for values in (mean, variance))
    expected = _smooth(x, y, 0.3)
    caps = (mean + np.sqrt(expression.cells * 10**expected)).astype(np.float32)
    capped_mean, capped = gene_moments(raw, lambda rows: np.fmin(rows.values, caps[rows.indices]))
    score = np.where(np.isnan(x), np.nan, (capped + np.square(capped_mean - mean)) / 10**expected)
    return GeneScores(x, y, expected, score, ("log10 mean count", "log10 variance"))


def _smooth(x: np.ndarray, y: np.ndarray, span: float) -> np.ndarray:
    known = np.argsort(x, kind="stable")[: np.count_nonzero(~np.isnan(x))]
    if len(np.unique(x[known])) < MIN_FITTED:
        return np.zeros_like(y)
    return np.interp(x, *lowess(x[known], y[known], np.ones(len(known)), span))


def by_gini(expression: Expression, index: GeneIndex) -> GeneScores:
    """GiniClust's index (Jiang et al. 2016, Genome Biology 17:144) of the normalised counts, less its trend."""
    cells = expression.cells

    def measure(gene: int) -> tuple[float, float]:
        values = expression.unlogged(index.nonzero(gene)[1]).astype(np.float64)
        if len(values) < _GINI_CELLS:
            return np.nan, np.nan
        ranks = np.arange(cells - len(values), cells) + 1  # the zeros come first
        return np.log2(values[-1] + 0.1), float((2 * ranks - cells - 1) @ values) / (values.sum() * (cells - 1))

    parts = each(lambda genes: [measure(g) for g in range(genes.start, genes.stop)], index.chunks(), progress=True)
    highest, gini = np.concatenate(list(parts)).T.copy()
    expected = _smooth(highest, gini, _GINI_SPAN)
    score = np.where(gini > 1e-6, gini - expected, np.nan)
    return GeneScores(highest, gini, expected, score, ("log2 of the highest value", "Gini index"))
