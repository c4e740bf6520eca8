"""A place to drop the user's own gene lists. They become part of the work."""

from dataclasses import replace
from uuid import uuid4

from explorer.core.errors import Refusal
from explorer.core.naming.gene_lists import GeneList
from explorer.engine.stage import Stage
from explorer.io.gene_lists import read_gene_lists
from explorer.state.opening import Upload
from explorer.state.session import Session
from explorer.ui.data.drop_zone import DropZone


def list_drop(session: Session, label: str, kind: str) -> DropZone:
    slot = session.slot()

    def keep(lists: tuple[GeneList, ...]) -> None:
        session.edit(lambda work: replace(work, lists=work.lists | {kind: lists}))

    def take(upload: Upload) -> None:
        def read() -> tuple[GeneList, ...]:
            if (data := session.data) is None:
                raise Refusal("Open data first.")
            return tuple(own for path in upload.paths for own in read_gene_lists(path, data))

        slot.want((Stage("Reading the gene lists", read, (), uuid4(), transient=True),), keep, session.complain)

    return DropZone(session, label, take)
