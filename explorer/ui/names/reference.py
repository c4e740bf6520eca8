"""Labels carried over from an annotated file."""

import re
from functools import partial
from typing import Any

from explorer.core.colours import Coloured, Painting
from explorer.core.grouping import UNASSIGNED, Grouping
from explorer.core.naming.names import make_up
from explorer.engine.naming import transferring
from explorer.engine.stage import Stage
from explorer.engine.work import ALL, Cells, Work
from explorer.io.dataset import Dataset
from explorer.state.opening import Opening, Upload
from explorer.state.session import Session
from explorer.state.shown import Partition
from explorer.ui import widgets
from explorer.ui.data.drop_zone import DropZone
from explorer.ui.parts import Button, Table, Text, percent, row
from explorer.ui.tab import Tab

_HOW = "Open an annotated file of the same kind of tissue. Cells that are unlike all of it stay unassigned."
_MOST_ROWS = 300


class Reference(Tab):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._reference: Dataset | None = None
        self._drawn: tuple[Partition, Grouping] | None = None
        self._reading = session.slot()
        self._column = widgets.select("Labels", "The reference's annotation.", {"": ""}, lambda _: self.refresh())
        self._table = Table("Carried labels", choose=session.toggle_cluster)
        paint = Button("Show on the map", "Colour the cells by these labels.", self._paint, look="low")
        apply = Button("Accept", "Make them the names of the cells that have none.", self._accept, look="low")
        self._heading = Text("heading")
        if session.seat.is_student:
            offered = {"Choose…": ()} | {offer.title: offer.paths for offer in session.seat.offers.values()}
            tip = "Annotated data that the teacher offers."
            self.view[:0] = [widgets.select("Reference", tip, offered, self._read).view]
        else:
            self.view[:0] = [
                row(*widgets.path_box("Reference's path", "In any format that can be opened.", "Read", self._read)),
                DropZone(session, "Drop an annotated reference", lambda upload: self._read(upload.paths, upload)),
            ]
        self.body.objects = [row(self._column.view, paint, apply), self._heading, self._table]

    def _read(self, paths: list[Any], *uploads: Upload) -> None:
        def take(data: Dataset, *_: Upload) -> None:
            if not (columns := [name for name, own in data.categories.items() if len(own) > 1]):
                self.say(f"{data.name} has no annotation to take labels from.")
                return
            likely = (name for name in columns if re.search("type|label|annot|class", name, re.IGNORECASE))
            self._reference = data
            self._column.set(next(likely, columns[0]), options=columns)
            self.refresh()

        def read(plan: tuple[Opening, Stage[Dataset]]) -> None:
            self._reading.want(plan[1:], lambda data: take(data, *uploads), self.say)

        if paths:
            self._reading.want((Opening(paths).plan(self.session.seat),), read, self.say)

    def _labels(self, shown: Partition) -> Stage[Grouping]:
        """Found among all cells, whose variety sets the floor of each gene."""
        assert self._reference
        whole = shown.work.go_to(ALL).pipeline(shown.pipeline.data)
        parents = transferring(whole, self._reference, self._column.value), whole.kept, shown.pipeline.kept
        return Stage(
            "Carrying labels over",
            lambda found, every, own: found.spread(every.rows, shown.work.cells).take(own.rows),
            parents,
        )

    def update(self, shown: Partition) -> None:
        if self._reference:
            self.compute((self._labels(shown),), partial(self._draw, shown))
        else:
            self.say(_HOW)

    def _draw(self, shown: Partition, labels: Grouping) -> None:
        self._drawn, clusters, rows = (shown, labels), shown.clusters, []
        self._heading.text = f"{percent(1 - len(labels.assigned) / len(labels.codes))} of the cells are {UNASSIGNED}"
        for cluster, shares in enumerate(make_up(clusters.groups, labels)[:_MOST_ROWS]):
            first, *rest = [f"{name} {percent(share)}" for name, share in shares.items()] or ["many labels"]
            name = {"text": clusters.label(cluster), "swatch": clusters.colours[cluster]}
            rows.append({"key": cluster, "cells": [name, {"text": first, "under": ", ".join(rest)}]})
        self._table.show([{"title": "Cluster"}, {"title": "Its cells are most like"}], rows)

    def _paint(self) -> None:
        def painter(shown: Partition) -> Stage[Painting]:
            return Stage(
                "Colouring",
                lambda own: Coloured.of(title, own, shown.clusters),
                (self._labels(shown),),
                title,
                transient=True,
            )

        if self._reference:
            self.session.paint_by(title := f"{self._column.value} from {self._reference.name}", painter)

    def _accept(self) -> None:
        if not (self._drawn and self._reference):
            return
        (shown, labels), source = self._drawn, f"labels carried over from {self._reference.name}, after scmap"

        def named(work: Work) -> Work:
            for name, members in zip(labels.names[: labels.count], labels.members(), strict=False):
                rows = shown.kept.rows[members]
                if len(rows := rows[work.names.codes[rows] == 0]):
                    work = work.name(name, Cells(rows, {"source": source}))
            return work

        self.session.edit(named)
