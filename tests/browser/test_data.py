import numpy as np
import pytest
from playwright.sync_api import expect

from tests.support.data import as_table, planted, two_batches
from tests.support.files import write_10x


@pytest.fixture
def files(sample):
    sample.press("Open data")
    sample.sees("Read 2,700 cells and 13,714 genes")
    return sample


def choose_files(screen, zone, *paths):
    screen.page.get_by_label(zone).set_input_files(paths)


def test_bad_input_leaves_the_data_open_and_a_choice_can_rescue_it(files, three_types, tmp_path):
    dots = files.dots()
    files.type("Path", tmp_path / "<b>nothing.csv")
    files.sees("<b>nothing.csv cannot be opened")
    as_table(three_types).replace(0, np.nan).to_csv(tmp_path / "gaps.csv")
    files.type("Path", f'"{tmp_path / "gaps.csv"}"')
    files.sees("The matrix has missing")
    files.sees("pbmc3k · ")
    assert np.array_equal(files.dots(), dots)
    files.page.get_by_label("Read missing values as zero").check()
    files.sees("gaps · ")
    files.until(lambda: files.labels() == ["1", "2", "3"])
    files.choose("Values", "Per-million values")
    files.sees("You chose to take its numbers for per-million values")


def test_from_dropped_samples_to_corrected_clusters(files, tmp_path):
    data = two_batches()
    for name in "ab":
        write_10x(tmp_path / "in", data[data.obs["run"] == name].copy(), f"{name}_")
    (tmp_path / "about.csv").write_text("sample;treatment\na;<i>none\nb;drug\n")
    files.type("Resolution, typed", 1)
    files.press("Pin as A")
    files.press("Open data")
    choose_files(files, "Drop files or folders", *(tmp_path / "in").iterdir())
    files.sees("2 inputs became samples: a, b")
    choose_files(files, "Drop a table", tmp_path / "about.csv")
    files.sees("300 of 300 cells matched")
    files.until(lambda: len(files.labels()) == 6)
    files.sees("Pin as A")

    files.tab("Samples")
    files.sees("6 of 6 clusters are flagged")
    files.sees("<i>none")
    expect(files.page.get_by_role("columnheader", name="Doublets")).to_be_visible()
    files.tab("Data")
    files.press("Batch")
    files.sees("Not corrected: mixing")
    files.choose("Correct for", "sample")
    files.sees("After Harmony: mixing")
    files.until(lambda: len(files.labels()) == 3)
    assert len(files.data("before dots", "x")) == len(files.data("after dots", "x")) > 280
    files.tab("Samples")
    files.sees("None of 3 clusters is flagged")
    files.tab("Markers")
    files.sees("within each sample")

    files.press("Open data")
    files.choose("Data at hand", "The sample: real blood cells")
    files.sees("pbmc3k · ")
    files.settled().misses("Harmony")


def test_a_file_of_several_pieces_can_be_dragged_in(files, tmp_path):
    planted([3000, 2000], 400).write_h5ad(path := tmp_path / "large.h5ad")
    assert path.stat().st_size > 10_000_000
    box = files.page.get_by_text("Drop files or folders").bounding_box()
    drag = {"x": box["x"] + 9, "y": box["y"] + 9, "data": {"items": [], "files": [str(path)], "dragOperationsMask": 1}}
    devtools = files.page.context.new_cdp_session(files.page)
    for event in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", drag | {"type": event})
    files.sees("Read 5,000 cells and 400 genes")


def test_each_step_has_its_control_and_its_picture(files):
    def cells():
        return sum(int(size.replace(",", "")) for size in files.column("Clusters", 1))

    files.press("QC")
    files.sees(f"{2700 - files.until(cells)} of 2,700 cells")
    (limit, _), strict = files.data("mito_percent lines", "xs")[0], cells()
    files.type("Mito. limit (MADs), typed", 6)
    files.until(lambda: cells() > strict and files.data("mito_percent lines", "xs")[0][0] > limit)
    files.press("Doublets")
    files.sees("look like doublets")
    before = cells()
    files.page.get_by_label("Drop doublets").check()
    files.until(lambda: 10 < before - cells() < 100)
    files.press("Normalise")
    files.choose("Normalisation", "Pooled size factors (scran)")
    files.sees("factors from pools")
    assert 0.8 < np.corrcoef([files.data("size factors dots", axis) for axis in "xy"])[0, 1] < 0.999
    files.press("Genes")
    files.sees("LYZ")
    files.choose("Genes chosen by", "Gini index")
    files.until(lambda: 0 < max(files.data("variable genes dots", "y")) <= 1.001)
    files.choose("Genes chosen by", "Variance trend (scran)")
    files.press("Cycle")
    files.sees("% G2/M")
    files.press("Show on the map")
    files.until(lambda: sorted(files.labels()) == ["G1", "G2/M", "S"])
    files.page.get_by_role("combobox", name="Regress out").locator("visible=true").click()
    files.page.get_by_role("menuitem", name="cycle").click()
    files.page.mouse.click(5, 700)
    files.sees("regress out: cycle")
    files.press("PCs")
    files.sees("components stand out")
    files.press("Use the suggestion")
    files.sees("principal components: 1")


def test_a_files_own_map_labels_and_space_are_reused_on_request(files, three_types, tmp_path):
    data = three_types.copy()
    data.obsm["X_line"] = np.repeat(np.arange(300.0)[:, None], 2, axis=1)
    data.write_h5ad(tmp_path / "done.h5ad")
    files.type("Path", tmp_path / "done.h5ad")
    files.sees("done · 300 cells")
    files.settled().choose("Map", "X_line (from the file)")
    files.until(lambda: np.allclose(*files.dots().T))
    files.choose("Method", "type (from the file)")
    files.until(lambda: files.column("Clusters") == ["type 0", "type 1", "type 2"])
    files.press("PCs")
    files.choose("Components from", "X_line")
    files.sees("all 2 dimensions of the file's own X_line")
    files.type("Clusters (k), typed", 5)
    files.until(lambda: len(files.labels()) == 5)
