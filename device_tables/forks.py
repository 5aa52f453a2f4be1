"""Reads a fork's tables file: TOML that describes changes to a built-in revision."""

import os
import re
from typing import Any

from attrs import evolve

from .builtin import revisions
from .capabilities import GENERATIONS
from .changes import read_change
from .errors import InputError, either, file_name, must_be, nearest_hint, whole_number
from .models import MAX_EUS, MAX_SUBSLICES, Change, Device, Gpu, Identity, Revision
from .names.revisions import DEBIAN, find_revision
from .names.spelling import identities_of
from .reading import as_table, check_keys, error_context, parse_toml, required

_KEYS_BY_FORMAT = {
    1: ["format", "name", "based_on", "devices"],
    2: ["format", "name", "based_on", "devices", "change"],
}
MAX_CHARACTERS = 1_000_000
MAX_TABLES = 500
MAX_KEY_PARTS = 16
_KEY_PART = r"""[\w-]+|'[^'\n]*'|"(?:[^"\\\n]|\\.)*\""""
_LONG_KEY = re.compile(rf"(?:\.[ \t]*(?:{_KEY_PART})[ \t]*){{{MAX_KEY_PARTS}}}")
ROW_RANGES = {
    "eus": (1, MAX_EUS),
    "threads_per_eu": (1, 16),
    "subslices": (1, MAX_SUBSLICES),
    "max_work_group_size": (1, 8192),
    "max_work_item_size": (1, 8192),
    "local_mem_bytes": (0, 65536),
    "scratch_bytes": (0, 2**31),
    "max_curbe_registers": (1, 65535),
    "kernel_wg_size_fixed": (1, 8192),
}
_NAME_LISTS = ("pci_ids", "products", "reported_names")


