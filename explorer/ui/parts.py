"""Small pieces that all panels use. Users' text reaches the page only through these, or on a canvas."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from html import escape
from itertools import groupby
from typing import Any, ClassVar

import numpy as np
import panel as pn
import param
from panel.custom import JSComponent

from explorer.core.colours import PALETTE, Coloured
from explorer.resources import ASSETS
from explorer.ui.dispatch import soon


def asset(name: str) -> str:
    return (ASSETS / name).read_text(encoding="utf-8")


STYLE = asset("parts.css")
pn.config.respect_explicit_sizing = True


class Part(JSComponent):
    """A component of our own, whose script is in the assets."""

    _bundle_path = None  # or Panel would search the disk for a compiled one, for each part of each tab
    _stylesheets: ClassVar = [STYLE]


class Text(Part):
    text = param.String()
    tip = param.String()
    kind = param.Selector(
        objects=["plain", "notes", "hint", "heading", "caption", "status", "note", "problem", "saved"]
    )

    _esm = asset("text.js")

    def __init__(self, kind: str, text: str = "", **layout: Any) -> None:
        super().__init__(kind=kind, text=text, **{"sizing_mode": "stretch_width", "margin": 0} | layout)


class Table(Part):
    label = param.String()
    content = param.String('{"columns": [], "rows": []}', doc="JSON, which Bokeh need not search for models.")
    chosen = param.Parameter(doc="The key of the marked row, or a list of them.")
    topic = param.String(doc="When it changes, the table scrolls to its top.")
    pointing = param.Boolean()
    several = param.Boolean()

    _esm = asset("table.js")

    def __init__(self, label: str, **actions: Callable[[Any], None]) -> None:
        """Actions are `choose`, `add` (to choose with Shift), `point` and `sort`; each gets a key."""
        super().__init__(
            label=label,
            pointing="point" in actions,
            several="add" in actions,
            sizing_mode="stretch_both",
            margin=0,
            styles={"position": "relative"},
        )
        self._actions = actions

    def show(self, columns: list[dict[str, Any]], rows: list[dict[str, Any]], topic: str = "") -> None:
        """A column is {title, tip, key, sorted}, and a row {key, cells}."""
        self.param.update(content=json.dumps({"columns": columns, "rows": rows}), topic=topic)

    def _handle_msg(self, message: dict[str, Any]) -> None:
        for action, key in message.items():
            soon(partial(self._actions[action], key))


class Links(Part):
    items = param.List()
    kind = param.String()

    _esm = asset("links.js")

    def __init__(self, kind: str) -> None:
        super().__init__(kind=kind, sizing_mode="stretch_width", margin=0)
        self._actions: dict[str, Callable[[], None]] = {}

    def show(self, items: Sequence[str | tuple[str, Callable[[], None]] | dict[str, str]]) -> None:
        """Each is a text, a word to click, or a path on this server: {copy} or {text, download}."""
        self._actions = dict(item for item in items if isinstance(item, tuple))
        plain = ({"text": own[0], "key": own[0]} if isinstance(own, tuple) else own for own in items)
        self.items = [{"text": own} if isinstance(own, str) else own for own in plain]

    def _handle_msg(self, key: str) -> None:
        if action := self._actions.get(key):
            soon(action)


@dataclass
class Button:
    """It is drawn by the `row` that it is put into, together with the buttons beside it."""

    label: str
    tip: str
    action: Callable[[], object]
    look: str = ""  # any of: text, contained, light (on a dark ground), low (beside a box)
    visible: bool = True
    disabled: bool = False
    strip: "Strip | None" = None

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if self.strip:
            self.strip.refresh()

    def relabel(self, label: str, tip: str) -> None:
        self.label, self.tip = label, tip


class Strip(Part):
    """Each component costs a tab some milliseconds, in the server and in the browser."""

    buttons = param.List()
    _esm = asset("buttons.js")

    def __init__(self, members: list[Button]) -> None:
        super().__init__(margin=0, styles={"flex": "0 0 auto"})
        self._members = members
        for member in members:
            member.strip = self

    def refresh(self) -> None:
        shown = [
            {key: getattr(own, key) for key in ("label", "tip", "look", "visible", "disabled")} for own in self._members
        ]
        if shown != self.buttons:
            self.param.update(buttons=shown, visible=any(own.visible for own in self._members))

    def _handle_msg(self, place: int) -> None:
        soon(self._members[place].action)


class Legend(pn.pane.HTML):
    """It remembers what it shows, for a figure."""

    def __init__(self, **layout: Any) -> None:
        super().__init__("", stylesheets=[STYLE], sizing_mode="stretch_width", margin=0, disable_math=True, **layout)
        self.meanings: dict[str, str] = {}
        self.scale: tuple[str, float, float, list[str]] | None = None
        self.areas: tuple[float, ...] = ()

    def show_groups(self, groups: Coloured) -> None:
        entries = list(zip(groups.groups.names, groups.colours, strict=True))
        self.show_colours({colour: name for name, colour in entries[: len(PALETTE)]})

    def show_colours(self, meanings: dict[str, str]) -> None:
        self._show([_swatch(colour, meaning) for colour, meaning in meanings.items()])
        self.meanings = meanings

    def show_scale(
        self,
        title: str,
        low: float,
        high: float,
        colours: list[str],
        grey: tuple[str, str] | None = None,
        areas: tuple[float, ...] = (),
    ) -> None:
        ramp = f'<i class="ramp" style="background: linear-gradient(to right, {", ".join(colours[::15])})"></i>'
        items = [f"<b>{escape(title)}</b>", *([_swatch(*grey)] if grey else []), f"{number(low)}{ramp}{number(high)}"]
        self._show(items + [_swatch(f"grey; scale: {1.4 * area**0.5:.2f}", percent(area)) for area in areas])
        self.scale, self.areas = (title, low, high, colours), areas

    def _show(self, items: list[str]) -> None:
        self.meanings, self.scale, self.areas = {}, None, ()
        self.object = f'<div class="legend">{"".join(f"<span>{item}</span>" for item in items)}</div>'


def _swatch(colour: str, name: str) -> str:
    return f'<i class="swatch" style="background: {colour}"></i>{escape(name)}'


def number(value: float) -> str:
    """Two or three digits."""
    if np.isnan(value):
        return "–"
    if np.isinf(value):
        return "∞" if value > 0 else "−∞"
    digits = 0 if abs(value) >= 100 or value == 0 else 1 if abs(value) >= 10 else 2
    return f"{round(float(value), digits) + 0:,.{digits}f}".replace("-", "−")


def percent(share: float) -> str:
    return f"{100 * share:.{0 if share >= 0.0995 or share == 0 else 1}f}%"


def column(*items: Any, **layout: Any) -> pn.Column:
    """A column that fills its place, and can shrink below its content."""
    styles = {"min-height": "0", "min-width": "0"} | layout.pop("styles", {})
    return pn.Column(*items, **{"sizing_mode": "stretch_both", "margin": 0, "styles": styles} | layout)


def wrapping(*items: Any, least: int, **layout: Any) -> pn.Row:
    """A row that takes a second line rather than make its boxes narrower than `least` pixels."""
    for item in items:
        if not isinstance(item, Button):
            item.min_width = least
    return row(*items, styles={"flex-wrap": "wrap", "row-gap": "0", "justify-content": "end"}, **layout)


def row(*given: Any, **layout: Any) -> pn.Row:
    runs = groupby(given, lambda item: isinstance(item, Button))
    items = [item for are_buttons, run in runs for item in ([Strip(list(run))] if are_buttons else run)]
    for item in items:
        item.align = ("start", "center")
    styles = {"gap": "8px"} | layout.pop("styles", {})
    return pn.Row(*items, **{"sizing_mode": "stretch_width", "margin": 0, "styles": styles} | layout)
