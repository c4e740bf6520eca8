"""A methods paragraph, written from what was done."""

import re

from explorer.core.declare import Step
from explorer.core.markers.scores import MarkerScoring
from explorer.core.validate.silhouette import EXACT_UP_TO
from explorer.engine.export.gathered import Gathered
from explorer.engine.pipeline import Pipeline
from explorer.engine.settings import OPTIONS, Settings
from explorer.engine.stage import versions
from explorer.engine.work import ALL, Found
from explorer.io.values import KINDS

_NORMALISED = {
    "library": "divided by library-size factors and log2-transformed with a pseudo-count of 1",
    "pooled": "divided by size factors from pooled cells ({citation}) and log2-transformed with a pseudo-count of 1",
    "median": "scaled to the median total and transformed as log(1 + x)",
    "seurat": "scaled to 10,000 in each cell and transformed as log(1 + x)",
}
_VARIATION = {
    "trend": "by their variance above its trend on the mean; {citation}",
    "cv2": "by their squared coefficient of variation, after Brennecke et al. 2013, Nature Methods 10:1093",
    "gini": "by their Gini index above its trend",
    "dispersion": "by normalised dispersion, as in scanpy",
    "vst": "by standardised variance, as in Seurat",
}
_REDUCED = {
    "cidr": "principal coordinates of CIDR's dropout-aware distance (after Lin, Troup and Ho 2017, Genome "
    "Biology 18:59)",
    "topics": "topics of a latent Dirichlet model, compared by Hellinger's distance",
}
_SCALED = {"none": "centred", "half": "centred and Pareto-scaled", "unit": "centred and scaled to unit variance"}


def paragraphs(gathered: Gathered) -> list[str]:
    whole, work, found = gathered.whole, gathered.work, gathered.found[ALL]
    data, own = whole.data, versions()
    first = [
        f"The data ({len(data.cells):,} cells, {len(data.genes):,} genes; {KINDS[data.values]}) were analysed with "
        f"Cluster Microscope {own['cluster-microscope']}, with the random seed {whole.settings.seed}.",
        *_filtering(whole, found),
        *(f"{len(rows):,} cells were excluded by choice ({reason})." for reason, rows in work.drops.items()),
        f"{len(found.kept.rows):,} cells were kept.",
        *_preparation(whole, found, gathered.counts[ALL]),
        *_clustering(whole, found),
        *_markers(whole, found),
    ]
    texts = [" ".join(first)]
    for name, view in work.views.items():
        if view.parent:
            pipeline, zoom = gathered.pipelines[name], gathered.found[name]
            begin = f"The {len(zoom.kept.rows):,} cells of “{name}” were taken from “{view.parent}” and analysed afresh"
            steps = *_preparation(pipeline, zoom, gathered.counts[name]), *_clustering(pipeline, zoom)
            texts.append(" ".join([f"{begin} (seed {pipeline.settings.seed}).", *steps]))
    if len(work.names) > 1:
        ways = dict.fromkeys(_way(act.cells.how) for act in work.acts if act.verb == "name" and act.text and act.cells)
        texts.append(f"Cells were named {'; and '.join(ways)}. The names are: {', '.join(work.names.names[1:])}.")
    libraries = ", ".join(f"{name} {own[name]}" for name in ("numpy", "scipy", "numba", "scikit-learn"))
    texts.append(
        "Where no library is named, a step is Cluster Microscope's own implementation of the method cited, built on "
        f"{libraries}; it is not the original authors' code."
    )
    return texts


def as_markdown(texts: list[str], settings: dict[str, object]) -> str:
    def plain(text: str) -> str:
        return re.sub(r"([\\`*_\[\]<>&$~|#])", r"\\\1", " ".join(text.split()))

    rows = "\n".join(f"| {name} | {plain(str(value))} |" for name, value in settings.items() if value not in (None, ()))
    return "\n\n".join(["# Methods", *map(plain, texts), "## Settings", f"| Option | Value |\n| --- | --- |\n{rows}\n"])


def _way(how: dict[str, object]) -> str:
    if source := how.get("source"):
        return f"by accepting {source}"
    return "by cluster" if "clusters" in how else "by gates on genes" if "gate" in how else "by selecting them"


def _cited(step: Step, *words: str) -> str:
    library = f"run by {name} {versions()[name]}" if (name := step.implemented_by) else ""
    inside = "; ".join(filter(None, [step.citation, library, ", ".join(words)]))
    return f" ({inside})" if inside else ""


def _chosen(step: Step, settings: Settings) -> list[str]:
    used = settings.options()
    return [OPTIONS[name].phrase(used[name]) for name in step.settings() if used.get(name) not in (None, ())]


