"""A grid of methods and settings, and how its partitions agree."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from math import prod
from typing import Any

import numpy as np

from explorer.core.compare.overlap import Overlap
from explorer.core.errors import Refusal
from explorer.core.grouping import Grouping
from explorer.engine.pipeline import Pipeline
from explorer.engine.settings import OPTIONS, Settings
from explorer.io.dataset import Dataset

MOST_SETTINGS = 400
COUNTS = tuple(range(2, 21))

Grid = Mapping[str, Sequence[Any]]


@dataclass(frozen=True, eq=False)
class Point:
    """One setting of a sweep."""

    varied: dict[str, Any]  # those of the grid's options that have an effect
    options: dict[str, Any]  # all that were given
    pipeline: Pipeline

    @property
    def name(self) -> str:
        rest = (f"{name}_{value}" for name, value in self.varied.items() if name != "method")
        return "_".join([self.pipeline.settings.method.name, *rest])


def ladder(settings: Settings) -> dict[str, Sequence[Any]]:
    """From coarse to fine: the resolution's stops or, for a method without, numbers of clusters."""
    if settings.method.stops:
        return {"resolution": settings.method.stops}
    if "clusters" not in settings.method.settings():
        raise Refusal(
            f"{settings.method.label} has no resolution and takes no number of clusters, so it has no levels."
        )
    return {"clusters": COUNTS}


def points(data: Dataset, options: dict[str, Any], grid: Grid) -> list[Point]:
    """Each combination once: a method ignores the options that it does not have."""
    grid = grid or ladder(Settings.of(data, **options))
    if not 0 < (count := prod(map(len, grid.values()))) <= MOST_SETTINGS:
        raise Refusal(f"A sweep takes 1 to {MOST_SETTINGS} settings, and this grid has {count:,}.")
    freed = dict.fromkeys(["reuse_labels", *["clusters"] * ("resolution" in grid)])
    found: dict[str, Point] = {}
    for values in product(*grid.values()):
        given = options | freed | dict(zip(grid, values, strict=True))
        settings = Settings.of(data, **given)
        used = settings.options()
        point = Point({name: used[name] for name in grid if name in used}, given, Pipeline(data, settings))
        found.setdefault(point.name, point)
    return list(found.values())


def parse_values(name: str, text: str) -> list[Any]:
    """Values divided by commas or spaces. For whole numbers, 2:10 stands for all between."""
    if name not in OPTIONS:
        raise Refusal(f"There is no option {name!r} to sweep. The options are {', '.join(OPTIONS)}.")
    declared, values = OPTIONS[name], list[Any]()
    for word in filter(None, map(str.strip, text.replace(" ", " " if declared.among else ",").split(","))):
        first, _, last = word.partition(":")
        if declared.kind is int and first.isdecimal() and last.isdecimal():
            values += range(int(first), min(int(last), int(first) + MOST_SETTINGS) + 1)
            continue
        try:
            as_kind = {bool: lambda w: {"on": True, "off": False}[w], int: int, float: float}.get(declared.kind, str)
            values.append(as_kind(word.lower() if declared.choices else word))  # type: ignore[operator]
        except (ValueError, KeyError):
            values.append(word)  # for the setting to refuse in its own words
    return [declared.checked(value) for value in values]


def agreement(partitions: Sequence[tuple[np.ndarray, Grouping]]) -> np.ndarray:
    """Adjusted Rand indices. Each partition comes with its cells' rows; a pair is compared on those that both have."""
    found = np.eye(len(partitions))
    for (i, (rows, a)), (j, (others, b)) in combinations(enumerate(partitions), 2):
        if not (rows is others or np.array_equal(rows, others)):
            _, in_a, in_b = np.intersect1d(rows, others, return_indices=True)
            a, b = a.take(in_a), b.take(in_b)
        found[i, j] = found[j, i] = Overlap.of(a, b).adjusted_rand()
    return found
