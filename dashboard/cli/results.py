"""Writing a computed product, and printing what it says of itself."""

from pathlib import Path

from dashboard.cli.progress import say
from dashboard.export.choices import Offer
from dashboard.export.result import Result
from emulation import files
from emulation.grid.status import Status

_MOST_FOOTNOTES = 10


def describe(result: Result) -> None:
    """Print its words, and any table."""
    attrs = result.data.attrs
    for key in "title", "finding", "assumptions", "limits", "note", "comment":
        if attrs.get(key):
            print(attrs[key])
    if attrs.get("status", Status.FITTED.label) != Status.FITTED.label:
        say(f"{attrs['site']}: {attrs['status']}.")
    if (table := result.product.table(result.data, result.fit.ensemble)) is not None:
        print(table.to_string(max_rows=40))
    footnotes = result.product.footnotes(result.data)
    for footnote in footnotes[:_MOST_FOOTNOTES]:
        print(footnote)
    if len(footnotes) > _MOST_FOOTNOTES:
        print(f"* {len(footnotes) - _MOST_FOOTNOTES} more have a caveat, which the CSV gives.")


def announce(output: Path, font_advice: str = "") -> None:
    """Print that a file was written."""
    print(f"Wrote {output}")
    say(font_advice)


def write(output: Path, result: Result, suffix: str, offer: Offer | None = None) -> None:
    """Write it, and then describe it."""
    files.write_bytes(output, result.render(suffix, offer))
    describe(result)
    announce(output, result.font_advice(suffix))
