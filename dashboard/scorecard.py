"""Scores set out for reading."""

import pandas as pd


def readable(scores: pd.DataFrame, h_crit: float, unit: str = " (m)") -> pd.DataFrame:
    names = {
        "rmspe": f"RMSPE{unit}",
        "coverage": "95% coverage",
        "interval_length": f"Interval{unit}",
        "p_zero": "P(zero)",
        "brier": f"Brier at {h_crit:g}{unit.replace('(', '').replace(')', '')}",
        "crps": f"CRPS{unit}",
    }
    text = (
        scores[list(names)].map("{:.3f}".format).assign(brier=scores["brier"].map("{:.4f}".format))
    )
    return text.replace("nan", "–").rename(columns=names)


def paper_tables(by_method: dict[str, pd.DataFrame], h_crit: float) -> dict[str, pd.DataFrame]:
    """Tables 4 to 7 of Kyzyurova (2020), with a row for each method."""
    every, dry, wet = (
        readable(
            pd.DataFrame({name: table.loc[row] for name, table in by_method.items()}).T, h_crit
        )
        for row in ("all", "dry", "wet")
    )
    return {
        "Table 4. All test values": every.drop(columns="P(zero)"),
        "Table 5. Mean P(zero) at true zeros": dry[["P(zero)"]],
        "Table 6. Dry test values": dry.drop(columns="P(zero)"),
        "Table 7. Wet test values": wet.drop(columns="P(zero)"),
    }
