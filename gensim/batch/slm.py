"""Encodes and decodes the size of a work-group's shared local memory (SLM).

The GPU allocates SLM in powers of two up to 64 KiB. The interface descriptor stores the size as a
small code, and Gen9 uses different codes from earlier generations.
"""

_KIB_BY_CODE_TO_GEN8 = {0: 0, 1: 4, 2: 8, 4: 16, 8: 32, 16: 64}
_KIB_BY_CODE_ON_GEN9 = {0: 0, 1: 1, 2: 2, 3: 4, 4: 8, 5: 16, 6: 32, 7: 64}


def _kib_by_code(generation: float) -> dict[int, int]:
    return _KIB_BY_CODE_TO_GEN8 if generation < 9 else _KIB_BY_CODE_ON_GEN9


def slm_code_for(slm_bytes: int, generation: float) -> int:
    """Returns the code of the smallest SLM allocation that has room for `slm_bytes`."""
    return next(code for code, kib in _kib_by_code(generation).items() if kib * 1024 >= slm_bytes)


def slm_bytes_of(code: int, generation: float) -> int:
    """Returns the bytes of shared local memory that an SLM size code represents."""
    return _kib_by_code(generation)[code] * 1024
