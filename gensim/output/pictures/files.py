"""Saves a drawing in the format that a file's name asks for. Only SVG needs no matplotlib."""

from importlib.util import find_spec
from pathlib import Path
from typing import BinaryIO

from device_tables import GensimError
from device_tables.errors import must_be
from gensim.system.saving import check_replaceable, check_writable, save

from .drawing import Drawing, framed
from .svg import svg_of

_HOW_TO_GET = "in gensim's checkout, run pip install '.[plot]', or give a name that ends in .svg"
_SIGNATURE = "Drawn by gensim"
"""Every saved picture contains this, so that --plot replaces no other picture."""
# Another document may embed a signed picture, so the start of the file must match too.
_STARTS = {
    "svg": f"<!-- {_SIGNATURE} -->".encode(),
    "png": b"\x89PNG",
    "pdf": b"%PDF-1.4\n%\xac\xdc \xab\xba",  # matplotlib's own header
}


def _format_of(path: str) -> str:
    return Path(path).suffix[1:].lower() or "png"


def check_picture_name(path: str) -> None:
    """Raises GensimError before any work is done if a picture cannot safely be saved there."""
    check_writable(path)
    if (format_name := _format_of(path)) not in _STARTS:
        raise must_be("--plot", "a file whose name ends in .png, .svg or .pdf", path)

    def is_signed(file: BinaryIO) -> bool:
        start = _STARTS[format_name]
        return file.read(len(start)) == start and _SIGNATURE.encode() in start + file.read()

    check_replaceable(path, "a picture with gensim's signature", is_signed)
    if format_name != "svg" and find_spec("matplotlib") is None:
        raise GensimError(f"--plot needs matplotlib for this format: {_HOW_TO_GET}")


def save_picture(drawing: Drawing, path: str) -> None:
    """Writes a drawing in the format of the path's suffix, or as PNG if it has none."""
    if (format_name := _format_of(path)) == "svg":
        return save(path, _STARTS["svg"] + b"\n" + svg_of(framed(drawing)).encode())
    try:
        from .painted import painted
    except ImportError as error:
        raise GensimError(f"matplotlib does not load ({error}): {_HOW_TO_GET}") from None
    return save(path, painted(framed(drawing), format_name, creator=_SIGNATURE))
