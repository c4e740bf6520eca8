"""The whole screen of one browser tab."""

import ipaddress
from typing import Any
from urllib.parse import urlencode

import panel as pn
import panel_material_ui as mui
from bokeh import events, models
from panel.util import edit_readonly

from explorer.engine.jobs import Engine
from explorer.engine.offers import offers
from explorer.engine.shelf import project_among
from explorer.state.opening import Opening
from explorer.state.seat import Seat
from explorer.state.session import Session
from explorer.teaching.lesson import Lesson
from explorer.ui.dispatch import dispatcher, send_at_once, soon
from explorer.ui.microscope import Microscope
from explorer.ui.parts import asset
from explorer.ui.shortcuts import take_shortcuts

take_shortcuts()

TITLE = "Cluster Microscope"
_LOST, _TEMPLATE = asset("lost.js"), asset("page.html")
_MATERIAL = {
    mode: {"palette": {"primary": {"main": primary}}, "typography": {"fontSize": 12.5}}
    for mode, primary in (("light", "#14587f"), ("dark", "#6cb8e6"))
}
_PAGE_STYLE = {
    "& .MuiToolbar-root": {"minHeight": "46px !important", "maxHeight": "46px"},
    "& .MuiAppBar-root": {"background": "#123f5a", "boxShadow": "none", "color": "#fff"},
    "& .title": {"fontSize": "18px !important", "whiteSpace": "nowrap"},
}


def build_page(engine: Engine, opening: Opening, options: dict[str, Any]) -> Any:
    """For the computer's own user. Call this once for each tab, while its document is the current one."""
    if not is_local(pn.state.curdoc):
        return pn.pane.Str(f"{TITLE} answers only the computer that it runs on.")
    own = [opening.paths] if opening.paths and not project_among(opening.paths) else []
    return page_for(Seat(engine, offers(own)), opening, options, None)


def page_for(seat: Seat, opening: Opening, options: dict[str, Any], lessons: list[Lesson] | None) -> Any:
    document, location = pn.state.curdoc, pn.state.location
    query = {key: texts[0].decode(errors="replace") for key, texts in pn.state.session_args.items()}
    session = Session(seat, dispatcher(document), options)
    document.on_session_destroyed(lambda _: session.leave())
    document.js_on_event(events.ConnectionLost, models.CustomJS(code=_LOST))

    def set_address(pairs: dict[str, str]) -> None:
        if location:
            location.search = "?" + urlencode({key: query[key] for key in query.keys() & {"theme"}} | pairs)

    parts = Microscope(session, lessons, set_address)
    page = mui.Page(
        title=TITLE,
        template=_TEMPLATE,
        header=[parts.header],
        main=[parts.view],
        theme_config=_MATERIAL,
        sx=_PAGE_STYLE,
        busy_indicator=None,
    )
    # Left linked to Panel's global flag, each event in any tab would make Bokeh walk this whole page twice.
    with edit_readonly(page):
        page.busy = False
    pn.state.onload(lambda: send_at_once(document))
    pn.state.onload(lambda: session.dispatch(session.appear, 0.2))
    session.dark = page.dark_theme
    page.param.watch(lambda _: soon(lambda: session.param.update(dark=page.dark_theme)), "dark_theme")
    parts.begin(opening, query)
    return page


def is_local(document: Any) -> bool:
    """`panel serve` listens on every interface, so each visitor is checked here."""
    request = document.session_context and document.session_context.request
    if request is None:  # no visitor: the server is trying the script out
        return True
    address = ipaddress.ip_address(request.remote_ip)
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback
