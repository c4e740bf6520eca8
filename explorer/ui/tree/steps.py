"""k-means, Louvain and Leiden at work, one step at a time on the map."""

from dataclasses import replace
from functools import partial

import numpy as np

from explorer.core.cluster.trace import Moment
from explorer.core.colours import Coloured, Painting
from explorer.core.grouping import UNNAMED
from explorer.engine.stage import Stage
from explorer.state.painting import BY_CLUSTER
from explorer.state.scene import Scene
from explorer.state.session import Session
from explorer.state.shown import Partition
from explorer.ui.parts import Button, Links, Table, Text, number, row
from explorer.ui.tab import Tab

_MOST_LABELS = 25
_BROKEN = "Groups whose cells are not all linked to one another."


class Steps(Tab):
    words = ("last", *map(str, range(1, 50)))

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._drawn: tuple[Partition, tuple[Moment, ...]] | None = None
        self._at, self._painted = 0, BY_CLUSTER
        self._heading, self._how, self._broken = Text("heading"), Text("plain"), Links("note")
        self._table = Table("Steps", choose=self._go)
        self._back = Button("Step back", "Show the step before.", lambda: self._go(self._at - 1))
        self._on = Button("Step on", "Show the next step.", lambda: self._go(self._at + 1), look="contained")
        self.body.objects = [row(self._heading, self._back, self._on, height=40), self._how, self._broken, self._table]

    def arrange(self, scene: Scene) -> None:
        self._at = int(word) - 1 if (word := scene.word("show") or "1").isdecimal() else len(self.words)
        self._drawn = None

    @property
    def arrangement(self) -> dict[str, str]:
        return {"show": str(self._at + 1)}

    def set_open(self, is_open: bool) -> None:
        if not is_open:
            self._wipe()
        super().set_open(is_open)

    def say(self, message: str) -> None:
        self._wipe()
        super().say(message)

    def _wipe(self) -> None:
        self.session.centres = None
        if self.session.colour_by == self._painted:
            self.session.colour_by = BY_CLUSTER

    def update(self, shown: Partition) -> None:
        if shown.pipeline.settings.reuse.reuse_labels:
            self.say("These clusters come from the file, so there are no steps to show.")
            return

        def draw(moments: tuple[Moment, ...]) -> None:
            at = 0 if self._drawn and self._drawn[1] is not moments else self._at
            self._drawn = shown, moments
            self._list(moments)
            self._go(at)

        self.compute((shown.pipeline.trace(shown.clusters.groups),), draw)

    def _list(self, moments: tuple[Moment, ...]) -> None:
        heads = [{"title": "Step"}, {"title": "Groups"}, {"title": moments[0].score[0]}]
        heads += [{"title": "In pieces", "tip": _BROKEN}] * (moments[0].broken is not None)
        rows = [
            [
                own.title,
                f"{len(own.groups):,}",
                number(own.score[1]),
                *(() if own.broken is None else [str(len(own.broken))]),
            ]
            for own in moments
        ]
        self._table.show(heads, [{"key": place, "cells": cells} for place, cells in enumerate(rows)])

    def _go(self, place: int) -> None:
        if not (self._drawn and self._drawn[0] is self.session.shown):
            return
        shown, moments = self._drawn
        self._table.chosen = self._at = at = min(max(place, 0), len(moments) - 1)
        moment = moments[at]
        self._back.disabled, self._on.disabled = at == 0, at == len(moments) - 1
        self._heading.text, self._how.text = moment.title, moment.how
        broken = np.empty(0, int) if moment.broken is None else moment.broken
        select = partial(self.session.select_cells, "A group in pieces", np.isin(moment.groups.codes, broken[:1]))
        self._broken.show(
            [f"Groups in pieces that no edge joins: {len(broken)}.", ("Select one", select)] * bool(len(broken))
        )
        self.session.paint_by(title := f"step {at + 1}", partial(_painter, shown, moment, title))
        self.session.centres, self._painted = moment.centre_of, self.session.colour_by
        self.read(
            step=at + 1, last_step=len(moments), groups=len(moment.groups), broken=len(broken), score=moment.score[1]
        )


def _painter(of: Partition, moment: Moment, title: str, shown: Partition) -> Stage[Painting]:
    """Until the steps of a new partition come, its own clusters stand in."""

    def paint() -> Painting:
        if shown.pipeline.clusters.key != of.pipeline.clusters.key:
            return shown.clusters
        many = len(moment.groups) > _MOST_LABELS
        return replace(Coloured.of(title, moment.groups, shown.clusters), called=(UNNAMED,) * len(moment.groups) * many)

    return Stage("Colouring", paint, (), (moment.groups, title, id(shown)), transient=True)
