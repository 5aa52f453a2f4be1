"""Answers OpenCL queries as Beignet does, omitting the features that the user has hidden."""

import sys
from array import array
from collections.abc import Mapping
from typing import Any

from device_tables import GensimError, InputError, Target
from device_tables.opencl import QUERY_NAMES, Status, format_numbers, query_result_size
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
    SupportedFormats,
)
from gensim.tools.run.layer.calls import ChoosePlatform, GetFormats, GetFunction, Query
from gensim.tools.run.settings import NO_DEVICE_MESSAGE, Settings

from .hiding import is_hidden


def encode_query_value(value: Any, name: str) -> bytes:
    """Encodes the value of the query called `name` as the bytes that OpenCL returns."""
    if isinstance(value, str):
        return value.encode() + b"\0"
    return (
        array("Q", value).tobytes()
        if isinstance(value, list)
        else int(value).to_bytes(query_result_size(name), sys.byteorder)
    )


class Queries:
    """Answers the clGet* calls, and chooses the backend platform."""

    def __init__(self, target: Target, settings: Settings) -> None:
        self._target, self._platform_filter, self._hidden = (
            target,
            settings.platform,
            settings.hidden,
        )
        self.backend_platform = self.backend_description = ""
        self._beignet_answers = {
            "clGetPlatformInfo": cl_get_platform_info(target),
            "clGetDeviceInfo": cl_get_device_info(target),
        }

    def choose_platform(self, call: ChoosePlatform) -> Answer:
        """Chooses the OpenCL platform to use as the backend, or raises if none is suitable."""
        matching = [
            name
            for name in call.names
            if name and (self._platform_filter or "").lower() in name.lower()
        ]
        if not matching and self._platform_filter and any(call.names):
            names = " or ".join(filter(None, call.names))
            raise InputError(
                f"--platform {self._platform_filter!r} matches no OpenCL platform. Give part of "
                f"the name of {names}"
            )
        if not matching:
            raise GensimError(NO_DEVICE_MESSAGE)
        # Avoid a real Beignet if possible, because its bugs would add to the simulated bugs.
        self.backend_platform = min(
            matching,
            key=lambda name: name == self._beignet_answers["clGetPlatformInfo"]["CL_PLATFORM_NAME"],
        )
        version = dict(zip(call.names, call.versions, strict=False)).get(self.backend_platform, "")
        # Drop PoCL's build details, which follow its version after two spaces.
        self.backend_description = joined(
            self.backend_platform, version.partition("  ")[0], by=", "
        )
        return Answer(reply=ChosenPlatform(call.names.index(self.backend_platform)))

    def answer(self, call: Query, object_answers: Mapping[str, Any] | None = None) -> Answer:
        """Answers a clGet*Info query. An error is returned, but is not recorded as a finding.

        `object_answers` maps query names to Beignet's values for the queried kernel or memory
        object.
        """
        name = QUERY_NAMES.get(call.code, "")
        answers = object_answers or self._beignet_answers.get(call.function, {})
        if name.startswith(backend_calls.BACKEND_QUERY_PREFIXES) and name not in answers:
            return Answer(reply=QueryResult(is_from_backend=True))
        if (value := answers.get(name)) is None:
            return Answer(Status.INVALID_VALUE)
        if name.endswith("_EXTENSIONS"):
            value = " ".join(
                extension for extension in str(value).split() if extension not in self._hidden
            )
        return Answer(reply=QueryResult(encode_query_value(value, name)))

    def formats(self, call: GetFormats) -> Answer:
        """Answers clGetSupportedImageFormats."""
        names = cl_image_get_supported_fmt(self._target, call.flags)
        shown = [format_numbers(name) for name in names if not is_hidden(name, self._hidden)]
        return Answer(reply=SupportedFormats(tuple(map(ImageFormat._make, shown))))

    def function(self, call: GetFunction) -> Answer:
        """Looks up an extension function by name.

        Only the functions that the ICD loader provides send their calls through gensim's layer.
        """
        if call.name in backend_calls.LOADER_FUNCTIONS:
            return Answer(reply=FoundFunction(is_in_loader=True))
        is_beignet_only = call.name in self._target.capabilities.extension_functions
        return Answer(reply=FoundFunction(is_beignet_only=is_beignet_only))
