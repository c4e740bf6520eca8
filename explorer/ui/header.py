"""The bar at the top."""

from collections.abc import Callable
from functools import partial
from typing import Any

import param

from explorer.state.saver import FAILED, SAVED
from explorer.state.session import Session
from explorer.ui.dispatch import soon
from explorer.ui.parts import Button, Part, Text, asset, row

_TIPS = {
    "Open data": "Open other data, or saved work.",
    "Export": "Write tables, figures, methods and a report.",
    "Link": "Get an address that opens this view.",
    "Lessons": "Show or hide the lessons on clustering.",
}


def header(session: Session, actions: dict[str, Callable[[], None]], room: Any) -> Any:
    return row(
        *_Status(session).parts, *_Keeping(session).parts,
        *(Button(label, _TIPS[label], action, look='light') for label, action in actions.items()),
        room, styles={"gap": "8px", "padding": "0 12px 0 16px"},
    )  # fmt: skip


class Keys(Part):
    unsaved = param.Boolean()

    _esm = asset("layout.js") + asset("keys.js")  # it is the one part that every page has once

    def __init__(self, travel: Callable[[bool], None]) -> None:
        super().__init__(margin=0, width=0, height=0)
        self._travel = travel

    def _handle_msg(self, back: bool) -> None:
        soon(lambda: self._travel(back))


class _Keeping:
    """Undo, redo, and whether the work is saved."""

    def __init__(self, session: Session) -> None:
        self._session, self._keys = session, Keys(session.travel)
        self._undo, self._redo = (
            Button(label, tip, partial(session.travel, back), look="text light", disabled=True)
            for label, tip, back in (
                ("Undo", "Take back the last step (Ctrl-Z).", True),
                ("Redo", "Do it again.", False),
            )
        )
        self._mark = Text("saved", sizing_mode=None, min_width=52)
        self.parts = self._keys, self._undo, self._redo, self._mark
        session.watch_after_map(self._refresh, "work", "saving")

    def _refresh(self) -> None:
        (state, reason), history = self._session.saving, self._session.history
        self._undo.disabled, self._redo.disabled = not history.past, not history.future
        self._mark.param.update(text="✓ " * (state == SAVED) + state, tip=self._session.seat.conceal(reason))
        self._keys.unsaved = state == FAILED


class ProgressBar(Part):
    percent = param.Integer(None, doc="None if it is not known.")

    _esm = asset("progress.js")


class _Status:
    """The data's name, and the work in progress."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._name = Text("status", styles={"contain": "inline-size"})  # a long one must not push the buttons out
        self._stage = Text("status", sizing_mode=None)
        self._bar = ProgressBar(width=120, margin=0, align="center", visible=False)
        self._cancel = Button(
            "Cancel", "Stop computing and keep what is shown.", session.cancel, look="light", visible=False
        )
        self._resume = Button("Resume", "Go on with what was cancelled.", session.resume, look="light", visible=False)
        self.parts = self._name, self._stage, self._bar, self._cancel, self._resume
        session.watch(self._tell_activity, "activity", "stopped")
        session.watch(self._tell_name, "data", "shown")

    def _tell_name(self) -> None:
        data, shown = self._session.data, self._session.shown
        if data:
            kept = f"{len(shown.kept.rows):,} of " if shown and len(shown.kept.rows) < len(data.cells) else ""
            self._name.text = f"{data.name} · {kept}{len(data.cells):,} cells · {len(data.genes):,} genes"

    def _tell_activity(self) -> None:
        activity = self._session.activity
        self._resume.visible = self._session.stopped and not activity
        self._stage.text = f"{activity.stage.label}…" if activity else "Stopped" * self._session.stopped
        self._cancel.visible = self._bar.visible = activity is not None
        if activity:
            self._bar.percent = None if activity.fraction is None else round(100 * activity.fraction)
