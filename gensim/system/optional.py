"""Checks for the packages that only some tools need."""

from importlib.util import find_spec

from device_tables import GensimError


def require(package: str, extra: str) -> None:
    """Checks that a package is installed, and raises an error that says how to get it if not."""
    if find_spec(package) is None:
        raise GensimError(
            f"this needs {package}: run pip install {package}, or pip install '.[{extra}]' in "
            "gensim's checkout"
        )
