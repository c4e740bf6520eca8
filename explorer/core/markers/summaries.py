"""Five summaries of a gene's effects over a cluster's comparisons, skipping undefined ones."""

import numpy as np

from explorer.core.parallel import kernel

SUMMARIES = ("mean", "min", "median", "max", "rank")

_BITS = 11
_DIGITS = 2**_BITS


def summarize(effects: np.ndarray, genes: np.ndarray | None = None) -> np.ndarray:
    """From comparisons by genes to summaries by genes: of all genes, or of a few. Ranks are among all."""
    by_gene = (effects if genes is None else effects[:, genes]).T.copy()
    summaries = np.full((len(SUMMARIES), len(by_gene)), np.nan, np.float32)
    if genes is None:
        _least_ranks(effects, *np.empty((2, len(by_gene)), np.uint64), np.empty((3, _DIGITS), np.uint32), summaries[-1])
    else:
        _least_ranks_of_few(effects, by_gene, np.argsort(-by_gene), summaries[-1])
    by_gene.sort()
    _describe(by_gene, summaries)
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


@kernel
def _least_ranks(
    effects: np.ndarray, keys: np.ndarray, spare: np.ndarray, places: np.ndarray, least: np.ndarray
) -> None:
    """Rank each comparison's genes by a radix sort. Ties take the lowest rank."""
    for row in range(len(effects)):
        places[:] = 0
        known = 0
        for gene in range(effects.shape[1]):
            bits = np.float32(effects[row, gene] + np.float32(0)).view(np.uint32)  # adding 0 turns -0 into 0
            key = bits ^ (((bits >> 31) - 1) & 0x7FFFFFFF)  # falls as the effect rises
            if not np.isnan(effects[row, gene]):
                keys[known] = (key << 32) | gene
                known += 1
                for digit in range(3):
                    places[digit, (key >> _BITS * digit) & (_DIGITS - 1)] += 1
        for digit in range(3):
            place, total, shift = places[digit], 0, np.uint64(32 + _BITS * digit)
            for i in range(_DIGITS):
                place[i], total = total, total + place[i]
            for i in range(known):
                bucket = (keys[i] >> shift) & np.uint64(_DIGITS - 1)
                spare[place[bucket]] = keys[i]
                place[bucket] += 1
            keys, spare = spare, keys
        rank, last = 0, np.uint64(2**32)
        for i in range(known):
            key, its = keys[i] >> np.uint64(32), np.uint32(keys[i])
            rank, last = max(rank, (i + 1) * (key != last)), key
            least[its] = least[its] if least[its] < np.float32(rank) else np.float32(rank)


@kernel
def _least_ranks_of_few(effects: np.ndarray, by_gene: np.ndarray, best_first: np.ndarray, least: np.ndarray) -> None:
    """Count the genes above each, and give a comparison up once it cannot beat the rank found so far."""
    genes = np.uint64(effects.shape[1])
    for gene in range(len(by_gene)):
        for row in best_first[gene]:
            rank, own, line, start = 1, by_gene[gene, row], effects[row], np.uint64(0)
            while start < genes and not (np.isnan(own) or rank >= least[gene]):
                above, stop = np.int32(0), min(start + np.uint64(1024), genes)
                for other in range(start, stop):
                    above = np.int32(above + np.int32(line[other] > own))
                rank, start = rank + int(above), stop
            if not (np.isnan(own) or rank >= least[gene]):
                least[gene] = rank
