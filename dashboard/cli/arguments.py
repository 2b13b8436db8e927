"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

METHOD_NAMES = "censored (default), censored-raw, with-zeros, without-zeros, log or count"
Source = Annotated[
    Path | None,
    Argument(
        metavar="[FIT]",
        help="A fit; an ensemble to fit and cache; or a demonstration: montserrat or colima.",
    ),
]
StoredFit = Annotated[Path, Argument(metavar="FIT", help="A fit, or an ensemble to fit and cache.")]
Output = Annotated[Path, Option("--output", "-o", help="The file to write.")]
ScenarioFile = Annotated[
    Path | None,
    Option(help="A scenario: TOML, or an exported .nc or .tif. Default: the ensemble's own."),
]
Method = Annotated[str | None, Option(help=f"One of {METHOD_NAMES}.")]
Methods = Annotated[list[str] | None, Option("--method", help=f"{METHOD_NAMES}. Can be repeated.")]
HCrit = Annotated[
    float | None, Option(help="The threshold, in the quantity's unit, in place of the scenario's.")
]
Years = Annotated[
    float | None, Option(help="Give probabilities within this many years, not per flow.")
]
Rate = Annotated[
    float | None, Option(help="Flows a year, of those that the volume distribution describes.")
]
Dem = Annotated[Path | None, Option(help="A raster of elevations, in any CRS, for shaded relief.")]
Places = Annotated[
    Path | None, Option("--places", help="A table of places: name, latitude, longitude.")
]
Zones = Annotated[
    Path | None,
    Option(
        "--zones", help="Zones and roads: GeoJSON, GeoPackage, a shapefile (zipped too) or KML."
    ),
]
Evacuate = Annotated[
    list[str] | None,
    Option(metavar="ZONE", help="Give the risk with it emptied too. Can be repeated."),
]
Exposure = Annotated[
    Path | None,
    Option(help="People or buildings: a table, a vector file or a raster. Or 'example'."),
]
Count = Annotated[
    str | None, Option(metavar="COLUMN", help="The exposure's column of counts, or 1 for one each.")
]
Coastline = Annotated[Path | None, Option(help="GeoJSON, GeoPackage, a shapefile, KML and so on.")]
ChartOutput = Annotated[
    Path, Option("--output", "-o", help="Ending in .csv, .nc, .png, .pdf, .svg or .html.")
]
Terrain = Annotated[
    bool, Option("--terrain", help="Fetch Copernicus GLO-30 from the internet, for shaded relief.")
]
Workers = Annotated[int | None, Option(help="Threads to use. Default: one a core.")]
Angles = Annotated[
    Literal["bearing", "ccw-from-east"] | None,
    Option(help="What the direction column means, unless it is named bearing or azimuth."),
]
VolumeUnit = Annotated[
    Literal["m3", "log10", "million-m3", "km3"] | None, Option(help="The volume column's unit.")
]
AngleUnit = Annotated[
    Literal["degrees", "radians"] | None, Option(help="The direction column's unit.")
]
FrictionUnit = Annotated[
    Literal["degrees", "radians", "coefficient"] | None, Option(help="The friction columns' unit.")
]
Columns = Annotated[
    list[str] | None,
    Option(
        "--column",
        metavar="INPUT=COLUMN",
        help="The column of an input, or of `run`. A new name adds an input. Can be repeated.",
    ),
]
Encoding = Annotated[
    str | None, Option(help="That of the tables, such as cp1252, if they are not UTF-8.")
]
NodataIsDry = Annotated[
    bool, Option("--nodata-is-dry", help="Dry cells are nodata, or lie beyond a cropped raster.")
]
NodataIsMissing = Annotated[
    bool, Option("--nodata-is-missing", help="Nodata is unknown, however much it looks like dry.")
]
TrustPairing = Annotated[
    bool, Option("--trust-pairing", help="Accept runs whose maps seem not to follow their inputs.")
]
Ranges = Annotated[
    list[str] | None,
    Option(
        "--range",
        metavar="INPUT=LOW:HIGH",
        help="An input's design range, in its unit: m³ for volume. Can be repeated.",
    ),
]
Scales = Annotated[
    list[str] | None,
    Option(
        "--input-scale",
        metavar="INPUT=SCALE",
        help="The scale on which an input's runs are even: linear, log or log_tan.",
    ),
]
