"""The middle of the screen: the map, or A and B side by side, with its tools and legend."""

from typing import Any

import numpy as np
from bokeh import events

from explorer.core.colours import Coloured, Measure, Painting
from explorer.core.compare.overlap import changed_company
from explorer.core.embed.geometry import inside
from explorer.core.grouping import UNNAMED
from explorer.core.theme import theme
from explorer.engine.stage import Stage
from explorer.state import editing
from explorer.state.painting import BY_CLUSTER, found_measures, painting
from explorer.state.session import Session
from explorer.state.shown import Partition
from explorer.ui import raster, widgets
from explorer.ui.colour_controls import ColourControls
from explorer.ui.dispatch import on
from explorer.ui.form import Form
from explorer.ui.map_view import MapView
from explorer.ui.parts import Button, Legend, Text, column, number, percent, row, wrapping
from explorer.ui.selection_bar import SelectionBar
from explorer.ui.sketch import Sketch
from explorer.ui.trail import trail
from explorer.ui.twin_map import TwinMap

_HOW = "Click a cluster to select it, with Shift for several. Near cells are alike, but long distances mean little."
_PROBING = "Click a cell to see its nearest neighbours, and its edges in the graph."
_PIN = "Pin as A", "Keep this partition on the left while the controls drive the right."
_UNPIN = "Unpin", "Go back to one map; the pin stays under Compare."
_TWIN = "Noise twin", "Show what the same settings make of a look-alike that has no groups."
_NO_TWIN = "Hide twin", "Go back to one map."


