"""The comparison's heatmaps."""

import numpy as np

from explorer.core.colours import Coloured
from explorer.core.compare.overlap import Overlap
from explorer.core.grouping import Grouping
from explorer.core.theme import theme
from explorer.core.validate.links import pairwise_modularity
from explorer.core.validate.purity import purity_matrix
from explorer.engine.stage import Stage
from explorer.state.session import Session
from explorer.state.shown import Partition
from explorer.ui.compare.pair import PairPage
from explorer.ui.grid_plot import MOST_GROUPS, Axis, GridPlot
from explorer.ui.parts import Text, column, number, percent
from explorer.ui.tab import Tab


class OverlapGrid(PairPage):
    def __init__(self, session: Session, jaccard: bool = False) -> None:
        super().__init__(session)
        self._jaccard, self._rows, self._columns = jaccard, np.empty(0, int), np.empty(0, int)
        tiles = "are the shared cells over all cells of the two" if jaccard else "count shared cells"
        self.how = f"Tiles {tiles}: a row with several was split. Click one to select its cells."
        self._grid = GridPlot(
            "jaccard" if jaccard else "overlap", lambda r, c: self.select(self._rows[r], self._columns[c])
        )
        self.body.append(self._grid.view)

    def draw(self, a: Coloured, b: Coloured, overlap: Overlap) -> None:
        self._rows, self._columns, counts = overlap.ordered(MOST_GROUPS)
        left, top, sizes = Axis.of("A", a, self._rows), Axis.of("B", b, self._columns), a.groups.sizes[self._rows, None]
        shares, jaccard = counts / sizes, counts / (sizes + b.groups.sizes[self._columns] - counts)

        def tip(row: int, column: int) -> str:
            share = f"{percent(shares[row, column])} of A's {left.names[row]}"
            return f"{counts[row, column]:,} cells: {share} are in B's {top.names[column]}"

        colours, (shade, written) = theme(self.session.dark), (jaccard, jaccard) if self._jaccard else (shares, counts)
        self._grid.show(left, top, colours, tip, shade=shade, scale=colours.scales["count"], counts=written)


class RandGrid(PairPage):
    how = "Pairwise Rand ratios. Near 1 on the diagonal, B keeps A's group whole; near 1 off it, B keeps the two apart."

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._rows = np.empty(0, int)
        self._grid = GridPlot("rand", lambda row, _: self.select(self._rows[row]))
        self.body.append(self._grid.view)

    def draw(self, a: Coloured, b: Coloured, overlap: Overlap) -> None:
        self._rows = overlap.ordered(MOST_GROUPS)[0]
        ratios, axis, colours = overlap.pairwise_rand(self._rows), Axis.of("A", a, self._rows), theme(self.session.dark)

        def tip(row: int, column: int) -> str:
            kept = "together" if row == column else f"apart from {axis.names[column]}"
            return f"{axis.names[row]} is kept {kept}: {number(ratios[row, column])}"

        self._grid.show(
            axis, axis, colours, tip, shade=np.clip(ratios, 0, 1), scale=colours.scales["count"], counts=ratios
        )


class _EachPartition(Tab):
    """Clusters by clusters, for A and for B."""

    follows = (*Tab.follows, "pinned", "other")
    name: str
    how: str

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._grids = [GridPlot(f"{self.name} {letter}", lambda *_: None) for letter in "AB"]
        self._places = [column(grid.view) for grid in self._grids]
        self.body.objects = [Text("hint", self.how), *self._places]

    def stage(self, shown: Partition, groups: Grouping) -> Stage[np.ndarray]:
        raise NotImplementedError

    def shade(self, values: np.ndarray) -> np.ndarray:
        return np.sqrt(values)

    def update(self, shown: Partition) -> None:
        sides = self.session.pinned, self.session.other or shown.clusters
        known = {place: side for place, side in enumerate(sides) if side and side.groups.count}

        def draw(*found: np.ndarray) -> None:
            for place, holder in enumerate(self._places):
                holder.visible = place in known
            for (place, side), values in zip(known.items(), found, strict=True):
                self._draw(
                    self._grids[place],
                    Axis.of("AB"[place] if sides[0] else "Cluster", side, range(len(values))),
                    values,
                )

        self.compute(tuple(self.stage(shown, side.groups) for side in known.values()), draw)

    def _draw(self, grid: GridPlot, axis: Axis, values: np.ndarray) -> None:
        def tip(row: int, column: int) -> str:
            return f"{axis.names[row]} and {axis.names[column]}: {number(values[row, column])}"

        colours = theme(self.session.dark)
        top = Axis("", axis.names, axis.colours)
        grid.show(axis, top, colours, tip, shade=self.shade(values), scale=colours.scales["count"], counts=values)


class PurityGrids(_EachPartition):
    name = "purity"
    how = (
        "Whose cells lie around each row's cells, as if all clusters were of one size. The diagonal is the mean "
        "neighbour purity: near 1, a cluster keeps to itself. Above 5,000 cells, 100 of each cluster are asked."
    )

    def stage(self, shown: Partition, groups: Grouping) -> Stage[np.ndarray]:
        return Stage(
            "Measuring purity",
            lambda pcs: purity_matrix(pcs.scores, groups, MOST_GROUPS),
            (shown.pipeline.components,),
            groups,
        )


class LinkGrids(_EachPartition):
    name = "modularity"
    how = (
        "The weight of the graph's edges between two clusters, over what chance predicts. It should stand out on the "
        "diagonal; a tile beside it marks two clusters that touch."
    )

    def stage(self, shown: Partition, groups: Grouping) -> Stage[np.ndarray]:
        return Stage(
            "Weighing edges",
            lambda graph: pairwise_modularity(graph, groups, MOST_GROUPS),
            (shown.pipeline.graph,),
            groups,
        )

    def shade(self, values: np.ndarray) -> np.ndarray:
        return np.sqrt(np.log1p(values) / np.log1p(np.nanmax(values)))
