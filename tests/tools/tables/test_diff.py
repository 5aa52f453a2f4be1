from device_tables import revisions
from gensim import diff, load_tables


def changed(*arguments):
    return {(d.device, d.what): (d.before, d.after, d.commits) for d in diff(*arguments)}


def test_only_what_changed_with_its_commits():
    found = changed("4a60269c", "1.0.0", "hsw-gt2")
    assert found.pop((None, "an oversize group"))[2] == ("ac00eb3d",)
    assert found == {
        ("hsw-gt2", "SIMD8, SLM"): (560, 512, ("894ad412",)),
        ("hsw-gt2", "SIMD16, SLM"): (1120, 1024, ("894ad412",)),
    }


def test_backwards_is_the_mirror_image():
    forwards = changed("0.9", "1.4")
    assert changed("1.4", "0.9") == {
        key: (b, a, commits) for key, (a, b, commits) in forwards.items()
    }
    assert all(commits for _, _, commits in forwards.values())


def test_every_commit_of_a_revision_shows():
    for after in revisions()[1:]:
        assert {c for d in diff(after.parent, after) for c in d.commits} == {
            change.commit for change in after.changes
        }


def test_a_fork_against_a_later_revision(write):
    fork = load_tables(
        write('format = 1\nbased_on = "1.3.2"\n[devices.skl-gt2]\nmax_work_group_size = 128')
    )
    assert changed(fork, "1.4", "skl-gt2")["skl-gt2", "max_work_group_size"] == (
        128,
        256,
        ("fork", "6fde3e08"),
    )
