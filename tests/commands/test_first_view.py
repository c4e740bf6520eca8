"""The suggested resolution."""

import anndata
import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import explorer
from explorer.core.cluster.leiden import Leiden
from explorer.core.cluster.survey import Survey
from explorer.core.graph.modularity import coarsened
from explorer.core.validate.links import modularity
from tests.engine.test_stability import engine, stages
from tests.support.data import blobs, graph_of
from tests.support.outside import PANEL, outside


def test_it_finds_the_published_types():
    found = {}
    for name in PANEL:
        data = anndata.read_h5ad(outside(f"datasets/{name}.h5ad"))
        found[name] = adjusted_rand_score(data.obs["label"], engine.get(stages(data).clusters).codes)
    assert np.mean(list(found.values())) >= 0.72 and min(found["pbmc3k_seurat"], found["zheng_sorted10"]) >= 0.7


@pytest.mark.parametrize(("cells", "groups"), [(3000, 2), (8000, 2), (8000, 60)])
def test_it_finds_few_and_many_planted_groups_also_in_a_coarsened_graph(cells, groups):
    points, labels = blobs(cells, groups, dimensions=20)
    graph = graph_of(points)
    survey = Survey.of(graph, 0)
    assert adjusted_rand_score(labels, Leiden(survey.suggested).run(graph, 0).codes) > 0.99
    assert survey.suggested in survey.stable


def test_a_coarsened_graph_keeps_the_scale_of_modularity():
    graph = graph_of(blobs(4000, 8, apart=1.5)[0])
    small = coarsened(graph, 2000, 0)
    assert small.nodes <= 2000 and small.strength.sum() == pytest.approx(graph.strength.sum())
    theirs, ours = (modularity(own, Leiden(0.5).run(own, 0)) for own in (graph, small))
    assert ours == pytest.approx(theirs, abs=0.01)


@pytest.mark.parametrize("options", [{}, {"method": "louvain"}, {"objective": "cpm"}])
def test_the_suggestion_is_recorded_and_gives_the_same_clusters(three_types, options):
    first = explorer.run(three_types, layout="pca", **options)
    again = explorer.run(three_types, layout="pca", resolution=first.summary["settings"]["resolution"], **options)
    assert first.cells.equals(again.cells) and first.summary["clusters"] == 3
    assert ["starting point" in " ".join(own.summary["notes"]) for own in (first, again)] == [True, False]
