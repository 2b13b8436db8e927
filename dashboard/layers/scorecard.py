"""Scores set out for reading."""

import pandas as pd

from emulation.ensemble.quantity import Quantity
from emulation.words import heading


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
    text = (
        scores[list(names)].map("{:.3f}".format).assign(brier=scores["brier"].map("{:.4f}".format))
    )
    return text.replace("nan", "–").rename(columns=names)


def paper_tables(
    by_method: dict[str, pd.DataFrame], quantity: Quantity, h_crit: float
) -> dict[str, pd.DataFrame]:
    """Tables 4 to 7 of Kyzyurova (2020), with a row for each method."""
    every, dry, wet = (
        readable(
            pd.DataFrame({name: table.loc[row] for name, table in by_method.items()}).T,
            quantity.format(h_crit),
            quantity.unit,
        )
        for row in ("all", "dry", "wet")
    )
    return {
        "Table 4. All test values": every.drop(columns="P(zero)"),
        "Table 5. Mean P(zero) at true zeros": dry[["P(zero)"]],
        "Table 6. Dry test values": dry.drop(columns="P(zero)"),
        "Table 7. Wet test values": wet.drop(columns="P(zero)"),
    }
