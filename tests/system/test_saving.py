import os
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from gensim import InputError
from gensim.system.saving import save


def test_a_symlink_is_followed_and_the_permissions_stay(tmp_path):
    (real := tmp_path / "real").write_text("old")
    real.chmod(0o640)
    (link := tmp_path / "link").symlink_to(real)
    save(link, "new")
    assert link.is_symlink()
    assert real.read_text() == "new"
    assert stat.S_IMODE(real.stat().st_mode) == 0o640


def test_a_fifo_is_written_to(tmp_path):
    os.mkfifo(fifo := tmp_path / "fifo")
    with ThreadPoolExecutor() as pool:
        read = pool.submit(fifo.read_text)
        save(fifo, "new")
    assert read.result() == "new"
    assert fifo.is_fifo()


def test_a_failed_write_keeps_the_old_file_and_leaves_no_draft(tmp_path, monkeypatch):
    (old := tmp_path / "old").write_text("old")
    monkeypatch.setattr("shutil.copymode", lambda *_: os.stat(tmp_path / "absent"))
    with pytest.raises(InputError, match="No such file"):
        save(old, "new")
    assert old.read_text() == "old"
    assert list(tmp_path.iterdir()) == [old]


@pytest.mark.parametrize("name", ["-", "", ".", "absent/file", None])
def test_what_cannot_be_written(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="must"):
        save(name, "text")
    assert list(tmp_path.iterdir()) == []
