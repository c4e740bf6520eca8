"""The whole screen of one browser tab."""

import ipaddress
from typing import Any

import panel as pn
import panel_material_ui as mui
from panel.util import edit_readonly

from explorer.engine.jobs import shared_engine
from explorer.state.keeper import reopening
from explorer.state.opening import Opening
from explorer.state.session import Session
from explorer.ui.cluster_list import ClusterList
from explorer.ui.controls import Controls
from explorer.ui.dispatch import dispatcher, send_at_once, soon
from explorer.ui.export.dialog import ExportDialog
from explorer.ui.header import header
from explorer.ui.map_panel import MapPanel
from explorer.ui.parts import column, row
from explorer.ui.side_panel import SidePanel
from explorer.ui.trail import messages

TITLE = "Cluster Microscope"
_MATERIAL = {
    mode: {"palette": {"primary": {"main": primary}}, "typography": {"fontSize": 12.5}}
    for mode, primary in (("light", "#14587f"), ("dark", "#6cb8e6"))
}
_PAGE_STYLE = {
    "& .MuiToolbar-root": {"minHeight": "46px !important", "maxHeight": "46px"},
    "& .MuiAppBar-root": {"background": "#123f5a", "boxShadow": "none", "color": "#fff"},
    "& .title": {"fontSize": "18px !important", "whiteSpace": "nowrap"},
}


def build_page(opening: Opening, options: dict[str, Any]) -> Any:
    """Call this once for each tab, while its document is the current one."""
    document = pn.state.curdoc
    if not is_local(document):
        return pn.pane.Str(f"{TITLE} answers only the computer that it runs on.")
    session = Session(shared_engine(), dispatcher(document), options)
    document.on_session_destroyed(lambda _: session.close())

    maps, side = MapPanel(session), SidePanel(session)
    maps.view[1:1] = list(messages(session))
    left = column(
        Controls(session).view, ClusterList(session).view, sizing_mode="stretch_height", width=264,
        styles={"border-right": "1px solid var(--mui-palette-divider)", "flex": "0 0 auto"},
    )  # fmt: skip
    export = ExportDialog(session, maps, side.view)
    maps.view.append(export.view)
    top = header(session, side.show_files, export.show, side.room.view)
    panes = {"gap": "0", "align-items": "stretch", "min-height": "0", "overflow": "auto hidden"}
    main = row(left, maps.view, side.view, sizing_mode="stretch_both", styles=panes)
    page = mui.Page(title=TITLE, header=[top], main=[main], theme_config=_MATERIAL, sx=_PAGE_STYLE, busy_indicator=None)
    # Left linked to Panel's global flag, each event in any tab would make Bokeh walk this whole page twice.
    with edit_readonly(page):
        page.busy = False
    pn.state.onload(lambda: send_at_once(document))
    pn.state.onload(lambda: session.dispatch(session.appear, 0.2))
    session.dark = page.dark_theme
    page.param.watch(lambda _: soon(lambda: session.param.update(dark=page.dark_theme)), "dark_theme")
    if location := pn.state.location:
        session.watch_after_map(lambda: session.data and location.update_query(work=session.data.fingerprint), "data")
    before = pn.state.session_args.get("work", [b""])[0].decode("ascii", "replace")
    session.keeper.open(reopening(before, opening))
    return page


def is_local(document: Any) -> bool:
    """`panel serve` listens on every interface, so each visitor is checked here."""
    request = document.session_context and document.session_context.request
    if request is None:  # no visitor: the server is trying the script out
        return True
    address = ipaddress.ip_address(request.remote_ip)
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback
