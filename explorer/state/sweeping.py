"""A tab's sweep. It runs one setting at a time, which leaves a core for the screen."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from explorer.core.grouping import Grouping
from explorer.core.preprocess.qc import KeptCells
from explorer.engine.stage import side_by_side
from explorer.engine.sweep import Grid, Point, points
from explorer.state.session import Session


@dataclass(frozen=True, eq=False)
class Done:
    point: Point
    rows: np.ndarray
    groups: Grouping
    scores: dict[str, float]


class Sweeping:
    def __init__(self, session: Session, on_change: Callable[[], None]) -> None:
        self._session, self._slot, self._on_change = session, session.slot(), on_change
        self._elsewhere = session.slot()  # with a Dask cluster, all settings start at once
        self._points: list[Point] = []
        self.done: list[Done] = []
        session.watch(self._forget_other_data, "work")

    @property
    def total(self) -> int:
        return len(self._points)

    def start(self, grid: Grid) -> None:
        if data := self._session.data:
            self._points, self.done = points(data, self._session.options, grid), []
            if self._session.engine.scheduler:
                jobs = [(point.pipeline.clusters, point.pipeline.scores) for point in self._points]
                self._elsewhere.want((side_by_side("Sweeping", jobs),), lambda _: None, self._session.complain)
            self._next(self.done)
            self._on_change()

    def _next(self, done: list[Done]) -> None:
        if done is not self.done or len(done) == self.total:
            return
        point = self._points[len(done)]

        def take(kept: KeptCells, groups: Grouping, scores: dict[str, float]) -> None:
            done.append(Done(point, kept.rows, groups, scores))
            self._session.dispatch(lambda: self._next(done))
            self._on_change()

        self._slot.want(
            (point.pipeline.kept, point.pipeline.clusters, point.pipeline.scores), take, self._session.complain
        )

    def _forget_other_data(self) -> None:
        if self._points and self._session.data and self._points[0].pipeline.data.in_view != self._session.data.in_view:
            self._points, self.done = [], []
            self._slot.drop()
            self._elsewhere.drop()
