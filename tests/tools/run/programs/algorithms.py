"""Runs pyopencl's built-in algorithms, which choose their launch sizes to fit the device."""

import numpy as np
from common import context, queue
from pyopencl import algorithm, array, clrandom

numbers = array.arange(queue, 10_000, dtype=np.int32)
assert array.sum(numbers + 1).get() == 50_005_000
assert array.cumsum(numbers).get()[-1] == 49_995_000
drawn = clrandom.rand(queue, 5000, np.int32, a=0, b=2**16)
sort = algorithm.RadixSort(context, "int *keys", key_expr="keys[i]", sort_arg_names=["keys"])
(ordered,), _ = sort(drawn, key_bits=16)
assert (ordered.get() == np.sort(drawn.get())).all()
