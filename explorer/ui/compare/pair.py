"""What the pages on a pair of partitions have in common: the measures of agreement, and selecting shared cells."""

from explorer.core.colours import Coloured
from explorer.core.compare.overlap import Overlap
from explorer.state.session import Session
from explorer.state.shown import Partition
from explorer.ui.grid_plot import MOST_GROUPS
from explorer.ui.parts import Text, number, percent
from explorer.ui.tab import Tab


class PairPage(Tab):
    follows = (*Tab.follows, "pinned", "other")
    how: str  # to read the picture

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._pair: tuple[Partition, Coloured, Coloured] | None = None
        self._heading, self._measures, self._hint = Text("heading"), Text("hint"), Text("hint")
        self.body.objects = [self._heading, self._measures, self._hint]

    def update(self, shown: Partition) -> None:
        a, b = self.session.pinned, self.session.other or shown.clusters
        if a is None:
            self.say("Nothing is pinned. Choose A, and then change any setting to see what moves.")
            return
        self.reveal()
        self._pair, overlap = (shown, a, b), Overlap.of(a.groups, b.groups)
        moves = overlap.split_join()
        self._heading.text = f"Adjusted Rand index {number(overlap.adjusted_rand())}"
        self._measures.text = (
            "1 means the same groups, 0 no more alike than chance.\n"
            f"NMI {number(overlap.normalized_mutual_information())}: the information that they share, from 0 to 1.\n"
            f"Variation of information {number(overlap.variation_of_information())}: what they do not share; 0 is "
            "equal.\n"
            f"Split-join {moves:,} ({percent(moves / (2 * len(a.groups.codes)))}): moves of cells to make them equal."
        )
        many = max(len(a.groups), len(b.groups)) > MOST_GROUPS
        self._hint.text = self.how + f" The {MOST_GROUPS} largest groups are shown." * many
        self.draw(a, b, overlap)

    def draw(self, a: Coloured, b: Coloured, overlap: Overlap) -> None:
        raise NotImplementedError

    def select(self, in_a: int, in_b: int | None = None) -> None:
        if self._pair and self._pair[0] is self.session.shown:
            a, b = self._pair[1].groups, self._pair[2].groups
            title, mask = f"A's {a.names[in_a]}", a.codes == in_a
            if in_b is not None:
                title, mask = f"{title} in B's {b.names[in_b]}", mask & (b.codes == in_b)
            self.session.select_cells(title, mask)
