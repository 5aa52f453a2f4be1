"""What the pictures share: their colours, and how they are saved. matplotlib is loaded only to draw."""

import io
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from device_tables import GensimError
from device_tables.errors import must_be
from gensim.saving import check_writable, save

# Okabe and Ito's palette, which those with any common colour blindness can tell apart.
SKY, BLUE, ORANGE, VERMILION, GREY, INK = "#56b4e9", "#0072b2", "#f0b429", "#b43c00", "#e4e4e4", "#111111"
_FORMATS = ("png", "svg", "pdf", "svgz", "ps", "eps", "jpg", "jpeg", "tif", "tiff", "webp")


def _format_of(path: str) -> str:
    return Path(path).suffix[1:].lower() or "png"


def check_picture_name(path: str) -> None:
    check_writable(path)
    if _format_of(path) not in _FORMATS:
        raise must_be("--plot", "a file whose name ends in .png, .svg or .pdf", path)
    if find_spec("matplotlib") is None:
        raise GensimError("--plot needs matplotlib: in gensim's checkout, run pip install '.[plot]'")


def save_figure(figure: Any, path: str) -> None:
    import matplotlib

    picture = io.BytesIO()
    with matplotlib.rc_context({"svg.hashsalt": "gensim"}):
        figure.savefig(picture, format=_format_of(path), dpi=110)
    save(path, picture.getvalue())
