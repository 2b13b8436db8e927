"""Visitors' files that are too large for a link. The cache keeps them, and a link names them."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field

from emulation import InputError, cache, files
from emulation.ensemble.readers import vector
from emulation.scenario.section import Section

MAX_BYTES = 12_000_000
# GDAL goes by a file's content, and some of its formats point at other files or hosts.
_JSON = r"\s*\{(?!.*\"type\"\s*:\s*\"(link|url|gdal_streamed_alg)\")"
_STARTS = {
    ".geojson": _JSON,
    ".json": _JSON,
    ".kml": r"\s*(?>(<\?.*?\?>|<!--.*?-->)\s*)*+<(\w+:)?kml",
    ".gpkg": "SQLite format 3",
    ".shp": "\0\0'\n",
}
_ARCHIVES = ".zip", ".kmz"
VECTOR_FILES = ",".join([*_STARTS, *_ARCHIVES])


def _not_as_named(name: str) -> InputError:
    return InputError(f"{name} is damaged, or is not the kind of file that its name says.")


def _check_start(content: bytes, name: str) -> None:
    suffix = Path(name).suffix.lower()
    is_text = suffix.endswith(("json", "kml"))
    text = files.decode(content, name) if is_text else content[:16].decode("latin-1")
    if suffix in _ARCHIVES or not re.match(_STARTS[suffix], text, re.DOTALL):
        raise _not_as_named(name)


def _check_archive(content: bytes, name: str) -> None:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            for member in vector.members(archive, name):
                _check_start(archive.read(member), member)
    except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise _not_as_named(name) from error


def _check_vector(content: bytes, name: str) -> None:
    suffix = Path(name).suffix.lower()
    if suffix == ".shp":
        raise InputError("A shapefile is several files. Zip them together, and open that.")
    if suffix in _ARCHIVES:
        _check_archive(content, name)
    elif suffix in _STARTS:
        _check_start(content, name)


class Uploaded(Section):
    """`count` is the visitor's answer to which of its columns has the counts."""

    digest: Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]
    name: Annotated[str, Field(pattern=r"^\w[\w .()+-]{0,99}$")]
    count: Annotated[str, Field(max_length=100)] = ""

    @classmethod
    def keep(cls, content: bytes, name: str) -> Uploaded:
        """Put a file in the cache."""
        _check_vector(content, name)
        plain = re.sub(r"^\W|[^\w .()+-]", "_", name[-60:]) or "file"
        kept = cls(digest=cache.digest(plain, np.frombuffer(content, np.uint8)), name=plain)
        with cache.writing(kept._path.parent):
            files.write_bytes(kept._path, content)
        return kept

    @property
    def _path(self) -> Path:
        return cache.folder("uploads", self.digest) / self.name

    @contextmanager
    def reading(self) -> Iterator[Path]:
        """Its path, which no message then shows."""
        if not self._path.is_file():
            raise InputError(f"This server no longer has {self.name}. Open the file again.")
        cache.mark_used(self._path.parent)
        try:
            yield self._path
        except InputError as error:
            raise InputError(str(error).replace(str(self._path), self.name)) from error
