"""Tests packing and unpacking the GPGPU_WALKER command, and the encoding of SLM sizes."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gensim import InputError
from gensim.batch import GEN7, GEN8, Walker, slm_bytes_of, slm_code_for

layouts = st.sampled_from([GEN7, GEN8])


@given(layouts, st.data())
def test_unpacking_undoes_packing(layout, data):
    values = {
        f.name: data.draw(st.integers(0, 2 if f.name == "simd_size" else f.mask))
        for f in layout.fields
    }
    dwords = layout.pack(Walker(**values))
    assert layout.unpack(dwords) == Walker(**values)
    assert layout.reserved_bits(dwords) == {}


@given(layouts, st.lists(st.integers(0, 2**31 - 1), min_size=14, max_size=14))
def test_fields_and_reserved_bits_together_reproduce_the_dwords(layout, body):
    dwords = (layout.header, *body[: layout.length - 1])
    reserved = layout.reserved_bits(dwords)
    assert (
        tuple(
            dword | reserved.get(n, 0) for n, dword in enumerate(layout.pack(layout.unpack(dwords)))
        )
        == dwords
    )


@pytest.mark.parametrize(
    "values", [{"width_max": 64}, {"start_x": -1}, {"indirect_data_length": 1}]
)
def test_packing_rejects_a_value_that_does_not_fit_its_field(values):
    with pytest.raises(InputError, match="must be from 0 to"):
        GEN7.pack(Walker(**values))


def test_beignet_0_9_overflows_the_thread_count_into_a_reserved_bit():
    dwords = GEN7.pack(Walker(width_max=127), let_width_overflow=True)
    assert GEN7.unpack(dwords).threads == 64
    assert GEN7.reserved_bits(dwords) == {2: 0x40}


@pytest.mark.parametrize(
    ("generation", "codes"), [(8, [0, 1, 1, 1, 2, 4, 8, 16]), (9, [0, 1, 2, 3, 4, 5, 6, 7])]
)
def test_slm_sizes_are_encoded_for_each_generation(generation, codes):
    assert [slm_code_for(kib * 1024, generation) for kib in (0, 1, 2, 4, 8, 16, 32, 64)] == codes
    assert slm_bytes_of(slm_code_for(8193, generation), generation) == 16384
