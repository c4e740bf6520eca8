"""One browser tab: its settings, the results on its screen, its selection and its pin."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any
from uuid import uuid4

import numpy as np
import param

from explorer.core.cluster import METHODS
from explorer.core.embed.layout import Positions
from explorer.core.errors import Refusal
from explorer.core.grouping import Grouping
from explorer.core.preprocess.pca import Components
from explorer.core.preprocess.qc import KeptCells
from explorer.engine.jobs import Engine, Progress, Request
from explorer.engine.pipeline import Pipeline
from explorer.engine.settings import OPTIONS, Settings, fits
from explorer.engine.stage import Stage
from explorer.io.dataset import Dataset
from explorer.state.colours import PALETTE, Coloured
from explorer.state.opening import Opening
from explorer.state.slot import Dispatch, Slot

_OF_CLUSTERING = {"method", "resolution", "clusters", "neighbors"}
_MAP_SECONDS, _SETTLE_SECONDS = 0.07, 0.15


@dataclass(frozen=True, eq=False)
class Partition:
    """A finished clustering, with the pipeline that made it."""

    pipeline: Pipeline
    kept: KeptCells
    clusters: Coloured
    notes: tuple[str, ...]
    options: dict[str, Any]  # as they were given


@dataclass(frozen=True, eq=False)
class Frame:
    """The cells' places on the map."""

    xy: np.ndarray
    key: str
    pipeline: Pipeline
    settled: bool
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Selection:
    title: str
    mask: np.ndarray
    cluster: int | None = None  # if it is one whole cluster


class Session(param.Parameterized):
    """Views watch these parameters, and change them through the methods."""

    data: Dataset | None = param.Parameter()
    opened: Opening | None = param.Parameter(doc="Where `data` came from.")
    tried: Opening | None = param.Parameter(doc="The last that was asked for, which may have failed.")
    settings: Settings = param.Parameter()
    shown: Partition | None = param.Parameter()
    at_rest: Partition | None = param.Parameter(doc="`shown`, once it has stood a moment: the map goes first.")
    frame: Frame | None = param.Parameter()
    pinned: Coloured | None = param.Parameter()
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
        self._pin: tuple[Coloured, np.ndarray] | None = None  # with the rows that it was made on

    def slot(self) -> Slot:
        self._slots.append(Slot(self.engine, self.dispatch, self._tell_activity))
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
        if before and self.opened:
            # A choice of annotation or of filtering was made for those data, and is not carried over to others.
            again = opening.inputs == self.opened.inputs
            self.options = {
                name: value
                for name, value in self.options.items()
                if (again and fits(data, name, value)) or not (OPTIONS[name].among or name == "qc")
            }
            changes["colour_by"] = ("clusters", "")
            if data.digest != before.digest:
                for slot in self._slots:
                    slot.drop()
                self._work_ahead([])
                self._pin, self._last_coloured, self._wanted_map = None, None, ""
                changes |= dict.fromkeys(("shown", "at_rest", "frame", "pinned", "selection", "pointed_at"))
        if unfit := [
            name for name, value in self.options.items() if not fits(data, name, value)
        ]:  # from the command line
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
        if "method" in changes and self.shown:  # a method that needs a count starts from the present one
            count = METHODS[changes["method"]].settings().get("clusters")
            needed = count is not None and count.default is not None
            changes.setdefault("clusters", min(len(self.shown.clusters.groups), len(PALETTE)) if needed else None)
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
        self.problem, pipeline = "", Pipeline(self.data, settings)
        stages, options = (pipeline.kept, pipeline.components, pipeline.clusters), dict(self.options)
        self._clustering.want(stages, lambda *results: self._show(pipeline, options, *results), self.complain)
        self._lay_out(pipeline)
        self.settings = settings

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
        if cluster is None or self.shown is None:
            self.selection = None
        else:
            groups = self.shown.clusters.groups
            self.selection = Selection(f"Cluster {groups.names[cluster]}", groups.codes == cluster, cluster)

    def toggle_cluster(self, cluster: int) -> None:
        self.select_cluster(None if self.selection and self.selection.cluster == cluster else cluster)

    def select_cells(self, title: str, mask: np.ndarray) -> None:
        self.selection = Selection(title, mask) if mask.any() else None

    def pin(self, annotation: str | None = None) -> None:
        """Keep the present partition, or an annotation, as A."""
        if (shown := self.shown) is None:
            return
        pinned = shown.clusters
        if annotation is not None:
            pinned = Coloured.of(annotation, shown.pipeline.data.categories[annotation].take(shown.kept.rows), pinned)
        self._pin, self.pinned = (pinned, shown.kept.rows), pinned

    def unpin(self) -> None:
        self._pin = self.pinned = None

    # Results

    def _show(
        self, pipeline: Pipeline, options: dict[str, Any], kept: KeptCells, pcs: Components, groups: Grouping
    ) -> None:
        before, pinned, selection = self.shown, self.pinned, self.selection
        if before and before.pipeline.clusters.key == pipeline.clusters.key:
            clusters = before.clusters
        else:
            if before and before.pipeline.kept.key != pipeline.kept.key:
                selection = None
                self._last_coloured = self._last_coloured and self._last_coloured.moved(before.kept.rows, kept.rows)
                pinned = self._pin and self._pin[0].moved(self._pin[1], kept.rows)
            clusters = Coloured.of(describe(pipeline), groups, pinned or self._last_coloured)
            if len(groups) <= len(PALETTE):
                self._last_coloured = clusters
            if selection and selection.cluster is not None:  # follow its cells
                heir = int(np.bincount(groups.codes[selection.mask]).argmax())
                selection = Selection(f"Cluster {groups.names[heir]}", groups.codes == heir, heir)
        shown = Partition(pipeline, kept, clusters, (*pcs.notes, *groups.notes), options)
        self.param.update(shown=shown, pinned=pinned, selection=selection, pointed_at=None)
        self.dispatch(lambda: self._come_to_rest(shown), _SETTLE_SECONDS)

    def _come_to_rest(self, shown: Partition) -> None:
        if shown is not self.shown or not self.on_screen:
            return
        self.at_rest = shown
        settings = shown.pipeline.settings
        now = getattr(settings.method, "resolution", 1)
        nearest_first = sorted(settings.method.stops, key=lambda stop: abs(np.log(stop / now)))
        methods = [replace(settings.method, resolution=stop, clusters=None) for stop in nearest_first]  # type: ignore[call-arg]
        self._work_ahead([shown.pipeline.clusters_by(method) for method in methods])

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


def describe(pipeline: Pipeline) -> str:
    """The settings that tell one partition from another, in a few words."""
    settings = pipeline.settings
    options, defaults = settings.options(), Settings.of(pipeline.data, method=settings.method.name).options()
    if labels := settings.reuse.reuse_labels:
        return f"{labels}, from the file"
    words = [settings.method.label]
    if "resolution" in options:
        words.append(f"resolution {options['resolution']:g}")
    elif options.get("clusters"):
        words.append(f"k = {options['clusters']}")
    if "neighbors" in options:
        words.append(f"{options['neighbors']} neighbours")
    said = {
        "resolution",
        "clusters",
        "neighbors",
        "layout",
        "reuse_map",
        *settings.layout.settings(),
        *settings.markers.settings(),
    }
    changed = [
        name
        for name, value in options.items()
        if name not in said and value != defaults.get(name, OPTIONS[name].default)
    ]
    return ", ".join(words + [OPTIONS[name].phrase(options[name]) for name in changed])
