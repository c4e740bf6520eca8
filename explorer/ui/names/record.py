"""All names, notes, drops, merges and zooms, each of which can be taken back."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from explorer.engine.work import Cells, Work
from explorer.state.session import Session
from explorer.state.shown import Partition
from explorer.ui.parts import Button, Table, Text, row
from explorer.ui.tab import Tab


@dataclass(frozen=True, eq=False)
class _Entry:
    kind: str
    text: str
    rows: np.ndarray | None
    verb: str
    undo: Callable[[Work], Work]


class Record(Tab):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._entries: dict[str, _Entry] = {}
        self._table, self._text = Table("Record", choose=self._choose), Text("plain")
        self._undo = Button("Remove", "Take this back.", self._take_back, visible=False)
        self.body.objects = [Text("hint", "Click a row to select its cells."), self._table, row(self._text, self._undo)]

    def update(self, shown: Partition) -> None:
        self._entries = {f"{own.kind} {place} {own.text}": own for place, own in enumerate(_entries(shown.work))}
        if not self._entries:
            self.say("Nothing yet. Select cells, then name, note, merge, drop or zoom into them below the map.")
            return
        self.reveal()
        rows = [
            {
                "key": key,
                "cells": [
                    {"text": own.text, "tip": own.text},
                    own.kind,
                    "" if own.rows is None else f"{len(own.rows):,}",
                ],
            }
            for key, own in self._entries.items()
        ]
        self._table.show([{"title": title} for title in ("", "What", "Cells")], rows)
        self._offer()

    def _offer(self) -> None:
        entry = self._entries.get(self._table.chosen)
        self._text.text, self._undo.visible = entry.text if entry else "", entry is not None
        self._undo.relabel(entry.verb if entry else "Remove", "Take this back.")

    def _choose(self, key: str) -> None:
        self._table.chosen = key
        self._offer()
        if (entry := self._entries.get(key)) and entry.rows is not None and (shown := self.session.shown):
            self.session.select_cells(entry.text[:60], np.isin(shown.kept.rows, entry.rows))

    def _take_back(self) -> None:
        if entry := self._entries.get(self._table.chosen):
            self.session.edit(entry.undo)


def _entries(work: Work) -> list[_Entry]:
    named = list(zip(work.names.names, work.names.members(), strict=True))[1:]
    return [
        *(_Entry("name", name, rows, "Remove", partial(Work.name, text="", cells=Cells(rows))) for name, rows in named),
        *(_Entry("note", text, rows, "Remove", partial(Work.remove_note, text=text)) for text, rows in work.notes),
        *(
            _Entry("dropped", why, rows, "Restore", partial(Work.restore, reason=why))
            for why, rows in work.drops.items()
        ),
        *[_Entry("merged", f"Clusters of {work.at}", None, "Divide again", Work.unmerge)] * bool(work.view.merges),
        *(
            _Entry("zoom", name, view.rows, "Remove", partial(Work.remove_zoom, title=name))
            for name, view in work.views.items()
            if view.parent
        ),
    ]
