"""A catalogue's charts and findings, as a figure."""

from importlib.metadata import version
from pathlib import Path

from dashboard.export.chart_figure import of_charts
from dashboard.layers import catalogue
from dashboard.layers.caption import Caption
from emulation import Recurrence


def catalogue_figure(found: Recurrence, suffix: str) -> bytes:
    """As PNG, PDF or SVG."""
    name = Path(found.catalogue.name).name
    caption = Caption(
        " ".join(found.warnings()),
        " ".join(found.findings()),
        "The shape and rate are posteriors, after Bayarri et al. (2009).",
        f"Data: {name}. Ghaut {version('ghaut')}.",
    )
    return of_charts(f"The flows of {name}", catalogue.charts(found), caption, suffix)
