"""The settings, each shown only while it has an effect."""

from collections.abc import Callable
from typing import Any

import panel as pn

from explorer.engine.settings import OPTIONS
from explorer.state.session import Session
from explorer.ui import widgets
from explorer.ui.parts import Text, column, row

_FIRST = ("method", "resolution", "neighbors", "clusters")
_ELSEWHERE = ("layout", "block", "lfc")  # beside the map and the markers
_MORE = "More settings", "Components, edge weights, genes, the map and the seed."
_FEWER = "Fewer settings", "Show only the main four."
_LIVE = ("resolution", "clusters")


def control(session: Session, name: str) -> Any:
    """The widget for one option, from its declaration."""
    declared = OPTIONS[name]
    action: Callable[[Any], None] = lambda value: session.update(**{name: value})  # noqa: E731
    if declared.choices:
        return widgets.select(declared.label, declared.help, {v: k for k, v in declared.choices.items()}, action)
    if declared.kind is bool:
        return widgets.checkbox(declared.label, declared.help, action)
    return widgets.Dial(declared, declared.stops(), action, live=name in _LIVE)


class Controls:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._fields = {name: control(session, name) for name in _FIRST}
        self._about, self._notes = Text("hint"), Text("note")
        self._automatic = widgets.button(
            "Automatic k",
            "Let the method find the number of clusters again.",
            lambda: session.update(clusters=None),
            variant="text",
        )
        self._toggle = widgets.button(
            *_MORE,
            self._toggle_more,
            variant="text",
        )
        self._more = column(visible=False, sizing_mode="stretch_width")
        scrolling = {"max-height": "75%", "overflow": "hidden auto", "flex": "0 0 auto", "scrollbar-width": "thin"}
        self.view = pn.Column(
            *(field.view for field in self._fields.values()),
            row(self._toggle, self._automatic),
            self._more,
            self._notes,
            sizing_mode="stretch_width",
            margin=0,
            styles=scrolling | {"padding": "4px 12px"},
        )
        session.watch_after_map(self._refresh, "settings", "shown")
        session.watch(self._tell_notes, "shown", "frame")
        self._refresh()

    def _toggle_more(self) -> None:
        if not self._more.objects:
            more = {name: control(self._session, name) for name in OPTIONS if name not in (*_FIRST, *_ELSEWHERE)}
            self._fields |= more
            self._refresh()
            self._more.objects = [self._about, *(field.view for field in more.values())]
        self._more.visible = not self._more.visible
        widgets.relabel(self._toggle, *(_FEWER if self._more.visible else _MORE))

    def _refresh(self) -> None:
        settings, shown = self._session.settings, self._session.shown
        options, own = settings.options(), settings.method.settings()
        for name, field in self._fields.items():
            field.view.visible = name in options or name in own
            if name == "resolution":
                field.set(options.get(name), settings.method.stops)
            elif name == "clusters":  # when the method finds the number, this shows what it found
                field.set(options.get(name) or (shown and len(shown.clusters.groups)))
            elif name in options:
                field.set(options[name])
        self._automatic.visible = options.get("clusters") is not None and own["clusters"].default is None
        self._about.text = f"{settings.method.label}: {settings.method.about}"

    def _tell_notes(self) -> None:
        sources = self._session.shown, self._session.frame
        self._notes.text = "\n".join(note for source in sources if source for note in source.notes)
