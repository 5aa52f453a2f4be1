import pytest

from gensim import InputError, explain
from gensim.readers.messages import MESSAGES
from tests.conftest import ROOT

SERIES_1_3 = ["1.3.0", "1.3.1", "1.3.2", "1.3.2-8"]
PASTED = ROOT / "tests/pasted"


@pytest.mark.parametrize(
    ("name", "devices", "drivers", "flags", "status"),
    [
        ("clpeak", ["skl-gt2"], SERIES_1_3, "--driver 1.3.2 --device skl-gt2", 0),
        ("device-line", ["hsw-gt2"], None, "--driver 1.3.2 --device hsw-gt2", 0),
        ("john-listing", ["kbl-gt1.5 (24 EUs)"], SERIES_1_3, "--driver 1.3.2 --device kbl-gt1.5 --eus 24", 0),
        ("no-eu-line", ["chv (12 EUs)", "chv (16 EUs)"], SERIES_1_3, "--driver 1.3.2 --device chv --eus 16", 0),
        ("tuner-listing", ["bdw-gt2 (8 EUs)"], SERIES_1_3, "--driver 1.3.2 --device bdw-gt2 --eus 8", 0),
        ("unknown-device", ["cfl-gt2"], SERIES_1_3, "--driver 1.3.2-8 --device cfl-gt2", 1),
    ],
)
def test_pasted_samples(gensim, name, devices, drivers, flags, status):
    answer = gensim("explain --format json", PASTED / f"{name}.txt")
    (gpu,) = answer.json["gpus"]
    assert (answer.status, answer.json["beignet"], gpu["devices"], answer.json["drivers"]) == (
        status,
        True,
        devices,
        drivers,
    )
    assert flags in gensim("explain", PASTED / f"{name}.txt").out
    assert gensim("check --global 64 --local 64", *gpu["flags"]).status == 0


def test_an_unknown_device_is_told_which_builds_have_it(gensim):
    out = gensim("explain", PASTED / "unknown-device.txt").out
    assert "not supported by 1.3.0 to 1.3.2. These support it: 1.3.2-8 (Debian's build), 1.4" in out


def test_a_missing_name_is_asked_for(gensim):
    path = PASTED / "cut-before-the-name.txt"
    out = gensim("explain", path).out
    assert all(words in out for words in ("Beignet 1.1.2", "20 EUs", "--device"))
    assert "--driver 1.1.2 --device hsw-gt2" in gensim("explain --device 'HD 4600'", path).out


def test_opencvs_launch_is_judged_under_each_version(gensim):
    answer = gensim("explain --format json", PASTED / "opencv-error.txt")
    (launch,) = answer.json["launches"]
    assert (answer.status, launch["kernel"], launch["global"], launch["local"]) == (1, "blur", [640, 480], [32, 32])
    assert (len(launch["drivers"]), "over the limit" in gensim("explain", PASTED / "opencv-error.txt").out) == (
        20,
        True,
    )
    text = (PASTED / "opencv-error.txt").read_text() + "beignet 1.2 on Intel(R) HD Graphics IvyBridge GT2"
    (launch,) = explain(text).to_dict()["launches"]
    assert (launch["drivers"], launch["devices"], launch["verdict"]) == (["1.2.0", "1.2.1"], ["ivb-gt2"], "refused")


@pytest.mark.parametrize(("version", "causes"), [("1.2", 4), ("1.3", 2)])
def test_minus_54_lists_the_causes_that_are_possible_there(version, causes):
    (message,) = explain(f"HD 520, beignet {version}: clEnqueueNDRangeKernel failed: -54").to_dict()["messages"]
    assert len(message["causes"]) == causes
    assert any("divide" in cause for cause in message["causes"]) == (version == "1.2")


EXAMPLES = {
    "oversize": "Work group size exceed Kerne's work group size.",
    "1": "clEnqueueNDRangeKernel returned 1",
    "exit": "error occured.",
    "-55": "error -55",
    "-54": "-54",
    "poor-local-size": 'Beignet: "unable to find good values for local_work_size[i], please provide',
    "local-memory": "Out of shared local memory 70000.",
    "scratch": "Out of scratch memory 16384.",
    "half-slice": "Work group CAN NOT large than 512",
    "-5": "clFinish: CL_OUT_OF_RESOURCES",
    "curbe-clamped": "warning, curbe size exceed limitation.",
    "assertion": "Assertion `thread_n <= 64' failed.",
    "sigfpe": "Floating point exception (core dumped)",
    "exec-failed": "drm_intel_gem_bo_context_exec() failed: Input/output error",
    "event-failed": 'Beignet: "Exec event 0x55d0 error, type is 4592, error status is -5"',
    "hang": "[drm] GPU HANG: ecode 7:0:0x85ddfffc, in darktable [1234]",
    "compiler-died": "ASSERTION FAILED: 0",
    "unknown-device": "cl_get_gt_device(): error, unknown device: 9a49",
    "no-supported-gpu": "beignet-opencl-icd: no supported GPU found, this is probably\nthe wrong package",
    "self-test": "Beignet: self-test failed: (3, 7, 5) + (5, 7, 3) returned (6, 7, 5)",
    "no-access": "X server found. dri2 connection failed!",
}


