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
    """A plain default, or an empty container, is the same for all models of a class that no theme touches."""
    known: dict[tuple[type, str], Any] = {}

    @wraps(work_out)
    def default(self: Any, model: Any) -> Any:
        key, themed = (type(model), self.name), model.themed_values()
        if themed and self.name in themed:
            return work_out(self, model)
        if key in known:
            kind, value = known[key]
            return kind(value) if kind else value
        value = work_out(self, model)
        if not self.is_unstable(model.__overridden_defaults__.get(self.name, self.property._default)):
            if type(value) in _PLAIN:
                known[key] = None, value
            elif type(value) in (PropertyValueList, PropertyValueDict) and not value:
                known[key] = type(value), ()
        return value

    return default


def _by_class(work_out: Callable[[Any, Any], bool]) -> Callable[[Any, Any], bool]:
    known: dict[tuple[type, str], bool] = {}

    @wraps(work_out)
    def answer(self: Any, model: Any) -> bool:
        if (key := (type(model), self.name)) not in known:
            known[key] = work_out(self, model)
        return known[key]

    return answer


def _without_copies(describe: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """Panel reads each of a component's fifty declarations, and param would copy every one for it."""

    @wraps(describe)
    def properties(self: Any, document: Any) -> Any:
        own, self._param__private.initialized = self._param__private.initialized, False
        try:
            return describe(self, document)
        finally:
            self._param__private.initialized = own

    return properties


def _no_such(self: Any, name: str, _: object) -> None:
    """Panel probes for attributes all the time, and Bokeh would look for a similar name each time."""
    raise AttributeError(f"unexpected attribute {name!r} to {type(self).__name__}")


def forgo_busy_indicator() -> None:
    """For a process that serves nothing else. Panel counts every event for a spinner that our page does not have."""
    type(state)._add_busy_event = type(state)._remove_busy_event = lambda *_: None


@cache
def take_shortcuts() -> None:
    settings.perform_document_validation.set_value(False)
    settings.perform_error_diagnostics.set_value(False)
    PropertyDescriptor.instance_default = _remembered_defaults(PropertyDescriptor.instance_default)
    PropertyDescriptor.has_unstable_default = _by_class(PropertyDescriptor.has_unstable_default)
    HasProps._raise_attribute_error_with_matches = _no_such
    ReactiveESM._get_properties = _without_copies(ReactiveESM._get_properties)
    resources._is_subpath = cache(resources._is_subpath)
