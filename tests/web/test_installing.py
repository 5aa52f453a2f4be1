"""Tests that building the site replaces only the files of an earlier build."""

import shutil

import pytest

from gensim.web import build
from gensim.web.__main__ import main


@pytest.fixture
def site(monkeypatch, tmp_path):
    """Returns a folder to build the site in, and replaces the npm downloads with stub files."""

    def fetch(package, names, folder):
        folder.mkdir()
        for name in names:
            (folder / name).write_text(package)

    monkeypatch.setattr(build, "from_npm", fetch)
    monkeypatch.setattr(build, "DEPENDENCIES", ())
    (tmp_path / "site/pyodide").mkdir(parents=True)
    return tmp_path / "site"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("name", "was_built"),
    [
        ("index.html", False),
        ("index.html", True),
        ("page.css", False),
        ("page.css", True),
        ("packages.zip", False),
        ("pyodide/pyodide.mjs", False),
    ],
)
def test_the_build_refuses_to_overwrite_a_users_file(site, capsys, name, was_built):
    if was_built:
        assert main([str(site)]) == 0
    (site / name).write_text("mine")
    before = contents(site)
    assert main([str(site)]) == 2
    assert name in capsys.readouterr().err
    assert contents(site) == before


def test_a_site_built_by_another_version_is_replaced(site, monkeypatch, tmp_path):
    (site / "CNAME").write_text("mine")
    assert main([str(site)]) == 0
    newer = shutil.copytree(build.HERE, tmp_path / "newer/web")
    (newer / "static/page.css").write_text("newer")
    monkeypatch.setattr(build, "HERE", newer)
    monkeypatch.setattr(build, "PYODIDE", "a newer Pyodide")
    assert main([str(site)]) == 0
    assert (site / "page.css").read_text() == "newer"
    assert (site / "pyodide/pyodide.mjs").read_text() == "a newer Pyodide"
    assert (site / "CNAME").read_text() == "mine"


def test_the_build_refuses_to_overwrite_an_edited_page(site):
    assert main([str(site)]) == 0
    edited = (site / "index.html").read_text().replace("</title>", " of our team</title>", 1)
    (site / "index.html").write_text(edited)
    assert main([str(site)]) == 2
    assert (site / "index.html").read_text() == edited
