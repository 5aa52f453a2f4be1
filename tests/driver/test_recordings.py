"""Tests that the simulated driver reproduces the results recorded from Beignet's own code."""

import json

import pytest

from device_tables import revisions
from device_tables.target import target_of
from gensim import Kernel
from gensim.driver import cl_curbe_fill
from gensim.driver.calls.queries import cl_get_device_info, cl_get_platform_info, reported_name
from gensim.launch import KERNEL_PROPERTIES, LocalArgument
from tests import recorded

UPSTREAM = [revision.name for revision in revisions() if revision.alias != "debian"]


def test_the_recordings_are_complete():
    lines = recorded.launches()
    assert len(lines) == 17_926
    assert len({(line["driver"], line["device"]) for line in lines}) == 247
    assert {line["driver"] for line in lines} == set(UPSTREAM)
    assert len(recorded.launches("debian/launches.jsonl.gz")) == 3_725


@pytest.mark.parametrize("driver", UPSTREAM)
def test_every_recording_replays_field_for_field(driver):
    for line in recorded.launches():
        if line["driver"] == driver:
            answer = recorded.replay(line).to_dict()
            assert {key: answer[key] for key in line["result"]} == line["result"], line
            assert json.loads(json.dumps(answer)) == answer


@pytest.mark.slow
def test_every_launch_on_debians_build_replays_from_the_compiled_kernel_properties():
    compiled = {}
    for line in recorded.launches("debian/kernels.jsonl"):
        arguments = [LocalArgument(*argument.values()) for argument in line["local_args"]]
        compiled[line["device"], line["name"]] = Kernel(
            *(line[name] for name in KERNEL_PROPERTIES), arguments
        )
    for line in recorded.launches("debian/launches.jsonl.gz"):
        kernel = cl_curbe_fill(compiled[line["device"], line["name"]], line["local_args"])
        assert kernel == Kernel(**line["kernel"])
        answer = recorded.replay(line, kernel).to_dict()
        for batch in answer["batches"]:
            del batch["payload_crc32"]
        assert {key: answer[key] for key in line["result"]} == line["result"], line


def test_query_answers_match_debians_build():
    printed = json.loads((recorded.FOLDER / "debian/queries.json").read_text())
    common = printed.pop("all")
    spellings = {
        "0": ["CL_FALSE", ""],
        "0 0 0": ["CL_NONE | CL_NONE | CL_NONE"],
        "1": ["CL_TRUE", "CL_LOCAL", "CL_DEVICE_SVM_COARSE_GRAIN_BUFFER"],
        "2": ["CL_QUEUE_PROFILING_ENABLE", "CL_READ_WRITE_CACHE"],
        "3": [
            "CL_EXEC_KERNEL | CL_EXEC_NATIVE_KERNEL",
            "CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE",
        ],
        "4": ["CL_DEVICE_TYPE_GPU"],
        "6": ["CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST"],
        str(0x8086): ["0x8086"],
    }
    numbers = {text: number for number, texts in spellings.items() for text in texts}
    for key, specific in printed.items():
        target, real = target_of(key, "debian"), common | specific
        simulated = cl_get_platform_info(target) | cl_get_device_info(target)
        # clinfo makes only some of the queries. tests/real_driver compares the others.
        assert len(simulated.keys() & real.keys()) > 70
        # From Gen8 on, skip the memory sizes: the recording used a 2 GiB aperture, but these GPUs
        # have 4 GiB. tests/real_driver compares the sizes with the right aperture.
        skipped = (
            {"CL_DEVICE_GLOBAL_MEM_SIZE", "CL_DEVICE_MAX_MEM_ALLOC_SIZE"}
            if target.gpu.generation >= 8
            else set()
        )
        for name in simulated.keys() & real.keys() - skipped:
            value = (
                " ".join(map(str, simulated[name]))
                if isinstance(simulated[name], list)
                else str(simulated[name])
            )
            assert value == str(numbers.get(real[name], real[name])), (key, name)


def test_every_pci_id_has_the_name_and_limits_that_debians_build_reports():
    lines = recorded.table("debian/pci-ids.csv")
    assert len(lines) == 176
    for line in lines:
        target = target_of(line["pci_id"], "debian")
        entry = target.revision.rows[target.device.key]
        simulated = [
            target.device.key,
            reported_name(target),
            entry.eus,
            entry.max_work_group_size,
            entry.max_work_item_size,
        ]
        assert list(map(str, simulated)) == list(line.values())[1:]


def test_a_gpu_selected_by_key_reports_a_name_recorded_for_that_key():
    lines = [list(line.values()) for line in recorded.table("debian/pci-ids.csv")]
    for key in {key for _, key, *_ in lines}:
        assert reported_name(target_of(key, "debian")) in [
            name for _, line_key, name, *_ in lines if line_key == key
        ]
