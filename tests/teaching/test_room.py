import os
import socket
import threading
import time
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlencode

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from explorer.core.errors import Refusal
from explorer.core.progress import report
from explorer.engine import jobs, request
from explorer.engine.cache import Cache
from explorer.engine.offers import offers
from explorer.engine.stage import Stage
from explorer.state.opening import Opening
from explorer.state.room import Room
from explorer.state.scene import Scene, as_rows, as_text
from explorer.ui.workshop.network import own_addresses
from explorer.ui.workshop.server import Workshop


@pytest.fixture
def engine(tmp_path, monkeypatch):
    monkeypatch.setenv("CLUSTER_MICROSCOPE_HOME", str(tmp_path))
    return jobs.Engine(Cache(None))


def test_a_restart_goes_on_with_the_room_but_another_day_does_not(engine):
    first, again, fresh = Room(engine, {}), Room(engine, {}), Room(engine, {}, fresh=True)
    assert (
        again.admits(first.secret.upper()) and again.seat("a").shelf == first.seat("a").shelf != first.seat("b").shelf
    )
    assert not fresh.admits(first.secret) and Room(engine, {}).admits(fresh.secret)
    os.utime(fresh.folder / "keys.json", (0, time.time() - 86_400))
    assert not Room(engine, {}).admits(fresh.secret)


def test_a_student_opens_only_what_is_offered(engine, three_types_file):
    seat = Room(engine, offers()).seat("a")
    with pytest.raises(Refusal, match="not offered"):
        engine.get(Opening([three_types_file]).plan(seat))
    assert engine.get(engine.get(Opening(seat.offers["simulated-one"].paths).plan(seat))[1]).name.startswith(
        "Simulated"
    )


def test_offered_data_keep_distinct_names(tmp_path):
    found = offers([[tmp_path / name] for name in ("a/Liver 1.5.h5ad", "b/Liver 1.5.csv.gz", "sample.h5", "sample.h5")])
    assert list(found)[:4] == ["liver-1-5", "liver-1-5-2", "sample-2", "sample"]


def test_one_students_jobs_are_capped_and_hold_up_no_other(engine):
    greedy, running, release = engine.lent_to("greedy"), threading.Semaphore(0), threading.Event()
    requests = [greedy.submit(Stage("Long", lambda: running.release() or release.wait(20), (), n)) for n in range(100)]
    assert all(running.acquire(timeout=10) for _ in range(4)) and not running.acquire(timeout=0.2)
    assert engine.lent_to("other").get(Stage("Short", lambda: 7)) == 7
    release.set()
    assert all(request.result() for request in requests)


def test_long_jobs_take_turns_by_student(engine, monkeypatch):
    monkeypatch.setattr(request, "_LONG", 0)
    monkeypatch.setattr(request, "_SLICE", 0.2)
    steps = []

    def toil(who):
        for _ in range(200):
            report()
            steps.append(who)
            time.sleep(0.003)
        return who

    requests = [engine.lent_to(who).submit(Stage("Long", lambda who=who: toil(who), (), who)) for who in "ab"]
    assert [own.result() for own in requests] == ["a", "b"]
    assert 2 <= np.count_nonzero(np.diff(np.array(steps) == "a")) < 60  # side by side they would alternate 400 times


@given(st.sets(st.integers(0, 4999), min_size=1))
def test_any_cells_travel_in_a_link(rows):
    text = as_text(np.array(sorted(rows)))
    assert as_rows(text, 5000).tolist() == sorted(rows)
    for damaged, cells in ((text[:-6], 5000), (text, max(rows))):
        with pytest.raises(Refusal, match="copied whole"):
            as_rows(damaged, cells)


def test_settings_of_every_kind_travel_in_a_link():
    options = {
        "qc": False,
        "resolution": 0.32,
        "regress": ("depth", "a, b"),
        "sample": "",
        "batch": "day 1&2",
        "pcs": 9,
    }
    scene = Scene({"gene": "HLA-A"}, options)
    assert Scene.of(parse_qsl(urlencode(scene.pairs), keep_blank_values=True)) == scene


def test_the_address_is_that_of_the_real_network(monkeypatch):
    adapters = {"lo": "127.0.0.1", "docker0": "172.17.0.1", "eth0": "10.0.0.2", "wlan0": "192.168.1.5"}
    states = {name: SimpleNamespace(isup=name != "eth0") for name in adapters}
    listed = {name: [SimpleNamespace(family=socket.AF_INET, address=own)] for name, own in adapters.items()}
    monkeypatch.setattr(psutil, "net_if_stats", lambda: states)
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: listed)
    assert own_addresses() == ["192.168.1.5", "172.17.0.1"]
    listed.clear()
    with pytest.raises(Refusal, match="on no network"):
        Workshop([], [], None, 0, False, print)


def test_a_lesson_on_data_that_are_not_offered_stops_the_start(engine, tmp_path):
    (tmp_path / "a.txt").write_text("# A\n## B\nview: data=liver")
    with pytest.raises(Refusal, match="a.txt, line 3: No data 'liver' are offered"):
        Workshop([], [str(tmp_path / "a.txt")], "127.0.0.1", 0, False, print)
