"""The Python API."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from explorer.core.errors import Refusal
from explorer.core.simulate import simulate
from explorer.engine import project
from explorer.engine.cache import Cache
from explorer.engine.jobs import Engine, shared_engine
from explorer.engine.reading import Inputs
from explorer.engine.report import Run, analyse, analyse_grid
from explorer.engine.request import Progress
from explorer.engine.robustness_report import analyse_robustness
from explorer.engine.validation_report import analyse_validity
from explorer.io.results import Result, Robustness, Sweep, Validation
from explorer.resources import SAMPLE

if TYPE_CHECKING:
    from anndata import AnnData

    from explorer.ui.server import Dashboard

__all__ = [
    "Project",
    "Refusal",
    "Result",
    "Robustness",
    "Sweep",
    "Validation",
    "robustness",
    "run",
    "show",
    "simulate",
    "sweep",
    "validate",
]

Data: TypeAlias = "AnnData | str | Path | Sequence[str | Path] | Sequence[AnnData] | Mapping[str, AnnData] | None"


def run(
    data: Data = None,
    *,
    method: str | None = None,
    resolution: float | None = None,
    neighbors: int | None = None,
    clusters: int | None = None,
    batch: str | None = None,
    seed: int = 0,
    qc: bool | None = None,
    cache: bool = True,
    details: bool = False,
    on_progress: Callable[[Progress], None] | None = None,
    **more: Any,
) -> Result:
    """Cluster `data` (by default the sample), which is left unchanged. Several inputs become samples.

    `more` takes the command line's other options, such as `pcs=20` or `annotations="cells.csv"`.
    Raises `Refusal` if the data or the settings cannot be used.
    """
    options = {"method": method, "resolution": resolution, "neighbors": neighbors, "clusters": clusters}
    options |= {"batch": batch, "seed": seed, "qc": qc} | more
    return analyse(Run(_engine(cache), options, on_progress), _inputs(data), details)


def sweep(
    data: Data = None,
    grid: Mapping[str, Sequence[Any]] | None = None,
    *,
    cache: bool = True,
    scheduler: str | None = None,
    on_progress: Callable[[Progress], None] | None = None,
    **options: Any,
) -> Sweep:
    """Cluster at each combination in `grid`, such as `{"method": ["kmeans", "ward"], "clusters": [4, 8]}`.

    With no grid, at the resolution slider's stops. `options` are `run`'s, and hold for all.
    `scheduler` is the address of a Dask cluster, here and in `robustness`, `validate` and `show`.
    """
    return analyse_grid(Run(_engine(cache).using(scheduler), options, on_progress), _inputs(data), grid or {})


def robustness(
    data: Data = None,
    against: str | Sequence[str] = (),
    *,
    measure: str = "vi",
    weighted: bool = True,
    cache: bool = True,
    scheduler: str | None = None,
    on_progress: Callable[[Progress], None] | None = None,
    **options: Any,
) -> Robustness:
    """How far a graph method's clusters move as the graph is rewired; by default, beside a random graph.

    `against` lists rivals, such as `["louvain", "leiden:resolution=1", "scanpy", "twin"]`. `options` are `run`'s.
    """
    rivals = against if isinstance(against, str) else " ".join(against)
    return analyse_robustness(
        Run(_engine(cache).using(scheduler), options, on_progress), _inputs(data), rivals, measure, weighted
    )


def validate(
    data: Data = None,
    *,
    cache: bool = True,
    scheduler: str | None = None,
    on_progress: Callable[[Progress], None] | None = None,
    **options: Any,
) -> Validation:
    """Cluster as `run` does, with its options; then test each cluster against its nearest, and for stability."""
    return analyse_validity(Run(_engine(cache).using(scheduler), options, on_progress), _inputs(data))


class Project(project.Project):
    """Work on `data`, or in a project file: zoom, name, merge, drop and export. `options` are `run`'s."""

    def __init__(
        self, data: Data = None, *, cache: bool = True, on_progress: Callable[[Progress], None] | None = None,
        **options: Any,
    ) -> None:  # fmt: skip
        super().__init__(_engine(cache), _inputs(data), options, on_progress)


def show(data: Data = None, *, port: int = 0, scheduler: str | None = None, **options: Any) -> "Dashboard":
    """Serve the dashboard in the background, starting from `run`'s options. A notebook displays what is returned."""
    from explorer.ui.server import Dashboard

    return Dashboard(shared_engine().using(scheduler), _inputs(data), options, port)


def _engine(cache: bool) -> Engine:
    return shared_engine() if cache else Engine(Cache(None))


def _inputs(data: Any) -> Inputs:
    if data is None or isinstance(data, str | Path):
        return [SAMPLE if data is None else data]
    if isinstance(data, Sequence):
        if data and all(isinstance(item, str | Path) for item in data):
            return list(data)
        data = {f"sample {number}": item for number, item in enumerate(data, 1)}
    named = data if isinstance(data, Mapping) else {"AnnData": data}
    if not named or not all(hasattr(item, "obs") for item in named.values()):
        raise Refusal("Give a path, a list of paths, an AnnData, or a list or dict of AnnData.")
    return {str(name): item for name, item in named.items()}
