"""More methods, the trees, sweeps and the comparison."""

import re

import numpy as np
from playwright.sync_api import expect


def more_method(screen, typed, among="More methods"):
    screen.choose("Method", f"{among}…")
    screen.page.get_by_role("combobox", name=among).last.fill(typed)
    screen.page.get_by_role("option").first.click()


def click_on(screen, plot, x, y):
    screen.page.wait_for_timeout(300)  # for the plot to take its size
    screen.page.mouse.click(*screen.place(plot, x, y))


def test_a_method_is_found_by_search_and_its_unassigned_cells_are_grey(sample):
    more_method(sample, "hdb")
    sample.settled("HDBSCAN").sees("It leaves many cells out")
    expect(sample.slider("Resolution")).to_have_count(0)
    sample.until(lambda: sample.column("Clusters")[-1:] == ["unassigned"])
    assert 0xA0A0A0 in sample.colours() and "unassigned" not in sample.labels()
    sample.choose("Distance", "Cosine")
    sample.settled("HDBSCAN, distance: Cosine").tab("Silhouette")
    sample.until(lambda: len(sample.data("silhouette shapes", "y")) == len(sample.labels()))
    sample.press("More settings")
    sample.press("Seurat")
    sample.settled("Louvain, resolution 0.8")
    sample.press("Ours")
    sample.settled("Leiden, resolution 0.5, 20 neighbours")


def test_the_resolution_tree_is_a_control(sample):
    sample.tab("Tree")
    names = sample.until(lambda: sample.data("tree names", "text"))
    assert len(names) == 25 and len(sample.data("tree bands", "top")) > 1
    click_on(sample, "tree", -0.1, 17)
    sample.settled("Leiden, resolution 1,")
    sample.until(lambda: names[17] == f"1 ({len(sample.labels())})")
    sample.page.wait_for_timeout(500)
    click_on(sample, "tree", *(sample.data("tree nodes", axis)[0] for axis in "xy"))
    sample.sees("Cluster 1 at resolution 0.02")
    click_on(sample, "tree", *(sample.data("tree forks", axis)[0] for axis in "xy"))
    sample.sees("cells go left")
    sample.sees("mitochondrial share 0.")
    sample.rows("Dividing genes").first.click()
    sample.sees("log expression")


def test_published_pipelines_show_their_findings_and_the_dendrograms_cut_moves(planted):
    more_method(planted, "sc3", "Published pipelines")
    planted.settled("SC3").sees("not the authors' code")
    planted.until(lambda: len(planted.data("heatmap image", "y")) == 2 and len(planted.column("Its genes")) == 3)
    more_method(planted, "tscan", "Published pipelines")
    planted.settled("TSCAN").press("Pseudotime")
    expect(planted.page.locator(".legend", has_text="Pseudotime")).to_be_visible()
    assert len(planted.data("map edges", "xs")) == len(planted.labels()) - 1
    planted.choose("Method", "Ward")
    planted.settled("Ward").tab("Tree")
    planted.press("Dendrogram")
    heights = sorted({xs[0] for xs in planted.until(lambda: planted.data("dendrogram lines", "xs")) if xs[0] == xs[1]})
    click_on(planted, "dendrogram", 0.99 * heights[-1], 5)
    planted.settled("Ward, k = 2")


def test_a_sweep_draws_curves_whose_points_load(planted):
    planted.tab("Sweep")
    planted.page.get_by_role("combobox", name="Methods").click()
    planted.page.get_by_role("menuitem", name="k-means").click()
    planted.page.mouse.click(5, 700)
    planted.choose("Vary", "Clusters (k)")
    planted.until(lambda: planted.page.get_by_label("Values", exact=True).input_value().startswith("2, 3"))
    planted.page.get_by_label("Values", exact=True).fill("2:5")
    planted.press("Run")
    planted.until(lambda: planted.data("sweep dots", "y") == [2, 3, 4, 5] * 2)
    planted.press("Gap")
    gaps = planted.until(lambda: len(found := planted.data("sweep dots", "y")) == 4 and found)
    click_on(planted, "sweep", 5, gaps[3])
    planted.settled("k-means, k = 5").press("Agreement")
    planted.until(lambda: len(planted.data("agreement tiles", "text")) == 64)


