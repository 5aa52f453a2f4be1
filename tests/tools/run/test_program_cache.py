"""Tests that `gensim run` gives the program a private, empty cache folder for each GPU."""

import os
from pathlib import Path

import pytest

from gensim.tools.run.environment import program_environment
from tests.tools.run.conftest import python

# The cache folders of gensim and of PoCL, which a run is allowed to change.
SHARED_CACHES = ("beignet-gensim", "pocl")


@pytest.fixture
def cache(monkeypatch, tmp_path):
    folder = tmp_path / "cache"
    for name in ("memo/other", "pyopencl/binary", "pypoetry/virtualenvs/app"):
        (folder / name).parent.mkdir(parents=True)
        (folder / name).write_text(name)
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder))
    for name in [name for name in os.environ if name.endswith("_CACHE_DIR")]:
        monkeypatch.delenv(name)
    return folder


def contents(folder):
    return {
        path: path.read_bytes() if path.is_file() else None
        for path in folder.rglob("*")
        if path.relative_to(folder).parts[0] not in SHARED_CACHES
    }


@pytest.mark.usefixtures("pocl", "c_program", "compiler")
@pytest.mark.parametrize("devices", ["HD 520,HD 4600", "HD 4600,HD 520"])
def test_a_cached_result_is_not_reused_on_another_gpu_or_in_a_later_run(gensim, cache, devices):
    before = contents(cache)
    for _ in range(2):
        answer = gensim("run --format json --device", devices, "--", *python("cached_result.py"))
        assert answer.status == 1
        assert [entry["fails_on"] for entry in answer.json if entry["fails_on"]] == [["hsw-gt2"]]
        assert contents(cache) == before
    assert any((cache / "pocl/kcache").iterdir())


@pytest.mark.parametrize(
    "script",
    [
        "mkdir memo && gzip < /bin/sh > memo/binary.gz",
        "mkdir new && touch new/result",
        "mkdir -p memo && python3 -c 'import shutil; shutil.rmtree(\"memo\")'",
        'rm -r "$XDG_CACHE_HOME"',
    ],
)
def test_a_program_cannot_change_the_users_cache(gensim, shell, cache, script):
    before = contents(cache)
    line = f'{shell([8], [8])} && cd "$XDG_CACHE_HOME" && {script}'
    assert gensim("run --device hsw-gt2,skl-gt2 -- sh -c", line).status == 0
    assert contents(cache) == before


def test_each_run_has_an_empty_cache_that_is_then_deleted(cache):
    with program_environment() as first, program_environment() as second:
        folders = [Path(environment["XDG_CACHE_HOME"]) for environment in (first, second)]
        (folders[0] / "result").touch()
        assert list(folders[1].iterdir()) == []
    assert not any(folder.exists() for folder in folders)


def test_a_package_manager_keeps_its_existing_cache(cache, monkeypatch):
    (cache / "pip").mkdir()
    monkeypatch.setenv("PIP_CACHE_DIR", "/chosen/by/the/user")
    with program_environment() as environment:
        assert environment["POETRY_CACHE_DIR"] == str(cache / "pypoetry")
        assert environment["PIP_CACHE_DIR"] == "/chosen/by/the/user"
        assert "UV_CACHE_DIR" not in environment


def test_a_librarys_cache_variable_is_redirected_to_an_empty_folder(cache, monkeypatch):
    monkeypatch.setenv("CLFFT_CACHE_PATH", str(cache / "memo"))
    with program_environment() as environment:
        assert list(Path(environment["CLFFT_CACHE_PATH"]).iterdir()) == []


@pytest.mark.parametrize("file", ["config/pypoetry/config.toml", "poetry.toml"])
@pytest.mark.parametrize(
    ("setting", "is_moved"), [('cache-dir = "/moved"', True), ('# cache-dir = "/moved"', False)]
)
def test_poetrys_configured_cache_is_not_overridden(cache, monkeypatch, file, setting, is_moved):
    (cache / "config/pypoetry").mkdir(parents=True)
    (cache / file).write_text(setting)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(cache / "config"))
    monkeypatch.chdir(cache / "memo")
    with program_environment() as environment:
        assert ("POETRY_CACHE_DIR" not in environment) == is_moved
