"""The parts of one tab, wired together; and the addresses that lead to what it shows."""

from collections.abc import Callable
from functools import partial
from typing import Any
from urllib.parse import urlencode

from explorer.core.errors import Refusal
from explorer.state.keeper import reopening
from explorer.state.opening import Opening
from explorer.state.scene import Scene, capture
from explorer.state.session import Session
from explorer.state.shown import Notice
from explorer.state.staging import LINK, Staging
from explorer.teaching.lesson import Lesson
from explorer.ui import drawer
from explorer.ui.cluster_list import ClusterList
from explorer.ui.controls import Controls
from explorer.ui.export.dialog import ExportDialog
from explorer.ui.header import header
from explorer.ui.map_panel import MapPanel
from explorer.ui.parts import column, row
from explorer.ui.side_panel import SidePanel
from explorer.ui.trail import messages

_LEFT, _NARROW_LEFT, _NARROW_MAP = 264, 220, 430  # pixels; the narrow ones make room for the lessons
_LONGEST_LINK = 30_000  # Tornado takes requests of 64 kB


class Microscope:
    def __init__(
        self, session: Session, lessons: list[Lesson] | None, on_address: Callable[[dict[str, str]], None]
    ) -> None:
        """`on_address` gets what the tab's address must say for a reload to come back here."""
        self._session, self._on_address = session, on_address
        maps, self._side = MapPanel(session), SidePanel(session)
        maps.view[1:1] = list(messages(session))
        self.staging = Staging(session, self._side.arrange)
        self._drawer = drawer.Drawer(session, self.staging, lessons, self._follow_drawer)
        self._left = column(
            Controls(session).view, ClusterList(session).view, sizing_mode="stretch_height", width=_LEFT,
            styles={"border-right": "1px solid var(--mui-palette-divider)", "flex": "0 0 auto"},
        )  # fmt: skip
        export = ExportDialog(session, maps, self._side.view)
        maps.view.append(export.view)
        actions = {"Open data": self._side.show_files, "Export": export.show, "Link": self._link}
        self.header = header(session, actions | {"Lessons": self._drawer.toggle}, self._side.room.view)
        panes = {"gap": "0", "align-items": "stretch", "min-height": "0", "overflow": "auto hidden"}
        self.view = row(
            self._drawer.view, self._left, maps.view, self._side.view, sizing_mode="stretch_both", styles=panes
        )
        session.watch(self._tell_address, "data", "on_screen")

    def begin(self, usual: Opening, query: dict[str, str]) -> None:
        """As the tab's address says: a link has the words of a scene, and a reload `work`."""
        session, query = self._session, {key: text for key, text in query.items() if key != "theme"}
        work, lesson, step = (query.pop(key, "") for key in ("work", "lesson", "step"))
        if lesson:
            self._drawer.go_to(lesson, step)
        try:
            scene = Scene.of(query.items())
        except Refusal as refusal:
            problem = f"{LINK}: {refusal}"
            session.keeper.open(usual, lambda: session.complain(problem))
            return
        if scene.word("data"):
            self.staging.show(scene, LINK)
        else:
            then = partial(self.staging.show, scene, LINK) if query else lambda: None
            session.keeper.open(reopening(session.seat, work, usual), then)

    def _link(self) -> None:
        session = self._session
        try:
            pairs = capture(session).pairs | {key: text for key, text in self._side.arrangement.items() if text}
            if len(query := urlencode(pairs | self._drawer.place, safe=",:/")) > _LONGEST_LINK:
                raise Refusal("So many chosen cells do not fit into a link. Select whole clusters, outside any zoom.")
        except Refusal as refusal:
            session.problem = str(refusal)
            return
        whom = "for anyone in this workshop" if session.seat.is_student else "on this computer"
        session.notice = Notice(
            f"This opens the present view {whom}, without your names and pins:",
            passing=True,
            link=f"{session.seat.entrance}?{query}",
        )

    def _follow_drawer(self) -> None:
        is_open = self._drawer.view.visible
        sizes: dict[str, Any] = {
            "--drawer": f"{drawer.WIDTH * is_open}px",
            "--least-map": f"{_NARROW_MAP if is_open else 480}px",
        }
        self._left.width, self.view.styles = _NARROW_LEFT if is_open else _LEFT, self.view.styles | sizes
        self._tell_address()

    def _tell_address(self) -> None:
        if self._session.data and self._session.on_screen:
            self._on_address({"work": self._session.data.fingerprint} | self._drawer.place)
