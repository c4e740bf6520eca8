from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import explorer
from explorer.core import mapped, matrix, memory
from explorer.core.errors import Refusal
from explorer.core.matrix import Matrix
from explorer.engine.disk import DiskCache
from explorer.io.limits import check_analysis, check_reading
from tests.support.data import seeds


def unpacked(packed):
    return sparse.csr_matrix((packed.data, packed.indices, packed.indptr), (packed.cells, packed.genes)).toarray()


@given(
    seeds,
    st.sampled_from([np.asarray, sparse.csr_matrix, sparse.csc_array, sparse.coo_matrix]),
    st.sampled_from([1, 0.5, 70_000]),
)
def test_any_storage_packs_to_the_same_values(seed, storage, last):
    rng = np.random.default_rng(seed)
    values = rng.poisson(0.7, rng.integers(1, 40, 2)).astype(float)
    values[-1, -1] = last  # only the last chunk shows that 16 bits are too few
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(matrix, "_CHUNK_VALUES", 20)
        packed = Matrix.of(storage(values))
    assert np.array_equal(unpacked(packed), values)
    assert packed.data.min() > 0
    assert packed.data.dtype == (np.uint16 if last == 1 else np.float32)


def test_repeated_and_unsorted_entries_are_tidied_without_touching_the_input():
    rows = sparse.csr_matrix((np.float32([1, 0, 2, 3]), [2, 1, 0, 2], [0, 4]), (1, 3))
    assert unpacked(Matrix.of(rows)).tolist() == [[2, 0, 4]]
    assert rows.indices.tolist() == [2, 1, 0, 2]


@pytest.mark.parametrize(("value", "cause"), [(np.nan, "NaN"), (np.inf, "infinite"), (-1, "negative")])
def test_unusable_values_are_named(value, cause):
    with pytest.raises(Refusal, match=cause):
        Matrix.of(np.array([[1, value]]))


def test_more_genes_than_16_bits_can_number():
    rows = sparse.csr_matrix(([5.0], ([0], [70_000])), (1, 70_001))
    assert Matrix.of(rows).indices.tolist() == [70_000]


def test_a_matrix_that_would_crowd_memory_is_mapped_and_moved_into_the_cache(monkeypatch, tmp_path):
    monkeypatch.setattr(memory, "TOTAL", 60)
    monkeypatch.setattr(mapped, "_HELD_SECONDS", 0)
    monkeypatch.setenv("CLUSTER_MICROSCOPE_HOME", str(tmp_path))
    (stale := memory.scratch_space() / ".scratch.99999999.x").touch()
    values = np.arange(100.0).reshape(10, 10) * (np.arange(10)[:, None] + 0.5)
    packed, disk = Matrix.of(values), DiskCache(memory.cache_folder(), 2**30)
    file = mapped.mapping_of(packed.data).scratch.stat().st_ino
    disk.save("key", packed)
    mapped.let_go()
    assert np.array_equal(unpacked(packed), values) and np.array_equal(unpacked(disk.load("key")), values)
    assert file in [own.stat().st_ino for own in memory.cache_folder().glob("key/*")] and not stale.exists()
    Matrix.of(values)
    assert not list(memory.cache_folder().glob(".scratch*"))


def test_data_too_large_for_the_memory_or_the_disk_are_refused_with_the_figures(monkeypatch, three_types_file):
    monkeypatch.setattr(memory, "TOTAL", 6 * 10**8)
    monkeypatch.setattr(memory, "make_room", int)
    with pytest.raises(Refusal, match=r"non-zero values needs about 0.6 GB of memory, and this computer has 0.6"):
        explorer.run(three_types_file, cache=False)
    monkeypatch.setattr(memory, "TOTAL", 8 * 10**9)
    check_analysis(10**6, 1350 * 10**6)
    with pytest.raises(Refusal, match="4,000,000 cells"):
        check_analysis(4 * 10**6, 10**9)
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=5e9))
    with pytest.raises(Refusal, match="16.2 GB of disk for the cache, and 5.0 GB are free"):
        check_reading(1350 * 10**6)
