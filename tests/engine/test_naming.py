"""Suggested names, labels from a reference, and gene sets."""

import anndata
import numpy as np
import pandas as pd
import pytest

from explorer.core.errors import Refusal
from explorer.core.naming.gene_lists import GeneList
from explorer.core.naming.names import called, make_up
from explorer.engine.naming import ranking, scoring, suggestions, transferring
from explorer.io.gene_lists import built_in
from tests.engine.test_stability import engine, stages
from tests.support.data import dense, grouping, planted
from tests.support.outside import outside


def genes(*numbers):
    return tuple(f"g{number}" for number in numbers)


def test_a_cluster_says_which_names_it_mixes():
    names = grouping(["a"] * 19 + ["b"] + ["a"] * 4 + ["b"] * 6 + ["(unnamed)"] * 15 + ["c"] * 5)
    shares = make_up(grouping(np.repeat(range(4), [20, 10, 10, 10])), names)
    assert list(map(called, shares)) == ["a", "b + a", "", "c (in part)"] and shares[1] == {"b": 0.6, "a": 0.4}


def test_suggestions_come_with_the_genes_for_and_against(three_types):
    own = stages(three_types)
    lists = GeneList("first", genes(1, 2, 3, 4, 5, 25), genes(45)), GeneList("second", genes(21, 22, 23), genes(24))
    first, second, third = engine.get(suggestions(own, own, (*lists, GeneList("unknown", ("x", "y")))))
    assert [(s.name, set(s.genes_for), s.missing) for s in first] == [
        ("first", {"G1", "G2", "G3", "G4", "G5"}, ("G25",))
    ]
    assert [(s.name, s.unexpected) for s in second] == [("second", ("G24",))] and third == []


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (
            "pbmc3k_seurat",
            {"B": "B", "NK": "NK", "CD8 T": "CD8 T", "CD14+ Mono": "Classical monocyte", "DC": "Dendritic cell"},
        ),
        (
            "baron_mouse1",
            {"beta": "Beta cell", "delta": "Delta cell", "endothelial": "Endothelial", "macrophage": "Macrophage"},
        ),
    ],
)
def test_the_built_in_lists_name_published_types(name, expected):
    own = stages(anndata.read_h5ad(outside(f"datasets/{name}.h5ad")), reuse_labels="label")
    found = dict(zip(engine.get(own.clusters).names, engine.get(suggestions(own, own, built_in())), strict=True))
    assert {label: found[label][0].name for label in expected} == expected


def test_labels_carry_over_and_a_type_that_the_reference_lacks_is_unassigned():
    data = planted([200, 200, 200])
    reference, query = data[::2][data.obs["type"][::2] != "type 2"].copy(), data[1::2].copy()
    reference = reference[:, ::-1].copy()
    reference.var_names = reference.var_names.str.lower()
    found = engine.get(transferring(stages(query), stages(reference).data, "type"))
    assert found.labels.tolist() == query.obs["type"].astype(str).replace("type 2", "unassigned").tolist()
    reference.var_names = "x" + reference.var_names
    with pytest.raises(Refusal, match="shares only 0"):
        engine.get(transferring(stages(query), stages(reference).data, "type"))


def test_labels_carry_over_between_real_studies():
    query, sorted_cells = (
        anndata.read_h5ad(outside(f"datasets/{n}.h5ad")) for n in ("pbmc3k_seurat", "zheng_sorted10")
    )
    reference = stages(sorted_cells[sorted_cells.obs["label"] != "CD19+ B"].copy()).data
    found = engine.get(transferring(stages(query), reference, "label"))
    shares = pd.crosstab(query.obs["label"].to_numpy(), found.labels, normalize="index")
    assert (
        min(shares.loc[own] for own in [("B", "unassigned"), ("NK", "CD56+ NK"), ("CD14+ Mono", "CD14+ Monocyte")])
        > 0.9
    )


def test_a_set_that_varies_together_ranks_above_chance_and_scores_its_cells(three_types):
    own, rng = stages(three_types), np.random.default_rng(0)
    planted_set, few = GeneList("type 2", genes(*range(40, 50))), GeneList("few", ("G1", "x"))
    noise = [GeneList("noise", genes(*rng.choice(range(60, 295), 10, replace=False))) for _ in range(20)]
    found = engine.get(ranking(own, [planted_set, few, *noise]))
    assert found[0, 1] > 1.5 > 1 > found[2:, 1].max() and found[1, 0] == 1 and np.isnan(found[1, 1:]).all()
    scores, inside = engine.get(scoring(own, planted_set)), three_types.obs["type"].to_numpy() == "type 2"
    assert scores[inside].min() > scores[~inside].max()
    assert np.corrcoef(scores, dense(engine.get(own.expression))[:, 40:50].mean(axis=1))[0, 1] > 0.9
