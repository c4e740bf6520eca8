"""The data that is timed, and the clock."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import TypeVar

import numpy as np
from anndata import AnnData
from scipy.sparse import csr_matrix

from explorer.core.simulate import Simulation
from explorer.engine.cache import Cache
from explorer.engine.jobs import Engine
from explorer.engine.pipeline import Pipeline
from explorer.engine.reading import reading
from explorer.engine.settings import Settings
from explorer.io.piecewise import write_h5ad

T = TypeVar("T")

WORK = Path(__file__).with_name("work")
SIZES = (10_000, 100_000)
engine = Engine(Cache(None))


SHAPES = {
    "nested": {},
    "continuum": {"shape": "continuum", "types": 6},
    "60-clusters": {"types": 60},
    "12-samples": {"samples": 12},
    "deep": {"depth": 15_000},
}
_READS = 40  # for a molecule, in deep full-length data


def simulated(cells: int, shape: str = "nested") -> Path:
    path = WORK / f"{'simulated' if shape == 'nested' else shape}_{cells}.h5ad"
    if not path.exists():
        WORK.mkdir(exist_ok=True)
        usual = {"genes": 18_000, "types": 22, "depth": 2750, "seed": 0, "shape": "nested", "samples": 1}
        drawn, rng = Simulation.of(cells, **usual | SHAPES[shape]), np.random.default_rng(0)

        def amplified(piece: csr_matrix) -> csr_matrix:
            piece.data = np.ceil(rng.gamma(piece.data, _READS))
            return piece

        pieces = map(amplified, drawn.pieces()) if shape == "deep" else drawn.pieces()
        write_h5ad(path, drawn.annotated(None), {"X": pieces})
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