def test_any_two_partitions_are_compared_and_pins_are_restored(planted, three_types, tmp_path):
    everything = planted.lit()
    planted.press("Pin as A")
    planted.type("Clusters (k), typed", 2)
    planted.sees("Split-join 50 (8.3%)")
    planted.page.get_by_label("Only cells that changed company").check()
    planted.until(lambda: 45 <= planted.lit() <= 50)
    planted.page.get_by_label("Only cells that changed company").uncheck()
    planted.until(lambda: planted.lit() == everything)
    planted.press("Flow")
    smallest = planted.until(lambda: planted.data("flow ribbons", "ys"))[2]
    click_on(planted, "flow", 0.01, (smallest[0] + smallest[-1]) / 2)
    planted.sees("A's 3 in B's")
    planted.press("Their markers")
    planted.sees("Markers of the selection")
    planted.tab("Compare")
    for page, source in (
        ("Jaccard", "jaccard"),
        ("Rand", "rand"),
        ("Purity", "purity A"),
        ("Modularity", "modularity B"),
    ):
        planted.press(page)
        planted.until(lambda source=source: any(planted.data(f"{source} tiles", "text")))

    planted.press("Pins")
    planted.press("Pin these")
    planted.until(lambda: planted.column("Pins", 1) == ["3", "2"])
    expect(planted.rows("Pins").last.locator("[data-under^='Leiden, k = 2']")).to_be_visible()
    planted.rows("Pins").first.click()
    planted.type("Name", "<b>first")
    planted.until(lambda: planted.column("Pins") == ["<b>first", "Pin 2"])
    planted.press("Restore")
    planted.settled("Leiden, resolution 0.5")
    (tmp_path / "labels.csv").write_text("cell,mine\n" + "".join(f"<b>cell-{i},{'xy'[i % 2]}\n" for i in range(300)))
    planted.page.get_by_label("Drop a CSV").set_input_files(tmp_path / "labels.csv")
    planted.sees("labels.csv was joined")
    planted.choose("B", "Annotation: mine")
    planted.until(lambda: planted.labels() == ["x", "y"])
    planted.choose("B", "The live clusters")

    more_method(planted, "consensus")
    planted.page.get_by_role("combobox", name="Voters").click()
    planted.page.get_by_role("menuitem", name="Pin 2").click()
    planted.settled("Consensus").sees("voters: Pin 2")
    planted.until(lambda: np.array_equal(planted.colours(), planted.colours("pinned map")))
    planted.page.mouse.click(5, 700)
    planted.press("Pin these")
    planted.until(lambda: len(planted.column("Pins")) == 3)
    planted.choose("Method", "Ward")
    planted.settled("Ward").rows("Pins").nth(1).click()
    expect(planted.page.get_by_label("Name", exact=True)).to_have_value("Pin 2")
    planted.type("Name", "coarse")
    planted.until(lambda: "coarse" in planted.column("Pins"))
    planted.rows("Pins").last.click()
    expect(planted.page.get_by_label("Name", exact=True)).to_have_value("Pin 1")
    planted.press("Restore")
    planted.sees("voters: coarse")


def test_the_split_test_and_stability_under_draws_thinning_and_rewiring(planted):
    planted.until(lambda: planted.column("Clusters", 2) == ["distinct"] * 3)
    expect(planted.rows("Clusters").locator("td[title*='Bootstrap Jaccard index']")).to_have_count(3)
    planted.press("Noise twin")
    planted.sees("Noise twin: no groups, yet")
    planted.until(lambda: planted.column("Yardstick", 1)[3:] == ["3 of 3"])
    assert not planted.column("Yardstick", 2)[3].startswith("3 of") and planted.pixels("twin map")
    planted.press("Plain shuffle")
    planted.sees("Plain shuffle: no groups")
    planted.press("Hide twin")
    planted.press("Split test")
    planted.until(lambda: planted.column("Split tests", 3) == ["distinct"] * 3)
    planted.rows("Split tests").last.click()
    planted.sees(re.compile(r"3 and \d: distinct"))
    planted.choose("Test against", "Cluster 1")
    planted.until(lambda: [sum(ys) / 2 for ys in planted.data("split lines", "ys")] == [50, 150, 200])
    planted.press("Bootstrap")
    planted.until(
        lambda: len(planted.column("Bootstrap", 2)) == 3 and len(planted.data("bootstrap tiles", "text")) == 9
    )
    planted.press("Colour the map")
    planted.sees("Bootstrap stability")
    planted.press("Thinning")
    planted.until(lambda: [float(score) > 0.9 for score in planted.column("Thinning", 2)] == [True] * 3)
    planted.press("Rewiring")
    planted.press("Run")
    planted.until(lambda: planted.column("Curves", 3) == ["1", "2"])
    assert planted.column("Curves") == ["Leiden", "Random graph"] and len(planted.data("rewiring dots", "y")) == 260
