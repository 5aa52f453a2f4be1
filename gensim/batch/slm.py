"""The interface descriptor's code for a group's shared local memory."""

_KIB_BY_CODE_TO_GEN8 = {0: 0, 1: 4, 2: 8, 4: 16, 8: 32, 16: 64}
_KIB_BY_CODE_ON_GEN9 = {0: 0, 1: 1, 2: 2, 3: 4, 4: 8, 5: 16, 6: 32, 7: 64}


def _kib_by_code(generation: float) -> dict[int, int]:
    return _KIB_BY_CODE_TO_GEN8 if generation < 9 else _KIB_BY_CODE_ON_GEN9


def slm_code_for(slm_bytes: int, generation: float) -> int:
    """The code of the smallest size that holds `slm_bytes`."""
    return next(code for code, kib in _kib_by_code(generation).items() if kib * 1024 >= slm_bytes)


def slm_bytes_of(code: int, generation: float) -> int:
    """Gives the size that a code stands for."""
    return _kib_by_code(generation)[code] * 1024
