"""Runs programs on Debian's Beignet without a GPU, by preloading a stand-in for libdrm."""

import json
import os
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

from gensim.compiler import Compiler

_WALKER = re.compile(r"71050009(?: \w{8}){10}|7105000d(?: \w{8}){14}")


class RealDriver(NamedTuple):
    compiler: Compiler
    stand_in: Path
    logger: Path
    folder: Path

    def variables(self, pci_id, eus=None, subslices=None):
        """Returns the environment variables that make the driver see the given GPU."""
        vendors = self.folder / "vendors"
        vendors.mkdir(exist_ok=True)
        (vendors / "beignet.icd").write_text(f"{self.compiler.folder / 'libcl.so'}\n")
        counts = {"STAND_IN_EUS": eus, "STAND_IN_SUBSLICES": subslices}
        return self.compiler.environment() | {
            "OCL_ICD_VENDORS": str(vendors),
            "OCL_GBE_PATH": str(self.compiler.library),
            "OCL_INTERP_PATH": str(self.compiler.folder / "libgbeinterp.so"),
            "OCL_IGNORE_SELF_TEST": "1",  # No kernel executes, so Beignet's self-test fails.
            "LD_PRELOAD": str(self.stand_in),
            "DISPLAY": "",
            "STAND_IN_PCI_ID": pci_id,
            "STAND_IN_BATCHES": str(self.folder / "batches"),
            **{name: str(count) for name, count in counts.items() if count},
        }

    def run(self, command, pci_id, **more):
        environment = os.environ | self.variables(pci_id) | more
        environment.pop("PYOPENCL_CTX", None)
        return subprocess.run(
            command, env=environment, capture_output=True, text=True, timeout=1200
        )

    def launches_of(self, command, pci_id):
        """Runs a program, and returns the launches that launch_logger.c recorded."""
        log = self.folder / "launches.jsonl"
        log.write_text("")
        self.run(command, pci_id, OPENCL_LAYERS=str(self.logger), LAUNCH_LOG=str(log))
        return [json.loads(line) for line in log.read_text().splitlines()]

    def take_walkers(self):
        """Returns the GPGPU_WALKER commands that the driver has submitted since the last call."""
        batches = self.folder / "batches"
        text = batches.read_text() if batches.exists() else ""
        batches.write_text("")
        return _WALKER.findall(text)
