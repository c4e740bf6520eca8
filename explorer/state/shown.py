"""What is on a tab's screen: the partition, the map, the selection and a notice."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from explorer.core.colours import Coloured
from explorer.core.grouping import Grouping
from explorer.core.preprocess.qc import KeptCells
from explorer.engine.pipeline import Pipeline
from explorer.engine.work import Work


@dataclass(frozen=True, eq=False)
class Partition:
    """A finished clustering, with the pipeline that made it."""

    pipeline: Pipeline
    kept: KeptCells
    clusters: Coloured
    notes: tuple[str, ...]
    work: Work  # as it was when this was asked for

    @property
    def options(self) -> dict[str, Any]:
        """As they were given, and the resolution that was suggested."""
        suggested = self.pipeline.settings.options()["resolution"] if self.pipeline.suggested else None
        return self.work.options | ({"resolution": suggested} if suggested else {})

    @property
    def names(self) -> Grouping:
        return self.work.names.take(self.kept.rows)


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
    clusters: tuple[int, ...] = ()  # if it is whole clusters
    how: dict[str, Any] = field(default_factory=dict)  # as the Python API would choose these cells

    @classmethod
    def of(cls, groups: Grouping, clusters: Iterable[int]) -> "Selection | None":
        if not (clusters := tuple(sorted(clusters))):
            return None
        names = [groups.names[cluster] for cluster in clusters]
        title = f"Cluster{'s' * (len(names) > 1)} {', '.join(names)}" if clusters[0] < groups.count else "Unassigned"
        how = {"clusters": [int(name) if groups.is_numbered and name.isdecimal() else name for name in names]}
        return cls(title, np.isin(groups.codes, clusters), clusters, how)

    @property
    def cluster(self) -> int | None:
        """If it is one whole cluster."""
        return self.clusters[0] if len(self.clusters) == 1 else None


@dataclass(frozen=True, eq=False)
class Notice:
    text: str
    choices: dict[str, Callable[[], None]] = field(default_factory=dict)
    passing: bool = False  # another view may push it aside
    link: str = ""  # a path on this server, to be copied
