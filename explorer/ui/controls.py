"""The settings of the clustering, on the left."""

from functools import partial

import panel as pn

from explorer.core.cluster.registry import METHODS
from explorer.core.markers.scores import MarkerScoring
from explorer.engine.settings import OPTIONS, PREPARATION
from explorer.state.session import Session
from explorer.ui.form import Form
from explorer.ui.method_menu import MethodMenu
from explorer.ui.parts import Button, Text, column, row
from explorer.ui.suggestion import Suggestion

_FIRST = ("resolution", "neighbors", "clusters")
# Beside the map, beside the markers, and under Data.
_ELSEWHERE = {
    "method",
    "preset",
    "layout",
    *(name for step in (MarkerScoring, *PREPARATION) for name in step.settings()),
} - {"pcs"}
_MORE = "More settings", "Recipes, edge weights, components, the map and the seed."
_FEWER = "Fewer settings", "Show only the main four."


class Controls:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._about, self._notes = Text("hint"), Text("note")
        self._automatic = Button(
            "Automatic k",
            "Let the method find the number of clusters again.",
            lambda: session.update(clusters=None),
            look="text",
        )
        self._toggle = Button(*_MORE, self._toggle_more, look="text")
        self._own, self._built = column(sizing_mode="stretch_width"), {*_FIRST, "objective"}
        self._more = column(visible=False, sizing_mode="stretch_width")
        first = Form(session, _FIRST)
        scrolling = {"max-height": "75%", "overflow": "hidden auto", "flex": "0 0 auto", "scrollbar-width": "thin"}
        self.view = pn.Column(
            *MethodMenu(session).views,
            self._about,
            first.views[0],
            Suggestion(session, first.controls["resolution"].field).view,
            *first.views[1:],
            self._own,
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
            own = {name for method in METHODS.values() for name in method.settings()} - {"objective"}
            more = Form(self._session, [name for name in OPTIONS if name not in (*_FIRST, *_ELSEWHERE, *own)])
            recipes = [
                Button(label, "Use this tool's usual settings.", partial(self._session.use_recipe, name), look="text")
                for name, label in {"": "Ours", **(OPTIONS["preset"].choices or {})}.items()
            ]
            self._more.objects = [Text("hint", "Recipes"), row(*recipes, styles={"gap": "0"}), *more.views]
        self._more.visible = not self._more.visible
        self._toggle.relabel(*(_FEWER if self._more.visible else _MORE))
        self._refresh()

    def _refresh(self) -> None:
        method = self._session.settings.method
        asked = self._session.settings.options().get("clusters") is not None
        self._automatic.visible = asked
        first_view = method.name == OPTIONS["method"].default and not self._more.visible
        self._about.text = "" if first_view else f"{method.about} ({method.citation})"
        if new := [name for name in method.settings() if name not in self._built]:  # built when first needed
            self._built.update(new)
            self._own.extend(Form(self._session, new).views)

    def _tell_notes(self) -> None:
        sources = self._session.shown, self._session.frame
        self._notes.text = "\n".join(note for source in sources if source for note in source.notes)
