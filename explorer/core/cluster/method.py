"""What every clustering method declares."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, ClassVar, Literal

from threadpoolctl import ThreadpoolController

from explorer.core.cluster.survey import Survey
from explorer.core.cluster.trace import Moment
from explorer.core.declare import Step, clamp, setting
from explorer.core.distances import DISTANCES
from explorer.core.errors import Refusal
from explorer.core.grouping import Grouping


def clusters_setting() -> Any:
    return setting(
        int, None, "Clusters (k)", "Divide the cells into exactly this many clusters; by default the data decide.",
        bounds=(1, 1000), slider=(1, 40),
    )  # fmt: skip


def distance_setting() -> Any:
    return setting(
        str, "euclidean", "Distance", "How unlike two cells are: in the components, or over the variable genes.",
        choices=DISTANCES,
    )  # fmt: skip


def clamp_clusters(asked: int | None, most: int) -> tuple[int, tuple[str, ...]]:
    return clamp("The number of clusters", asked or 1, most)


@dataclass(frozen=True)
class Method(Step):
    """`run` gets what `input` names: the graph, the components, all distances, cells by partitions, or `Seen`."""

    input: ClassVar[Literal["graph", "pcs", "distances", "partitions", "cells"]]
    family: ClassVar[str]
    about: ClassVar[str]  # what it assumes, and when it fails
    departures: ClassVar[str] = ""  # of a published pipeline: where ours differs
    max_cells: ClassVar[int | None] = None  # of more, it gets so many representatives
    needs_count: ClassVar[bool] = False  # it cannot find the number of clusters, and is always given one
    has_centres: ClassVar[bool] = False  # the gap statistic applies

    @property
    def stops(self) -> tuple[float, ...]:
        """The resolution slider's positions, if the method has a resolution."""
        return ()

    @property
    def lacks_resolution(self) -> bool:
        return False

    def following(self, survey: Survey) -> "Method":
        """With the suggested resolution, if it lacks one."""
        return self

    @property
    def lacks_count(self) -> bool:
        return self.needs_count and getattr(self, "clusters", None) is None

    def counting(self, count: int) -> "Method":
        """With this number of clusters, if it lacks one."""
        return replace(self, clusters=count) if self.lacks_count else self  # type: ignore[call-arg]

    def run(self, data: Any, seed: int) -> Grouping:
        raise NotImplementedError

    def trace(self, data: Any, seed: int) -> tuple[Moment, ...]:
        """The steps of `run`. The last is its result."""
        raise Refusal("The steps of k-means, Louvain and Leiden can be shown. A tree's are under Dendrogram.")


@contextmanager
def repeatably() -> Iterator[None]:
    """For scikit-learn, once it is imported: sums taken by several threads round differently.

    Its warnings are of fits that stopped early or found fewer clusters, which the result shows.
    """
    warnings.filterwarnings("ignore", module="sklearn")
    with _openmp().limit(limits=1):
        yield


@cache
def _openmp() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="openmp")
