import csv
import gzip
import io
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from hypothesis import given, settings
from hypothesis import strategies as st

from explorer.core.errors import Refusal
from explorer.io import streams
from tests.support.data import as_table, planted, seeds
from tests.support.files import assert_same, read, values_of

GENES = ["ACTB", "RPL3", "MT-CO1", "IDS", "sum-1", 'a "b", c', "é<b>", *(f"X{g}" for g in range(13))]
QUIRKS = [
    "short header",
    "title",
    "empty rows",
    "text column",
    "trailing",
    "bom",
    "gzip",
    "thousands",
    "no end",
    "footnote",
    "sums",
]


def small(seed=0, kind="counts"):
    rng = np.random.default_rng(seed)
    values = rng.poisson(1.5, (14, 20)) * np.where(rng.random((14, 20)) < 0.05, 1234, 1)
    values = np.log1p(values * rng.uniform(1, 2, values.shape)).round(3) if kind == "logs" else values
    cells = ["".join(rng.choice(list("ACGT"), 12)) + "-1" for _ in range(14)]
    return AnnData(values, obs=pd.DataFrame(index=cells), var=pd.DataFrame(index=GENES))


@settings(max_examples=150)
@given(
    seeds, st.sampled_from(["counts", "logs"]), st.sampled_from("\t,;| "), st.sampled_from(".,"), st.booleans(),
    st.sampled_from(["\n", "\r\n", "\r"]), st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sets(st.sampled_from(QUIRKS)),
)  # fmt: skip
def test_a_table_reads_the_same_however_it_was_saved(
    tmp_path_factory, seed, kind, separator, decimal, by_gene, end, quoting, quirks
):
    data = small(seed, kind)
    frame = as_table(data).T if by_gene else as_table(data)
    if "sums" in quirks:
        frame = frame.assign(Total=frame.sum(axis=1).round(3))
        frame.loc["Sum"] = frame.sum().round(3).astype(frame.dtypes.iloc[0])
    marks = str.maketrans(".,", ".," if decimal == "." else ",.")
    form = "{:,}" if "thousands" in quirks else "{}"
    rows = [
        ["", *frame.columns],
        *([name, *(form.format(v).translate(marks) for v in row)] for name, row in frame.iterrows()),
    ]
    if "text column" in quirks:
        for number, row in enumerate(rows):
            row.insert(1 + seed % 5, f"some words {number % 2}" if number else "remark")
    if "short header" in quirks or separator == " ":
        del rows[0][0]
    if separator != " ":
        rows = [[*row, ""] for row in rows] if "trailing" in quirks and "short header" not in quirks else rows
        rows[3:3] = [[], [""] * len(rows[1])] * ("empty rows" in quirks)
    rows = (
        [["Counts of the 2 May run"], []] * ("title" in quirks) + rows + [["See the methods"]] * ("footnote" in quirks)
    )
    csv.writer(text := io.StringIO(), delimiter=separator, lineterminator=end, quoting=quoting).writerows(rows)
    content = (
        text.getvalue().rstrip(end if "no end" in quirks else "").encode("utf-8-sig" if "bom" in quirks else "utf-8")
    )
    path = tmp_path_factory.mktemp("table") / ("T.CSV.GZ" if "gzip" in quirks else "t.txt")
    path.write_bytes(gzip.compress(content) if "gzip" in quirks else content)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(streams, "_BLOCK", 100)
        patch.setattr("explorer.io.formats.text_layout._HEAD_BYTES", 10**6 if "thousands" in quirks else 0)
        assert_same(read(path), data)


@pytest.mark.parametrize("kind", ["counts", "logs"])
def test_the_largest_sheet_of_a_workbook_is_read_below_its_title(tmp_path, kind):
    data = small(kind=kind)
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        pd.DataFrame({"about": ["notes"]}).to_excel(book, sheet_name="Read me")
        as_table(data).T.to_excel(book, sheet_name="Counts", startrow=2, startcol=1)
        book.sheets["Counts"]["A1"] = "Table S1"
    assert_same(read(path), data)
    assert read(path).alternatives["matrices"] == ("Counts", "Read me")


