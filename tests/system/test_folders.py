import os

from gensim.system import folders


def test_the_cache_keeps_within_its_bound_and_drops_what_was_used_longest_ago(
    monkeypatch, tmp_path
):
    monkeypatch.setattr(folders, "MAX_CACHE_BYTES", 2**20)
    paths = [tmp_path / "cache/part" / str(number) for number in range(40)]
    for number, path in enumerate(paths):
        folders.save_in_cache(path, bytes(2**16))
        os.utime(path, (number, number))
        folders.mark_used(paths[0])
        assert sum(each.stat().st_size for each in paths if each.exists()) <= 2**20
    assert [paths[number].exists() for number in (0, 1, -1)] == [True, False, True]
