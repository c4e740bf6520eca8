"""The choice of what the cells' colours show."""

from explorer.state.painting import BY_CLUSTER, colourings, found_measures
from explorer.state.session import Session
from explorer.ui import widgets


class ColourControls:
    def __init__(self, session: Session) -> None:
        self._session, self._choices, self._findings = session, {"Clusters": BY_CLUSTER}, list[str]()
        self._menu = widgets.select("Colour by", "What the cells' colours show.", self._choices, self._choose)
        self._gene = widgets.gene_input("Gene", "Type a gene's name to paint its expression.", self._paint_gene)
        self.views = self._menu.view, self._gene.view
        session.watch_after_map(self._list_choices, "data")
        session.watch_after_map(self._list_findings, "at_rest")
        session.watch_after_map(self._refresh, "colour_by")

    def _choose(self, choice: tuple[str, str]) -> None:
        self._session.colour_by = choice

    def _paint_gene(self, typed: str | None) -> None:
        data = self._session.data
        if not typed or data is None:
            self._choose(BY_CLUSTER)
        elif (gene := data.find_gene(typed)) is None:
            self._session.complain(f"There is no gene {typed} in these data.")
        else:
            self._session.param.update(problem="", colour_by=("gene", data.genes[gene]))

    def _list_choices(self) -> None:
        if data := self._session.data:
            self._gene.set("", options=sorted(data.genes))
            self._choices = colourings(data)
            self._refresh()

    def _list_findings(self) -> None:
        if (findings := list(found_measures(self._session.shown))) != self._findings:
            self._findings = findings
            self._refresh()

    def _refresh(self) -> None:
        kind, name = chosen = self._session.colour_by
        choices = self._choices | {own: ("finding", own) for own in self._findings}
        if kind in ("gene", "given"):
            choices[f"Gene {name}" if kind == "gene" else name] = chosen
        self._menu.set(chosen if chosen in choices.values() else BY_CLUSTER, options=choices)
        self._gene.set(name if kind == "gene" else "")
