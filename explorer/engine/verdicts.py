"""The stages of the clusters' verdicts."""

from explorer.core.grouping import Grouping
from explorer.core.validate.artefacts import ClusterQuality
from explorer.core.validate.silhouette import Silhouette
from explorer.core.validate.split_test import Split
from explorer.core.validate.stability import Stability
from explorer.core.validate.verdict import Verdict, verdicts
from explorer.engine.pipeline import Pipeline
from explorer.engine.stability import bootstrap, can_repeat
from explorer.engine.stage import Stage


def judging(pipeline: Pipeline, groups: Grouping, in_full: bool) -> Stage[list[Verdict]]:
    """Of two or more clusters. Only `in_full` waits for the doublets and the bootstrap."""

    def judge(fit: Silhouette, splits: list[Split], quality: ClusterQuality, *again: Stability) -> list[Verdict]:
        return verdicts(groups, fit, splits, quality, next(iter(again), None))

    quick = pipeline.silhouette(groups), pipeline.splits(groups), pipeline.cluster_quality(groups, in_full)
    slow = (bootstrap(pipeline),) if in_full and can_repeat(pipeline) else ()
    return Stage("Judging the clusters", judge, (*quick, *slow))
