"""Two populations, or one cloud cut in two? Hartigan's dip test along an axis that other cells chose."""

from dataclasses import dataclass, field, replace

import numpy as np

from explorer.core.compare.splits import explained_by_sample
from explorer.core.grouping import Grouping
from explorer.core.parallel import each
from explorer.core.validate.adjacency import has_no_neck, joined, nearest_pairs, touching_pairs

SIGNIFICANT = 0.05
VERDICTS = {
    "distinct": "Few cells lie between the two: they are two populations.",
    "samples differ": "There is a gap, but it lies between samples: within a sample, none was found.",
    "one gene": "There is a gap, but it is nearly all one gene's being on or off, as shuffled data also show.",
    "continuum": "There is at most a shallow dip, and the cells vary much along this axis, like parts of a gradient.",
    "no gap found": "A clear gap would have been found with so many cells. A small difference could still exist.",
    "too few cells to tell": "With groups this small or this unequal, even a clear gap could be missed.",
}
_THROUGH_OTHERS = "There is a gap between the two, but other clusters lead from one to the other without any."
_WINDING = "This axis shows a valley, but only because the path winds: it is as wide where the two meet as elsewhere."
GAPLESS = "no gap found", "continuum"  # though a clear gap would have been found
_FEWEST, _MOST = 4, 50_000  # cells in each cluster; in both, which is within the dip test's table
_LEAST_P = 1e-5  # the table's
_CLEAR_GAP = 5  # standard deviations between the means
_DEEP = 0.5  # a bend in a path makes a shallow valley too, and with many cells any valley is significant
_RUNNERS_UP = 10  # genes, which together must outweigh the first
_BY_SAMPLE = 0.7  # AUC
_ELONGATED = 4  # times the variance of a typical direction


@dataclass(frozen=True, eq=False)
class Split:
    cluster: int
    neighbor: int
    p: float
    p_adjusted: float
    verdict: str
    places: tuple[np.ndarray, ...]  # along the axis: of each one's cells, and of all that were tested
    reason: str = ""  # where the picture does not show it
    runs_into: dict[int, str] = field(default_factory=dict)  # the clusters that no gap divides from the first

    @property
    def meaning(self) -> str:
        return self.reason or VERDICTS[self.verdict]

    def reversed(self) -> "Split":
        first, second, every = self.places
        return replace(self, cluster=self.neighbor, neighbor=self.cluster, places=(second, first, every))


def split_tests(
    points: np.ndarray, neighbors: np.ndarray, groups: Grouping, means: np.ndarray, samples: Grouping | None, seed: int,
    chosen: tuple[int, int] | None = None,
) -> list[Split]:  # fmt: skip
    """Of the nearest pairs, or of a chosen one. One that is not among those was picked from all, and pays for that.

    `neighbors` are each cell's, and `means` the clusters' mean log values of the genes.
    """
    centres = groups.means(points)
    pairs = nearest_pairs(centres[: groups.count])
    family = set(map(frozenset, pairs))
    tests = len(family) if chosen is None or frozenset(chosen) in family else groups.count * (groups.count - 1) // 2
    wanted, touching = [chosen] if chosen else pairs, touching_pairs(neighbors, groups)
    distinct = sorted({(min(pair), max(pair)) for pair in (*wanted, *touching)})
    tested = each(lambda pair: _test(points, neighbors, centres, groups, samples, pair, tests, seed), distinct)
    found = {(own.cluster, own.neighbor): own for one in tested for own in (one, one.reversed())}
    gapless = {pair: own.verdict for pair, own in found.items() if own.verdict in GAPLESS}
    # Two arms of a bent path have a gap between them, and are yet one population.
    stretch = joined(groups.count, list(gapless))

    def judged(own: Split) -> Split:
        if own.verdict == "distinct" and stretch[own.cluster] == stretch[own.neighbor]:
            own = replace(own, verdict="continuum", reason=_THROUGH_OTHERS)
        elif own.verdict == "distinct" and _is_one_gene(means[own.cluster] - means[own.neighbor]):
            own = replace(own, verdict="one gene")
        runs_into = {other: word for (cluster, other), word in gapless.items() if cluster == own.cluster}
        return replace(own, runs_into=runs_into)

    return [judged(found[pair]) for pair in wanted]


def _is_one_gene(differences: np.ndarray) -> bool:
    squares = np.sort(differences**2)[::-1]
    return bool(squares[0] > squares[1 : 1 + _RUNNERS_UP].sum())


