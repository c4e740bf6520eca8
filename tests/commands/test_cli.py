import csv
import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import anndata
import pandas as pd
import pytest
from click.testing import CliRunner

import explorer
from explorer.cli.main import main
from tests.support.command import COMMAND, command

ROOT = Path(__file__).parents[2]


def invoke(*args):
    return CliRunner().invoke(main, list(map(str, args)), catch_exceptions=False)


def test_run_writes_the_three_files(three_types, three_types_file, tmp_path):
    before = three_types_file.read_bytes()
    done = command("run", three_types_file, "--out", tmp_path / "out", "--no-qc", "--no-cache", HOME=tmp_path / "home")
    assert (done.returncode, done.stderr) == (0, "")
    cells, markers = (pd.read_csv(tmp_path / "out" / name) for name in ("cells.csv", "markers.csv"))
    summary = json.loads((tmp_path / "out" / "summary.json").read_text())
    assert list(cells) == ["cell", "cluster", "umap_1", "umap_2", "silhouette"]
    assert cells["cell"].tolist() == three_types.obs_names.tolist()
    assert cells["cluster"].tolist() == explorer.run(three_types, qc=False).cells["cluster"].tolist()
    assert list(markers)[:2] == ["cluster", "gene"]
    assert markers.groupby("cluster")["mean_auc"].is_monotonic_decreasing.all()
    facts = {"cells": 300, "genes": 300, "total_counts": three_types.X.sum(), "values": "counts", "clusters": 3}
    assert facts.items() <= summary.items()
    assert summary["settings"]["qc"] is False and summary["versions"]["numpy"] and summary["seconds"]["Total"] > 0
    assert not (tmp_path / "home").exists()
    assert three_types_file.read_bytes() == before


def test_results_are_the_same_with_any_thread_count_and_from_the_cache(tmp_path):
    """Large enough for the approximate search, and for every kernel to have several chunks."""
    explorer.simulate(23_000, genes=2500, depth=500).write_h5ad(data := tmp_path / "data.h5ad")
    written = []
    for threads, home in ((1, "a"), (5, "b"), (2, "b")):
        assert command("run", data, "--out", tmp_path, THREADS=threads, HOME=tmp_path / home).returncode == 0
        written.append([(tmp_path / name).read_bytes() for name in ("cells.csv", "markers.csv")])
    assert written[0] == written[1] == written[2]
    assert "Clustering with Leiden" not in json.loads((tmp_path / "summary.json").read_text())["seconds"]


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["missing.h5ad"], "missing.h5ad cannot be opened"),
        (["--resolution", "-1"], "Resolution must be"),
        (["--method", "magic"], "leiden"),
        (["--clusters", "0"], "Clusters (k) must be"),
    ],
)
def test_a_refusal_is_a_message_and_leaves_no_folder(tmp_path, args, cause):
    done = invoke("run", "--out", tmp_path / "out", *args)
    assert done.exit_code != 0 and cause in done.stderr
    assert not (tmp_path / "out").exists()


def test_names_stay_text_in_a_spreadsheet(three_types, tmp_path):
    data = three_types.copy()
    data.obs_names = ["=1+1", 'a,"b"', *data.obs_names[2:]]
    data.write_h5ad(tmp_path / "data.h5ad")
    invoke("run", tmp_path / "data.h5ad", "--out", tmp_path, "--no-qc")
    rows = list(csv.reader((tmp_path / "cells.csv").read_text().splitlines()))
    assert [rows[1][0], rows[2][0]] == ["'=1+1", 'a,"b"']


def test_simulate_writes_a_new_file_only(tmp_path):
    assert invoke("simulate", path := tmp_path / "sim.h5ad", "--cells", 60, "--genes", 200, "--types", 3).exit_code == 0
    assert "exists already" in invoke("simulate", path).stderr
    assert anndata.read_h5ad(path).shape == (60, 200)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_gets_progress_bars(three_types_file, tmp_path):
    ours, theirs = os.openpty()
    args = [COMMAND, "run", three_types_file, "--out", tmp_path, "--no-cache"]
    with subprocess.Popen(args, stderr=theirs, env=os.environ | {"TERM": "xterm"}) as process:
        shown = b""
        while b"Reading the data" not in shown:
            shown += os.read(ours, 4096)
        os.close(theirs)
        try:
            while os.read(ours, 4096):
                pass
        except OSError:  # how Linux says that the other end has closed
            pass
    assert process.returncode == 0 and "━" in shown.decode(errors="ignore")


def test_a_wheel_works_outside_the_checkout(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    script = (
        "import explorer.ui.page, explorer.resources as r; "
        "print(r.ASSETS.parent, r.SAMPLE.parents[1], explorer.run(layout='pca').summary['cells'], sep='\\n')"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path / "site", capture_output=True, text=True, check=True
    )
    assert done.stdout.splitlines() == [str(tmp_path.resolve() / "site" / "explorer")] * 2 + ["2700"]
