"""The tabs on the right. Each is built when it is first opened."""

import panel_material_ui as mui

from explorer.state.scene import Scene
from explorer.state.session import Session
from explorer.state.staging import one_of
from explorer.ui import widgets
from explorer.ui.compare.panel import ComparePanel
from explorer.ui.data.panel import DataPanel
from explorer.ui.dispatch import soon
from explorer.ui.markers_panel import MarkersPanel
from explorer.ui.names.panel import NamesPanel
from explorer.ui.pages import Pages
from explorer.ui.parts import column
from explorer.ui.samples_panel import SamplesPanel
from explorer.ui.silhouette_panel import SilhouettePanel
from explorer.ui.sweep_panel import SweepPanel, sweep_of
from explorer.ui.tab import Tab
from explorer.ui.tree.panel import TreePanel
from explorer.ui.validate.panel import ValidatePanel

_TABS: dict[str, type[Tab]] = {
    "Markers": MarkersPanel,
    "Names": NamesPanel,
    "Silhouette": SilhouettePanel,
    "Validate": ValidatePanel,
    "Compare": ComparePanel,
    "Tree": TreePanel,
    "Sweep": SweepPanel,
    "Samples": SamplesPanel,
    "Data": DataPanel,
}
_WIDTHS = {
    "Map": "0",
    "Both": "clamp(446px, 33vw - var(--drawer, 0px), 720px)",
    "Panel": "max(446px, 100vw - 745px - var(--drawer, 0px))",
}
_BESIDE_TWO_MAPS = "clamp(446px, 100vw - 1320px - var(--drawer, 0px), 720px)"


def place_of(scene: Scene) -> tuple[str, str]:
    """The tab and the page that a scene names. Refuses what they cannot show."""
    tab, _, page = (scene.word("panel") or ("Sweep" if scene.word("sweep") else "Markers")).partition("/")
    kind = _TABS[tab := one_of(tab, _TABS, "panel")]
    pages = kind.pages if issubclass(kind, Pages) else {"": kind}
    page = one_of(page, pages, f"page of {tab} called") if page else next(iter(pages))
    for word in filter(None, scene.word("show").split(",")):
        one_of(word, getattr(pages[page], "words", ()), f"choice in {page or tab} called")
    if scene.word("sweep"):
        sweep_of(scene)
    return tab, page


class SidePanel:
    def __init__(self, session: Session) -> None:
        self._session, self._tabs = session, dict[str, Tab]()
        style = {
            "minHeight": 38,
            "& .MuiTab-root": {
                "textTransform": "none",
                "minHeight": 38,
                "minWidth": 0,
                "px": "3px",
                "letterSpacing": 0,
                "fontSize": 13,
            },
        }
        self._menu = mui.TabMenu(items=list(_TABS), active=0, margin=0, sizing_mode="stretch_width", sx=style)
        self._menu._priority_changes = ["active"]
        self._menu.param.watch(lambda _: soon(self._open), "active")
        self.room = widgets.switch("Give room to", list(_WIDTHS), lambda _: self._open(), light=True)
        self.room.set("Both")
        self.view = column(
            self._menu,
            sizing_mode="stretch_height",
            styles={"border-left": "1px solid var(--mui-palette-divider)"},
        )
        self._resize()
        self._had_pin, self._method = False, ""
        session.watch(self._follow_pin, "pinned")
        session.watch(self._follow_pipeline, "settings")
        session.watch(self._follow_twin, "twin")
        session.watch(self._show_markers, "markers_wanted")
        session.watch_after_map(self._offer_files, "problem")
        session.watch(lambda: None if self._tabs else self._open(), "at_rest")

    def show_files(self) -> None:
        self.turn_to("Data", "Files")

    def arrange(self, scene: Scene) -> None:
        if any(map(scene.word, ("panel", "show", "sweep", "against", "find"))):
            page = self.turn_to(*place_of(scene))
            page.arrange(scene)
            page.refresh()

    @property
    def arrangement(self) -> dict[str, str]:
        """The open tab and page, and their own choices."""
        name = list(_TABS)[self._menu.active]
        if isinstance(page := self._tabs.get(name), Pages):
            name, page = f"{name}/{page.menu.value}", page.open_page
        return {"panel": name} | (page.arrangement if page else {})

    def turn_to(self, tab: str, page: str = "") -> Tab:
        self._menu.active = list(_TABS).index(tab)
        if self.room.value == "Map":
            self.room.set("Both")
        self._open()
        return own.turn_to(page) if isinstance(own := self._tabs[tab], Pages) else own

    def _follow_pipeline(self) -> None:
        """Its page opens when a published pipeline is chosen, unless the panel is in use for a comparison."""
        method, before = self._session.settings.method, self._method
        self._method = method.name
        if (
            method.departures
            and before not in ("", method.name)
            and self.room.value != "Map"
            and not self._session.pinned
        ):
            self.turn_to("Tree", "Pipeline")

    def _follow_twin(self) -> None:
        if self._session.twin and self.room.value != "Map":
            self.turn_to("Validate", "Twin")
        self._resize()

    def _show_markers(self) -> None:
        self._menu.active = list(_TABS).index("Markers")

    def _offer_files(self) -> None:
        """With nothing open, the way out is under Data."""
        if self._session.problem and self._session.data is None:
            self.show_files()

    def _follow_pin(self) -> None:
        if self._session.pinned and not self._had_pin:
            self._menu.active = list(_TABS).index("Compare")
        self._had_pin = self._session.pinned is not None
        self._resize()

    def _resize(self) -> None:
        two_maps = self._session.pinned or self._session.twin
        width = _BESIDE_TWO_MAPS if two_maps and self.room.value == "Both" else _WIDTHS[self.room.value]
        self.view.param.update(visible=self.room.value != "Map", styles=self.view.styles | {"flex": f"0 0 {width}"})

    def _open(self) -> None:
        self._resize()
        name = list(_TABS)[self._menu.active]
        if name not in self._tabs:
            self._tabs[name] = _TABS[name](self._session)
            self.view.append(self._tabs[name].view)
        for title, tab in self._tabs.items():
            tab.set_open(title == name and self.view.visible)
