"""The sidebar's small pictures of a distribution, as SVG: far lighter to redraw than a chart."""

from html import escape

import numpy as np

from emulation.scenario.marginal import Marginal

_FILL = "#c9502e"
_PETALS = 24


def _exceedance(marginal: Marginal) -> str:
    """The chance of a greater value, on a log scale, over the simulated range."""
    over = marginal.over
    at = np.linspace(0, 1, 120)
    below = np.append(0, np.cumsum(marginal.mass))[np.searchsorted(marginal.unit, at)]
    y = 16 - 16 * np.log10(np.maximum(1 - below, 1e-4))
    line = " ".join(f"{34 + 134 * a:.1f},{b:.1f}" for a, b in zip(at, y, strict=True))
    title = escape(f"Chance of a greater {over.label}", quote=True)
    return (
        f'<svg class="sketch" width="174" height="106" role="img" aria-label="{title}">'
        f'<text x="0" y="9">{title}</text>'
        '<rect x="34" y="14" width="134" height="66" fill="#e2e0da"/>'
        f'<polyline points="{line}" fill="none" stroke="{_FILL}" stroke-width="2"/>'
        '<g text-anchor="end"><text x="31" y="21">100%</text><text x="31" y="51">1%</text>'
        f'<text x="32" y="82">0.01%</text><text x="168" y="92">{escape(over.format(over.high))}'
        f'</text></g><text x="34" y="92">{escape(over.format(over.low))}</text>'
        '<text x="101" y="103" text-anchor="middle">simulated range</text></svg>'
    )


def _rose(marginal: Marginal) -> str:
    """Each petal's area is its share of the flows."""
    over = marginal.over
    assert over.period
    turns = over.from_unit(marginal.unit) / over.period
    shares = np.bincount(np.rint(turns * _PETALS).astype(int) % _PETALS, marginal.mass, _PETALS)
    petals = []
    for i in np.flatnonzero(shares > 1e-4):
        radius = 34 * np.sqrt(shares[i] / shares.max())
        ends = 2 * np.pi / _PETALS * (i + np.array([-0.47, 0.47]))
        x0, x1 = radius * np.sin(ends)
        y0, y1 = -radius * np.cos(ends)
        arc = f"A{radius:.1f} {radius:.1f} 0 0 1 {x1:.1f} {y1:.1f}"
        petals.append(f"M0 0L{x0:.1f} {y0:.1f}{arc}Z")
    top, right, bottom, left = "NESW" if over.compass else ("0", "", f"{over.period / 2:.3g}", "")
    return (
        '<svg class="sketch" width="96" height="106" viewBox="-48 -55 96 106" role="img" '
        f'aria-label="Rose of {escape(over.label, quote=True)}">'
        f'<circle r="36" fill="#e2e0da"/><path d="{"".join(petals)}" fill="{_FILL}"/>'
        f'<g text-anchor="middle"><text y="-39">{top}</text><text x="42" y="4">{right}</text>'
        f'<text y="46">{bottom}</text><text x="-43" y="4">{left}</text></g></svg>'
    )


def sketch(marginal: Marginal) -> str:
    """A rose for an input that has a period, and a curve for any other."""
    return _rose(marginal) if marginal.over.period else _exceedance(marginal)
