"""Tests gensim's model of how Beignet lays out a struct.

tests/compiler/test_structs.py confirms the model against the real compiler.
"""

from gensim.driver.struct_layout import Array, Scalar, Struct, layout_of


def test_beignet_omits_the_padding_after_the_last_element_of_an_array():
    padded = Struct("padded", (Scalar(4), Scalar(1)), False)
    outer = Struct("outer", (Array(padded, 2), Scalar(1)), False)
    assert layout_of(outer, as_beignet=False).offsets == (0, 16)
    assert layout_of(outer, as_beignet=True).offsets == (0, 13)
