"""Scores set out for reading."""

from collections.abc import Mapping

import pandas as pd

from emulation.ensemble.quantity import Quantity
from emulation.grid.validation import Validation
from emulation.words import heading


def scored_cells(held: Validation) -> str:
    """Which cells the scores are of, in words."""
    return f"{len(held.cells):,} cells wet in three or more runs"


def readable(scores: pd.DataFrame, threshold: str, unit: str = "") -> pd.DataFrame:
    """As text, under headings in the output's `unit`."""
    names = {
        "rmspe": heading("RMSPE", unit),
        "coverage": "95% coverage",
        "interval_length": heading("Interval", unit),
        "p_zero": "P(zero)",
        "brier": f"Brier at {threshold}",
        "crps": heading("CRPS", unit),
    }
    text = scores[list(names)].map("{:.3f}".format)
    text["brier"] = scores["brier"].map("{:.4f}".format)
    return text.replace("nan", "–").rename(columns=names)


def by_method(scores: Mapping[str, pd.DataFrame], values: str) -> pd.DataFrame:
    """A row for each method, of its scores at "all", "dry" or "wet" values."""
    return pd.DataFrame({name: table.loc[values] for name, table in scores.items()}).T


def paper_tables(
    scores: Mapping[str, pd.DataFrame], quantity: Quantity, h_crit: float
) -> dict[str, pd.DataFrame]:
    """Tables 4 to 7 of Kyzyurova (2020), with a row for each method."""
    every, dry, wet = (
        readable(by_method(scores, values), quantity.format(h_crit), quantity.unit)
        for values in ("all", "dry", "wet")
    )
    return {
        "Table 4. All test values": every.drop(columns="P(zero)"),
        "Table 5. Mean P(zero) at true zeros": dry[["P(zero)"]],
        "Table 6. Dry test values": dry.drop(columns="P(zero)"),
        "Table 7. Wet test values": wet.drop(columns="P(zero)"),
    }
