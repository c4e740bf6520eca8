"""What a lesson can ask of the screen, and the small formulas in which it asks."""

import ast
import inspect
from dataclasses import dataclass
from typing import Any

import numpy as np
from simpleeval import SimpleEval

from explorer.core.compare.overlap import Overlap
from explorer.core.errors import Refusal
from explorer.core.grouping import Grouping
from explorer.engine.naming import gene_number
from explorer.engine.settings import OPTIONS
from explorer.state.scene import perhaps
from explorer.state.session import Session
from explorer.state.shown import Partition
from explorer.state.staging import one_of

# The figures that panels show, by what the student must do to see them.
READINGS = {
    name: way
    for way, names in {
        "Open the table under Markers": "top_gene top_share summary effect confounded",
        "Open the table under Markers, with p-values under Options": "significant",
        "Open Silhouette": "silhouette weakest",
        "Open Validate, Split test": "split distinct",
        "Press Noise twin, and open Validate, Twin": "real_silhouette twin_silhouette twin_significant",
        "Open Validate, Bootstrap": "least_stable",
        "Open Validate, Rewiring, and press Run": "area rival_area",
        "Open Tree, Steps": "step last_step groups broken score",
        "Open Sweep, choose a score and press Run": "swept sweep_lowest sweep_highest sweep_best",
        "Open Samples": "flagged",
        "Open Data, Batch": "mixing",
        "Choose Graph below the map, and click a cell": "nearest edges edges_out heaviest",
    }.items()
    for name in names.split()
}
_SYNTAX = (
    ast.Expression, ast.BoolOp, ast.And, ast.Or, ast.UnaryOp, ast.Not, ast.USub, ast.BinOp, ast.Add, ast.Sub, ast.Div,
    ast.Compare, ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Call, ast.Name, ast.Load, ast.Constant,
)  # fmt: skip
_NEARLY_ALL = 0.9
_ENOUGH_CELLS = 2000


