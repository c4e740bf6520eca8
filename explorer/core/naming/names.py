"""The names that the user gives. They belong to cells, and a cluster is called after its cells."""

import numpy as np

from explorer.core.compare.overlap import Overlap
from explorer.core.grouping import UNASSIGNED, UNNAMED, Grouping

_WORTH_SAYING = 0.1  # of a cluster's cells


def unnamed(cells: int) -> Grouping:
    return Grouping(np.zeros(cells, np.int32), (UNNAMED,))


def renamed(names: Grouping, rows: np.ndarray, name: str) -> Grouping:
    """An empty name takes the cells' names away. Names that no cell has any more go too."""
    name = UNNAMED if name in ("", UNASSIGNED) else name
    known, codes = tuple(dict.fromkeys([*names.names, name])), names.codes.copy()
    codes[rows] = known.index(name)
    used = np.bincount(codes, minlength=len(known)) > 0
    used[0] = True
    return Grouping((used.cumsum() - 1).astype(np.int32)[codes], tuple(np.array(known, object)[used]))


def make_up(clusters: Grouping, names: Grouping) -> list[dict[str, float]]:
    """Each cluster's shares of the names, largest first, without the slight ones. Both are of the same cells."""
    counts, found = Overlap.of(clusters, names).counts, [dict[str, float]() for _ in clusters.names]
    for entry in np.argsort(-counts.data, kind="stable").tolist():
        cluster = counts.row[entry]
        if (share := counts.data[entry] / clusters.sizes[cluster]) >= _WORTH_SAYING:
            found[cluster][names.names[counts.col[entry]]] = float(share)
    return found


def called(shares: dict[str, float]) -> str:
    given = [name for name in shares if name != UNNAMED]
    return " + ".join(given) + " (in part)" * (0 < len(given) < len(shares))
