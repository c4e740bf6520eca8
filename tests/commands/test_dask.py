"""Against a real scheduler and two workers on loopback."""

import socket
import subprocess
from contextlib import ExitStack

import pandas as pd
import psutil
import pytest
from distributed import Client

import explorer
from explorer.engine import scheduler
from explorer.engine.cache import Cache
from explorer.engine.jobs import Engine
from explorer.engine.offers import offers
from explorer.engine.pipeline import Pipeline
from explorer.engine.reading import reading
from explorer.engine.settings import Settings
from explorer.engine.stability import bootstrap
from explorer.state.scene import Scene
from explorer.ui.workshop.rehearsal import rehearsal
from tests.support.command import COMMAND, SCRIPTS

pytestmark = pytest.mark.xdist_group("dask")


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"


def end(process):
    for part in (*psutil.Process(process.pid).children(recursive=True), process):
        part.kill()
    process.wait()


@pytest.fixture(scope="module")
def cluster():
    address, local = free_address(), ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    worker = "worker", address, "--nthreads", "1"
    with ExitStack() as stack:
        for words in (("scheduler", "--port", address.split(":")[-1]), worker, (*worker, "--no-nanny")):
            stack.callback(end, subprocess.Popen([SCRIPTS / "dask", *words, *local], stderr=subprocess.DEVNULL))
        client = stack.enter_context(Client(address, timeout=90, set_as_default=False))
        client.wait_for_workers(2, timeout=90)
        yield client


def executed(cluster):
    return sum(cluster.run(lambda dask_worker: dask_worker.state.executed_count).values())


def test_every_kind_of_job_gives_the_local_result(cluster, three_types_file, tmp_path):
    address, grid = (
        cluster.scheduler.address,
        {"method": ["leiden", "ward", "kmeans"], "pcs": [5, 10], "clusters": [2, 5]},
    )
    for call, given, jobs, tables in (
        (explorer.sweep, {"grid": grid}, 12, ("partitions", "scores")),
        (explorer.validate, {"resolution": 2}, 20, ("cells", "stability")),
        (explorer.robustness, {"against": ["louvain", "random"]}, 10, ("curves",)),
    ):
        before = executed(cluster)
        here, there = (call(three_types_file, cache=False, scheduler=own, **given) for own in (None, address))
        assert executed(cluster) - before == jobs
        for table in tables:
            pd.testing.assert_frame_equal(getattr(here, table), getattr(there, table), check_exact=True)
    before = executed(cluster)
    subprocess.run(
        [COMMAND, "sweep", three_types_file, "--out", tmp_path, "--no-cache", "--scheduler", address], check=True
    )
    assert executed(cluster) - before == len(pd.read_csv(tmp_path / "scores.csv")) == 25
    assert not any(
        cluster.run(lambda dask_worker: [name for name in dask_worker.plugins if "microscope" in name]).values()
    )


def test_the_components_are_sent_once_and_the_counts_not_at_all(cluster, monkeypatch):
    engine, sent = Engine(Cache(None)).using(cluster.scheduler.address), []
    data = engine.get(reading({"data": explorer.simulate(2000, 2000)}))
    pipeline = Pipeline(data, Settings.of(data, resolution=1))
    for method, size in (
        ("register_plugin", lambda goods, _: sum(map(len, goods.packed.values()))),
        ("submit", lambda *own: len(own[-1])),
    ):
        plain = getattr(Client, method)
        monkeypatch.setattr(
            Client, method, lambda c, *a, plain=plain, size=size, **k: sent.append(size(*a)) or plain(c, *a, **k)
        )
    engine.get(bootstrap(pipeline))
    components = engine.get(pipeline.components).scores.nbytes
    assert components < sent[0] < 1.1 * components and max(sent[1:]) < components / 10


def test_the_dashboards_sweep_and_rewiring_use_the_cluster(cluster, three_types_file):
    with rehearsal(Engine(Cache(None)).using(cluster.scheduler.address), offers([[three_types_file]])) as stage:
        for words, figure in (
            ({"sweep": "neighbors=5:14"}, "swept"),
            ({"panel": "Validate/Rewiring", "show": "Run"}, "area"),
        ):
            stage.show(Scene({"data": "three"}), "Test")
            before = executed(cluster)
            stage.show(Scene(words), "Test")
            assert executed(cluster) - before >= 5 and any(figure in own for own in stage.session.readings.values())


def test_a_wrong_address_and_another_version_are_refused(cluster, three_types, monkeypatch):
    monkeypatch.setattr(scheduler, "_CONNECT_SECONDS", 1)
    with pytest.raises(explorer.Refusal, match="No Dask scheduler answers"):
        explorer.sweep(three_types, scheduler=free_address())
    monkeypatch.undo()
    monkeypatch.setattr(scheduler, "code_digest", lambda: "older")
    with pytest.raises(explorer.Refusal, match="another version"):
        explorer.sweep(three_types, cache=False, scheduler=cluster.scheduler.address)


def test_a_worker_that_is_killed_midway_changes_nothing(cluster):
    data, grid, killed = explorer.simulate(2000, 2000), {"neighbors": range(5, 45)}, []
    victim = cluster.run(lambda dask_worker: (dask_worker.nanny is None, psutil.Process().pid))

    def kill(news):
        if news.stage.label == "Sweeping" and 0 < (news.fraction or 0) < 0.7 and not killed:
            killed.append(psutil.Process(max(victim.values())[1]).kill())

    there = explorer.sweep(data, grid, cache=False, scheduler=cluster.scheduler.address, on_progress=kill)
    assert killed and len(cluster.nthreads()) == 1
    here = explorer.sweep(data, grid, cache=False)
    assert here.partitions.equals(there.partitions) and here.scores.equals(there.scores)
