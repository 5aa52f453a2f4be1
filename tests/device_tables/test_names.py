"""Tests that a GPU name matches every GPU that it could refer to, and no other GPU."""

import re
import string

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from device_tables import identities, revisions
from device_tables.names.descriptions import family_patterns
from device_tables.names.devices import devices_named
from device_tables.target import target_of
from gensim import GensimError, explain, find_device, max_wg_size

LATEST = revisions()[-1]
NAMES = sorted(
    {
        (name, identity.device.key)
        for identity in identities()
        for name in identity.products + identity.reported_names
    }
)
CHECK_1080P = "check --global 1920x1080 --local 16x16 --device"


def keys(name):
    return " ".join(sorted({device.key for device in devices_named(name, LATEST)}))


@settings(max_examples=10)
@given(st.randoms(use_true_random=True))
def test_a_name_with_words_missing_matches_its_gpu_or_nothing(random):
    for name, key in NAMES:
        shortened = " ".join(word for word in name.split() if random.random() < 0.6)
        assert not keys(shortened) or key in keys(shortened).split(), (name, shortened)


def test_every_full_name_matches_its_gpu():
    assert [name for name, key in NAMES if key not in keys(name).split()] == []


@pytest.mark.parametrize(
    ("name", "expected_keys"),
    [
        ("Iris Pro", "bdw-gt3 hsw-gt3 skl-gt4"),
        ("Haswell Iris Pro", "hsw-gt3"),
        ("iris 5100", "hsw-gt3"),
        ("4600", "hsw-gt2"),
        ("Graphics 620", "cfl-gt2 kbl-gt1.5 kbl-gt2"),
        ("Skylake Iris", "skl-gt3 skl-gt4"),
        ("gen8 GT1", "bdw-gt1"),
        # Names as lspci prints them
        ("Intel Corporation Crystal Well Integrated Iris Pro Graphics 5200 (rev 08)", "hsw-gt3"),
        ("Intel Corporation Haswell-ULT Integrated Graphics Controller", "hsw-gt1 hsw-gt2 hsw-gt3"),
        ("Xeon E3-1200 v2/3rd Gen Core processor Graphics Controller (rev 09)", "ivb-gt1 ivb-gt2"),
        ("Atom Processor Z36xxx/Z37xxx Series Graphics & Display (rev 0e)", "byt"),
        (
            "00:02.0 VGA compatible controller: Intel Corporation Skylake GT2 [HD Graphics 520]",
            "skl-gt2",
        ),
        ("WhiskeyLake-U GT2 [UHD Graphics 620] (rev 02)", "cfl-gt2"),
        ("CometLake-U GT2 [UHD Graphics] (rev 02)", "cml-gt2"),
        ("GeminiLake [UHD Graphics 600] (rev 03)", "glk-12eu"),
        ("VGA compatible controller [0300]: UHD Graphics 620 [8086:5917] (rev 07)", "kbl-gt1.5"),
        # Names as glxinfo prints them
        ("OpenGL renderer string: Mesa DRI Intel(R) Ivybridge Mobile", "ivb-gt1 ivb-gt2"),
        ("Mesa Intel(R) Iris(R) Pro Graphics P5200 (HSW GT3)", "hsw-gt3"),
        ("Mesa Intel(R) UHD Graphics 620 (KBL GT2)", "kbl-gt1.5"),
        ("Mesa Intel(R) HD Graphics P4600/P4700 (HSW GT2)", "hsw-gt2"),
        ("Mesa Intel(R) UHD Graphics 615 (AML-KBL)", "aml-gt2"),
        ("Mesa DRI Intel(R) HD Graphics 500 (Broxton 2x6)", "bxt-12eu"),
        ("Device: Mesa DRI Intel(R) Haswell Mobile (0x416)", "hsw-gt2"),
        # Names as inxi prints them
        (
            "Device-1: Intel HD Graphics 5500 vendor: Lenovo driver: i915 v: kernel arch: Gen-8",
            "bdw-gt2",
        ),
        ("Device-1: Intel HD Graphics 620 driver: i915 arch: Gen-9.5 built: 2016-20", "kbl-gt2"),
        (
            "Intel Haswell-ULT Graphics bus-ID: 00:02.0 chip-ID: 8086:0a26 class-ID: 0300",
            "hsw-gt3",
        ),
        # Names as Windows and macOS show them
        ("Intel(R) Iris(TM) Pro Graphics 5200", "hsw-gt3"),
        ("Intel® Iris® Plus Graphics 640", "kbl-gt3"),
        (r"PCI\VEN_8086&DEV_0416&SUBSYS_220E17AA", "hsw-gt2"),
        ("Intel Iris Pro 1536 MB", "bdw-gt3 hsw-gt3 skl-gt4"),
        ("Chipset Model: Intel HD Graphics 4000", "ivb-gt2"),
        ("MacBook Pro, Intel Iris Graphics 6100 1536 MB", "bdw-gt3"),
    ],
)
def test_typed_and_pasted_names_match_the_expected_gpus(name, expected_keys):
    assert keys(name) == expected_keys