class Facts:
    """Each public property and method is a word of the formulas, beside the readings and the options."""

    def __init__(self, session: Session, shown: Partition) -> None:
        self._session, self._shown, self._groups = session, shown, shown.clusters.groups

    def __getitem__(self, name: str) -> Any:
        if name in VALUES:
            return getattr(self, name)
        if name in OPTIONS:
            return self._shown.pipeline.settings.options().get(name) or (0 if OPTIONS[name].kind is not str else "")
        for figures in self._session.readings.values():
            if name in figures:
                return figures[name]
        raise Refusal(f"{READINGS[name]}, and wait for the result.")

    @property
    def clusters(self) -> int:
        return self._groups.count

    @property
    def cells(self) -> int:
        return len(self._groups.codes)

    @property
    def smallest(self) -> int:
        return int(self._groups.sizes[: self._groups.count].min(initial=self.cells))

    @property
    def selected(self) -> int:
        return int(self._session.selection.mask.sum()) if self._session.selection else 0

    @property
    def cluster(self) -> str:
        """The number of the selected one."""
        selection = self._session.selection
        return self._groups.names[selection.cluster] if selection and selection.cluster is not None else ""

    @property
    def zoomed(self) -> bool:
        return self._shown.work.view.parent is not None

    @property
    def painted(self) -> str:
        """The gene or annotation that colours the map."""
        return self._session.colour_by[1]

    @property
    def exported(self) -> bool:
        return any(own.get("exported") is self._shown.work.names for own in self._session.readings.values())

    @property
    def twin_clusters(self) -> int:
        if not (twin := self._session.twin_shown):
            raise Refusal("Press Noise twin, and wait for its map.")
        return twin.clusters.groups.count

    def ari(self, annotation: str) -> float:
        return Overlap.of(self._annotation(annotation), self._groups).adjusted_rand()

    def pieces(self, annotation: str, group: str) -> int:
        """How many clusters hold a twentieth or more of that group's cells."""
        return int((self._shared(annotation, group) >= 0.05 * self._shared(annotation, group).sum()).sum())

    def match(self, annotation: str, group: str) -> float:
        """The Jaccard index of that group and the cluster most like it."""
        shared = self._shared(annotation, group)
        return float((shared / (self._groups.sizes + shared.sum() - shared)).max())

    def pure(self, annotation: str) -> int:
        """How many clusters are nearly all of one group."""
        counts = Overlap.of(self._groups, self._annotation(annotation)).counts.toarray()
        return int((counts.max(axis=1) >= _NEARLY_ALL * counts.sum(axis=1))[: self._groups.count].sum())

    def named(self, name: str) -> int:
        return len(self._named(name))

    def share(self, gene: str, name: str = "") -> float:
        """Of the selected cells, or of those with a name, that have the gene."""
        data, selection = self._shown.pipeline.data, self._session.selection
        if not (name or selection):
            raise Refusal("Select some cells first.")
        rows = self._named(name) if name or not selection else self._shown.kept.rows[selection.mask]
        rows = rows[:: 1 + len(rows) // _ENOUGH_CELLS]
        return data.matrix.rows(rows)[:, gene_number(data, gene)].nnz / max(len(rows), 1)

    def _named(self, name: str) -> np.ndarray:
        names = self._shown.work.names
        return np.flatnonzero(np.array([own.casefold() == name.casefold() for own in names.names])[names.codes])

    def _annotation(self, name: str) -> Grouping:
        known = self._shown.pipeline.data.categories
        return known[one_of(name, known, "annotation")].take(self._shown.kept.rows)

    def _shared(self, annotation: str, group: str) -> np.ndarray:
        labels = self._annotation(annotation)
        own = labels.codes == labels.names.index(one_of(group, labels.names, "group"))
        return np.bincount(self._groups.codes[own], minlength=len(self._groups))


VALUES = [name for name, own in vars(Facts).items() if isinstance(own, property)]
FUNCTIONS = [name for name, own in vars(Facts).items() if inspect.isfunction(own) and name[0] != "_"]


@dataclass(frozen=True)
class Formula:
    text: str
    line: int

    def __post_init__(self) -> None:
        try:
            nodes = list(ast.walk(ast.parse(self.text, mode="eval")))
        except (SyntaxError, ValueError, RecursionError) as error:
            raise Refusal(f"The formula {self.text!r} cannot be read. Equality is written ==.") from error
        if not all(isinstance(node, _SYNTAX) for node in nodes):
            raise Refusal("A formula has only facts, numbers, quoted words, comparisons, + - /, and, or and not.")
        calls = [node for node in nodes if isinstance(node, ast.Call)]
        for call in calls:
            if (name := ast.unparse(call.func)) not in FUNCTIONS:
                raise Refusal(f"There is no function {name!r}.{perhaps(name, FUNCTIONS)}")
            wanted = list(inspect.signature(getattr(Facts, name)).parameters.values())[1:]
            are_words = all(isinstance(own, ast.Constant) and isinstance(own.value, str) for own in call.args)
            if not (are_words and sum(own.default is own.empty for own in wanted) <= len(call.args) <= len(wanted)):
                raise Refusal(f"{name} takes, in quotes: {', '.join(own.name for own in wanted)}.")
        for compared in (node for node in nodes if isinstance(node, ast.Compare)):
            declared, other = OPTIONS.get(ast.unparse(compared.left)), compared.comparators[0]
            if declared and declared.choices and isinstance(other, ast.Constant) and other.value:
                declared.checked(other.value)
        known = [*VALUES, *READINGS, *OPTIONS]
        for node in nodes:
            if isinstance(node, ast.Name) and node.id not in known and node not in [call.func for call in calls]:
                raise Refusal(f"There is no fact {node.id!r}; a word needs quotes.{perhaps(node.id, known)}")

    def value(self, session: Session) -> Any:
        """Refuses, with what the student must do, while the screen does not show it."""
        if not (session.shown and session.shown is session.at_rest and session.is_current):
            raise Refusal("Wait until the clusters are on the screen.")
        facts = Facts(session, session.shown)
        try:
            return SimpleEval(names=facts, functions={name: getattr(facts, name) for name in FUNCTIONS}).eval(self.text)
        except (TypeError, ZeroDivisionError) as error:
            raise Refusal(f"Line {self.line} of the lesson cannot be worked out: {error}.") from error
