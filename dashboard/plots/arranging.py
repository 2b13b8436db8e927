"""How many maps go side by side, so that each is as large as it can be."""

from math import ceil

from emulation.ensemble.geometry import Grid

_LEFT = 0.8  # About how much of a space's height its headings and legend leave to the maps.
PHONE = "(max-width: 599px)"


def aspect(grid: Grid) -> float:
    """Its width over its height."""
    west, south, east, north = grid.bounds
    return (east - west) / (north - south)


def _steps(count: int, grid: Grid) -> dict[int, float]:
    """Each useful number of columns, and the shape of space from which it beats the one before."""
    steps = {1: 0.0}
    rows = count
    for across in range(2, count + 1):
        if ceil(count / across) < rows:
            steps[across] = across * aspect(grid) / rows
            rows = ceil(count / across)
    return steps


def columns(count: int, grid: Grid, shape: float) -> int:
    """In a space whose width over its height is `shape`."""
    return max(across for across, start in _steps(count, grid).items() if start <= shape)


def css(count: int, grid: Grid, selector: str) -> str:
    """The same choice, left to the browser, for a grid that fills a size container.

    On a phone, several maps are two abreast at most, and the page scrolls.
    """
    rules = []
    for across, start in _steps(count, grid).items():
        query = f"@container (min-aspect-ratio: {_LEFT * start:.4f})"
        rules.append(f"{query} {{ {selector} {{ --columns: {across} }} }}")
    if count > 1:
        across = 2 if aspect(grid) < 1.3 else 1
        height = f"{96 / across / max(aspect(grid), 0.5):.0f}vw"
        stacked = f"--columns: {across}; --map-height: {height}; --touch: pan-y"
        rules.append(f"@media {PHONE} {{ {selector} {{ {stacked} }} }}")
    return "\n".join(rules)


def legend_css(grid: Grid, selector: str) -> str:
    """Where one map leaves room at its side, its legend goes there, and the map has its height."""
    card = (
        "position: absolute !important; top: 8px; left: 8px; width: 304px !important; "
        "padding: 8px 0; box-sizing: border-box; background: #fffffff0; border-radius: 6px; "
        "box-shadow: 0 1px 4px #0004; --keys-indent: 8px; --class-row: 1 0 100%"
    )
    # Each tier of height needs its own width, as a query cannot do arithmetic.
    rooms = [
        f"((max-height: {height}px) and (min-width: {height * aspect(grid) + 610:.0f}px))"
        for height in range(300, 1500, 20)
    ]
    return f"@container {' or '.join(rooms)} {{ {selector} {{ {card} }} }}"
