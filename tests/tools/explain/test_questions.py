"""`explain` asks whose problem a text shows before it asks what failed."""

import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gensim import explain
from gensim.output.blocks import Outline
from gensim.tools.explain.report import explain_report
from tests.tools.explain.test_explain import PASTED

SAMPLES = {path.stem: path.read_text() for path in sorted(PASTED.glob("*.txt"))}
ERROR = "clEnqueueNDRangeKernel failed: CL_INVALID_WORK_GROUP_SIZE"
LSPCI = "00:02.0 VGA compatible controller: Intel Corporation"
# For each of the four questions, the signs that the answer is no, and words that the lead contains.
SIGNS = [
    {
        "OS: Windows 10": "Windows",
        r"loading C:\Users\me\app\kernels.cl": "Windows",
        "This is on macOS 10.13.": "macOS",
        "Using device: GeForce GTX 1060": "GeForce",
        "selected device 0: Radeon RX 580": "Radeon",
    },
    {
        "ii  beignet:amd64  0.3-1  amd64": "older than gensim models",
        "Name : beignet\nVersion : 0.8-1": "older than gensim models",
        "Platform Name: Experiment Intel Gen OCL Driver": "older than gensim models",
    },
    {
        "My GPU is an Intel(R) HD Graphics 3000.": "No version of Beignet supports",
        "Intel(R) Iris(R) Xe Graphics": "No version of Beignet supports",
        "Intel UHD Graphics 770": "No version of Beignet supports",
        f"{LSPCI} 2nd Generation Core Processor Family Graphics": "No version of Beignet supports",
    },
    {
        "Number of platforms 0": "No OpenCL platform",
        "clGetPlatformIDs: -1001": "-1001",
        "Device-1: Intel HD Graphics driver: N/A": "i915",
        "BOOT_IMAGE=/vmlinuz ro quiet nomodeset": "i915",
    },
]


def lead(text):
    first = explain_report(explain(text)).blocks[0]
    return first.heading if isinstance(first, Outline) else first


def failed_question(text):
    """Returns the index of the first question that a text already fails, or 4 if it fails none."""
    found = explain(text)
    codes = [doubt.code for doubt in found.doubts]
    failures = [
        any("beignet" in code for code in codes),
        bool(codes),
        any(not machine.targets for machine in found.machines),
        bool(found.missing_device),
        True,
    ]
    return failures.index(True)


@settings(max_examples=300)
@given(st.sampled_from(list(SAMPLES)), st.integers(0, 3), st.booleans(), st.data())
def test_the_answer_leads_with_an_added_sign(name, question, is_first, data):
    sign, words = data.draw(st.sampled_from(list(SIGNS[question].items())))
    sample = SAMPLES[name]
    text = f"{sign}\n{sample}" if is_first else f"{sample}\n{sign}"
    if question < failed_question(sample):
        assert words in lead(text)
    else:  # The sample's own sign is at least as fundamental.
        assert failed_question(text) <= question


@pytest.mark.parametrize(
    ("name", "status", "start", "present", "absent"),
    [
        ("no-platform", 1, "In the text: No OpenCL platform", "support byt", ""),
        ("healthy-with-empty-platform", 0, "The GPU is hsw-gt2", "", "error"),
        ("follow-on-34", 1, "In the text: no supported GPU", "same failure: error:", "harmless"),
        ("windows", 2, "The text is about Windows", "too large", "reqd_work_group_size"),
        ("name-of-0.3", 2, "'Intel HD Graphics Family'", "family ivb", "glk"),
        (
            "open-directly-0.3",
            1,
            "In the text: Device open",
            "older than gensim",
            "driver is Beignet 0.9",
        ),
        ("package-version", 0, "The driver is Beignet 1.3.1.", "", ""),
        ("endless-branch", 1, "In the text: Assertion failed", "Give the loop an exit", ""),
        ("gl-context-info", 1, "In the text: A crash", "extension is not enough", ""),
        ("stale-pch", 1, "In the text: A crash while clang", "Rebuild Beignet", ""),
        ("two-llvms-backtrace", 1, "In the text: Option", "two LLVM versions", ""),
    ],
)
def test_each_sample_gets_its_answer(gensim, name, status, start, present, absent):
    answer = gensim("explain", PASTED / f"{name}.txt")
    out = " ".join(answer.out.split())
    assert (answer.status, out[: len(start)]) == (status, start)
    assert present in out
    assert not absent or absent not in out


@pytest.mark.parametrize("sign", [*SIGNS[0], *SIGNS[1], *SIGNS[2]])
def test_a_setup_that_gensim_does_not_model_gets_no_cause_and_no_launch(gensim, sign):
    answer = gensim("explain", f"{sign}\n{SAMPLES['opencv-error']}".replace("\\", "\\\\"))
    assert answer.status != 0
    assert not any(words in answer.out for words in ("reqd_", "gensim check", "global 640"))
    assert "Specify the GPU" not in answer.out or sign in SIGNS[1]


