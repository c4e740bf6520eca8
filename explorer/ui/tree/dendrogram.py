"""The top of a method's own tree. A click moves the cut."""

import numpy as np
from bokeh import events

from explorer.core.cluster.tree import Tree, TreeMethod
from explorer.core.compare.overlap import Overlap
from explorer.core.grouping import Grouping
from explorer.core.theme import theme
from explorer.engine.stage import Stage
from explorer.state.session import Session
from explorer.state.shown import Partition
from explorer.ui.chart import Chart, Line
from explorer.ui.dispatch import on
from explorer.ui.parts import Text
from explorer.ui.tab import Tab

_FEWEST_BRANCHES, _MOST_BRANCHES = 30, 100


class Dendrogram(Tab):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._chart, self._hint = Chart("dendrogram", rows=True), Text("hint")
        self._heights, self._branches = np.empty(0), 0
        on(
            self._chart.plot,
            events.Tap,
            lambda tap: session.update(clusters=self._branches - int((self._heights < tap.x).sum())),
        )
        self.body.objects = [self._hint, self._chart.view]

    def update(self, shown: Partition) -> None:
        method, live = shown.pipeline.settings.method, shown.clusters.groups
        if not isinstance(method, TreeMethod) or shown.pipeline.settings.reuse.reuse_labels:
            self.say("These clusters have no dendrogram. Ward, Walktrap and the other hierarchical methods build one.")
            return

        def top(tree: Tree) -> tuple[np.ndarray, np.ndarray]:
            """Its branches' nodes, and their cells in each cluster."""
            count = max(tree.roots, min(tree.leaves, int(np.clip(len(live) + 10, _FEWEST_BRANCHES, _MOST_BRANCHES))))
            nodes, codes = np.unique(tree.branches(count), return_inverse=True)
            return nodes, Overlap.of(Grouping(codes[tree.leaf_of], ("",) * count), live).counts.toarray()

        tree = shown.pipeline.tree_by(method)
        self.compute(
            (tree, Stage("Cutting the tree", top, (tree,), live)), lambda found, own: self._draw(shown, found, *own)
        )

    def _draw(self, shown: Partition, tree: Tree, nodes: np.ndarray, counts: np.ndarray) -> None:
        first, ink, colours = tree.leaves - len(nodes), theme(self.session.dark).text, shown.clusters.colours
        by_order = shown.pipeline.settings.method.input == "graph"
        heights = np.maximum.accumulate(tree.heights[first:]) - first * by_order
        self._heights, self._branches = heights, len(nodes)
        merges = [(tree.leaves + first + step, *pair) for step, pair in enumerate(tree.merges[first:].tolist())]
        under = {node: [place] for place, node in enumerate(nodes.tolist())}
        tops = dict(under)
        for node, left, right in merges:
            under[node] = tops[node] = tops.pop(left) + tops.pop(right)
        order = [branch for branches in tops.values() for branch in branches]
        floor = max(0, heights[0] - 0.1 * np.ptp(heights)) if len(heights) else 0
        at = {int(nodes[branch]): (floor, float(row)) for row, branch in enumerate(order)}

        def colour(node: int) -> str:
            held = counts[under[node]].sum(axis=0)
            return colours[held.argmax()] if np.count_nonzero(held[: shown.clusters.groups.count]) <= 1 else ink

        lines = []
        for (node, *children), height in zip(merges, heights, strict=True):
            at[node] = height, (at[children[0]][1] + at[children[1]][1]) / 2
            lines += [Line([at[child][0], height], [at[child][1]] * 2, colour(child)) for child in children]
            lines.append(Line([height] * 2, [at[child][1] for child in children], colour(node)))
        joined = next((step for step, (node, *_) in enumerate(merges) if colour(node) == ink), 0)
        if joined:
            lines.append(Line([heights[joined - 1 : joined + 1].mean()] * 2, [-0.5, len(order)], ink, True))
        self._hint.text = f"The top {len(nodes)} branches, with their numbers of cells. Click to move the dashed cut."
        dots = [colours[counts[branch].argmax()] for branch in order]
        titles = "Order of merging" if by_order else "Height", ""
        self._chart.show(
            titles, [floor] * len(order), range(len(order)), dots, lines, [f"{counts[b].sum():,}" for b in order]
        )
