"""Datashader thins the cells to one for each square of a fine grid, and counts those beneath it.

The browser draws only these. A new partition then costs one look-up for each square, at any size.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from explorer.core.colours import Measure, Painting
from explorer.core.embed.geometry import fit_square
from explorer.engine.stage import Stage
from explorer.state.shown import Frame

GRID = 800

Window = tuple[float, float, float]  # the middle and half the side of a square
_WHOLE: Window = (0.0, 0.0, 1.001)


@dataclass(frozen=True, eq=False)
class Picks:
    xy: np.ndarray  # of all cells, from -1 to 1
    cells: np.ndarray  # in drawing order
    counts: np.ndarray


def on_top(painting: Painting | None) -> Measure | None:
    """The values, if any, whose highest must not be hidden."""
    return painting if isinstance(painting, Measure) and painting.scale == "expression" else None


def picking(frame: Frame, window: Window | None, top: Measure | None) -> Stage[Picks]:
    """The first view of a finished map is cached on disk, so a restart does not wait for Datashader to compile."""
    values, plain = top.values if top else None, frame.settled and top is None
    whole = Stage(
        "Drawing",
        lambda: _pick(fit_square(frame.xy), _WHOLE, values),
        settings=(frame.key, top and (top.title, id(top))),
        on_disk=plain,
        transient=not plain,
    )
    if window is None:
        return whole

    def closer(coarse: Picks) -> Picks:
        """The coarse picks stay outside the window, so that panning never meets an empty edge."""
        fine = _pick(coarse.xy, window, values)
        outside = np.abs(coarse.xy[coarse.cells] - window[:2]).max(axis=1) > window[2]
        return Picks(
            coarse.xy,
            np.append(coarse.cells[outside], fine.cells),
            np.append(coarse.counts[outside], fine.counts),
        )

    return Stage("Drawing", closer, (whole,), window, transient=True)


def warm_up() -> Stage[Picks]:
    return Stage("Preparing the map", lambda: _pick(np.zeros((2, 2), np.float32), _WHOLE, None))


@lru_cache(maxsize=2)
def _shuffled(cells: int) -> np.ndarray:
    """In row order, the last sample would cover the others."""
    return np.random.default_rng(0).permutation(cells).astype(np.int32)


def _pick(xy: np.ndarray, window: Window, values: np.ndarray | None) -> Picks:
    import datashader
    import holoviews as hv
    from holoviews.operation.datashader import rasterize

    order = _shuffled(len(xy))
    if values is not None:
        order = order[np.argsort(values[order], kind="stable")]
    rank = np.empty(len(xy))
    rank[order] = np.arange(len(xy))
    x, y, half = map(float, window)
    image = rasterize(
        hv.Points((xy[:, 0], xy[:, 1], rank), vdims="rank", datatype=["dataframe"]),
        aggregator=datashader.summary(top=datashader.max("rank"), count=datashader.count()),
        x_range=(x - half, x + half), y_range=(y - half, y + half), width=GRID, height=GRID,
        pixel_ratio=1, dynamic=False,
    )  # fmt: skip
    counts = image.data["count"].to_numpy().ravel()
    taken = np.flatnonzero(counts)
    count_by_rank = np.zeros(len(xy), np.uint8)
    count_by_rank[image.data["top"].to_numpy().ravel()[taken].astype(int)] = np.minimum(counts[taken], 255)
    ranks = np.flatnonzero(count_by_rank)
    return Picks(xy, order[ranks], count_by_rank[ranks])
