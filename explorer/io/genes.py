"""What a file's table of features says: their names, their types, and which are mitochondrial."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from explorer.core.errors import Refusal
from explorer.core.preprocess.gene_sets import mitochondrial
from explorer.io.choices import ALL_FEATURES, ROW_NAMES

GENES = "Gene Expression"
_SYMBOLS = (
    "featurename",
    "genesymbols?",
    "(hgnc|mgi|feature)?symbols?",
    "(external)?genenames?",
    "geneshortname",
    "gene",
)
_IDS = "(ensembl)?geneids?", "ensembl(ids?)?", "accession", "(feature)?id"
_NO_NAME = frozenset(("nan", "None", "<NA>", "NA"))
_ENSEMBL = re.compile(r"(ENS[A-Z]*G\d{6,}|FBgn\d+|WBGene\d+)(\.\d+)?$")
_OTHER_TYPE = re.compile(r"capture|peak|antibody|^(protein|adt|atac|hto|custom)$|control|codeword", re.IGNORECASE)
_BY_NAME = {
    "Peaks": re.compile(r"\w+[:_-]\d{3,}[_-]\d{3,}$"),
    "Antibody Capture": re.compile(r".*[_-]totalseq[_-]?[abc]?$", re.IGNORECASE),
    "Unassigned reads": re.compile(r"(__|N_)(no_?[fF]eature|ambiguous|too_low|not_al|alignment|unmapped|multimap)"),
}
_DATE = re.compile(
    r"(\d\d?[-. ]+(mar|mrz|sep|dec|dez|oct|okt|nov|apr|feb)[a-z]*([-. ]\d+)?|\d+[-/.]\d\d?[-/.]\d+( .*)?)$", re.I
)


def describe(table: pd.DataFrame, column: str | None) -> tuple[pd.DataFrame, list[str]]:
    """Each feature's `id`, `name`, `type` and whether it is `mitochondrial`. `column` overrules the names."""
    columns = {ROW_NAMES: _texts(table.index)} | {name: _texts(table[name]) for name in name_columns(table)[1:]}
    if column is not None and column not in columns:
        raise Refusal(f"Its genes have no column {column!r}. They have: {', '.join(columns)}.")
    symbols = _heading(columns, _SYMBOLS) or _symbols_by_content(columns)
    ids, chosen = columns[_heading(columns, _IDS) or ROW_NAMES], column or symbols
    names = np.where(columns[chosen] == "", columns[ROW_NAMES], columns[chosen])
    kinds = np.full(len(names), GENES, object)
    for place in [place for place, name in enumerate(names) if len(name) > 9 and not name.isalnum()]:
        kinds[place] = next((kind for kind, form in _BY_NAME.items() if form.match(names[place])), GENES)
    if stated := _heading(columns, ("featuretypes?", "type", "modality")):
        other = [kind for kind in set(columns[stated]) if _OTHER_TYPE.search(kind)]
        kinds = np.where(np.isin(columns[stated], other), columns[stated], kinds)
    notes = [f"Genes are named by the column {chosen}."] if chosen != ROW_NAMES else []
    if dates := [name for name in names if name < "A" and _DATE.match(name)]:
        notes.append(
            f"{len(dates):,} gene names look like dates, such as {dates[0]}: a spreadsheet has changed them. "
            "They are kept apart as they are, since one date can stand for two genes."
        )
    mito = mitochondrial(columns[symbols])
    mito = mito if mito.any() else mitochondrial(ids)
    texts = pd.DataFrame({"id": ids, "name": names, "type": kinds}, dtype=object)  # or pandas would convert each
    return texts.assign(mitochondrial=mito), notes


def name_columns(table: pd.DataFrame) -> tuple[str, ...]:
    texts = [name for name, kind in table.dtypes.items() if not pd.api.types.is_numeric_dtype(kind)]
    return ROW_NAMES, *(name for name in texts if isinstance(name, str) and name != ROW_NAMES)


def of_type(genes: pd.DataFrame, wanted: str | None) -> tuple[np.ndarray, list[str]]:
    """Which features to read."""
    counts = genes["type"].value_counts()
    if wanted == ALL_FEATURES or counts.empty:
        return np.ones(len(genes), bool), []
    if (wanted := wanted or GENES) not in counts:
        raise Refusal(
            f"It has no features of the type {wanted}. Choose under “Features” (--features): {', '.join(counts.index)}."
        )
    others = [f"{count:,} of the type {kind}" for kind, count in counts.items() if kind != wanted]
    return (genes["type"] == wanted).to_numpy(), [f"Features set aside: {', '.join(others)}."] * bool(others)


def distinct(names: np.ndarray) -> np.ndarray:
    """A repeat gets the first suffix -1, -2, ... that no other name has."""
    repeats, taken, renamed = Counter[str](), set(names), names.copy()
    for place in np.flatnonzero(pd.Index(names, object).duplicated()) if len(taken) < len(names) else ():
        while renamed[place] in taken:
            repeats[names[place]] += 1
            renamed[place] = f"{names[place]}-{repeats[names[place]]}"
        taken.add(renamed[place])
    return renamed


def without_versions(ids: np.ndarray) -> np.ndarray:
    return np.array([found[1] if (found := _ENSEMBL.match(name)) else name for name in ids], object)


def _texts(values: pd.Series | pd.Index) -> np.ndarray:
    return np.array(["" if name in _NO_NAME else name for name in map(str, values.to_numpy(object))], object)


def _heading(columns: dict[str, np.ndarray], forms: tuple[str, ...]) -> str | None:
    plain = {name: re.sub("[^a-z]", "", name.lower()) for name in columns}
    return next((name for form in forms for name in columns if re.fullmatch(form, plain[name])), None)


def _symbols_by_content(columns: dict[str, np.ndarray]) -> str:
    """Beside a column of Ensembl ids, a column of distinct single words holds the symbols."""

    def share(values: np.ndarray, form: re.Pattern[str]) -> float:
        return sum(bool(form.match(value)) for value in values[:500]) / max(1, len(values[:500]))

    if share(columns[ROW_NAMES], _ENSEMBL) > 0.5:
        for name, values in columns.items():
            words = share(values, re.compile(r"\d*[A-Za-z][^\s;]*$")) > 0.5 > share(values, _ENSEMBL)
            if words and len(set(values)) > len(values) / 2:
                return name
    return ROW_NAMES
