"""Tests that `gensim explain` identifies the GPU, driver and failures in a pasted text."""

import json
import re

import pytest

from gensim import InputError, explain
from gensim.tools.explain.messages import MESSAGES
from tests.conftest import ROOT

SERIES_1_3 = ["1.3.0", "1.3.1", "1.3.2", "1.3.2-8"]
PASTED = ROOT / "tests/tools/explain/pasted"


@pytest.mark.parametrize(
    ("name", "devices", "drivers", "flags", "status"),
    [
        ("clpeak", ["skl-gt2"], SERIES_1_3, "--driver 1.3.2 --device skl-gt2", 0),
        ("device-line", ["hsw-gt2"], None, "--driver 1.3.2 --device hsw-gt2", 0),
        (
            "john-listing",
            ["kbl-gt1.5 (24 EUs)"],
            SERIES_1_3,
            "--driver 1.3.2 --device kbl-gt1.5 --eus 24",
            0,
        ),
        (
            "no-eu-line",
            ["chv (12 EUs)", "chv (16 EUs)"],
            SERIES_1_3,
            "--driver 1.3.2 --device chv --eus 16",
            0,
        ),
        (
            "tuner-listing",
            ["bdw-gt2 (8 EUs)"],
            SERIES_1_3,
            "--driver 1.3.2 --device bdw-gt2 --eus 8",
            0,
        ),
        ("unknown-device", ["cfl-gt2"], SERIES_1_3, "--driver 1.3.2-8 --device cfl-gt2", 1),
    ],
)
def test_the_gpu_and_driver_are_identified_in_pasted_samples(
    gensim, name, devices, drivers, flags, status
):
    answer = gensim("explain --format json", PASTED / f"{name}.txt")
    (gpu,) = answer.json["gpus"]
    assert answer.status == status
    assert answer.json["beignet"]
    assert gpu["devices"] == devices
    assert answer.json["drivers"] == drivers
    assert flags in gensim("explain", PASTED / f"{name}.txt").out
    assert gensim("check --global 64 --local 64", *gpu["flags"]).status == 0


def test_an_unsupported_gpu_gets_a_list_of_the_builds_that_support_it(gensim):
    out = gensim("explain", PASTED / "unknown-device.txt").out
    assert (
        "not supported by 1.3.0 to 1.3.2. It is supported by 1.3.2-8 (Debian's build) and 1.4"
        in out
    )


def test_the_report_asks_for_a_missing_gpu_name(gensim):
    path = PASTED / "cut-before-the-name.txt"
    out = gensim("explain", path).out
    assert all(phrase in out for phrase in ("Beignet 1.1.2", "20 EUs", "--device"))
    assert "--driver 1.1.2 --device hsw-gt2" in gensim("explain --device 'HD 4600'", path).out


def test_a_launch_in_an_opencv_error_is_checked_under_each_possible_version(gensim):
    answer = gensim("explain --format json", PASTED / "opencv-error.txt")
    (launch,) = answer.json["launches"]
    assert answer.status == 1
    assert launch["kernel"] == "blur"
    assert launch["global"] == [640, 480]
    assert launch["local"] == [32, 32]
    assert len(launch["drivers"]) == 20
    assert "exceeds the limit" in launch["reason"] + str(launch["findings"])
    text = (
        PASTED / "opencv-error.txt"
    ).read_text() + "beignet 1.2 on Intel(R) HD Graphics IvyBridge GT2"
    (launch,) = explain(text).to_dict()["launches"]
    assert launch["drivers"] == ["1.2.0", "1.2.1"]
    assert launch["devices"] == ["ivb-gt2"]
    assert launch["verdict"] == "refused"


@pytest.mark.parametrize(("version", "causes"), [("1.2", 4), ("1.3", 2)])
def test_error_minus_54_lists_only_the_causes_possible_in_that_version(version, causes):
    (message,) = explain(
        f"HD 520, beignet {version}: clEnqueueNDRangeKernel failed: -54"
    ).to_dict()["messages"]
    assert len(message["causes"]) == causes
    assert any("divide" in cause for cause in message["causes"]) == (version == "1.2")


