"""Reads the page's fields into a request, and writes requests back as addresses."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple
from urllib.parse import urlencode

from attrs import evolve

from device_tables import GensimError, InputError, Revision, Target, find_revision
from device_tables.errors import either, must_be, point_out
from device_tables.models import Device
from device_tables.names.revisions import DEBIAN, LAST_RELEASE
from device_tables.selection import needs_debian, select_devices, why_debian
from device_tables.target import target_for
from gensim.batch.shapes import triple
from gensim.launch import KernelSpec, Launch
from gensim.output.wording import show
from gensim.readers.sizes import parse_bytes, parse_count, parse_size, point_out_odd_global_size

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
"""The fields of a launch, which are named as the flags of `check` are."""
FIELDS = (*LABELS, "data")
"""`data` is the global size as it was before a link rounded it up."""
_BYTES = ("slm-bytes", "curbe-bytes", "scratch-bytes")
_SLM = {"": None, "yes": True, "no": False}


class FieldError(GensimError):
    """Bad input, with each field that could mend it, and any links that would."""

    def __init__(self, message: str, fields: Sequence[str], choices: Sequence[Link] = ()) -> None:
        super().__init__(message)
        self.fields, self.choices = fields, choices


@contextmanager
def reading(*fields: str, label: str = "") -> Iterator[None]:
    """Blames these fields for any InputError of the block, which then has the first one's label."""
    try:
        yield
    except InputError as error:
        subject, message = label or LABELS.get(fields[0]), str(error)
        if subject and error.requirement:
            message = f"{subject} {error.requirement}"
        raise FieldError(message[:1].upper() + message[1:], fields) from None


class Request(NamedTuple):
    """The Launch view's form, with what its fields stand for."""

    form: Form
    target: Target
    kernel: KernelSpec
    launch: Launch
    data: Launch
    """The work-items that have data: all of them, unless the global size was rounded up."""

    @property
    def command(self) -> list[str]:
        """The one that gives the same answer."""
        form = {**self.form, "driver": self.target.driver, **size_fields(self.launch)}
        words = ["gensim", "check"]
        for name in filter(form.get, LABELS):
            slm = ["--slm" if self.kernel.uses_slm else "--no-slm"]
            words += slm if name == "slm" else [f"--{name}", form[name]]
        return words

    def changes_required_size(self, launch: Launch) -> bool:
        """Whether the launch needs another reqd_work_group_size than the form has."""
        return self.kernel.required_local not in (None, triple(launch.local_size or ()))

    def link_to(self, launch: Launch) -> Link:
        """Leads to this request with other sizes, and names all that changes."""
        text, form = f"local {show(launch.local_size)}", {**self.form, **size_fields(launch)}
        if self.changes_required_size(launch):
            text += " (also as the required size)"
            form["required-local"] = form["local"]
        if launch.global_size != self.launch.global_size:
            text += f", global {show(launch.global_size)} (needs the guard)"
            form["data"] = show(self.data.global_size)
        return Link(text, address(form))


def address(form: Form) -> str:
    """Gives the query that opens the page with these fields."""
    return "?" + urlencode({name: value for name, value in form.items() if value})


def target_fields(target: Target) -> dict[str, str]:
    """Gives the fields that select a target."""
    return {"eus": "", "subslices": ""} | {
        name: str(value) for name, value in target.to_dict().items()
    }


def kernel_fields(kernel: KernelSpec) -> dict[str, str]:
    """Gives the fields for what is known of a kernel."""
    fields = {name.replace("_", "-"): str(value) for name, value in kernel.known().items()}
    if fields.pop("uses-slm", None):
        fields["slm"] = "yes" if kernel.uses_slm else "no"
    if kernel.required_local:
        fields["required-local"] = show(kernel.required_local)
    return fields


def size_fields(launch: Launch) -> dict[str, str]:
    """Gives the fields for a launch's sizes."""
    return {key: show(size) if size else "" for key, size in launch.to_dict().items()}


def request_of(given: Form) -> Request:
    """Reads the fields of a launch, or raises FieldError."""
    form = {name: given.get(name, "").strip() for name in FIELDS}
    target, kernel, launch = _target(form), _kernel(form), _launch(form)
    return Request(form, target, kernel, launch, _data(form, launch))


def revision_in(form: Form, field: str) -> Revision:
    """Reads a field that names a revision. An empty one means the last release."""
    with reading(field, label=LABELS["driver"]):
        return find_revision(form.get(field, "").strip() or LAST_RELEASE)


def _target(form: Form) -> Target:
    name, revision = form["device"], revision_in(form, "driver")
    with reading("device"):
        if not name:
            raise must_be("", "a name such as HD 4600, hsw-gt2 or 0x0412", name)
        if not form["driver"] and needs_debian(name, revision):
            point_out(f"{why_debian(name, revision)}.")
            revision = find_revision(DEBIAN)
    with reading("driver", "device"):
        devices = list(dict.fromkeys(select_devices(name, [revision], real_parts=True)))
    if devices[1:]:
        choices = [
            Link(f"{revision.gpus[d.key].codename}, {d}", address({**form, "device": str(d)}))
            for d in devices
        ]
        raise FieldError("Several GPUs have that name. Which is yours?", ["device"], choices)
    counts: dict[str, Any] = {}
    for field in filter(form.get, ("eus", "subslices")):
        with reading(field):
            counts[field] = parse_count(field, form[field])
            evolve(Device(devices[0].key), **{field: counts[field]})
    with reading(*reversed(counts), "device", label=LABELS["subslices"]):
        target = target_for(evolve(devices[0], **counts), revision)
    if counts and not target.rules.asks_linux_for_eus:
        point_out(
            f"Beignet {target.driver} sizes groups by its own table, not by the EUs or subslices "
            "in the form."
        )
    if target.eus_of_products:
        point_out(
            f"Beignet's entry for {target.device.key} is a fallback that matches no product. For "
            f"one, put {either(target.eus_of_products)} in the EUs field."
        )
    return target


def _kernel(form: Form) -> KernelSpec:
    with reading("slm"):
        if form["slm"] not in _SLM:
            raise must_be("", "yes or no", form["slm"])
    known: dict[str, Any] = {}
    readers = {"simd": parse_count, "required-local": parse_size} | dict.fromkeys(
        _BYTES, parse_bytes
    )
    for field in filter(form.get, readers):
        with reading(field):
            known[field.replace("-", "_")] = readers[field](field, form[field])
            KernelSpec(**known)
    with reading("slm-bytes", "slm"):
        return KernelSpec(uses_slm=_SLM[form["slm"]], **known)


def _launch(form: Form) -> Launch:
    with reading("global"):
        if (extent := parse_size("", form["global"])) is None:
            raise InputError("Enter a global size, such as 1024 or 1920x1080")
        Launch(extent)
    sizes = {}
    for field, name in (("local", "local_size"), ("offset", "offset")):
        with reading(field):
            sizes[name] = size = parse_size("", form[field])
            Launch((1,) * len(size or (1,)), **{name: size})
        with reading(field, "global"):
            launch = Launch(extent, **sizes)
    point_out_odd_global_size(form["global"], extent, launch.local_size is not None)
    return launch


def _data(form: Form, launch: Launch) -> Launch:
    # The field cannot be seen, and an edit of the global size empties it.
    with reading("global", label="The size of the data in this address"):
        data = parse_size("", form["data"]) or launch.global_size
        extent = launch.global_size
        if len(data) != len(extent) or any(map(int.__gt__, data, extent)):
            raise must_be("", f"within the global size {show(extent)}", form["data"])
        return Launch(data, None, launch.offset)