def load_tables(path: str | os.PathLike[str]) -> Revision:
    """Loads a fork of Beignet from a TOML file that lists its changes to a built-in revision.

    docs/forks.md describes the file format.

    Args:
        path: The tables file, in UTF-8 and at most 1 MB.

    Returns:
        The fork as a revision, which can be passed as any `driver` argument.

    Raises:
        InputError: If the file cannot be read, is not valid TOML, or has an unknown key or an
            invalid value. The message names the file and the problem.
    """
    path = file_name("path", path)
    try:
        with open(path, encoding="utf-8-sig") as file:
            text = file.read(MAX_CHARACTERS + 1)
        if len(text) > MAX_CHARACTERS:
            raise InputError("a tables file must be at most 1 MB")
        if _LONG_KEY.search(text):  # Parsing a dotted key takes quadratic time and memory.
            raise InputError(f"a key must have at most {MAX_KEY_PARTS} dotted parts")
        return _build_fork(parse_toml(text), path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeError:
        raise InputError(f"{path}: the file is not UTF-8 text. Save it as UTF-8") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid TOML: {error}") from None


def _build_fork(data: dict[str, Any], file: str) -> Revision:
    version = required(data, "format", either(_KEYS_BY_FORMAT))
    if type(version) is not int or version not in _KEYS_BY_FORMAT:
        raise must_be("format", f"{either(_KEYS_BY_FORMAT)} for this version of gensim", version)
    if "change" in data and version == 1:
        raise must_be("format", "2 in a file with [[change]]", version)
    check_keys("a top-level key", data, _KEYS_BY_FORMAT[version])
    base_name = required(data, "based_on", 'a revision such as "1.3.2"')
    with error_context("based_on"):
        base = find_revision(base_name)
    name = data.get("name", "fork")
    if not isinstance(name, str) or not re.fullmatch(r"\w[\w.+-]*", name, re.ASCII):
        raise must_be("name", "made of letters, digits and . + - _", name)
    if name.lower() in (
        "all",
        *(
            taken
            for revision in _upstream_revisions()
            for taken in (revision.name, revision.alias, revision.commit)
        ),
    ):
        raise must_be("name", "different from the names of Beignet's revisions", name)

    fork = base.child(name, file=file)
    if "change" not in data:
        required(data, "devices", "tables such as [devices.hsw-gt2]")
    changes, devices = data.get("change", []), data.get("devices", {})
    if not isinstance(changes, list):
        raise must_be("change", "tables that each begin with [[change]]", changes)
    if not isinstance(devices, dict):
        raise must_be("devices", "tables such as [devices.hsw-gt2]", devices)
    for key, tables in (("change", changes), ("devices", devices)):
        if len(tables) > MAX_TABLES:
            raise must_be(key, f"at most {MAX_TABLES} tables", len(tables))
    for number, entry in enumerate(changes, 1):
        with error_context(f"change {number}"):
            fork = fork.with_change(_behaviour_change(fork, entry))
    for key, entry in devices.items():
        fork = fork.with_change(_device_change(fork, key, entry))
    _check_fixed_limits(fork)
    return fork


def _upstream_revisions() -> list[Revision]:
    """Returns every revision except Debian's. A fork may not redefine their names or GPUs."""
    return [revision for revision in revisions() if revision.name != DEBIAN]


def _behaviour_change(fork: Revision, entry: Any) -> Change:
    """Returns the change that a `[[change]]` table describes."""
    change = read_change({"commit": fork.name, **as_table("the change", entry)}, fork)
    # The layer of `gensim run` intercepts a fixed set of functions, and assumes that every revision
    # has the functions of 0.9. So a fork can only add or remove the later functions.
    original_functions = revisions()[0].capabilities[GENERATIONS[0]].functions
    later_functions = [
        n
        for n in revisions()[-1].capabilities[GENERATIONS[0]].functions
        if n not in original_functions
    ]
    for name in (*change.adds.get("functions", ()), *change.removes.get("functions", ())):
        if name not in later_functions:
            expected = "an OpenCL function that Beignet added after version 0.9"
            raise must_be(
                "a function that a fork adds or removes",
                expected,
                name,
                nearest_hint(name, later_functions),
            )
    return change


def _check_fixed_limits(fork: Revision) -> None:
    """Checks that every GPU has `kernel_wg_size_fixed` if `limits_each_kernel` is false.

    Beignet then reports that value as every kernel's work-group limit, and only the table of 0.9
    has it.
    """
    for key, row in fork.rows.items():
        if not fork.rules.limits_each_kernel and row.kernel_wg_size_fixed is None:
            raise InputError(
                f"devices.{key}.kernel_wg_size_fixed is missing. It is required when "
                "limits_each_kernel is false"
            )


def _device_change(fork: Revision, key: str, entry: Any) -> Change:
    """Returns the change that a `[devices.KEY]` table describes."""
    key_path = f"devices.{key}"
    if not isinstance(entry, dict):
        raise must_be(key_path, f"a table, [{key_path}]", entry)
    is_new_row = key not in fork.rows
    is_new_gpu = is_new_row and not any(key in revision.rows for revision in _upstream_revisions())
    value_names = [
        name
        for name in ROW_RANGES
        if name != "kernel_wg_size_fixed" or not fork.rules.limits_each_kernel
    ]
    allowed = [*value_names, *_NAME_LISTS]
    if is_new_row:
        allowed.append("like")
    if is_new_gpu:
        allowed += ["generation", "barriers_per_subslice"]
    check_keys(f"a key of [{key_path}]", entry, allowed)

    if is_new_row and "like" not in entry:
        hint = '; to add a GPU, name an existing GPU to copy with like = "..."'
        raise must_be("a device", either(fork.rows), key, hint)
    like = entry.get("like", key)
    if not isinstance(like, str) or like not in fork.rows:
        raise must_be(f"{key_path}.like", either(fork.rows), like)
    edits = {
        name: whole_number(f"{key_path}.{name}", entry[name], *ROW_RANGES[name])
        for name in value_names
        if name in entry
    }

    gpus = {key: _new_gpu(key, fork.gpus[like], entry, edits)} if is_new_gpu else {}
    identities = _read_identities(key, entry)
    if is_new_row and not is_new_gpu:
        # A GPU that is backported from a later revision keeps its PCI ids.
        known = [identity for identity in identities_of(fork) if identity.device.key == key]
        identities += [
            evolve(identity, device=evolve(identity.device, since=None)) for identity in known
        ]
    return Change(
        commit=fork.name,
        summary=f"{'Adds' if is_new_row else 'Changes'} {key}",
        rows={key: evolve(fork.rows[like], **edits)},
        gpus=gpus,
        identities=tuple(identities),
    )


def _new_gpu(key: str, like: Gpu, entry: dict[str, Any], edits: dict[str, int]) -> Gpu:
    key_path = f"devices.{key}"
    if not re.fullmatch(r"[a-z][a-z0-9.-]*", key) or key == "all":
        raise must_be(
            "a new device's key", "lower-case letters, digits, . and -, as in cml-gt2", key
        )
    generation = entry.get("generation", like.generation)
    if generation not in GENERATIONS:
        raise must_be(f"{key_path}.generation", either(GENERATIONS), generation)
    counts: dict[str, int] = {
        name: edits[name] for name in ("eus", "threads_per_eu", "subslices") if name in edits
    }
    if (name := "barriers_per_subslice") in entry:
        counts[name] = whole_number(f"{key_path}.{name}", entry[name], 1, 64)
    return Gpu(
        key,
        key.partition("-")[0],
        generation,
        (evolve(like.parts[0], **counts),),
        "the fork's tables",
    )


def _read_identities(key: str, entry: dict[str, Any]) -> list[Identity]:
    """Returns the PCI ids and names that a `[devices.KEY]` table adds."""
    pci_ids, products, reported = lists = [entry.get(name, []) for name in _NAME_LISTS]
    for name, values in zip(_NAME_LISTS, lists, strict=True):
        kind, example = (int, "[0x9b41]") if name == "pci_ids" else (str, '["UHD Graphics 617"]')
        if not isinstance(values, list) or not all(isinstance(value, kind) for value in values):
            raise must_be(f"devices.{key}.{name}", f"a list such as {example}", values)
    numbers = [whole_number(f"devices.{key}.pci_ids", number, 0, 0xFFFF) for number in pci_ids]
    without_pci_id = [None] if products or reported else []
    return [
        Identity(number, Device(key), tuple(products), tuple(reported))
        for number in numbers or without_pci_id
    ]
