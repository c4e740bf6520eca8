"""The clusters as a legend: pointing at a row lights up its cells, and a click selects them."""

from explorer.state.session import Session
from explorer.ui.parts import Table, Text, column, percent

_MOST_ROWS = 300


class ClusterList:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._table = Table("Clusters", choose=self._choose, point=lambda key: session.param.update(pointed_at=key))
        self._rest = Text("hint")
        styles = {"padding": "4px 8px", "border-top": "1px solid var(--mui-palette-divider)"}
        self.view = column(self._table, self._rest, styles=styles)
        session.watch_after_map(self._refresh, "shown")
        session.watch_after_map(self._mark, "selection")

    def _choose(self, cluster: int) -> None:
        if self._session.shown and cluster < len(self._session.shown.clusters.groups):
            self._session.toggle_cluster(cluster)

    def _refresh(self) -> None:
        if (shown := self._session.shown) is None:
            self._table.show([], [])
            return
        groups, colours = shown.clusters.groups, shown.clusters.colours
        rows = [
            {
                "key": cluster,
                "cells": [
                    {"text": groups.names[cluster], "swatch": colours[cluster]},
                    f"{size:,}",
                    {"text": percent(size / len(groups.codes)), "bar": size / int(groups.sizes.max())},
                ],
            }
            for cluster, size in enumerate(groups.sizes[:_MOST_ROWS].tolist())
        ]
        titles = f"{groups.count:,} cluster{'s' * (groups.count != 1)}", "Cells", "Share"
        self._table.show([{"title": title} for title in titles], rows)
        self._rest.text = f"The {_MOST_ROWS} largest are listed." if len(groups) > _MOST_ROWS else ""

    def _mark(self) -> None:
        self._table.chosen = self._session.selection and self._session.selection.cluster