def _test(
    points: np.ndarray, neighbors: np.ndarray, centres: np.ndarray, groups: Grouping, samples: Grouping | None,
    pair: tuple[int, int], tests: int, seed: int,
) -> Split:  # fmt: skip
    cells = np.random.default_rng(seed).permutation(np.flatnonzero(_along(centres, pair)[groups.codes]))[:_MOST]
    own, codes = points[cells].astype(np.float64), groups.codes[cells]
    low, high = codes == min(pair), codes == max(pair)
    if min(sizes := (int(low.sum()), int(high.sum()))) < _FEWEST:
        return Split(*pair, 1.0, 1.0, "too few cells to tell", (np.empty(0),) * 3)
    places = _held_out(own, low, high)
    p, verdict, reason = _dip(places), "distinct", ""
    if p * tests >= SIGNIFICANT:
        verdict = "continuum" if _is_elongated(own, low, high) else "no gap found"
        verdict = verdict if _dip(_clearly_apart(*sizes)) * tests < SIGNIFICANT else "too few cells to tell"
    elif _valley(places, low, high) > _DEEP:
        verdict = "continuum"
    elif has_no_neck(points, neighbors, groups.codes, (cells[low], cells[high])):
        verdict, reason = "continuum", _WINDING
    elif samples and explained_by_sample(cells[low], cells[high], samples) >= _BY_SAMPLE:
        p = max(p, _within_samples(places, low, high, samples.codes[cells]))
        verdict = verdict if p * tests < SIGNIFICANT else "samples differ"
    placed = places[codes == pair[0]], places[codes == pair[1]], places
    return Split(*pair, p, min(1.0, p * tests), verdict, placed, reason)


def _along(centres: np.ndarray, pair: tuple[int, int]) -> np.ndarray:
    """The two clusters, and those between them: without these, a gradient's ends would show a gap."""
    return np.vecdot(centres - centres[pair[0]], centres - centres[pair[1]]) <= 0


def _held_out(points: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Each half's places on the other half's discriminant axis, which has its two means at -1 and 1."""
    half = np.select([low, high], [low.cumsum(), high.cumsum()], np.arange(len(points))) % 2 == 0
    places = np.empty(len(points))
    for fit in (half, ~half):
        start, end = (points[fit & side].mean(axis=0) for side in (low, high))
        residuals = np.vstack([points[fit & low] - start, points[fit & high] - end])
        scatter = residuals.T @ residuals
        # Drawn towards a round cloud, since few cells cannot tell a cloud's shape.
        axis = np.linalg.solve(scatter + np.eye(len(start)) * (np.trace(scatter) / len(residuals) + 1e-12), end - start)
        places[~fit] = 2 * (points[~fit] - (start + end) / 2) @ axis / max((end - start) @ axis, 1e-300)
    return places


def _dip(places: np.ndarray) -> float:
    from diptest import diptest

    return max(float(diptest(places)[1]), _LEAST_P)


def _valley(places: np.ndarray, low: np.ndarray, high: np.ndarray) -> float:
    """The least density between the two clusters' middles, as a share of the lower peak beside it."""
    start, end = np.sort([np.median(places[low]), np.median(places[high])])
    ordered, reach = np.sort(places), (end - start) / 8
    at = np.linspace(2 * start - end, 2 * end - start, 121)  # the middle third lies between them
    density = np.searchsorted(ordered, at + reach, "right") - np.searchsorted(ordered, at - reach)
    lowest = 40 + int(density[40:81].argmin())
    return float(density[lowest] / max(min(density[: lowest + 1].max(), density[lowest:].max()), 1))


def _within_samples(places: np.ndarray, low: np.ndarray, high: np.ndarray, samples: np.ndarray) -> float:
    """The least p-value among the samples that hold both clusters, adjusted for their number."""
    counts = [np.bincount(samples[which], minlength=samples.max() + 1) for which in (low, high)]
    mixed = np.flatnonzero(np.minimum(*counts) >= _FEWEST)
    return min([1.0, *(len(mixed) * _dip(places[samples == sample]) for sample in mixed)])


def _clearly_apart(first: int, second: int) -> np.ndarray:
    """What two ideal populations of these sizes would look like."""
    from scipy.special import ndtri

    low, high = (ndtri((np.arange(size) + 0.5) / size) for size in (first, second))
    return np.concatenate([low, high + _CLEAR_GAP])


def _is_elongated(points: np.ndarray, low: np.ndarray, high: np.ndarray) -> bool:
    line, spread = points[high].mean(axis=0) - points[low].mean(axis=0), np.atleast_2d(np.cov(points.T))
    return bool(line @ spread @ line > _ELONGATED * np.median(np.linalg.eigvalsh(spread)) * (line @ line))
