"""Tests decoding a GPGPU_WALKER command into the work-groups and lanes that it runs."""

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from gensim import InputError, decode
from gensim.batch import GEN7, GEN8, Walker
from gensim.hardware.boxes import boxes_of, points
from gensim.hardware.hazards import walker_hazards

ONE_GROUP = {"dimension_x": 1, "dimension_y": 1, "dimension_z": 1}


def test_decodes_a_walker_from_igt_gpu_tools():
    walk = decode("71050009 0 40000000 0 2 0 20 0 1 ffff ffffffff")
    assert walk.walker.simd == 16
    assert walk.masks == (0xFFFF,)
    assert walk.group_count == 64


def test_decodes_a_walker_with_an_offset_from_igt_gpu_tools():
    walk = decode("0x7105000d, 0, 0, 0, 0x40000000, 1, 0, 3, 10, 0, 30, 0, 1, ffff, FFFFFFFF")
    assert list(walk.group_ids()) == [(x, y, 0) for y in range(16, 48) for x in (1, 2)]


def test_execution_masks_match_the_example_in_the_ivy_bridge_manual():
    walker = Walker(
        simd_size=2,
        width_max=2,
        height_max=1,
        right_mask=0x3F3F3F3F,
        bottom_mask=0xFFFF,
        **ONE_GROUP,
    )
    walk = decode(GEN7.pack(walker))
    assert walk.enabled_lanes == 132
    assert walk.walker.threads * 32 == 192


@pytest.mark.parametrize(
    ("layout", "ids"), [(GEN7, [(1, 0), (0, 1), (1, 1)]), (GEN8, [(1, 0), (1, 1)])]
)
def test_x_restarts_at_zero_on_gen7_and_at_start_x_on_gen8(layout, ids):
    walk = decode(layout.pack(Walker(start_x=1, dimension_x=2, dimension_y=2, dimension_z=1)))
    assert [group[:2] for group in walk.group_ids()] == ids


@pytest.mark.parametrize(
    ("walker", "codes"),
    [
        (Walker(width_max=63, **ONE_GROUP), []),
        (Walker(simd_size=2, width_max=32, **ONE_GROUP), ["too-many-threads"]),
        (Walker(start_x=1, **ONE_GROUP), ["empty-walker"]),
        (Walker(indirect_parameters=1), []),
    ],
)
def test_hazards_are_found_from_the_walker_alone(walker, codes):
    assert [hazard.code for hazard in walker_hazards(decode(GEN8.pack(walker)))] == codes


@pytest.mark.parametrize(
    ("dwords", "message"),
    [
        (None, "dwords must be integers or hexadecimal text, not None"),
        ("12345678", "GPGPU_WALKER header"),
        ("71050009 0", "11 dwords long, not 2"),
        ("71050009 xyz", "hexadecimal digits, not 'xyz'"),
        ("71050009 100000000", "one to eight"),
        ("71050009 0 c0000000 0 1 0 1 0 1 1 1", "SIMD size"),
    ],
)
def test_decode_rejects_input_that_is_not_a_walker(dwords, message):
    with pytest.raises(InputError, match=message):
        decode(dwords)


@given(
    st.lists(st.tuples(*[st.integers(0, 2)] * 3), max_size=12)
    | st.tuples(*[st.integers(1, 3)] * 3).map(lambda shape: list(points(tuple(map(range, shape)))))
)
@example([(0, 0, 0), (0, 0, 0), (2, 0, 0)])
def test_boxes_contain_each_id_as_often_as_it_occurs(ids):
    assert sorted(point for box in boxes_of(ids) for point in points(box)) == sorted(ids)


def test_the_descriptor_offset_has_haswells_sixth_bit():
    assert [
        next(f.bits for f in layout.fields if f.name == "descriptor_offset")
        for layout in (GEN7, GEN8)
    ] == ["5:0", "5:0"]
