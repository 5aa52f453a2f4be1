"""Beignet's device tables: the GPUs, their names, and each revision's values for them."""

from .builtin import gpus, identities, revisions
from .errors import GensimError, InputError
from .forks import load_tables
from .models import Change, Device, Gpu, Identity, Revision, Row, Topology
from .names.devices import find_device
from .names.revisions import find_revision
from .rules import Rules
from .target import Target

__all__ = [
    "Change",
    "Device",
    "GensimError",
    "Gpu",
    "Identity",
    "InputError",
    "Revision",
    "Row",
    "Rules",
    "Target",
    "Topology",
    "find_device",
    "find_revision",
    "gpus",
    "identities",
    "load_tables",
    "revisions",
]
