import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from explorer.core.markers import auc
from explorer.core.markers.profiles import profiles
from explorer.core.markers.rank_tests import kruskal_wallis, wilcoxon
from explorer.core.markers.scores import EFFECTS, Comparisons, batches
from explorer.core.markers.summaries import summarize
from tests.support.data import grouping, indexed, seeds, tied_values

IN_R = {"auc": "AUC", "cohen": "logFC.cohen", "lfc_detected": "logFC.detected"}
DESCRIPTIVE = {
    "average": "self.average",
    "other_average": "other.average",
    "detected": "self.detected",
    "other_detected": "other.detected",
}


def in_float32_with_the_same_ties(values):
    """R's values that differ in the last bits would become ties in float32. Their ranks keep them apart."""
    return stats.rankdata(np.vstack([np.zeros(values.shape[1]), values]), "dense", axis=0)[1:] - 1.0


def score_all(comparisons):
    for batch in batches(len(comparisons.clusters), comparisons.index.genes):
        yield from (comparisons.score(*pair) for pair in enumerate(comparisons.auc(batch), batch.start))


def assert_summaries(comparisons, expected, effects=EFFECTS, tolerance=2e-5):
    for name, scores in zip(comparisons.clusters.names, score_all(comparisons), strict=True):
        own = expected[expected["cluster"] == name]
        for effect in effects:
            for summary in ("mean", "min", "median", "max"):
                assert_allclose(scores.columns[f"{summary}_{effect}"], own[f"{summary}.{IN_R[effect]}"], atol=tolerance)


@pytest.mark.parametrize(("name", "lfc"), [("plain", 0), ("block", 0), ("block_lfc0.5", 0.5)])
def test_scores_match_scran(reference, name, lfc):
    values, blocks = reference.matrix("logcounts_scuttle").toarray(), None if name == "plain" else reference.blocks
    expected = reference.table(f"score_markers_{name}")
    comparisons = Comparisons.of(indexed(values), reference.clusters, blocks, lfc)
    assert_summaries(comparisons, expected, ["cohen", "lfc_detected"])
    assert_summaries(comparisons, expected, ["auc"], 2e-3)
    if not lfc:
        exact = Comparisons.of(indexed(in_float32_with_the_same_ties(values)), reference.clusters, blocks, 0)
        assert_summaries(exact, expected, ["auc"], 1e-6)
    found = pd.concat([pd.DataFrame(scores.columns) for scores in score_all(comparisons)], ignore_index=True)
    assert_allclose(found[list(DESCRIPTIVE)], expected[list(DESCRIPTIVE.values())], atol=2e-5)
    assert (
        found["rank_cohen"] == expected["rank.logFC.cohen"]
    ).mean() > 0.97  # the rest are ties, which rounding breaks


@pytest.mark.parametrize("name", ["plain", "block"])
def test_edge_cases_match_scran_but_for_the_confounded_pairs(reference, name):
    given = reference.json("edge_markers_input")
    clusters, blocks = grouping(given["group"]), grouping(given["block"]) if name == "block" else None
    comparisons = Comparisons.of(indexed(np.array(given["values"], float).T), clusters, blocks, 0)
    plain, areas = reference.table("edge_markers_plain_pairwise"), comparisons.auc(slice(0, 4))
    for (own, other), expected in reference.table(f"edge_markers_{name}_pairwise").groupby(["cluster", "other"]):
        a, b = clusters.names.index(own), clusters.names.index(other)
        assert comparisons.confounded[a, b] == (name == "block" and "d" in (own, other))
        if comparisons.confounded[a, b]:
            expected = plain[(plain["cluster"] == own) & (plain["other"] == other)]
        for effect, found in zip(EFFECTS, comparisons.effects(a, areas[a]), strict=True):
            assert_allclose(found[b], expected[IN_R[effect]], atol=1e-6)


def plain_effects(a, b, lfc):
    gap, least = a.mean(axis=0) - b.mean(axis=0) - lfc, min(len(a), len(b))
    with np.errstate(all="ignore"):
        cohen = np.where(np.abs(gap) < 1e-9, 0, gap / np.sqrt((a.var(axis=0, ddof=1) + b.var(axis=0, ddof=1)) / 2))
    shares = [((x > 0).sum(axis=0) + len(x) / least) / (len(x) + 2 * len(x) / least) for x in (a, b)]
    return (np.sign(a[:, None] - lfc - b).mean(axis=(0, 1)) + 1) / 2, cohen, np.log2(shares[0] / shares[1])


