"""The contract of every declared method."""

import anndata
import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from explorer.core.cluster.registry import METHODS, PUBLISHED
from explorer.core.distances import DISTANCES
from explorer.engine.cache import Cache
from explorer.engine.jobs import Engine
from explorer.engine.pipeline import Pipeline
from explorer.engine.reading import reading
from explorer.engine.settings import Settings
from tests.support.data import blobs, planted

# The published pipelines need genes, and have their contract in test_published.py.
PLAIN = {name: method for name, method in METHODS.items() if method not in PUBLISHED}
every_method = pytest.mark.parametrize("name", PLAIN)
counted = pytest.mark.parametrize("name", [name for name, method in PLAIN.items() if "clusters" in method.settings()])


def cluster(given, **options):
    """Of an AnnData or of points, with nothing cached."""
    if not isinstance(given, anndata.AnnData):
        points, given = given, planted([len(given)], 30)
        given.obsm["points"], options = points, options | {"reuse_pcs": "points"}
    engine = Engine(Cache(None))
    data = engine.get(reading({"data": given}))
    return engine.get(Pipeline(data, Settings.of(data, qc=False, **options)).clusters)


def assert_well_formed(found, cells):
    assert len(found.codes) == cells and found.sizes.min() > 0
    assert found.names[: found.count] == tuple(str(number + 1) for number in range(found.count))
    assert np.all(np.diff(found.sizes[: found.count]) <= 0)


@every_method
def test_it_finds_clear_groups_unaided_and_repeatably(name):
    points, truth = blobs(240, 6, apart=6)
    found = cluster(points, method=name)
    assert_well_formed(found, 240)
    assert adjusted_rand_score(truth, found.codes) > 0.9
    cloud = blobs(120, 1)[0]
    assert repr(cluster(cloud, method=name, seed=3)) == repr(cluster(cloud, method=name, seed=3))
    assert METHODS[name].about and METHODS[name].citation and METHODS[name].family


@every_method
def test_it_is_sane_on_tiny_and_degenerate_data(name):
    line = np.column_stack([np.arange(30.0), np.zeros(30)])
    for points in (blobs(10, 2)[0], np.ones((20, 4)), np.repeat([[0.0, 1], [5, 5]], 15, axis=0), line):
        assert_well_formed(cluster(points, method=name), len(points))


@counted
def test_it_gives_the_count_asked_for_or_says_why_not(name):
    points = blobs(150, 1)[0]
    for count in (1, 2, 7):
        found = cluster(points, method=name, clusters=count)
        voters_agree = name == "consensus" and any(f"lowered from {count}" in note for note in found.notes)
        assert found.count == count or (voters_agree and found.count > 2)
    found = cluster(points[:30], method=name, clusters=500)
    assert found.count <= 30 and any("lowered from 500" in note for note in found.notes)


@pytest.mark.parametrize("name", [name for name, method in PLAIN.items() if method.max_cells])
def test_beyond_its_size_it_runs_on_representatives_and_says_so(name, monkeypatch):
    monkeypatch.setattr(METHODS[name], "max_cells", 240)
    points, truth = blobs(900, 6, apart=6)
    found = cluster(points, method=name)
    assert_well_formed(found, 900)
    assert adjusted_rand_score(truth, found.codes) > 0.9
    assert "ran on 240 random cells" in found.notes[0]


@pytest.mark.parametrize("distance", DISTANCES)
def test_every_distance_tells_planted_types_apart(distance):
    data = planted([60, 50, 40], 80)
    found = cluster(
        data, method="kmedoids", distance=distance, clusters=3, pcs=2 if distance == "mahalanobis" else None
    )
    assert adjusted_rand_score(data.obs["type"], found.codes) == 1


@pytest.mark.parametrize("name", ["dbscan", "hdbscan"])
def test_density_methods_leave_stray_cells_unassigned(name):
    points = np.vstack([blobs(200, 2, apart=6)[0], 80 * np.eye(5, 10)])
    found = cluster(points, method=name)
    assert found.names == ("1", "2", "unassigned") and np.all(found.codes[200:] == 2)


def test_the_consensus_of_annotations_follows_their_majority():
    data, rng = planted([200]), np.random.default_rng(0)
    truth = np.arange(200) % 4
    for voter in range(7):
        data.obs[f"v{voter}"] = np.where(rng.random(200) < 0.1, rng.integers(4, size=200), rng.permutation(4)[truth])
    assert (
        adjusted_rand_score(
            truth, cluster(data, method="consensus", voters=[f"v{i}" for i in range(7)], clusters=4).codes
        )
        > 0.97
    )


def test_moving_the_cut_does_not_rebuild_the_tree(three_types):
    engine = Engine(Cache(None))
    data = engine.get(reading({"data": three_types}))
    for count, stages in ((3, "Clustering with Hierarchical"), (8, "Cutting the tree")):
        request = engine.submit(Pipeline(data, Settings.of(data, method="hierarchical", clusters=count)).clusters)
        assert request.result().count == count and stages in request.seconds
    assert list(request.seconds) == ["Cutting the tree"]
