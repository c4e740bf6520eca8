"""Zooming, naming, keeping and exporting."""

import re
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from explorer.core import memory
from tests.support.command import COMMAND
from tests.support.screen import serving


def cluster_with(screen, gene):
    """The place of the cluster in which the dot plot's colour for a gene is darkest."""
    screen.page.get_by_label("Find genes", exact=True).fill(f"{gene} ACTB")
    count = len(screen.labels())
    screen.until(
        lambda: (tips := screen.data("genes tiles", "tip"))[:1] and tips[0].startswith(gene) and len(tips) == 2 * count
    )
    return 1 + int(
        np.argmax([float(re.search(r"mean ([\d.]+)", tip)[1]) for tip in screen.data("genes tiles", "tip")[:count]])
    )


def test_the_whole_job_survives_a_kill_and_is_replayed(visit, servers, tmp_path):
    with serving(COMMAND, "--no-browser") as url:  # which ends with SIGKILL
        screen = visit(url).ready()
        screen.press("Dot plot")
        screen.select(*{cluster_with(screen, gene) for gene in ("IL7R", "CCR7", "CD8A", "GNLY")})
        screen.press("Zoom")
        screen.sees("This is a zoom")
        screen.settled().type("Resolution, typed", 0.4)
        screen.settled("Leiden, resolution 0.4")
        for name, gene in (("NK", "GNLY"), ("CD8 T", "CD8A")):
            screen.select(cluster_with(screen, gene))
            screen.name(name)
        inner = screen.column("Clusters", 1)
        screen.press("All cells")
        screen.misses("This is a zoom")
        screen.until(lambda: {"NK", "CD8 T"} <= set(screen.labels()) and len(screen.labels()) > len(inner))
        screen.settled().sees("✓ Saved")
        before = screen.labels(), screen.dots(), screen.colours()
        screen.page.close()
    screen = visit(servers.enter_context(serving(COMMAND, "--no-browser"))).settled()
    screen.sees("Your saved work is back")
    assert all(map(np.array_equal, before, (screen.labels(), screen.dots(), screen.colours())))
    screen.page.get_by_role("button", name=re.compile("^Clusters \\d")).click()
    screen.until(lambda: screen.column("Clusters", 1) == inner)
    screen.press("Export")
    screen.type("Folder", tmp_path / "out")
    screen.press("Write all")
    screen.sees("Written to")
    subprocess.run([sys.executable, tmp_path / "out/replay.py", tmp_path / "again"], check=True)
    assert (tmp_path / "again/cells.csv").read_bytes() == (tmp_path / "out/cells.csv").read_bytes()
    counts = pd.read_csv(tmp_path / "out/pseudobulk_by_name.csv", index_col=0).set_axis(["NK", "CD8 T"], axis=1)
    shares = counts / counts.sum()
    assert shares.loc["CD3D", "CD8 T"] > 4 * shares.loc["CD3D", "NK"] and shares.loc["GNLY"].idxmax() == "NK"


def test_names_merges_and_drops_are_undone_and_redone(planted):
    def sizes_become(*expected):
        planted.until(lambda: planted.column("Clusters", 1) == list(map(str, expected)))

    planted.select(1)
    planted.name("<b>big")
    planted.press("Hold")
    planted.select(3)
    planted.sees("Markers of the selection against the held cells")
    planted.until(lambda: all(40 <= int(gene[1:]) < 60 for gene in planted.column("Marker genes")[:10]))
    planted.press("Release")
    planted.name("small")
    planted.select(1, 3)
    planted.press("Merge")
    sizes_become(200, 100)
    expect(planted.rows("Clusters").locator("[data-under='Mixes <b>big 75%, small 25%']")).to_be_visible()
    planted.press("Undo")
    sizes_become(150, 100, 50)
    planted.select(2)
    planted.press("Drop")
    planted.sees("100 cells were dropped")
    sizes_become(150, 50)
    planted.slider("Resolution").press("Control+z")
    sizes_become(150, 100, 50)
    planted.press("Redo")
    sizes_become(150, 50)
    planted.tab("Names")
    planted.press("Record")
    planted.rows("Record").filter(has_text="dropped").click()
    planted.press("Restore")
    sizes_become(150, 100, 50)
    planted.type("Clusters (k), typed", 4)
    planted.until(lambda: planted.labels().count("<b>big") == 2)
    planted.tab("Validate")
    planted.select(1 + planted.labels().index("<b>big", 2))
    planted.sees("too few cells to tell")
    planted.misses("Merge the two")


