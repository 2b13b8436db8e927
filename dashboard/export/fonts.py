"""Finding installed fonts for the characters that matplotlib's own font lacks."""

import logging
import warnings
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

from emulation.words import some

USUAL = "DejaVu Sans"

# `advice` says it once, and says what to do.
warnings.filterwarnings(
    "ignore", r"Glyph \d+ .* missing from|Matplotlib currently does not support"
)


# A bold title in a script that has no bold font is no cause for a warning.
logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)


def _lacking(path: str, characters: Iterable[str]) -> frozenset[str]:
    font = FT2Font(path)
    return frozenset(each for each in characters if not font.get_char_index(ord(each)))


def _plainest_first(path: str) -> tuple[bool, bool, str]:
    name = path.casefold()
    styled = any(word in name for word in ("bold", "italic", "oblique", "light", "thin", "black"))
    return styled, "sans" not in name, name


@lru_cache(maxsize=32)
def _search(characters: frozenset[str]) -> tuple[tuple[str, ...], frozenset[str]]:
    """The files of fonts that have the characters, and the characters that none has."""
    paths: list[str] = []
    # Not matplotlib's own list, which misses a font that was installed after its first run.
    for path in sorted(font_manager.findSystemFonts() if characters else [], key=_plainest_first):
        with suppress(RuntimeError, OSError, NotImplementedError):  # A font that it cannot draw.
            if (left := _lacking(path, characters)) != characters:
                font_manager.fontManager.addfont(path)
                paths.append(path)
                characters = left
        if not characters:
            break
    return tuple(paths), characters


def _unusual(texts: Iterable[str]) -> frozenset[str]:
    printed = {each for text in texts for each in text if each.isprintable()}
    return _lacking(font_manager.findfont(USUAL), printed)


def further_files(texts: Iterable[str]) -> tuple[str, ...]:
    """Those of the fonts that the texts need besides the usual one."""
    return _search(_unusual(texts))[0]


def families(texts: Iterable[str]) -> list[str]:
    """To draw the texts in, in order of preference."""
    return [USUAL, *(FT2Font(path).family_name for path in further_files(texts))]


def advice(texts: Iterable[str]) -> str:
    """What to do about any of the texts that no font can draw; or else nothing."""
    texts = list(texts)
    missing = _search(_unusual(texts))[1]
    names = [text[:30] for text in texts if missing & set(text)]
    if not names:
        return ""
    return (
        f"No installed font has the characters of {some(names, 3)}, so they print as boxes. "
        "Install the Noto fonts (on Debian, fonts-noto-core and fonts-noto-cjk), or export SVG."
    )
