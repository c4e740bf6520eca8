"""Zooms, names, merges and drops through the Python API."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

import explorer
from explorer.engine.export.replay import as_ranges, from_ranges
from tests.support.data import planted, two_batches

QUICK = {"qc": False, "layout": "pca"}


@pytest.fixture
def project(three_types):
    return explorer.Project(three_types, **QUICK)


def test_a_zoom_is_a_fresh_run_on_its_cells(project, three_types):
    project.zoom("big", clusters=[1, 2])
    project.use(clusters=5, **QUICK)
    cells = project.result().cells
    inside = cells["cluster"] < 3
    alone = explorer.run(three_types[inside.to_numpy()].copy(), clusters=5, **QUICK).cells["cluster"]
    assert cells["subcluster"][inside].tolist() == [f"big: {cluster}" for cluster in alone]
    assert set(cells["subcluster"][~inside]) == {""}


def test_names_from_nested_zooms_flow_up_and_outlast_the_settings(project, three_types):
    project.zoom("outer", clusters=[2, 3])
    project.zoom("inner", clusters=[2])
    project.name("rare", gate={"g45": (None, None)})
    project.go_to("outer")
    project.name("middle", clusters=[1])
    project.remove_zoom("outer")
    project.use(method="kmeans", clusters=7, pcs=4, **QUICK)
    cells = project.result().cells
    assert (
        cells["name"].tolist()
        == three_types.obs["type"].map({"type 0": "", "type 1": "middle", "type 2": "rare"}).tolist()
    )
    assert set(cells["subcluster"]) == {""}


def test_a_gate_is_on_log_values(project, three_types):
    counts = three_types.X.toarray()
    logs = np.log2(1 + counts * counts.sum(axis=1).mean() / counts.sum(axis=1, keepdims=True))
    project.name("in", gate={"G1": (2.5, None), "G25": (None, 1)})
    inside = (logs[:, 1] > 2.5) & (logs[:, 25] <= 1)
    assert 10 < inside.sum() < 150 and np.array_equal(project.result().cells["name"] == "in", inside)


def test_a_merge_holds_for_its_partition_only(project):
    def sizes():
        return project.result().cells["cluster"].value_counts().sort_index().tolist()

    project.merge([1, 3])
    assert sizes() == [200, 100]
    project.use(clusters=4, **QUICK)
    assert len(sizes()) == 4
    project.use(**QUICK)
    assert sizes() == [200, 100]
    project.unmerge()
    assert sizes() == [150, 100, 50]


def test_dropped_cells_leave_the_analysis_and_come_back(project, three_types):
    before = project.result().cells
    project.drop("odd", clusters=[1])
    alone = explorer.run(three_types[(before["cluster"] > 1).to_numpy()].copy(), **QUICK).cells
    assert project.result().cells[list(alone)].equals(alone)
    project.restore("odd")
    assert project.result().cells.equals(before)


def test_a_zoom_corrects_batches_anew_or_finds_only_one():
    data = two_batches()
    project = explorer.Project(data, batch="run", **QUICK)
    project.zoom("two types", rows=np.flatnonzero(data.obs["type"] != "type 0"))
    found = project.result().cells["subcluster"]
    assert adjusted_rand_score(data.obs["type"], found) > 0.95
    project.go_to("All cells")
    project.zoom("one batch", rows=range(0, 300, 2))
    assert project.result().cells["subcluster"].str.startswith("one batch").sum() == 150


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda p: p.name("x", clusters=[9]), "no cluster 9"),
        (lambda p: p.name("x"), "by one of"),
        (lambda p: p.name("x" * 81, clusters=[1]), "up to 80"),
        (lambda p: p.name("x", rows="290-300"), "from 0 to 299"),
        (lambda p: p.name("x", gate={"Nope": (0, None)}), "no gene Nope"),
        (lambda p: p.merge([2]), "two or more"),
        (lambda p: p.zoom("x", rows="0-5"), "at least 10"),
        (lambda p: p.drop("x", rows="0-295"), "fewer than 10"),
        (lambda p: p.go_to("x"), "no zoom"),
        (lambda p: p.use(batch="x"), "cannot be"),
    ],
)
def test_what_cannot_be_done_is_refused_and_changes_nothing(project, call, message):
    before = project.result().cells
    with pytest.raises(explorer.Refusal, match=message):
        call(project)
    assert project.result().cells.equals(before)


def test_a_drop_cannot_empty_a_zoom():
    project = explorer.Project(planted([60, 40]), **QUICK)
    project.zoom("small", clusters=[2])
    project.go_to("All cells")
    with pytest.raises(explorer.Refusal, match="Remove that zoom"):
        project.drop("x", clusters=[2])


@given(st.sets(st.integers(0, 60)))
def test_rows_survive_being_written_as_ranges(rows):
    assert from_ranges(as_ranges(np.array(sorted(rows), int)), 61).tolist() == sorted(rows)
