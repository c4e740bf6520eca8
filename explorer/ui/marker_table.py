"""One cluster's genes as a table, sorted and searched over all genes."""

from collections.abc import Callable
from typing import Any

import numpy as np

from explorer.core.markers.scores import Scores
from explorer.ui.parts import Table, number, percent

_ROWS = 100
_EFFECTS = {
    "auc": (
        "AUC",
        "The chance that a cell here has more of the gene than a cell there; 0.5 is no difference.",
    ),
    "cohen": ("Cohen's d", "The difference in mean log expression, in standard deviations."),
    "lfc_detected": ("Det. LFC", "The log2 fold change in the share of cells that express the gene."),
}
EFFECT_KEYS = {label: key for key, (label, _) in _EFFECTS.items()}
_SHARES = {
    "detected": ("In", "The share of these cells that express the gene."),
    "other_detected": ("Out", "That share, averaged over the other clusters."),
}
_TESTS = {
    "wilcoxon": (
        "Wilcoxon",
        "Two-sided p-value against the other cells, adjusted by Benjamini and Hochberg.",
    ),
    "kruskal": ("K–W", "Kruskal-Wallis p-value over all clusters, adjusted by Benjamini and Hochberg."),
}


class MarkerTable:
    def __init__(self, on_gene: Callable[[str], None], on_sort: Callable[[], None]) -> None:
        self._on_sort = on_sort
        self._sort, self._reversed = "auc", False
        self.view = Table("Marker genes", choose=on_gene, sort=self._clicked)

    def sort_by(self, key: str, worst_first: bool = False) -> None:
        self._sort, self._reversed = key, worst_first

    @property
    def sorted_by(self) -> str:
        """The effect size, if the genes with the most of one come first."""
        return _EFFECTS[self._sort][0] if self._sort in _EFFECTS and not self._reversed else ""

    def _clicked(self, key: str) -> None:
        self.sort_by(key, key == self._sort and not self._reversed)
        self._on_sort()

    def order(self, genes: np.ndarray, scores: Scores, summary: str, tests: dict[str, np.ndarray]) -> np.ndarray:
        """All genes, as the table sorts them."""
        if self._sort in (_SHARES if tests else _TESTS):
            self._sort, self._reversed = "auc", False
        best = scores.best_first(f"{summary}_{self._sort if self._sort in _EFFECTS else 'auc'}")
        if self._sort == "gene":
            return np.argsort(genes)[:: -1 if self._reversed else 1]
        values = _columns(scores, summary, tests)[self._sort][best]
        return best[np.argsort(values if self._ascending(summary) else -values, kind="stable")]

    def _ascending(self, summary: str) -> bool:
        small_is_best = self._sort in ("gene", *_TESTS) or (summary == "rank" and self._sort in _EFFECTS)
        return small_is_best != self._reversed

    def show(
        self,
        topic: str,
        genes: np.ndarray,
        listed: np.ndarray,
        scores: Scores,
        summary: str,
        tests: dict[str, np.ndarray],
    ) -> None:
        columns, listed = _columns(scores, summary, tests), listed[:_ROWS]
        titles = {"gene": ("Gene", "Click a gene to paint it on the map.")} | _EFFECTS | _SHARES | _TESTS
        direction = "ascending" if self._ascending(summary) else "descending"
        heads = [
            {
                "key": key,
                "title": titles[key][0],
                "tip": titles[key][1],
                "sorted": direction if key == self._sort else None,
            }
            for key in ("gene", *columns)
        ]
        cells = [_cells(key, values, listed, summary) for key, values in columns.items()]
        rows = [{"key": genes[gene], "cells": [genes[gene], *rest]} for gene, *rest in zip(listed, *cells, strict=True)]
        self.view.show(heads, rows, f"{topic} {self._sort} {direction}")


def _columns(scores: Scores, summary: str, tests: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """P-values take the shares' place, since there is no room for both."""
    effects = {effect: scores.columns[f"{summary}_{effect}"] for effect in _EFFECTS}
    return effects | (tests or {share: scores.columns[share] for share in _SHARES})


def _cells(key: str, values: np.ndarray, listed: np.ndarray, summary: str) -> list[Any]:
    shown = values[listed].tolist()
    if key in _TESTS:
        return ["<1e-300" if p < 1e-300 else f"{p:.0e}" if p < 0.001 else f"{p:.2g}" for p in shown]
    if key in _SHARES:
        return [{"text": percent(share), "bar": share} for share in shown]
    if summary == "rank":
        return ["–" if np.isnan(rank) else f"{rank:,.0f}" for rank in shown]
    low, high = (0.5, 1) if key == "auc" else (0, values[np.isfinite(values)].max(initial=1))
    bars = np.clip(np.nan_to_num((values[listed] - low) / (high - low)), 0, 1).tolist()
    return [{"text": number(value), "bar": bar} for value, bar in zip(shown, bars, strict=True)]
