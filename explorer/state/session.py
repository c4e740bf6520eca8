"""One browser tab: its work, the results on its screen, and its selection."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import param

from explorer.core.colours import Coloured, Painting
from explorer.core.errors import Refusal
from explorer.engine.pins import Pin
from explorer.engine.pipeline import Pipeline
from explorer.engine.presets import PRESETS
from explorer.engine.request import Progress
from explorer.engine.settings import OPTIONS, Settings, fitting, overlaid
from explorer.engine.stage import Stage
from explorer.engine.work import Work
from explorer.io.dataset import Dataset
from explorer.state.history import History
from explorer.state.keeper import Keeper
from explorer.state.opening import Opening
from explorer.state.painting import BY_CLUSTER
from explorer.state.results import MAP_SECONDS, Results
from explorer.state.seat import Seat
from explorer.state.shown import Frame, Notice, Partition, Selection
from explorer.state.slot import Dispatch, Slot

_OF_THE_DATA = "shown", "at_rest", "frame", "pinned", "other", "selection", "held", "pointed_at", "probed"


class Session(param.Parameterized):
    """Views watch these parameters, and change them through the methods."""

    data: Dataset | None = param.Parameter(doc="With the work's focus and pins; only newly read data are announced.")
    opened: Opening | None = param.Parameter(doc="Where `data` came from.")
    tried: Opening | None = param.Parameter(doc="The last that was asked for, which may have failed.")
    work: Work | None = param.Parameter()
    saving: tuple[str, str] = param.Parameter(("", ""), doc="The state of the project file, and its place or fault.")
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
    held: Selection | None = param.Parameter(doc="The cells that the selection's markers are found against.")
    pointed_at: int | None = param.Parameter(doc="The cluster whose row is under the pointer.")
    probed: int | None = param.Parameter(doc="The cell whose neighbours and edges are drawn, by its row in the data.")
    centres: np.ndarray | None = param.Parameter(doc="The centre that each cell is averaged into, to be marked.")
    colour_by: tuple[str, str] = param.Parameter(BY_CLUSTER, doc="A kind of colouring, and a name.")
    activity: Progress | None = param.Parameter()
    on_screen: bool = param.Boolean(doc="The browser has drawn the page.")
    stopped: bool = param.Boolean()
    problem: str = param.String()
    notice: Notice | None = param.Parameter()
    dark: bool = param.Boolean()

    def __init__(self, seat: Seat, dispatch: Dispatch, options: dict[str, Any]) -> None:
        super().__init__(settings=Settings.of(**options))
        self.seat, self.engine, self.dispatch, self.history = seat, seat.engine, dispatch, History()
        self.readings: dict[object, dict[str, Any]] = {}  # the figures that each panel shows, for lessons to ask about
        self._slots: list[Slot] = []
        self.keeper = Keeper(self, dict(options))
        self._results = Results(self)
        self.sides: tuple[Pin | None, Pin | None] = None, None
        self.painter: Callable[[Partition], Stage[Painting]] | None = None  # for the kind of colouring "given"

    def slot(self, ahead: bool = False) -> Slot:
        self._slots.append(Slot(self.seat, self.dispatch, self._tell_activity, ahead))
        return self._slots[-1]

    def complain(self, problem: str) -> None:
        self.problem = problem

    def take(self, opening: Opening, data: Dataset, work: Work, keep_history: bool) -> None:
        """Data that have just been read."""
        changes: dict[str, Any] = {"colour_by": BY_CLUSTER}
        if not keep_history:
            self.history = History()
        if self.data and not (keep_history and data.digest == self.data.digest):
            self.close()
            self.sides = None, None
            self._results.forget()
            changes |= dict.fromkeys(_OF_THE_DATA)
        with param.parameterized.batch_call_watchers(self):
            self.param.update(data=work.dataset(data), opened=opening, **changes)
            self._apply(work)

    def appear(self) -> None:
        """The browser has drawn the page. Until now, work for the panels would only have delayed it."""
        self.on_screen = True
        if self.shown:
            self._results.come_to_rest(self.shown)

    def leave(self) -> None:
        """The tab is gone, and its parts must not be told of anything any more."""
        with param.discard_events(self):
            self.close()

    def close(self) -> None:
        for slot in self._slots:
            slot.drop()
        self._results.stop_ahead()

    # The work

    @property
    def options(self) -> dict[str, Any]:
        return self.work.options if self.work else {}

    def change(self, work: Work, gesture: object = None, set_aside: bool = False) -> None:
        """Go on to this work, which can be undone and is saved. The old picture stays until the new one is ready."""
        if self.work:
            self.history.leave(self.work, gesture)
            self._apply(work)
            self.keeper.save(self.work, True, set_aside)

    def edit(self, how: Callable[[Work], Work]) -> None:
        try:
            if self.work:
                self.change(how(self.work))
        except Refusal as refusal:
            self.problem = str(refusal)

    def travel(self, back: bool) -> None:
        """Undo or redo."""
        if self.work and (work := self.history.travel(self.work, back)):
            self._apply(work)
            self.keeper.save(self.work, True)

    def update(self, **changes: Any) -> None:
        """Change some options."""
        gesture = tuple(changes) if len(changes) == 1 else None
        try:
            Settings.of(self.data, **(given := overlaid(self.options, changes)))
            if self.work is None:
                raise Refusal("The settings can be changed once data are open.")
        except Refusal as refusal:
            self.problem = str(refusal)
            self.param.trigger("settings")
        else:
            self.change(self.work.using(given), gesture)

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
        self._results.stop_ahead()
        if self.work and self.shown and self.frame and self._results.is_paused and self.is_in_view(self.shown):
            drawn = self.frame.pipeline.settings
            of_map = {name: drawn.options().get(name) for name in ("layout", "reuse_map", *drawn.layout.settings())}
            self.change(self.work.using(self.shown.work.options | of_map))
        self._tell_activity()

    def resume(self) -> None:
        for slot in self._slots:
            slot.resume()
        self._tell_activity()

    @property
    def is_current(self) -> bool:
        """Whether the clusters on the screen are those of the present settings."""
        return bool(self.shown and self.is_in_view(self.shown) and self.shown.work.options == self.options)

    def is_busy(self, with_ahead: bool) -> bool:
        ahead = with_ahead and self._results.is_ahead
        return any(slot.busy and (with_ahead or not slot.ahead) for slot in self._slots) or ahead

    def is_in_view(self, shown: Partition) -> bool:
        """Whether it is of the present zoom, drops and merges."""
        return self.work is not None and _in_view(shown.work) == _in_view(self.work)

    def _apply(self, work: Work) -> None:
        assert self.data
        data = self.data
        if not (self.work and _in_view(work) == _in_view(self.work) and work.pins is self.work.pins):
            with param.discard_events(self):
                self.data = data = work.dataset(data)
        if (usable := fitting(data, work.options)) != work.options:  # they named a table that has been taken away
            work = work.using(usable)
        pipeline = Pipeline(data, Settings.of(data, **usable))
        self.param.update(work=work, problem="")
        if work.pins is not self.pins:
            self.compare(*(side and _successor(side, work.pins) for side in self.sides))
            self.pins = work.pins

        self._results.ask(pipeline, work)
        self.settings = pipeline.settings

    # The selection, and what stands beside the map

    def select_cluster(self, cluster: int | None) -> None:
        self._select([] if cluster is None else [cluster])

    def toggle_cluster(self, cluster: int, adding: bool = False) -> None:
        chosen = set(self.selection.clusters if self.selection else ())
        self._select(chosen ^ {cluster} if adding or chosen == {cluster} else {cluster})

    def _select(self, clusters: Iterable[int]) -> None:
        self.selection = Selection.of(self.shown.clusters.groups, clusters) if self.shown else None

    def select_cells(self, title: str, mask: np.ndarray, **how: Any) -> None:
        self.selection = Selection(title, mask, (), how) if mask.any() else None

    def paint_by(self, title: str, painter: Callable[[Partition], Stage[Painting]]) -> None:
        self.painter, again = painter, self.colour_by == ("given", title)
        self.colour_by = "given", title
        if again:
            self.param.trigger("colour_by")

    def compare(self, a: Pin | None, b: Pin | None = None) -> None:
        """With no A there is one map; with no B, the right one shows the live partition."""
        self.sides, self.twin = (a, a and b), "" if a else self.twin
        if self.shown:
            self.param.update(**self.sides_of(self.shown.kept.rows))

    def show_twin(self, kind: str) -> None:
        """It takes the room that A would have."""
        self.compare(None)
        self.twin = kind

    def sides_of(self, rows: np.ndarray) -> dict[str, Coloured | None]:
        return {
            name: side.of(rows) if side else None for name, side in zip(("pinned", "other"), self.sides, strict=True)
        }

    # For the views

    def _tell_activity(self) -> None:
        activity = next((slot.progress for slot in self._slots if slot.progress), None)
        stopped = any(slot.paused for slot in self._slots)
        if activity is not self.activity or stopped != self.stopped:
            self.param.update(activity=activity, stopped=stopped)

    def watch(self, action: Callable[[], None], *names: str) -> None:
        self.param.watch(lambda *_: action(), list(names))

    def watch_after_map(self, action: Callable[[], object], *names: str) -> None:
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
                self.dispatch(act, MAP_SECONDS)

        self.watch(changed, "on_screen", *names)


def _in_view(work: Work) -> tuple[object, ...]:
    view = work.view
    return work.at, id(view.rows), list(map(id, work.drops.values())), view.merges, list(view.saved)


def _successor(side: Pin, pins: tuple[Pin, ...]) -> Pin | None:
    """A side of the comparison, after the pins have changed."""
    return side if side.options is None else next((pin for pin in pins if pin.coloured is side.coloured), None)
