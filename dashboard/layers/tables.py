"""Tables of sites and of risk, as text for a page, a figure or a terminal."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import xarray as xr

from dashboard.layers.caption import verdict
from emulation import Ensemble
from emulation.arrays import Array
from emulation.ensemble.inputs import Input
from emulation.ensemble.readers.places import LABEL_ONLY
from emulation.ensemble.zones import describe_size
from emulation.hazard.deposits import ABOUT_AS_WELL
from emulation.risk.loss import EVACUATED, NOW
from emulation.words import LEAST_CHANCE, amount, capitalised, one_in, percent

UNKNOWN = "unknown"
MOST_ROWS = 20  # On paper.
COVERS = "“It covers” is how much, on average, of a zone is covered by a flow that gets there."
MARK = " *"  # It ends the name of a row that has a footnote.


def sites(data: xr.Dataset) -> xr.Dataset:
    """Some places or zones, less those that are only labels."""
    return data.isel(place=data["status"].to_numpy() != LABEL_ONLY)


def likeliest_first(data: xr.Dataset) -> xr.Dataset:
    """The `sites`, in order. Those with no figure come last."""
    kept = sites(data)
    return kept.sortby(-kept["probability"])


def shortened(table: pd.DataFrame, most: int) -> pd.DataFrame:
    """With no more than so many rows. The last is kept, as it may be the total."""
    return table if len(table) <= most else table.iloc[[*range(most - 1), -1]]


def footnotes_to(table: pd.DataFrame, notes: Iterable[str]) -> list[str]:
    """Those of some `footnotes` that are about the rows of a table."""
    starts = tuple(f"* {name.removesuffix(MARK)}: " for name in table.index)
    return [note for note in notes if note.startswith(starts)]


def coverage(row: pd.Series) -> str:
    """How much of a zone a flow covers, on average, when it gets there."""
    if not row["probability"] >= LEAST_CHANCE:
        return ""
    return f"{percent(row['share_reached'])}, {describe_size(row['size_reached'], row['kind'])}"


def _marked(rows: pd.DataFrame) -> list[str]:
    return [f"{name}{MARK if caveat else ''}" for name, caveat in rows["caveat"].items()]


def footnotes(data: xr.Dataset) -> list[str]:
    """The caveat of each row that is marked."""
    caveats = data["caveat"].to_series()
    return [f"* {name}: {caveat}" for name, caveat in caveats.items() if caveat]


def _greatest(data: xr.Dataset, kind: str) -> list[str]:
    """For each row, the source or the doubt that has the greatest share, if there are any."""
    parts = {each.attrs[kind]: each.to_numpy() for each in data.values() if kind in each.attrs}
    names = [name.removeprefix("the ") if kind == "doubt" else name for name in parts]
    return [
        f"{names[row.argmax()]}, {percent(round(row.max(), 2))}" if np.isfinite(row).all() else ""
        for row in np.transpose(list(parts.values()))
    ]


def _with_shares(table: pd.DataFrame, data: xr.Dataset) -> pd.DataFrame:
    """With a column for the greatest source and for the greatest doubt, where there are several."""
    columns = {"Most from": _greatest(data, "source"), "Most doubt": _greatest(data, "doubt")}
    return table.assign(**{heading: cells for heading, cells in columns.items() if cells})


def _chances(rows: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    return pd.DataFrame(
        [verdict(row) for _, row in rows.iterrows()], names, ["Chance", "Low to high"]
    )


def of_places(data: xr.Dataset) -> pd.DataFrame:
    """From `hazard.places`, less those that are only labels."""
    kept = sites(data)
    rows = kept.to_dataframe()
    table = _chances(rows, list(rows.index))
    if "population" in rows:
        table["People"] = [amount(count) if count >= 0 else "" for count in rows["population"]]
    return _with_shares(table, kept)


def of_zones(data: xr.Dataset) -> pd.DataFrame:
    """From `hazard.zones`."""
    rows = data.to_dataframe()
    table = _chances(rows, _marked(rows))
    table["It covers"] = [coverage(row) for _, row in rows.iterrows()]
    return _with_shares(table, data)


def _two_places(share: float) -> str:
    return UNKNOWN if np.isnan(share) else f"{share:.2f}"


def of_indices(data: xr.Dataset) -> pd.DataFrame:
    """From `hazard.sensitivity`."""
    rows = data[["main", "total", "verdict"]].to_dataframe()
    table = rows[["main", "total"]].map(_two_places).assign(verdict=rows["verdict"])
    table.index = [capitalised(name.replace("_", " ")) for name in rows.index]
    return table.rename(
        columns={"main": "Main index", "total": "Total index", "verdict": "Verdict"}
    )


def _rough(over: Input, value: float) -> str:
    return over.format(over.rounded(float(over.on_first_turn(value))))


def of_hindcast(data: xr.Dataset, ensemble: Ensemble) -> pd.DataFrame:
    """From `hazard.hindcast`: the best flow, those about as good, and the nearest real runs."""
    inputs = ensemble.design.inputs.values()
    best, low, high = (data[key].to_numpy() for key in ("best", "low", "high"))

    def cells(values: Array) -> list[str]:
        return list(map(_rough, inputs, values, strict=True))

    jaccard = data.attrs["jaccard"]
    spans = [a if a == b else f"{a} to {b}" for a, b in zip(cells(low), cells(high), strict=True)]
    rows = {
        "Best fit": [_two_places(jaccard), *cells(best)],
        "About as good": [f"over {max(jaccard - ABOUT_AS_WELL, 0):.2f}", *spans],
    }
    for run, index, values in zip(
        data["run"].values, data["run_jaccard"].values, data["run_inputs"].values.T, strict=True
    ):
        rows[f"Run {run}"] = [_two_places(index), *cells(values)]
    headings = ["Jaccard index", *(capitalised(over.column.replace("_", " ")) for over in inputs)]
    return pd.DataFrame.from_dict(rows, "index", columns=headings)


def _risk(chance: float, band: str) -> str:
    if np.isnan(chance):
        return UNKNOWN
    return "none" if band == "evacuated" else one_in(chance)


def _loss(value: float) -> str:
    return UNKNOWN if np.isnan(value) else amount(float(f"{value:.2g}"))


def _changed(now: str, evacuated: str) -> str:
    return now if now == evacuated else f"{now} → {evacuated}"


def of_losses(data: xr.Dataset, named: bool) -> pd.DataFrame:
    """From `risk.losses`, with the bands if they are `named`. A cell reads "now → evacuated"."""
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

    evacuates = f"band{EVACUATED}" in rows
    now = texts(NOW)
    after = texts(EVACUATED) if evacuates else now
    table = pd.DataFrame(
        {key: list(map(_changed, now[key], after[key], strict=True)) for key in now}, _marked(rows)
    )
    if any("doubt" in each.attrs for each in data.values()):
        ends = zip(rows["expected_loss_low"], rows["expected_loss_high"], strict=True)
        table["Low to high, as now"] = [
            f"{_loss(low)} to {_loss(high)}" if high > 0 else "" for low, high in ends
        ]
    return table.rename_axis(columns="As now → evacuated" if evacuates else None)