@pytest.mark.parametrize("name", ["Intel(R) HD Graphics", "Intel(R) HD Graphics Family"])
def test_a_name_shared_by_several_generations_matches_them_all(name):
    assert {"ivb-gt2", "hsw-gt2", "skl-gt2", "glk-12eu"} <= set(keys(name).split())


@pytest.mark.parametrize(
    ("name", "hint"),
    [
        ("Iris Pro 5100", "nearest: Iris Graphics 5100"),
        ("Iris Pro 9999", "nearest: Iris Pro"),
        ("Haswell HD 520", "nearest: HD Graphics 520"),
        ("Haswell 9999", "a known key"),
        ("HD 4600 GT3", "nearest: HD Graphics 4600"),
        ("UHD 520", "nearest: HD Graphics 520"),
        ("HD Graphics 3000", "Beignet does not support"),
        ("HD Graphics 3001", "nearest: HD Graphics"),
        ("Haswell Skylake", "a known key"),
        ("hws-gt2", "nearest: hsw-gt2"),
        ("HD 4600 [8086:1916]", "a known key"),
        ("Intel Corporation TigerLake-LP GT2 [UHD Graphics]", "^Beignet does not support"),
        ("Intel(R) Iris(R) Xe Graphics", "^Beignet does not support"),
        ("Mesa Intel(R) Iris(R) Plus Graphics (ICL GT2)", "^Beignet does not support"),
        ("AMD Radeon HD 5500", "^Beignet does not support"),
        ("VGA compatible controller: Intel Corporation UHD Graphics [8086:9a60]", "a known key"),
    ],
)
def test_a_contradiction_or_an_unknown_model_is_an_error(name, hint):
    with pytest.raises(GensimError, match=hint):
        find_device(name)


MODELS = sorted(
    {re.findall(r"P?\d+", name)[-1] for name, _ in NAMES if re.search(r" P?\d{3,4}$", name)}
)
INTELS_WORDS = re.compile(
    r"intel|corporation|integrated|graphics|family|i?gpu|device|pci|chip|desktop|mobile|id|u?hd|iris(pro|plus)?|"
    + "|".join(family_patterns(LATEST).values())
)
other_words = (
    st.sampled_from("RX GTX GT Quadro Adreno Mali Pro M Sapphire Core banana Видеокарта".split())
    | st.text(string.ascii_letters, min_size=1, max_size=8)
).filter(lambda word: not INTELS_WORDS.fullmatch(word.lower()))


@settings(max_examples=400)
@given(
    other_words,
    st.sampled_from(MODELS),
    st.sampled_from(
        ["{0} {1}", "{1} {0}", "{0} HD {1}", "{0} Graphics {1}", "Intel {0} {1}", "GPU: {0} {1}"]
    ),
)
def test_a_model_number_with_a_word_that_is_not_intels_is_rejected(word, model, layout):
    with pytest.raises(GensimError):
        find_device(layout.format(word, model))


def test_a_model_number_alone_is_accepted():
    assert len(MODELS) > 30
    assert all(keys(model) and keys(model) == keys(f"Intel GPU {model}") for model in MODELS)


PASTED_LINES = [
    "00:02.0 VGA compatible controller: Intel Corporation {0} (rev 07)",
    "00:02.0 Display controller [0380]: Intel Corporation {1} [{0}] (rev 02)",
    "OpenGL renderer string: Mesa Intel(R) {0} ({1})",
    "Mesa DRI Intel(R) {0} ({1})",
    "Device-1: Intel {0} vendor: {1} driver: i915 v: kernel",
    "product: {0}",
]


@settings(max_examples=400)
@given(
    st.sampled_from(sorted({(n, i.device.key) for i in identities() for n in i.products})),
    st.sampled_from(PASTED_LINES),
    st.sampled_from(["Lenovo", "Hewlett-Packard", "Micro-Star MSI", "ASUSTeK"]),
)
def test_a_pasted_line_matches_the_gpu_of_the_product_it_names(product, line, other_word):
    name, key = product
    assert key in keys(line.format(name, other_word)).split()