# An example line for each message code in messages.toml.
EXAMPLES = {
    "compiler-intrinsic": "ASSERTION FAILED: Unsupported intrinsics",
    "compiler-long-jump": "ASSERTION FAILED: !(ctx->getErrCode() == OUT_OF_RANGE_IF_ENDIF",
    "freeze": "My OpenCL kernel freezes the GPU",
    "oversize": "Work group size exceed Kerne's work group size.",
    "1": "clEnqueueNDRangeKernel returned 1",
    "exit": "error occured.",
    "-55": "error -55",
    "-54": "-54",
    "poor-local-size": (
        'Beignet: "unable to find good values for local_work_size[i], please provide'
    ),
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
    "no-supported-gpu": (
        "beignet-opencl-icd: no supported GPU found, this is probably\nthe wrong package"
    ),
    "self-test": "Beignet: self-test failed: (3, 7, 5) + (5, 7, 3) returned (6, 7, 5)",
    "no-access": "X server found. dri2 connection failed!",
    "compiler-double": (
        "ASSERTION FAILED: 0\n  at file backend/src/e.cpp, function GenEncoder::handleDouble()"
    ),
    "compiler-half": "ASSERTION FAILED: Half precision not supported on this device",
    "compiler-long": "ASSERTION FAILED: sel.hasLongType()",
    "two-llvms": "clinfo\n: CommandLine Error: Option 'help-list' registered more than once!",
    "no-bitcode": "Fatal Error: ocl lib /usr/lib/beignet/beignet.bc does not exist",
    "illegal-pointer": "Illegal pointer which is not from a valid memory space.",
    "undefined-function": "Unresolved symbol: blend\nAborting...",
    "backend-failed": "blur:(GBE): error: failed in Gen backend.",
    "ambiguous-call": "stringInput.cl:3:14: error: call to 'exp' is ambiguous",
    "source-error": "stringInput.cl:1:1: error: unknown type name 'real'",
    "build-option": "Invalid build option: -cl-std=CL3.0",
    "no-kernel": "One module without kernel function!",
    "old-binary": "Incompatible binary, please delete the binary and generate again.",
    "not-implemented": "error in /build/src/cl_api.c line 12\nNot implemented",
    "busy": "drm_intel_gem_bo_context_exec() failed: Device or resource busy",
    "exec-no-room": "drm_intel_gem_bo_context_exec() failed: No space left on device",
    "shared-buffer": (
        "drm_intel_bo_gem_create_from_prime create bo(size 4096) from fd 7 failed: Invalid argument"
    ),
    "no-egl": "Failed to get EGL extension function eglExportDMABUFImageMESA",
    "out-of-resources": 'Beignet: "Can not create worker thread for queue 0x55d0...',
    "released-too-soon": 'Beignet: "CL object 0x55d0, call destroy with a reference 2"',
    "open-failed": 'open("/dev/dri/card0", O_RDWR) failed: Permission denied',
    "no-device-file": "cl_get_gt_device(): error, unknown device: ffffffff",
    "own-self-test": "OpenCL self-test failed",
    "no-l3-atomics": "Beignet: warning - disable atomic in L3 feature.",
    "foreign-card": "get chip id failed: -1 [22]",
    "looking-for-a-device": "Trying to open render node...",
    "lacking-query": (
        "Preferred work group size multiple <getWGsizes:1200: create kernel : error -46>"
    ),
    "-1": "clGetDeviceIDs returned -1",
    "compiler-endless-loop": "ifPatternMatch(Block*): Assertion `!TrueBB->succ_empty()' failed.",
    "compiler-uniform-value": 'ASSERTION FAILED: "dst register is uniform but src is not."',
    "compiler-spilled-shuffle": "Assertion `regSize == 4 || regSize == 8' failed.",
    "option-parser": (
        "OpenCL: terminate called after throwing an instance of 'std::out_of_range'\n"
        "  what():  basic_string::substr: __pos (which is 13) > this->size() (which is 12)"
    ),
    "many-samplers": "cl_kernel_setup: Assertion `k->sampler_sz <= GEN_MAX_SAMPLERS' failed.",
    "stale-clang": "OpenCL crashes\n#1 0x7f00 in clang::ASTDeclReader::Visit(clang::Decl*)",
    "crash-in-call": "SIGSEGV\n#0 0x0 in ?? ()\n#1 0x7f00 in clEnqueueCopyBufferRect ()",
    "hang-in-call": "clFlush never returns",
    "struct-layout": "Beignet lays out a struct differently from the host.",
    "no-kernel-driver": "ls: cannot access '/dev/dri': No such file or directory",
    "no-platform": "Number of platforms 0",
    "no-devices": "Platform Name Intel Gen OCL Driver\nNumber of devices 0",
    "no-device-found": "No OpenCL devices found",
    "llvm-died": "UNREACHABLE executed at /b/backend/src/llvm/a.cpp:1!",
    "own-header": "ocl.h:124:9: error: 'cl_intel_subgroups' macro redefined",
    "hollow-extension": "stringInput.cl:9:1: error: implicit declaration of function 'amd_min3'",
    "macro-clash": "stringInput.cl:1:9: error: 'INLINE' macro redefined",
    "extern": "stringInput.cl:1:1: error: OpenCL does not support the 'extern' storage class",
    "crash": "beignet 1.1.1: Segmentation fault",
    "command-parser": "drm_intel_gem_bo_context_exec() failed: Invalid argument",
    "not-authenticated": "/dev/dri/card0 not authenticated",
    "no-pci-id": "cl_get_gt_device(): error, unknown device: 0",
    "no-such-card": 'open("/dev/dri/card1", O_RDWR) failed: No such file or directory',
    "userptr-probe": "Failed to release test userptr object! (9)",
    "-30": "clCreateContext returned -30",
}


