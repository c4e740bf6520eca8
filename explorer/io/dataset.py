"""A data set as the engine sees it, whatever file it came from."""

from dataclasses import dataclass

import numpy as np

from explorer.core.grouping import Grouping
from explorer.core.matrix import Matrix


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str
    matrix: Matrix
    values: str  # one of `values.KINDS`
    cells: np.ndarray  # names as read; they may repeat
    genes: np.ndarray  # distinct names
    mitochondrial: np.ndarray
    categories: dict[str, Grouping]
    numbers: dict[str, np.ndarray]
    notes: tuple[str, ...]
    digest: str  # of all that the analysis depends on
