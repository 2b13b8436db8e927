"""All that a person touches: the command line, the page, notebooks and exports. No statistics."""

# Lazy, so that `ghaut --help` need not import NumPy.
lazy from dashboard.notebook import explore, plot, report

__all__ = ["explore", "plot", "report"]
