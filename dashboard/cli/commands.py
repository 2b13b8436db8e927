"""The list of `ghaut`'s commands, and running one."""

import atexit
import gc
import io
import os
import sys
from typing import Annotated
lazy from importlib.metadata import version

import typer

from dashboard.cli import evidence, fitting, mapping, reporting, runs, serving
from dashboard.cli.guard import GuardedCommand, MapCommand, RiskCommand, SiteCommand
from emulation.errors import InputError, OverwriteError

app = typer.Typer(
    help="Probabilistic hazard maps from runs of a volcanic flow simulator.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.command("serve", cls=GuardedCommand)(serving.serve)
app.command("fit", cls=GuardedCommand)(fitting.fit)
app.command("map", cls=MapCommand)(mapping.map_)
app.command("site", cls=SiteCommand)(mapping.site)
app.command("risk", cls=RiskCommand)(mapping.risk)
app.command("predict", cls=GuardedCommand)(fitting.predict)
app.command("validate", cls=GuardedCommand)(fitting.validate)
app.command("import", cls=GuardedCommand)(runs.import_)
app.command("attach", cls=GuardedCommand)(runs.attach)
app.command("design", cls=GuardedCommand)(runs.design)
app.command("catalogue", cls=GuardedCommand)(evidence.catalogue)
app.command("hindcast", cls=GuardedCommand)(evidence.hindcast)
app.command("sensitivity", cls=GuardedCommand)(evidence.sensitivity)
app.command("report", cls=GuardedCommand)(reporting.report)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"ghaut {version('ghaut')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    pass


def main() -> None:
    """Run the command that the arguments name."""
    # Work is spread over cells, so BLAS's own threads would only compete with it.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(50_000)  # Collecting while libraries load would add a sixth to every start.
    atexit.register(gc.freeze)  # Or Python would collect all of their objects as it exits.
    if isinstance(sys.stdout, io.TextIOWrapper):  # Not every terminal has "×10⁴".
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except (InputError, OverwriteError, OSError, MemoryError) as error:
        sys.exit(f"Error: {str(error) or 'Out of memory.'}")
