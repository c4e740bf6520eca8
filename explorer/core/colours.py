"""What gives cells their colours: groups, whose colours follow the cells between partitions, or a measure."""

from dataclasses import dataclass
from itertools import zip_longest

import numpy as np

from explorer.core.compare.overlap import Overlap
from explorer.core.grouping import UNASSIGNED, UNNAMED, Grouping
from explorer.core.theme import Theme, levels, packed

# Six of Okabe and Ito's colours. Each further one is the farthest in OKLab from all before it, for normal,
# protan and deutan vision at once, among those that show on both white and black.
_PALETTE = """
    #0072b2 #e69f00 #009e73 #cc79a7 #56b4e9 #d55e00 #901068 #48f090 #685000 #f0c0e0 #8870f8 #6030b8
    #886078 #98c098 #d8d800 #c82050 #087050 #00c860 #b038a0 #405080 #f880e0 #988048 #f05070 #6888c8
    #00e8f8 #a05800 #f8c870 #5060e0 #f89878 #c078f8 #30a0b0 #d0a0b8 #b09800 #b00800 #a8e0b8 #803898
    #489000 #18c0c0 #a8c0f8 #9870a8 #a058c8 #508880 #c88850 #d84898 #50d8b8 #883838 #98d040 #d860d0
    #4898f8 #007888 #d098f8 #7850c8 #607038 #f07888 #a84860 #884068 #98a0d0 #60a888 #b8b050 #9888e0
"""
PALETTE = tuple(_PALETTE.split())
GREY = "#a0a0a0"


@dataclass(frozen=True, eq=False)
class Coloured:
    """A grouping with a colour for each group."""

    title: str
    groups: Grouping
    slots: np.ndarray  # places in the palette, distinct as far as it reaches
    called: tuple[str, ...] = ()  # what the user calls each group's cells, or ""

    def label(self, group: int) -> str:
        """Its number, and its name if it has one."""
        return f"{self.groups.names[group]} {self.called[group] if self.called else ''}".rstrip()

    @property
    def on_the_map(self) -> tuple[str, ...]:
        return tuple(called or name for name, called in zip_longest(self.groups.names, self.called))

    @classmethod
    def of(cls, title: str, groups: Grouping, like: "Coloured | None" = None) -> "Coloured":
        """Each group takes the colour of its counterpart in `like`, a grouping of the same cells."""
        if like is None or max(len(like.groups), len(groups)) > len(PALETTE):
            return cls(title, groups, np.arange(len(groups)) % len(PALETTE))
        match = Overlap.of(like.groups, groups).matches()
        slots, places = like.slots[match], np.arange(len(PALETTE))
        # A new group gets a colour that no group had before, while there are any.
        free = [*np.setdiff1d(places, like.slots), *np.setdiff1d(like.slots, slots[match >= 0])]
        slots[match < 0] = free[: (match < 0).sum()]
        return cls(title, groups, slots)

    @property
    def colours(self) -> list[str]:
        return [
            GREY if name in (UNASSIGNED, UNNAMED) else PALETTE[slot]
            for name, slot in zip(self.groups.names, self.slots, strict=True)
        ]

    @property
    def spare_slot(self) -> int:
        return int(np.bincount(self.slots, minlength=len(PALETTE)).argmin())

    def moved(self, old_rows: np.ndarray, new_rows: np.ndarray) -> "Coloured":
        """The same groups among other cells. Those that it did not have form one more."""
        if np.array_equal(old_rows, new_rows):
            return self
        codes = np.full(max(old_rows[-1], new_rows[-1]) + 1, len(self.groups), np.int32)
        codes[old_rows] = self.groups.codes
        groups = Grouping(codes, (*self.groups.names, "(left out)")).take(new_rows)
        return Coloured(self.title, groups, np.append(self.slots, self.spare_slot)[np.unique(codes[new_rows])])


@dataclass(frozen=True, eq=False)
class Measure:
    """A number for each cell, on a colour scale from `low` to `high`. NaN is grey."""

    title: str
    values: np.ndarray
    low: float
    high: float
    scale: str = "sequential"  # or "diverging", or "expression": zero is grey and high values lie on top

    @classmethod
    def of(cls, title: str, values: np.ndarray, scale: str = "sequential") -> "Measure":
        """The scale leaves out the most extreme hundredth, so that a few cells do not flatten the rest."""
        known = values[values > 0 if scale == "expression" else np.isfinite(values)]
        low, high = np.percentile(known, [1, 99]).tolist() if len(known) else (0, 1)
        if scale == "diverging":
            high = max(-low, high)
        return cls(title, values, {"expression": 0, "diverging": -high}.get(scale, low), high, scale)

    @property
    def legend(self) -> str:
        return f"{self.title}, log expression" if self.scale == "expression" else self.title


Painting = Coloured | Measure


def cell_colours(
    painting: Painting, cells: np.ndarray, lit: np.ndarray | None, theme: Theme
) -> tuple[np.ndarray, np.ndarray]:
    """The packed colours of some cells, and which of them are grey: those with nothing to show, or not `lit`."""
    grey = np.zeros(len(cells), bool) if lit is None else ~lit[cells]
    if isinstance(painting, Measure):
        values = painting.values[cells]
        colours = packed(theme.scales[painting.scale])[levels(values, painting.low, painting.high)]
        grey |= values == 0 if painting.scale == "expression" else np.isnan(values)
    else:
        colours = packed(painting.colours)[painting.groups.codes[cells]]
    colours[grey] = packed([theme.grey])[0]
    return colours, grey
