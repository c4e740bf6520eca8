"""The area under the curve of each pair of clusters, for every gene.

A pair of cells, one from each cluster and both from one block, counts +1 if the first has the
higher value and -1 if the lower. With n pairs, the AUC is (1 + sum / n) / 2. Adding sums and pairs
over blocks weights each block by its pairs, as scran does.
"""

import numpy as np

from explorer.core.grouping import Grouping
from explorer.core.lanes import WIDTH, aligned, load, splat, store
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
        passes.append((rows, done, label_of[clusters.codes], aligned(lane_of)))

    def work(genes: slice) -> None:
        room = index.longest(genes) + 1
        dealt = np.empty((room, 2), np.uint32)
        scratch = (
            np.empty(len(sizes) + 1, np.int64), dealt, dealt.view(np.float32), np.empty((3, 2 * room), np.uint32),
            aligned(np.zeros((count + 1, WIDTH), np.int32)), np.zeros((2, count + 1), np.int64),
        )  # fmt: skip
        for rows, done, labels, lane_of in passes:
            sums, first = np.zeros((genes.stop - genes.start, count, WIDTH)), batch.start + rows.start
            _sum_signs(genes.start, *index.arrays, labels, block, sizes, first, lane_of, _MASKS, lfc, *scratch, sums)
            own = slice(first, batch.start + rows.stop)
            _store_areas(sums, pairs[rows], genes.start, auc[rows])
            auc[rows, done, genes] = 1 - auc[: done.stop - done.start, own, genes].transpose(1, 0, 2)

    run_each(work, index.chunks(), progress=True)
    return auc


_MASKS = aligned(np.repeat(np.array([[0], [-1]], np.int32), WIDTH, axis=1))


@kernel
def _store_areas(sums: np.ndarray, pairs: np.ndarray, first: int, auc: np.ndarray) -> None:
    for start in range(0, len(sums), WIDTH):  # a few genes at a time, so that both sides stay in the cache
        for other in range(pairs.shape[1]):
            for lane in range(len(pairs)):
                for gene in range(start, min(start + WIDTH, len(sums))):
                    auc[lane, other, np.uint64(first + gene)] = 0.5 + sums[np.uint64(gene), other, lane] / (
                        2 * pairs[lane, other]
                    )


@kernel
def _sum_signs(
    first: int, starts: np.ndarray, cells: np.ndarray, values: np.ndarray, labels: np.ndarray, block: np.ndarray,
    sizes: np.ndarray, first_lane: int, lane_of: np.ndarray, masks: np.ndarray, lfc: float, ends: np.ndarray,
    dealt_cells: np.ndarray, dealt_values: np.ndarray, steps: np.ndarray, tally: np.ndarray, counts: np.ndarray,
    sums: np.ndarray,
) -> None:  # fmt: skip
    blocks, clusters = sizes.shape
    for gene in range(len(sums)):
        start, stop = starts[first + gene], starts[first + gene + 1]
        if blocks > 1:  # deal the entries to their blocks, which keeps them sorted
            ends[:] = 0
            for e in range(start, stop):
                ends[block[cells[e, 0]] + 1] += 1
            for b in range(blocks):
                ends[b + 1] += ends[b]
            for e in range(start, stop):
                b = block[cells[e, 0]]
                dealt_cells[ends[b], 0], dealt_values[ends[b], 1] = cells[e, 0], values[e, 1]
                ends[b] += 1

        for b in range(blocks):
            if blocks > 1:
                own = slice(ends[b - 1] if b else 0, ends[b])
                length = _list_steps(dealt_cells[own], dealt_values[own], labels, lfc, steps, counts)
            else:
                length = _list_steps(cells[start:stop], values[start:stop], labels, lfc, steps, counts)
            _sweep(length, steps[0], steps[1 if lfc else 0], steps[2], lane_of, masks, tally, sums[gene])
            # The pairs in which a cell has a zero.
            for lane in range(min(WIDTH, clusters - first_lane)):
                mine = first_lane + lane
                my_zeros, over_zero = sizes[b, mine] - counts[0, mine], counts[1 if lfc else 0, mine]
                for other in range(clusters):
                    zeros = sizes[b, other] - counts[0, other]
                    sums[gene, other, lane] += zeros * over_zero - my_zeros * (sizes[b, other] - zeros * (lfc == 0))


@kernel
def _list_steps(
    cells: np.ndarray, values: np.ndarray, labels: np.ndarray, lfc: float, steps: np.ndarray, counts: np.ndarray
) -> int:
    """List the entries for `_sweep`, and count per cluster its entries and their signs against zero.

    An entry plays two parts: it is compared, in its cluster's row, and it is counted, in its lane.
    Lowering it by `lfc` for the second part makes them two steps.
    """
    rows, lanes, differs, nobody = steps[0], steps[1], steps[2], counts.shape[1] - 1
    counts[:] = 0
    if lfc == 0:
        used = np.uint64(0)
        for i in range(len(cells)):
            rows[used], lanes[used] = labels[cells[i, 0]], cells[i, 1]  # a value's bits serve to find ties
            used += np.uint64(labels[cells[i, 0]] < nobody)
        before, after, flags = lanes[:used], lanes[1:], differs[1:]
        for i in range(len(before)):
            flags[i] = before[i] != after[i]
        for i in range(used):
            counts[0, rows[i]] += 1
        return np.int64(used)  # type: ignore[return-value]
    compared = counted = 0
    last = -np.inf
    for i in range(2 * len(cells)):
        if counted < len(cells) and values[counted, 1] - lfc <= values[compared, 1]:
            at, rows[i], lanes[i] = values[counted, 1] - lfc, nobody, labels[cells[counted, 0]]
            counts[0, lanes[i]] += 1
            counts[1, lanes[i]] += int(at > 0) - int(at < 0)
            counted += 1
        else:
            at, rows[i], lanes[i] = values[compared, 1], labels[cells[compared, 0]], nobody
            compared += 1
        differs[i], last = at != last, at
    return 2 * len(cells)


@kernel
def _sweep(
    length: int, rows: np.ndarray, lanes: np.ndarray, differs: np.ndarray, lane_of: np.ndarray, masks: np.ndarray,
    tally: np.ndarray, sums: np.ndarray,
) -> None:  # fmt: skip
    """Walk up and down the steps at once, tallying for each the lanes' entries strictly above and below it."""
    differs[0] = differs[length] = 1
    passed_up = passed_down = below = above = splat(np.int32(0))
    stretch = 2**30 // (length + 1)  # so many steps cannot overflow the tally
    for start in range(0, length, stretch):
        for up in range(np.uint64(start), np.uint64(min(start + stretch, length))):
            below = below + ((passed_up - below) & load(masks, differs[up] * WIDTH))
            passed_up = passed_up + load(lane_of, lanes[up] * WIDTH)
            store(tally, rows[up] * WIDTH, load(tally, rows[up] * WIDTH) - below)
            after = np.uint64(length) - up
            down = after - np.uint64(1)
            above = above + ((passed_down - above) & load(masks, differs[after] * WIDTH))
            passed_down = passed_down + load(lane_of, lanes[down] * WIDTH)
            store(tally, rows[down] * WIDTH, load(tally, rows[down] * WIDTH) + above)
        for row in range(len(sums)):
            for lane in range(WIDTH):
                sums[row, lane] += tally[row, lane]
                tally[row, lane] = 0
