import numpy as np
import pytest

from explorer.core.errors import Refusal
from explorer.engine.cache import Cache
from explorer.engine.jobs import Engine
from explorer.engine.pipeline import Pipeline
from explorer.engine.reading import reading
from explorer.engine.settings import Settings
from explorer.engine.stability import bootstrap, thinning

engine = Engine(Cache(None))


def stages(given, **options):
    data = engine.get(reading({"data": given}))
    return Pipeline(data, Settings.of(data, qc=False, **options))


@pytest.mark.parametrize("options", [{}, {"method": "kmeans"}, {"method": "kmedoids", "distance": "pearson"}])
def test_true_types_come_back_and_pieces_of_them_do_not(three_types, options):
    true, cut = (engine.get(bootstrap(stages(three_types, clusters=k, **options))) for k in (3, 9))
    assert true.clusters.min() > 0.9 and true.ratios.min() > 0.9 and np.nanmean(true.cells) > 0.9
    assert np.median(cut.clusters) < 0.7


def test_types_are_lost_as_counts_are_thinned(three_types):
    deep, shallow = (engine.get(thinning(stages(three_types, clusters=3), share)) for share in (0.9, 0.003))
    assert deep.clusters.min() > 0.95 and shallow.clusters.mean() < 0.6


def test_labels_from_the_file_are_not_called_stable(three_types):
    with pytest.raises(Refusal, match="cannot be made again"):
        engine.get(bootstrap(stages(three_types, reuse_labels="type")))
