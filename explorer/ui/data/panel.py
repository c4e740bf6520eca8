"""The Data tab's pages. Each is built when it is first opened."""

from explorer.state.session import Session
from explorer.ui import widgets
from explorer.ui.data.batches import Batches
from explorer.ui.data.files import Files
from explorer.ui.data.quality import DoubletPage, QualityPage
from explorer.ui.data.steps import ComponentPage, CyclePage, GenePage, NormalizationPage
from explorer.ui.tab import Tab

_PAGES: dict[str, type[Tab]] = {
    "Files": Files,
    "QC": QualityPage,
    "Doublets": DoubletPage,
    "Normalise": NormalizationPage,
    "Genes": GenePage,
    "Cycle": CyclePage,
    "PCs": ComponentPage,
    "Batch": Batches,
}


class DataPanel(Tab):
    follows = ()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._pages: dict[str, Tab] = {}
        self._menu = widgets.switch("Step", list(_PAGES), lambda _: self.refresh(), room=5)
        self.body.objects = [self._menu.view]

    def show_files(self) -> None:
        self._menu.set("Files")
        self.refresh()

    def refresh(self) -> None:
        if (name := self._menu.value) not in self._pages and self._open:
            page = self._pages[name] = _PAGES[name](self.session)
            page.view.styles = page.view.styles | {"padding": "4px 0 0"}
            self.body.append(page.view)
        for title, page in self._pages.items():
            page.set_open(self._open and title == name)
