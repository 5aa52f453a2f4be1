"""Tests loading a fork's device tables from a TOML file."""

import pytest

from gensim import InputError, Kernel, dispatch, find_device, load_tables, max_wg_size

HEAD = 'format = 1\nname = "mine"\nbased_on = "1.3.2"\n'
ROW = HEAD + "[devices.hsw-gt2]\n"


def test_a_fork_changes_only_the_table_entries_that_it_lists(write):
    fork = load_tables(write(ROW + "max_work_group_size = 128"))
    assert max_wg_size("HD 4600", 16, False, fork) == 128
    assert (
        max_wg_size("hsw-gt3", 16, False, fork) == max_wg_size("hsw-gt2", 16, False, "1.3.2") == 512
    )


def test_a_fork_adds_a_gpu(write):
    added = (
        '[devices.new-gt1]\nlike = "kbl-gt2"\neus = 9\npci_ids = [0x9b41]\nproducts = ["UHD '
        'Graphics 999"]'
    )
    fork = load_tables(write(HEAD + added))
    for name in ("new-gt1", "0x9b41", "uhd 999"):
        assert max_wg_size(name, 8, True, fork) == 9 * 7 // 3 * 8
    assert dispatch("new-gt1", Kernel(), 100, 16, driver=fork).verdict == "runs"
    with pytest.raises(InputError, match=r"does not support new-gt1\. Only a fork does"):
        max_wg_size(find_device("new-gt1", driver=fork), 8, True)


def test_adding_a_gpu_from_a_later_revision_also_adds_its_pci_ids(write):
    fork = load_tables(write(HEAD + '[devices.cfl-gt2]\nlike = "kbl-gt2"'))
    assert max_wg_size("UHD 630", 16, False, fork) == 512


def test_a_file_with_a_byte_order_mark_and_crlf_is_accepted(write):
    text = "\ufeff" + (ROW + "max_work_group_size = 128\n").replace("\n", "\r\n")
    assert load_tables(write(text)).rows["hsw-gt2"].max_work_group_size == 128


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "format is missing. It must be 1 or 2"),
        ("format = 3", "format must be 1 or 2.*not 3"),
        (HEAD + "[[change]]", r"format must be 2 in a file with \[\[change\]\]"),
        ("format = 1\nbased_on = 1.4", "based_on: .*in quotes"),
        ('format = 1\nbased_on = "2.0"', "based_on: driver must be 0.9, "),
        (HEAD.replace("mine", "patch"), "name must be different"),
        (
            HEAD + "device = 1",
            "a top-level key must be format, name, based_on or devices, not 'device'",
        ),
        (ROW + "eu = 3", r"a key of \[devices.hsw-gt2\] must be eus, .*not 'eu'"),
        (ROW + "eus = 0", "devices.hsw-gt2.eus must be a whole number from 1 to 256, not 0"),
        (ROW + 'eus = "20"', "devices.hsw-gt2.eus must be a whole number"),
        (ROW + "kernel_wg_size_fixed = 64", "not 'kernel_wg_size_fixed'"),
        (ROW + 'pci_ids = "0x1"', "pci_ids must be a list"),
        (HEAD + "[devices.hsw-gt4]\neus = 3", "not 'hsw-gt4'; to add a GPU"),
        (HEAD + "[devices.kbl-gt1.5]\neus = 3", "quote a name with a dot"),
        (HEAD + '[devices.x]\nlike = "byt"\ngeneration = 11', "generation must be 7, 7.5, 8 or 9"),
        pytest.param(HEAD + "#" * 1_000_000, "at most 1 MB", id="huge"),
        (HEAD + "[devices", "not valid TOML"),
        (HEAD.encode("utf-16"), "UTF-8"),
    ],
)
def test_an_error_names_the_file_the_key_and_the_allowed_values(write, text, message):
    with pytest.raises(InputError, match=f"fork.toml: .*{message}"):
        load_tables(write(text, "fork.toml"))


def test_any_of_several_forks_may_add_the_gpu(gensim, write):
    adding = write(HEAD + '[devices.new-gt1]\nlike = "byt"', "a.toml")
    other = write(ROW.replace("mine", "other"), "b.toml")
    answer = gensim("table --device new-gt1 --format json --tables", adding, "--tables", other)
    assert {entry["driver"] for entry in answer.json} == {"mine"}


def test_a_key_with_too_many_dotted_parts_is_rejected_before_parsing(gensim, write, monkeypatch):
    path = write("a." * 20_000 + "a = 1")
    monkeypatch.setattr("device_tables.forks.parse_toml", lambda _: pytest.fail("file parsed"))
    assert "at most 16 dotted parts" in gensim("table --tables", path).err
