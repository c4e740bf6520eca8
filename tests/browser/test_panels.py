import re

import numpy as np

import explorer


def test_the_marker_table_sorts_searches_hides_and_paints(sample):
    def genes():
        return sample.column("Marker genes")

    markers = explorer.run().markers
    sample.until(lambda: genes() == markers[markers["cluster"] == 1]["gene"].tolist())
    assert any(gene.startswith("RPS") for gene in genes()[:10])
    sample.page.get_by_label("Hide ribosomal").check()
    sample.until(lambda: not any(gene.startswith(("RPS", "RPL")) for gene in genes()[:10]))
    sample.page.get_by_role("columnheader", name="Cohen's d").click()
    sample.until(lambda: (d := list(map(float, sample.column("Marker genes", 2)))) == sorted(d, reverse=True))
    sample.page.get_by_label("Find genes", exact=True).fill("cd79")
    sample.until(lambda: sorted(genes()) == ["CD79A", "CD79B"])
    everything = sample.lit()
    sample.rows("Marker genes").first.click()
    sample.sees("log expression")
    sample.until(lambda: 0.1 < sample.lit() / everything < 0.3)


def test_opponents_blocks_and_p_values(planted):
    planted.until(lambda: "<img/src=x>" in planted.column("Marker genes")[:20])
    planted.choose("Against", "Cluster 3")
    planted.sees("Markers of cluster 1 against cluster 3")
    planted.choose("Against", "All others")
    planted.choose("Summary", "Min-rank")
    planted.until(lambda: planted.column("Marker genes", 1)[0] == "1")
    planted.press("Options")
    planted.page.get_by_label("Show p-values").check()
    planted.sees("These p-values overstate")
    planted.until(lambda: float(planted.column("Marker genes", 4)[0]) < 1e-20)
    planted.choose("Compare within", "<i>donor")
    planted.sees("Confounded: it shares no <i>donor with cluster 3")
    planted.choose("Against", "The nearest")
    planted.sees("Markers of cluster 1 against cluster")


def test_plots_of_a_pasted_gene_list(planted):
    planted.press("Dot plot")
    planted.sees("The top markers of each cluster")
    planted.page.get_by_label("Find genes", exact=True).fill("G1, g25; G45 Nothing")
    planted.sees("Not in these data: Nothing")
    planted.until(lambda: len(planted.data("genes dots", "radius")) == 9)
    assert len(set(planted.data("genes dots", "colour")[::4])) == 1  # each gene is highest in its own cluster
    planted.press("Heatmap")
    planted.sees("Centred mean")
    planted.press("Violins")
    planted.until(lambda: len(planted.data("genes shapes", "colour")) == 9)
    planted.page.mouse.click(*planted.place("genes", 0, 1))
    planted.sees("G25, log expression")


def test_silhouettes_the_cells_that_lean_and_a_merge_where_the_split_test_had_power(sample):
    widths = explorer.run().cells.groupby("cluster")["silhouette"].mean()
    sample.tab("Silhouette")
    sample.sees("Exact widths")
    sample.until(
        lambda: sample.data("silhouette shapes", "mean") == [f"mean {w:.2f}".replace("-", "−") for w in widths]
    )
    counts = np.array([int(text or 0) for text in sample.data("leanings tiles", "text")])
    row, column = divmod(int(counts.argmax()), len(widths))
    sample.page.mouse.click(*sample.place("leanings", column, row))
    sample.sees(f"Leaning from {row + 1} to {column + 1}: {counts.max()} cells")
    sample.tab("Validate")
    sample.select(3)
    sample.sees(re.compile(r"3 and \d: continuum"))
    sample.press("Merge the two")
    sample.until(lambda: len(sample.labels()) == len(widths) - 1)


def test_side_by_side(planted):
    planted.press("Pin as A")
    planted.sees("Adjusted Rand index 1.00")
    planted.type("Clusters (k), typed", 2)
    planted.until(lambda: (planted.labels("pinned map"), planted.labels()) == (["1", "2", "3"], ["1", "2"]))
    planted.until(lambda: sorted(filter(None, planted.data("overlap tiles", "text"))) == ["100", "150", "50"])
    assert 0.8 < (planted.colours() == planted.colours("pinned map")).mean() < 0.87
    assert planted.pixels("pinned map")
    planted.choose("A", "Annotation: type")
    planted.until(lambda: planted.labels("pinned map") == ["type 0", "type 1", "type 2"])
    planted.press("Automatic k")
    planted.sees("Adjusted Rand index 1.00")
    planted.press("Unpin")
    planted.sees("Nothing is pinned")
