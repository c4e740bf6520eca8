"""One browser tab: its settings, the results on its screen, its selection and its pins."""

from collections.abc import Callable
from dataclasses import replace
from itertools import count
from typing import Any
from uuid import uuid4

import numpy as np
import param

from explorer.core.embed.layout import Positions
from explorer.core.errors import Refusal
from explorer.core.grouping import Grouping
from explorer.core.preprocess.pca import Components
from explorer.core.preprocess.qc import KeptCells
from explorer.engine.jobs import Engine, Progress, Request
from explorer.engine.pipeline import Pipeline
from explorer.engine.presets import PRESETS
from explorer.engine.settings import OPTIONS, Settings, fits
from explorer.engine.stage import Stage
from explorer.io.dataset import Dataset
from explorer.state.caption import describe
from explorer.state.colours import PALETTE, Coloured
from explorer.state.opening import Opening
from explorer.state.pins import Pin, as_columns
from explorer.state.shown import Frame, Partition, Selection
from explorer.state.slot import Dispatch, Slot

_OF_CLUSTERING = {"method", "resolution", "clusters", "neighbors"}
_MAP_SECONDS, _SETTLE_SECONDS = 0.07, 0.15


class Session(param.Parameterized):
    """Views watch these parameters, and change them through the methods."""

    data: Dataset | None = param.Parameter()
    opened: Opening | None = param.Parameter(doc="Where `data` came from.")
    tried: Opening | None = param.Parameter(doc="The last that was asked for, which may have failed.")
    settings: Settings = param.Parameter()
    shown: Partition | None = param.Parameter()
    at_rest: Partition | None = param.Parameter(doc="`shown`, once it has stood a moment: the map goes first.")
    frame: Frame | None = param.Parameter()
    pins: tuple[Pin, ...] = param.Parameter(())
    pinned: Coloured | None = param.Parameter(doc="A, of the cells shown.")
    other: Coloured | None = param.Parameter(doc="B, unless that is the live partition.")
    changes_only: bool = param.Boolean(doc="Light up only the cells that changed company between A and B.")
    twin: str = param.String(doc="The kind of look-alike that stands beside the map, if any.")
    twin_shown: Partition | None = param.Parameter()
    markers_wanted = param.Event()
    selection: Selection | None = param.Parameter()
    pointed_at: int | None = param.Parameter(doc="The cluster whose row is under the pointer.")
    colour_by: tuple[str, str] = param.Parameter(("clusters", ""), doc="A kind of colouring, and a name.")
    activity: Progress | None = param.Parameter()
    on_screen: bool = param.Boolean(doc="The browser has drawn the page.")
    stopped: bool = param.Boolean()
    problem: str = param.String()
    dark: bool = param.Boolean()

    def __init__(self, engine: Engine, dispatch: Dispatch, options: dict[str, Any]) -> None:
        super().__init__(settings=Settings.of(**options))
        self.engine, self.dispatch, self.options = engine, dispatch, dict(options)
        self._slots: list[Slot] = []
        self._reading, self._clustering, self._laying_out = self.slot(), self.slot(), self.slot()
        self._ahead: list[Request[Any]] = []
        self._wanted_map = ""
        self._last_coloured: Coloured | None = None
        self.sides: tuple[Pin | None, Pin | None] = None, None

    def slot(self, ahead: bool = False) -> Slot:
        self._slots.append(Slot(self.engine, self.dispatch, self._tell_activity, ahead))
        return self._slots[-1]

    def complain(self, problem: str) -> None:
        self.problem = problem

    def open(self, opening: Opening) -> None:
        """If it cannot be read, what is open stays open."""
        self.param.update(tried=opening, problem="")

        def read(stage: Stage[Dataset]) -> None:
            self._reading.want((stage,), lambda data: self._take(opening, data), self.complain)

        self._reading.want((opening.plan(),), read, self.complain)

    def forget_tried(self) -> None:
        self._reading.drop()
        self.param.update(tried=self.opened, problem="")

    def _take(self, opening: Opening, data: Dataset) -> None:
        before, changes = self.data, dict[str, Any]()
        if before and before.digest == data.digest:
            data = replace(data, pins=before.pins)
        if before and self.opened:
            # A choice of annotation or of filtering was made for those data, and is not carried over to others.
            again = opening.inputs == self.opened.inputs
            self.options = {
                name: value
                for name, value in self.options.items()
                if (again and fits(data, name, value)) or not (OPTIONS[name].among or name == "qc")
            }
            self.options |= {} if again else {"resolution": None}
            changes["colour_by"] = ("clusters", "")
            if data.digest != before.digest:
                for slot in self._slots:
                    slot.drop()
                self._work_ahead([])
                self.sides, self._last_coloured, self._wanted_map = (None, None), None, ""
                changes["pins"] = ()
                changes |= dict.fromkeys(("shown", "at_rest", "frame", "pinned", "other", "selection", "pointed_at"))
        # Only options from the command line can still be unfit.
        if unfit := [name for name, value in self.options.items() if not fits(data, name, value)]:
            complaint = f"These data have no {self.options[unfit[0]]!r}, so the option {unfit[0]} was left out."
            self.options = {name: value for name, value in self.options.items() if name not in unfit}
        self.param.update(data=data, opened=opening, settings=Settings.of(data, **self.options), **changes)
        self.update()
        if unfit:
            self.problem = complaint

    def appear(self) -> None:
        """The browser has drawn the page. Until now, work for the panels would only have delayed it."""
        self.on_screen = True
        if self.shown:
            self._come_to_rest(self.shown)

    def close(self) -> None:
        for slot in self._slots:
            slot.drop()
        self._work_ahead([])

    # Settings

    def update(self, **changes: Any) -> None:
        """Change some options. The old picture stays until the new one is ready."""
        if changes.keys() & _OF_CLUSTERING:
            changes.setdefault("reuse_labels", None)
        if "layout" in changes:
            changes.setdefault("reuse_map", None)
        if "batch" in changes:  # the markers' blocks follow it
            changes.setdefault("block", None)
        if "resolution" in changes:
            changes.setdefault("clusters", None)
        if "method" in changes:
            changes.setdefault("clusters", None)
        try:
            settings = Settings.of(self.data, **self.options | changes)
        except Refusal as refusal:
            self.problem = str(refusal)
            self.param.trigger("settings")
            return
        self.options |= changes
        if self.data is None:
            self.settings = settings
            return
        self.problem, pipeline, options = "", Pipeline(self.data, settings), dict(self.options)

        def cluster(own: Pipeline) -> None:
            stages = own.kept, own.components, own.clusters
            self._clustering.want(stages, lambda *results: self._show(own, options, *results), self.complain)

        if pipeline.lacks_resolution:
            self._clustering.want((pipeline.survey,), lambda survey: cluster(pipeline.following(survey)), self.complain)
        else:
            cluster(pipeline)
        self._lay_out(pipeline)
        self.settings = settings

    def restore(self, options: dict[str, Any]) -> None:
        """Go to the partition of these options. The map and the markers keep theirs."""
        kept = {"layout", "reuse_map", "lfc", *self.settings.layout.settings()}
        self.update(**{name: options.get(name) for name in OPTIONS if name not in kept})

    def use_recipe(self, name: str) -> None:
        """Another tool's, or with no name our own."""
        touched = {option for _, recipe in PRESETS.values() for option in recipe} | {"preset", "reuse_pcs"}
        self.update(**dict.fromkeys(touched) | (PRESETS[name][1] if name else {}))

    def cancel(self) -> None:
        """Stop all work. The controls go back to what is on the screen."""
        for slot in self._slots:
            slot.pause()
        self._work_ahead([])
        if self.shown and self.frame and self._clustering.paused:
            self._clustering.drop()
            self.options = self.shown.options | self._map_options(self.frame)
            self.settings = Settings.of(self.data, **self.options)
            if self._wanted_map != self.frame.pipeline.positions.key:
                self._laying_out.drop()
                self._wanted_map = self.frame.pipeline.positions.key if self.frame.settled else ""
        self._tell_activity()

    @staticmethod
    def _map_options(frame: Frame) -> dict[str, Any]:
        layout, stored = frame.pipeline.settings.layout, frame.pipeline.settings.reuse.reuse_map
        return {"layout": layout.name, "reuse_map": stored} | {
            name: getattr(layout, name) for name in layout.settings()
        }

    def resume(self) -> None:
        for slot in self._slots:
            slot.resume()
        self._tell_activity()

    # Selection and pin

    def select_cluster(self, cluster: int | None) -> None:
        self.selection = (
            Selection.of(self.shown.clusters.groups, cluster) if self.shown and cluster is not None else None
        )

    def toggle_cluster(self, cluster: int) -> None:
        self.select_cluster(None if self.selection and self.selection.cluster == cluster else cluster)

    def select_cells(self, title: str, mask: np.ndarray) -> None:
        self.selection = Selection(title, mask) if mask.any() else None

    def pin(self) -> None:
        """Keep the present partition, and make it A."""
        if (shown := self.shown) is None:
            return
        pin = next((pin for pin in self.pins if pin.coloured is shown.clusters), None)
        if pin is None:
            taken = {pin.name for pin in self.pins} | set(shown.pipeline.data.categories)
            # A removed voter's name stays taken, or its consensus would be restored with another's votes.
            taken |= {voter for pin in self.pins for voter in (pin.options or {}).get("voters") or ()}
            name = next(name for number in count(1) if (name := f"Pin {number}") not in taken)
            self.keep_pins((*self.pins, pin := Pin(name, shown.clusters, shown.kept.rows, shown.options)))
        self.compare(pin, self.sides[1])

    def keep_pins(self, pins: tuple[Pin, ...]) -> None:
        """They can vote in a consensus, so the engine gets them with the data."""
        if self.data:
            with param.discard_events(self):
                self.data = replace(self.data, pins=as_columns(pins, len(self.data.cells)))
            self.pins = pins
            if not fits(self.data, "voters", voters := self.options.get("voters")):
                self.update(voters=[name for name in voters or () if fits(self.data, "voters", name)])

    def annotation(self, name: str) -> Pin | None:
        """As a side of a comparison."""
        if (shown := self.shown) is None:
            return None
        groups = shown.pipeline.data.categories[name].take(shown.kept.rows)
        return Pin(name, Coloured.of(name, groups, self.pinned or shown.clusters), shown.kept.rows)

    def compare(self, a: Pin | None, b: Pin | None = None) -> None:
        """With no A there is one map; with no B, the right one shows the live partition."""
        self.sides, self.twin = (a, a and b), "" if a else self.twin
        if self.shown:
            self.param.update(**self._sides_of(self.shown.kept.rows))

    def show_twin(self, kind: str) -> None:
        """It takes the room that A would have."""
        self.compare(None)
        self.twin = kind

    def _sides_of(self, rows: np.ndarray) -> dict[str, Coloured | None]:
        return {
            name: side.of(rows) if side else None for name, side in zip(("pinned", "other"), self.sides, strict=True)
        }

    # Results

    def _show(
        self, pipeline: Pipeline, options: dict[str, Any], kept: KeptCells, pcs: Components, groups: Grouping
    ) -> None:
        before, sides, selection = self.shown, {"pinned": self.pinned, "other": self.other}, self.selection
        if before and before.pipeline.clusters.key == pipeline.clusters.key:
            clusters = before.clusters
        else:
            if before and before.pipeline.kept.key != pipeline.kept.key:
                selection, sides = None, self._sides_of(kept.rows)
                self._last_coloured = self._last_coloured and self._last_coloured.moved(before.kept.rows, kept.rows)
            clusters = Coloured.of(describe(pipeline), groups, sides["pinned"] or self._last_coloured)
            if len(groups) <= len(PALETTE):
                self._last_coloured = clusters
            if selection and selection.cluster is not None:  # follow its cells
                selection = Selection.of(groups, int(np.bincount(groups.codes[selection.mask]).argmax()))
        shown = Partition(pipeline, kept, clusters, (*pcs.notes, *groups.notes), options)
        self.param.update(shown=shown, selection=selection, pointed_at=None, **sides)
        self.dispatch(lambda: self._come_to_rest(shown), _SETTLE_SECONDS)

    def _come_to_rest(self, shown: Partition) -> None:
        if shown is not self.shown or not self.on_screen:
            return
        settings = shown.pipeline.settings
        now = getattr(settings.method, "resolution", None) or 1
        nearest_first = sorted(settings.method.stops, key=lambda stop: abs(np.log(stop / now)))
        methods = [replace(settings.method, resolution=stop, clusters=None) for stop in nearest_first]  # type: ignore[call-arg]
        self._work_ahead([shown.pipeline.clusters_by(method) for method in methods])
        self.at_rest = shown

    def _work_ahead(self, stages: list[Stage[Any]]) -> None:
        old = self._ahead
        self._ahead = [self.engine.submit(s, ahead=True) for s in stages if self.engine.cache.peek(s) is None]
        for request in old:
            request.cancel()

    def _lay_out(self, pipeline: Pipeline) -> None:
        stage = pipeline.positions
        if stage.key == self._wanted_map:
            return
        self._wanted_map = stage.key

        def settling(news: Progress) -> None:
            if news.preview is not None and news.stage.key == stage.key:
                self.frame = Frame(news.preview, uuid4().hex, pipeline, False)

        def settled(positions: Positions) -> None:
            self.frame = Frame(positions.xy, stage.key, pipeline, True, positions.notes)

        def failed(problem: str) -> None:
            self._wanted_map, self.problem = "", problem

        self._laying_out.want((stage,), settled, failed, settling)

    def _tell_activity(self) -> None:
        activity = next((slot.progress for slot in self._slots if slot.progress), None)
        stopped = any(slot.paused for slot in self._slots)
        if activity is not self.activity or stopped != self.stopped:
            self.param.update(activity=activity, stopped=stopped)

    def watch(self, action: Callable[[], None], *names: str) -> None:
        self.param.watch(lambda *_: action(), list(names))

    def watch_after_map(self, action: Callable[[], None], *names: str) -> None:
        """For widgets. Sent with the map, their redrawing would delay it; and they miss changes while they load."""
        due = False

        def act() -> None:
            nonlocal due
            due = False
            action()

        def changed() -> None:
            nonlocal due
            if self.on_screen and not due:
                due = True
                self.dispatch(act, _MAP_SECONDS)

        self.watch(changed, "on_screen", *names)