@pytest.mark.parametrize("code", [message.code for message in MESSAGES])
def test_each_example_line_matches_only_its_own_message(code):
    text = EXAMPLES.get(code, f"OpenCL error {code}")
    assert [message.code for message in explain(text).pasted.messages] == [code]


@pytest.mark.parametrize(
    ("name", "codes", "phrase"),
    [
        ("out-of-files", ["open-failed"], "failed: Too many open files"),
        ("foreign-card-alone", ["foreign-card"], "harmless if a device is still listed"),
        ("busy-1.3.0", ["busy"], "The driver is Beignet 1.3.0,"),
        ("own-self-test", ["own-self-test"], "the program's own self-test, not Beignet's"),
        ("build-log", ["ambiguous-call"], "gensim kernels FILE.cl --driver 1.3.2 --device hsw-gt2"),
        ("other-assertion", ["compiler-long-jump"], "more code than a jump can cross"),
        ("long-loop", ["compiler-long-jump"], "#pragma unroll 1"),
        ("unsupported-intrinsics", ["compiler-intrinsic"], "a test for a power of two"),
        ("whole-warning", ["poor-local-size"], "affects speed only"),
        ("mapped-sub-buffer", ["-12"], "Use the same range of the parent buffer"),
        ("long-launch", ["freeze"], "split long work into shorter launches"),
        ("two-llvms", ["two-llvms"], "share one LLVM"),
        ("idle-warning", ["poor-local-size"], "speed only, and does not explain wrong results"),
        ("other-statuses", ["-51", "-61", "-40"], "differs from the size of its type"),
        ("unreachable", ["llvm-died"], "LLVM passes"),
        ("segfault-old-revision", ["crash"], "Build the program for OpenCL 1.2"),
        ("command-parser", ["command-parser"], "Linux 3.15 and 3.16"),
        ("not-authenticated", ["not-authenticated"], "trying the remaining device files"),
        ("device-zero", ["no-pci-id"], "0 is not a real PCI id"),
        ("context-user-data", ["-30"], "user_data without a callback"),
        ("stale-event", ["-57"], "still contains an event"),
        ("werror-log", ["own-header"], "remove -Werror"),
        ("two-errors", ["source-error", "ambiguous-call"], "'gain'\n    stringInput.cl:9:21"),
    ],
)
def test_failures_in_pasted_samples_are_recognised_and_explained(gensim, name, codes, phrase):
    answer = gensim("explain --format json", PASTED / f"{name}.txt")
    assert answer.status == 1
    assert [message["code"] for message in answer.json["messages"]] == codes
    assert ["wrong values" in line for line in answer.json["not_understood"]] == [True] * (
        name == "idle-warning"
    )
    assert phrase in gensim("explain", PASTED / f"{name}.txt").out


