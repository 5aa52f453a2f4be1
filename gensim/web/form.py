"""Parses the page's form fields into a request, and builds URL queries that fill in the form."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple
from urllib.parse import urlencode

from attrs import evolve

from device_tables import GensimError, InputError, Revision, Target, find_revision
from device_tables.errors import either, must_be, warn_about_input
from device_tables.models import Device
from device_tables.names.revisions import DEBIAN
from device_tables.names.spelling import identities_of
from device_tables.selection import candidate_devices, select_devices
from device_tables.target import target_for
from gensim.batch.shapes import triple
from gensim.launch import KernelSpec, Launch
from gensim.output.wording import format_size
from gensim.readers.sizes import parse_bytes, parse_count, parse_size, warn_if_odd_global_size

from .rendering import Link

Form = Mapping[str, str]
LABELS = {
    "driver": "Beignet",
    "device": "GPU",
    "eus": "EUs",
    "subslices": "Subslices",
    "simd": "SIMD width",
    "slm": "SLM or a barrier",
    "slm-bytes": "SLM bytes",
    "curbe-bytes": "Payload bytes",
    "scratch-bytes": "Scratch bytes",
    "required-local": "Required local size",
    "global": "Global size",
    "local": "Local size",
    "offset": "Global offset",
}
"""The label of each field in the Launch view. Field names match the flags of `gensim check`."""
FIELDS = (*LABELS, "data")
"""All fields of the Launch view. The hidden `data` field is the global size before rounding up."""
_BYTE_FIELDS = ("slm-bytes", "curbe-bytes", "scratch-bytes")
_SLM_VALUES = {"": None, "yes": True, "no": False}


class FieldError(GensimError):
    """An error in the form, with the fields that could fix it and any links to valid choices."""

    def __init__(self, message: str, fields: Sequence[str], choices: Sequence[Link] = ()) -> None:
        super().__init__(message)
        self.fields, self.choices = fields, choices


@contextmanager
def reading_fields(*fields: str, label: str = "") -> Iterator[None]:
    """Converts an InputError in the `with` block to a FieldError for the given form fields.

    A "must be" message gets `label` as its subject, or else the label of the first field.
    """
    try:
        yield
    except InputError as error:
        subject, message = label or LABELS.get(fields[0]), str(error)
        if subject and error.requirement:
            message = f"{subject} {error.requirement}"
        raise FieldError(message[:1].upper() + message[1:], fields) from None


class Request(NamedTuple):
    """The Launch view's form, with the target, kernel and launch parsed from its fields."""

    form: Form
    target: Target
    kernel: KernelSpec
    launch: Launch
    unpadded_launch: Launch
    """The range of work-items that have data: the launch before its global size was rounded up."""

    @property
    def command(self) -> list[str]:
        """The `gensim check` command line that checks the same launch."""
        form = {**self.form, "driver": self.target.driver, **size_fields(self.launch)}
        arguments = ["gensim", "check"]
        for name in filter(form.get, LABELS):
            slm = ["--slm" if self.kernel.uses_slm else "--no-slm"]
            arguments += slm if name == "slm" else [f"--{name}", form[name]]
        return arguments

    def changes_required_size(self, launch: Launch) -> bool:
        """Returns whether the launch's local size conflicts with the form's required local size."""
        return self.kernel.required_local not in (None, triple(launch.local_size or ()))

    def link_to(self, launch: Launch) -> Link:
        """Returns a link to this request with the sizes of `launch`, labelled with the changes."""
        text, form = f"local {format_size(launch.local_size)}", {**self.form, **size_fields(launch)}
        if self.changes_required_size(launch):
            text += " (also as the required size)"
            form["required-local"] = form["local"]
        if launch.global_size != self.launch.global_size:
            text += f", global {format_size(launch.global_size)} (needs a bounds check)"
            form["data"] = format_size(self.unpadded_launch.global_size)
        return Link(text, query_string(form))


def query_string(form: Form) -> str:
    """Returns the URL query that opens the page with the given field values."""
    return "?" + urlencode({name: value for name, value in form.items() if value})


def target_fields(target: Target) -> dict[str, str]:
    """Returns the form fields that select the target's driver and GPU."""
    return {"eus": "", "subslices": ""} | {
        name: str(value) for name, value in target.to_dict().items()
    }


def kernel_fields(kernel: KernelSpec) -> dict[str, str]:
    """Returns the form fields for the kernel's known properties."""
    fields = {name.replace("_", "-"): str(value) for name, value in kernel.known().items()}
    if fields.pop("uses-slm", None):
        fields["slm"] = "yes" if kernel.uses_slm else "no"
    if kernel.required_local:
        fields["required-local"] = format_size(kernel.required_local)
    return fields


def size_fields(launch: Launch) -> dict[str, str]:
    """Returns the form fields for the launch's global size, local size and offset."""
    return {key: format_size(size) if size else "" for key, size in launch.to_dict().items()}


