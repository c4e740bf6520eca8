"""Progress bars, a line for each stage."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from explorer.engine.request import Progress


@contextmanager
def progress_bars() -> Iterator[Callable[[Progress], None] | None]:
    """Only on a terminal: in a script, stderr is kept for what went wrong."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich import console, progress

    columns = progress.TextColumn("{task.description}"), progress.BarColumn(), progress.TimeElapsedColumn()
    tasks: dict[str, progress.TaskID] = {}
    lock = threading.Lock()
    with progress.Progress(*columns, console=console.Console(stderr=True), transient=True) as bars:

        def show(news: Progress) -> None:
            with lock:
                for key in news.stage.lineage - {news.stage.key}:
                    if key in tasks:
                        bars.update(tasks[key], visible=False)
                if news.stage.key not in tasks:
                    tasks[news.stage.key] = bars.add_task(news.stage.label, total=None)
                if news.fraction is not None:
                    bars.update(tasks[news.stage.key], total=1, completed=news.fraction, visible=news.fraction < 1)

        yield show
