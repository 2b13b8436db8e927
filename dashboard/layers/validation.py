"""The charts of how methods fare on runs that they have not seen."""

from collections.abc import Mapping

import pandas as pd

from dashboard.layers.chart import Axis, Chart, lines, shape
from dashboard.layers.palette import INK, METHOD_COLOURS, RULE
from emulation.ensemble.quantity import Quantity
from emulation.words import capitalised

_SHARE = Axis("Share", 0, 1.02)


def _outline(histogram: pd.DataFrame, column: str, colour: str) -> dict:
    x = histogram[["from", "to"]].to_numpy().ravel()
    return shape(x, histogram[column].to_numpy().repeat(2), colour)


def zero_charts(histograms: Mapping[str, pd.DataFrame]) -> list[Chart]:
    """From each method's `zero_histogram`."""
    axes = Axis("Predicted chance of being dry", -0.02, 1.02), _SHARE
    words = {
        "dry": ("Where the test run was dry", "The paper’s Figure 6. Best at 1."),
        "all": ("At all test values", "The paper’s Figure 7. Best at 0 and 1."),
    }
    return [
        Chart(
            title,
            note,
            axes,
            [lines(_outline(each, column, METHOD_COLOURS[m]) for m, each in histograms.items())],
        )
        for column, (title, note) in words.items()
    ]


def reliability_chart(tables: Mapping[str, pd.DataFrame], threshold: str) -> Chart:
    """From each method's `reliability`."""
    curves = [shape(t["predicted"], t["observed"], METHOD_COLOURS[m]) for m, t in tables.items()]
    return Chart(
        f"Reliability at {threshold}",
        "Above the diagonal understates hazard.",
        (Axis("Predicted chance", 0, 1), Axis("Observed share", 0, 1)),
        [lines([shape([0, 1], [0, 1], RULE)], "Dashed"), lines(curves)],
    )


def value_chart(histogram: pd.DataFrame, quantity: Quantity) -> Chart:
    """From `wet_value_histogram`."""
    across = Axis(f"log(1 + {quantity.heading})", 0, histogram["to"].max())
    return Chart(
        f"{capitalised(quantity.noun)} in the runs, where not zero",
        "The paper’s Figure 1.",
        (across, Axis("Share", 0, 1.05 * histogram["share"].max())),
        [lines([_outline(histogram, "share", INK)])],
    )
