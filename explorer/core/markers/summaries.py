"""Five summaries of a gene's effects over a cluster's comparisons, skipping undefined ones."""

import numpy as np

from explorer.core.parallel import kernel

SUMMARIES = ("mean", "min", "median", "max", "rank")


def summarize(effects: np.ndarray) -> np.ndarray:
    """From comparisons by genes to summaries by genes."""
    summaries = np.full((len(SUMMARIES), effects.shape[1]), np.nan, np.float32)
    by_gene = effects.T.copy()
    by_gene.sort()
    _describe(by_gene, summaries)

    keys = np.empty(effects.shape, np.uint64)
    _descending_keys(effects, keys)
    keys.sort()
    _least_ranks(keys, summaries[-1])
    return summaries


@kernel
def _describe(ascending: np.ndarray, summaries: np.ndarray) -> None:
    for gene in range(len(ascending)):
        known = ascending.shape[1]
        while known and np.isnan(ascending[gene, known - 1]):
            known -= 1
        if known:
            total = 0.0
            for i in range(known):
                total += ascending[gene, i]
            summaries[0, gene], summaries[1, gene] = total / known, ascending[gene, 0]
            summaries[2, gene] = (ascending[gene, (known - 1) // 2] + ascending[gene, known // 2]) / 2
            summaries[3, gene] = ascending[gene, known - 1]


_UNDEFINED = 2**32 - 1


@kernel
def _descending_keys(effects: np.ndarray, keys: np.ndarray) -> None:
    """An integer that falls as the effect rises, above the gene's number: a plain sort is faster than argsort."""
    for row in range(len(effects)):
        for gene in range(effects.shape[1]):
            bits = np.float32(effects[row, gene] + np.float32(0)).view(np.uint32)  # adding 0 turns -0 into 0
            key = bits if bits >> 31 else bits ^ 0x7FFFFFFF
            keys[row, gene] = ((_UNDEFINED if np.isnan(effects[row, gene]) else key) << 32) | gene


@kernel
def _least_ranks(keys: np.ndarray, least: np.ndarray) -> None:
    """Tied genes all take the lowest of their ranks."""
    for row in range(len(keys)):
        rank, last = np.float32(0), np.uint64(_UNDEFINED)
        for place in range(keys.shape[1]):
            key, gene = keys[row, place] >> np.uint64(32), np.uint32(keys[row, place])
            if key == np.uint64(_UNDEFINED):
                break
            rank, last = np.float32(place + 1) if key != last else rank, key
            least[gene] = least[gene] if least[gene] < rank else rank
