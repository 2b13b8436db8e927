"""A report as a PDF of A4 pages. Lengths are in millimetres, and sizes of type in points."""

import io
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib
from fpdf import FPDF, FontFace
from PIL import Image

from dashboard.export import fonts
from dashboard.export.report.blocks import (
    Attached,
    Block,
    Bullets,
    Heading,
    Paragraph,
    Picture,
    TextTable,
)
from dashboard.layers.palette import INK, NOW_COLOUR, QUIET, RULE, WARNING

_FONTS = Path(matplotlib.get_data_path()) / "fonts" / "ttf"
_FILES = {
    ("text", ""): "DejaVuSans",
    ("text", "B"): "DejaVuSans-Bold",
    ("mono", ""): "DejaVuSansMono",
}
_MARGIN = 20
_FOOT = 20
_TALLEST = 222  # Of a picture, which leaves room for a chapter's heading.
_PIXELS_A_MM = 230 / 25.4  # So that a figure's small print is as large as the notes.
_LEAST_SCALE = 0.82  # A picture may shrink to this, to fill a page and not start another.

logging.getLogger("fpdf").setLevel(logging.ERROR)  # `fonts.advice` says what a font lacks.


class _Document(FPDF):
    def __init__(self, title: str, footer: str, texts: Sequence[str]):
        super().__init__(format="A4")
        self._footer = footer
        for (family, style), name in _FILES.items():
            self.add_font(family, style, _FONTS / f"{name}.ttf")
        further = {f"further{i}": path for i, path in enumerate(fonts.further_files(texts))}
        for family, path in further.items():
            self.add_font(family, "", path)
        self.set_fallback_fonts(list(further), exact_match=False)
        self.alias_nb_pages("")  # It would rewrite "{nb}" in anyone's text.
        self.set_title(title)
        self.set_lang("en")
        self.set_margins(_MARGIN, _MARGIN)
        self.set_auto_page_break(True, _FOOT)
        self.add_page()
        self._write(title, 19, "B", after=1)

    def footer(self) -> None:
        self.set_y(-13)
        self._style(7, colour=QUIET)
        self.cell(self.epw - 10, text=self._footer[:125])
        self.cell(10, text=str(self.page_no()), align="R")

    def _style(self, size: float, style: str = "", colour: str = INK, family: str = "text") -> None:
        self.set_font(family, style, size)
        self.set_text_color(colour)

    def _lines(self, text: str, after: float, **options: Any) -> None:
        spacing = 1.4 * self.font_size
        self.multi_cell(0, spacing, text, align="L", new_x="LMARGIN", new_y="NEXT", **options)
        self.ln(after)

    def _write(self, text: str, size: float, style: str = "", after: float = 2) -> None:
        self._style(size, style)
        self._lines(text, after)

    @property
    def _room(self) -> float:
        return self.h - _FOOT - self.y

    def _size_of(self, picture: Picture) -> tuple[float, float]:
        width, height = Image.open(io.BytesIO(picture.png)).size
        scale = min(1 / _PIXELS_A_MM, self.epw / width, _TALLEST / height)
        return scale * width, scale * height

    def _least_height(self, block: Block) -> float:
        """Roughly: of as much of it as should be on one page."""
        match block:
            case Picture():
                return _LEAST_SCALE * self._size_of(block)[1]
            case TextTable(cells):
                return min(6.0 * (len(cells) + 2), _TALLEST / 2)
        return 14.0

    def _heading(self, heading: Heading, following: Sequence[Block]) -> None:
        """It stays with what follows it, and with any table that a paragraph introduces."""
        kept = following[: 2 if isinstance(following[-1], TextTable) else 1]
        needed = 14 + sum(map(self._least_height, kept))
        if heading.chapter or self._room < needed:
            self.add_page()
        elif self.y > self.t_margin:
            self.ln(3)
        is_in_chapter = not heading.chapter and self.page_no() > 1
        self.start_section(heading.text, level=int(is_in_chapter), strict=False)
        self._write(heading.text, 14 if heading.chapter else 10.5, "B", after=1)
        if heading.chapter:
            self.set_draw_color(NOW_COLOUR)
            self.line(self.l_margin, self.y, self.w - self.r_margin, self.y)
            self.ln(3)

    def _paragraph(self, paragraph: Paragraph) -> None:
        if paragraph.kind == "warning":
            self._style(9, "B", WARNING)
            self.set_fill_color("#fbeceb")
            self._lines(paragraph.text, 3, fill=True, padding=2.5)
        elif paragraph.kind == "note":
            self._style(7.5, colour=QUIET)
            self._lines(paragraph.text, 2)
        else:
            self._write(paragraph.text, 9)

    def _bullets(self, bullets: Bullets) -> None:
        self._style(9)
        for item in bullets.items:
            self.cell(5, 1.4 * self.font_size, "•")
            self._lines(item, 1)
        self.ln(1)

    def _table(self, rows: list[list[str]]) -> None:
        """A column's width follows its longest cell, or the longest word of its heading."""
        self._style(7.5)
        self.set_draw_color(RULE)
        self.set_fill_color("#ffffff")
        widths = [
            min(max(map(self.get_string_width, [*cells, *head.split(), "…"])), 55) + 7
            for head, *cells in zip(*rows, strict=True)
        ]
        with (
            self.local_context(line_width=0.1),
            self.table(
                rows,
                col_widths=widths,
                borders_layout="HORIZONTAL_LINES",
                headings_style=FontFace(emphasis="B", color=QUIET),
                line_height=3.8,
                padding=1,
                text_align="LEFT",
                v_align="TOP",
            ),
        ):
            pass
        self.ln(3)

    def _picture(self, picture: Picture) -> None:
        width, height = self._size_of(picture)
        scale = min((self._room - 0.1) / height, 1)
        left = (self.w - scale * width) / 2
        self.image(io.BytesIO(picture.png), left, w=scale * width, alt_text=picture.words)
        self.ln(2)

    def _attached(self, file: Attached) -> None:
        self.embed_file(bytes=file.text.encode(), basename=file.name)
        self._write(file.name, 9, "B", after=1)
        self._style(6.5, family="mono")
        self.set_fill_color("#f6f5f2")
        self._lines(file.printed, 3, fill=True)

    def add(self, block: Block, following: Sequence[Block]) -> None:
        """Write a block. A heading looks at those `following` it."""
        if not isinstance(block, Heading) and self._room < self._least_height(block):
            self.add_page()
        match block:
            case Heading():
                self._heading(block, following)
            case Paragraph():
                self._paragraph(block)
            case Bullets():
                self._bullets(block)
            case TextTable():
                self._table(block.rows)
            case Picture():
                self._picture(block)
            case Attached():
                self._attached(block)


def pdf(title: str, footer: str, blocks: Sequence[Block], texts: Sequence[str]) -> bytes:
    """`texts` are those that may need a further font."""
    document = _Document(title, footer, texts)
    for index, block in enumerate(blocks, 1):
        document.add(block, blocks[index : index + 2])
    return bytes(document.output())
