"""Partitions that are kept, to compare with or to return to."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from explorer.core.colours import Coloured
from explorer.core.grouping import Grouping


@dataclass(frozen=True, eq=False)
class Pin:
    name: str
    coloured: Coloured
    rows: np.ndarray  # of the cells that it was made on
    options: dict[str, Any] | None = None  # None for an annotation

    def of(self, rows: np.ndarray) -> Coloured:
        return self.coloured.moved(self.rows, rows)


def as_columns(pins: tuple[Pin, ...], cells: int) -> dict[str, Grouping]:
    return {pin.name: pin.coloured.groups.spread(pin.rows, cells) for pin in pins}
