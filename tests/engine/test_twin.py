import numpy as np
import pytest
from anndata import AnnData

from explorer.engine.twin import Twin
from tests.engine.test_stability import engine, stages
from tests.support.data import dense, planted


def values(data, kind):
    real = stages(data, resolution=1)
    twin, genes = Twin.of(real, kind), engine.get(real.genes)
    return twin, *(dense(engine.get(own.expression))[:, genes] for own in (real, twin))


def covariances(*both):
    return (np.cov(own.T)[np.triu_indices(own.shape[1], 1)] for own in both)


@pytest.mark.parametrize("logged", [False, True])
def test_the_twin_has_the_datas_moments_and_none_of_its_gaps(logged):
    data = planted([500, 400, 300])
    twin, real, made = values(AnnData(data.X.log1p() * 1.01) if logged else data, "twin")
    assert made.mean(axis=0) == pytest.approx(real.mean(axis=0), abs=0.15)
    assert made.var(axis=0).mean() == pytest.approx(real.var(axis=0).mean(), rel=0.1)
    theirs, ours = covariances(real, made)
    assert np.corrcoef(theirs, ours)[0, 1] > 0.95 and ours.std() == pytest.approx(theirs.std(), rel=0.15)
    splits = engine.get(twin.splits(engine.get(twin.clusters)))
    assert len(splits) > 2 and "distinct" not in {split.verdict for split in splits}


def test_the_twins_cells_have_the_real_cells_depths(three_types):
    data = three_types.copy()
    data.X = data.X.multiply(np.repeat([1, 6], 150)[:, None]).tocsr()
    counts = engine.get(values(data, "twin")[0].expression).matrix.rows(np.arange(300))
    assert counts[150:].sum() / counts[:150].sum() == pytest.approx(6, rel=0.15)


def test_a_shuffle_keeps_each_genes_values_and_no_covariance(three_types):
    _, real, made = values(three_types, "shuffle")
    assert np.array_equal(np.sort(real, axis=0), np.sort(made, axis=0))
    assert abs(np.corrcoef(*covariances(real, made))[0, 1]) < 0.05
