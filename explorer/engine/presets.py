"""Other tools' usual recipes, as our options."""

from typing import Any

PRESETS: dict[str, tuple[str, dict[str, Any]]] = {
    "seurat": (
        "Seurat",
        {"normalization": "seurat", "variation": "vst", "genes": 2000, "scale": "unit", "pcs": 10}
        | {"neighbors": 20, "weights": "seurat", "method": "louvain", "resolution": 0.8},
    ),
    "scanpy": (
        "scanpy",
        {"normalization": "median", "variation": "dispersion", "genes": 2000, "scale": "none", "pcs": 50}
        | {"neighbors": 15, "weights": "umap", "method": "leiden", "resolution": 1},
    ),
    "bioconductor": (
        "Bioconductor",
        {"normalization": "library", "variation": "trend", "genes": 2000, "scale": "none", "pcs": 25}
        | {"neighbors": 10, "weights": "rank", "method": "walktrap"},
    ),
}
