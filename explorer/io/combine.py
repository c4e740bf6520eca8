"""Several samples as one."""

import numpy as np
import pandas as pd

from explorer.core.errors import Refusal
from explorer.core.matrix import Matrix
from explorer.io.genes import distinct, without_versions
from explorer.io.sample import Sample
from explorer.io.values import KINDS

SAMPLE = "sample"
_LEAST_SHARED = 0.1  # of the shorter list of genes


def combine(samples: dict[str, Sample], shared_only: bool) -> Sample:
    """The genes get a column `everywhere`, and the cells one that names their sample."""
    parts = list(samples.values())
    if len(kinds := {part.values: name for name, part in samples.items()}) > 1:
        held = " and ".join(f"{name} holds {KINDS[kind]}" for kind, name in kinds.items())
        raise Refusal(f"The inputs cannot be joined: {held}. Give the counts of all.")
    keys = _gene_keys(samples)
    genes = pd.concat([part.genes.set_axis(key) for part, key in zip(parts, keys, strict=True)])
    listed = genes.index.value_counts()
    # Where only some inputs know a gene's symbol, take it from those.
    named = genes.iloc[np.argsort((genes["name"] == genes["id"]).to_numpy(), kind="stable")]
    genes = named[~named.index.duplicated()].loc[genes.index.unique()]
    genes = genes.assign(everywhere=listed[genes.index] == len(parts))

    common = [note for note in parts[0].notes if all(note in part.notes for part in parts)]
    notes = [f"{len(parts)} inputs became samples: {', '.join(samples)}.", f"For each: {' '.join(common)}"]
    own = {name: [note for note in part.notes if note not in common] for name, part in samples.items()}
    notes += [f"{name}: {' '.join(some)}" for name, some in own.items() if some]
    if partial := int((~genes["everywhere"]).sum()):
        fate = (
            "They were left out."
            if shared_only
            else "They count as zero where they are not listed, so they do not shape the clusters; "
            "as markers they may only reflect that."
        )
        notes.append(f"{partial:,} of {len(genes):,} genes are not listed by every input. {fate}")
    genes = genes[genes["everywhere"]] if shared_only else genes
    places = [(part.matrix, genes.index.get_indexer(key)) for part, key in zip(parts, keys, strict=True)]

    earlier = f"{SAMPLE} (in the file)"
    while any(earlier in part.cells for part in parts):
        earlier += " again"
    cells = pd.concat([part.cells.rename(columns={SAMPLE: earlier}) for part in parts])
    cells.insert(0, SAMPLE, np.repeat(list(samples), [part.matrix.cells for part in parts]))
    if any(part.embeddings for part in parts):
        notes.append("The inputs' own components and maps do not share their axes, so they cannot be reused.")
    alternatives = {
        among: tuple(name for name in names if all(name in part.alternatives[among] for part in parts))
        for among, names in parts[0].alternatives.items()
    }
    finished = all(part.finished for part in parts)
    return Sample(
        Matrix.stack(places, len(genes)), parts[0].values, cells, genes, {}, finished, alternatives, tuple(notes)
    )


def _gene_keys(samples: dict[str, Sample]) -> list[pd.Index]:
    """Genes are matched by id or by name, whichever matches more."""
    tables = [part.genes for part in samples.values()]
    by_id = [pd.Index(distinct(without_versions(table["id"].to_numpy(object)))) for table in tables]
    by_name = [pd.Index(distinct(table["name"].to_numpy(object))) for table in tables]

    def shares(keys: list[pd.Index]) -> list[float]:
        return [key.isin(keys[0]).sum() / max(1, min(len(key), len(keys[0]))) for key in keys]

    real_ids = all(table["id"].nunique() > 0.9 * len(table) for table in tables)  # some files hold placeholders
    keys = by_id if real_ids and min(shares(by_id)) >= 0.9 * min(shares(by_name)) else by_name
    if min(shares(keys)) < _LEAST_SHARED:
        names, odd = list(samples), int(np.argmin(shares(keys)))
        raise Refusal(
            f"{names[0]} and {names[odd]} have almost no genes in common: one has {', '.join(keys[0][:2])} and "
            "the other "
            f"{', '.join(keys[odd][:2])}. They must be of one species and name their genes alike. "
            "A table that describes the cells is added as an annotation table (--annotations)."
        )
    return keys
