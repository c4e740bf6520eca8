"""The area under the curve of each pair of clusters, for every gene.

A pair of cells, one from each cluster and both from one block, counts +1 if the first has the
higher value and -1 if the lower. With n pairs, the AUC is (1 + sum / n) / 2. Adding sums and pairs
over blocks weights each block by its pairs, as scran does.
"""

import numpy as np

from explorer.core.grouping import Grouping
from explorer.core.lanes import WIDTH, load, splat, store
from explorer.core.markers.gene_index import GeneIndex
from explorer.core.parallel import kernel, run_each, spans

_MOST_VALUES = 2**26


def batch_size(clusters: int, genes: int) -> int:
    """How many clusters' rows to hold at once."""
    return max(1, _MOST_VALUES // (clusters * genes))


def pairwise_auc(index: GeneIndex, clusters: Grouping, blocks: Grouping | None, batch: slice, lfc: float) -> np.ndarray:
    """Batch by clusters by genes; NaN where two clusters share no block. `lfc` is taken off the batch's values."""
    count = len(clusters)
    block = np.zeros(index.cells, np.uint32) if blocks is None else blocks.codes.astype(np.uint32)
    both = block * np.int64(count) + clusters.codes
    sizes = np.bincount(both, minlength=(int(block.max()) + 1) * count).reshape(-1, count).astype(np.float64)
    pairs = sizes[:, batch].T @ sizes
    pairs[pairs == 0] = np.nan
    auc = np.empty((*pairs.shape, index.genes), np.float32)

    # The kernel sets 16 clusters against all. With no threshold, b against a mirrors a against b,
    # so each further 16 can pass over the cells of those before.
    passes = []
    for rows in spans(len(pairs), WIDTH):
        done = slice(batch.start, batch.start + rows.start * (lfc == 0))
        label_of = np.arange(count, dtype=np.uint32)
        label_of[done] = count
        lane_of = np.eye(count + 1, WIDTH, -batch.start - rows.start, np.int32)
        lane_of[count] = 0  # the label of entries that count in no lane
        passes.append((rows, done, label_of[clusters.codes], lane_of))

    def work(genes: slice) -> None:
        room = index.longest(genes) + 1
        scratch = (
            np.empty(len(sizes) + 1, np.int64), np.empty(room, np.uint32), np.empty(room, np.float32),
            np.empty((2 * room, 3), np.uint32), np.zeros((count + 1, WIDTH), np.int32), np.zeros((2, count)),
        )  # fmt: skip
        for rows, done, labels, lane_of in passes:
            sums, first = np.zeros((genes.stop - genes.start, count, WIDTH)), batch.start + rows.start
            _sum_signs(genes.start, *index.arrays, labels, block, sizes, first, lane_of, _MASKS, lfc, *scratch, sums)
            own = slice(first, batch.start + rows.stop)
            auc[rows, :, genes] = 0.5 + sums.T[: rows.stop - rows.start] / (2 * pairs[rows, :, None])
            auc[rows, done, genes] = 1 - auc[: done.stop - done.start, own, genes].transpose(1, 0, 2)

    run_each(work, index.chunks(), progress=True)
    return auc


_MASKS = np.repeat(np.array([[0], [-1]], np.int32), WIDTH, axis=1)
_ROW, _LANE, _DIFFERS = range(3)


@kernel
def _sum_signs(
    first: int, starts: np.ndarray, cells: np.ndarray, values: np.ndarray, labels: np.ndarray, block: np.ndarray,
    sizes: np.ndarray, first_lane: int, lane_of: np.ndarray, masks: np.ndarray, lfc: float, ends: np.ndarray,
    label: np.ndarray, value: np.ndarray, steps: np.ndarray, tally: np.ndarray, counts: np.ndarray, sums: np.ndarray,
) -> None:  # fmt: skip
    blocks, clusters = sizes.shape
    for gene in range(len(sums)):
        start, stop = starts[first + gene], starts[first + gene + 1]
        # Deal the entries to their blocks, which keeps them sorted.
        for b in range(blocks + 1):
            ends[b] = 0
        if blocks > 1:
            for e in range(start, stop):
                ends[block[cells[e, 0]] + 1] += labels[cells[e, 0]] < clusters
            for b in range(blocks):
                ends[b + 1] += ends[b]
            for e in range(start, stop):
                if labels[cells[e, 0]] < clusters:
                    b = block[cells[e, 0]]
                    label[ends[b]], value[ends[b]] = labels[cells[e, 0]], values[e, 1]
                    ends[b] += 1
        else:
            used = np.uint64(0)
            for e in range(start, stop):
                its_label = labels[cells[e, 0]]
                label[used], value[used] = its_label, values[e, 1]
                used += np.uint64(its_label < clusters)
            ends[0] = used

        for b in range(blocks):
            own = slice(ends[b - 1] if b else 0, ends[b])
            length = _list_steps(label[own], value[own], lfc, clusters, steps, counts)
            _sweep(steps[: length + 1], lane_of, masks, tally, sums[gene])
            # The pairs in which a cell has a zero.
            for lane in range(min(WIDTH, clusters - first_lane)):
                mine = first_lane + lane
                my_zeros, over_zero = sizes[b, mine] - counts[0, mine], counts[1, mine]
                for other in range(clusters):
                    zeros = sizes[b, other] - counts[0, other]
                    sums[gene, other, lane] += zeros * over_zero - my_zeros * (sizes[b, other] - zeros * (lfc == 0))


@kernel
def _list_steps(
    label: np.ndarray, value: np.ndarray, lfc: float, nobody: int, steps: np.ndarray, counts: np.ndarray
) -> int:
    """List the entries for `_sweep`, and count per cluster its entries and their signs against zero.

    An entry plays two parts: it is compared, in its cluster's row, and it is counted, in its lane.
    Lowering it by `lfc` for the second part makes them two steps.
    """
    for cluster in range(nobody):
        counts[0, cluster] = counts[1, cluster] = 0
    last = -np.inf
    if lfc == 0:
        for i in range(len(label)):
            steps[i, _ROW], steps[i, _LANE], steps[i, _DIFFERS] = label[i], label[i], value[i] != last
            last = value[i]
            counts[0, label[i]] += 1
        for cluster in range(nobody):
            counts[1, cluster] = counts[0, cluster]
        return len(label)
    compared = counted = 0
    for i in range(2 * len(label)):
        if counted < len(label) and value[counted] - lfc <= value[compared]:
            at, steps[i, _ROW], steps[i, _LANE] = value[counted] - lfc, nobody, label[counted]
            counts[0, label[counted]] += 1
            counts[1, label[counted]] += int(at > 0) - int(at < 0)
            counted += 1
        else:
            at, steps[i, _ROW], steps[i, _LANE] = value[compared], label[compared], nobody
            compared += 1
        steps[i, _DIFFERS], last = at != last, at
    return 2 * len(label)


@kernel
def _sweep(steps: np.ndarray, lane_of: np.ndarray, masks: np.ndarray, tally: np.ndarray, sums: np.ndarray) -> None:
    """Walk up and down the steps at once, tallying for each the lanes' entries strictly above and below it."""
    length = len(steps) - 1
    steps[length, _DIFFERS] = 1
    passed_up = passed_down = below = above = splat(np.int32(0))
    stretch = 2**30 // (length + 1)  # so many steps cannot overflow the tally
    for start in range(0, length, stretch):
        for up in range(np.uint64(start), np.uint64(min(start + stretch, length))):
            below = below + ((passed_up - below) & load(masks, steps[up, _DIFFERS] * WIDTH))
            passed_up = passed_up + load(lane_of, steps[up, _LANE] * WIDTH)
            store(tally, steps[up, _ROW] * WIDTH, load(tally, steps[up, _ROW] * WIDTH) - below)
            after = np.uint64(length) - up
            down = after - np.uint64(1)
            above = above + ((passed_down - above) & load(masks, steps[after, _DIFFERS] * WIDTH))
            passed_down = passed_down + load(lane_of, steps[down, _LANE] * WIDTH)
            store(tally, steps[down, _ROW] * WIDTH, load(tally, steps[down, _ROW] * WIDTH) + above)
        for row in range(len(sums)):
            for lane in range(WIDTH):
                sums[row, lane] += tally[row, lane]
                tally[row, lane] = 0
