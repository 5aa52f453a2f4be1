"""What a program is shown for a query: Beignet's answer, less what the user has hidden."""

import sys
from array import array
from collections.abc import Mapping
from typing import Any

from device_tables import GensimError, InputError, Target
from device_tables.opencl import QUERY_NAMES, Status, answer_bytes, format_numbers
from gensim.driver.calls.images import cl_image_get_supported_fmt
from gensim.driver.calls.queries import cl_get_device_info, cl_get_platform_info
from gensim.output.wording import joined
from gensim.tools.run import backend_calls
from gensim.tools.run.layer.answers import (
    Answer,
    ChosenPlatform,
    FoundFunction,
    ImageFormat,
    QueryResult,
    ShownFormats,
)
from gensim.tools.run.layer.calls import ChoosePlatform, GetFormats, GetFunction, Query
from gensim.tools.run.settings import NO_DEVICE, Settings

from .hiding import is_hidden


def packed(value: Any, name: str) -> bytes:
    """Gives the answer to the query of that name as the bytes that OpenCL returns."""
    if isinstance(value, str):
        return value.encode() + b"\0"
    return (
        array("Q", value).tobytes()
        if isinstance(value, list)
        else int(value).to_bytes(answer_bytes(name), sys.byteorder)
    )


class Queries:
    """Answers the calls that only ask."""

    def __init__(self, target: Target, settings: Settings) -> None:
        self._target, self._wanted, self._hidden = target, settings.platform, settings.hidden
        self.backend_platform = self.backend_description = ""
        self.own = {
            "clGetPlatformInfo": cl_get_platform_info(target),
            "clGetDeviceInfo": cl_get_device_info(target),
        }

    def choose_platform(self, call: ChoosePlatform) -> Answer:
        """Chooses the host's platform that computes, or raises if there is none."""
        fitting = [
            name for name in call.names if name and (self._wanted or "").lower() in name.lower()
        ]
        if not fitting and self._wanted and any(call.names):
            names = " or ".join(filter(None, call.names))
            raise InputError(
                f"--platform must be part of the name of {names}, not {self._wanted!r}"
            )
        if not fitting:
            raise GensimError(NO_DEVICE)
        # A real Beignet would make its own mistakes on top of the simulated ones.
        self.backend_platform = min(
            fitting, key=lambda name: name == self.own["clGetPlatformInfo"]["CL_PLATFORM_NAME"]
        )
        version = dict(zip(call.names, call.versions, strict=False)).get(self.backend_platform, "")
        # PoCL goes on, after two spaces, with how it was built.
        self.backend_description = joined(
            self.backend_platform, version.partition("  ")[0], by=", "
        )
        return Answer(reply=ChosenPlatform(call.names.index(self.backend_platform)))

    def answer(self, call: Query, own: Mapping[str, Any] | None = None) -> Answer:
        """Answers a query. `own` are Beignet's answers about the call's object.

        An error is no finding: the program only asked.
        """
        name = QUERY_NAMES.get(call.code, "")
        answers = own or self.own.get(call.function, {})
        if name.startswith(backend_calls.QUERIES) and name not in answers:
            return Answer(reply=QueryResult(is_from_backend=True))
        if (value := answers.get(name)) is None:
            return Answer(Status.INVALID_VALUE)
        if name.endswith("_EXTENSIONS"):
            value = " ".join(each for each in str(value).split() if each not in self._hidden)
        return Answer(reply=QueryResult(packed(value, name)))

    def formats(self, call: GetFormats) -> Answer:
        """Answers clGetSupportedImageFormats."""
        names = cl_image_get_supported_fmt(self._target, call.flags)
        shown = [format_numbers(name) for name in names if not is_hidden(name, self._hidden)]
        return Answer(reply=ShownFormats(tuple(map(ImageFormat._make, shown))))

    def function(self, call: GetFunction) -> Answer:
        """Looks up an extension's function. Only the loader's own lead back through the layer."""
        if call.name in backend_calls.LOADER_FUNCTIONS:
            return Answer(reply=FoundFunction(is_loaders=True))
        is_beignets = call.name in self._target.capabilities.extension_functions
        return Answer(reply=FoundFunction(is_beignets=is_beignets))
