"""Saves a drawing in the format that a file's name asks for. Only SVG needs no matplotlib."""

import gzip
from importlib.util import find_spec
from pathlib import Path

from device_tables import GensimError
from device_tables.errors import must_be
from gensim.system.saving import check_replaceable, check_writable, save

from .drawing import Drawing, framed
from .svg import svg_of

_FORMATS = ("png", "svg", "pdf", "svgz", "ps", "eps", "jpg", "jpeg", "tif", "tiff", "webp")
_HOW_TO_GET = "in gensim's checkout, run pip install '.[plot]', or give a name that ends in .svg"


def _format_of(path: str) -> str:
    return Path(path).suffix[1:].lower() or "png"


def check_picture_name(path: str) -> None:
    """Raises now if the picture could not be saved there later."""
    check_writable(path)
    if not Path(path).suffix:
        check_replaceable(path, b"\x89PNG", "a picture")
    if _format_of(path) not in _FORMATS:
        raise must_be("--plot", "a file whose name ends in .png, .svg or .pdf", path)
    if not _format_of(path).startswith("svg") and find_spec("matplotlib") is None:
        raise GensimError(f"--plot needs matplotlib for this format: {_HOW_TO_GET}")


def save_picture(drawing: Drawing, path: str) -> None:
    """Writes a drawing in the format of the path's suffix, or else as PNG."""
    if (format_name := _format_of(path)).startswith("svg"):
        text = svg_of(framed(drawing)).encode()
        return save(path, gzip.compress(text, mtime=0) if format_name == "svgz" else text)
    try:
        from .painted import painted
    except ImportError as error:
        raise GensimError(f"matplotlib does not load ({error}): {_HOW_TO_GET}") from None
    return save(path, painted(framed(drawing), format_name))
