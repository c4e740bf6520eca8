"""How the live partition, B, differs from the pinned one, A."""

import numpy as np

from explorer.core.compare.overlap import Overlap
from explorer.state.colours import Coloured
from explorer.state.session import Partition, Session
from explorer.ui import widgets
from explorer.ui.grid_plot import MOST_GROUPS, Axis, GridPlot
from explorer.ui.parts import Text, column, number, percent
from explorer.ui.tab import Tab
from explorer.ui.theme import theme

_NOTHING, _KEPT, _PRESENT = ("nothing", ""), ("kept", ""), ("present", "")


class ComparePanel(Tab):
    follows = (*Tab.follows, "pinned")

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._drawn: tuple[Coloured, Coloured, np.ndarray, np.ndarray] | None = None
        self._a = widgets.select(
            "A", "The grouping to compare the live clusters with.", {"Nothing": _NOTHING}, self._choose
        )
        self._heading, self._hint = Text("heading", margin=(6, 0, 0, 0)), Text("hint")
        self._grid = GridPlot("overlap", self._select)
        self._plot = column(self._grid.view)
        self.body.objects = [self._a.view, self._heading, self._hint, self._plot]

    def _choose(self, choice: tuple[str, str]) -> None:
        if choice == _NOTHING:
            self.session.unpin()
        elif choice != _KEPT:
            self.session.pin(None if choice == _PRESENT else choice[1])

    def update(self, shown: Partition) -> None:
        self.reveal()
        a, b = self.session.pinned, shown.clusters
        choices = {f"Pinned: {a.title}": _KEPT} if a else {}
        choices |= {"Nothing": _NOTHING, "The present clusters": _PRESENT}
        choices |= {f"Annotation: {name}": ("annotation", name) for name in shown.pipeline.data.categories}
        self._a.set(_KEPT if a else _NOTHING, options=choices)
        self._plot.visible = a is not None
        if a is None:
            self._heading.text = "Nothing is pinned"
            self._hint.text = (
                "Pin the present clusters, or an annotation, as A. Then change any setting to see what moves."
            )
            return
        overlap = Overlap.of(a.groups, b.groups)
        rows, columns, counts = overlap.ordered(MOST_GROUPS)
        self._drawn = a, b, rows, columns
        self._heading.text = f"Adjusted Rand index {number(overlap.adjusted_rand())}"
        self._hint.text = (
            "1 means the same groups, 0 no more alike than chance. Tiles count shared cells and are shaded by their "
            "share of the row: a row with several tiles was split. Click one to select its cells."
            + (
                f" The {MOST_GROUPS} largest groups are shown."
                if max(len(a.groups), len(b.groups)) > MOST_GROUPS
                else ""
            )
        )
        left, top, shares = (
            Axis.of("A", a, rows),
            Axis.of("B", b, columns),
            counts / a.groups.sizes[rows, None],
        )

        def tip(row: int, column: int) -> str:
            share = f"{percent(shares[row, column])} of A's {left.names[row]}"
            return f"{counts[row, column]:,} cells: {share} are in B's {top.names[column]}"

        colours = theme(self.session.dark)
        self._grid.show(left, top, colours, tip, shade=shares, scale=colours.scales["count"], counts=counts)

    def _select(self, row: int, column: int) -> None:
        if self._drawn and self.session.shown and self._drawn[1] is self.session.shown.clusters:
            a, b, rows, columns = self._drawn
            mask = (a.groups.codes == rows[row]) & (b.groups.codes == columns[column])
            self.session.select_cells(f"A's {a.groups.names[rows[row]]} in B's {b.groups.names[columns[column]]}", mask)
