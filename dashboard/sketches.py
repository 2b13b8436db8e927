"""The sidebar's two small pictures, as SVG: far lighter to redraw than a chart."""

import numpy as np

from emulation.ensemble.inputs import Input, scientific
from emulation.hazard.distributions import Direction, FixedVolume, Volume

_FILL = "#c9502e"


def volume_sketch(volume: Volume, design: Input) -> str:
    """The chance of a larger flow, on log scales, over the simulated range."""
    low, high = np.log10([design.low, design.high]) + np.array([-1, 1]) * 0.18 * np.log10(
        design.high / design.low
    )
    at = np.linspace(low, high, 120)
    larger = 10**at < volume.value if isinstance(volume, FixedVolume) else 1 - volume.cdf(10**at)

    def x(log_volume: float) -> float:
        return float(32 + 138 * (log_volume - low) / (high - low))

    y = 16 - 16 * np.log10(np.maximum(larger * 1.0, 1e-4))
    line = " ".join(f"{x(a):.1f},{b:.1f}" for a, b in zip(at, y, strict=True))
    left, right = x(np.log10(design.low)), x(np.log10(design.high))
    return (
        '<svg class="sketch" width="174" height="106" role="img" '
        'aria-label="The chance of a larger flow, against the simulated range">'
        f'<text x="0" y="9">Chance of a larger flow</text>'
        f'<rect x="{left:.1f}" y="14" width="{right - left:.1f}" height="66" fill="#e2e0da"/>'
        f'<polyline points="{line}" fill="none" stroke="{_FILL}" stroke-width="2"/>'
        '<path d="M32 14V80H170" fill="none" stroke="#8b9299"/>'
        '<g text-anchor="end"><text x="29" y="21">100%</text><text x="29" y="51">1%</text>'
        '<text x="31" y="82">0.01%</text></g>'
        f'<g text-anchor="middle"><text x="{left:.1f}" y="92">{scientific(design.low)}</text>'
        f'<text x="{right:.1f}" y="92">{scientific(design.high)}</text>'
        '<text x="101" y="103">simulated range, m³</text></g></svg>'
    )


def compass_rose(direction: Direction) -> str:
    """Each petal's area is its share of the flows."""
    bearings, mass = direction.points()
    shares = np.bincount(((bearings + 7.5) % 360 // 15).astype(int), mass, 24)
    petals = []
    for i in np.flatnonzero(shares > 1e-4):
        r, ends = 34 * np.sqrt(shares[i] / shares.max()), np.radians(15 * i + np.array([-7, 7]))
        (x0, x1), (y0, y1) = r * np.sin(ends), -r * np.cos(ends)
        petals.append(f"M0 0L{x0:.1f} {y0:.1f}A{r:.1f} {r:.1f} 0 0 1 {x1:.1f} {y1:.1f}Z")
    return (
        '<svg class="sketch" width="96" height="106" viewBox="-48 -55 96 106" role="img" '
        'aria-label="Compass rose of flow directions">'
        f'<circle r="36" fill="#e2e0da"/><path d="{"".join(petals)}" fill="{_FILL}"/>'
        '<g text-anchor="middle"><text y="-39">N</text><text x="42" y="4">E</text>'
        '<text y="46">S</text><text x="-43" y="4">W</text></g></svg>'
    )
