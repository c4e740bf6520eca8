import numpy as np
from playwright.sync_api import expect


def a_dot_of(screen, cluster):
    label = [screen.data("map labels", axis)[cluster - 1] for axis in "xy"]
    dots = screen.dots()
    return screen.place("map", *dots[np.linalg.norm(dots - label, axis=1).argmin()])


def test_hover_click_and_lasso(planted):
    everything = planted.lit()
    planted.page.mouse.move(*a_dot_of(planted, 2))
    (tip,) = planted.until(lambda: planted.data("map tip", "text"))
    assert tip.startswith("<b>cell-") and "Cluster 2 (100 cells)" in tip

    planted.page.mouse.click(*a_dot_of(planted, 2))
    planted.sees("Cluster 2: 100 cells (33%)")
    planted.sees("Markers of cluster 2")
    assert 90 <= planted.lit() <= 100
    planted.press("Clear")
    planted.until(lambda: planted.lit() == everything)
    planted.rows("Clusters").nth(2).hover()
    planted.until(lambda: 45 <= planted.lit() <= 50)

    third = planted.dots()[np.array(planted.data("map paint", "colour")) >> 24 >= 96]
    (left, low), (right, high) = third.min(axis=0) - 0.015, third.max(axis=0) + 0.015
    planted.press("Lasso")
    planted.page.wait_for_function("Bokeh.documents[0].get_model_by_name('map').toolbar.tools[2].active")
    planted.drag([planted.place("map", *corner) for corner in ((left, low), (right, low), (right, high), (left, high))])
    planted.sees("Lasso: 50 cells (17%); 50 in cluster 3")
    planted.sees("Markers of the selection")
    assert all(40 <= int(gene[1:]) < 60 for gene in planted.column("Marker genes")[:10])


def test_the_wheel_enlarges_reset_returns_and_a_new_layout_is_drawn_while_it_settles(sample):
    def width():
        return sample.place("map", 1, 0)[0] - sample.place("map", 0, 0)[0]

    whole = width()
    sample.page.mouse.move(*a_dot_of(sample, 1))
    for _ in range(4):
        sample.page.mouse.wheel(0, -300)
    sample.until(lambda: width() > 2 * whole)
    assert sum(sample.pixels()) > 10_000
    sample.press("Reset view")
    sample.until(lambda: abs(width() - whole) < 3)

    before = sample.dots()
    sample.press("More settings")
    sample.choose("Map", "t-SNE")
    sample.type("t-SNE perplexity, typed", 200)
    sample.sees("the map is not finished")
    sample.until(lambda: not np.array_equal(sample.dots(), before))
    sample.settled()


def test_every_kind_of_colouring(planted):
    planted.choose("Colour by", "<i>donor")
    planted.until(lambda: sorted(planted.labels()) == ["$$a$$", "<img src=x>"])
    planted.sees("<img src=x>")
    for measure in ("Total counts", "Silhouette width", "Mitochondrial %"):
        planted.choose("Colour by", measure)
        expect(planted.page.locator(".legend", has_text=measure)).to_be_visible()
        planted.until(lambda: len(set(planted.colours())) > 20)
    planted.type("Gene", "g45")
    planted.sees("G45, log expression")
    planted.type("Gene", "<u>none</u>")
    planted.sees("There is no gene <u>none</u>")
    planted.sees("a&amp;b · 300 cells")


def test_the_map_is_drawn_at_the_screens_own_resolution(visit, planted_url):
    plain, fine = (sum(visit(planted_url, device_scale_factor=scale).settled().pixels()) for scale in (1, 2))
    assert 3 < fine / plain < 4.2
