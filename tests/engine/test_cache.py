import json
import os

import numpy as np
import pytest

from explorer.core.grouping import Grouping
from explorer.engine.cache import Cache
from explorer.engine.disk import DiskCache
from explorer.engine.jobs import Engine
from explorer.engine.pipeline import Pipeline
from explorer.engine.reading import reading
from explorer.engine.settings import Settings
from explorer.engine.stage import Stage

MB = 2**20


def test_results_come_back_from_disk(tmp_path):
    value = {"groups": Grouping(np.int32([0, 1]), ("a", "b")), "names": np.array(["é", "<b>"], object)}
    DiskCache(tmp_path, 100 * MB).save("key", value)
    found = DiskCache(tmp_path, 100 * MB).load("key")
    assert repr(found["groups"]) == repr(value["groups"])
    assert found["names"].tolist() == ["é", "<b>"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("0", ""),
        ("value.json", "{"),
        ("value.json", json.dumps({"class": ["os", "system"], "fields": {"dict": {}}})),
    ],
)
def test_a_damaged_entry_is_dropped(tmp_path, name, content):
    disk = DiskCache(tmp_path, 100 * MB)
    disk.save("key", np.arange(5))
    (tmp_path / "key" / name).write_text(content)
    assert disk.load("key") is None
    assert not (tmp_path / "key").exists()


def test_the_disk_evicts_what_was_used_least_recently(tmp_path):
    disk = DiskCache(tmp_path, 7 * MB)
    for age, key in enumerate("abc"):
        disk.save(key, np.zeros(MB, np.uint8))
        os.utime(tmp_path / key, (age, age))
    disk.load("a")
    disk.save("d", np.zeros(MB, np.uint8))
    assert sorted(entry.name for entry in tmp_path.iterdir()) == ["a", "c", "d"]


def test_memory_is_limited_and_what_it_holds_is_read_only():
    cache, stages = Cache(None, 3 * MB), [Stage(name, list) for name in "abc"]
    for stage in stages:
        cache.put(stage, np.zeros(MB, np.uint8))
    assert [cache.peek(stage) is not None for stage in stages] == [False, True, True]
    assert not cache.peek(stages[2]).flags.writeable


def test_a_new_resolution_computes_the_partition_and_nothing_above_it(three_types_file):
    engine = Engine(Cache(None))
    data = engine.get(reading([three_types_file]))
    first, second = (Pipeline(data, Settings.of(resolution=resolution)) for resolution in (0.5, 2))
    engine.get(first.clusters)
    request = engine.submit(second.clusters)
    request.result()
    assert list(request.seconds) == ["Clustering with Leiden"]
    assert first.positions.key == second.positions.key


def test_a_changed_file_is_read_again(three_types, tmp_path):
    engine, path = Engine(Cache(DiskCache(tmp_path / "cache", 100 * MB))), tmp_path / "data.h5ad"
    for cells in (100, 50):
        three_types[:cells].copy().write_h5ad(path)
        assert len(engine.get(reading([path])).cells) == cells
