"""Cluster Microscope: `run`, `sweep` or `validate` an analysis, test its `robustness`, or `show` the dashboard."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from explorer.api import (
        Refusal,
        Result,
        Robustness,
        Sweep,
        Validation,
        robustness,
        run,
        show,
        simulate,
        sweep,
        validate,
    )

__all__ = [
    "Refusal",
    "Result",
    "Robustness",
    "Sweep",
    "Validation",
    "robustness",
    "run",
    "show",
    "simulate",
    "sweep",
    "validate",
]


def __getattr__(name: str) -> Any:
    # Worker processes import this package too, and need little of it.
    if name in __all__:
        return getattr(import_module("explorer.api"), name)
    raise AttributeError(name)
