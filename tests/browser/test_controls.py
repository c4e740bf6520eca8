import numpy as np
from playwright.sync_api import expect

import explorer


def sizes(**options):
    return [f"{size:,}" for size in explorer.run(**options).cells["cluster"].value_counts().sort_index()]


def shows(screen, **options):
    """The map and the list hold the partition that the Python API gives."""
    expected = sizes(**options)
    screen.until(lambda: screen.column("Clusters", 1) == expected)
    screen.until(lambda: len(set(screen.colours())) == len(screen.labels()) == len(expected))


def test_the_sample_opens_clustered_and_the_sliders_recolour_it_in_place(sample):
    shows(sample)
    assert sum(sample.pixels()) > 10_000
    assert sample.page.evaluate("document.documentElement.scrollHeight <= innerHeight")
    dots, before = sample.dots(), sample.colours()
    for _ in range(3):
        sample.slider("Resolution").press("ArrowRight")
    sample.settled("Leiden, resolution 1,")
    shows(sample, resolution=1)
    assert np.array_equal(sample.dots(), dots)
    assert 0.6 < (sample.colours() == before).mean() < 1

    sample.slider("Neighbours (k)").press("ArrowLeft")
    sample.settled("Leiden, resolution 1, 19 neighbours")
    sample.type("Resolution, typed", "0,77")
    shows(sample, resolution=0.77, neighbors=19)
    track = sample.slider("Resolution").bounding_box()
    sample.drag([(track["x"] + 5, track["y"] + 5), (0, track["y"] + 5)])
    sample.settled("Leiden, resolution 0.02")
    sample.type("Clusters (k), typed", 12)
    shows(sample, clusters=12, neighbors=19)
    assert sample.column("Clusters") == [str(number) for number in range(1, 13)]
    sample.sees("is suggested, as a start")
    sample.press("Use it")
    shows(sample, neighbors=19)
    sample.type("Resolution, typed", "many")
    sample.sees("Resolution must be a number")


def test_each_method_shows_only_its_own_controls(sample):
    for label, method in (("Louvain", "louvain"), ("Walktrap", "walktrap"), ("k-means", "kmeans"), ("Ward", "ward")):
        sample.choose("Method", label)
        sample.settled(label)
        expect(sample.slider("Resolution")).to_have_count(int(method == "louvain"))
        expect(sample.slider("Neighbours (k)")).to_have_count(int(method in ("louvain", "walktrap")))
        sample.type("Clusters (k), typed", 5)
        shows(sample, method=method, clusters=5)


def test_more_settings(sample):
    sample.press("More settings")
    sample.choose("Edge weights", "Rank")
    sample.type("Principal components, typed", 10)
    sample.tab("Data")
    sample.press("QC")
    sample.page.get_by_label("Filter cells").uncheck()
    shows(sample, weights="rank", pcs=10, qc=False)
    sample.choose("Objective", "CPM (leidenalg)")
    sample.type("Resolution, typed", 0.02)
    shows(sample, weights="rank", pcs=10, qc=False, objective="cpm", resolution=0.02)


def test_one_cluster_and_single_cells_are_explained_and_recovered_from(planted):
    before = planted.colours()
    planted.type("Resolution, typed", 50)
    planted.settled("Leiden, resolution 50")
    for tab in ("Silhouette", "Markers"):
        planted.tab(tab)
    planted.type("Resolution, typed", 0.5)
    planted.until(lambda: np.array_equal(planted.colours(), before))
    planted.until(lambda: planted.column("Marker genes"))
    planted.type("Clusters (k), typed", 1)
    planted.sees("Markers are not defined for a single cluster")
    planted.tab("Silhouette")
    planted.sees("Silhouettes are not defined for a single cluster")


def test_long_work_can_be_cancelled_and_resumed(sample):
    dots = sample.dots()
    sample.choose("Map", "UMAP (umap-learn)")
    sample.sees("Drawing the UMAP (umap-learn) map")
    expect(sample.page.get_by_role("progressbar", name="Progress")).to_be_visible()
    expect(sample.page.get_by_role("button", name="Panel")).to_be_in_viewport(ratio=1)
    sample.press("Cancel")
    sample.sees("Stopped")
    assert np.array_equal(sample.dots(), dots)
    sample.press("Resume")
    sample.sees("Drawing the UMAP (umap-learn) map")
    sample.choose("Map", "PCA")
    sample.until(lambda: not np.array_equal(sample.dots(), dots))
    sample.misses("Drawing the")


def test_news_that_follow_closely_are_not_taken_for_the_users_choice(planted):
    """The second value comes as soon as the first is drawn, on a slow computer."""
    planted.page.context.new_cdp_session(planted.page).send("Emulation.setCPUThrottlingRate", {"rate": 10})
    left = planted.slider("Clusters (k)").evaluate(
        """async (handle) => {
            const {data} = [...Bokeh.documents[0].all_models].find((own) => own.data?.label == "Clusters (k)")
            const tell = (value) => data.setv({value}, {sync: false})
            const watcher = new MutationObserver(() => watcher.disconnect() ?? tell(7))
            watcher.observe(handle, {attributes: true})
            tell(5)
            await new Promise((resolve) => setTimeout(resolve, 1000))
            return data.value
        }"""
    )
    assert left == 7


def test_the_gene_box_gives_way_to_another_colouring(planted):
    planted.type("Gene", "g5")
    planted.sees("Gene G5")
    planted.choose("Colour by", "type")
    planted.sees("type 2")
    planted.page.wait_for_timeout(1000)  # for the emptied box's word to the server
    assert planted.labels() == ["type 0", "type 1", "type 2"]
