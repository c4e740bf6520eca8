"""The usual methods in a menu, and the others in lists that can be searched."""

from typing import Any

import panel_material_ui as mui

from explorer.core.cluster.registry import METHODS, PUBLISHED, USUAL
from explorer.engine.settings import OPTIONS
from explorer.state.session import Session
from explorer.ui import widgets
from explorer.ui.form import from_the_file

_LISTS = {
    "More methods…": {
        f"{method.label} ({method.family.lower()})": name
        for name, method in METHODS.items()
        if method not in USUAL + PUBLISHED
    },
    "Published pipelines…": {method.label: method.name for method in PUBLISHED},
}
_OTHERS = {label: name for own in _LISTS.values() for label, name in own.items()}


class MethodMenu:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._menu = widgets.select(OPTIONS["method"].label, OPTIONS["method"].help, {"Leiden": "leiden"}, self._choose)
        search = mui.AutocompleteInput(
            label="More methods", description="Type a name or a family, or pick from the list.", options=list(_OTHERS),
            case_sensitive=False, min_characters=0, search_strategy="includes", visible=False, **widgets.INPUT,
        )  # fmt: skip
        self._search = widgets.Field(search, lambda label: self._choose(_OTHERS[label]) if label in _OTHERS else None)
        self.views = self._menu.view, self._search.view
        session.watch_after_map(self._refresh, "settings", "data")
        self._refresh()

    def _choose(self, choice: Any) -> None:
        self._search.view.visible = choice in _LISTS
        if choice in _LISTS:
            self._search.set(None, label=choice[:-1], options=list(_LISTS[choice]))
        else:
            self._search.set(None)
            self._session.update(**{"reuse_labels": choice[0]} if isinstance(choice, tuple) else {"method": choice})

    def _refresh(self) -> None:
        settings = self._session.settings
        menu = {method.label: method.name for method in (*USUAL, type(settings.method))} | {
            title: title for title in _LISTS
        }
        stored = (settings.reuse.reuse_labels,)
        menu |= from_the_file(self._session.data, "categories")
        self._menu.set(stored if stored in menu.values() else settings.method.name, options=menu)