def parse_request(raw_form: Form) -> Request:
    """Parses the Launch view's fields, or raises FieldError if a field is invalid."""
    form = {name: raw_form.get(name, "").strip() for name in FIELDS}
    target, kernel, launch = _parse_target(form), _parse_kernel(form), _parse_launch(form)
    return Request(form, target, kernel, launch, _parse_unpadded_launch(form, launch))


def parse_revision(form: Form, field: str) -> Revision:
    """Returns the Beignet revision named in `field`, or Debian's build if the field is empty."""
    with reading_fields(field, label=LABELS["driver"]):
        return find_revision(form.get(field, "").strip() or DEBIAN)


def _products_of(device: Device, typed: str, revision: Revision) -> str:
    """Describes a device by its products, preferring those that contain the typed words."""
    eus = device.eus or revision.rows[device.key].eus
    products = sorted(
        {
            product
            for identity in identities_of(revision)
            for product in identity.products
            if identity.device.key == device.key
            and dict(identity.product_eus).get(product, identity.device.eus or eus) == eus
        }
    )
    words = set(typed.lower().split())
    matching = [product for product in products if words <= set(product.lower().split())]
    numbered = [product for product in matching or products if product[-1].isdigit()]
    names = either(numbered or matching or products) if products else "Another model"
    return f"{names} ({revision.gpus[device.key].codename}, {eus} EUs)"


def _parse_target(form: Form) -> Target:
    name, revision = form["device"], parse_revision(form, "driver")
    with reading_fields("device"):
        if not name:
            raise must_be("", "a name such as HD 4600, hsw-gt2 or 0x0412", name)
        candidate_devices(name, [revision])  # An unknown name is not the driver's fault.
    with reading_fields("driver", "device"):
        devices = list(dict.fromkeys(select_devices(name, [revision], per_product=True)))
    if devices[1:]:
        choices = [
            Link(
                _products_of(device, name, revision), query_string({**form, "device": str(device)})
            )
            for device in devices
        ]
        raise FieldError("Several GPUs have that name. Which is yours?", ["device"], choices)
    counts: dict[str, Any] = {}
    for field in filter(form.get, ("eus", "subslices")):
        with reading_fields(field):
            counts[field] = parse_count(field, form[field])
            evolve(Device(devices[0].key), **{field: counts[field]})
    with reading_fields(*reversed(counts), "device", label=LABELS["subslices"]):
        target = target_for(evolve(devices[0], **counts), revision)
    if counts and not target.rules.asks_linux_for_eus:
        warn_about_input(
            f"Beignet {target.driver} sizes work-groups from its built-in device table, not from "
            "the EUs and Subslices fields."
        )
    if target.eus_of_products:
        warn_about_input(
            f"Beignet's fallback EU count for {target.device.key} matches no real "
            f"GPU. To simulate a real GPU, enter {either(target.eus_of_products)} in the EUs field."
        )
    return target


def _parse_kernel(form: Form) -> KernelSpec:
    with reading_fields("slm"):
        if form["slm"] not in _SLM_VALUES:
            raise must_be("", "yes or no", form["slm"])
    known: dict[str, Any] = {}
    readers = {"simd": parse_count, "required-local": parse_size} | dict.fromkeys(
        _BYTE_FIELDS, parse_bytes
    )
    for field in filter(form.get, readers):
        with reading_fields(field):
            known[field.replace("-", "_")] = readers[field](field, form[field])
            KernelSpec(**known)
    with reading_fields("slm-bytes", "slm"):
        return KernelSpec(uses_slm=_SLM_VALUES[form["slm"]], **known)


def _parse_launch(form: Form) -> Launch:
    with reading_fields("global"):
        if (global_size := parse_size("", form["global"])) is None:
            raise InputError("Enter a global size, such as 1024 or 1920x1080")
        Launch(global_size)
    sizes = {}
    for field, name in (("local", "local_size"), ("offset", "offset")):
        with reading_fields(field):
            sizes[name] = size = parse_size("", form[field])
            Launch((1,) * len(size or (1,)), **{name: size})
        with reading_fields(field, "global"):
            launch = Launch(global_size, **sizes)
    warn_if_odd_global_size(form["global"], global_size, launch.local_size is not None)
    return launch


def _parse_unpadded_launch(form: Form, launch: Launch) -> Launch:
    # The user cannot see the `data` field, so an error in it is shown beside the global size.
    # Editing the global size clears `data`, which also clears the error.
    with reading_fields("global", label="The data size in this page's URL"):
        data_size = parse_size("", form["data"]) or launch.global_size
        global_size = launch.global_size
        if len(data_size) != len(global_size) or any(map(int.__gt__, data_size, global_size)):
            raise must_be("", f"within the global size {format_size(global_size)}", form["data"])
        return Launch(data_size, None, launch.offset)
