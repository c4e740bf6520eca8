"""The data that is timed, and the clock."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import TypeVar

from anndata import AnnData

import explorer
from explorer.engine.cache import Cache
from explorer.engine.jobs import Engine
from explorer.engine.pipeline import Pipeline
from explorer.engine.reading import reading
from explorer.engine.settings import Settings

T = TypeVar("T")

WORK = Path(__file__).with_name("work")
SIZES = (10_000, 100_000)
engine = Engine(Cache(None))


def simulated(cells: int) -> Path:
    path = WORK / f"simulated_{cells}.h5ad"
    if not path.exists():
        WORK.mkdir(exist_ok=True)
        explorer.simulate(cells).write_h5ad(path)
    return path


def real(*names: str) -> list[Path]:
    """Labelled public data, from the folder that the tests use."""
    folder = os.environ.get("CLUSTER_MICROSCOPE_TEST_DATA")
    return [Path(folder, "datasets", f"{name}.h5ad") for name in names] if folder else []


def pipeline(given: Path | AnnData, **options: object) -> Pipeline:
    data = engine.get(reading([given] if isinstance(given, Path) else {"data": given}))
    return Pipeline(data, Settings.of(data, **{"resolution": 1} | options))


def timed(work: Callable[[], T], repeats: int = 3) -> tuple[float, T]:
    """The median seconds and the last result. With three repeats, compiling in the first does not count."""
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - started)
    return median(seconds), result
