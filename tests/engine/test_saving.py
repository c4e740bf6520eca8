"""The project file, and saving it."""

import errno
import json
import shutil
import signal
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import explorer
from explorer.core import memory
from explorer.core.cluster.leiden import Leiden
from explorer.core.embed.umap import Umap
from explorer.core.preprocess.qc import CellFilter
from explorer.engine import project_file, shelf
from explorer.engine.reading import reading
from explorer.engine.work import Cells, Work
from explorer.io.choices import Choices
from explorer.state import saver
from tests.engine.test_stability import engine

KEPT = Path(__file__).parents[1] / "projects"


@pytest.mark.parametrize("version", range(1, project_file.VERSION + 1))
def test_a_file_of_each_version_opens_as_it_was_though_the_code_has_changed(version, monkeypatch):
    for step in (Leiden, Umap, CellFilter):
        monkeypatch.setattr(step, "run", None)
    project = explorer.Project(KEPT / f"version{version}.microscope", cache=False)
    found = project.result().cells.drop(columns="silhouette")
    saved = pd.read_csv(KEPT / f"version{version}.csv", keep_default_na=False).drop(columns="silhouette")
    pd.testing.assert_frame_equal(found, saved, check_dtype=False, atol=1e-4)
    work = project._work
    assert [pin.name for pin in work.pins] == ["halves"] and list(work.views) == ["All cells", "T"]
    assert list(work.drops) == ["a few"] and [own.name for own in work.lists["sets"]] == ["B genes"]
    assert [act.verb for act in work.acts] == ["drop", "merge", "name", "note", "zoom", "name"]


def test_saved_results_give_way_only_to_the_settings_that_bear_on_them():
    project = explorer.Project(KEPT / "version1.microscope", clusters=3)
    found, saved = project.result().cells, pd.read_csv(KEPT / "version1.csv")
    assert found["cluster"].nunique() == 3 and found["umap_1"].to_numpy() == pytest.approx(saved["umap_1"], abs=1e-4)


def test_a_moved_a_changed_a_damaged_and_a_newer_file_are_told_apart(three_types, tmp_path):
    def refused(message):
        with pytest.raises(explorer.Refusal, match=message):
            explorer.Project(path)

    data = engine.get(reading({"data": three_types}))
    header = project_file.Header("x", data.fingerprint, ("/gone/in.h5ad",), Choices(), {}, "1")
    project_file.write(path := tmp_path / "a.microscope", header, named("kept"), data)
    refused("/gone/in.h5ad, which is not there any more")
    three_types.write_h5ad(tmp_path / "in.h5ad")
    assert explorer.Project(path, qc=False).result().cells["name"].tolist()[:3] == ["kept", "kept", ""]
    three_types[::-1].copy().write_h5ad(tmp_path / "in.h5ad")
    refused("input has changed")
    names = project_file.names_by_cell(path, engine.get(reading([tmp_path / "in.h5ad"])))
    assert np.flatnonzero(names.codes).tolist() == [298, 299]
    path.write_bytes(path.read_bytes()[:500])
    refused("damaged")
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("project.json", json.dumps({"format": project_file.VERSION + 1}))
    refused("newer")


def named(name):
    return Work.begin(300, {}).name(name, Cells(np.arange(2)))


class Tab:
    def __init__(self, data, path):
        header = project_file.Header("x", data.fingerprint, (), Choices(), {})
        self.data, self.states = data, []
        self.saver = saver.Saver(shelf.Shelf(), path, header, data, lambda *state: self.states.append(state))

    def save(self, name, edited=True, **more):
        self.saver.save(named(name), edited, **more)
        saver.writer.submit(int).result()
        return self.states[-1][0] if self.states else ""

    def names(self, *paths):
        return [project_file.read_work(path, self.data, Choices())[1].names.names[1] for path in paths]


@pytest.fixture
def tabs(three_types, tmp_path, monkeypatch):
    monkeypatch.setenv("CLUSTER_MICROSCOPE_HOME", str(tmp_path))
    data = engine.get(reading({"data": three_types}))
    return [Tab(data, shelf.Shelf().place(data.fingerprint)) for _ in range(2)]


def test_two_tabs_never_overwrite_each_other_unnoticed(tabs):
    first, second = tabs
    assert first.save("mine") == saver.SAVED and second.save("only looking", edited=False) == ""
    assert second.save("theirs") == saver.IN_A_COPY and first.names(first.saver.path) == ["mine"]
    assert second.save("theirs", overrule=True) == saver.SAVED
    assert first.save("mine again") == saver.IN_A_COPY
    assert first.names(first.saver.path) == ["theirs"] and "mine" in first.names(*dict(shelf.Shelf().projects()))


def test_a_full_disk_is_told_and_spoils_nothing(tabs, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    tab = tabs[0]
    tab.save("before")
    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", full)
        assert tab.save("after") == saver.FAILED and "No space" in tab.states[-1][1]
    assert tab.names(*dict(shelf.Shelf().projects())) == ["before"] and not list(memory.work_folder().glob("*.part"))
    assert tab.save("after") == saver.SAVED and tab.names(tab.saver.path) == ["after"]


def test_work_is_not_replaced_until_the_copy_that_was_promised_is_written(tabs, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    tab = tabs[0]
    tab.save("before")
    with monkeypatch.context() as patch:
        patch.setattr(shelf.Shelf, "save_copy", full)
        tab.saver.keep_copy(named("before"))
        assert tab.save("after") == saver.FAILED and tab.names(tab.saver.path) == ["before"]
    assert tab.save("after") == saver.SAVED
    assert sorted(tab.names(*dict(shelf.Shelf().projects()))) == ["after", "before"]


@pytest.mark.skipif(sys.platform == "win32", reason="there is no SIGKILL")
def test_a_kill_in_mid_save_leaves_the_last_save_and_no_lock(tabs, three_types_file):
    tab = tabs[0]
    tab.save("before")
    program = f"""if True:
        import os, numpy as np
        from explorer.engine import jobs, project_file, reading, shelf
        data = jobs.shared_engine().get(reading.reading([{str(three_types_file)!r}]))
        path = shelf.Shelf().place(data.fingerprint)
        header, work = project_file.read_work(path, data, project_file.Choices())
        np.save = lambda *_, **__: os.kill(os.getpid(), 9)
        shelf.Shelf().save(path, header, work, data, header.revision)"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == -signal.SIGKILL
    assert tab.names(tab.saver.path) == ["before"] and tab.save("after") == saver.SAVED


def test_work_and_its_dropped_files_outlast_the_cache(tabs, three_types_file):
    dropped, tab = memory.scratch_space() / "upload" / "in.h5ad", tabs[0]
    shelf.copy_input(three_types_file, dropped)
    tab.saver.header = replace(tab.saver.header, inputs=(str(dropped),))
    tab.save("kept")
    shutil.rmtree(memory.cache_folder())
    assert "kept" in set(explorer.Project(tab.saver.path, qc=False, cache=False).result().cells["name"])
