"""What Beignet is known to build wrongly, and what a revision's compiler lacks of Debian's."""

import re
from fnmatch import fnmatchcase

from device_tables import Target, find_revision
from device_tables.names.revisions import DEBIAN
from gensim.launch import KernelCode
from gensim.output.wording import listed

MISPLACED_FIELDS = (
    "Beignet pads even a packed struct, and drops the padding at the end of an inner one. Order "
    "and pad the fields so that neither matters, or load them from a uchar pointer."
)
_COLLECTIVE = re.compile(r"(?:work|sub)_group_(?:broadcast|reduce_|scan_)")


def wrong_code(target: Target, code: KernelCode) -> str:
    """Tells why a kernel that builds would compute wrongly, and the way round; or is empty."""
    if code.misreads:
        return (
            f"It builds, but Beignet uses other bytes than the host does. {code.misreads[0]} "
            f"{MISPLACED_FIELDS}"
        )
    # Their unit tests are marked WITH_ISSUE, by 732e5028 and 0e8b5cbb.
    names = [name for name in code.on_longs if _COLLECTIVE.match(name)]
    if names and target.gpu.generation < 8:
        return (
            f"It builds, but gives {listed(names)} a 64-bit integer, which by Beignet's own tests "
            "does not work before Broadwell. Use int, or go through __local memory."
        )
    return ""


def doubt_about(target: Target, code: KernelCode) -> str:
    """Tells why a build by Debian's compiler does not vouch for the target's; or is empty."""
    debians = find_revision(DEBIAN).capabilities[target.gpu.generation].builtins
    lacking = set(debians) - set(target.capabilities.builtins)
    names = [name for name in code.builtins if any(fnmatchcase(name, each) for each in lacking)]
    if not names:
        return ""
    return (
        f"The source uses {listed(names)}, which Beignet {target.driver} lacks or gets wrong. "
        "Only Debian's compiler was run, and it cannot vouch for that one."
    )