@pytest.mark.parametrize("code", [message.code for message in MESSAGES])
def test_each_message_is_found_and_no_other(code):
    assert [message.code for message in explain(EXAMPLES[code]).pasted.messages] == [code]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "hello",
        "Linux 5.4.0-54-generic failed",
        "AMD Radeon HD 5500",
        "offset = -54.5, x-5",
        "Driver Version 1.2",
        "iwlwifi: probe failed with error -5",
    ],
)
def test_with_nothing_recognised_it_is_an_error(text):
    with pytest.raises(InputError, match="no Intel GPU"):
        explain(text)


def test_another_devices_eus_and_version_are_not_ours():
    text = """Platform Name  Portable Computing Language
      Device Name  pthread-Intel(R) Core(TM) i5-4200U
      Driver Version  1.1
      Max compute units  4
    Platform Name  Intel Gen OCL Driver
      Device Name  Intel(R) HD Graphics Skylake ULT GT1
      Driver Version  1.3
      Max compute units  12"""
    found = explain(text).to_dict()
    assert ([gpu["devices"] for gpu in found["gpus"]], found["drivers"]) == ([["skl-gt1 (12 EUs)"]], SERIES_1_3)


def test_a_processor_gets_its_family_and_how_to_find_the_gpu(gensim):
    answer = gensim("explain my laptop has an i5-3320M")
    assert (answer.status, "family ivb" in answer.out, "lspci" in answer.out) == (0, True, True)


@pytest.mark.parametrize(
    ("name", "devices", "drivers"),
    [
        ("beignet-1.1.1-ivb-m-gt2.txt", ["ivb-gt2"], ["1.1.1"]),
        ("beignet-1.3-hsw-ult-gt2-wrapped.txt", ["hsw-gt2"], SERIES_1_3),
        ("beignet-1.3-skl-ult-gt1-elided.txt", ["skl-gt1 (12 EUs)"], SERIES_1_3),
        ("beignet-1.4-hsw-ult-gt2-selftest-noise.txt", ["hsw-gt2"], ["1.4"]),
        ("beignet-1.4-no-device-pocl-clover-noise.txt", [], ["1.4"]),
        ("beignet-list-hsw-clover.txt", ["hsw-gt2"], None),
        ("recorded-1.1.2-byt.json", ["byt"], ["1.1.2"]),
        ("recorded-1.3.2-chv-raw.txt", ["chv (12 EUs)"], SERIES_1_3),
        ("recorded-debian-cfl-gt2.txt", ["cfl-gt2"], ["1.3.2-8"]),
    ],
)
def test_clinfo_samples(gensim, samples, name, devices, drivers):
    found = gensim("explain --format json", samples / "clinfo" / name).json
    assert ([device for gpu in found["gpus"] for device in gpu["devices"]], found["drivers"]) == (devices, drivers)


LSPCI = "00:02.0 VGA compatible controller [0300]: Intel Corporation "


@pytest.mark.parametrize(
    ("text", "devices", "drivers", "status"),
    [
        ("* Device #1: Intel(R) HD Graphics Skylake ULT GT2\n* Device #2: GeForce 940MX, 3MCU", ["skl-gt2"], None, 0),
        (f"{LSPCI}HD Graphics 530 [8086:1912]\n\tSubsystem: Intel HD Graphics 530 [8086:2212]", ["skl-gt2"], None, 0),
        (f"{LSPCI}Celeron N3350/Pentium N4200/Atom E3900 Series Graphics", ["bxt-12eu", "bxt-18eu"], None, 0),
        ("ii beignet-opencl-icd:amd64 1.3.2-6; VGA [8086:9b41]; beignet 1.3", ["cml-gt2"], ["1.3.2-6"], 1),
        ("ii beignet-opencl-icd:amd64 1.3.2-6; VGA [8086:3e92]", ["cfl-gt2"], ["1.3.2-6"], 0),
        ("ii beignet-opencl-icd:i386 1.3.2-1; VGA [8086:3e92]", ["cfl-gt2"], ["1.3.2"], 1),
        ("beignet-opencl-icd/xenial,now 1.1.1-2 amd64", [], ["1.1.1"], 0),
        ("beignet.x86_64 1.3.1-5.fc26", [], ["1.3.1"], 0),
        ("chv (12 EUs)", ["chv (12 EUs)"], None, 0),
        ("byt", ["byt"], None, 0),
        ("HD 4600: clEnqueueNDRangeKernel('b', dims=2, globalsize=640x480x1, localsize=32x", ["hsw-gt2"], None, 1),
    ],
)
def test_other_layouts(gensim, text, devices, drivers, status):
    answer = gensim("explain --format json", text)
    found = [device for gpu in answer.json["gpus"] for device in gpu["devices"]]
    assert (found, answer.json["drivers"], answer.status) == (devices, drivers, status)


def test_a_name_of_two_gpus_gets_flags_for_each(gensim):
    out = gensim("explain beignet 1.3.2 UHD Graphics 620").out
    assert all(
        words in out for words in ("1.3.2 --device kbl-gt1.5", "1.3.2-8 --device cfl-gt2", "cfl-gt2 is not supp")
    )
