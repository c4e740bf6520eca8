"""Asks for the clusters and the map of a tab's settings, and brings them onto its screen."""

import time
from dataclasses import replace
from typing import TYPE_CHECKING, Any
from uuid import uuid4

import numpy as np

from explorer.core.colours import PALETTE
from explorer.core.embed.layout import Positions
from explorer.core.grouping import Grouping
from explorer.core.preprocess.pca import Components
from explorer.core.preprocess.qc import KeptCells
from explorer.engine.caption import describe
from explorer.engine.pipeline import Pipeline
from explorer.engine.request import Progress, Request
from explorer.engine.stage import Stage
from explorer.engine.work import Found, Work
from explorer.state.shown import Frame, Partition, Selection

if TYPE_CHECKING:
    from explorer.state.session import Session

MAP_SECONDS, _SETTLE_SECONDS = 0.07, 0.15


class Results:
    def __init__(self, session: "Session") -> None:
        self._session = session
        self._clustering, self._laying_out = session.slot(), session.slot()
        self._ahead: list[Request[Any]] = []
        self._wanted_map, self._asked_at = "", 0.0
        self._last_coloured: Partition | None = None
        self._unmerged: Grouping | None = None

    def ask(self, pipeline: Pipeline, work: Work) -> None:
        self._asked_at, complain = time.monotonic(), self._session.complain

        def cluster(own: Pipeline) -> None:
            stages = own.kept, own.components, own.unmerged, own.clusters
            self._clustering.want(stages, lambda *results: self._show(own, work, *results), complain)

        if pipeline.lacks_resolution:
            self._clustering.want((pipeline.survey,), lambda survey: cluster(pipeline.following(survey)), complain)
        else:
            cluster(pipeline)
        self._lay_out(pipeline)

    def forget(self) -> None:
        """Other data follow."""
        self._last_coloured, self._wanted_map = None, ""

    def stop_ahead(self) -> None:
        self._work_ahead([])

    @property
    def is_ahead(self) -> bool:
        return not all(request.future.done() for request in self._ahead)

    @property
    def is_paused(self) -> bool:
        return self._clustering.paused

    def _show(
        self, pipeline: Pipeline, work: Work, kept: KeptCells, pcs: Components, unmerged: Grouping, groups: Grouping
    ) -> None:
        session = self._session
        before, changes = session.shown, dict[str, Any](pinned=session.pinned, pointed_at=None)
        if before and before.pipeline.kept.key != pipeline.kept.key:
            changes |= {"selection": None, "held": None} | session.sides_of(kept.rows)
        elif before and (selection := session.selection):
            if selection.cluster is not None:  # follow its cells
                changes["selection"] = Selection.of(groups, [int(np.bincount(groups.codes[selection.mask]).argmax())])
            elif before.pipeline.clusters.key != pipeline.clusters.key:
                changes["selection"] = Selection(
                    "The selection" if selection.clusters else selection.title, selection.mask
                )
        last, like = self._last_coloured, changes["pinned"]
        if before and before.clusters.groups is groups:
            like = before.clusters
        elif last and last.work.at == work.at and not like:
            like = last.clusters.moved(last.kept.rows, kept.rows)
        clusters = work.coloured(describe(pipeline), kept.rows, groups, like)
        notes = tuple(filter(None, (pipeline.data.focus.note, *pcs.notes, *groups.notes)))
        shown, self._unmerged = Partition(pipeline, kept, clusters, notes, work), unmerged
        if len(groups) <= len(PALETTE):
            self._last_coloured = shown
        session.param.update(shown=shown, **changes)
        self._record()
        waited = time.monotonic() - self._asked_at  # after a long wait, no slider is in motion
        session.dispatch(lambda: self.come_to_rest(shown), max(_SETTLE_SECONDS - waited, MAP_SECONDS / 2))

    def _record(self) -> None:
        """What is on the screen goes into the work, so that the project file holds it."""
        session = self._session
        shown, frame, work = session.shown, session.frame, session.work
        if work and shown and self._unmerged and session.is_current:
            xy = frame.xy if frame and frame.key == shown.pipeline.positions.key else None
            used = shown.pipeline.settings.explicit()
            if xy is None and (old := work.view.found) and old.asked == work.asked:
                xy = old.xy
            session.work = work.with_view(found=Found(work.asked, used, shown.kept, self._unmerged, shown.clusters, xy))
            session.keeper.save(session.work, False)

    def come_to_rest(self, shown: Partition) -> None:
        session = self._session
        if shown is not session.shown or not session.on_screen:
            return
        settings = shown.pipeline.settings
        now = getattr(settings.method, "resolution", None) or 1
        nearest_first = sorted(settings.method.stops, key=lambda stop: abs(np.log(stop / now)))
        methods = [replace(settings.method, resolution=stop, clusters=None) for stop in nearest_first]  # type: ignore[call-arg]
        self._work_ahead([shown.pipeline.clusters_by(method) for method in methods])
        session.at_rest = shown

    def _work_ahead(self, stages: list[Stage[Any]]) -> None:
        old, engine = self._ahead, self._session.engine
        self._ahead = [engine.submit(stage, ahead=True) for stage in stages if engine.cache.peek(stage) is None]
        for request in old:
            request.cancel()

    def _lay_out(self, pipeline: Pipeline) -> None:
        session, stage = self._session, pipeline.positions
        if stage.key == self._wanted_map:
            return
        self._wanted_map = stage.key

        def settling(news: Progress) -> None:
            if news.preview is not None and news.stage.key == stage.key:
                session.frame = Frame(news.preview, uuid4().hex, pipeline, False)

        def settled(positions: Positions) -> None:
            session.frame = Frame(positions.xy, stage.key, pipeline, True, positions.notes)
            self._record()

        def failed(problem: str) -> None:
            self._wanted_map, session.problem = "", problem

        self._laying_out.want((stage,), settled, failed, settling)
