"""Checks for the packages that only some tools need."""

from importlib.util import find_spec

from device_tables import GensimError


def require(package: str, extra: str) -> None:
    """Raises a GensimError with installation instructions if a Python package is missing."""
    if find_spec(package) is None:
        raise GensimError(
            f"the package {package} is required: run pip install {package}, or "
            f"pip install '.[{extra}]' in gensim's checkout"
        )
