import numpy as np
import pytest

from explorer.core import memory, progress
from explorer.core.errors import Refusal
from explorer.engine.cache import Cache
from explorer.engine.jobs import Engine
from explorer.engine.stage import Stage

MB = 10**6


@pytest.fixture
def engine(monkeypatch):
    """On a computer with 600 MB to spare, which is tight from 300."""
    memory.give_back()
    before = memory._used()
    monkeypatch.setattr(memory, "_used", lambda used=memory._used: 1200 * MB + used() - before)
    monkeypatch.setattr(memory, "TOTAL", 2000 * MB)
    return Engine(Cache(None, 1000 * MB))


def growing(megabytes):
    def grow():
        return tuple(progress.report() or np.ones(50 * MB, np.uint8) for _ in range(megabytes // 50))

    return Stage("Growing", grow, (), megabytes)


def test_old_results_make_room_for_new_work(engine):
    engine.get(old := growing(250))
    assert engine.cache.peek(old)
    assert len(engine.get(growing(500))) == 10 and engine.cache.peek(old) is None


def test_work_that_outgrows_the_memory_is_refused_and_other_work_goes_on(engine):
    for stage in (growing(2000), Stage("Growing", lambda: memory.make_room(650 * MB))):
        with pytest.raises(Refusal, match=r"Growing needs at least 1.\d GB of memory, and this computer has 2.0"):
            engine.get(stage)
        memory.give_back()
    assert len(engine.get(growing(200))) == 4


@pytest.mark.parametrize(
    ("line", "folder", "name"), [("0::/a/b", "", "memory.max"), ("4:memory:/a/b", "memory", "memory.limit_in_bytes")]
)
def test_the_limits_of_control_groups_are_found(tmp_path, line, folder, name):
    (group := tmp_path / "sys/fs/cgroup" / folder / "a/b").mkdir(parents=True)
    (tmp_path / "proc/self").mkdir(parents=True)
    (tmp_path / "proc/self/cgroup").write_text(f"1:cpu:/c\n{line}\n")
    (group / name).write_text("max\n")
    (group.parent / name).write_text("5000\n")
    assert list(memory.group_limits(tmp_path)) == [5000]
