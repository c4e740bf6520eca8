"""The shapes that the simulator draws. Each says which expression profiles a cell mixes, and what is true of it.

Profiles come in lineages of four, so every fourth is unlike the others.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

_LINEAGE = 4
_RARE = 0.008


@dataclass(frozen=True, eq=False)
class Population:
    profiles: np.ndarray  # cells by sources
    shares: np.ndarray
    truth: dict[str, Any]


@dataclass(frozen=True)
class Shape:
    draw: Callable[[np.random.Generator, int, int], Population]  # from the numbers of cells and of types
    profiles: Callable[[int], int] = int  # how many it needs for so many types
    reshape: Callable[[np.ndarray], np.ndarray] = lambda levels: levels  # the profiles' log rates
    has_states: bool = True


def numbered(word: str, codes: np.ndarray) -> Any:
    return _categories(codes).rename_categories(lambda code: f"{word} {code + 1}")


def _categories(values: np.ndarray) -> Any:
    import pandas as pd

    return pd.Categorical(values)


def _kinds(rng: np.random.Generator, cells: int, abundance: np.ndarray) -> np.ndarray:
    return rng.permutation(np.searchsorted(abundance.cumsum() / abundance.sum(), np.arange(cells) / cells))


def _pure(profile: np.ndarray, truth: dict[str, Any]) -> Population:
    return Population(profile[:, None], np.ones((len(profile), 1)), truth)


def _nested(rng: np.random.Generator, cells: int, types: int) -> Population:
    kind = _kinds(rng, cells, rng.lognormal(0, 0.6, types))
    levels = {"lineage": kind // _LINEAGE, "family": kind // 2, "type": kind}
    return _pure(kind, {level: numbered(level, codes) for level, codes in levels.items()})


def _rare(rng: np.random.Generator, cells: int, types: int) -> Population:
    """The rare type is a relative of the first common one."""
    kind = _kinds(rng, cells, np.append(np.full(types, (1 - _RARE) / types), _RARE))
    names = np.array([*(f"common {number + 1}" for number in range(types)), "rare"])
    return _pure(np.where(kind < types, _LINEAGE * kind, 2), {"type": _categories(names[kind])})


def _one(rng: np.random.Generator, cells: int, types: int) -> Population:
    return _pure(np.zeros(cells, int), {"type": _categories(np.full(cells, "the only type"))})


def _continuum(rng: np.random.Generator, cells: int, types: int) -> Population:
    """A path with no gap, along which each of the types turns into the next."""
    time = rng.random(cells)
    leg, along = np.divmod(time * max(types - 1, 1) * _LINEAGE, 1)
    profiles = np.column_stack([leg, leg + 1]).astype(int)
    return Population(profiles, np.column_stack([1 - along, along]), {"time": time})


def _graded(levels: np.ndarray) -> np.ndarray:
    """Even steps in the logs from each lineage to the next. A plain mixture would hurry past its pure ends."""
    start, step = np.divmod(np.arange(len(levels)), _LINEAGE)
    ends = levels[::_LINEAGE]
    return ends[start] + (np.roll(ends, -1, axis=0) - ends)[start] * (step / _LINEAGE)[:, None]


def _plain(levels: np.ndarray) -> np.ndarray:
    """Each profile raises its own share of otherwise equal genes, so that the plane keeps its proportions."""
    return 2.0 * (np.arange(levels.shape[1]) % len(levels) == np.arange(len(levels))[:, None])


def _awkward(rng: np.random.Generator, cells: int, types: int) -> Population:
    """In a plane: a core within a ring, and two blobs with a thin bridge between them."""
    kind = _kinds(rng, cells, np.array([0.12, 0.38, 0.19, 0.19, 0.12]))
    along = np.empty(cells)
    for own in range(5):  # evenly, or chance would leave gaps
        along[kind == own] = np.linspace(0, 1, np.count_nonzero(kind == own), endpoint=False)
    centres = [
        np.full(cells, 0.33 + 0.5j),
        0.33 + 0.5j + 0.24 * np.exp(2j * np.pi * along),
        np.full(cells, 0.85 + 0.27j),
        np.full(cells, 0.85 + 0.73j),
        0.85 + 0.27j + 0.46j * along,
    ]
    spread = np.array([0.028, 0.008, 0.03, 0.03, 0.002])[kind]
    place = np.choose(kind, centres) + spread * (rng.normal(size=(cells, 2)).clip(-2, 2) @ [1, 1j])
    x, y = 0.2 + 0.6 * place.real, 0.2 + 0.6 * place.imag
    names = np.array(["core", "ring", "blob 1", "blob 2"])[np.where(kind == 4, 2 + (along > 0.5), kind)]
    profiles = np.tile(np.arange(4), (cells, 1))
    return Population(profiles, np.column_stack([x, 1 - x, y, 1 - y]) / 2, {"type": _categories(names)})


SHAPES = {
    "nested": Shape(_nested),
    "rare": Shape(_rare, lambda types: _LINEAGE * types),
    "continuum": Shape(_continuum, lambda types: _LINEAGE * max(types, 2), _graded),
    "one": Shape(_one, lambda _: 1),
    "awkward": Shape(_awkward, lambda _: 4, _plain, has_states=False),
}
