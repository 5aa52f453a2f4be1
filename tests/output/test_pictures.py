import sys
from xml.etree import ElementTree

import pytest

from gensim import Kernel, dispatch
from gensim.output.pictures.drawing import COLOURS
from gensim.tools.dispatch.picture import launch_picture

STRIPE = "--driver 1.3.2 --device hsw-gt2 --global 1920x1080 --local 16x16"


@pytest.fixture
def svg(gensim, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)  # SVG must not need it.

    def draw(line):
        assert gensim(line, "--plot", tmp_path / "picture.svg").status < 2
        return " ".join(ElementTree.parse(tmp_path / "picture.svg").getroot().itertext())

    return draw


@pytest.mark.usefixtures("matplotlib")
def test_the_lost_and_the_repeated_rows_are_visible(gensim, tmp_path):
    from matplotlib.colors import to_hex
    from matplotlib.image import imread

    gensim(f"dispatch {STRIPE} --plot", tmp_path / "stripe.png")
    # A strip, since a single column may fall on a line of the hatching.
    column = [to_hex(pixel) for row in imread(tmp_path / "stripe.png")[:, 80:90] for pixel in row]
    twice, once, never = (COLOURS[ink] for ink in ("twice", "once", "never"))
    assert min(map(column.count, (twice, once, never))) >= 30
    assert column.index(twice) < column.index(once) < column.index(never)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (
            "--driver 0.9 --device ivb-gt2 --simd 8 --global 2048 --local 1024",
            "127 written into six bits reads as 63",
        ),
        (
            "--driver 1.3.2 --device byt --global 4294967301 --local 1",
            "written into 32 bits reads as 5",
        ),
        (STRIPE, "walker 2 is meant for here"),
        ("--driver 1.3.2 --device byt --global 8x8x10 --local 4x4x4", "the plane y = 0"),
        ("--device byt --global 4096 --local 4096", "No thread starts"),
        ("--driver 1.3.2 --device byt --global 0 --local 8", "No thread starts"),
    ],
)
def test_the_picture_tells_the_cause(svg, flags, words):
    assert words in svg(f"dispatch {flags}")


def test_the_drawing_does_not_grow_with_the_launch():
    small, large = (
        launch_picture(dispatch("ivb-gt2", Kernel(8), 2**n, 1024, driver="0.9")) for n in (15, 30)
    )
    assert len(large.marks) <= len(small.marks) + 1


def test_the_sizes_picture_has_no_flat_panel_and_no_best_among_equals(svg):
    picture = svg("suggest --global 1920x1080")
    assert picture.count("work-items in a group") == 1
    assert "that tie" in picture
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
