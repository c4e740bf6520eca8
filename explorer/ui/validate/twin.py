"""The real clusters' scores beside those of a look-alike without groups."""

from typing import Any

import numpy as np

from explorer.core.validate.silhouette import Silhouette
from explorer.core.validate.split_test import Split
from explorer.engine.stage import Stage
from explorer.engine.twin import TWINS
from explorer.state.marker_query import MarkerQuery
from explorer.state.session import Session
from explorer.state.shown import Partition
from explorer.ui import widgets
from explorer.ui.parts import Table, Text, column, number
from explorer.ui.tab import Tab

_KINDS = {"Off": ""} | {label: kind for kind, label in TWINS.items()}
_HOW = {
    "": "See what the same settings find in data that hold no groups.",
    "twin": "One population with your cells' depths and your variable genes' means and covariance. What is found here "
    "is found in noise: a real cluster has to do better.",
    "shuffle": "Each variable gene is dealt out at random, so no two go together. That is far easier to beat than the "
    "noise twin, and yet it has clusters with “markers”.",
}
_MEASURES = "Clusters", "Mean silhouette", "Top marker's AUC (median)", "Distinct from the nearest"
_MOST_ROWS = 60


class TwinScores(Tab):
    follows = (*Tab.follows, "twin", "twin_shown")

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._kind = widgets.switch("Look-alike", list(_KINDS), lambda label: session.show_twin(_KINDS[label]))
        self._hint, self._both = Text("hint"), Table("Yardstick", choose=lambda _: None)
        self._own = Table("Twin's clusters", choose=lambda gene: session.param.update(colour_by=("gene", gene)))
        self.view[:0] = [self._kind.view, self._hint]
        heading = Text("heading", "Its clusters and their “markers”")
        self.body.objects = [column(self._both, styles={"flex": "0 0 135px"}), heading, self._own]

    def update(self, shown: Partition) -> None:
        kind, twin = self.session.twin, self.session.twin_shown
        self._kind.set(TWINS.get(kind, "Off"))
        self._hint.text = _HOW[kind]
        if twin is None:
            self.say("Computing…" * bool(kind))
            return

        def draw(real: tuple[Any, ...], made: tuple[Any, ...], *p_values: np.ndarray) -> None:
            rows = [{"key": own[0], "cells": own} for own in zip(_MEASURES, real[0], made[0], strict=True)]
            self._both.show([{"title": title} for title in ("", "Your data", twin.clusters.title)], rows)
            rows, groups = [], twin.clusters.groups
            for cluster, ((gene, width, auc), p) in enumerate(zip(made[1], p_values, strict=False)):
                name, first = twin.pipeline.data.genes[gene], {"text": groups.names[cluster]}
                first["swatch"] = twin.clusters.colours[cluster]
                cells = [first, number(width), name, number(auc), f"{(p < 0.05).sum():,}"]
                rows.append({"key": name, "cells": cells})
            titles = "Cluster", "Silhouette", "Top marker", "AUC", "Genes, p < 0.05"
            self._own.show([{"title": title} for title in titles], rows)
            widths = {"real_silhouette": real[2], "twin_silhouette": made[2]}
            self.read(**widths, twin_significant=sum(int((p < 0.05).sum()) for p in p_values))

        count = twin.clusters.groups.count
        tested = range(min(count, _MOST_ROWS) if count > 1 else 0)
        tests = (MarkerQuery(twin, twin.clusters, cluster).p_values(None)[0] for cluster in tested)
        self.compute((_scoring(shown), _scoring(twin), *tests), draw)


def _scoring(shown: Partition) -> Stage[tuple[Any, ...]]:
    """The partition's measures, each cluster's top marker, mean width and AUC, and the mean of all widths."""
    pipeline, groups = shown.pipeline, shown.clusters.groups
    if groups.count < 2:
        return Stage("Scoring", lambda: ((str(groups.count), "–", "–", "–"), (), np.nan), (), groups.count)

    def score(fit: Silhouette, splits: list[Split], top: dict[str, np.ndarray]) -> tuple[Any, ...]:
        best = np.unique(top["cluster"], return_index=True)[1]
        widths, auc = groups.means(np.nan_to_num(fit.widths)[:, None]).ravel(), top["mean_auc"][best]
        distinct = f"{sum(own.verdict == 'distinct' for own in splits)} of {groups.count}"
        measures = str(groups.count), number(np.nanmean(fit.widths)), number(np.median(auc)), distinct
        return measures, tuple(zip(top["gene"][best], widths, auc, strict=False)), float(np.nanmean(fit.widths))

    return Stage("Scoring", score, (pipeline.silhouette(groups), pipeline.splits(groups), pipeline.top_markers(groups)))
