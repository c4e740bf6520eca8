"""Choosing A and B, and the pages that compare them."""

from functools import partial
from typing import Any

from explorer.engine.pins import Pin
from explorer.state import editing
from explorer.state.session import Session
from explorer.ui import widgets
from explorer.ui.compare.alluvial import Alluvial
from explorer.ui.compare.grids import LinkGrids, OverlapGrid, PurityGrids, RandGrid
from explorer.ui.compare.pin_list import PinList
from explorer.ui.pages import Pages
from explorer.ui.parts import Button, row

_UNSET, _PRESENT = ("unset", ""), ("present", "")
_PAGES = {
    "Counts": OverlapGrid,
    "Jaccard": partial(OverlapGrid, jaccard=True),
    "Flow": Alluvial,
    "Rand": RandGrid,
    "Purity": PurityGrids,
    "Modularity": LinkGrids,
    "Pins": PinList,
}


class ComparePanel(Pages):
    pages = _PAGES

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._sides = [
            widgets.select(
                letter, f"The grouping on the {side} map.", {"Nothing": _UNSET}, partial(self._choose, place)
            )
            for place, (letter, side) in enumerate((("A", "left"), ("B", "right")))
        ]
        self._changes = widgets.checkbox(
            "Only cells that changed company",
            "Light up the cells whose group in B is not their A group's counterpart.",
            lambda wanted: session.param.update(changes_only=wanted),
        )  # fmt: skip
        self._markers = Button(
            "Their markers", "Show the markers of the selected cells.", lambda: session.param.trigger("markers_wanted")
        )
        self.body[:0] = [row(*(side.view for side in self._sides)), row(self._changes.view, self._markers, height=34)]
        session.watch_after_map(self._list, "pins", "pinned", "other", "data", "selection")
        self._list()

    def _choose(self, place: int, choice: tuple[str, str]) -> None:
        session, sides = self.session, list(self.session.sides)
        if choice == _PRESENT:
            editing.pin(session)
            return
        kind, name = choice
        sides[place] = (
            editing.annotation(session, name)
            if kind == "annotation"
            else next((p for p in session.pins if p.name == name), None)
        )
        session.compare(*sides)

    def _list(self) -> None:
        session = self.session
        known: dict[str, Any] = {f"{pin.name}: {pin.coloured.title}": ("pin", pin.name) for pin in session.pins}
        known |= {
            f"Annotation: {name}": ("annotation", name) for name in (session.data.categories if session.data else ())
        }
        known["Your names"] = "annotation", editing.NAMES
        firsts = {"Nothing": _UNSET, "The present clusters": _PRESENT}, {"The live clusters": _UNSET}
        for field, first, side in zip(self._sides, firsts, session.sides, strict=True):
            field.set(_choice(side) if _choice(side) in known.values() else _UNSET, options=first | known)
        self._sides[1].view.disabled = self._changes.view.disabled = session.pinned is None
        self._markers.visible = session.selection is not None


def _choice(side: Pin | None) -> tuple[str, str]:
    return _UNSET if side is None else ("annotation" if side.options is None else "pin", side.name)