@pytest.mark.parametrize(
    ("line", "codes"),
    [
        ("clEnqueueNDRangeKernel(blur, dims=1, globalsize=8x1x1, localsize=2x1x1) (-54)", ["-54"]),
        ("[opencl_denoiseprofile] couldn't enqueue kernel! -5", ["-5"]),
        ("[opencl_build_program] could not build program: -11", ["-11"]),
        ("clCreateBuffer gave -61.", ["-61"]),
        ("clSetKernelArg: index = 2, value = -5", []),
    ],
)
def test_an_error_code_is_recognised_at_the_end_of_a_line_about_a_call(line, codes):
    assert [message.code for message in explain(f"HD 4600\n{line}").pasted.messages] == codes


def test_an_unrelated_compiler_assertion_gets_no_advice_about_double_or_half(gensim):
    assert not re.search("double|half", gensim("explain", PASTED / "other-assertion.txt").out)


def test_another_driver_is_reported_first_and_gets_none_of_beignets_causes(gensim):
    answer = gensim("explain", PASTED / "newer-driver.txt")
    assert answer.status == 2
    assert answer.out.startswith("The driver in the text, NEO, is not Beignet, so gensim cannot")
    assert "reqd_work_group_size" not in answer.out


@pytest.mark.parametrize(
    ("text", "drivers"),
    [
        ("Beignet: Work group size exceed Kerne's work group size.", ("1.0.0", "1.1.1")),
        (
            "beignet 1.3\nExec event 0x1 error, type is 4592, error status is -5",
            ("1.3.1", "1.3.2-8"),
        ),
        ("Beignet: Out of scratch memory 16384.", ("0.9", "1.1.2")),
    ],
)
def test_the_spelling_of_a_message_narrows_down_the_driver_version(text, drivers):
    names = explain(text).to_dict()["drivers"]
    assert (names[0], names[-1]) == drivers


@pytest.mark.parametrize(
    "prose",
    [
        "An unexpected error occured.",
        "ASSERTION FAILED: m_frame\n../Source/WebCore/page/Frame.cpp(12)",
        "socket error -11, retrying",
        "main.c:3:1: error: call to 'pow' is ambiguous",
        "glError: GL_INVALID_VALUE",
        "miner: no supported GPU found on this rig",
        "postgres: ERROR: out of shared memory",
    ],
)
def test_similar_messages_from_other_programs_are_not_matched(prose):
    assert explain(f"HD 4600 under beignet 1.3\n{prose}").pasted.messages == []


@pytest.mark.parametrize(
    "line", ["clEnqueueMapImage: CL_MAP_FAILURE", "[opencl] could not create the frobnicator"]
)
def test_an_unrecognised_failure_is_quoted_and_exits_with_status_2(gensim, line):
    answer = gensim("explain", f"HD 4600 under beignet 1.3\n{line}")
    assert answer.status == 2
    assert f"does not know their cause:\n    {line}" in answer.out


@pytest.mark.parametrize(
    "layout",
    [
        lambda text: text.replace("\n", " "),
        lambda text: json.dumps({"body": text}),
        lambda text: text.replace("\n", "\r\n> "),
    ],
    ids=["one line", "json", "quoted"],
)
def test_a_bug_report_gets_the_same_diagnosis_in_any_layout(layout):
    text = (
        "It worked once. " * 200
        + (PASTED / "build-log.txt").read_text()
        + (PASTED / "opencv-error.txt").read_text()
    )
    answers = [explain(version).to_dict() for version in (layout(text), text)]
    for message in (message for answer in answers for message in answer["messages"]):
        del message["evidence"]  # Evidence quotes whole lines, which vary with the layout.
    assert answers[0] == answers[1]
    assert len(explain(text).judgements) == 1


def test_fatal_messages_come_first_and_harmless_messages_last(gensim):
    out = gensim(
        "explain", "\n".join(EXAMPLES[code] for code in ("foreign-card", "-54", "compiler-half"))
    ).out
    assert (
        0
        == out.index("In the text: ASSERTION")
        < out.index("In the text: -54")
        < out.index("In the text: DRM")
    )


