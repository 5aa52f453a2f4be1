"""Judges the launches of a pasted text, and tells which of them are alike."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from device_tables import Target, revisions
from device_tables.names.revisions import LAST_RELEASE
from gensim.driver.enqueue import choose_local_size
from gensim.launch import Launch
from gensim.readers.record import LaunchRecord
from gensim.simulation import Case, simulate
from gensim.tools.check.checking import check
from gensim.tools.check.judgement import Finding, Judgement
from gensim.tools.check.report import worst_first

_USUAL_GPUS = ("hsw-gt2", "skl-gt2", "ivb-gt2")

Alike = dict[LaunchRecord, list[LaunchRecord]]
"""Launches that meet the same fate under every driver, under the first of them."""


def like_launches(records: Iterable[LaunchRecord]) -> Alike:
    """Groups the launches that have one local size, and leave a remainder on the same axes."""
    groups = defaultdict(list)
    for record in records:
        groups[_what_decides(record.launch)].append(record)
    return {first: others for first, *others in groups.values()}


def judged_on(targets: Sequence[Target], records: Iterable[LaunchRecord]) -> list[Judgement]:
    """Judges each launch on the targets, and gives the worst first."""
    if not (launches := list(records)):
        return []
    devices = dict.fromkeys(target.device for target in targets)
    return worst_first(check(launches, devices, driver=[target.revision for target in targets]))


def likeliest_case(judgement: Judgement, statuses: Collection[int]) -> tuple[Finding, Case]:
    """Chooses a case that returns one of the text's statuses, or else one that fails."""
    history = {revision.name: n for n, revision in enumerate(revisions())}

    def likelihood(case: Case) -> tuple[object, ...]:
        target = case.target
        return (
            target.driver == LAST_RELEASE,
            history.get(target.driver, len(history)),
            [target.device.key == key for key in _USUAL_GPUS],
            case.kernel.simd,
        )

    def merit(finding: Finding, case: Case) -> tuple[object, ...]:
        status = simulate(*case, judgement.record.launch).status
        return status in statuses, not finding.fate.clean, likelihood(case)

    findings = (each for each in judgement.findings if isinstance(each, Finding))
    pairs = ((each, max(each.cases, key=likelihood)) for each in findings)
    return max(pairs, key=lambda pair: merit(*pair))


def _what_decides(launch: Launch) -> object:
    local = launch.local_size or choose_local_size(launch.global_size)
    axes = [
        extent % side > 0 if 0 < side <= extent < 2**32 else (extent,)
        for extent, side in zip(launch.global_size, local, strict=True)
    ]
    return launch.local_size, local, *axes
