"""`cluster-microscope`: the dashboard by default, or a subcommand."""

import tempfile
from pathlib import Path
from typing import Any

import click

from explorer import api
from explorer.cli.options import analysis_options, given
from explorer.cli.progress import progress_bars
from explorer.core.cluster.registry import METHODS
from explorer.core.errors import Refusal
from explorer.core.populations import SHAPES
from explorer.core.simulate import Simulation
from explorer.core.validate.robustness import MEASURES
from explorer.engine.presets import PRESETS
from explorer.engine.robustness import YARDSTICKS
from explorer.engine.shelf import project_among
from explorer.engine.sweep import parse_values
from explorer.io.piecewise import write_simulated


class _Commands(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        named = args and args[0] in (*self.commands, "-h", "--help", "--version")
        return super().parse_args(ctx, args if named else ["serve", *args])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (Refusal, OSError) as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="cluster-microscope")
def main() -> None:
    """Cluster single-cell RNA-seq data. With no command, or with only a file, open the dashboard."""


_inputs = click.argument("inputs", nargs=-1, metavar="[INPUT...]", type=click.Path(path_type=Path))
_scheduler = click.option(
    "--scheduler", metavar="ADDRESS", help="A Dask scheduler, for sweeps, bootstraps and robustness runs."
)


@main.command()
@_inputs
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="By default, any free port.")
@click.option("--browser/--no-browser", default=True, help="Open the dashboard in the web browser.")
@_scheduler
@analysis_options
def serve(inputs: tuple[Path, ...], port: int, browser: bool, **options: Any) -> None:
    """Open the dashboard on INPUT (files, folders or archives), or on the sample."""
    dashboard = api.show(inputs or None, port=port, **given(options))
    try:
        click.echo(f"Cluster Microscope is at {dashboard.url} (Ctrl-C stops it)")
        if browser:
            click.launch(dashboard.url)
        dashboard.wait()
    finally:
        dashboard.stop()  # before Python's exit takes the thread pools from under it


@main.command()
@_inputs
@click.option("--address", help="The address to listen at. By default, this computer's on the local network.")
@click.option("--port", type=click.IntRange(0, 65535), default=5006, show_default=True, help="0 takes any free port.")
@click.option(
    "--lesson", "lessons", multiple=True, metavar="FILE|NUMBER",
    help="A lesson of your own, or a built-in one; may be repeated. By default all that are built in.",
)  # fmt: skip
@click.option("--fresh", is_flag=True, help="Begin with a new secret and no students, even if one began today.")
def workshop(inputs: tuple[Path, ...], address: str | None, port: int, lessons: tuple[str, ...], fresh: bool) -> None:
    """Serve a class. Each INPUT is offered as a data set, beside the sample and the simulated ones."""
    import segno

    from explorer.ui.workshop.server import Workshop

    server = Workshop(inputs, lessons, address, port, fresh, click.echo)
    try:
        code = segno.make(server.url, micro=False)
        code.save(picture := str(server.room.folder / "join.png"), scale=16)
        code.terminal(compact=True)
        click.echo(f"Students join at {server.url}")
        click.echo(f"The code is also in {picture}. Ctrl-C ends the workshop.")
        if server.room.is_resumed:
            click.echo("This goes on with the last workshop, and its students' work. --fresh begins a new one.")
        server.wait()
    finally:
        server.stop()


def _writable(_context: object, _option: object, out: Path) -> Path:
    """Find out now, not after the work, if the folder cannot be written."""
    existing = next(folder for folder in (out, *out.resolve().parents) if folder.exists())
    try:
        tempfile.TemporaryFile(dir=existing).close()
    except OSError as error:
        raise Refusal(f"Results cannot be written to {out}: {error.strerror}.") from error
    return out


_folder = click.Path(file_okay=False, path_type=Path)
_out = click.option("--out", required=True, type=_folder, callback=_writable, help="The folder for the results.")
_cache = click.option("--cache/--no-cache", default=True, help="Read and write cached results.")


@main.command()
@_inputs
@_out
@_cache
@click.option("--details", is_flag=True, help="Add QC, doublet and cell-cycle scores, cluster flags and suggested PCs.")
@click.option(
    "--bundle", is_flag=True, help="Add annotated.h5ad, figure.pdf, methods.md, replay.py, report.html and more."
)
@analysis_options
def run(inputs: tuple[Path, ...], out: Path, cache: bool, details: bool, bundle: bool, **options: Any) -> None:
    """Cluster INPUT, or the sample; write cells.csv, markers.csv and summary.json. INPUT may be a project file."""
    with progress_bars() as on_progress:
        options = given(options) | {"cache": cache, "on_progress": on_progress}
        if bundle or project_among(inputs):
            project = api.Project(inputs or None, **options)
            result = project.export(out, details) if bundle else project.result(details)
        else:
            result = api.run(inputs or None, details=details, **options)
    if not bundle:
        result.write(out)
    for note in result.summary["notes"]:
        click.echo(note)
    click.echo(f"{result.summary['clusters']} clusters of {len(result.cells):,} cells were written to {out}")