@pytest.mark.parametrize(
    "name",
    ["RX 580", "GTX 650", "Quadro P4000", "banana 520", "ProLiant Gen8", "NV84 (0x402)", "Full HD"],
)
def test_another_makers_product_is_an_error(gensim, name):
    assert gensim(CHECK_1080P, name).status == 2


@pytest.mark.parametrize("name", ["ATI Mobility HD 4200", "AMD HD 5500", "NVIDIA G84 (0x0402)"])
def test_explain_does_not_mistake_another_makers_gpu_for_an_intel_gpu(name):
    assert explain(f"clEnqueueNDRangeKernel returns -54 on my {name}").machines == []


def test_check_covers_every_gpu_that_an_ambiguous_name_matches(gensim):
    answer = gensim(f"{CHECK_1080P} 'Iris Pro' --format json")
    assert answer.status == 1
    assert answer.json[0]["devices"] == ["hsw-gt3", "bdw-gt3", "skl-gt4"]
    assert gensim(CHECK_1080P, "Haswell Iris Pro").status == 1
    assert gensim(CHECK_1080P, "Iris Pro 5100").status == 2


def test_an_ambiguous_name_is_an_error_where_a_single_gpu_is_needed(gensim):
    answer = gensim("dispatch --global 8 --device 'Iris Pro'")
    assert answer.status == 2
    assert "one of hsw-gt3, bdw-gt3 or skl-gt4" in answer.err
    with pytest.raises(GensimError, match="ambiguous"):
        max_wg_size("Iris Pro", 8, False)


def test_a_matching_gpu_that_only_debian_supports_is_checked_or_mentioned(gensim):
    launch = "check --global 512 --local 512 --simd 16 --no-slm --device 'UHD 620'"
    answer = gensim(launch)
    assert answer.status == 1
    assert "refused on cfl-gt2" in answer.out
    answer = gensim(launch, "--driver", "1.3.2")
    assert answer.status == 0
    assert "may also refer to cfl-gt2, which Beignet 1.3.2 does not support" in answer.out


def test_explain_matches_a_partial_name_to_every_possible_gpu():
    found = explain("On my Intel Iris Pro, clEnqueueNDRangeKernel returns -54").to_dict()
    assert found["gpus"][0]["devices"] == ["hsw-gt3", "bdw-gt3", "skl-gt4"]
    assert not found["beignet"]


def test_a_cached_lookup_does_not_hide_an_unsupported_pci_id():
    assert max_wg_size(find_device("HD 4600"), 8, False) == 512
    with pytest.raises(GensimError, match="predates this model of hsw-gt2"):
        max_wg_size(find_device("HD 4200"), 8, False)


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("Intel Corporation Device 5916 (rev 02)", "kbl-gt2"),
        ("Intel Corporation Device 1916 (rev 07) (prog-if 00 [VGA controller])", "skl-gt2"),
        ("i915 device 0x1916", "skl-gt2"),
        ("HD 4400 mobile", "hsw-gt2"),
        ("i5-6200U HD 520", "skl-gt2"),
    ],
)
def test_a_gpu_is_found_among_other_words_that_intel_uses(name, key):
    assert find_device(name).key == key


@pytest.mark.filterwarnings("ignore:Beignet .* is treated as")
@pytest.mark.parametrize(
    ("version", "name", "race", "last_family"),
    [
        ("1.3.2-1", "1.3.2", "overtaken", "glk"),
        ("1.3.2-2", "1.3.2", "overtaken", "glk"),
        ("1.3.2-3", "1.3.2-3", "overtaken", "cfl"),
        ("1.3.2-4", "1.3.2-4", "reordered", "cfl"),
        ("1.3.2-7build1", "1.3.2-7", "reordered", "cfl"),
        ("1.3.2-9", "1.3.2-8", "reordered", "aml"),
        ("1.3.2-5.fc29", "1.3.2", "overtaken", "glk"),
    ],
)
def test_a_package_has_only_the_patches_of_its_time(version, name, race, last_family):
    target = target_of("hsw-gt2", version)
    assert target.driver == name
    assert {"overtaken", "reordered"} & set(target.capabilities.checks) == {race}
    families = [key[:3] for key in target.revision.rows]
    assert next(each for each in ("aml", "cfl", "glk") if each in families) == last_family
