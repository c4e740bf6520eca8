"""Cluster Microscope: `run`, `sweep` or `validate` an analysis, work on a `Project`, or `show` the dashboard."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from explorer.api import *  # noqa: F403


def __getattr__(name: str) -> Any:
    # Worker processes import this package too, and need little of it.
    if (name == "__all__" or not name.startswith("_")) and not find_spec(f"explorer.{name}"):
        return getattr(import_module("explorer.api"), name)
    raise AttributeError(name)