def test_numbers_that_describe_genes_or_cells_are_not_read_as_expression(tmp_path):
    data = small()
    about = pd.DataFrame(
        {"Chr": "chr1;chr1", "Start": 1000, "Length": range(500, 520)}, index=pd.Index(GENES, name="Geneid")
    )
    about.join(as_table(data).T).to_csv(tmp_path / "genes.txt", sep="\t")
    assert_same(read(tmp_path / "genes.txt"), data)
    as_table(data).assign(cluster=[1, 2] * 7).reset_index(names="barcode").to_csv(tmp_path / "cells.csv")
    assert_same(found := read(tmp_path / "cells.csv"), data)
    assert found.categories["cluster"].codes.tolist() == [0, 1] * 7


def test_a_row_of_labels_under_the_header_becomes_an_annotation(tmp_path):
    data = small()
    lines = as_table(data).T.to_csv().splitlines()
    (tmp_path / "t.csv").write_text("\n".join([lines[0], "tissue" + ",lung,gut" * 7, *lines[1:]]), "utf-8")
    assert_same(found := read(tmp_path / "t.csv"), data)
    assert found.categories["tissue"].names == ("gut", "lung")


def test_the_way_round_is_shown_by_the_values_or_else_asked_for(tmp_path):
    rng = np.random.default_rng(0)
    for name, spread in (("clear.csv", 2), ("unclear.csv", 0)):
        values = rng.poisson(rng.lognormal(1, spread, 40), (40, 40))
        pd.DataFrame(values, [f"a{i}x" for i in range(40)], [f"b{i}x" for i in range(40)]).to_csv(tmp_path / name)
    assert read(tmp_path / "clear.csv").cells[0] == "a0x"
    with pytest.raises(Refusal, match="--cells-in"):
        read(tmp_path / "unclear.csv")
    assert np.array_equal(values_of(read(tmp_path / "unclear.csv", cells_in="columns")), values.T)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: text[:-12], "row X12 has .* fields"),
        (lambda text: text.replace("X3,", "X3,1,"), "row X3 has 16 fields"),
        (lambda text: text.replace("X3,", "X3,oops"), "“oops.*” in the row X3"),
        (lambda text: text.replace("X3,", "X3,-1").replace("X4,", "X4,-1"), "negative"),
        (lambda text: text.encode("utf-16").decode("latin-1"), "not UTF-8"),
        (lambda text: "just some words\n", "no matrix of numbers"),
    ],
)
def test_a_broken_table_is_refused_with_its_cause(tmp_path, change, cause):
    (tmp_path / "t.csv").write_bytes(change(as_table(small()).T.to_csv().replace("é", "e")).encode("latin-1"))
    with pytest.raises(Refusal, match=cause):
        read(tmp_path / "t.csv")


@pytest.mark.parametrize("missing", ["", "NA"])
def test_missing_values_become_zeros_only_on_request(tmp_path, missing):
    data = small()
    as_table(data).replace(0, np.nan).to_csv(tmp_path / "t.csv", na_rep=missing)
    with pytest.raises(Refusal, match="missing.*--fill-missing"):
        read(tmp_path / "t.csv")
    assert_same(read(tmp_path / "t.csv", fill_missing=True), data)


def test_a_table_never_becomes_a_dense_matrix(tmp_path, monkeypatch):
    as_table(planted([20])).to_csv(tmp_path / "warm.csv")
    read(tmp_path / "warm.csv", cells_in="rows")
    cells, genes = 6000, 5000
    row = ",".join(["0"] * (genes - 5) + ["1"] * 5)
    header = ",".join(f"gene{g}" for g in range(genes))
    (tmp_path / "t.csv").write_text("\n".join([header, *(f"cell{c},{row}" for c in range(cells))]))
    monkeypatch.setattr(streams, "_BLOCK", 2**16)
    tracemalloc.start()
    data, peak = read(tmp_path / "t.csv"), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert data.matrix.data.sum() == 5 * cells and peak < cells * genes  # less than a byte a value
