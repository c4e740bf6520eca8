"""The experiment of Petegrosso, Li and Kuang's review: each published pipeline's accuracy and time."""

from collections.abc import Iterator

import numpy as np

from benchmarks.inputs import SIZES, pipeline, real, simulated
from benchmarks.methods import TABLE, accuracy, cost, rewrite
from explorer.core.cluster.registry import PUBLISHED
from tests.support.outside import PANEL

_SIZES = 1000, 3000, *SIZES


def pipelines() -> Iterator[str]:
    """Rewrites the table in the docs."""
    heads = ["Pipeline", "Mean", *(name.replace("_", " ") for name in PANEL), "zheng, k = 10"]
    heads += [*(f"{cells:,} cells" for cells in _SIZES), "ARI there"]
    lines, (sorted_cells,) = [heads, ["---"] * len(heads)], real("zheng_sorted10")
    for method in (*PUBLISHED, pipeline(sorted_cells, method="kmeans").settings.method):
        found = [accuracy(path, method=method.name) for path in real(*PANEL)]
        told = (
            f"{accuracy(sorted_cells, method=method.name, clusters=10):.2f}" if "clusters" in method.settings() else ""
        )
        times = [f"{cost(simulated(cells), method.name)[0]:.1f} s" for cells in _SIZES]
        large = accuracy(simulated(_SIZES[-1]), method=method.name)
        scores = f"**{np.mean(found):.2f}**", *(f"{ari:z.2f}" for ari in found)
        lines.append([f"`{method.name}`", *scores, told, *times, f"{large:.2f}"])
        yield " ".join(lines[-1])
    rewrite(TABLE.with_name("pipelines.md"), "| Pipeline | Mean |", lines)