@given(seeds, st.sampled_from([2, 5, 19, 35]), st.integers(1, 3), st.sampled_from([0, 0.5]), st.booleans())
def test_pairwise_effects_follow_their_definitions(seed, count, block_count, lfc, in_batches):
    rng = np.random.default_rng(seed)
    both = rng.permutation(np.repeat(np.arange(count * block_count), rng.choice([2, 4, 8], count * block_count)))
    codes, block = divmod(both, block_count)
    values = tied_values(rng, len(codes), 6)
    comparisons = Comparisons.of(indexed(values), grouping(codes), grouping(block) if block_count > 1 else None, lfc)
    a, b = rng.choice(count, 2, replace=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(auc, "_MOST_VALUES", 18 * 6 * count if in_batches else 10**9)
        scores = list(score_all(comparisons))[a]
    pairs = [[values[(codes == c) & (block == i)] for c in (a, b)] for i in range(block_count)]
    with np.errstate(invalid="ignore"):
        expected = np.average([plain_effects(x, y, lfc) for x, y in pairs], 0, [len(x) * len(y) for x, y in pairs])
    found = comparisons.effects(a, comparisons.auc(slice(0, count))[a])
    assert_allclose([effect[b] for effect in found], expected, atol=1e-5)
    assert_allclose(scores.columns["max_auc"], np.delete(found[0], a, axis=0).max(axis=0), atol=1e-6)


@given(seeds)
@pytest.mark.filterwarnings("ignore:.*(empty slice|All-NaN)")
def test_summaries_skip_undefined_effects(seed):
    rng = np.random.default_rng(seed)
    effects = rng.choice([-2, -0.0, 0, 1e-3, 1, 3, np.nan, *rng.normal(size=9)], rng.integers(1, 30, 2)).astype(
        np.float32
    )
    ranks = stats.rankdata(-effects, "min", axis=1, nan_policy="omit")
    expected = [f(effects, axis=0) for f in (np.nanmean, np.nanmin, np.nanmedian, np.nanmax)]
    assert_allclose(summarize(effects), [*expected, np.nanmin(ranks, axis=0)], atol=1e-6)


@given(seeds, st.integers(1, 50))
def test_the_top_table_is_the_head_of_the_full_scores(seed, top):
    rng = np.random.default_rng(seed)
    comparisons = Comparisons.of(indexed(tied_values(rng, 30, 40)), grouping(rng.permutation(30) % 4), None, 0)
    table = pd.DataFrame(comparisons.top_table(top)).set_index("gene")
    for cluster, scores in enumerate(score_all(comparisons), 1):
        expected = pd.DataFrame(scores.columns).iloc[scores.best_first()[:top]]
        assert_allclose(table[table["cluster"] == cluster][list(expected)].reset_index(), expected.reset_index(), 1e-5)


@given(seeds)
def test_rank_tests_match_scipy(seed):
    rng = np.random.default_rng(seed)
    codes, values = rng.permutation(60) % 3, tied_values(rng, 60, 8)
    values[[np.argmax(codes == 0), np.argmax(codes == 1)]] = [[3], [0]]  # no gene is constant
    groups, index = [values[codes == code] for code in range(3)], indexed(values)
    for found, expected in (
        (wilcoxon(index, codes == 0, codes == 1), stats.mannwhitneyu(*groups[:2], method="asymptotic")),
        (kruskal_wallis(index, codes), stats.kruskal(*groups)),
    ):
        assert_allclose([found.statistic, found.p], [expected.statistic, expected.pvalue], atol=1e-9)


def test_rank_tests_match_r(reference):
    logs = indexed(in_float32_with_the_same_ties(reference.matrix("logcounts_scuttle").toarray()))
    assert_allclose(
        kruskal_wallis(logs, reference.clusters.codes).statistic, reference.table("kruskal")["statistic"], atol=1e-3
    )
    logs, own = (
        indexed(in_float32_with_the_same_ties(reference.matrix("lognorm_seurat").toarray())),
        reference.clusters.codes == 0,
    )
    expected = reference.table("seurat_findmarkers_B").set_index("gene")["p_val"]
    assert_allclose(pd.Series(wilcoxon(logs, own, ~own).p, reference.genes)[expected.index], expected, rtol=1e-8)


@given(seeds)
def test_profiles_are_each_clusters_mean_and_share(seed):
    rng = np.random.default_rng(seed)
    codes, values = rng.permutation(40) % 4, tied_values(rng, 40, 5)
    found = profiles(indexed(values), grouping(codes), [3, 0])
    assert_allclose(found.mean.T, pd.DataFrame(values[:, [3, 0]]).groupby(codes).mean())
    assert_allclose(found.detected.T, pd.DataFrame(values[:, [3, 0]] > 0).groupby(codes).mean())
