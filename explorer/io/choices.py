"""The choices made in reading, each of which the user can overrule."""

from dataclasses import dataclass

from explorer.core.declare import Step, setting
from explorer.io.values import KINDS

ROW_NAMES, ALL_FEATURES = "index", "all"


@dataclass(frozen=True)
class Choices(Step):
    name = "reading"
    label = "Reading the data"

    matrix: str | None = setting(
        str, None, "Matrix", "Which matrix, layer, assay, genome or sheet to read; by default the counts.",
        among="matrices",
    )  # fmt: skip
    values: str | None = setting(
        str, None, "Values", "What the numbers are; by default this is judged from the numbers themselves.",
        choices={kind: words for kind, words in KINDS.items() if kind != "scaled"},
    )  # fmt: skip
    cells_in: str | None = setting(
        str, None, "Cells are in", "Which way round a table or a Matrix Market file is.",
        choices={"rows": "Rows", "columns": "Columns"},
    )  # fmt: skip
    gene_names: str | None = setting(
        str, None, "Gene names", f"The column that names the genes, or {ROW_NAMES}; by default their symbols.",
        among="gene columns",
    )  # fmt: skip
    features: str | None = setting(
        str, None, "Features", f"The type of feature to read, or {ALL_FEATURES}; by default gene expression.",
        among="features",
    )  # fmt: skip
    min_counts: int | None = setting(
        int, None, "Least counts of a cell",
        "Barcodes with fewer are empty droplets; 0 keeps all. By default this is found for unfiltered data.",
        bounds=(0, 10**9),
    )  # fmt: skip
    shared_genes: bool = setting(
        bool,
        False,
        "Keep only genes that all inputs list",
        "Otherwise a gene that an input lacks counts as zero there.",
    )
    fill_missing: bool = setting(
        bool, False, "Read missing values as zero", "Otherwise empty fields and NaN in the matrix are refused."
    )
    annotations: tuple[str, ...] = setting(
        tuple, (), "Annotation table", "A table with a row for each cell, or for each sample, joined by name."
    )
