"""Tables of sites and of risk, as text for a page, a figure or a terminal."""

import numpy as np
import pandas as pd
import xarray as xr

from dashboard.layers.caption import verdict
from emulation.ensemble.zones import describe_size
from emulation.risk.loss import EVACUATED, NOW
from emulation.words import LEAST_CHANCE, amount, capitalised, one_in, percent

UNKNOWN = "unknown"
MOST_ROWS = 20  # On paper.
COVERS = "“It covers” is how much, on average, of a zone is covered by a flow that gets there."
_MARK = " *"


def coverage(row: pd.Series) -> str:
    """How much of a zone a flow covers, on average, when it gets there."""
    if not row["probability"] >= LEAST_CHANCE:
        return ""
    return f"{percent(row['share_reached'])}, {describe_size(row['size_reached'], row['kind'])}"


def _marked(rows: pd.DataFrame) -> list[str]:
    return [f"{name}{_MARK if caveat else ''}" for name, caveat in rows["caveat"].items()]


def footnotes(data: xr.Dataset) -> list[str]:
    """The caveat of each row that is marked."""
    caveats = data["caveat"].to_series()
    return [f"* {name}: {caveat}" for name, caveat in caveats.items() if caveat]


def of_zones(data: xr.Dataset) -> pd.DataFrame:
    """From `hazard.zones`."""
    rows = data.to_dataframe()
    cells = [(*verdict(row), coverage(row)) for _, row in rows.iterrows()]
    return pd.DataFrame(cells, _marked(rows), ["Chance", "Low to high", "It covers"])


def _risk(chance: float, band: str) -> str:
    if np.isnan(chance):
        return UNKNOWN
    return "none" if band == "evacuated" else one_in(chance)


def _loss(value: float) -> str:
    return UNKNOWN if np.isnan(value) else amount(float(f"{value:.2g}"))


def _changed(now: str, evacuated: str) -> str:
    return now if now == evacuated else f"{now} → {evacuated}"


def of_losses(data: xr.Dataset, named: bool) -> pd.DataFrame:
    """From `risk.losses`, with the bands if they are `named`. A figure → itself once evacuated."""
    rows = data.drop_dims("loss", errors="ignore").to_dataframe()
    if len(rows) > MOST_ROWS:  # It may be cut short, so the worst come first.
        order = rows[:-1].sort_values(["expected_loss", "individual_risk"], ascending=False)
        rows = pd.concat([order, rows[-1:]])

    def texts(case: str) -> dict[str, list[str]]:
        bands = [band.removesuffix(", not safe") for band in rows[f"band{case}"]]
        return {
            capitalised(data.attrs["counted"]): list(map(amount, rows[f"exposed{case}"])),
            "Highest risk a year": list(
                map(_risk, rows[f"individual_risk{case}"], bands, strict=True)
            ),
            **({"Band": bands} if named else {}),
            "Expected loss a year": list(map(_loss, rows[f"expected_loss{case}"])),
        }

    now, after = texts(NOW), texts(EVACUATED if f"band{EVACUATED}" in rows else NOW)
    corner = "As now → evacuated" if f"band{EVACUATED}" in rows else None
    table = pd.DataFrame(
        {key: list(map(_changed, now[key], after[key], strict=True)) for key in now}, _marked(rows)
    )
    return table.rename_axis(columns=corner)
