"""A report as one HTML file, with no script."""

from base64 import b64encode
from collections.abc import Sequence
from html import escape

from dashboard import assets
from dashboard.export.report.blocks import (
    Attached,
    Block,
    Bullets,
    Heading,
    Paragraph,
    Picture,
    TextTable,
)
from dashboard.plots import markup
from dashboard.plots.markup import tag


def _data(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{b64encode(content).decode()}"


def _element(block: Block) -> str:
    match block:
        case Heading(text, chapter):
            return tag("h2" if chapter else "h3", text)
        case Paragraph(text, kind):
            return tag("p", text, kind)
        case Bullets(items):
            return f"<ul>{''.join(tag('li', item) for item in items)}</ul>"
        case TextTable(cells):
            return markup.table("", cells)
        case Picture(png, words):
            return f'<img alt="{escape(words)}" src="{_data("image/png", png)}">'
        case Attached(name, text):
            link = f'href="{_data("application/toml", text.encode())}" download="{escape(name)}"'
            return f"<p><a {link}>{escape(name)}</a></p>{tag('pre', block.printed)}"


def html(title: str, footer: str, blocks: Sequence[Block]) -> bytes:
    """It prints with each chapter on a new page."""
    head = (
        '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<link rel="icon" href="data:,"><title>{escape(title)}</title>'
        f"<style>{assets.text('report.css')}</style>"
    )
    body = "\n".join([tag("h1", title), *map(_element, blocks), tag("footer", footer)])
    page = f'<!doctype html>\n<html lang="en"><head>{head}</head><body>{body}</body></html>'
    return page.encode()
