"""The split test, and the command that writes it."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import NearestNeighbors

import explorer
from explorer.core.cluster.survey import STOPS
from explorer.core.validate.split_test import split_tests
from tests.commands.test_sweep import invoke
from tests.engine.test_stability import engine, stages
from tests.support.data import grouping, two_batches
from tests.support.populations import KINDS, one_population

MANY_GENES = np.outer(np.arange(3), np.ones(20))


def splits_of(points, labels, means=MANY_GENES, samples=None, chosen=None):
    near = NearestNeighbors(n_neighbors=20).fit(points).kneighbors(return_distance=False)
    return split_tests(points, near, grouping(labels), means, samples, 0, chosen)


def verdict(along, labels, samples=None, means=MANY_GENES):
    points = np.random.default_rng(0).normal(size=(len(along), 10))
    points[:, 0] += along
    labels = points[:, 0] > 0 if labels is None else labels
    first, second = splits_of(points, labels, means, None if samples is None else grouping(samples))
    assert (first.p, first.verdict) == (second.p, second.verdict)
    assert (first.p_adjusted < 0.05) == (first.verdict in ("distinct", "one gene"))
    return first.verdict


def test_each_verdict():
    cells, side = np.arange(630), np.arange(630) % 2
    assert verdict(6 * side, side) == verdict(6 * side, side, cells % 3) == "distinct"
    assert verdict(10 * (cells < 60), cells < 60) == "distinct"
    assert verdict(6 * side, side, side) == "samples differ"
    assert verdict(6 * side, side, side * (cells > 200)) == "distinct"  # one sample holds both
    assert verdict(6 * side, side, means=MANY_GENES * [5, *[1] * 19]) == "one gene"
    assert verdict(0 * side, None) == "no gap found"
    assert verdict(np.linspace(-6, 6, 630), None) == "continuum"
    assert verdict(4 * (cells < 8), cells < 8) == verdict(9 * (cells < 2), cells < 2) == "too few cells to tell"


@pytest.mark.parametrize(("step", "expected"), [(0, "continuum"), (8, "distinct")])
def test_the_ends_of_a_gradient_are_not_distinct_for_what_lies_between(step, expected):
    points = np.random.default_rng(0).normal(size=(900, 10))
    points[:, 0] = np.sort(points[:, 0]) * 5 + step * (thirds := np.arange(900) // 300)
    assert splits_of(points, thirds, chosen=(0, 2))[0].verdict == expected


def path(corners, cells=3000):
    """Evenly along straight legs, in order."""
    points = np.random.default_rng(0).normal(size=(cells, 10))
    time = np.linspace(0, len(corners) - 1, cells)
    points[:, :2] += np.column_stack([np.interp(time, range(len(corners)), axis) for axis in np.transpose(corners)])
    return points, time


def test_the_arms_of_a_hairpin_are_joined_by_its_turn():
    points, time = path([(0, 0), (40, 8), (0, 16)])
    labels = np.digitize(time, [0.4, 1.6])
    arm = splits_of(points, labels)[0]
    assert (arm.neighbor, arm.verdict, arm.p < 0.001, list(arm.runs_into)) == (2, "continuum", True, [1])
    assert {own.verdict for own in splits_of(points[labels != 1], labels[labels != 1] // 2)} == {"distinct"}


def test_a_winding_path_has_no_gap_unless_it_is_broken():
    points, time = path([(0, 0), (20, 0), (20, 20), (40, 20)])
    whole, broken = splits_of(points, time > 1.5)[0], np.abs(time - 1.5) > 0.15
    assert (whole.verdict, whole.p < 0.001) == ("continuum", True) and "winds" in whole.meaning
    assert splits_of(points[broken], time[broken] > 1.5)[0].verdict == "distinct"


def test_pieces_of_one_population_are_rarely_called_distinct():
    found = []
    for kind in KINDS:
        own = stages(one_population(kind, 900, seed=77), resolution=1.5)
        found += [split.verdict for split in engine.get(own.splits(engine.get(own.clusters)))]
    assert len(found) > 30 and found.count("distinct") <= 0.05 * len(found)


def test_no_stretch_of_a_bent_path_is_distinct():
    data = explorer.simulate(4000, 2000, 6, 3000, shape="continuum")
    for resolution in STOPS[6::2]:
        own = stages(data, resolution=resolution)
        assert "distinct" not in [split.verdict for split in engine.get(own.splits(engine.get(own.clusters)))]


def test_the_command_writes_splits_and_stability(three_types_file, tmp_path):
    assert invoke("validate", three_types_file, "--out", tmp_path, "--no-qc").exit_code == 0
    cells, splits, stability = (pd.read_csv(tmp_path / f"{name}.csv") for name in ("cells", "splits", "stability"))
    assert cells["cluster"].tolist() == explorer.run(three_types_file, qc=False).cells["cluster"].tolist()
    assert splits["verdict"].tolist() == ["distinct"] * 3 and (splits["cluster"] != splits["neighbor"]).all()
    assert stability["cells"].tolist() == [150, 100, 50] and stability["jaccard_at_0.5"].min() > 0.9
    assert stability["verdict"].tolist() == ["distinct"] * 3 and "Jaccard" in stability["evidence"][0]
    assert cells.groupby("cluster")["stability"].mean().tolist() == pytest.approx(stability["jaccard"], abs=0.15)
    assert json.loads((tmp_path / "summary.json").read_text())["clusters"] == 3


def test_a_stable_piece_of_one_cloud_is_not_called_distinct():
    found = explorer.validate(one_population("even gradient", 900, seed=3), method="kmeans", clusters=2).stability
    assert found["jaccard"].min() > 0.85 and set(found["verdict"]) == {"continuum"}


def test_a_batch_and_chance_pieces_get_their_own_verdicts():
    batches = explorer.validate(two_batches([300]), clusters=2, sample="run").stability
    pieces = explorer.validate(one_population("plain", 900, seed=3), clusters=4).stability
    assert set(batches["verdict"]) == {"one sample"} and set(pieces["verdict"]) <= {"unstable", "overlaps"}


def test_what_is_not_defined_is_left_empty(three_types):
    given, one = explorer.validate(three_types, reuse_labels="type"), explorer.validate(three_types, clusters=1)
    assert set(given.splits["verdict"]) == {"distinct"} and given.stability["jaccard"].isna().all()
    assert any("cannot be made again" in note for note in given.summary["notes"])
    assert one.splits.empty and one.cells["stability"].isna().all()
