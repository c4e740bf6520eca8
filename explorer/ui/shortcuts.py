"""Bokeh and Panel work the same things out anew for every part of every tab. Remembering them halves a tab's cost.

These replace private functions with ones that give the same answers, which is why both libraries' versions are capped.
"""

from collections.abc import Callable
from functools import cache, wraps
from typing import Any

from bokeh.core.has_props import HasProps
from bokeh.core.property.descriptors import PropertyDescriptor
from bokeh.core.property.wrappers import PropertyValueDict, PropertyValueList
from bokeh.settings import settings
from panel.custom import ReactiveESM
from panel.io import resources
from panel.io.state import state

_PLAIN = (type(None), bool, int, float, str)


def _remembered_defaults(work_out: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """A plain default, or an empty container, is the same for all models of a class, unless a theme sets it."""
    plain: dict[tuple[type, str], Any] = {}
    empty: dict[tuple[type, str], Any] = {}

    @wraps(work_out)
    def default(self: Any, model: Any) -> Any:
        key, name = (type(model), self.name), self.name
        if name in (model.__dict__.get("__themed_values__") or ()):
            return work_out(self, model)
        if key in plain:
            return plain[key]
        if name in (made := model._unstable_default_values):
            return made[name]
        if key in empty:
            made[name] = empty[key](())
            made[name]._register_owner(model, self)
            return made[name]
        value = work_out(self, model)
        if not self.is_unstable(model.__overridden_defaults__.get(name, self.property._default)):
            if type(value) in _PLAIN:
                plain[key] = value
            elif type(value) in (PropertyValueList, PropertyValueDict) and not value:
                empty[key] = type(value)
        return value

    return default


def _without_copies(describe: Callable[..., Any]) -> Callable[..., Any]:
    """Panel reads each of a component's fifty declarations, and param would copy every one for it."""

    @wraps(describe)
    def properties(self: Any, *given: Any) -> Any:
        own, self._param__private.initialized = self._param__private.initialized, False
        try:
            return describe(self, *given)
        finally:
            self._param__private.initialized = own

    return properties


def _no_such(self: Any, name: str, _: object) -> None:
    """Panel probes for attributes all the time, and Bokeh would look for a similar name each time."""
    raise AttributeError(f"unexpected attribute {name!r} to {type(self).__name__}")


def take_more_shortcuts() -> None:
    """For a process that serves nothing else: no spinner needs events counted, and all pages load the same files."""
    type(state)._add_busy_event = type(state)._remove_busy_event = lambda *_: None
    remembered: Any = cache(ReactiveESM._component_resource_path.__func__)
    ReactiveESM._component_resource_path = classmethod(remembered)
    find, found = resources.Resources.extra_resources, dict[str, list[str]]()

    def extra_resources(self: Any, listed: list[str], kind: str) -> None:
        if kind not in found:
            find(self, found.setdefault(kind, []), kind)
        listed += [own for own in found[kind] if own not in listed]

    resources.Resources.extra_resources = extra_resources


@cache
def take_shortcuts() -> None:
    settings.perform_document_validation.set_value(False)
    settings.perform_error_diagnostics.set_value(False)
    PropertyDescriptor._get_default = _remembered_defaults(PropertyDescriptor._get_default)
    HasProps.themed_values = lambda model: model.__dict__.get("__themed_values__")
    HasProps._raise_attribute_error_with_matches = _no_such
    ReactiveESM._get_properties = _without_copies(ReactiveESM._get_properties)
    ReactiveESM._get_children = _without_copies(ReactiveESM._get_children)
    resources._is_subpath = cache(resources._is_subpath)
