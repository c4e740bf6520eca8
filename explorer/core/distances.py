"""How unlike two cells are, for all pairs of some cells."""

import numpy as np

from explorer.core.parallel import kernel, run_each, spans

MOST_CELLS = 4000
DISTANCES = {
    "euclidean": "Euclidean",
    "manhattan": "Manhattan",
    "maximum": "Maximum",
    "mahalanobis": "Mahalanobis",
    "cosine": "Cosine",
    "pearson": "Pearson (genes)",
    "spearman": "Spearman (genes)",
    "jensen-shannon": "Jensen-Shannon (genes)",
}
OF_GENES = ("pearson", "spearman", "jensen-shannon")  # these compare log expression, and the others components


def pairwise(rows: np.ndarray, distance: str) -> np.ndarray:
    from scipy.spatial.distance import cdist

    if distance == "spearman":
        from scipy.stats import rankdata

        rows = rankdata(rows, axis=1)
    rows, found = rows.astype(np.float64), np.zeros((len(rows), len(rows)), np.float32)
    if distance in ("pearson", "spearman"):
        rows -= rows.mean(axis=1, keepdims=True)
    if distance in ("cosine", "pearson", "spearman"):
        rows /= np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-30)
    elif distance == "mahalanobis":
        directions, lengths, _ = np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False)
        rows = directions[:, lengths >= 1e-6 * lengths[0]] * np.sqrt(len(rows) - 1)
    elif distance == "jensen-shannon":
        rows = (rows / np.maximum(rows.sum(axis=1, keepdims=True), 1e-30)).astype(np.float32)
        halves = (rows * np.log(np.where(rows > 0, rows, 1))).astype(np.float32)

    def fill(some: slice) -> None:
        later = slice(some.start, None)
        if distance == "jensen-shannon":
            _jensen_shannon(rows, halves, some.start, some.stop, np.empty((2, rows.shape[1]), np.uint32), found)
        elif distance in ("cosine", "pearson", "spearman"):
            found[some, later] = np.maximum(1 - rows[some] @ rows[later].T, 0)
        else:
            metric = {"manhattan": "cityblock", "maximum": "chebyshev"}.get(distance, "euclidean")
            found[some, later] = cdist(rows[some], rows[later], metric)

    run_each(fill, spans(len(rows), 128), progress=True)
    found = np.triu(found, 1)
    return found + found.T


@kernel
def _jensen_shannon(
    shares: np.ndarray, terms: np.ndarray, start: int, stop: int, lists: np.ndarray, found: np.ndarray
) -> None:
    """The root of the divergence, in natural logs. Only genes that both cells have bring it below ln 2."""
    own, both = lists[0], lists[1]
    for a in range(start, stop):
        count = np.uint64(0)
        for gene in range(shares.shape[1]):
            own[count] = gene
            count += np.uint64(shares[a, gene] > 0)
        for b in range(a + 1, len(shares)):
            shared, total = np.uint64(0), 0.0
            for i in range(count):
                both[shared] = own[i]
                shared += np.uint64(shares[b, own[i]] > 0)
            for i in range(shared):
                together = shares[a, both[i]] + shares[b, both[i]]
                total += terms[a, both[i]] + terms[b, both[i]] - together * np.log(together)
            found[a, b] = np.sqrt(max(np.log(2) + total / 2, 0))