def test_lists_gates_a_reference_and_gene_sets_help_to_name(planted, three_types, tmp_path):
    (tmp_path / "mine.csv").write_text("Type;Genes\n<i>second;g21 g22 g23\n")
    (tmp_path / "sets.gmt").write_text("noise\t\tG100\tG101\tG102\n<i>third\t\tG41\tG42\tG43\n")
    three_types.write_h5ad(tmp_path / "known.h5ad")
    planted.tab("Names")
    planted.page.get_by_label("Drop your own marker lists").set_input_files(tmp_path / "mine.csv")
    planted.until(lambda: planted.column("Suggestions", 1) == ["none fits", "<i>second", "none fits"])
    assert planted.labels() == ["1", "2", "3"]
    planted.press("Accept all")
    planted.press("Gate")
    planted.type("First gene", "g45")
    planted.type("First limit", 2.5)
    planted.sees(re.compile(r"^\d\d cells .* are within the gate"))
    planted.press("Select")
    planted.sees("G45 > 2.5: ")
    planted.press("Reference")
    planted.type("Reference's path", tmp_path / "known.h5ad")
    planted.sees("0% of the cells are unassigned")
    planted.press("Accept")
    planted.until(lambda: planted.labels() == ["type 0", "<i>second", "type 2"])
    planted.press("Gene sets")
    planted.page.get_by_label("Drop gene sets").set_input_files(tmp_path / "sets.gmt")
    planted.until(lambda: planted.column("Gene sets") == ["<i>third", "noise"])
    planted.rows("Gene sets").first.click()
    expect(planted.page.locator(".legend", has_text="<i>third")).to_be_visible()


def test_two_tabs_notice_each_other_and_a_failed_save_is_said(visit, planted, planted_url):
    other = visit(planted_url).ready()
    planted.select(1)
    planted.name("first")
    planted.sees("✓ Saved")
    other.select(2)
    other.name("second")
    other.sees("Another tab has changed this work")
    other.press("Load the other tab's")
    other.until(lambda: other.labels() == ["first", "2", "3"])
    other.page.close()
    (blocker := memory.work_folder() / f".{planted.page.url.split('work=')[1]}.microscope.part").mkdir()
    try:
        planted.name("again")
        planted.sees("Your work could not be saved")
    finally:
        blocker.rmdir()
    planted.press("Try again")
    planted.sees("✓ Saved")
    planted.page.reload()
    planted.until(lambda: planted.labels() == ["again", "2", "3"])
    planted.press("Start afresh")
    planted.until(lambda: planted.labels() == ["1", "2", "3"])


def test_a_changed_and_a_moved_input_are_noticed(sample, three_types, tmp_path):
    three_types.write_h5ad(path := tmp_path / "mine.h5ad")
    sample.press("Open data")
    sample.type("Path", path)
    sample.until(lambda: sample.labels() == ["1", "2", "3"])
    sample.select(3)
    sample.name("rare")
    (table := tmp_path / "t.csv").write_text("cell,side\n" + "".join(f"cell-{i},{'xy'[i % 2]}\n" for i in range(300)))
    sample.type("Table's path", table)
    sample.sees("300 of 300 cells matched")
    table.rename(tmp_path / "away")
    sample.press("Open")
    sample.sees("the settings that need that table were left out")
    (tmp_path / "away").rename(table)
    path.rename(moved := tmp_path / "moved.h5ad")
    sample.type("Path", moved)
    sample.sees(f"Its input has moved from {path}")
    sample.sees("300 of 300 cells matched")
    three_types[10:].copy().write_h5ad(moved)
    sample.type("Path", f" {moved}")
    sample.sees("moved has changed since you worked on it")
    sample.until(lambda: sample.labels() == ["1", "2", "3"])
    sample.press("Carry the names over by barcode")
    sample.until(lambda: sample.labels() == ["1", "2", "rare"])
    sample.page.reload()
    sample.until(lambda: sample.labels() == ["1", "2", "rare"])


def test_any_plot_is_written_at_its_size_with_its_text(planted, tmp_path):
    planted.tab("Silhouette")
    planted.until(lambda: planted.data("silhouette shapes", "mean"))
    planted.press("Export")
    planted.type("Folder", tmp_path)
    planted.type("Width (mm)", 127)
    planted.press("SVG")
    for plot, words in (("Map", {"1", "2", "3"}), ("Silhouette", set(planted.data("silhouette shapes", "mean")))):
        planted.choose("Plot", plot)
        planted.press("Write plot")
        planted.sees(f"{plot.lower()}.svg")
        drawing = ElementTree.parse(path := tmp_path / f"{plot.lower()}.svg").getroot()
        assert drawing.get("width") == "360pt" and words <= {own.text for own in drawing.iterfind(".//{*}text")}
        assert ("<image" if plot == "Map" else "#e69f00") in path.read_text()
