"""A word or two for each cluster, from all the evidence that is in so far."""

from dataclasses import dataclass

import numpy as np

from explorer.core.grouping import Grouping
from explorer.core.validate.artefacts import ClusterQuality
from explorer.core.validate.silhouette import Silhouette
from explorer.core.validate.split_test import Split
from explorer.core.validate.stability import Stability

MEANINGS = {
    "doublets": "Most of its cells look like two cells in one droplet.",
    "dying cells": "Its cells look damaged.",
    "one sample": "It may be a batch effect, or a state that only this sample has.",
    "by sample": "The gap to a neighbour lies between samples.",
    "one gene": "The gap to a neighbour rests on a single gene.",
    "distinct": "A gap divides it from each neighbour that it was tested against.",
    "overlaps": "On average its cells lie nearer to other clusters.",
    "unstable": "It does not come back when the cells are drawn again.",
    "continuum": "It is part of a gradient, and its border is a choice.",
    "no gap": "No gap divides it from a neighbour, though a clear one would have been found.",
    "can't tell": "It or its nearest neighbour has too few cells to tell whether they are apart.",
}
# A cluster takes the first of these that any of its pairs has.
_OF_SPLITS = {
    "no gap found": "no gap",
    "continuum": "continuum",
    "samples differ": "by sample",
    "one gene": "one gene",
    "too few cells to tell": "can't tell",
    "distinct": "distinct",
}
_DISSOLVES = 0.5  # Jaccard index


@dataclass(frozen=True)
class Verdict:
    word: str
    evidence: tuple[str, ...]


def verdicts(
    groups: Grouping, fit: Silhouette, splits: list[Split], quality: ClusterQuality, stability: Stability | None
) -> list[Verdict]:
    """Only a gap speaks for a cluster. Stability can count against one, never for it."""
    widths, found = groups.means(np.nan_to_num(fit.widths)[:, None]).ravel(), []
    pairs: list[dict[int, str]] = [{} for _ in range(groups.count)]
    for split in splits:
        pairs[split.cluster][split.neighbor] = pairs[split.neighbor][split.cluster] = split.verdict
        pairs[split.cluster] |= split.runs_into
    for cluster, tested in enumerate(pairs):
        # A small neighbour's want of cells says nothing against this cluster.
        telling = set(tested.values()) - {"too few cells to tell"}
        word = next(own for verdict, own in _OF_SPLITS.items() if verdict in telling | {splits[cluster].verdict})
        evidence = [f"Against {groups.names[other]}: {own}." for other, own in tested.items()]
        evidence.append(f"Mean silhouette width {widths[cluster]:z.2f}.")
        if stability:
            evidence.append(f"Bootstrap Jaccard index {stability.clusters[cluster]:.2f}; stable does not mean real.")
        if not np.isnan(quality.doublets[cluster]):
            evidence.append(f"{quality.doublets[cluster]:.0%} score as doublets.")
        if word not in ("distinct", "by sample", "one gene"):
            if widths[cluster] < 0:
                word = "overlaps"
            elif stability and stability.clusters[cluster] < _DISSOLVES:
                word = "unstable"
        flags = quality.flags[cluster]
        word = next((flag for flag in MEANINGS if flag in flags), word)
        evidence += [f"{flag.capitalize()}: {why}." for flag, why in flags.items()]
        found.append(Verdict(word, (MEANINGS[word], *evidence)))
    return found
