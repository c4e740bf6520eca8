"""The saved work on this computer."""

import time
from pathlib import Path
from typing import Any
from uuid import uuid4

from explorer.engine.stage import Stage
from explorer.state.opening import Opening
from explorer.state.seat import Seat
from explorer.state.session import Session
from explorer.ui.parts import Table, column

_VISIBLE_ROWS = 4


class RecentWork:
    def __init__(self, session: Session) -> None:
        self._session, self._slot, self._paths = session, session.slot(), list[Path]()
        self._table = Table("Saved work", choose=lambda key: session.keeper.open(Opening([self._paths[key]])))
        self.view = column(self._table, visible=False)
        session.watch(self._look, "opened", "notice")
        self._look()

    def _look(self) -> None:
        stage = Stage("Looking for saved work", lambda: _listing(self._session.seat), (), uuid4(), transient=True)
        self._slot.want((stage,), self._show, self._session.complain)

    def _show(self, found: list[tuple[Path, list[Any]]]) -> None:
        self._paths = [path for path, _ in found]
        heads = [{"title": "Saved work", "tip": "Click to open it."}, {"title": "Last changed"}]
        self._table.show(heads, [{"key": key, "cells": cells} for key, (_, cells) in enumerate(found)])
        height = 28 + 25 * min(len(found), _VISIBLE_ROWS)
        self.view.param.update(visible=bool(found), styles=self.view.styles | {"flex": f"0 0 {height}px"})


def _listing(seat: Seat) -> list[tuple[Path, list[Any]]]:
    return [
        (
            path,
            [
                {
                    "text": header.name + " (copy)" * (path != seat.shelf.place(header.fingerprint)),
                    "tip": seat.conceal(str(path)),
                },
                time.strftime("%Y-%m-%d %H:%M", time.localtime(path.stat().st_mtime)),
            ],
        )
        for path, header in seat.shelf.projects()
        if header.revision
    ]
