import pytest

pytestmark = pytest.mark.usefixtures("matplotlib")

STRIPE = "--driver 1.3.2 --device hsw-gt2 --global 1920x1080 --local 16x16"


@pytest.fixture
def svg(gensim, tmp_path):
    def draw(line):
        assert gensim(line, "--plot", tmp_path / "picture.svg").status < 2
        return (tmp_path / "picture.svg").read_text()

    return draw


def test_the_lost_and_the_repeated_rows_are_visible(gensim, tmp_path):
    from matplotlib.colors import to_hex
    from matplotlib.image import imread

    from gensim.report.pictures import ORANGE, SKY, VERMILION

    gensim(f"dispatch {STRIPE} --plot", tmp_path / "stripe.png")
    column = [to_hex(pixel) for pixel in imread(tmp_path / "stripe.png")[:, 650]]
    assert all(column.count(colour) >= 5 for colour in (ORANGE, SKY, VERMILION))
    assert column.index(ORANGE) < column.index(SKY) < column.index(VERMILION)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--driver 0.9 --device ivb-gt2 --simd 8 --global 2048 --local 1024", "127 written into six bits reads as 63"),
        ("--driver 1.3.2 --device byt --global 4294967301 --local 1", "written into 32 bits reads as 5"),
        (STRIPE, "walker 2 is meant for here"),
        ("--driver 1.3.2 --device byt --global 8x8x10 --local 4x4x4", "the plane y = 0"),
        ("--device byt --global 4096 --local 4096", "No thread starts"),
        ("--driver 1.3.2 --device byt --global 0 --local 8", "No thread starts"),
    ],
)
def test_the_picture_tells_the_cause(svg, flags, words):
    assert words in svg(f"dispatch {flags}")


def test_the_drawing_does_not_grow_with_the_launch(svg):
    small, large = (
        svg(f"dispatch --driver 0.9 --device ivb-gt2 --simd 8 --local 1024 --global {2**n}") for n in (15, 30)
    )
    assert len(large) < 1.2 * len(small)


def test_the_sizes_picture_has_no_flat_panel_and_no_best_among_equals(svg):
    picture = svg("suggest --global 1920x1080")
    assert (picture.count('id="axes_'), "that tie" in picture, "best" in picture) == (1, True, False)


def test_a_failed_plot_keeps_the_old_picture(gensim, write, monkeypatch):
    def fail(figure, file, **_):
        file.write(b"half")
        raise KeyboardInterrupt

    monkeypatch.setattr("matplotlib.figure.Figure.savefig", fail)
    old = write("old", "old.png")
    assert (gensim("suggest --global 1000 --plot", old).status, old.read_text()) == (130, "old")
