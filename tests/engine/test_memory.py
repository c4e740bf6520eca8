import time

import numpy as np
import pytest

from explorer.core import memory, progress
from explorer.core.errors import Refusal
from explorer.engine.cache import Cache
from explorer.engine.jobs import Engine
from explorer.engine.stage import Stage, side_by_side

MB = 10**6


@pytest.fixture
def engine(monkeypatch):
    """In a process that has 1.2 GB, and may have 0.9 more."""
    memory.give_back()
    measure = memory._used_and_free
    before = measure()[0]

    def used_and_free():
        grown = measure()[0] - before
        return 1200 * MB + grown, 900 * MB - grown

    monkeypatch.setattr(memory, "_used_and_free", used_and_free)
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
    for stage in (growing(2000), Stage("Growing", lambda: memory.make_room(750 * MB))):
        with pytest.raises(Refusal, match=r"Growing needs at least 2.\d GB of memory, and 2.1 GB are"):
            engine.get(stage)
        memory.give_back()
    assert len(engine.get(growing(200))) == 4


def test_jobs_that_do_not_fit_side_by_side_run_one_after_another(engine):
    def job():
        held = growing(450).compute()
        for _ in range(30):
            progress.report() or time.sleep(0.01)
        return len(held)

    assert engine.get(side_by_side("Both", [(Stage("Job", job, (), number),) for number in range(2)])) == [(9,), (9,)]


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