@pytest.mark.parametrize(
    "text",
    [
        "",
        "hello",
        "Linux 5.4.0-54-generic failed",
        "offset = -54.5, x-5",
        "Driver Version 1.2",
        "iwlwifi: probe failed with error -5",
    ],
)
def test_a_text_with_nothing_recognisable_raises_input_error(text):
    with pytest.raises(InputError, match="no Intel GPU"):
        explain(text)


def test_compute_units_and_version_of_another_platform_are_ignored():
    text = """Platform Name  Portable Computing Language
      Device Name  pthread-Intel(R) Core(TM) i5-4200U
      Driver Version  1.1
      Max compute units  4
    Platform Name  Intel Gen OCL Driver
      Device Name  Intel(R) HD Graphics Skylake ULT GT1
      Driver Version  1.3
      Max compute units  12"""
    found = explain(text).to_dict()
    assert [gpu["devices"] for gpu in found["gpus"]] == [["skl-gt1 (12 EUs)"]]
    assert found["drivers"] == SERIES_1_3


def test_a_processor_name_gets_its_gpu_family_and_advice_on_finding_the_gpu(gensim):
    answer = gensim("explain my laptop has an i5-3320M")
    assert answer.status == 0
    assert "family ivb" in answer.out
    assert "lspci" in answer.out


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
def test_the_gpu_and_driver_are_identified_in_clinfo_samples(
    gensim, samples, name, devices, drivers
):
    found = gensim("explain --format json", samples / "clinfo" / name).json
    assert [device for gpu in found["gpus"] for device in gpu["devices"]] == devices
    assert found["drivers"] == drivers


LSPCI = "00:02.0 VGA compatible controller [0300]: Intel Corporation "


@pytest.mark.parametrize(
    ("text", "devices", "drivers", "status"),
    [
        (
            "* Device #1: Intel(R) HD Graphics Skylake ULT GT2\n* Device #2: GeForce 940MX, 3MCU",
            ["skl-gt2"],
            None,
            0,
        ),
        (
            f"{LSPCI}HD Graphics 530 [8086:1912]\n\tSubsystem: Intel HD Graphics 530 [8086:2212]",
            ["skl-gt2"],
            None,
            0,
        ),
        (
            f"{LSPCI}Celeron N3350/Pentium N4200/Atom E3900 Series Graphics",
            ["bxt-12eu", "bxt-18eu"],
            None,
            0,
        ),
        (
            "ii beignet-opencl-icd:amd64 1.3.2-6; VGA [8086:9b41]; beignet 1.3",
            ["cml-gt2"],
            ["1.3.2-6"],
            1,
        ),
        ("ii beignet-opencl-icd:amd64 1.3.2-6; VGA [8086:3e92]", ["cfl-gt2"], ["1.3.2-6"], 0),
        ("ii beignet-opencl-icd:i386 1.3.2-1; VGA [8086:3e92]", ["cfl-gt2"], ["1.3.2"], 1),
        ("beignet-opencl-icd/xenial,now 1.1.1-2 amd64", [], ["1.1.1"], 0),
        ("beignet.x86_64 1.3.1-5.fc26", [], ["1.3.1"], 0),
        ("chv (12 EUs)", ["chv (12 EUs)"], None, 0),
        ("byt", ["byt"], None, 0),
        (
            "HD 4600: clEnqueueNDRangeKernel('b', dims=2, globalsize=640x480x1, localsize=32x",
            ["hsw-gt2"],
            None,
            1,
        ),
    ],
)
def test_the_gpu_and_driver_are_identified_in_lspci_package_and_other_listings(
    gensim, text, devices, drivers, status
):
    answer = gensim("explain --format json", text)
    found = [device for gpu in answer.json["gpus"] for device in gpu["devices"]]
    assert found == devices
    assert answer.json["drivers"] == drivers
    assert answer.status == status


def test_a_name_shared_by_two_gpus_gets_flags_for_both(gensim):
    out = gensim("explain beignet 1.3.2 UHD Graphics 620").out
    assert all(
        phrase in out
        for phrase in (
            "1.3.2 --device kbl-gt1.5",
            "1.3.2-8 --device cfl-gt2",
            "cfl-gt2 is not supp",
        )
    )
