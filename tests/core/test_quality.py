import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.metrics import roc_auc_score

from explorer.core.errors import Refusal
from explorer.core.matrix import Matrix
from explorer.core.preprocess import gene_sets, qc
from explorer.core.preprocess.cell_cycle import cell_cycle, phase_genes
from explorer.core.preprocess.doublets import doublet_scores
from explorer.core.preprocess.droplets import least_counts
from explorer.core.validate.artefacts import assess
from tests.support.data import grouping, normalized, planted, seeds


def test_quality_and_its_limits_match_scuttle(reference):
    quality = qc.measure(Matrix.of(reference.matrix("input_counts")), gene_sets.mitochondrial(reference.genes))
    expected, limits = reference.table("qc_cells"), reference.json("qc_thresholds")["all"]
    assert_allclose([quality.total, quality.detected, quality.mito_percent], expected.iloc[:, :3].T)
    assert 2 ** qc.mad_limits(np.log2(quality.total), 3)[0] == pytest.approx(limits["low_lib_size"]["lower"])
    mito = reference.cells["percent_mito"].to_numpy()
    kept = qc.CellFilter().run(qc.Quality(quality.total, quality.detected, mito), True)
    dropped = expected[["low_lib_size", "low_n_features", "high_percent_mito"]].any(axis=1)
    assert np.array_equal(kept.rows, np.flatnonzero(~dropped))
    by_block = qc.CellFilter().run(qc.Quality(quality.total, quality.detected, mito), True, reference.blocks)
    # scuttle also flags every cell with any MT-ND3, whose MAD is zero.
    flagged = expected["discard_by_block"].astype(bool) & (expected["subsets_mt_percent"] == 0)
    assert not flagged[by_block.rows].any() and expected["discard_by_block"].drop(by_block.rows).all()


def test_the_filter_drops_planted_outliers_and_no_qc_only_empty_cells():
    rng = np.random.default_rng(0)
    total, detected, mito = rng.uniform(900, 1100, 50), rng.integers(400, 500, 50), rng.uniform(2, 4, 50)
    total[[0, 3]], detected[[1, 3]], mito[2] = (100, 0), (30, 0), 40
    quality = qc.Quality(total, detected, mito)
    assert qc.CellFilter().run(quality, True).rows.tolist() == list(range(4, 50))
    assert qc.CellFilter(qc=False).run(quality, True).rows.tolist() == [0, 1, 2, *range(4, 50)]


def test_a_mad_of_zero_drops_nothing():
    quality = qc.Quality(np.full(30, 500.0), np.full(30, 200), np.append(np.zeros(25), np.ones(5)))
    assert len(qc.CellFilter().run(quality, True).rows) == 30


def test_a_shallow_sample_is_judged_by_its_own_limits():
    total = np.random.default_rng(0).uniform(0.9, 1.1, 130) * np.repeat([5000, 500], [100, 30])
    total[0] = 500
    quality = qc.Quality(total, np.full(130, 100), np.zeros(130))
    assert qc.CellFilter().run(quality, True, grouping(np.arange(130) >= 100)).rows.tolist() == list(range(1, 130))
    assert qc.CellFilter().run(quality, True).rows.tolist() == list(range(1, 100))


def test_gene_families_are_told_from_their_look_alikes():
    mito = [
        "MT-CO1",
        "mt-Nd1",
        "mt:CoI",
        "MT.ND4",
        "mm10___mt-Co1",
        "ENSG00000198888.2",
        "ENSMUSG00000064370",
        "FBgn0013674",
    ]
    others = ["MT1A", "Mt2", "MTOR", "MTRNR2L8", "INMT-MINDY4", "COX2", "ENSG00000198887", "ENSMUSG00000064362"]
    assert gene_sets.mitochondrial(mito + others).tolist() == [True] * 8 + [False] * 8
    assert gene_sets.mitochondrial(["ND1", "ND2", "ND3", "ND4", "COX1", "COX2", "ATP6", "CYTB", "ACTB"]).sum() == 8
    assert gene_sets.ribosomal(["RPL13A", "Rps4x", "RPLP0", "RPS6KA1", "RPA1"]).tolist() == [True] * 3 + [False] * 2
    assert gene_sets.spike_ins(["ERCC-00002", "ERCC1"]).tolist() == [True, False]


@given(seeds, st.sampled_from([300, 5000]), st.sampled_from([1500, 20_000]), st.sampled_from([0.002, 0.02]))
def test_droplets_are_told_from_cells_and_filtered_data_are_left_alone(seed, count, depth, ambient):
    rng = np.random.default_rng(seed)
    cells, empty = (
        rng.lognormal(np.log(depth), 0.4, count).round(),
        rng.poisson(ambient * depth * rng.lognormal(0, 0.3, 10 * count)),
    )
    least = least_counts(np.concatenate([cells, empty, rng.poisson(0.5, 40 * count)]))
    assert (cells >= least).mean() > 0.99 and (empty >= least).sum() <= 0.01 * count
    assert least_counts(cells) == least_counts(rng.lognormal(np.log(depth / 3), 1.0, 2000).round()) == 0


def test_doublets_score_high_and_only_against_their_own_sample():
    data = planted([300, 300, 300])
    kind, counts = data.obs["type"].cat.codes.to_numpy(), data.X.toarray()
    first, second, third = (counts[kind == k] for k in range(3))
    values = np.vstack([first, second, first[:15] + second[:15], third, first[30:50] + second[30:50]])
    samples, is_doublet = np.repeat([0, 1, 2], [615, 300, 20]), np.arange(615) >= 600
    scores = doublet_scores(
        Matrix.of(sparse.csr_matrix(values)), np.arange(935), values.sum(axis=1), grouping(samples), 0
    ).cells
    assert roc_auc_score(is_doublet, scores[:615]) > 0.98
    assert (scores[600:615] > 0.25).mean() > 0.7 and (scores[:600] > 0.25).mean() < 0.02
    assert (scores[615:915] > 0.25).mean() < 0.01  # one type, so no doublet can be seen
    assert np.isnan(scores[915:]).all()  # too few cells


def test_planted_phases_are_found_under_mouse_symbols():
    rng = np.random.default_rng(0)
    names = [name.title() for name in (*gene_sets.S_PHASE.split()[:20], *gene_sets.G2M_PHASE.split()[:20])]
    names, phase = np.array(names + [f"G{g}" for g in range(960)]), np.arange(300) % 3
    rates = rng.gamma(2, 1, 1000) * np.where(np.arange(1000) // 20 + 1 == np.where(phase, phase, -1)[:, None], 8, 1)
    expression = normalized(rng.poisson(rates))
    assert (cell_cycle(expression, phase_genes(names)).phases.codes == phase).mean() > 0.98
    with pytest.raises(Refusal, match="too few of its genes"):
        cell_cycle(expression, phase_genes(np.array([f"G{g}" for g in range(1000)])))


def test_each_planted_artefact_gets_its_flag_and_no_other():
    rng = np.random.default_rng(0)
    cluster = np.repeat(np.arange(5), [400, 100, 60, 40, 3])
    sample = np.where(np.isin(cluster, [1, 4]), 0, rng.integers(2, size=603))
    quality = qc.Quality(
        np.full(603, 2000),
        np.where(cluster == 2, 300, rng.integers(700, 900, 603)),
        rng.normal(np.where(cluster == 2, 20, 4)),
    )
    found = assess(grouping(cluster), quality, True, grouping(sample), cluster == 3)
    assert [list(flags) for flags in found.flags] == [[], ["one sample"], ["dying cells"], ["doublets"], []]
    assert found.medians["detected"][2] == 300
