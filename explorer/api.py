"""The Python API."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from explorer.core.errors import Refusal
from explorer.core.simulate import simulate
from explorer.engine.cache import Cache
from explorer.engine.jobs import Engine, Progress, shared_engine
from explorer.engine.reading import reading
from explorer.engine.report import analyse
from explorer.engine.stage import Stage
from explorer.io.dataset import Dataset
from explorer.io.results import Result
from explorer.resources import SAMPLE

if TYPE_CHECKING:
    from anndata import AnnData

    from explorer.ui.server import Dashboard

__all__ = ["Refusal", "Result", "run", "show", "simulate"]


def run(
    data: "AnnData | str | Path | None" = None,
    *,
    method: str = "leiden",
    resolution: float | None = None,
    neighbors: int | None = None,
    clusters: int | None = None,
    seed: int = 0,
    qc: bool = True,
    cache: bool = True,
    on_progress: Callable[[Progress], None] | None = None,
    **more: Any,
) -> Result:
    """Cluster `data` (by default the sample), which is left unchanged.

    `more` takes the command line's other options, such as `pcs=20` or `weights="rank"`.
    Raises `Refusal` if the data or the settings cannot be used.
    """
    options = {
        "method": method,
        "resolution": resolution,
        "neighbors": neighbors,
        "clusters": clusters,
        "seed": seed,
        "qc": qc,
    }
    return analyse(shared_engine() if cache else Engine(Cache(None)), _source(data), options | more, on_progress)


def show(data: "AnnData | str | Path | None" = None, *, port: int = 0, **options: Any) -> "Dashboard":
    """Serve the dashboard in the background, starting from `run`'s options. A notebook displays what is returned."""
    from explorer.ui.server import Dashboard

    return Dashboard(_source(data), options, port)


def _source(data: "AnnData | str | Path | None") -> Stage[Dataset]:
    if data is None or isinstance(data, str | Path):
        return reading(SAMPLE if data is None else data)
    from uuid import uuid4

    from explorer.io.read import read_anndata

    # Read now, since the caller may go on to change it. Later stages are keyed by its content.
    dataset = read_anndata(data)
    return Stage("Reading the data", lambda: dataset, settings=uuid4())