def _filtering(pipeline: Pipeline, found: Found) -> list[str]:
    step, doublets, said = pipeline.settings.filter, pipeline.settings.doublets, []
    if found.kept.limits:
        low = "log total counts or log detected genes" if pipeline.are_counts else "log detected genes"
        mito = f", or over {step.mito_mads:g} above it in mitochondrial share,"
        mito *= pipeline.are_counts and bool(pipeline.data.mitochondrial.any())
        said.append(
            f"Cells over {step.mads:g} median absolute deviations below the "
            f"median{f' of their {step.sample}' * bool(step.sample)}"
            f" in {low}{mito} were removed{_cited(step)}."
        )
    else:
        said.append("Cells were not filtered by quality.")
    if doublets.drop_doublets:
        said.append(f"Cells with a doublet score over {doublets.doublet_limit:g} were removed{_cited(doublets)}.")
    return said


def _preparation(pipeline: Pipeline, found: Found, counts: tuple[int, int]) -> list[str]:
    settings, said = pipeline.settings, []
    if pipeline.are_counts:
        how = _NORMALISED[settings.normalization.normalization].format(citation=settings.normalization.citation)
        said.append(f"Counts were {how}.")
    elif pipeline.data.values in ("per_million", "normalized"):
        said.append("Values were log2-transformed with a pseudo-count of 1.")
    if space := settings.reuse.reuse_pcs:
        said.append(f"Cells were compared in the input's own {space}.")
    else:
        genes, pca = settings.genes, settings.pca
        by = _VARIATION[genes.variation].format(citation=genes.citation)
        chosen = f"The {counts[0]:,} most variable genes ({by})"
        if (other := settings.reduction.reduction) != "pca":
            said.append(f"{chosen} were reduced to {counts[1]} {_REDUCED[other]}.")
        else:
            regressed = f" after regressing out {' and '.join(pca.regress)}" * bool(pca.regress)
            said.append(
                f"{chosen} were {_SCALED[pca.scale]}, and reduced to {counts[1]} principal components{regressed}."
            )
    if not (batch := settings.harmony.batch):
        return said
    if len(pipeline.data.categories[batch].take(found.kept.rows)) == 1:
        return [*said, f"All these cells are of one {batch}, so nothing was corrected."]
    if settings.correction.correction == "cca":
        return [
            *said,
            f"The components were aligned between each {batch} by canonical correlation{_cited(settings.correction)}.",
        ]
    theta = f"theta {settings.harmony.theta:g}"
    return [*said, f"Harmony was applied to correct for {batch}{_cited(settings.harmony, theta)}."]


def _clustering(pipeline: Pipeline, found: Found) -> list[str]:
    settings, groups, said = pipeline.settings, found.clusters.groups, []
    if labels := settings.reuse.reuse_labels:
        said.append(f"The {found.unmerged.count} clusters are the input's own {labels}.")
    else:
        method, graph = settings.method, settings.graph
        if method.input == "graph":
            shared = f"; {graph.citation}" * (graph.weights not in ("knn", "umap"))
            said.append(f"A neighbour graph was built ({', '.join(_chosen(graph, settings))}{shared}).")
        cited = _cited(method, *_chosen(method, settings))
        said.append(f"Clustering with {method.label}{cited} gave {found.unmerged.count} clusters.")
        said += [f"It departs from the published pipeline: {method.departures}"] * bool(method.departures)
        said += found.unmerged.notes
        said += ["The resolution was the one that the program suggested from the data."] * pipeline.suggested
    if groups.count < found.unmerged.count:
        said.append(f"Some were then merged by choice, which left {groups.count}.")
    if stored := settings.reuse.reuse_map:
        return [*said, f"The map is the input's own {stored}."]
    layout = settings.layout
    return [*said, f"Cells were drawn with {layout.label}{_cited(layout, *_chosen(layout, settings))}."]


def _markers(pipeline: Pipeline, found: Found) -> list[str]:
    if found.clusters.groups.count < 2:
        return []
    step = pipeline.settings.markers
    within = f", within each {step.block}" * bool(step.block) + f", beyond a log fold change of {step.lfc:g}" * bool(
        step.lfc
    )
    exact = len(found.clusters.groups.assigned) <= EXACT_UP_TO
    return [
        f"Marker genes were ranked by their mean area under the ROC curve against each other cluster{within} "
        f"({MarkerScoring.citation}).",
        f"Silhouette widths in the components are {'exact' if exact else 'approximated from the centroids'}.",
    ]
