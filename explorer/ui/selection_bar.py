"""What can be done with the selected cells."""

from functools import partial

from explorer.state import editing
from explorer.state.session import Session
from explorer.ui import widgets
from explorer.ui.parts import Button, wrapping

_HOLD = "Hold", "Keep these cells, then select others to see the markers between the two."
_RELEASE = "Release", "Compare with the other clusters again."


class SelectionBar:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._name = widgets.text_input("Name these cells", "", partial(editing.name, session))
        self._note = widgets.text_input("Add a note", "", self._add_note)
        self._zoom, self._merge, self._drop = (
            Button(label, tip, partial(action, session), look="low")
            for label, tip, action in (
                ("Zoom", "Analyse these cells afresh, on their own.", editing.zoom),
                ("Merge", "Make one of the clusters that you selected with Shift.", editing.merge),
                ("Drop", "Leave these cells out. They can be restored under Names.", editing.drop),
            )
        )
        self._hold = Button(*_HOLD, self._toggle_hold, look="low")
        self.view = wrapping(
            self._name.view, self._note.view, self._zoom, self._merge, self._drop, self._hold, least=112
        )
        session.watch_after_map(self._refresh, "selection", "held", "shown")
        self._refresh()

    def _add_note(self, text: str) -> None:
        if text.strip():
            editing.note(self._session, text)
            self._note.set("")

    def _toggle_hold(self) -> None:
        session = self._session
        session.held = None if session.held else session.selection
        session.param.trigger("markers_wanted")

    def _refresh(self) -> None:
        selection, held = self._session.selection, self._session.held
        for widget in (self._name.view, self._note.view, self._zoom, self._drop):
            widget.disabled = selection is None
        self._merge.disabled = selection is None or len(selection.clusters) < 2
        self._hold.disabled = not (selection or held)
        self._hold.relabel(*(_RELEASE if held else _HOLD))
        self._name.set(editing.present_name(self._session))