@main.command()
@_inputs
@_out
@_cache
@click.option(
    "--grid", multiple=True, metavar="OPTION=VALUES",
    help="Such as method=leiden,kmeans or clusters=2:12; may be repeated. By default the resolution's stops.",
)  # fmt: skip
@_scheduler
@analysis_options
def sweep(inputs: tuple[Path, ...], out: Path, cache: bool, grid: tuple[str, ...], **options: Any) -> None:
    """Cluster at many settings; write partitions.csv, scores.csv, agreement.csv and summary.json."""
    values: dict[str, list[Any]] = {}
    for name, _, text in (part.partition("=") for part in grid):
        name = name.strip().replace("-", "_")
        values.setdefault(name, []).extend(parse_values(name, text))
    with progress_bars() as on_progress:
        result = api.sweep(inputs or None, values, cache=cache, on_progress=on_progress, **given(options))
    result.write(out)
    click.echo(f"{len(result.scores)} partitions of {len(result.partitions):,} cells were written to {out}")


class _WithRivals(click.Command):
    """One --against may be followed by several rivals, which click would take for inputs."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spelled: list[str] = []
        for word in args:
            is_rival = word.partition(":")[0].lower() in (*METHODS, *PRESETS, *YARDSTICKS)
            spelled += ["--against", word] if is_rival and spelled[-2:-1] == ["--against"] else [word]
        return super().parse_args(ctx, spelled)


@main.command(cls=_WithRivals)
@_inputs
@_out
@_cache
@click.option(
    "--against", multiple=True, metavar="RIVAL...",
    help="Graph methods (louvain, leiden:resolution=1), recipes (scanpy), random or twin. By default random.",
)  # fmt: skip
@click.option("--measure", default="vi", show_default=True, help=f"The distance: {', '.join(MEASURES)}.")
@click.option("--weighted/--unweighted", default=True, help="Keep the edges' weights, or give all the same.")
@_scheduler
@analysis_options
def robustness(
    inputs: tuple[Path, ...], out: Path, cache: bool, against: tuple[str, ...], measure: str, weighted: bool,
    **options: Any,
) -> None:  # fmt: skip
    """Rewire the graph and see how far the clusters move; write curves.csv and summary.json."""
    with progress_bars() as on_progress:
        result = api.robustness(
            inputs or None, against, measure=measure, weighted=weighted, cache=cache, on_progress=on_progress,
            **given(options),
        )  # fmt: skip
    result.write(out)
    for curve in sorted(result.summary["curves"], key=lambda curve: curve["area"]):
        click.echo("{curve}: area {area:.4f}, clusters {clusters}, rank {rank}".format(**curve))
    for note in result.summary["notes"]:
        click.echo(note)
    click.echo(f"Equal ranks are a tie, and stable does not mean real. The curves were written to {out}")


@main.command()
@_inputs
@_out
@_cache
@_scheduler
@analysis_options
def validate(inputs: tuple[Path, ...], out: Path, cache: bool, **options: Any) -> None:
    """Test whether the clusters are apart and stable; write cells.csv, splits.csv, stability.csv and summary.json."""
    with progress_bars() as on_progress:
        result = api.validate(inputs or None, cache=cache, on_progress=on_progress, **given(options))
    result.write(out)
    for note in result.summary["notes"]:
        click.echo(note)
    for split in result.splits.itertuples():
        click.echo(f"{split.cluster} and {split.neighbor}: {split.verdict}")
    click.echo(f"The results were written to {out}")


@main.command()
def methods() -> None:
    """List the clustering methods."""
    for name, method in METHODS.items():
        click.echo(f"{name:<21} {method.family:<20} {method.about} ({method.citation})")


@main.command()
@click.argument("out", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--cells", default=3000, show_default=True, type=click.IntRange(1, 5_000_000))
@click.option("--genes", default=18_000, show_default=True)
@click.option("--types", default=22, show_default=True)
@click.option("--depth", default=2750, show_default=True, help="The median number of UMIs in a cell.")
@click.option("--seed", default=0, show_default=True, type=click.IntRange(0))
@click.option("--shape", default="nested", show_default=True, type=click.Choice(list(SHAPES)))
@click.option("--samples", default=1, show_default=True, help="Each shifts some genes, as a batch does.")
def simulate(out: Path, **recipe: Any) -> None:
    """Write simulated counts with known cell types to OUT, a new .h5ad file."""
    if out.exists():
        raise Refusal(f"{out} exists already. Choose another name.")
    write_simulated(out, Simulation.of(**recipe))
