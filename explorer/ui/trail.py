"""Above the map: the way back from a zoom, and what the user has to be told."""

from collections.abc import Callable
from functools import partial

from explorer.state.session import Session
from explorer.ui.parts import Links, Text


def trail(session: Session) -> Links:
    links = Links("trail")

    def link(view: str) -> tuple[str, Callable[[], None]]:
        return view, partial(session.edit, lambda work: work.go_to(view))

    def refresh() -> None:
        if (work := session.work) is None or len(work.views) == 1:
            links.show([])
            return
        inner = [link(name) for name, view in work.views.items() if view.parent == work.at]
        way = [item for view in work.trail[:-1] for item in (link(view), "›")]
        links.show([*way, work.at, *["· zooms here:"] * bool(inner), *inner])

    session.watch(refresh, "work")
    return links


def messages(session: Session) -> tuple[Text, Links]:
    problem, notice = Text("problem"), Links("note")

    def tell() -> None:
        own, hide = session.notice, ("Hide", lambda: session.param.update(notice=None))
        link = [{"copy": own.link}] if own and own.link else []
        notice.show([session.seat.conceal(own.text), *link, *own.choices.items(), hide] if own else [])

    session.watch(lambda: problem.param.update(text=session.seat.conceal(session.problem)), "problem")
    session.watch(tell, "notice")
    return problem, notice
