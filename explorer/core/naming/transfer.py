"""Labels from an annotated reference, after scmap (Kiselev, Yiu and Hemberg 2018, Nature Methods 15:359)."""

import numpy as np

from explorer.core.errors import Refusal
from explorer.core.grouping import UNASSIGNED, Grouping
from explorer.core.preprocess.normalize import Expression

GENES = 500  # from each side, so that a type which the reference lacks shows its own
_FEWEST_GENES = 30
_FAINT = 0.2  # a mean log value
_ALIKE, _NEARLY_EQUAL = 0.4, 0.95  # correlations: above the floor, and of the plain values


def transfer(
    cells: Expression, genes: np.ndarray, neighbors: np.ndarray, patches: Grouping, profiles: np.ndarray,
    labels: tuple[str, ...],
) -> Grouping:  # fmt: skip
    """Each cell gets the label whose profile it and its neighbours correlate with most.

    One droplet is too noisy for a threshold, so that is applied to the mean of each small patch of like cells. Any
    two types correlate through the genes that all cells have, so each side's floor of each gene is taken off.
    """
    if len(genes) < _FEWEST_GENES:
        raise Refusal(f"The reference shares only {len(genes)} variable genes with these data. Are they named alike?")
    means = cells.group_means(patches, genes)
    floor, above = means.min(axis=0), profiles - profiles.min(axis=0)
    # Weighted so, a weak gene such as CD8B counts as much as a strong one, which differs more between protocols.
    weights = 1 / ((top := np.maximum(means.max(axis=0), profiles.max(axis=0))) + _FAINT)
    plain, raised = (_standard(own * weights) * weights for own in (profiles, above))
    axes = (plain + raised).T.astype(np.float32)
    scores = np.vstack(list(cells.each(lambda rows: rows.to_scipy(len(genes)) @ axes, genes))) - floor @ raised.T
    scores = scores + sum(scores[column] for column in neighbors.T) / np.sqrt(neighbors.shape[1])
    alike = (_own_part(means, top) @ _own_part(profiles, top).T).max(axis=1) >= _ALIKE
    alike |= (_standard(means) @ _standard(profiles).T).max(axis=1) >= _NEARLY_EQUAL  # data of one type are all floor
    codes = np.where(alike[patches.codes], scores.argmax(axis=1), len(labels))
    return Grouping(codes, (*labels, UNASSIGNED)).take(np.arange(len(codes)))


def _own_part(groups: np.ndarray, top: np.ndarray) -> np.ndarray:
    """What each group has beyond most others. The lowest would be a patch of broken cells."""
    return _standard(np.maximum(groups - np.quantile(groups, 0.25, axis=0, method="lower"), 0) / (top + 1))


def _standard(rows: np.ndarray) -> np.ndarray:
    centred = rows - rows.mean(axis=1, keepdims=True)
    return centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-12)
