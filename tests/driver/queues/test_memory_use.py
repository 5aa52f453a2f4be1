"""The bytes that each kind of command reads and writes."""

import pytest

from gensim.driver.calls.memory import Layout, MemoryObject, Pointer
from gensim.driver.calls.transfers import Transfer
from gensim.driver.queues.memory_use import ArgumentUse, accesses_of, use_of
from gensim.launch import Argument

WHOLE = MemoryObject("buffer", size=1024, token=1)
PART = MemoryObject("buffer", size=256, parent=WHOLE, origin=128, token=2)
COPIED = MemoryObject("buffer", flags=8, size=64, token=3)
IMAGE = MemoryObject("image", layout=Layout((4, 4, 1), 4, 512, 0, 4096), token=4)
SVM = MemoryObject("svm", size=1024, token=5)
SHARED = MemoryObject("buffer", flags=8, size=64, token=6, is_userptr=True, place_in_page=64)
HOST = Pointer(True)
TILE = {"origin": (0, 0, 0), "region": (2, 3, 1)}


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        (
            "ReadBuffer",
            {"memory": PART, "pointer": HOST, "offset": 8, "size": 16},
            "r1:136-152 w0:0-16",
        ),
        ("WriteBuffer", {"memory": WHOLE, "pointer": HOST, "size": 16}, "w1:0-16 r0:0-16"),
        ("FillBuffer", {"memory": WHOLE, "pointer": HOST, "offset": 4, "size": 8}, "w1:4-12"),
        (
            "CopyBuffer",
            {"source": WHOLE, "destination": PART, "source_offset": 4, "offset": 8, "size": 2},
            "r1:4-6 w1:136-138",
        ),
        ("MapBuffer", {"memory": WHOLE, "flags": 1, "size": 8}, "r1:0-8"),
        ("MapBuffer", {"memory": WHOLE, "flags": 2, "size": 8}, "w1:0-8"),
        ("UnmapMemObject", {"memory": WHOLE, "size": 8}, "r1:0-0"),
        ("UnmapMemObject", {"memory": COPIED, "size": 8}, "w3:0-8"),
        ("MapBuffer", {"memory": SHARED, "flags": 1, "size": 8}, "r6:0-8"),
        ("UnmapMemObject", {"memory": SHARED, "size": 8}, "r6:0-0"),
        *(
            (
                "ReadImage",
                {"memory": IMAGE, "pointer": HOST, "region": (2, 3, 2), "slice_pitch": pitch},
                f"r4:0-4096 w0:0-{size}",
            )
            for pitch, size in [(0, 48), (100, 124)]
        ),
        ("NativeKernel", {"memories": (PART,), "size": 8}, "w1:128-384"),
        (
            "ReadBufferRect",
            {
                "memory": WHOLE,
                "pointer": HOST,
                "origin": (1, 2, 1),
                "host_origin": (0, 1, 0),
                "region": (4, 2, 2),
                "row_pitch": 10,
                "slice_pitch": 100,
            },
            "r1:121-235 w0:4-20",
        ),
        (
            "CopyBufferRect",
            {
                "source": WHOLE,
                "destination": COPIED,
                "source_origin": (1, 0, 0),
                "row_pitch": 10,
                **TILE,
            },
            "r1:1-23 w3:0-6",
        ),
        (
            "ReadImage",
            {"memory": IMAGE, "pointer": HOST, "row_pitch": 32, **TILE},
            "r4:0-4096 w0:0-72",
        ),
        (
            "CopyBufferToImage",
            {"source": WHOLE, "destination": IMAGE, "offset": 8, **TILE},
            "r1:8-32 w4:0-4096",
        ),
        (
            "CopyImageToBuffer",
            {"source": IMAGE, "destination": WHOLE, "offset": 8, **TILE},
            "r4:0-4096 w1:8-32",
        ),
        (
            "SVMMemcpy",
            {"pointer": Pointer(True, SVM, 16), "source_pointer": HOST, "size": 4},
            "w5:16-20 r0:0-4",
        ),
        ("SVMMemFill", {"pointer": Pointer(True, SVM), "size": 4}, "w5:0-4"),
        ("SVMMap", {"pointer": Pointer(True, SVM), "flags": 1, "size": 4}, "r5:0-4"),
        ("SVMUnmap", {"pointer": Pointer(True, SVM)}, ""),
    ],
)
def test_accesses(name, arguments, expected):
    """Each access is r or w, the buffer's token or 0 for host memory, and a range."""
    accesses = accesses_of(f"clEnqueue{name}", Transfer(**arguments))
    assert " ".join(f"{'rw'[a.writes]}{a.buffer}:{a.start}-{a.end}" for a in accesses) == expected


@pytest.mark.parametrize(
    ("argument", "is_opencl_2", "expected"),
    [
        (Argument("global", 8, ""), False, "may_be_memory is_pointer is_used writes"),
        (Argument("global", 8, "", used=False), False, "may_be_memory is_pointer writes"),
        (
            Argument("constant", 8, "", is_read_only=True),
            False,
            "may_be_memory is_pointer is_used is_copied",
        ),
        (Argument("constant", 8, "", is_read_only=True), True, "may_be_memory is_pointer is_used"),
        (Argument("image", 8, "", used=False), False, "may_be_memory is_used writes"),
        (Argument("value", 8, "", is_read_only=True), False, "is_used"),
    ],
)
def test_the_use_of_an_argument(argument, is_opencl_2, expected):
    flags = (name in expected.split() for name in ArgumentUse._fields)
    assert use_of(argument, is_opencl_2) == ArgumentUse(*flags)
