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


def test_the_recordings_are_whole():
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
def test_every_launch_on_debians_build_replays_from_the_compilers_facts():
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


def test_the_queries_are_answered_as_debians_build_does():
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
    words = {word: number for number, each in spellings.items() for word in each}
    for key, own in printed.items():
        target, theirs = target_of(key, "debian"), common | own
        ours = cl_get_platform_info(target) | cl_get_device_info(target)
        assert (
            len(ours.keys() & theirs.keys()) > 70
        )  # clinfo does not ask for the rest, and tests/real_driver does.
        # These follow the aperture, which was 2 GiB in the recording. tests/real_driver gives later
        # GPUs their 4 GiB.
        memory = (
            {"CL_DEVICE_GLOBAL_MEM_SIZE", "CL_DEVICE_MAX_MEM_ALLOC_SIZE"}
            if target.gpu.generation >= 8
            else set()
        )
        for name in ours.keys() & theirs.keys() - memory:
            value = (
                " ".join(map(str, ours[name])) if isinstance(ours[name], list) else str(ours[name])
            )
            assert value == str(words.get(theirs[name], theirs[name])), (key, name)


def test_every_id_of_debians_build_has_its_name_and_limits():
    lines = recorded.table("debian/pci-ids.csv")
    assert len(lines) == 176
    for line in lines:
        target = target_of(line["pci_id"], "debian")
        entry = target.revision.rows[target.device.key]
        ours = [
            target.device.key,
            reported_name(target),
            entry.eus,
            entry.max_work_group_size,
            entry.max_work_item_size,
        ]
        assert list(map(str, ours)) == list(line.values())[1:]


def test_a_gpu_chosen_by_key_reports_one_of_its_own_names():
    lines = [list(line.values()) for line in recorded.table("debian/pci-ids.csv")]
    for key in {key for _, key, *_ in lines}:
        assert reported_name(target_of(key, "debian")) in [
            name for _, own, name, *_ in lines if own == key
        ]
