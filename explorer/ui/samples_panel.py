"""What each cluster is made of, and which may be artefacts."""

import re
from typing import Any

import numpy as np

from explorer.core.colours import PALETTE, Coloured
from explorer.core.validate.artefacts import ClusterQuality, shares
from explorer.engine.stage import Stage
from explorer.state.painting import measures
from explorer.state.session import Session
from explorer.state.shown import Partition
from explorer.ui import widgets
from explorer.ui.form import Form
from explorer.ui.parts import Legend, Table, Text, number, percent, row
from explorer.ui.tab import Tab

_MOST_ROWS, _MOST_FLAGS = 300, 6
_TITLES = {"total": "Counts", "detected": "Genes", "mito_percent": "Mito %"}
_CONDITION = re.compile(r"condition|treat|stim|disease|genotype|status|time", re.IGNORECASE)


class SamplesPanel(Tab):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._categories: object = None
        self._doublets = session.slot()
        self._condition = widgets.select(
            "Condition", "A second annotation to count.", {"None": ""}, lambda _: self.refresh()
        )
        self._heading, self._flags, self._legends = (
            Text("heading", margin=(4, 0, 0, 0)),
            Text("note"),
            (Legend(), Legend()),
        )
        self._table = Table("Make-up of the clusters", choose=self._choose)
        self.view.insert(0, row(*Form(session, ["sample"]).views, self._condition.view))
        hint = (
            "Bars are shares of each cluster's cells; numbers are medians. A flag asks for a look at the markers: "
            "a real cell type can belong to one sample."
        )
        self.body.objects = [self._heading, Text("hint", hint), self._flags, *self._legends, self._table]
        session.watch_after_map(self._mark, "selection")

    def _choose(self, cluster: int) -> None:
        if self.session.shown and cluster < len(self.session.shown.clusters.groups):
            self.session.toggle_cluster(cluster)

    def _mark(self) -> None:
        self._table.chosen = self.session.selection and self.session.selection.cluster

    def update(self, shown: Partition) -> None:
        pipeline, groups = shown.pipeline, shown.clusters.groups
        if (data := pipeline.data).categories is not self._categories:
            self._categories, names = data.categories, [name for name, own in data.categories.items() if len(own) > 1]
            likely = next((name for name in names if _CONDITION.search(name)), "")
            self._condition.set(likely, options={"None": ""} | {name: name for name in names})
        names = list(dict.fromkeys(filter(None, [pipeline.settings.filter.sample, self._condition.value])))
        counted = [Coloured.of(name, data.categories[name].take(shown.kept.rows)) for name in names]
        if len(counted) == 2:  # other colours than the samples'
            counted[1] = Coloured(
                names[1], counted[1].groups, (counted[1].slots + len(counted[0].groups)) % len(PALETTE)
            )
        made_of = Stage(
            "Counting",
            lambda: tuple(shares(groups, c.groups) for c in counted),
            (),
            (groups, [c.groups for c in counted]),
        )

        def draw(parts: tuple[np.ndarray, ...], quality: ClusterQuality) -> None:
            if shown is self.session.shown:
                self._draw(shown, counted, parts, quality)

        def first(parts: tuple[np.ndarray, ...], quality: ClusterQuality) -> None:
            """Doublet scores take longer, and are filled in when they come."""
            draw(parts, quality)
            self._doublets.want((made_of, pipeline.cluster_quality(groups, True)), draw, self.say)

        self._doublets.drop()
        self.compute((made_of, pipeline.cluster_quality(groups, False)), first)

    def _draw(
        self, shown: Partition, counted: list[Coloured], parts: tuple[np.ndarray, ...], quality: ClusterQuality
    ) -> None:
        clusters, known = shown.clusters, measures(shown.pipeline.data)
        names, scored = clusters.groups.names, not np.isnan(quality.doublets).all()
        flagged = [f"{names[c]}, {flag}: {why}." for c, own in enumerate(quality.flags) for flag, why in own.items()]
        count = sum(map(bool, quality.flags))
        self.read(flagged=count)
        self._heading.text = f"{count or 'None'} of {len(names):,} clusters {'are' if count > 1 else 'is'} flagged"
        self._flags.text = "\n".join(f"⚠ Cluster {line}" for line in flagged[:_MOST_FLAGS]) + "\n…" * (
            len(flagged) > _MOST_FLAGS
        )
        for place, legend in enumerate(self._legends):
            legend.show_groups(counted[place]) if place < len(counted) else legend.show_colours({})

        def stack(groups: Coloured, own: np.ndarray) -> dict[str, Any]:
            tip = "\n".join(f"{groups.groups.names[g]}: {percent(own[g])}" for g in np.argsort(-own)[:12] if own[g])
            return {
                "text": "",
                "tip": tip,
                "stack": [pair for pair in zip(groups.colours, own.tolist(), strict=True) if pair[1]],
            }

        def cells(cluster: int) -> list[Any]:
            flags = quality.flags[cluster]
            return [
                {
                    "text": names[cluster] + " ⚠" * bool(flags),
                    "swatch": clusters.colours[cluster],
                    "tip": ", ".join(flags),
                },
                *(stack(groups, own[cluster]) for groups, own in zip(counted, parts, strict=True)),
                *(number(quality.medians[name][cluster]) for name in known),
                *([percent(quality.doublets[cluster])] if scored else []),
            ]

        titles = [
            "Cluster",
            *(c.title[:10] for c in counted),
            *(_TITLES[name] for name in known),
            *["Doublets"] * scored,
        ]
        rows = [{"key": cluster, "cells": cells(cluster)} for cluster in range(min(len(names), _MOST_ROWS))]
        self._table.show([{"title": title} for title in titles], rows)
        self._mark()
