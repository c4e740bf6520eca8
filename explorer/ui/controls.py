"""The settings of the clustering, on the left."""

import panel as pn

from explorer.core.markers.scores import MarkerScoring
from explorer.engine.settings import OPTIONS, PREPARATION
from explorer.state.session import Session
from explorer.ui import widgets
from explorer.ui.form import Form
from explorer.ui.parts import Text, column, row

_FIRST = ("method", "resolution", "neighbors", "clusters")
# Beside the map, beside the markers, and under Data.
_ELSEWHERE = {"layout", *(name for step in (MarkerScoring, *PREPARATION) for name in step.settings())} - {"pcs"}
_MORE = "More settings", "Edge weights, components, the map and the seed."
_FEWER = "Fewer settings", "Show only the main four."


class Controls:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._about, self._notes = Text("hint"), Text("note")
        self._automatic = widgets.button(
            "Automatic k", "Let the method find the number of clusters again.", lambda: session.update(clusters=None),
            variant="text",
        )  # fmt: skip
        self._toggle = widgets.button(*_MORE, self._toggle_more, variant="text")
        self._more = column(visible=False, sizing_mode="stretch_width")
        scrolling = {"max-height": "75%", "overflow": "hidden auto", "flex": "0 0 auto", "scrollbar-width": "thin"}
        self.view = pn.Column(
            *Form(session, _FIRST).views,
            row(self._toggle, self._automatic),
            self._more,
            self._notes,
            sizing_mode="stretch_width",
            margin=0,
            styles=scrolling | {"padding": "4px 12px"},
        )
        session.watch_after_map(self._refresh, "settings")
        session.watch(self._tell_notes, "shown", "frame")
        self._refresh()

    def _toggle_more(self) -> None:
        if not self._more.objects:
            more = Form(self._session, [name for name in OPTIONS if name not in (*_FIRST, *_ELSEWHERE)])
            self._more.objects = [self._about, *more.views]
        self._more.visible = not self._more.visible
        widgets.relabel(self._toggle, *(_FEWER if self._more.visible else _MORE))

    def _refresh(self) -> None:
        method = self._session.settings.method
        asked = self._session.settings.options().get("clusters") is not None
        self._automatic.visible = asked and method.settings()["clusters"].default is None
        self._about.text = f"{method.label}: {method.about}\n{method.citation}."

    def _tell_notes(self) -> None:
        sources = self._session.shown, self._session.frame
        self._notes.text = "\n".join(note for source in sources if source for note in source.notes)
