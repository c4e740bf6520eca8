"""Compact widgets. Each reports what the user does, and can be set without reporting it."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np
import panel as pn
import panel_material_ui as mui

from explorer.core.declare import Setting
from explorer.state.opening import typed_paths
from explorer.ui.dispatch import soon
from explorer.ui.parts import Button

_HIDDEN = {"position": "absolute", "clipPath": "inset(50%)"}  # from the eye, not from screen readers
INPUT = {  # as high as a menu
    "size": "small",
    "sizing_mode": "stretch_width",
    "margin": (8, 0, 2, 0),
    "sx": {"& .MuiOutlinedInput-root": {"height": 30, "py": "0 !important"}, "& label[data-shrink=false]": {"top": -3}},
}


class Field:
    """A widget and the action that the user's changes call."""

    def __init__(self, widget: Any, action: Callable[[Any], None], event: str = "value") -> None:
        self.view = self.widget = widget
        self._action, self._quiet, self._pending = action, False, 0
        widget._priority_changes = [event]  # Panel would otherwise sit on each change for 50 ms
        widget.param.watch(lambda change: None if self._quiet else self._report(change.new), event)

    @property
    def value(self) -> Any:
        return self.widget.value

    def set(self, value: Any, **more: Any) -> None:
        if self._pending:  # the user has moved on
            return
        self._quiet = True
        try:
            self.widget.param.update(**more, value=value)
        finally:
            self._quiet = False

    def _report(self, value: Any) -> None:
        def act() -> None:
            self._pending -= 1
            if not self._pending:
                self._action(value)

        self._pending += 1
        soon(act)


def select(label: str, tip: str, options: dict[str, Any], action: Callable[[Any], None], **layout: Any) -> Field:
    layout = {
        "margin": (8, 0, 2, 0),
        "sizing_mode": "fixed" if "width" in layout else "stretch_width",
    } | layout
    return Field(mui.Select(label=label, description=tip, options=options, size="small", **layout), action)


def several(label: str, tip: str, action: Callable[[Any], None]) -> Field:
    """Any number of some words."""
    layout = {"margin": (8, 0, 2, 0), "sizing_mode": "stretch_width"}
    style = {"& .MuiSelect-select": {"py": "3px", "minHeight": "24px !important"}, "& .MuiChip-root": {"height": 22}}
    hint = [".MuiInputLabel-root[data-shrink=false] { top: -12px; }"]
    return Field(mui.MultiChoice(label=label, description=tip, sx=style, stylesheets=hint, **layout), action)


def switch(
    label: str, options: Sequence[str], action: Callable[[Any], None], light: bool = False, room: int = 9
) -> Field:
    """One of a few words. A `light` one is for a dark ground; `room` is the pixels beside each word."""
    colours = (
        {"color": "#fff !important", "borderColor": "#fff6", "&.Mui-selected": {"background": "#fff3"}} if light else {}
    )
    style = {
        "& .MuiToggleButton-root": {"textTransform": "none", "height": 26, "px": f"{room}px", "whiteSpace": "nowrap"}
        | colours
    }
    hide_label = [".MuiFormLabel-root { position: absolute !important; clip-path: inset(50%); }"]
    widget = mui.RadioButtonGroup(
        label=label,
        options=list(options),
        size="small",
        variant="outlined",
        margin=0,
        sx=style,
        stylesheets=hide_label,
    )
    return Field(widget, action)


def checkbox(label: str, tip: str, action: Callable[[Any], None]) -> Field:
    style = {"p": "4px", "ml": "7px"}
    return Field(mui.Checkbox(label=label, description=tip, size="small", margin=0, sx=style), action)


def text_input(label: str, tip: str, action: Callable[[Any], None], event: str = "value", **more: Any) -> Field:
    return Field(mui.TextInput(label=label, description=tip, **INPUT | more), action, event)


def path_box(label: str, tip: str, verb: str, action: Callable[[list[str]], None]) -> tuple[Any, Any]:
    """Enter acts, and so does the button; leaving the box does not."""
    box = text_input(label, tip, lambda _: None).widget

    def act() -> None:
        if paths := typed_paths(box.value_input or box.value):
            action(paths)

    box.param.watch(lambda _: soon(act), "enter_pressed")
    return box, Button(verb, "Read what the path names.", act, look="contained low")


def gene_input(label: str, tip: str, action: Callable[[Any], None]) -> Field:
    """Empty it with "": the widget would turn None into that, as if the user had."""
    box = mui.AutocompleteInput(
        label=label, description=tip, lazy_search=True, case_sensitive=False, min_characters=1, restrict=False, **INPUT
    )
    return Field(box, action)


class Dial:
    """A slider over some stops, with a box that takes any typed value."""

    _BOX: ClassVar = {
        "& input": {"textAlign": "right", "p": "1px 2px", "fontWeight": 700},
        "& label": _HIDDEN,
        "& .MuiInput-root": {"mt": "0 !important"},
    }

    def __init__(self, declared: Setting, stops: Sequence[float], action: Callable[[Any], None], live: bool) -> None:
        """A `live` dial acts while it is dragged; the others, when it is let go."""
        self._stops = list(stops)
        slider = mui.DiscreteSlider(
            label=declared.label, description=declared.help, options=self._stops, show_value=False, size="small",
            sizing_mode="stretch_width", margin=0, tooltips=False if live else "auto", marks=len(stops) < 30,
        )  # fmt: skip
        self._slider = Field(slider, action, "value" if live else "value_throttled")
        box = mui.TextInput(
            label=f"{declared.label}, typed", variant="standard", size="small", placeholder="auto",
            width=56, margin=0, sx=self._BOX,
            styles={"position": "absolute", "right": "0", "top": "-2px"},
        )  # fmt: skip
        self._box = Field(box, lambda text: action(as_number(text)))
        self.view = pn.Column(
            slider, box, sizing_mode="stretch_width", margin=(6, 0, 0, 0), styles={"position": "relative"}
        )

    def mark(self, suggested: float | None, stable: Sequence[float]) -> None:
        tick = '& .MuiSlider-mark[data-index="{}"]'.format
        looks = {stop: {"background": "#009e73", "height": 8, "width": 4, "opacity": 1} for stop in stable}
        looks[suggested or 0] = {"background": "#e69f00", "height": 20, "width": 4, "opacity": 1}
        self._slider.widget.sx = {tick(place): looks[stop] for place, stop in enumerate(self._stops) if stop in looks}

    def set(self, value: float | None, stops: Sequence[float] = ()) -> None:
        """None leaves the slider where it is and empties the box."""
        self._box.set("" if value is None else f"{value:.10g}")
        more = {"options": list(stops)} if stops and list(stops) != self._stops else {}
        self._stops = list(stops) or self._stops
        wanted = self._slider.value if value is None else value
        self._slider.set(self._stops[np.abs(np.subtract(self._stops, wanted)).argmin()], **more)


def as_number(text: str) -> float | str:
    """Text that is no number is passed on, for the setting to refuse in its own words."""
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        return text
    return int(value) if value.is_integer() else value
