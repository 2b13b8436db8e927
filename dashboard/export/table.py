"""Curves and tables as CSV."""

import pandas as pd
import xarray as xr

_PROVENANCE = (
    "site",
    "status",
    "method",
    "h_crit",
    "hazard",
    "period",
    "counted",
    "bounds",
    "assumptions",
    "limits",
    "note",
    "source",
    "comment",
    "ghaut_version",
)


def _as_text(value: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(tuple("=+-@"))
    return f"'{value}" if is_formula else value


def _rows(data: xr.Dataset) -> pd.DataFrame:
    """A source's column has its name, which a variable cannot."""
    named = {key: each.attrs["long_name"] for key, each in data.items() if "source" in each.attrs}
    return data.to_dataframe().reset_index().rename(columns=named)


def csv(data: xr.Dataset | pd.DataFrame) -> bytes:
    """A row for each value, each with its provenance. A value that does not exist is left empty."""
    table = _rows(data) if isinstance(data, xr.Dataset) else data
    table = table.rename(columns={"model": "method"}).rename(columns=_as_text)
    table = table.assign(
        **{key: data.attrs[key] for key in _PROVENANCE if key in data.attrs and key not in table}
    )
    # The byte-order mark is how Excel knows UTF-8.
    return table.map(_as_text).to_csv(index=False, float_format="%.8g").encode("utf-8-sig")
