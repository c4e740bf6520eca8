"""t-SNE's forces between all pairs, by Barnes and Hut's tree, for 16 nearby cells at a time."""

import numpy as np

from explorer.core.lanes import WIDTH, load, splat, store
from explorer.core.parallel import kernel

_FAN = 4
_OPENING = 0.7  # a box acts as one point if it is this much smaller than it is far
_LOW_X, _HIGH_X, _LOW_Y, _HIGH_Y, _X, _Y, _MASS = range(7)
_FAR_AWAY = 1e9


class BoxTree:
    """Leaves are runs of 16 cells along a Hilbert curve. Node i's children are 4i + 1 to 4i + 4."""

    def __init__(self, cells: int) -> None:
        self.cells, self.leaves = cells, -(-cells // WIDTH)
        width = 1
        while width < self.leaves:
            width *= _FAN
        self._first_leaf = (width - 1) // (_FAN - 1)
        self._boxes = np.zeros((self._first_leaf + width, 7), np.float32)
        self._sorted = np.full((2, self.leaves * WIDTH), _FAR_AWAY, np.float32)
        self._forces = np.empty((3, self.leaves * WIDTH), np.float32)
        self.order = np.arange(cells)

    def sort(self, xy: np.ndarray) -> None:
        """Any order gives right forces; a fresh one gives them faster."""
        grid = ((xy - xy.min()) / np.ptp(xy) * (2**16 - 1)).astype(np.int64)
        _number_along_curve(grid)
        self.order = np.argsort(grid[:, 0] * self.cells + np.arange(self.cells))

    def fit(self, xy: np.ndarray) -> None:
        _fit_boxes(xy, self.order, self._sorted, self._boxes, self._first_leaf)

    def repel(self, leaves: slice) -> None:
        stack = np.empty(128, np.int64)
        _repel(leaves.start, leaves.stop, self._sorted, self._boxes, self._first_leaf, stack, self._forces)

    def forces(self) -> np.ndarray:
        """Each cell's repulsion, over the sum of all similarities. A cell met itself with a similarity of 1."""
        forces = np.empty((self.cells, 2), np.float32)
        total = max(float(self._forces[2, : self.cells].sum(dtype=np.float64)) - self.cells, 1e-12)
        for axis in range(2):
            forces[self.order, axis] = self._forces[axis, : self.cells] / total
        return forces


@kernel
def _number_along_curve(grid: np.ndarray) -> None:
    """Replace each point's x by its place on the Hilbert curve."""
    for i in range(len(grid)):
        x, y, place = grid[i, 0], grid[i, 1], 0
        for bit in range(15, -1, -1):
            right, up = (x >> bit) & 1, (y >> bit) & 1
            place = 4 * place + ((3 * right) ^ up)
            if not up:
                x, y = (~y, ~x) if right else (y, x)
        grid[i, 0] = place


@kernel
def _fit_boxes(xy: np.ndarray, order: np.ndarray, points: np.ndarray, boxes: np.ndarray, first_leaf: int) -> None:
    for node in range(len(boxes) - 1, -1, -1):
        low_x = low_y = np.inf
        high_x = high_y = -np.inf
        sum_x = sum_y = mass = 0.0
        if node >= first_leaf:
            start = (node - first_leaf) * WIDTH
            for i in range(start, min(start + WIDTH, len(order))):
                x = points[0, i] = xy[order[i], 0]
                y = points[1, i] = xy[order[i], 1]
                low_x, high_x, low_y, high_y = min(low_x, x), max(high_x, x), min(low_y, y), max(high_y, y)
                sum_x, sum_y, mass = sum_x + x, sum_y + y, mass + 1
        else:
            for c in range(_FAN * node + 1, _FAN * node + _FAN + 1):
                low_x, high_x = min(low_x, boxes[c, _LOW_X]), max(high_x, boxes[c, _HIGH_X])
                low_y, high_y = min(low_y, boxes[c, _LOW_Y]), max(high_y, boxes[c, _HIGH_Y])
                sum_x += boxes[c, _X] * boxes[c, _MASS]
                sum_y += boxes[c, _Y] * boxes[c, _MASS]
                mass += boxes[c, _MASS]
        boxes[node, _LOW_X], boxes[node, _HIGH_X] = low_x, high_x
        boxes[node, _LOW_Y], boxes[node, _HIGH_Y] = low_y, high_y
        boxes[node, _X], boxes[node, _Y] = sum_x / max(mass, 1.0), sum_y / max(mass, 1.0)
        boxes[node, _MASS] = mass


@kernel
def _repel(
    start: int, stop: int, points: np.ndarray, boxes: np.ndarray, first_leaf: int, stack: np.ndarray,
    forces: np.ndarray,
) -> None:  # fmt: skip
    places, one, zero = points.shape[1], splat(np.float32(1)), np.float32(0)
    for leaf in range(start, stop):
        own = boxes[first_leaf + leaf]
        x, y = load(points, leaf * WIDTH), load(points, places + leaf * WIDTH)
        force_x = force_y = total = splat(zero)
        stack[0], depth = 0, 1
        while depth:
            depth -= 1
            node = np.uint64(stack[depth])
            if boxes[node, _MASS] == 0:
                continue
            gap_x = max(own[_LOW_X] - boxes[node, _X], boxes[node, _X] - own[_HIGH_X], zero)
            gap_y = max(own[_LOW_Y] - boxes[node, _Y], boxes[node, _Y] - own[_HIGH_Y], zero)
            size = max(boxes[node, _HIGH_X] - boxes[node, _LOW_X], boxes[node, _HIGH_Y] - boxes[node, _LOW_Y])
            if size * size < np.float32(_OPENING**2) * (gap_x * gap_x + gap_y * gap_y):
                dx, dy = x - splat(boxes[node, _X]), y - splat(boxes[node, _Y])
                near = one / (one + dx * dx + dy * dy)
                weight = near * splat(boxes[node, _MASS])
                total, force_x, force_y = (
                    total + weight,
                    force_x + weight * near * dx,
                    force_y + weight * near * dy,
                )
            elif stack[depth] >= first_leaf:
                first = (stack[depth] - first_leaf) * WIDTH
                for i in range(np.uint64(first), np.uint64(first + WIDTH)):
                    dx, dy = x - splat(points[0, i]), y - splat(points[1, i])
                    near = one / (one + dx * dx + dy * dy)
                    total, force_x, force_y = (
                        total + near,
                        force_x + near * near * dx,
                        force_y + near * near * dy,
                    )
            else:
                for child in range(_FAN):
                    stack[depth + child] = _FAN * np.int64(node) + 1 + child
                depth += _FAN
        store(forces, leaf * WIDTH, force_x)
        store(forces, places + leaf * WIDTH, force_y)
        store(forces, 2 * places + leaf * WIDTH, total)
