import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import silhouette_score

from explorer.core.errors import Refusal
from explorer.core.graph.neighbors import find_neighbors
from explorer.core.preprocess.harmony import Harmony, mixing
from explorer.core.preprocess.pca import Components
from tests.support.data import blobs, grouping, seeds


def shifted(cells, batches, seed=0, by=1.2):
    points, types = blobs(cells, 4, seed=seed)
    rng = np.random.default_rng(seed + 1)
    batch = rng.permutation(cells) % batches
    points += rng.normal(0, by, (batches, 10)).astype(np.float32)[batch]
    return points - points.mean(axis=0), types, grouping(batch)


def corrected(points, batches):
    return Harmony("batch").run(Components(points), batches, 0).scores


@pytest.mark.parametrize("count", [2, 7])
def test_batches_mix_and_types_stay_apart_as_with_harmonypy(count):
    points, types, batches = shifted(3000, count)
    found = corrected(points, batches)
    assert mixing(find_neighbors(points, 15), batches) < 0.5 and mixing(find_neighbors(found, 15), batches) > 0.8
    assert silhouette_score(found, types) > silhouette_score(points, types)
    theirs = pytest.importorskip("harmonypy").run_harmony(points, {"b": batches.codes}, "b", verbose=False).Z_corr
    assert np.corrcoef((found - points).ravel(), (theirs - points).ravel())[0, 1] > 0.99


@given(seeds, st.integers(10, 120), st.integers(2, 10), st.booleans())
def test_tiny_batches_and_copies_give_finite_repeatable_results(seed, cells, count, copies):
    points, _, batches = shifted(cells, count, seed)
    points[: cells * copies] = 0
    found = corrected(points, batches)
    assert np.isfinite(found).all() and np.array_equal(found, corrected(points, batches))


def test_batches_that_could_not_be_mixed_are_said_to_be_apart():
    for by in (1.2, 10):
        points, _, batches = shifted(600, 2, by=by)
        assert ("still apart" in Harmony("batch").run(Components(points), batches, 0).notes[0]) == (by == 10)


def test_one_batch_is_refused():
    with pytest.raises(Refusal, match="nothing to correct"):
        corrected(shifted(50, 2)[0], grouping(np.zeros(50)))
