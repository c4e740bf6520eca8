"""The map of a look-alike without groups, beside the real one."""

from dataclasses import replace

import numpy as np

from explorer.core.colours import PALETTE, Coloured, Measure, Painting
from explorer.core.embed.layout import Positions
from explorer.core.errors import Refusal
from explorer.core.grouping import Grouping
from explorer.core.theme import theme
from explorer.engine.twin import TWINS, Twin
from explorer.state.painting import painting
from explorer.state.session import Session
from explorer.state.shown import Frame, Partition
from explorer.ui import raster
from explorer.ui.map_view import MapView


class TwinMap:
    def __init__(self, session: Session) -> None:
        self._session, self._clustering, self._drawing = session, session.slot(), session.slot()
        self._frame: Frame | None = None
        self.map = MapView("twin map", self._describe, lambda *_: None, lambda _: None)
        self.view = self.map.view
        session.watch(self._cluster, "twin", "at_rest")
        session.watch(self._draw, "colour_by", "dark")
        self._cluster()

    def _cluster(self) -> None:
        session, real = self._session, self._session.at_rest
        self.view.visible = bool(session.twin)
        if not (session.twin and real):
            self._empty()
            return
        try:
            twin = Twin.of(real.pipeline, session.twin)
        except Refusal as refusal:
            self._fail(str(refusal))
            return

        def take(groups: Grouping, positions: Positions) -> None:
            self._frame = Frame(positions.xy, twin.positions.key, twin, True)
            # Colours from the palette's far end, since these clusters stand for none of the real ones.
            coloured = Coloured(TWINS[twin.kind], groups, -(1 + np.arange(len(groups))) % len(PALETTE))
            session.twin_shown = Partition(twin, real.kept, coloured, (), real.work)
            self._draw()

        if self._frame and self._frame.key != twin.positions.key:
            self._empty()
        self._clustering.want((twin.clusters, twin.positions), take, self._fail)

    def _empty(self) -> None:
        self._clustering.drop()
        self._drawing.drop()
        self.map.clear()
        self._session.twin_shown = self._frame = None

    def _fail(self, problem: str) -> None:
        self._session.param.update(twin="", problem=problem)

    def _draw(self) -> None:
        """A gene or the silhouettes are painted here too. Annotations say nothing of made-up cells."""
        session, shown, frame = self._session, self._session.twin_shown, self._frame
        if not (shown and frame):
            return
        clusters, (kind, name) = shown.clusters, session.colour_by

        def paint(colours: Painting) -> None:
            def draw(picks: raster.Picks) -> None:
                self.map.draw(picks, colours, clusters, None, theme(session.dark))
                count = clusters.groups.count
                self.map.caption.text = f"{clusters.title}: no groups, yet {count} cluster{'s' * (count != 1)}"

            self._drawing.want((raster.picking(frame, None, raster.on_top(colours)),), draw, session.complain)

        def on_one_scale(own: Measure, real: Measure) -> None:
            paint(replace(own, low=real.low, high=real.high))

        if session.shown and (kind == "gene" or (kind == "silhouette" and clusters.groups.count > 1)):
            both = painting(shown, kind, name), painting(session.shown, kind, name)
            self._drawing.want(both, on_one_scale, session.complain)
        else:
            paint(clusters)

    def _describe(self, cell: int) -> str:
        groups = self._session.twin_shown and self._session.twin_shown.clusters.groups
        return f"A made-up cell in cluster {groups.names[groups.codes[cell]]}" if groups else ""
