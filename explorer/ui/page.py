"""The whole screen of one browser tab."""

import ipaddress
from typing import Any

import panel as pn
import panel_material_ui as mui
from panel.util import edit_readonly

from explorer.engine.jobs import shared_engine
from explorer.state.opening import Opening
from explorer.state.session import Session
from explorer.ui import theme, widgets
from explorer.ui.cluster_list import ClusterList
from explorer.ui.controls import Controls
from explorer.ui.dispatch import dispatcher, send_at_once, soon
from explorer.ui.map_panel import MapPanel
from explorer.ui.parts import Text, column, row
from explorer.ui.side_panel import SidePanel

TITLE = "Cluster Microscope"
_ON_HEADER = {"color": "#fff", "borderColor": "#fff8"}
_PAGE_STYLE = {
    "& .MuiToolbar-root": {"minHeight": "46px !important", "maxHeight": "46px"},
    "& .MuiAppBar-root": {"background": theme.HEADER, "boxShadow": "none", "color": "#fff"},
    "& .title": {"fontSize": "18px !important", "whiteSpace": "nowrap"},
}


def build_page(opening: Opening, options: dict[str, Any]) -> Any:
    """Call this once for each tab, while its document is the current one."""
    document = pn.state.curdoc
    if not is_local(document):
        return pn.pane.Str(f"{TITLE} answers only the computer that it runs on.")
    session = Session(shared_engine(), dispatcher(document), options)
    document.on_session_destroyed(lambda _: session.close())

    maps, side, problem = MapPanel(session), SidePanel(session), Text("problem")
    maps.view.insert(1, problem)
    session.watch(lambda: problem.param.update(text=session.problem), "problem")
    left = column(
        Controls(session).view, ClusterList(session).view, sizing_mode="stretch_height", width=264,
        styles={"border-right": "1px solid var(--mui-palette-divider)", "flex": "0 0 auto"},
    )  # fmt: skip
    open_data = widgets.button("Open data", "Open your own files.", side.show_files, sx=_ON_HEADER)
    header = row(*_Status(session).parts, open_data, side.room.view, styles={"gap": "12px", "padding": "0 12px 0 24px"})
    panes = {"gap": "0", "align-items": "stretch", "min-height": "0", "overflow": "auto hidden"}
    main = row(left, maps.view, side.view, sizing_mode="stretch_both", styles=panes)
    page = mui.Page(
        title=TITLE, header=[header], main=[main], theme_config=theme.MATERIAL, sx=_PAGE_STYLE, busy_indicator=None
    )
    # Left linked to Panel's global flag, each event in any tab would make Bokeh walk this whole page twice.
    with edit_readonly(page):
        page.busy = False
    pn.state.onload(lambda: send_at_once(document))
    pn.state.onload(lambda: session.dispatch(session.appear, 0.2))
    session.dark = page.dark_theme
    page.param.watch(lambda _: soon(lambda: session.param.update(dark=page.dark_theme)), "dark_theme")
    session.open(opening)
    return page


def is_local(document: Any) -> bool:
    """`panel serve` listens on every interface, so each visitor is checked here."""
    request = document.session_context and document.session_context.request
    if request is None:  # no visitor: the server is trying the script out
        return True
    address = ipaddress.ip_address(request.remote_ip)
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


class _Status:
    """The data's name, and the work in progress."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._name, self._stage = Text("status"), Text("status", sizing_mode=None, css_classes=["activity"])
        self._bar = mui.LinearProgress(width=120, margin=0, color="warning", visible=False)
        self._cancel = widgets.button(
            "Cancel", "Stop computing and keep what is shown.", session.cancel, sx=_ON_HEADER, visible=False
        )
        self._resume = widgets.button(
            "Resume", "Go on with what was cancelled.", session.resume, sx=_ON_HEADER, visible=False
        )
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
            known = activity.fraction is not None
            self._bar.param.update(
                variant="determinate" if known else "indeterminate",
                value=round(100 * (activity.fraction or 0)),
            )
