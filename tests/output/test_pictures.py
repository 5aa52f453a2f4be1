"""Tests the pictures that `dispatch --plot` and `suggest --plot` draw."""

import sys
from xml.etree import ElementTree

import pytest

from gensim import Kernel, dispatch
from gensim.output.pictures.drawing import COLOURS
from gensim.tools.dispatch.picture import launch_picture

MISPLACED_REMAINDER = "--driver 1.3.2 --device hsw-gt2 --global 1920x1080 --local 16x16"


@pytest.fixture
def svg(gensim, tmp_path, monkeypatch):
    """Returns a function that plots a command's result as SVG and returns the picture's text."""
    monkeypatch.setitem(sys.modules, "matplotlib", None)  # SVG output must not need matplotlib.

    def draw(line):
        assert gensim(line, "--plot", tmp_path / "picture.svg").status < 2
        return " ".join(ElementTree.parse(tmp_path / "picture.svg").getroot().itertext())

    return draw


@pytest.mark.usefixtures("matplotlib")
def test_lost_and_repeated_rows_are_visible_in_a_png(gensim, tmp_path):
    from matplotlib.colors import to_hex
    from matplotlib.image import imread

    gensim(f"dispatch {MISPLACED_REMAINDER} --plot", tmp_path / "stripe.png")
    # Sample ten columns of pixels, because a single column may fall on a hatching line.
    column = [to_hex(pixel) for row in imread(tmp_path / "stripe.png")[:, 80:90] for pixel in row]
    twice, once, never = (COLOURS[ink] for ink in ("twice", "once", "never"))
    assert min(map(column.count, (twice, once, never))) >= 30
    assert column.index(twice) < column.index(once) < column.index(never)


@pytest.mark.parametrize(
    ("flags", "text"),
    [
        (
            "--driver 0.9 --device ivb-gt2 --simd 8 --global 2048 --local 1024",
            "127 written into 6 bits is read as 63",
        ),
        (
            "--driver 1.3.2 --device byt --global 4294967301 --local 1",
            "written into 32 bits is read as 5",
        ),
        (MISPLACED_REMAINDER, "walker 2 should start here"),
        ("--driver 1.3.2 --device byt --global 8x8x10 --local 4x4x4", "the plane y = 0"),
        ("--device byt --global 4096 --local 4096", "No thread starts"),
        ("--driver 1.3.2 --device byt --global 0 --local 8", "No thread starts"),
    ],
)
def test_the_launch_picture_explains_the_failure(svg, flags, text):
    assert text in svg(f"dispatch {flags}")


def test_the_drawing_does_not_grow_with_the_launch():
    small, large = (
        launch_picture(dispatch("ivb-gt2", Kernel(8), 2**n, 1024, driver="0.9")) for n in (15, 30)
    )
    assert len(large.marks) <= len(small.marks) + 1


def test_the_suggest_picture_omits_a_flat_chart_and_calls_no_tied_size_best(svg):
    picture = svg("suggest --global 1920x1080")
    assert picture.count("work-items per work-group") == 1
    assert "tied sizes" in picture
    assert "best" not in picture


@pytest.mark.usefixtures("matplotlib")
def test_a_failed_plot_keeps_the_old_picture(gensim, tmp_path, monkeypatch):
    def fail(figure, file, **_):
        file.write(b"half")
        raise KeyboardInterrupt

    gensim("suggest --global 8 --plot", picture := tmp_path / "old.png")
    before = picture.read_bytes()
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", fail)
    assert gensim("suggest --global 1000 --plot", picture).status == 130
    assert picture.read_bytes() == before
