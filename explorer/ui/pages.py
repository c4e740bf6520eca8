"""A tab of several pages. Each is built when it is first opened."""

from typing import Any

from explorer.state.session import Session
from explorer.ui import widgets
from explorer.ui.tab import Tab


class Pages(Tab):
    follows: tuple[str, ...] = ()
    pages: dict[str, Any]  # what builds each, from the session

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._built: dict[str, Tab] = {}
        self.menu = widgets.switch("Page", list(self.pages), lambda _: self.refresh(), room=5)
        self.body.objects = [self.menu.view]

    @property
    def open_page(self) -> Tab | None:
        return self._built.get(self.menu.value)

    def turn_to(self, name: str) -> Tab:
        self.menu.set(name)
        self.refresh()
        return self._built[name]

    def refresh(self) -> None:
        if (name := self.menu.value) not in self._built and self._open:
            page = self._built[name] = self.pages[name](self.session)
            page.view.styles = page.view.styles | {"padding": "4px 0 0"}
            self.body.append(page.view)
        for title, page in self._built.items():
            page.set_open(self._open and title == name)
