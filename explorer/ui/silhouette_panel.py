"""How well each cell fits its cluster, and where the ill-fitting ones lean."""

from dataclasses import dataclass

import numpy as np
from bokeh import events, models

from explorer.core.grouping import Grouping
from explorer.core.theme import theme
from explorer.core.validate.silhouette import Silhouette
from explorer.engine.stage import Stage
from explorer.state.session import Session
from explorer.state.shown import Partition
from explorer.ui.dispatch import on
from explorer.ui.grid_plot import MOST_GROUPS, Axis, GridPlot, name_ticks, pane, plain_figure, set_names
from explorer.ui.parts import Text, number, percent
from explorer.ui.tab import Tab

_QUANTILES = np.linspace(1, 0, 60)


@dataclass(frozen=True)
class _Digest:
    """Of the largest clusters."""

    profiles: np.ndarray
    means: np.ndarray
    leanings: np.ndarray


def _digest(fit: Silhouette, clusters: Grouping) -> _Digest:
    widths = [fit.widths[cells] for cells in clusters.members()[: min(clusters.count, MOST_GROUPS)]]
    profiles = np.array([np.quantile(own, _QUANTILES) for own in widths])
    return _Digest(profiles, np.array([own.mean() for own in widths]), fit.leanings(clusters, len(widths)))


class SilhouettePanel(Tab):
    follows = (*Tab.follows, "selection")

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._drawn: tuple[Partition, Silhouette] | None = None
        self._heading, self._kind = Text("heading"), Text("hint")
        self._plot = plot = plain_figure("silhouette", x_axis_label="Silhouette width of each cell")
        name_ticks(plot.yaxis[0])
        self._shapes = models.ColumnDataSource(
            {key: [] for key in ("xs", "ys", "colour", "alpha", "y", "mean")}, name="silhouette shapes"
        )
        plot.patches(source=self._shapes, fill_color="colour", fill_alpha="alpha", line_color=None)
        plot.vspan(x=[0], line_color="grey")
        self._means = plot.text(
            x=1, y="y", text="mean", source=self._shapes, anchor="center_right", text_font_size="11px"
        ).glyph
        on(plot, events.Tap, lambda tap: self._select(round(tap.y)))
        self._grid = GridPlot("leanings", self._select_leaning)
        self.body.objects = [
            self._heading,
            self._kind,
            pane(plot),
            Text(
                "hint",
                "Cells with a negative width, by the cluster that they are nearer to. Click a tile to select them.",
            ),
            self._grid.view,
        ]

    def update(self, shown: Partition) -> None:
        groups = shown.clusters.groups
        fit = shown.pipeline.silhouette(groups)
        digest = Stage(fit.label, lambda found: _digest(found, groups), (fit,), "digest")
        self.compute((fit, digest), lambda *results: self._draw(shown, *results))

    def _draw(self, shown: Partition, fit: Silhouette, digest: _Digest) -> None:
        self._drawn, colours = (shown, fit), theme(self.session.dark)
        groups, rows = shown.clusters.groups, np.arange(len(digest.means))
        negative = percent((fit.widths[groups.assigned] < 0).mean())
        self._heading.text = f"Mean silhouette width {number(np.nanmean(fit.widths))}; {negative} of cells are negative"
        self._kind.text = (
            "Near 1, a cell sits well inside its cluster; below 0, it is nearer to another. "
            + (
                "Exact widths."
                if fit.exact
                else "Approximate widths (bluster's, from centroids), as there are many cells."
            )
            + (f" The {MOST_GROUPS} largest clusters are shown." if len(groups) > MOST_GROUPS else "")
        )
        self.read(silhouette=float(np.nanmean(fit.widths)), weakest=groups.names[int(digest.means.argmin())])
        axis = Axis.of("Cluster", shown.clusters, rows)
        selected = self.session.selection and self.session.selection.cluster
        down = np.concatenate([[-0.44], np.linspace(-0.44, 0.44, len(_QUANTILES)), [0.44]])
        self._shapes.data = {
            "xs": [np.pad(profile, 1) for profile in digest.profiles],
            "ys": [row + down for row in rows],
            "colour": axis.colours,
            "alpha": [1 if selected in (None, row) else 0.3 for row in rows],
            "y": rows,
            "mean": [f"mean {number(mean)}" if len(rows) <= 24 else "" for mean in digest.means],
        }
        right = digest.profiles.max() + 0.2 * np.ptp([*digest.profiles.ravel(), 0, 0.1])
        self._means.update(x=right, text_color=colours.text)
        self._plot.x_range.update(start=min(-0.05, digest.profiles.min() - 0.02), end=right)
        self._plot.y_range.update(start=len(rows) - 0.5, end=-0.5)
        set_names(self._plot.yaxis[0], axis.title, axis.names)

        counts = digest.leanings
        shares = counts / groups.sizes[rows, None]

        def tip(row: int, column: int) -> str:
            verb = "fit it best" if row == column else f"are nearer to cluster {axis.names[column]}"
            return f"{counts[row, column]:,} cells of cluster {axis.names[row]} ({percent(shares[row, column])}) {verb}"

        astray = ~np.eye(len(rows), dtype=bool)
        self._grid.show(
            axis, Axis("Nearer to cluster", axis.names, axis.colours), colours, tip, counts=counts * astray,
            shade=np.sqrt(shares * astray / max(0.25, (shares * astray).max())), scale=colours.scales["count"],
        )  # fmt: skip

    def _current(self) -> tuple[Grouping, Silhouette] | None:
        return (
            (self._drawn[0].clusters.groups, self._drawn[1])
            if self._drawn and self._drawn[0] is self.session.shown
            else None
        )

    def _select(self, cluster: int) -> None:
        if (current := self._current()) and 0 <= cluster < len(current[0]):
            self.session.toggle_cluster(cluster)

    def _select_leaning(self, own: int, other: int) -> None:
        if own == other:
            self._select(own)
        elif current := self._current():
            groups, fit = current
            mask = (groups.codes == own) & (fit.other == other) & (fit.widths < 0)
            self.session.select_cells(f"Leaning from {groups.names[own]} to {groups.names[other]}", mask)
