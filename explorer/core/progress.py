"""How long computations tell their progress, and where they can be stopped."""

from collections.abc import Callable
from contextvars import ContextVar

import numpy as np

Listener = Callable[[float | None, np.ndarray | None], None]

listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def report(fraction: float | None = None, preview: np.ndarray | None = None) -> None:
    """Tell whoever runs this computation how far it is. The listener stops it by raising."""
    if listen := listener.get():
        listen(fraction, preview)
