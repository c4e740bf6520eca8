"""Which way round a matrix is, where its format does not say."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from explorer.core.errors import Refusal

_CELL = re.compile(
    r"[ACGT]{8}|^(cell|barcode|bc|spot|sample|well)[\W_]?\d|^(GSM|[SED]R[RX])\d{5}|[_.:][A-P](0?[1-9]|1\d|2[0-4])$",
    re.I,
)
_GENE_ID = re.compile(r"^(ENS[A-Z]*[GT]\d{6}|FBgn\d|WBGene\d|AT[1-5CM]G\d{5}|(gene|feature)[\W_]?\d)", re.I)
# Large families and common genes: about a tenth of any list of animal genes.
_SYMBOL = re.compile(
    r"(m?rp[ls]-?\d|mt[-:.]|slc\d+a|znf\d|zfp\d|tmem\d|nduf|cox\d|atp\d|psm[a-d]\d|eif\d|fam\d+[a-z]|ccdc\d|hla-|"
    r"cd\d+[a-g]?$|col\d+a|krt\d|s100|actb$|gapdh$|malat1$|hsp|il\d|ccl\d|cxcl\d|sox\d|tub[ab]\d|\d{7}[a-z]\d\drik)",
    re.I,
)
_SAMPLED = 2000


def cells_in(rows: Sequence[str] | Any, columns: Sequence[str] | Any, corner: str = "", values: Any = None) -> str:
    """ "rows" or "columns": by the names, by the heading above the rows' names, or by the values."""
    evidence = _gene_likeness(columns) - _gene_likeness(rows)
    if abs(evidence) < 0.25:
        evidence = bool(re.search("cell|barcode", corner, re.I)) - bool(re.search("gene|symbol|feature", corner, re.I))
    if not evidence and values is not None:
        # Genes differ in abundance by orders of magnitude, and cells in depth far less.
        of_columns, of_rows = (_spread(np.asarray(values.sum(axis=axis)).ravel()) for axis in (0, 1))
        evidence = int(of_columns > 2 * of_rows) - int(of_rows > 2 * of_columns)
    if not evidence:
        raise Refusal(
            "Neither the names nor the values show whether the cells are its rows or its columns. "
            "Choose under “Cells are in” (--cells-in rows, or columns)."
        )
    return "rows" if evidence > 0 else "columns"


def said(way: str) -> str:
    return f"The cells are its {way}, and the genes its {'rows' if way == 'columns' else 'columns'}."


def _gene_likeness(names: Sequence[str] | Any) -> float:
    """From -1, all named like cells, to 1."""
    some = [str(name) for name in names[:: 1 + len(names) // _SAMPLED]] or [""]
    cells, ids, symbols = (
        np.mean([bool(find(n)) for n in some]) for find in (_CELL.search, _GENE_ID.match, _SYMBOL.match)
    )
    families = {found[0].lower()[:2] for name in some if (found := _SYMBOL.match(name))}  # cells may be called CD4_1
    return float(max(ids, min(1, 20 * symbols) * (len(families) > 2)) - cells)


def _spread(totals: np.ndarray) -> float:
    return float(np.log(totals[totals > 0]).std()) if (totals > 0).any() else 0
