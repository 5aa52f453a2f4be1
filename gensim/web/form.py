"""A page's address as the command line that it stands for, read by that command's own parsers."""

from argparse import Namespace
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple
from urllib.parse import urlencode

from device_tables import GensimError, Target
from device_tables.errors import must_be
from gensim.cli import Parser, choices, options
from gensim.launch import KernelSpec, Launch
from gensim.output.wording import show

Form = Mapping[str, str]
FIELDS = (
    "driver", "device", "eus", "subslices", "simd", "slm", "slm-bytes", "curbe-bytes",
    "scratch-bytes", "required-local", "global", "local", "offset",
)  # fmt: skip
"""Named as the flags are. No flag that reads a file is among them."""
_SLM_FLAGS = {"yes": "--slm", "no": "--no-slm"}
_SOUND = {"device": "hsw-gt2", "global": "1"}


class FieldError(GensimError):
    def __init__(self, field: str, error: GensimError) -> None:
        super().__init__(str(error))
        self.field = field


class Request(NamedTuple):
    form: Form
    target: Target
    kernel: KernelSpec
    launch: Launch

    @property
    def command(self) -> list[str]:
        """The one that gives the same answer."""
        flags = _flags({**self.form, "driver": self.target.driver, **size_fields(self.launch)})
        return ["gensim", "check", *(word for flag in flags for word in flag.split("=", 1))]

    def with_sizes(self, launch: Launch) -> str:
        """The address of this request with other sizes."""
        return address({**self.form, **size_fields(launch)})


def address(form: Form) -> str:
    return "?" + urlencode({name: value for name, value in form.items() if value})


def target_fields(target: Target) -> dict[str, str]:
    return {"eus": "", "subslices": ""} | {
        name: str(value) for name, value in target.to_dict().items()
    }


def size_fields(launch: Launch) -> dict[str, str]:
    return {key: show(size) if size else "" for key, size in launch.to_dict().items()}


def arguments_of(form: Form) -> Namespace:
    return _parser().parse_args(_flags(form))


@cache
def _parser() -> Parser:
    """The flags of `check` for one launch.

    The command itself would also load the readers of files.
    """
    parser = Parser(prog="gensim check")
    options.add_sizes(parser, required=False)
    options.add_judging(parser)
    return parser


def request_of(given: Form) -> Request:
    """Reads the form, or raises FieldError for the first field that spoils a sound request."""
    form = {name: given.get(name, "").strip() for name in FIELDS}
    try:
        return _request(form)
    except GensimError as whole:
        for count, field in enumerate(FIELDS, start=1):
            try:
                _request(_SOUND | {name: form[name] for name in FIELDS[:count]})
            except GensimError as error:
                raise FieldError(field, error) from None
        raise FieldError(FIELDS[-1], whole) from None


def _flags(form: Form) -> list[str]:
    if (slm := form.get("slm")) and slm not in _SLM_FLAGS:
        raise must_be("slm", "yes or no", slm)
    return [
        _SLM_FLAGS[value] if name == "slm" else f"--{name}={value}"
        for name in FIELDS
        if (value := form.get(name))
    ]


def _request(form: Form) -> Request:
    if not form["device"]:
        raise must_be("the GPU", "a name such as HD 4600, hsw-gt2 or 0x0412", "")
    args = arguments_of(form)
    args.extent = args.extent or ""
    first, *others = choices.selection_of(args, real_parts=True).targets
    if others and others[-1].driver != first.driver:
        raise must_be("the driver", "one revision here", form["driver"])
    if others:
        raise must_be(
            "the GPU", f"one here, such as {first.device} or {others[0].device}", form["device"]
        )
    return Request(form, first, choices.kernel_of(args), choices.launch_of(args))
