"""Each cluster against its nearest, and the picture behind the answer."""

import numpy as np

from explorer.core.theme import theme
from explorer.core.validate.split_test import GAPLESS, Split
from explorer.state import editing
from explorer.state.session import Session
from explorer.state.shown import Partition, Selection
from explorer.ui import widgets
from explorer.ui.chart import Chart, Line
from explorer.ui.parts import Button, Table, Text, row
from explorer.ui.tab import Tab

_NEAREST, _MOST_ROWS = "", 300
_HOW = (
    "Two populations, or one cloud cut in two? Cells are placed on an axis that other cells chose; a valley in the "
    "outline is a gap. Click a row to see it."
)


class SplitTest(Tab):
    follows = (*Tab.follows, "selection")

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._table = Table("Split tests", choose=lambda cluster: session.select_cluster(int(cluster)))
        self._against = widgets.select(
            "Test against",
            "The cluster on the other side.",
            {"The nearest": _NEAREST},
            lambda _: self.refresh(),
            width=140,
        )
        self._heading, self._meaning, self._chart = Text("heading"), Text("hint"), Chart("split")
        self.body.objects = [Text("hint", _HOW), self._table, row(self._heading, self._against.view)]
        self._drawn: Partition | None = None
        self._pair: tuple[int, int] | None = None
        self._merge = Button("Merge the two", "Make one cluster of them; this can be undone.", self._join)
        self.body.extend([row(self._meaning, self._merge), self._chart.view])

    def _join(self) -> None:
        if self._pair and (shown := self.session.shown) and shown is self._drawn:
            self.session.selection = Selection.of(shown.clusters.groups, self._pair)
            editing.merge(self.session)

    def update(self, shown: Partition) -> None:
        groups, selection = shown.clusters.groups, self.session.selection
        if groups.count < 2:
            self.say("The split test needs at least two clusters.")
            return
        cluster = selection.cluster if selection and selection.cluster and selection.cluster < groups.count else 0
        others = {
            name: place for place, name in enumerate(groups.names[: groups.count][:_MOST_ROWS]) if place != cluster
        }
        other = others.get(self._against.value)
        menu = {"The nearest": _NEAREST} | {f"Cluster {name}": name for name in others}
        self._against.set(_NEAREST if other is None else self._against.value, options=menu)

        def draw(nearest: list[Split], chosen: list[Split]) -> None:
            self._list(shown, nearest, cluster)
            self._picture(shown, pictured := nearest[cluster] if other is None else chosen[0])
            self.read(split=pictured.verdict, distinct=sum(own.verdict == "distinct" for own in nearest))

        pair = None if other is None else (cluster, other)
        self.compute((shown.pipeline.splits(groups), shown.pipeline.splits(groups, pair)), draw)

    def _list(self, shown: Partition, splits: list[Split], marked: int) -> None:
        colours, rows = shown.clusters.colours, []
        for split in splits[:_MOST_ROWS]:
            own, other = (
                {"text": shown.clusters.label(i)[:14], "swatch": colours[i]} for i in (split.cluster, split.neighbor)
            )
            verdict = {"text": split.verdict, "tip": split.meaning}
            rows.append({"key": str(split.cluster), "cells": [own, other, _p(split), verdict]})
        self._table.show([{"title": title} for title in ("Cluster", "Nearest", "Adjusted p", "Verdict")], rows)
        self._table.chosen = str(marked)

    def _picture(self, shown: Partition, split: Split) -> None:
        names, pair = shown.clusters.groups.names, (split.cluster, split.neighbor)
        self._heading.text = f"{names[pair[0]]} and {names[pair[1]]}: {split.verdict}"
        self._meaning.text = f"{split.meaning} Adjusted p: {_p(split)}."
        self._drawn, self._pair, self._merge.visible = shown, pair, split.verdict in GAPLESS
        both = split.places[2]
        edges = np.histogram_bin_edges(both, int(np.clip(np.sqrt(len(both)), 10, 60)))
        colours = *(shown.clusters.colours[i] for i in pair), theme(self.session.dark).text
        lines = [
            Line(np.repeat(edges, 2), np.pad(np.repeat(np.histogram(own, edges)[0], 2), 1), colour, own is both)
            for own, colour in zip(split.places, colours, strict=True)
        ]
        self._chart.show(("Place on the axis between the two; dashed is all cells", "Cells"), lines=lines)


def _p(split: Split) -> str:
    return "< 0.001" if split.p_adjusted < 0.001 else f"{split.p_adjusted:.2g}"
