"""Tests saving output files atomically."""

import os
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from gensim import InputError
from gensim.system.saving import save


def test_saving_follows_a_symlink_and_keeps_the_permissions(tmp_path):
    (real := tmp_path / "real").write_text("old")
    real.chmod(0o640)
    (link := tmp_path / "link").symlink_to(real)
    save(link, "new")
    assert link.is_symlink()
    assert real.read_text() == "new"
    assert stat.S_IMODE(real.stat().st_mode) == 0o640


def test_a_fifo_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(fifo := tmp_path / "fifo")
    with ThreadPoolExecutor() as pool:
        read = pool.submit(fifo.read_text)
        save(fifo, "new")
    assert read.result() == "new"
    assert fifo.is_fifo()


def test_a_failed_write_keeps_the_old_file_and_leaves_no_temporary_file(tmp_path, monkeypatch):
    (old := tmp_path / "old").write_text("old")
    monkeypatch.setattr("shutil.copymode", lambda *_: os.stat(tmp_path / "absent"))
    with pytest.raises(InputError, match="No such file"):
        save(old, "new")
    assert old.read_text() == "old"
    assert list(tmp_path.iterdir()) == [old]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("-", "not accepted as an output file"),
        ("", "must be a file, not a folder"),
        (".", "must be a file, not a folder"),
        ("absent/file", "folder does not exist"),
        (None, "must be the name of a file"),
    ],
)
def test_an_invalid_output_path_is_rejected(name, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message):
        save(name, "text")
    assert list(tmp_path.iterdir()) == []
