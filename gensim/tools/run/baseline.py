"""The findings of a saved run, which a later run is not to fail for."""

from collections.abc import Sequence

from device_tables import Target
from device_tables.selection import Devices
from gensim.system.saving import StrPath
from gensim.tools.check.checking import check
from gensim.tools.check.policy import Fault, Judged

from .saved_run import Summary, read_files


def known_faults(path: StrPath, targets: Sequence[Target]) -> dict[Fault, None]:
    """Gives the file's faults in order. A launch that names no GPU is judged on the targets."""
    saved = read_files([path], forks=[target.revision for target in targets if target.tables_file])
    judged: list[Judged] = [part for part in saved.parts if not isinstance(part, Summary)]
    devices: Devices = saved.devices or [target.device for target in targets]
    if saved.launches and devices:
        drivers = saved.drivers or [target.revision for target in targets]
        judged += check(saved.launches, devices, driver=drivers)
    return dict.fromkeys(fault for each in judged for fault in each.faults(strict=True))
