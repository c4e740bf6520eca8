"""Controls, built from the settings' declarations."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from explorer.core.declare import Setting
from explorer.engine.settings import NONE, OPTIONS, offered
from explorer.io.dataset import Dataset
from explorer.state.session import Session
from explorer.ui import widgets

_LIVE = ("resolution", "clusters")


def from_the_file(data: Dataset | None, among: str) -> dict[str, Any]:
    """Entries for a menu, after our own."""
    return {f"{name} (from the file)": (name,) for name in (offered(data, among) if data else ())}


class Control:
    """The widget for one setting."""

    def __init__(self, declared: Setting, action: Callable[[Any], None], live: bool = False) -> None:
        self._declared = declared
        label, tip = declared.label, declared.help
        self.field: Any
        if declared.kind is tuple:
            self.field = widgets.several(label, tip, action)
        elif declared.choices or declared.among:
            self.field = widgets.select(label, tip, self._menu(None), action)
        elif declared.kind is bool:
            self.field = widgets.checkbox(label, tip, action)
        else:
            self.field = widgets.Dial(declared, declared.stops(), action, live)
        self.view = self.field.view

    def _menu(self, data: Dataset | None) -> dict[str, str]:
        declared = self._declared
        named = declared.choices or {name: name for name in (offered(data, declared.among) if data else ())}
        unset = {declared.unset: NONE} if declared.default is None else {}
        return unset | {
            label[0].upper() + label[1:] if declared.choices else label: key for key, label in named.items()
        }

    def show(self, value: Any, data: Dataset | None = None) -> None:
        if self._declared.kind is tuple:
            self.field.set(list(value), options=list(offered(data, self._declared.among)) if data else [])
        elif self._declared.choices or self._declared.among:
            menu = self._menu(data)
            self.field.set(
                value or NONE, options=menu | ({value: value} if value and value not in menu.values() else {})
            )
        else:
            self.field.set(value)


class Form:
    """Controls that change the session's settings and follow them. Each is shown only while it has an effect."""

    def __init__(self, session: Session, names: Sequence[str]) -> None:
        self._session = session
        self.controls = {name: Control(OPTIONS[name], partial(self._change, name), name in _LIVE) for name in names}
        self.views = [control.view for control in self.controls.values()]
        session.watch_after_map(self._refresh, "settings", "shown", "data", "pins")
        self._refresh()

    def _change(self, name: str, value: Any) -> None:
        if name == "layout" and isinstance(value, tuple):
            name, value = "reuse_map", value[0]
        self._session.update(**{name: value})

    def _refresh(self) -> None:
        settings, shown, data = self._session.settings, self._session.shown, self._session.data
        options, own = settings.options(), settings.method.settings()
        for name, control in self.controls.items():
            control.view.visible = name in options or name in own or name == "layout"
            if name == "layout":
                menu = {label: key for key, label in (OPTIONS[name].choices or {}).items()} | from_the_file(
                    data, "embeddings"
                )
                value = options.get(name) or (options["reuse_map"],)
                control.field.set(value if value in menu.values() else OPTIONS[name].default, options=menu)
            elif name == "resolution":
                suggested = shown and settings.method.lacks_resolution and shown.pipeline.settings.options().get(name)
                control.field.set(options.get(name) or suggested or None, settings.method.stops)
            elif name == "clusters":  # when the method finds the number, this shows what it found
                control.show(options.get(name) or (shown and shown.clusters.groups.count))
            elif name in options:
                control.show(options[name], data)
