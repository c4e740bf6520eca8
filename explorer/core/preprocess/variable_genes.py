"""Genes that vary more than others of their abundance."""

from dataclasses import dataclass

import numpy as np

from explorer.core.declare import Step, setting
from explorer.core.errors import Refusal
from explorer.core.grouping import Grouping
from explorer.core.markers.gene_index import GeneIndex
from explorer.core.parallel import each
from explorer.core.preprocess.normalize import Expression, mean_and_variance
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
        choices={"trend": "Variance trend (scran)", "cv2": "CV² (Brennecke)", "gini": "Gini index"},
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


def gene_moments(expression: Expression) -> tuple[np.ndarray, np.ndarray]:
    return mean_and_variance(expression.each(lambda rows: rows.sums(expression.genes)), expression.cells)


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

    sums = expression.each(lambda rows: rows._replace(values=expression.unlogged(rows.values)).sums(expression.genes))
    mean, variance = mean_and_variance(sums, expression.cells)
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


def by_gini(expression: Expression, index: GeneIndex) -> GeneScores:
    """GiniClust's index (Jiang et al. 2016, Genome Biology 17:144) of the normalised counts, less its trend."""
    cells = expression.cells

    def measure(gene: int) -> tuple[float, float]:
        values = expression.unlogged(index.nonzero(gene)[1]).astype(np.float64)
        if len(values) < _GINI_CELLS:
            return np.nan, np.nan
        ranks = np.arange(cells - len(values), cells) + 1  # the zeros come first
        return np.log2(values[-1] + 0.1), (2 * ranks - cells - 1) @ values / (values.sum() * (cells - 1))

    parts = each(lambda genes: [measure(g) for g in range(genes.start, genes.stop)], index.chunks(), progress=True)
    highest, gini = np.concatenate(list(parts)).T.copy()
    known = np.argsort(highest, kind="stable")[: np.count_nonzero(~np.isnan(highest))]
    expected = np.zeros_like(gini)
    if len(np.unique(highest[known])) >= MIN_FITTED:
        expected = np.interp(highest, *lowess(highest[known], gini[known], np.ones(len(known)), _GINI_SPAN))
    score = np.where(gini > 1e-6, gini - expected, np.nan)
    return GeneScores(highest, gini, expected, score, ("log2 of the highest value", "Gini index"))
