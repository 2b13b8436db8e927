"""The charts by which a catalogue's fit is judged."""

import numpy as np

from dashboard.layers.chart import Axis, Chart, areas, band, dots, lines, shape, words
from dashboard.layers.palette import INK, NOW_COLOUR, RULE
from dashboard.layers.planes import round_values
from emulation.arrays import Array
from emulation.scenario.recurrence import Recurrence
from emulation.words import scientific

_MOST_DOTS = 2000
_LEFT_OUT = "#a9adb3"
_PETAL = "#c9502e"


def _thinned(count: int) -> Array:
    """Indices that are closer together at the start, where a rank's logarithm changes fastest."""
    return np.unique(np.geomspace(1, count, _MOST_DOTS).round().astype(int)) - 1


def _decades(label: str, values: Array) -> Axis:
    low = np.floor(np.log10(values.min()))
    high = np.ceil(np.log10(values.max()) + 1e-9)
    powers = (10 ** np.arange(low, high + 1, (high - low) // 6 + 1)).tolist()
    return Axis(label, 0.8 * 10**low, 10**high, {each: scientific(each) for each in powers}, True)


def exceedance(found: Recurrence) -> Chart:
    """The rate of flows over each volume: as observed, and by the Pareto with its band."""
    largest_first = np.sort(found.catalogue.volume[found.in_window])[::-1]
    ranks = _thinned(len(largest_first))
    volume = largest_first[ranks]
    observed = (ranks + 1) / found.years
    across = _decades("Volume (m³)", np.append(largest_first, found.complete))
    up = _decades("Flows a year, of this or more", np.append(observed, observed[0] / 2))
    x = np.geomspace(found.complete, across.high, 40)
    low, middle, high = found.rate_over(x).clip(up.low / 10)
    counted = volume >= found.complete
    layers = [
        areas([band(x, low, high, NOW_COLOUR)]),
        lines([shape(x, middle, NOW_COLOUR)]),
        lines([shape([found.complete] * 2, [up.low, up.high], RULE)], "Dashed"),
        dots(volume[~counted], observed[~counted], _LEFT_OUT),
        dots(volume[counted], observed[counted]),
    ]
    note = (
        "The Pareto, with its 90% band. Dots should follow it from the dashed line on. "
        f"Suggested: {scientific(found.suggested)} m³."
    )
    return Chart("How often each volume is passed", note, (across, up), layers)


def cumulative(found: Recurrence) -> Chart:
    """The count over time of all the flows that are large enough, against a steady rate."""
    time = found.catalogue.time[found.catalogue.volume >= found.complete]
    before = np.count_nonzero(time < found.start)
    ranks = np.unique(np.linspace(0, len(time) - 1, _MOST_DOTS).astype(int))
    steps = time[ranks].repeat(2), np.column_stack([ranks, ranks + 1]).ravel()
    shares = np.linspace(0, 1, 41)
    x = found.start + found.years * shares
    even = before + found.count * shares
    spread = found.steady_within
    first = min(found.start, time[0])
    last = max(found.end, time[-1])
    margin = (last - first) / 40
    layers = [
        areas(
            [band(x, (even - spread).clip(before), (even + spread).clip(max=even[-1]), NOW_COLOUR)]
        ),
        lines([shape(*steps, INK), shape(x, even, NOW_COLOUR)]),
        lines([shape([end] * 2, [0, 1.05 * len(time)], RULE) for end in x[[0, -1]]], "Dashed"),
    ]
    years = {year: f"{year:.10g}" for year in round_values(first, last).tolist()}
    axes = (
        Axis("Year", first - margin, last + margin, years),
        Axis("Flows so far", 0, 1.05 * len(time)),
    )
    note = "A steady rate keeps within the band, between the dashed lines."
    return Chart("The count over time", note, axes, layers)


def rose(found: Recurrence) -> Chart:
    """Each petal's area is its share of the bearings."""
    seen = found.bearings
    turn = np.linspace(0, 2 * np.pi, 73)
    petals = []
    for sector in np.flatnonzero(seen):
        angles = 2 * np.pi / len(seen) * (sector + np.linspace(-0.48, 0.48, 6))
        radius = np.sqrt(seen[sector] / seen.max())
        x, y = np.append(0, radius * np.sin(angles)), np.append(0, radius * np.cos(angles))
        petals.append(shape(x, y, _PETAL, f"{seen[sector]:g} about {360 * sector / len(seen):g}°"))
    layers = [
        lines([shape(np.sin(turn), np.cos(turn), RULE)], "Guide"),
        areas(petals, "Bin"),
        words([0, 1.13, 0, -1.13], [1.13, 0, -1.13, 0], "NESW"),
    ]
    note = f"A petal's area is its share. The largest has {seen.max():g}." if len(seen) else ""
    return Chart("Directions", note or "There are no bearings.", None, layers)


def charts(found: Recurrence) -> list[Chart]:
    """All three."""
    return [exceedance(found), cumulative(found), rose(found)]
