"""Saves a drawing as SVG, PNG or PDF, chosen by the file's suffix. PNG and PDF need matplotlib."""

from importlib.util import find_spec
from pathlib import Path
from typing import BinaryIO

from device_tables import GensimError
from device_tables.errors import must_be
from gensim.system.saving import check_replaceable, check_writable, save

from .drawing import Drawing, framed
from .svg import render_svg

_MATPLOTLIB_ADVICE = (
    "in gensim's checkout, run pip install '.[plot]', or use a file name ending in .svg"
)
_SIGNATURE = "Drawn by gensim"
"""Text embedded in every saved picture, so that --plot overwrites only gensim's own pictures."""
# Another document may embed a signed picture, so the start of the file must match too.
_FILE_HEADERS = {
    "svg": f"<!-- {_SIGNATURE} -->".encode(),
    "png": b"\x89PNG",
    "pdf": b"%PDF-1.4\n%\xac\xdc \xab\xba",  # matplotlib's own header
}


def _format_of(path: str) -> str:
    return Path(path).suffix[1:].lower() or "png"


def check_picture_name(path: str) -> None:
    """Raises GensimError if a picture cannot safely be saved to `path`.

    Commands call this first, so that they fail before doing any slow work.
    """
    check_writable(path)
    if (format_name := _format_of(path)) not in _FILE_HEADERS:
        raise must_be("--plot", "a file whose name ends in .png, .svg or .pdf", path)

    def is_signed(file: BinaryIO) -> bool:
        start = _FILE_HEADERS[format_name]
        return file.read(len(start)) == start and _SIGNATURE.encode() in start + file.read()

    check_replaceable(path, "a picture with gensim's signature", is_signed)
    if format_name != "svg" and find_spec("matplotlib") is None:
        raise GensimError(f"--plot needs matplotlib for this format: {_MATPLOTLIB_ADVICE}")


def save_picture(drawing: Drawing, path: str) -> None:
    """Writes a drawing in the format of the path's suffix, or as PNG if it has none."""
    if (format_name := _format_of(path)) == "svg":
        return save(path, _FILE_HEADERS["svg"] + b"\n" + render_svg(framed(drawing)).encode())
    try:
        from .painted import render
    except ImportError as error:
        raise GensimError(
            f"matplotlib cannot be imported ({error}): {_MATPLOTLIB_ADVICE}"
        ) from None
    return save(path, render(framed(drawing), format_name, creator=_SIGNATURE))