@pytest.mark.parametrize(
    "text",
    [
        "It works on Windows 10, but my HD 4400 now says",
        "Ubuntu 18.04, dual boot with Windows 10, HD 4400",
        "I resized two windows on my HD 4400.",
        "On my HD 4600 it fails, whereas on Windows it is right.",
        "Works fine on my GeForce GTX 1060, but on my Intel laptop I get",
        "HD Graphics 4600. I am using the NVIDIA card for display only.",
        "Ubuntu 14.04, beignet built from git master, HD Graphics 4600",
        "Since beignet 0.8 this has been broken on HD 4000",
        f"{LSPCI} HD Graphics 530\n01:00.0 3D controller: NVIDIA Corporation GeForce 940MX",
        "Device Name pthread-sandybridge-Intel(R) Xeon(R)\nbeignet 1.3, HD 4400",
        "Intel Iris Plus Graphics 640, beignet 1.3 and beignet-opencl-icd 1.3.2-8",
        "Ubuntu 14.04 with beignet 1.1.1 on HD 4400",
        f"{LSPCI} HD Graphics 530\nKernel driver in use: i915\nKernel modules: i915",
    ],
)
def test_a_mere_mention_does_not_hide_beignets_causes(text):
    found = explain(f"{text}\n{ERROR}")
    assert found.is_modelled
    assert all(machine.targets for machine in found.machines)
    assert not found.missing_device
    assert found.causes_of(found.pasted.messages[0])


@pytest.mark.parametrize(
    ("hint", "devices", "doubts"),
    [
        ("OpenCL 1.2 beignet 1.3", ["glk-12eu", "glk-18eu"], []),
        ("Celeron N4100", ["glk-12eu", "glk-18eu"], []),
        ("Max compute units 18", ["glk-18eu"], []),
        ("[8086:0166] VGA", ["ivb-gt2"], ["old-version"]),
        ("OpenCL", [], []),
    ],
)
def test_the_generic_device_name_needs_other_evidence(hint, devices, doubts):
    found = explain(f"Device Name Intel HD Graphics Family\n{hint}").to_dict()
    assert sorted(device for gpu in found["gpus"] for device in gpu["devices"]) == devices
    assert [doubt["code"] for doubt in found["doubts"]] == doubts


def test_two_versions_are_both_named_and_both_checked():
    text = "ii beignet 1.1.1-2\nDevice Version OpenCL 1.2 beignet 1.4 (git-f72309a)"
    assert "several versions of Beignet: 1.1.1-2" in lead(text)
    assert explain(text).to_dict()["drivers"] == ["1.1.1", "1.4"]


@pytest.mark.parametrize(
    ("text", "drivers"),
    [
        ("$ pacman -Q beignet\nbeignet 1.3.2-5", ["1.3.2", "1.3.2-8"]),
        ("Package: beignet\nStatus: install ok installed\nVersion: 1.3.2-5", ["1.3.2-5"]),
        ("beignet-opencl-icd:\n  Installed: 1.3.2-6\n  Candidate: 1.3.2-8", ["1.3.2-6"]),
        ("Name : beignet\nName : clinfo\nVersion : 1.1.1", None),
    ],
)
def test_a_package_managers_listing_gives_the_version(text, drivers):
    assert explain(text).to_dict()["drivers"] == drivers


def test_a_gpu_without_a_kernel_driver_explains_the_missing_platform():
    text = f"""\
        {LSPCI} HD Graphics 530
            Kernel modules: i915
        00:14.0 USB controller: Intel Corporation xHCI
            Kernel driver in use: xhci_hcd
        clCreateCommandQueue failed: -34"""
    (message,) = explain(textwrap.dedent(text)).pasted.messages
    assert (message.code, message.evidence) == (
        "no-kernel-driver",
        ("clCreateCommandQueue failed: -34",),
    )


def test_an_error_is_its_own_failure_if_a_device_is_listed():
    text = SAMPLES["follow-on-34"] + SAMPLES["healthy-with-empty-platform"]
    assert "-34" in [message.code for message in explain(text).pasted.messages]


@pytest.mark.parametrize(
    "sign",
    [
        "[opencl_init] found 0 device",
        "[opencl_init] FINALLY: opencl is NOT AVAILABLE on this system.",
        "No usable GPUs found",
        "No compatible GPUs found for path tracing",
        "$ clinfo -l\nPlatform #0: Intel Gen OCL Driver\nme@box:~$ ",
        "*-display UNCLAIMED\ndescription: VGA compatible controller\nvendor: Intel Corporation",
    ],
)
def test_programs_own_ways_of_finding_no_device_are_recognised(sign):
    found = explain(f"HD Graphics 4600, beignet 1.3.2\n{sign}")
    assert (found.exit_status, bool(found.missing_device)) == (1, True)


@pytest.mark.parametrize(
    "noise",
    [
        "*-display UNCLAIMED\ndescription: 3D controller\nvendor: NVIDIA Corporation",
        '#GRUB_CMDLINE_LINUX_DEFAULT="quiet splash nomodeset"',
        "Platform Name Intel Gen OCL Driver\nNumber of devices 0",
        "My old laptop had HD Graphics 3000.",
        "I moved from beignet 0.3 to the current package.",
        "Conflicts: beignet0.0.1\nrc beignet 0.3-1\nbeignet 0.4 s",
        "Capabilities: <access denied>\nGL_KHR_no_error",
    ],
)
def test_a_working_machine_still_exits_0(noise):
    assert explain(f"{noise}\n{SAMPLES['healthy-with-empty-platform']}").exit_status == 0