class MapPanel:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._picking, self._colouring, self._lassoing = session.slot(), session.slot(), session.slot()
        self._window: raster.Window | None = None
        self._painting: Painting | None = None  # None: by cluster
        self._painting_key = self._picks_key = self._map_key = ""
        self._picks: tuple[str, raster.Picks] | None = None  # with the key of the cells that they show

        self._b = MapView("map", self._describe, self._tap, self._lasso)
        on(self._b.plot, events.RangesUpdate, self._look_at)
        self._a: MapView | None = None
        self._tool = widgets.switch("Tool", ["Pan", "Lasso", "Graph"], lambda _: self._use_tool(), room=6)
        self._sketch = Sketch(session, self._b)
        self._pin = Button(*_PIN, self._toggle_pin, look="contained low")
        self._twin: TwinMap | None = None
        self._twin_button = Button(*_TWIN, lambda: session.show_twin("" if session.twin else "twin"), look="low")
        self._clear = Button("Clear", "Select nothing.", lambda: session.select_cluster(None), visible=False)
        self._legend, self._selected = Legend(height=36), Text("hint", _HOW)  # the map keeps its size
        self._maps = row(self._b.view, sizing_mode="stretch_both", styles={"min-height": "0", "align-items": "stretch"})
        whole = Button("Reset view", "Show the whole map.", self._show_whole)
        self.view = column(
            wrapping(
                *Form(session, ["layout"]).views, *ColourControls(session).views, self._twin_button, self._pin, least=92
            ),
            trail(session),
            self._maps,
            self._sketch.view,
            self._legend,
            row(self._tool.view, whole, self._selected, self._clear, min_height=40),
            SelectionBar(session).view,
            styles={"padding": "4px 12px", "flex": "1 1 0", "min-width": "var(--least-map, 480px)"},
        )
        session.watch(self._split, "pinned")
        session.watch(self._add_twin, "twin")
        session.watch(self._follow_probe, "probed")
        session.watch(self._refresh, "shown", "frame", "colour_by", "pinned", "other", "changes_only", "dark")
        session.watch(self._draw, "selection", "pointed_at")
        session.watch(self._tell_selection, "selection", "shown")
        session.watch(self._warm_up, "activity", "at_rest")
        self._warm = False

    @property
    def maps(self) -> dict[str, MapView]:
        """Those on the screen, by their titles."""
        every = {"Map": self._b, "Map A": self._a, "Twin's map": self._twin and self._twin.map}
        return {title: own for title, own in every.items() if own and own.view.visible and own.drawn}

    # What the user does

    def _toggle_pin(self) -> None:
        self._session.compare(None) if self._session.pinned else editing.pin(self._session)

    def _use_tool(self) -> None:
        for view in filter(None, (self._a, self._b)):
            view.use_lasso(self._tool.value == "Lasso")
        if self._tool.value != "Graph":
            self._session.probed = None
        self._tell_selection()

    def _follow_probe(self) -> None:
        if (probing := self._session.probed is not None) != (self._tool.value == "Graph"):
            self._tool.set("Graph" if probing else "Pan")
            self._use_tool()

    def _tap(self, cell: int | None, adding: bool) -> None:
        if self._tool.value == "Graph":
            if cell is not None and (shown := self._drawn()):
                self._session.probed = int(shown.kept.rows[cell])
        elif cell is None:
            self._session.selection = self._session.selection if adding else None
        elif self._session.other:
            self._tap_side("B", self._session.other, cell)
        elif shown := self._drawn():
            self._session.toggle_cluster(int(shown.clusters.groups.codes[cell]), adding)

    def _tap_pinned(self, cell: int | None, _: bool) -> None:
        self._tap_side("A", self._session.pinned, cell)

    def _tap_side(self, letter: str, side: Coloured | None, cell: int | None) -> None:
        if cell is not None and self._drawn() and side:
            group = side.groups.codes[cell]
            self._session.select_cells(f"{side.groups.names[group]} of {letter}", side.groups.codes == group)
        else:
            self._session.select_cluster(None)

    def _lasso(self, corners: np.ndarray) -> None:
        if not (self._picks and len(corners) > 2):
            return
        drawn = self._picks

        def select(mask: np.ndarray) -> None:
            if (shown := self._drawn()) and shown.pipeline.kept.key == drawn[0]:
                self._session.select_cells("Lasso", mask)

        test = Stage(
            "Selecting",
            lambda: inside(drawn[1].xy, corners),
            settings=(id(drawn), corners.tobytes()),
            transient=True,
        )
        self._lassoing.want((test,), select, self._session.complain)

    def _look_at(self, view: Any) -> None:
        half = 0.6 * max(view.x1 - view.x0, view.y1 - view.y0)
        self._window = ((view.x0 + view.x1) / 2, (view.y0 + view.y1) / 2, half) if half < 1 else None
        self._pick()

    def _show_whole(self) -> None:
        self._window = None
        self._b.show_whole()
        self._pick()

    # What is shown

    def _warm_up(self) -> None:
        if not self._warm:
            self._warm = True
            self._session.dispatch(
                lambda: self._session.engine.submit(raster.warm_up()), 0 if self._session.activity else 1.5
            )

    def _refresh(self) -> None:
        session = self._session
        if (shown := session.shown) is None:  # nothing of other data may stay
            self._picks = self._painting = None
            self._painting_key = self._picks_key = self._legend.object = ""
            self._b.clear()
            self._sketch.refresh()
            return
        kind, name = session.colour_by
        if kind == "finding" and name not in found_measures(shown):
            session.colour_by = kind, name = BY_CLUSTER
        if kind == "clusters":
            self._colouring.drop()
            self._painting, self._painting_key = None, ""
        elif (
            stage := session.painter(shown) if kind == "given" and session.painter else painting(shown, kind, name)
        ).key != self._painting_key:
            if self._picks and self._picks[0] != shown.pipeline.kept.key:
                self._painting = None
            self._painting_key = stage.key
            self._colouring.want((stage,), self._repaint, self._cannot_paint)
        if session.frame and session.frame.pipeline.positions.key != self._map_key:
            self._map_key = session.frame.pipeline.positions.key
            self._window = None
            self._b.show_whole()
        if not self._pick():
            self._draw()

    def _repaint(self, ready: Painting) -> None:
        self._painting = ready
        if not self._pick():
            self._draw()

    def _cannot_paint(self, problem: str) -> None:
        self._session.param.update(colour_by=BY_CLUSTER, problem=problem)

    def _split(self) -> None:
        pinned = self._session.pinned
        if pinned and self._a is None:
            self._a = MapView("pinned map", self._describe, self._tap_pinned, self._lasso, linked_to=self._b)
            on(self._a.plot, events.RangesUpdate, self._look_at)
            self._use_tool()
            self._maps.insert(0, self._a.view)
        if self._a:
            self._a.view.visible = pinned is not None
        self._pin.relabel(*(_UNPIN if pinned else _PIN))

    def _add_twin(self) -> None:
        if self._twin is None:
            self._twin = TwinMap(self._session)
            self._maps.append(self._twin.view)
        self._twin_button.relabel(*(_NO_TWIN if self._session.twin else _TWIN))

    def _pick(self) -> bool:
        """Ask for new picks if the view needs them, and say whether it did. They are drawn when they come."""
        frame, shown = self._session.frame, self._session.shown
        if not (frame and shown and frame.pipeline.kept.key == shown.pipeline.kept.key):
            return False
        stage = raster.picking(frame, self._window, raster.on_top(self._painting))
        if stage.key == self._picks_key or (self._picking.busy and not frame.settled):
            return False
        self._picks_key = stage.key

        def picked(picks: raster.Picks) -> None:
            self._picks = frame.pipeline.kept.key, picks
            self._draw()

        self._picking.want((stage,), picked, self._session.complain)
        return True

    def _drawn(self) -> Partition | None:
        """The partition, if the picks are of its cells."""
        shown = self._session.shown
        return shown if shown and self._picks and self._picks[0] == shown.pipeline.kept.key else None

    def _draw(self) -> None:
        session, shown = self._session, self._drawn()
        if not (shown and self._picks and session.frame):
            return
        right = session.other or shown.clusters
        picks, colours, paint = self._picks[1], theme(session.dark), self._painting or right
        lit = session.selection.mask if session.selection else None
        if lit is None and session.changes_only and session.pinned:
            lit = changed_company(session.pinned.groups, right.groups)
        if session.pointed_at is not None:
            lit = shown.clusters.groups.codes == session.pointed_at
        elif isinstance(paint, Measure) and session.selection and session.selection.cluster is not None:
            lit = None  # a marker must be seen in the other clusters too
        self._b.draw(picks, paint, paint if isinstance(paint, Coloured) else right, lit, colours)
        self._sketch.refresh()
        settling = "" if session.frame.settled else " (the map is not finished)"
        given = f"; coloured by {paint.title}" * (session.colour_by[0] == "given" and paint is not right)
        self._b.caption.text = f"{'B: ' * bool(session.pinned)}{right.title}{settling}{given}"
        if self._a and session.pinned:
            self._a.draw(picks, session.pinned, session.pinned, lit, colours)
            self._a.caption.text = f"A: {session.pinned.title}"
        if isinstance(paint, Measure):
            grey = (colours.grey, "not detected") if paint.scale == "expression" else None
            self._legend.show_scale(paint.legend, paint.low, paint.high, colours.scales[paint.scale], grey)
        elif self._painting and UNNAMED not in paint.called:
            self._legend.show_groups(paint)
        else:
            self._legend.object = ""

    def _describe(self, cell: int) -> str:
        if (shown := self._drawn()) is None:
            return ""
        groups, paint, pinned = shown.clusters.groups, self._painting, self._session.pinned
        cluster = groups.codes[cell]
        lines = [
            shown.pipeline.data.cells[shown.kept.rows[cell]],
            f"Cluster {groups.names[cluster]} ({groups.sizes[cluster]:,} cells)",
        ]
        if code := shown.work.names.codes[shown.kept.rows[cell]]:
            lines.append(f"Named {shown.work.names.names[code]}")
        lines += [f"Note: {text}" for text, rows in shown.work.notes if shown.kept.rows[cell] in rows][:3]
        if pinned:
            lines.append(f"In A: {pinned.groups.names[pinned.groups.codes[cell]]}")
        if other := self._session.other:
            lines.append(f"In B: {other.groups.names[other.groups.codes[cell]]}")
        if paint:
            value = (
                number(paint.values[cell])
                if isinstance(paint, Measure)
                else paint.groups.names[paint.groups.codes[cell]]
            )
            lines.append(f"{paint.title}: {value}")
        return "\n".join(line[:60] for line in lines)

    def _tell_selection(self) -> None:
        selection, shown = self._session.selection, self._session.shown
        self._clear.visible = selection is not None
        if not (selection and shown):
            self._selected.param.update(text=_PROBING if self._tool.value == "Graph" else _HOW, kind="hint")
            return
        text = f"{selection.title}: {selection.mask.sum():,} cells ({percent(selection.mask.mean())})"
        if not selection.clusters:
            groups = shown.clusters.groups
            counts = np.bincount(groups.codes[selection.mask])
            most = [cluster for cluster in np.argsort(-counts, kind="stable")[:3] if counts[cluster]]
            text += "; " + ", ".join(f"{counts[cluster]:,} in cluster {groups.names[cluster]}" for cluster in most)
        self._selected.param.update(text=text, kind="plain")
