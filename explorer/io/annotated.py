"""The cells with their results, as an AnnData that scanpy can plot."""

from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import sparse

from explorer.core.embed import LAYOUTS
from explorer.core.grouping import UNNAMED, Grouping
from explorer.core.parallel import each
from explorer.core.preprocess.normalize import Expression
from explorer.io.annotations import UNKNOWN
from explorer.io.dataset import Dataset

if TYPE_CHECKING:
    from anndata import AnnData


_MAPS = *LAYOUTS, "map"


def annotated(
    data: Dataset, expression: Expression, original: "AnnData | None", cells: pd.DataFrame,
    colours: dict[str, dict[str, str]],
) -> tuple["AnnData", dict[str, Iterator[sparse.csr_matrix]]]:  # fmt: skip
    """The user's own object if it has these cells, or else one built anew and the rows of its matrices.

    Whatever the object holds keeps its name. `cells` is the table of the cells kept; `colours` has those of some of
    its columns' values, in order.
    """
    rows, matrices = expression.rows, {}
    if original is not None and np.array_equal(original.obs_names, data.cells):
        made = original[rows].copy()
    else:
        made, matrices["X"] = _rebuilt(data, expression), expression.each(lambda own: own.to_scipy(expression.genes))
        if data.values == "counts":
            matrices["layers/counts"] = each(lambda span: data.matrix.rows(rows[span]), expression.chunks())
    for name in dict.fromkeys([*data.numbers, *data.categories]):
        if name not in made.obs:
            known = data.numbers[name] if name in data.numbers else _categorical(data.categories[name])
            made.obs[_free(name.replace("/", "_"), made.obs.columns)] = known[rows]
    for name in cells:
        if name.endswith("_1") and name[:-2] in _MAPS:
            made.obsm[_free(f"X_{name[:-2]}", made.obsm)] = cells[[name, f"{name[:-2]}_2"]].to_numpy()
        elif name in colours:
            made.obs[key := _free(name, made.obs.columns)] = pd.Categorical(
                cells[name].astype(str).replace("", UNNAMED), colours[name]
            )
            made.uns[f"{key}_colors"] = np.array(list(colours[name].values()), object)
        elif name[:-2] not in _MAPS and not (name in ("cell", "sample") and _has(made, cells[name])):
            made.obs[_free(name, made.obs.columns)] = cells[name].to_numpy()
    return made, matrices


def _rebuilt(data: Dataset, expression: Expression) -> "AnnData":
    from anndata import AnnData

    rows, names = expression.rows, pd.Index(data.cells[expression.rows])
    if not names.is_unique and data.sample:
        names = data.categories[data.sample].labels[rows] + "_" + names
    if not names.is_unique:
        names = names + "_" + (rows + 1).astype(str).astype(object)
    made = AnnData(None, pd.DataFrame(index=names), pd.DataFrame(index=data.genes))
    for name, space in data.embeddings.items():
        made.obsm[name.replace("/", "_")] = space[rows]
    return made


def _categorical(groups: Grouping) -> Any:
    known = pd.Categorical.from_codes(groups.codes, groups.names)
    return known.remove_categories([UNKNOWN]) if UNKNOWN in groups.names else known


def _has(made: "AnnData", values: pd.Series) -> bool:
    columns = made.obs_names, *(made.obs[name] for name in made.obs.columns.intersection([values.name]))
    return any(np.array_equal(own.astype(str), values) for own in columns)


def _free(name: str, taken: Collection[str]) -> str:
    return _free(f"{name}_microscope", taken) if name in taken else name
