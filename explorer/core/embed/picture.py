"""What a map shows, on the screen or on paper."""

from dataclasses import dataclass

import numpy as np

from explorer.core.colours import PALETTE, Coloured, Painting
from explorer.core.embed.geometry import label_places
from explorer.core.findings import Findings
from explorer.core.grouping import UNNAMED, Grouping

_MOST_RINGS = 3000


@dataclass(frozen=True, eq=False)
class MapPicture:
    xy: np.ndarray  # from -1 to 1
    painting: Painting
    named: Coloured
    lit: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class Labels:
    x: np.ndarray
    y: np.ndarray
    text: list[str]
    down: list[int]  # pixels


def map_labels(xy: np.ndarray, named: Coloured) -> Labels:
    groups, titles = named.groups, named.on_the_map
    largest = np.argsort(-groups.sizes[: groups.count], kind="stable")[: len(PALETTE)]
    largest = largest[[titles[group] != UNNAMED for group in largest]]
    x, y = label_places(xy, groups, largest).T.copy() if len(largest) else np.empty((2, 0))
    names = [titles[group] if len(titles[group]) <= 40 else titles[group][:39] + "…" for group in largest]
    return Labels(x, y, names, _dodges(x, y, names, groups.sizes[largest] < 0.02 * len(xy)))


def marks(xy: np.ndarray, groups: Grouping) -> tuple[np.ndarray, np.ndarray]:
    """The places of the cells that a method singled out, and both ends of each edge of its tree."""
    findings, rings, edges = groups.findings or Findings(), np.empty((0, 2)), np.empty((0, 2, 2))
    if findings.marked is not None:
        rings = xy[np.random.default_rng(0).permutation(np.flatnonzero(findings.marked))[:_MOST_RINGS]]
    if findings.links is not None:
        edges = label_places(xy, groups, np.arange(len(groups)))[groups.codes[findings.links]]
    return rings, edges


def _dodges(x: np.ndarray, y: np.ndarray, names: list[str], small: np.ndarray) -> list[int]:
    """How many pixels down each label goes to keep clear of those before it, on a map of the least size.

    A small group's label would hide it, and goes above.
    """
    across, down, half = 225 * x, -225 * y, np.array([4 + 3.8 * len(name) for name in names])
    dodges = []
    for i in range(len(names)):
        taken = down[:i][np.abs(across[:i] - across[i]) < half[:i] + half[i]]
        tries = (-13, 13, -22, 22) if small[i] else (0, 8, -8, 16, -16, 24, -24)
        dodges.append(next((d for d in tries if np.all(np.abs(taken - down[i] - d) >= 16)), tries[0]))
        down[i] += dodges[-1]
    return dodges
