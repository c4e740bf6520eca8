"""What is on a tab's screen: the partition, the map and the selection."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from explorer.core.grouping import Grouping
from explorer.core.preprocess.qc import KeptCells
from explorer.engine.pipeline import Pipeline
from explorer.state.colours import Coloured


@dataclass(frozen=True, eq=False)
class Partition:
    """A finished clustering, with the pipeline that made it."""

    pipeline: Pipeline
    kept: KeptCells
    clusters: Coloured
    notes: tuple[str, ...]
    options: dict[str, Any]  # as they were given


@dataclass(frozen=True, eq=False)
class Frame:
    """The cells' places on the map."""

    xy: np.ndarray
    key: str
    pipeline: Pipeline
    settled: bool
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Selection:
    title: str
    mask: np.ndarray
    cluster: int | None = None  # if it is one whole cluster

    @classmethod
    def of(cls, groups: Grouping, cluster: int) -> "Selection":
        title = f"Cluster {groups.names[cluster]}" if cluster < groups.count else "Unassigned"
        return cls(title, groups.codes == cluster, cluster)
